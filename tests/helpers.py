"""These helpers run commands, write bots and read transcripts for several test files."""

import contextlib
import functools
import json
import os
import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path
from unittest import mock

import psutil
from click.testing import CliRunner
from hypothesis import strategies as st

import omi_sim
from omi_sim.cli import commands
from omi_sim.commands.running import read_run
from omi_sim.engine.state import AWARDS, NOBODY
from omi_sim.engine.stepped_game import Recorder
from omi_sim.game.values import SUITS
from omi_sim.plugins.players import Player
from omi_sim.processes.child import CAN_FORK
from omi_sim.runs.playing.single_game import SingleGame
from omi_sim.runs.runner import Runner
from omi_sim.runs.workers import pool

ROOT = Path(__file__).resolve().parents[1]
VECTORS = ROOT / "tests" / "vectors"
COMMAND = [sys.executable, "-m", "omi_sim"]
BOT_HEADER = (
    "from omi_sim import strategy, random_below, random_card\nfrom omi_sim.cards import *\n"
)


def cli(*words, typed=None):
    """Runs a command in this process. An exception that escapes it fails the test."""
    return CliRunner().invoke(commands, list(map(str, words)), typed, catch_exceptions=False)


def cli_json(*words):
    done = cli(*words, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout, parse_constant=_refuse_constant)


def _refuse_constant(name):
    raise AssertionError(f"{name} is not strict JSON")


def shell(*words, typed="", **environment):
    """Runs a command in a process of its own."""
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        input=typed,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | environment,
        timeout=300,
    )


def cli_on_new_workers(*words):
    """Runs a command on workers that have loaded no user's bot yet. It is cheaper than `shell`."""
    pool._idle.end()
    try:
        return cli(*words)
    finally:
        pool._idle.end()


