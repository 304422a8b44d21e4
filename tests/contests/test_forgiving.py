"""With `--on-fault random` a fault costs one move, and the run can still be repeated."""

import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

import omi_sim
from omi_sim import InputError
from omi_sim.plugins import faults
from tests.contests.programs import RARELY, cards_of, program
from tests.helpers import cli, cli_json, played, read_lines, without_run, write_bot

FORGIVE = {"on_fault": "random", "seed": 1, "quiet": True}
AT_PLAY_8 = "view.hand_number == 1 and view.plays // 4 == 2"  # once in a game, for each seat
MODEL = """
    import numpy as np, os, time
    @strategy(batch=True)
    def bad(batch):
        cards = batch.masks.argmax(axis=1)
        fails = batch.observations[:, -1] * 52 > 23.5  # in each hand's first trick
        fails &= batch.masks[:, 12] == 1  # if it may play the ace of clubs
        {}
        return cards
"""


def bad_bot(action, when=AT_PLAY_8, compiled=False):
    source = f"""
        import os, time
        @strategy(compiled={compiled})
        def bad(view):
            if {when}:
                {action}
            return first(view.legal)
    """
    return write_bot("bad.py", source)


def row_of(result, label="bad"):
    return result.standings.set_index("bot").loc[label]


def test_every_kind_of_bot_loses_the_same_one_card():
    outcomes = []
    bots = [
        lambda: bad_bot("raise ValueError('oops')"),
        lambda: bad_bot("return 'AH'"),
        lambda: bad_bot("return view.scores[99 + view.seat]", compiled=True),
        lambda: bad_bot("return first(view.played)", compiled=True),
        lambda: program('if turn["hand_number"] == 1 and turn["stock"] == 16: return "pass"'),
        lambda: program('if turn["hand_number"] == 1 and turn["stock"] == 16: sys.exit(1)'),
    ]
    for bot in bots:
        Path("games.jsonl").unlink(missing_ok=True)
        result = omi_sim.tournament(
            {"bad": bot()}, 12, against="random", transcripts="games.jsonl", **FORGIVE
        )
        assert list(result.standings.sort_values("bot").faults) == [12, 0]
        assert result.warnings == []
        assert list(result.faults.game) == list(range(12))
        outcomes.append((cards_of(read_lines("games.jsonl")), result.faults.problem[0]))
    assert all(games == outcomes[0][0] for games, _ in outcomes)
    assert cli("replay", "games.jsonl").exit_code == 0
    problems = ["ValueError: oops (bad.py, line 7)", "not a card", "IndexError", "already played"]
    for (_, problem), expected in zip(outcomes, [*problems, "illegal call", "ended"], strict=True):
        assert expected in problem


def test_the_random_card_is_uniform_and_leaves_the_bots_own_stream_alone():
    bot = bad_bot("return -1", "view.plays == 0", compiled=True)
    games = played([bot], 1400, rules="hands=1,draw=false", on_fault="random")
    places = Counter(
        game["hands"][0]["deck"].split()[:28:4].index(game["hands"][0]["plays"][:2])
        for game in games
    )
    assert all(150 < places[place] < 250 for place in range(7))
    source = "@strategy\ndef bad(view):\n    card = random_card(view, view.legal)\n    return "
    bot = write_bot("forced.py", source + "-1 if count(view.held) == 1 else card")
    assert cards_of(played([bot], on_fault="random")) == cards_of(played(["random"]))


def test_a_failed_call_is_the_engines():
    source = """
        @strategy(compiled=False, calls=True)
        def bad(view):
            return first(view.legal & ALL_CARDS or view.held)
    """
    twin = write_bot("twin.py", "@strategy\ndef twin(view): return first(view.legal)")
    arguments = {"rules": "sri-lankan,kapothi=announced", "on_fault": "random"}
    games = played([write_bot("bad.py", source)], **arguments)
    assert cards_of(games) == cards_of(played([twin], **arguments))


def test_a_models_fault_costs_only_its_own_row():
    raising = write_bot("a.py", MODEL.format("assert not fails.any()"))
    illegal = write_bot("b.py", MODEL.format("cards[fails] = 99"))
    results = [omi_sim.tournament([x, "greedy"], 20, **FORGIVE) for x in (raising, illegal)]
    assert row_of(results[0]).faults == row_of(results[1]).faults > 0
    assert results[0].histograms.equals(results[1].histograms)


def flaky(action):
    """Returns bots that fail only while a file is there, so that their faults must be saved."""
    when = "os.path.exists('broken') and (view.hand_number, view.plays, view.dealer) == (1, 9, 0)"
    remembers = f"""
        memory[turn["slot"]] = 0 if turn["first"] else memory[turn["slot"]] + 1
        if os.path.exists("broken") and {RARELY}:
            {action}
        legal = turn["legal"].split()
        return legal[memory[turn["slot"]] % len(legal)]
    """
    return {"python": lambda: bad_bot(action, when), "program": lambda: program(remembers)}


