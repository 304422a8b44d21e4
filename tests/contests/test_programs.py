"""Programs play as bots do, by the protocol, and one that breaks is named."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

import omi_sim
from omi_sim import InputError, cards
from omi_sim.commands.check.steps import Check
from omi_sim.commands.tournament.plan import TournamentOptions
from omi_sim.game.rules import Rules
from omi_sim.plugins import programs
from omi_sim.plugins.finding import find_bots
from omi_sim.runs.workers.pool import LocalPool
from tests.contests.programs import RARELY, cards_of, program
from tests.helpers import (
    ROOT,
    cli,
    cli_json,
    have_ended,
    in_background,
    played,
    read_lines,
    wait_until,
    without_run,
    write_bot,
)

RECORD = 'print(json.dumps(turn), file=open("requests.jsonl", "a"))'
# This bot writes down what a request should hold, from its view.
WITNESS = """
    import json
    @strategy(compiled=False, calls=True)
    def witness(view):
        history, seats = list(view.history_card[: view.plays]), slice(view.players)
        suits = ["clubs", "diamonds", "hearts", "spades", None]
        seen = {
            "seat": view.seat, "dealer": view.dealer, "hand_number": view.hand_number,
            "trumps": suits[view.rules.trumps], "held": cards_text(view.held),
            "legal": moves_text(view.legal),
            "table": " ".join(map(card_text, history[view.plays - view.position :])),
            "history": " ".join(map(card_text, history)),
            "history_seats": list(view.history_seat[: view.plays]),
            "scores": list(view.scores[seats]), "tricks": list(view.tricks[seats]),
            "stock": view.stock, "waiting_tokens": view.waiting_tokens,
            "announcer": None if view.announcer < 0 else view.announcer,
        }
        with open("views.jsonl", "a") as file:
            print(json.dumps(seen), file=file)
        return parse_card(seen["legal"].split()[-1])
"""
REMEMBERS = """
    if turn["first"]:
        memory[turn["slot"]] = 0
    memory[turn["slot"]] += 1
    legal = turn["legal"].split()
    return legal[memory[turn["slot"]] % len(legal)]
