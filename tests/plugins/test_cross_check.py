"""A compiled plugin that differs from its Python gets a warning from whatever runs it."""

import copy
import itertools
import os
import runpy

import pytest

import omi_sim
from omi_sim.errors import OmiWarning
from omi_sim.plugins import cross_check
from omi_sim.plugins.cross_check import BotCrossCheck
from omi_sim.plugins.finding import find_bots
from omi_sim.runs import cross_checking
from tests.helpers import cli, cli_json, write_bot
from tests.plugins.programs import random_bot

DIFFERS = "differs from its Python when compiled"
# Compiled, 2 ** -1 is 0.
BOT = """
    @strategy{}
    def odd(view, weight=1.0):
        is_odd = view.rules.ace_points != 25 or weight == 1
        return highest(view.legal) if is_odd and 2 ** -view.players else lowest(view.legal)
"""
PLUGINS = """
    from omi_sim import metric, scoring
    @scoring{0}
    def rule(trick): return trick.points + int(4 * 2 ** -trick.is_last)
    @metric{0}
    def count_of(game): return int(16 * 2 ** -game.players)
"""
FEW = "--games", 16, "--seed", 1


@pytest.fixture
def brief_cross_checks():
    """These tests get the whole cross-check, as users do."""


@pytest.fixture(autouse=True)
def odd_plugins():
    write_bot("odd.py", BOT.format(""))
    write_bot("house.py", PLUGINS.format(""))


def bot_with_its_own_passes():
    """Passes are kept by code, and a test in another process could write over those of `odd.py`."""
    file = write_bot("own.py", BOT.format("").replace("2 **", "3 **"))
    return f"{file},weight=2.{os.getpid()}"  # a parameter that no earlier test run has passed with


def differences(report):
    return [warning for warning in report["warnings"] if DIFFERS in warning]


@pytest.mark.parametrize(
    "command",
    [
        "tournament odd.py greedy",
        "duel greedy odd.py",
        "compare penalty --bot odd.py --no-length-match",
        "compare penalty --skill odd.py greedy --no-length-match",
        "review lowest --judge odd.py --rules hands=1",
        "train pupil.py --against odd.py --budget 500",
        "tune odd.py --param weight=1:1.5 --rules ace_points=5,hands=1",
    ],
)
def test_every_command_warns_of_a_bot(command):
    (warning,) = differences(cli_json(*command.split(), "--games", 400, "--seed", 1))
    assert "odd.py, line 6" in warning


@pytest.mark.usefixtures("no_charts")
def test_the_warning_shows_the_position_and_stays_with_the_run():
    (warning,) = omi_sim.tournament(["odd.py", "lowest"], 16, seed=1, out="run").warnings
    assert warning.startswith(f"bot 'odd' {DIFFERS}")
    shown = dict(line.strip().split(":", 1) for line in warning.splitlines() if ": " in line)
    view = omi_sim.make_view(shown["legal"].strip())
    low, high = (
        omi_sim.cards.card_text(pick(view.held))
        for pick in (omi_sim.cards.lowest, omi_sim.cards.highest)
    )
    assert f"Compiled, it plays {low}. In Python it plays {high} at odd.py" in warning
    assert omi_sim.load("run").warnings == omi_sim.resume("run", 32).warnings == [warning]
    assert DIFFERS in omi_sim.load("run").to_html()
    assert DIFFERS in cli("replay", "run", 0).stderr


def test_a_scoring_plugin_and_a_metric_are_checked():
    words = "--rules", "house.py", "--metric", "house.py", "--transcripts", "games.jsonl"
    metric, rule = sorted(differences(cli_json("tournament", "greedy", *words, *FEW)))
    assert metric.startswith("metric 'count_of'")
    assert "Compiled, it returns 0. In Python it returns 1 at house.py, line 7" in metric
    assert rule.startswith("scoring plugin 'rule'")
    assert "hand 0, trick 12" in rule
    assert DIFFERS in cli("replay", "games.jsonl", 0, "--rules", "house.py").stderr


