"""These tests run `tune` on bots whose best parameters are known."""

import itertools
import shlex
from pathlib import Path

import pytest

import omi_sim
from omi_sim.commands.tune import search
from tests.helpers import cli, cli_json, without_run, write_bot

# It plays as `greedy` does, and slips more often the further it is from its best parameters.
PLANTED = """
    from omi_sim import find_strategy
    greedy = find_strategy("greedy")

    @strategy
    def planted(view, level=1, keep=0.5, careful=False, unused=3.0):
        miss = abs(level - 3) / 8 + abs(keep + 0.25) / 3 + (0.0 if careful else 0.25)
        assert level < 50
        is_slip = random_below(view, 1000) < 1000 * miss
        return random_card(view, view.legal) if is_slip else greedy(view)
"""
QUICK = {"against": "greedy", "rules": "target=150", "seed": 1}


@pytest.fixture
def bot():
    return write_bot("planted.py", PLANTED)


def test_it_finds_planted_values_of_all_three_types_and_says_which_mattered(bot):
    result = omi_sim.tune(bot, games=200_000, out="run", html=True, **QUICK)
    best, worth = result.parameters, result.importance.set_index("parameter")
    assert (best["level"], best["careful"]) == (3, True)
    assert best["keep"] == pytest.approx(-0.25, abs=0.08)
    assert list(map(type, best.values())) == [int, float, bool, float]
    assert list(worth.index[worth.low > 0].sort_values()) == ["careful", "keep", "level"]
    assert worth.worth["unused"] == 0
    assert 190_000 < result.to_dict()["searched"] <= 200_000
    rates = omi_sim.tournament([result.bot, bot], 30_000, **QUICK | {"seed": 2}).standings.win_rate
    assert result.gain_low - 0.005 < rates[0] - rates[1] < result.gain_high + 0.005
    assert "Which parameters mattered" in Path("run/report.html").read_text(encoding="utf-8")


def test_the_gain_is_that_of_fresh_games_and_may_be_none(bot):
    best = f"{bot},level=3,keep=-0.25,careful=true"
    result = omi_sim.tune(best, {"keep": (-0.3, -0.2)}, 5000, **QUICK)
    assert result.gain_low < 0
    assert result.findings[0].startswith("No gain is shown")
    assert result.bot.startswith("planted.py:planted,level=3,keep=-0.2")
    assert result.importance.worth[0] == result.gain
    rates = result.standings.set_index("bot").win_rate
    assert result.gain == pytest.approx(rates["tuned"] - rates[best.replace(".py", "")])


def test_it_shows_the_ranges_that_it_picks(bot):
    done = cli("tune", bot, "--games", 600)
    assert "level=-2:4 keep=-0.5:1.5 careful=false:true unused=-3.0:9.0" in done.stderr


def test_workers_and_breaks_change_nothing(bot, monkeypatch):
    outcomes, calls = search._Search._outcomes, itertools.count()

    def interrupted(self, *arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return outcomes(self, *arguments)

    monkeypatch.setattr(search._Search, "_outcomes", interrupted)
    with pytest.raises(KeyboardInterrupt) as stop:
        omi_sim.tune(bot, games=6000, out="run", jobs=1, **QUICK)
    assert (len(stop.value.result.generations), stop.value.result.bot) == (3, None)
    assert "Nothing is measured yet" in cli("report", "run").stdout
    resumed = omi_sim.resume("run", jobs=3)
    assert next(calls) == len(resumed.generations) + 1
    assert without_run(cli_json(*shlex.split(resumed.command)[1:])) == without_run(resumed)


def test_candidates_that_break_are_ranked_last_and_told_of(bot):
    result = omi_sim.tune(bot, "level=40:60", 3000, **QUICK)
    assert result.generations.failed.sum()
    assert "raised AssertionError (planted.py, line 9)" in result.warnings[0]
    done = cli("tune", bot, "--param", "level=60:70", "--games", 600)
    assert (done.exit_code, "All other candidates failed too" in done.stderr) == (1, True)


def test_a_mixture_that_breaks_costs_only_the_importance():
    source = """
        @strategy(compiled=False)
        def mix(view, a=0, b=0):
            assert (a == 0) == (b == 0)
            return lowest(view.legal)
    """
    result = omi_sim.tune(
        write_bot("mix.py", source), ["a=2:3", "b=2:3"], 500, rules="hands=1", out="run"
    )
    assert (len(result.generations), result.gain, result.importance.worth.isna().all()) == (
        8,
        0,
        True,
    )
    assert "cannot be extended" in cli("resume", "run", "--games", 1000).stderr


def test_an_uncompiled_class_can_be_tuned():
    source = """
        @strategy(compiled=False)
        class Bot:
            def __init__(self, tries=False):
                self.tries = tries
            def __call__(self, view):
                can_win = view.position and view.beating
                return highest(view.beating) if can_win and self.tries else lowest(view.legal)
    """
    assert omi_sim.tune(write_bot("bot.py", source), games=1500, **QUICK).parameters == {
        "tries": True
    }


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--param kep=0:1", "Did you mean 'keep'"),
        ("--param keep=1", "LOW:HIGH"),
        ("--param keep=2:1", "from a lower value"),
        ("--param level=0:2.5", "level"),
        ("--param keep --param keep=0:1", "given twice"),
        ("--games 10", "at least"),
    ],
)
def test_bad_input(bot, words, message):
    done = cli("tune", bot, *words.split())
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_a_bot_without_parameters_is_told_how_to_get_some():
    assert "keyword defaults" in cli("tune", "greedy").stderr