"""


@pytest.mark.parametrize(
    "rules",
    [
        "players=5,trumps=spades,lost_trick_penalty=1000,hands=2",
        "sri-lankan,hand_size=3,kapothi=announced",
    ],
)
def test_a_request_holds_what_a_view_does(rules):
    bot = program(RECORD + '\nreturn turn["legal"].split()[-1]')
    by_program = played([bot, "random"], rules=rules, jobs=1)
    assert cards_of(by_program) == cards_of(
        played([write_bot("witness.py", WITNESS), "random"], rules=rules)
    )
    requests = read_lines("requests.jsonl")
    assert requests[0]["rules"] == omi_sim.tournament(games=1, rules=rules).rules
    assert list(requests[0])[-1] == "rules"
    assert not any("rules" in request for request in requests[1:])
    assert all(0 <= request.pop("seed") < 2**31 for request in requests)
    own = {"slot", "first", "rules"}
    asked = {json.dumps({k: v for k, v in each.items() if k not in own}) for each in requests}
    assert asked == set(Path("views.jsonl").read_text().splitlines())


def test_the_rules_are_sent_again_when_they_change():
    bot = program(f'if "rules" in turn: {RECORD}')
    omi_sim.compare(["ace_points=50"], bots=[bot, "random"], games=8, pilot_games=8, jobs=1)
    sent = [request["rules"]["ace_points"] for request in read_lines("requests.jsonl")]
    assert set(sent) == {25, 50}


def test_a_slot_is_one_seat_of_one_game_on_any_workers():
    twin = """
        @strategy
        def twin(view):
            view.memory[0] += 1
            return list(each(view.legal))[view.memory[0] % count(view.legal)]
    """
    expected = cards_of(played([write_bot("twin.py", twin), "greedy"], games=60))
    for jobs in (1, 2):
        assert cards_of(played([program(REMEMBERS), "greedy"], games=60, jobs=jobs)) == expected


def test_chance_from_the_seed_is_repeatable_and_fair():
    bot = program('legal = turn["legal"].split()\nreturn legal[turn["seed"] % len(legal)]')
    first, again = (
        omi_sim.tournament([bot, "random"], 400, rules="hands=1", seed=1, jobs=jobs)
        for jobs in (1, 2)
    )
    assert without_run(first) == without_run(again)
    assert first.warnings == []
    assert (first.standings.win_rate_low < 0.25).all()


@pytest.mark.parametrize(
    "body",
    [
        'legal = turn["legal"].split()\nreturn legal[os.urandom(1)[0] % len(legal)]',
        REMEMBERS.replace('turn["slot"]', "0"),
    ],
    ids=["its own chance", "one memory for all"],
)
def test_a_program_that_is_not_repeatable_is_named(body):
    bot = program(body)
    (warning,) = omi_sim.tournament([bot, "greedy"], 16, seed=1).warnings
    assert "played the same game in two ways" in warning
    with contextlib.closing(LocalPool(1)) as pool:
        trial = Check(*find_bots(bot), Rules(), 1, TournamentOptions(), pool)
        with pytest.raises(omi_sim.BotError, match="two different ways"):
            trial.repeatability()


@pytest.mark.parametrize(
    ("action", "problem"),
    [
        ("sys.exit(3)", r"ended without an answer \(exit status 3\)"),
        ("os.abort()", r"ended without an answer \(SIGABRT\)"),
        ("os.close(1); time.sleep(600)", "closed its output"),
        ("time.sleep(600)", "took more than 0.3 s"),
        ("while True: pass", "took more than 0.3 s"),
        ("while True: print('x' * 999, file=sys.stderr)", "took more than 0.3 s"),
        ("print('2C', end='', flush=True); time.sleep(600)", "has printed only '2C'"),
        ("return 'hello'", "answered 'hello', which is not a card"),
        ("return '\\x1b[2J'", r"answered '\\x1b\[2J'"),
        ("return 'pass'", "illegal call pass"),
        ("return turn['history'][:2]", "which was already played"),
        ("while True: print(end='x' * 999)", "floods its output"),
        ("while True: print(usual(turn))", "more lines than it was asked for"),
    ],
)
def test_a_broken_program_is_named_with_its_request_and_its_last_words(action, problem):
    body = f"""
        if turn["hand_number"] == 1 and turn["stock"] == 12:
            print("my last words", file=sys.stderr)
            {action}
    """
    done = cli("duel", "mine=" + program(body), "greedy", "--seed", 1, "--move-timeout", 0.3)
    assert (done.exit_code, done.stdout) == (1, "")
    message = done.stderr[done.stderr.index("error: ") :]
    assert re.match(f"error: bot 'mine' .*{problem}", message)
    request = json.loads(re.search("request: (.*)", message)[1])
    assert request["hand_number"] == 1
    assert f"held:  {request['held']}\n" in message
    assert "my last words" in message or "x" * 99 in message
    assert "\x1b" not in done.stderr
    assert len(done.stderr) < 30_000


def test_a_program_that_never_flushes_is_told_so(monkeypatch):
    monkeypatch.setattr(programs, "START_SECONDS", 0.3)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    bot = omi_sim.load_bot(program(flush=False))
    bot._player.program.move_timeout = 0.2
    with pytest.raises(omi_sim.BotError, match=r"took more than 0\.5 s.*flush its output"):
        bot(omi_sim.make_view("2C 3C"))


def test_the_first_answer_has_more_time_and_the_limit_is_for_each_answer():
    bot = program("time.sleep(0.5 if asked == 1 else 0.005)")
    result = omi_sim.tournament(
        bot, 16, rules="hand_size=2,draw=false,hands=1", move_timeout=0.2, seed=1
    )
    assert result.games == 16


def test_the_printed_commands_show_the_fault_again():
    bot = program(f"if {RARELY}: return 'oops'")
    first = cli("tournament", bot, "greedy", "--seed", 1, "--games", 200).stderr
    commands = re.findall(r"^  omi-sim (.*)", first, re.MULTILINE)
    assert [command.split()[0] for command in commands] == ["tournament", "replay"]
    for command in commands:
        assert (
            first[first.index("error:") :].partition("To repro")[0]
            in cli(*shlex.split(command)).stderr
        )


STUBBORN = """
    if asked == 1:
        import subprocess
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"])
        print(os.getpid(), child.pid, file=open("pids", "a"))
