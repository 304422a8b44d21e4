"""Broken bots are named, with their game, and harm nobody."""

import json
import re
import shlex
from pathlib import Path

import pytest

import omi_sim
from omi_sim.plugins import inspection
from tests.helpers import cli, shell, write_bot


def broken_bot(line, compiled):
    """Writes a bot that runs `line`, on line 7 of its file, late in some hands."""
    source = f"""
        import os, sys, time, ctypes
        @strategy(compiled={compiled})
        def bad(view):
            if view.hand_number == 2 and view.plays == 30 and view.held != view.legal:
                {line}
            return lowest(view.legal)
    """
    return write_bot("bad.py", source)


def run(*more):
    return cli("tournament", "greedy", "bad.py", "random", "--seed", 3, "--quiet", *more)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("return lowest(view.held & ~view.legal)", "does not follow suit"),
        ("return lowest(view.unseen)", "is not held"),
        ("return lowest(view.legal) + 64", "not a card"),
        ("return lowest(0)", "was empty"),
        ("return None", "returned None"),
        ("return 1 // (view.plays - 30)", "ZeroDivisionError"),
        ("return view.scores[view.plays]", "IndexError"),
        ("view.memory[64] = 1", "IndexError"),
        ("raise ValueError(f'at {view.plays}')", "ValueError: at 30"),
    ],
)
def test_a_fault_names_the_bot_its_line_and_its_cards(line, problem, compiled):
    broken_bot(line, compiled)
    done = run()
    assert (done.exit_code, done.stdout) == (1, "")
    assert re.match(f"error: bot 'bad' .*{problem}", done.stderr)
    assert f"bad.py, line 7\n    {line}\n" in done.stderr
    assert re.search(r"in game \d+, hand 2, play 30.*\n  held:  \w\w.*\n  legal: \w\w", done.stderr)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("value", ["lowest(view.legal) + 0.5", "True", "'AH'"])
def test_only_an_integer_is_a_card(value, compiled):
    write_bot("bad.py", f"@strategy(compiled={compiled})\ndef bad(view):\n    return {value}")
    done = run()
    assert done.exit_code == 1
    assert "not a card" in done.stderr
    assert "bad.py, line 5" in done.stderr


def test_an_error_in_a_helper_gives_the_helpers_line():
    write_bot("helper.py", "def peek(view):\n    return view.tricks[view.plays + 6]")
    write_bot("bad.py", "from helper import peek\n@strategy\ndef bad(view):\n    return peek(view)")
    assert "helper.py, line 4" in run().stderr


def test_the_printed_commands_reproduce_the_fault():
    broken_bot("return lowest(view.unseen)", compiled=True)
    first = run("--jobs", 2, "--rules", "penalty").stderr
    commands = re.findall(r"^  omi-sim (.*)", first, re.MULTILINE)
    assert [command.split()[0] for command in commands] == ["tournament", "replay"]
    for command in commands:
        again = cli(*shlex.split(command))
        assert again.exit_code == 1
        assert first.partition("To reproduce")[0] in again.stderr


def test_the_library_raises_with_the_bot_and_the_game():
    broken_bot("return -1", compiled=True)
    games = set()
    for jobs in (1, 2):
        with pytest.raises(omi_sim.BotError) as caught:
            omi_sim.tournament(["greedy", "mine=bad.py"], seed=1, jobs=jobs)
        games.add((caught.value.bot, caught.value.game))
    assert len(games) == 1
    assert games.pop()[0] == "mine"


@pytest.mark.parametrize(
    ("line", "compiled", "problem"),
    [
        ("while view.legal: view.memory[0] += 1", True, "took more than 0.3 s"),
        ("time.sleep(600)", False, "took more than 0.3 s"),
        ("sys.exit(0)", False, "tried to exit"),
        ("os._exit(0)", False, "crashed its process"),
        ("os.abort()", False, "crashed its process"),
        ("view.scores[0] = 999", False, "read-only"),
        ("view.legal = 0", False, "AttributeError"),
        ("input()", False, "EOFError"),
    ],
)
def test_a_bot_that_hangs_crashes_or_meddles_is_named(line, compiled, problem):
    broken_bot(line, compiled)
    done = run("--move-timeout", 0.3 if "took" in problem else 60)
    assert done.exit_code == 1
    assert re.match(f"error: bot 'bad' .*{problem}", done.stderr)
    assert re.search(r"in game \d+, hand 2, play 30", done.stderr)