@pytest.mark.parametrize(
    ("sort", "action", "kind"),
    [
        ("python", "return None", "slip"),
        ("python", "time.sleep(600)", "timeout"),
        ("python", "os._exit(1)", "crash"),
        ("program", "return 'pass'", "slip"),
        ("program", "time.sleep(600)", "timeout"),
        ("program", "os._exit(1)", "restart"),
        ("program", "print('debugging')", "restart"),
    ],
)
def test_faults_are_saved_so_that_replay_and_resume_agree(sort, action, kind):
    Path("broken").touch()
    bots, games = {"bad": flaky(action)[sort](), "other": "random"}, 8 if sort == "python" else 32
    arguments = {"out": "run", "transcripts": "games.jsonl", "move_timeout": 0.3}
    result = omi_sim.tournament(bots, games, **arguments, **FORGIVE)
    assert set(result.faults.kind) == {kind}
    assert (row_of(result).faults, result.warnings) == (len(result.faults), [])
    Path("broken").unlink()
    command = re.search("omi-sim (replay .*)", str(result))[1]
    shown = cli(*shlex.split(command)).stdout
    assert f"Fault at play {result.faults.play[0]}: seat {result.faults.seat[0]} (bad)" in shown
    again = cli("replay", "run", game := result.faults.game[0], "--json")
    assert "warning" not in again.stderr
    assert json.loads(again.stdout) == read_lines("games.jsonl")[game]
    longer = omi_sim.resume("run", games + 8, on_fault="stop")
    assert longer.faults.equals(result.faults)
    assert longer.warnings == []


def test_a_model_that_crashes_loses_its_batch():
    bot = write_bot(
        "bad.py",
        MODEL.format(
            "if (batch.observations[:, -1] * 52 > 23.5).all() and fails.any(): os._exit(1)"
        ),
    )
    result = omi_sim.tournament(
        [bot], 4, rules="hands=1,seven-tricks,draw=true", out="run", **FORGIVE
    )
    assert set(result.faults.kind) == {"crash"}
    assert len(result.faults) % 4 == 0
    assert "crashed its process" in cli("replay", "run", 3).stdout


def test_results_are_the_same_on_any_workers_beyond_the_slips_that_are_kept():
    bot = bad_bot("return -1", "view.plays % 13 == 0", compiled=True)
    one, two = (
        omi_sim.tournament([bot, "greedy"], 400, jobs=jobs, out=f"run{jobs}", **FORGIVE)
        for jobs in (1, 2)
    )
    assert without_run(one) == without_run(two)
    assert row_of(one).faults > 4 * len(one.faults) == 4 * faults.MOST_SLIPS_KEPT
    assert "Fault at play" in cli("replay", "run1", 399).stdout


@pytest.mark.parametrize(("tricks", "is_dropped"), [(6, False), (7, True)])
def test_a_bot_that_fails_at_over_half_of_its_first_decisions_is_dropped(tricks, is_dropped):
    bot = bad_bot("return -1", f"view.plays // 4 < {tricks}")
    report = cli_json("tournament", bot, "greedy", "random", "--games", 8, "--on-fault", "random")
    assert len(report["standings"]) == 3 - is_dropped
    for entry in report["disqualified"]:
        assert "failed at 101 of its first" in entry["reason"]
        assert entry["reason"] in cli(*shlex.split(entry["command"])[1:]).stdout


@pytest.mark.parametrize("action", ["sys.exit(1)", "return 'pass'"])
def test_a_program_that_always_fails_is_dropped(action):
    result = omi_sim.tournament({"bad": program(action), "other": "greedy"}, 100_000, **FORGIVE)
    assert [entry["bot"] for entry in result.disqualified] == ["bad"]


@pytest.mark.slow
def test_a_bot_that_always_hangs_is_dropped_early():
    bots = [bad_bot("time.sleep(600)", "True"), "greedy"]
    (entry,) = omi_sim.tournament(bots, 8, move_timeout=0.05, **FORGIVE).disqualified
    assert "failed at 21 of its first 21 decisions" in entry["reason"]


def test_a_duel_forgives_and_other_runs_refuse_to():
    report = cli_json("duel", bad_bot("return -1"), "counter", "--on-fault", "random", "--games", 8)
    assert sorted(row["faults"] for row in report["standings"]) == [0, 16]
    with pytest.raises(InputError, match="for tournaments and duels"):
        omi_sim.compare(["double-aces"], on_fault="random")


def test_a_scoring_plugins_fault_is_never_forgiven():
    rule = "from omi_sim import scoring\n@scoring\ndef rule(trick): return 1 // (trick.number - 3)"
    with pytest.raises(omi_sim.BotError, match="scoring plugin 'rule' raised ZeroDivisionError"):
        omi_sim.tournament(["greedy", "random"], 8, rules=write_bot("rule.py", rule), **FORGIVE)


def test_a_stray_line_costs_the_same_moves_on_any_workers():
    bot = program('if turn["seed"] % 200 == 0: print(usual(turn), flush=True); time.sleep(0.002)')
    one, two = (omi_sim.tournament([bot, "greedy"], 12, jobs=jobs, **FORGIVE) for jobs in (1, 2))
    assert set(one.faults.kind) == {"restart"}
    assert one.faults.equals(two.faults)