"""


def started_processes():
    return [int(pid) for pid in Path("pids").read_text().split()]


def test_a_program_sees_its_input_end_and_none_outlives_its_run():
    bot = program(STUBBORN, ending='open("ended", "w").close(); time.sleep(600)')
    omi_sim.tournament([bot, "greedy"], 8, jobs=1)
    assert Path("ended").exists()
    wait_until(
        lambda: have_ended(map(psutil.Process, filter(psutil.pid_exists, started_processes())))
    )


def test_a_hung_program_ends_when_its_run_is_killed():
    run = in_background("tournament", program(STUBBORN + "    time.sleep(600)"), "--jobs", 1)
    wait_until(lambda: Path("pids").exists() and started_processes())
    processes = list(map(psutil.Process, started_processes()))
    run.kill()
    run.communicate()
    wait_until(lambda: have_ended(processes))


def test_a_run_resumes_and_replays_from_another_folder_until_the_program_changes(monkeypatch):
    bots = [program(REMEMBERS), "random"]
    whole = omi_sim.tournament(bots, 40, seed=1, transcripts="whole.jsonl")
    omi_sim.tournament(bots, 12, seed=1, out="run")
    os.mkdir("elsewhere")  # noqa: PTH102
    monkeypatch.chdir("elsewhere")
    assert without_run(omi_sim.resume("../run", 40)) == without_run(whole)
    again = cli("replay", "../run", 33, "--json")
    assert "warning" not in again.stderr
    assert json.loads(again.stdout) == read_lines("../whole.jsonl")[33]
    Path("../program.py").write_text("")
    assert "has changed since the run began" in cli("resume", "../run", "--games", 80).stderr


def test_it_plays_in_every_place_that_takes_a_bot():
    bot = program()
    twin = write_bot("twin.py", "@strategy\ndef twin(view): return first(view.legal)")
    view = omi_sim.make_view("AH 9H 2C", table="QH 3H")
    assert omi_sim.load_bot(bot)(view) == cards.parse_card("9H")

    def steps(opponent):
        games = omi_sim.vector_env(3, opponent)
        _, info = games.reset(seed=1)
        for _ in range(20):
            observations, *_, info = games.step(info["action_mask"].argmax(axis=1))
        return observations.tolist()

    assert steps(bot) == steps(twin)
    shown = [cli("play", f"x={x}", "--seed", 1, typed="\n" * 9).stdout for x in (bot, twin)]
    assert shown[0] == shown[1]
    arguments = {"games": 2, "players": 2, "rules": "hands=1,draw=false,hand_size=2", "seed": 1}
    reviews = [omi_sim.review(x, judge="greedy", against=x, **arguments) for x in (bot, twin)]
    assert reviews[0].kinds.equals(reviews[1].kinds)


def test_labels_and_sources():
    bots = [program(name="a.py"), f"a, b=exec:{program(name='b.py')[5:]} --depth=2,3"[3:]]
    rows = cli_json("tournament", *bots, "--games", 4)["standings"]
    assert {row["source"] for row in rows} == {bots[0], bots[1].partition("=")[2]}
    assert sorted(row["bot"].split()[-1] for row in rows) == ["a.py", "b"]


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        ("exec:", "needs a command"),
        ("exec:no-such-program-here", "cannot find the program"),
        ("exec:cat 'open", "no closing quotation"),
        ("exec:cat | cat", "without a shell"),
        ("exec:bot.js", "make it executable"),
        ("bot.js", "exec:node bot.js"),
    ],
)
def test_a_bad_command_is_refused(bot, cause):
    Path("bot.js").touch()
    with pytest.raises(InputError, match=cause):
        omi_sim.tournament(bot, 4)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="it needs Node.js")
def test_the_javascript_starter_passes_its_check_and_the_example_plays():
    told = cli("new", "my bot.js").stdout
    check = re.search("omi-sim (check .*)", told)[1]
    assert "Repeatable: yes" in cli(*shlex.split(check)).stdout
    example = "exec:" + shlex.join(["node", str(ROOT / "examples" / "bot.js")])
    for bot, rules in ((example, "standard"), ("exec:node 'my bot.js'", "sri-lankan")):
        result = omi_sim.tournament([bot, "random"], 60, rules=rules, seed=1)
        assert result.warnings == []
    assert (result.standings.bot[0], result.standings.ahead_of_next[0]) == ("node my bot.js", True)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
@pytest.mark.parametrize("rules", ["standard", "sri-lankan,kapothi=announced"])
def test_the_example_in_c_plays_its_highest_card(rules):
    subprocess.run(["cc", "-Wall", "-Werror", ROOT / "examples" / "bot.c", "-o", "bot"], check=True)
    source = """
        @strategy(compiled=False, calls=True)
        def twin(view):
            calls = list(each_call(view.legal))
            return calls[0] if calls else max(each(view.legal), key=rank_of)
    """
    twin = write_bot("twin.py", source)
    assert cards_of(played("exec:./bot", rules=rules)) == cards_of(played(twin, rules=rules))