def test_a_bot_that_prints_does_not_spoil_json():
    source = """
        print('loading, compiled={0}')
        @strategy(compiled={0})
        def bot(view):
            print('thinking, compiled={0}')
            return lowest(view.legal)
    """
    bots = [write_bot(f"bot_{flag}.py", source.format(flag)) for flag in (True, False)]
    done = shell("tournament", *bots, "--games", 4, "--json")
    assert json.loads(done.stdout)["games"] == 4
    for flag in (True, False):
        assert f"loading, compiled={flag}" in done.stderr
        assert f"thinking, compiled={flag}" in done.stderr


@pytest.mark.slow
def test_a_folder_of_thirty_finishes_without_its_offenders():
    good = "@strategy\ndef {}(view):\n    return random_card(view, view.legal)"
    for number in range(25):
        write_bot(f"entries/good{number:02}.py", good.format(f"good{number:02}"))
    offences = {
        "illegal": "return -1 if view.plays == 40 else lowest(view.legal)",
        "loops": "while view.legal: view.memory[0] += 1",
        "uncompilable": "return {}.pop()",
        "unloadable": "return (",
    }
    for name, line in offences.items():
        write_bot(f"entries/{name}.py", f"@strategy\ndef {name}(view):\n    {line}")
    write_bot(
        "entries/crashes.py", "import os\n@strategy(compiled=False)\ndef crashes(view): os.abort()"
    )
    common = "--games", 2000, "--seed", 1, "--json"
    faults = "--on-fault", "disqualify", "--move-timeout", 1
    done = cli(
        "tournament", "entries", *common, *faults, "--out", "run", "--transcripts", "run.jsonl"
    )
    report = json.loads(done.stdout)
    reasons = {entry["bot"]: entry["reason"] for entry in report["disqualified"]}
    assert set(reasons) == {*offences, "crashes"}
    assert "took more than 1 s" in reasons["loops"]
    assert "Disqualified: bot 'illegal'" in cli("report", "run").stdout
    clean = cli(
        "tournament",
        *sorted(Path("entries").glob("good*")),
        *common,
        "--transcripts",
        "clean.jsonl",
    )
    assert json.loads(clean.stdout)["standings"] == report["standings"]
    assert Path("clean.jsonl").read_bytes() == Path("run.jsonl").read_bytes()


def test_compiling_in_mid_game_is_not_charged_to_the_move():
    source = """
        import numba, numpy as np
        middle = numba.njit(lambda cards: np.sort(cards)[1])
        @strategy(compiled=False)
        def bot(view):
            middle(np.arange(3.0))
            return lowest(view.legal)
    """
    assert (
        cli(
            "tournament", write_bot("bot.py", source), "--games", 4, "--move-timeout", 0.2
        ).exit_code
        == 0
    )


@pytest.mark.parametrize(
    ("line", "problem"), [("while True: pass", "took more"), ("os._exit(0)", "ended its")]
)
def test_a_file_that_never_finishes_loading_is_disqualified(line, problem, monkeypatch):
    monkeypatch.setattr(inspection, "LOAD_SECONDS", 1 if "took" in problem else 30)
    bad = write_bot("bad.py", f"import os\n{line}")
    result = omi_sim.tournament([bad, "greedy"], 4, on_fault="disqualify")
    assert problem in result.disqualified[0]["reason"]


def test_a_fault_in_a_comparisons_pilot_games_is_named():
    bot = write_bot("bad.py", "@strategy(compiled=False)\ndef bad(view): return 1 // 0")
    done = cli("compare", "double-aces", "--skill", bot, "greedy", "--games", 4, "--seed", 1)
    assert done.exit_code == 1
    assert "bot 'bad' raised ZeroDivisionError" in done.stderr
    assert "under: base, in the pilot games" in done.stderr
