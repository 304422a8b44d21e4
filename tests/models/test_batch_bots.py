"""A batch bot plays the games of the same policy asked one play at a time."""

import json
import re
from pathlib import Path

import pytest

import omi_sim
from omi_sim.game.rules import Rules
from omi_sim.plugins.finding import find_bots
from omi_sim.runs.plan import Plan, next_look, only_line_up, span_of
from tests.helpers import ROOT, cli, cli_json, played, read_lines, without_run, write_bot


@pytest.mark.parametrize(
    ("others", "arguments"),
    [
        ([], {"rules": "players=2,finish=trick,target=200"}),
        (["random", "greedy", "lowest", "counter"], {"rules": "players=3,target=200", "games": 60}),
        (
            ["random"],
            {"rules": f"players=6,{ROOT}/examples/catch_up.py,hands=2", "against": "expert"},
        ),
    ],
)
def test_at_any_table(bots, others, arguments):
    batch = played([bots.batch_linear, *others], **arguments)
    assert batch == played([bots.plain_linear, *others], **arguments)


def test_among_bots_that_remember_or_draw_and_other_batch_bots(bots):
    others = [bots.counting, bots.drawing, bots.compiled_drawing]
    batch, plain = (
        played([bot, f"{bot},lean=9", *others], games=20, rules="players=5,hands=2")
        for bot in (bots.batch_linear, bots.plain_linear)
    )
    assert batch == plain


@pytest.mark.parametrize(
    "words",
    [
        "tournament BOT greedy --games 600 --metric CHOICES --per-hand hands.csv",
        "duel BOT BOT,lean=1 --against greedy --games 2400",
        "compare penalty --bot BOT --bot greedy --games 40 --no-length-match",
        "review BOT --judge counter --games 8",
        "review greedy --judge BOT --against BOT --games 4 --rules hand_size=2,draw=false",
        "tune BOT --param lean=-9:9 --games 400",
    ],
    ids=lambda words: " ".join(words.split()[:2]),
)
def test_in_every_command(bots, words):
    def report(bot):
        typed = words.replace("BOT", bot).replace("CHOICES", f"{ROOT}/examples/choices.py")
        Path("hands.csv").unlink(missing_ok=True)
        found = without_run(cli_json(*typed.split(), "--seed", 1, "--rules", "hands=1"))
        return re.sub(r'(batch|plain)/|"[0-9a-f]{64}"', "", json.dumps(found))

    assert report(bots.batch_linear) == report(bots.plain_linear)


def test_batches_hold_hundreds_of_games_and_ignore_the_workers(bots):
    source = """
        import os
        @strategy(batch=True)
        def sized(batch):
            assert batch.observations.shape == (len(batch), 595)
            assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
            with open("sizes.txt", "a") as file:
                print(len(batch), file=file)
            return batch.masks.argmax(axis=1).tolist()
    """
    omi_sim.tournament(write_bot("sized.py", source), 1100, rules="max_hands=1", against="random")
    assert set(Path("sizes.txt").read_text().split()) == {"512", "76"}

    bot, run = bots.sampler, {"rules": "hands=1", "seed": 1}
    for play in (
        lambda jobs: omi_sim.tournament([bot, "greedy"], 3000, jobs=jobs, **run),
        lambda jobs: omi_sim.duel(bot, "random", 3000, jobs=jobs, **run),
        lambda jobs: omi_sim.tune(bot, "lean=-1:1", 800, jobs=jobs, **run),
    ):
        one, three = play(1), play(3)
        assert without_run(one) == without_run(three)
        assert not [warning for warning in one.warnings if "two ways" in warning]


def test_a_run_is_replayed_and_extended_though_its_bot_draws_by_the_batch(bots):
    entrants = [bots.sampler, "greedy"]
    omi_sim.tournament(entrants, 40, rules="hands=1", seed=1, out="run", transcripts="games.jsonl")
    omi_sim.resume("run", 100)
    omi_sim.resume("run", 700)
    games = read_lines("games.jsonl")
    for number in (3, 41, 600):
        done = cli("replay", "run", number, "--json")
        assert (json.loads(done.stdout), "warning" in done.stderr) == (games[number], False)


def test_spans_cover_the_blocks_and_stop_at_every_cut(bots):
    entrants = tuple(find_bots([bots.batch_linear, "greedy"]))
    (line_up,) = only_line_up(2, Rules())
    plan = Plan("duel", 1, Rules(), 4000, entrants, (line_up,), has_looks=True, earlier_games=(41,))
    spans = {span_of(plan, line_up, block) for block in range(1000)}
    assert sorted(block for span in spans for block in span) == list(range(1000))
    assert {11, 128, 500, 512, next_look(500), 1000} <= {span.stop for span in spans}