def in_background(*words):
    """Starts a command that Ctrl-C can stop. It saves its progress more often than usual."""
    script = (
        "from omi_sim.runs import runner; runner._CHECKPOINT_SECONDS = 0.2; "
        "runner._CHECKPOINT_SHARE = 0.1; import omi_sim.__main__"
    )

    def heed_ctrl_c():  # a shell starts background jobs with it ignored, and children inherit that
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    return subprocess.Popen(
        [sys.executable, "-c", script, *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c if os.name == "posix" else None,
    )


def write_bot(path, source):
    """Writes a bot's file. The source starts on line 3."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(BOT_HEADER + textwrap.dedent(source).lstrip("\n"), encoding="utf-8")
    return str(path)


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def without_run(report):
    """Returns a result as a dict without its `run` key, which holds timings and paths."""
    report = report if isinstance(report, dict) else report.to_dict()
    return {key: value for key, value in report.items() if key != "run"}


def played(bots, games=8, seed=1, **arguments):
    """Plays a small tournament, and returns its transcripts.

    Nobody sees its warnings, so it skips the recheck and the cross-check, which only warn.
    """
    path = Path("played.jsonl")
    path.unlink(missing_ok=True)
    with mock.patch.multiple(Runner, recheck=lambda _: None, cross_checks=False):
        omi_sim.tournament(bots, games, seed=seed, transcripts=path, quiet=True, **arguments)
    return read_lines(path)


def games_of(run, purpose, title, nth=0):
    """Replays one match of a saved comparison, and returns its transcripts.

    This reaches the line-ups whose games are never written to a transcript file.
    """
    saved = read_run(Path(run))
    line_up, match = saved.plan.places[purpose, title][nth]
    player_of = functools.cache(lambda bot: Player(saved.plan.bots[bot]))
    games = saved.progress.line_ups[line_up].blocks * saved.plan.line_ups[line_up].sides
    transcripts = []
    for number in range(games):
        seated = SingleGame.of_run(saved.plan, (line_up, match), number, player_of)
        recorder = Recorder(seated.game, [player.bot.label for player in seated.players], None)
        while not seated.game.over:
            if seated.game.seat == NOBODY:
                recorder.deal()
            recorder.play(seated.ask())
        transcripts.append(json.loads(recorder.finish().to_line()))
    return transcripts


def plays_of(bot, **arguments):
    """Returns the cards played in a few games between a bot and `greedy`."""
    games = played([bot, "greedy"], **arguments)
    return [hand["plays"] for game in games for hand in game["hands"]]


# A strategy is validated when it is first drawn from, so these are made only once.
_one_of = functools.cache(lambda *values: st.sampled_from(values))
_DECKS = st.just(52) | st.sampled_from(range(20, 53, 4))
_CARD_POINTS = st.dictionaries(
    _one_of("Q", "T", "A", "2", "QS", "AH", "9H", "hearts", "clubs"),
    _one_of(5, -1, -13, 40),
    max_size=3,
)
_hands_up_to = functools.cache(lambda most: st.just(0) | st.integers(0, most))
_hand_sizes_up_to = functools.cache(lambda most: st.integers(1, most) | st.just(3))


@st.composite
def any_rules(draw, scores=("points", "points", "tokens")):
    """Draws a value for every switch, keeping the games short."""

    def one_of(*values):
        return draw(_one_of(*values))

    score, most_hands = one_of(*scores), draw(st.integers(1, 4))
    tables = [(2, 0), (4, 2), (6, 2)]
    tables += [(3, 0), (4, 0), (5, 0), (6, 0), (6, 3)] if score == "points" else []
    players, teams = one_of(*tables)
    deck = draw(_DECKS)
    return {
        "deck": deck,
        "trumps": one_of("none", "called", "none", "called", *SUITS),
        "must_beat": draw(st.booleans()),
        "points": draw(_CARD_POINTS),
        "last_trick_bonus": one_of(0, 10, -30),
        "hands": draw(_hands_up_to(most_hands)),
        "players": players,
        "hand_size": draw(_hand_sizes_up_to(deck // players)),
        "draw": draw(st.booleans()),
        "leftover": one_of("play", "aside"),
        "led_ace": one_of("low", "high", "free"),
        "trick_points": one_of(10, 0, 1, -10, 10_000),
        "ace_points": one_of(25, 0, 7, -25),
        "sweep_bonus": one_of(100, 0, 3),
        "sweep": one_of("all", "first", "any"),
        "lost_trick_penalty": one_of(0, 2, 11),
        "target": draw(st.integers(1, 300 if score == "points" else 8)),
        "finish": one_of("hand", "trick"),
        "max_hands": most_hands,
        "teams": teams,
        "call_after": draw(st.integers(1, 9)),
        "score": score,
        **{f"{way}_tokens": one_of(1, 2, 3, 0, 7) for way in (*AWARDS, "tie")},
        "ties": one_of("pile", "once"),
        "kapothi": one_of("announced", "automatic"),
    }


def run_script(source, name="script.py", **environment):
    """Runs a user's program, and returns the words that it printed."""
    done = subprocess.run(
        [sys.executable, write_bot(name, source)],
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def wait_until(condition):
    """Sleeps far longer than it looks, since what it waits for may need the same core."""
    deadline = time.monotonic() + 240
    while True:
        started = time.process_time()
        if condition():
            return
        assert time.monotonic() < deadline
        time.sleep(min(0.01 + 5 * (time.process_time() - started), 0.2))


def workers_of(pid):
    """Returns a process's workers. Where a server forks them, they are that server's children."""
    ours = [x for x in psutil.Process(pid).children() if "worker_main" in " ".join(x.cmdline())]
    return [worker for server in ours for worker in server.children()] if CAN_FORK else ours


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))


@contextlib.contextmanager
def table_server(*words):
    """Runs `play --web`, and yields its address and its process."""
    with in_background("play", "--web", *words) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.terminate()


def spoken(card):
    """Returns a card's name as a screen reader is given it."""
    ranks = "two three four five six seven eight nine ten jack queen king ace"
    suit = next(suit for suit in SUITS if suit[0] == card[1].lower())
    return f"{ranks.split()['23456789TJQKA'.index(card[0])]} of {suit}"