def test_play_and_load_bot_warn():
    assert DIFFERS in cli("play", "odd.py", "--hint", "odd.py", typed="?\nq\n").stderr
    with pytest.warns(OmiWarning, match=DIFFERS):
        omi_sim.load_bot("odd.py")(omi_sim.make_view("2C AH"))


def test_each_set_of_rules_is_checked_and_a_pass_is_remembered(monkeypatch):
    bot, tasks, make = bot_with_its_own_passes(), [], cross_checking._Passes.save
    monkeypatch.setattr(cross_checking._Passes, "save", lambda *x: (tasks.append(x), make(*x)))
    for _ in range(2):
        assert omi_sim.tournament([bot, "greedy"], 16).warnings == []
        assert len(tasks) == 1
    report = cli_json("compare", "penalty", "double-aces", "--bot", bot, "--no-length-match", *FEW)
    (warning,) = differences(report)
    assert "under: ace_points=50" in warning
    assert cli_json("check", bot)["run"]["is_as_plain"] is False


def test_an_author_can_say_that_a_difference_is_meant():
    write_bot("odd.py", BOT.format("(cross_check=False)"))
    write_bot("house.py", PLUGINS.format("(cross_check=False)"))
    words = "--rules", "house.py", "--metric", "house.py"
    assert cli_json("tournament", "odd.py", *words, *FEW)["warnings"] == []


def test_a_slow_bot_gets_fewer_positions_but_not_none():
    source = """
        @strategy
        def slow(view):
            total = 0
            for number in range(300_000):
                total += number
            return highest(view.legal) if total * 2 ** -view.players else lowest(view.legal)
    """
    report = cli_json("tournament", write_bot("slow.py", source), "--rules", "hands=1", *FEW)
    assert len(differences(report)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("OMI_SIM_RANDOM_BOTS", 12))))
def test_random_programs_give_the_same_values_compiled(seed):
    omi_sim.tournament("random", 4, seed=seed, transcripts="games.jsonl")
    (bot,) = find_bots(write_bot("bot.py", random_bot(seed, programs=2)))
    check = BotCrossCheck(bot)
    uncompiled = runpy.run_path("bot.py")["bot"]
    for view, _ in itertools.islice(omi_sim.decisions("games.jsonl"), 0, 420, 7):
        uncompiled(copy.copy(view))  # which must not raise, or there would be nothing to compare
        assert check.compare_play(view)


def test_a_metric_may_loop_over_the_rows_of_an_array():
    source = """
        from omi_sim import metric
        @metric
        def best(game): return sum(row.max() for row in game.scores), game.hands
    """
    assert cli_json("tournament", "--metric", write_bot("best.py", source), *FEW)["warnings"] == []


def test_python_that_does_not_end_is_not_called_a_difference(monkeypatch):
    source = """
        @strategy
        def endless(view):
            word = view.held
            while word:
                word = word << 1 if view.plays < 99 else 0
            return lowest(view.legal)
    """
    monkeypatch.setattr(cross_check, "MOST_STEPS", 1000)
    check = BotCrossCheck(*find_bots(write_bot("endless.py", source)))
    with pytest.raises(cross_check.TooSlowError, match="counts on an overflow"):
        check.compare_play(omi_sim.make_view("2C"), 1000)


def test_a_long_run_checks_a_slow_bot_in_its_later_hands_too():
    source = """
        @strategy
        def late(view):
            total = 0
            for step in range(1000):
                total += step & view.plays
            is_odd = view.hand_number >= 4 and total >= 0 and 2 ** -view.players
            return highest(view.legal) if is_odd else lowest(view.legal)
    """
    bots = [write_bot("late.py", source), "random"]
    (warning,) = omi_sim.tournament(bots, 2000, seed=1).warnings
    assert warning.startswith(f"bot 'late' {DIFFERS}")