def broken(line):
    """Runs a tournament with a bot that goes wrong on line 10, for a few rows."""
    source = f"""
        import os, sys, time
        import numpy as np
        @strategy(batch=True)
        def bad(batch):
            cards = batch.masks.argmax(axis=1)
            rows = batch.observations[:, [12, 25, 38]].all(axis=1)
            if rows.any():
                {line}
            return cards
    """
    bot = write_bot("bad.py", source)
    words = ["tournament", "greedy", bot, "--seed", 3, "--games", 200, "--quiet"]
    return cli(*words, "--move-timeout", 0.3 if "sleep" in line else 60)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("return np.where(rows, batch.masks.argmin(axis=1), cards)", "played the illegal card"),
        ("return cards + 64 * rows", "which is not a card"),
        ("raise ValueError('three aces')", "raised ValueError: three aces"),
        ("sys.exit(0)", "tried to exit"),
        ("return cards + 0.0", "returned float64 values of shape"),
        (
            "return batch.masks",
            r"values of shape \(\d+, 52\), and not an integer card for each row",
        ),
        ("return None", "returned None"),
    ],
)
def test_a_fault_names_the_bot_its_line_and_the_game_that_caused_it(line, problem):
    done = broken(line)
    assert done.exit_code == 1
    assert re.match(f"error: bot 'bad' .*{problem}", done.stderr)
    assert f"bad.py, line 10\n    {line}\n" in done.stderr
    assert re.search(r"held: .*AC.*AD.*AH", done.stderr)
    again = cli(*re.findall(r"omi-sim (replay .*)", done.stderr)[0].split())
    assert re.search(r"in game .*", again.stderr)[0] in done.stderr


@pytest.mark.parametrize(
    ("line", "problem"), [("time.sleep(600)", "took more than 0.3 s"), ("os._exit(0)", "crashed")]
)
def test_a_hang_or_a_crash_is_named(line, problem):
    assert re.match(f"error: bot 'bad' {problem}", broken(line).stderr)


def test_a_class_is_refused():
    write_bot("bad.py", "@strategy(batch=True)\nclass Bad:\n    def __call__(self, batch): ...")
    assert "must be a function for batch=True" in cli("check", "bad.py").stderr


def test_the_fault_of_a_bot_that_draws_by_the_batch_is_shown_again():
    source = """
        import numpy as np
        @strategy(batch=True)
        def flaky(batch):
            cards = (np.random.random(batch.masks.shape) * batch.masks).argmax(axis=1)
            return np.where(np.random.random(len(batch)) < 2e-5, 99, cards)
    """
    first = cli("tournament", write_bot("flaky.py", source), "random", "--games", "4k", "--seed", 1)
    message = first.stderr[first.stderr.index("error:") : first.stderr.index("To reproduce")]
    assert "at flaky.py" in message
    commands = re.findall(r"^  omi-sim (.*)", first.stderr, re.MULTILINE)
    for command in commands:
        assert message in cli(*command.split()).stderr
    *replay, game = commands[1].split()
    assert "about this game alone" in cli(*replay, int(game) ^ 1).stderr


def test_a_bot_that_keeps_its_game_in_a_global_is_found_out(bots):
    source = """
        PLAYS = {}
        @strategy(compiled=False)
        def mixer(view):
            is_first = view.hand_number == 0 and view.plays == view.position
            PLAYS[view.seat] = 0 if is_first else PLAYS[view.seat] + 1
            return highest(view.legal) if PLAYS[view.seat] < 3 else lowest(view.legal)
    """
    others = [write_bot("mixer.py", source), bots.counting, bots.drawing]
    result = omi_sim.tournament([bots.sampler, *others], 40, seed=1)
    (warning,) = [each for each in result.warnings if "two ways" in each]
    assert re.match("bot 'mixer' .* not in a global", warning)


@pytest.mark.parametrize(
    ("how", "line", "advice"),
    [
        ("batch=True", "lowest(given.legal)", "must not say batch=True"),
        ("batch=True", "[0] * len(given)", "Choose where batch.masks is 1"),
        ("batch=True", "given.masks, None", "a tuple of 2 items"),
        ("compiled=True", "given.masks", "Only a bot marked @strategy(batch=True)"),
        ("compiled=False", "given.masks", "Only a bot marked @strategy(batch=True)"),
    ],
)
def test_a_likely_mistake_gets_advice(how, line, advice):
    write_bot("bad.py", f"@strategy({how})\ndef bad(given):\n    return {line}")
    assert advice in cli("tournament", "bad.py", "--games", 8).stderr
