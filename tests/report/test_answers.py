"""These tests check a comparison's answers and sentences, on made-up rows and on real runs."""

import dataclasses
import re

import pytest

import omi_sim
from omi_sim.commands.compare.report.curve_findings import _Trend
from omi_sim.commands.compare.report.effect_rows import Answer, PanelRow
from omi_sim.metrics.standard import SKILL
from omi_sim.stats.differences import verdict
from omi_sim.stats.intervals import Estimate
from tests.helpers import cli


def row(line_up, change, reach=0.5, **rest):
    """Makes up a row of the panel, with a tolerance of 1."""
    ends = {"difference": change, "low": change - reach, "high": change + reach}
    blank = dict.fromkeys(field.name for field in dataclasses.fields(PanelRow))
    known = {"metric": "skill", "tolerance": 1, "unfinished": 0, "line_up": line_up}
    return PanelRow(
        **blank | known | ends | {"verdict": verdict(Estimate(*ends.values()), 1)} | rest
    )


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row("weaker", -12), row("slips", -2)], "lower"),
        ([row("weaker", 5), row("slips", -7)], "depends"),
        ([row("weaker", 5), row("slips", 0)], "depends"),
        ([row("weaker", 5), row("slips", 2, reach=4)], "higher"),
        ([row("weaker", -27), row("slips", -4, reach=6)], "lower"),
        ([row("weaker", 0.2), row("slips", 0)], "equivalent"),
        ([row("weaker", 0.2), row("slips", 0, reach=4)], "inconclusive"),
        ([row("trained_slips", 2, reach=4), row("weaker", 5)], "inconclusive"),
        ([row("trained_slips", -3), row("weaker", 5)], "depends"),
        ([row("trained_slips", -3), row("weaker", 5, unfinished=0.5)], "lower"),
        ([row("weaker", 5), row("slips", 5, unfinished=0.5)], "inconclusive"),
    ],
)
def test_one_answer_only_where_the_line_ups_agree(rows, expected):
    assert Answer.on(SKILL, rows).verdict == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([0, 3, 6], "skill counts for more"),
        ([6, 6.4, 0], "skill counts for less"),
        ([0, 5, 9, 2], "skill counts for more up to 2 and then the reverse"),
        ([4, 0, 0.2, 9], "skill counts for less up to 1 and then the reverse"),
        ([0, 5, 2, 9, 14], "the curve of skill goes up and down"),
        ([0, 0.4, 0.8], None),
    ],
)
def test_a_curve_goes_only_the_ways_that_its_intervals_show(changes, expected):
    trend = _Trend.of([row("weaker", x, variant=str(n)) for n, x in enumerate(changes)])
    assert (trend and trend.words(SKILL)) == expected


def test_the_answer_comes_first_and_says_whom_it_rests_on():
    result = omi_sim.compare(["double-points", "double-tricks"], games=30_000, seed=1, out="run")
    header, _, base, verdicts, sizes, *_ = (line.split() for line in str(result).splitlines())
    assert " ".join(header) == "length skill closeness comebacks fairness new strategy"
    assert verdicts[:5] == ["double-points", "shorter", "less", "closer", "fewer"]
    length = result.panel.query("metric == 'hands_per_game'").iloc[0]
    assert (base[1], sizes[0]) == (f"{length.base:.2f}", f"{length.value / length.base - 1:+.0%}")
    doubled, tricks, last = result.findings
    assert (
        "for copies of counter, games are shorter, finishes are closer (the reverse as a" in doubled
    )
    assert "turnarounds are commoner (2" in doubled
    assert "comebacks are rarer (the reverse at mixed tables)" in doubled
    assert "skill depends on the players: -" in tricks
    assert "have not adapted" in last
    assert "tolerance" not in str(result)
    assert "double-tricks: the panel" in cli("report", "run", "--detail").stdout


def findings(*variants, **options):
    return " ".join(
        omi_sim.compare(variants, games=3000, seed=1, pilot_games=300, **options).findings
    )


def test_settings_that_all_change_the_game_alike_are_said_to():
    told = findings(vary="trumps=clubs,hearts,spades", length_match=False)
    assert "skill counts for less than in the base at every setting" in told


def test_the_base_may_be_the_best_game_of_its_length():
    told = findings("trumps=spades", "hand_size=2", "hands=5", match_length=5)
    assert re.search(
        r"5 hands, without hands=5: for [^.]*, the base \(target \d+\) gives the most skill", told
    )


def test_a_game_without_choices_has_less_skill():
    told = findings("hand_size=1", length_match=False)
    assert "counter among random and its slipping copies, skill counts for less" in told


def test_the_base_is_never_inconclusive_against_itself():
    result = omi_sim.compare(vary="ace_points=25,50", games=8, pilot_games=40, seed=1)
    for table in (result.effects, result.panel, result.answers):
        assert set(table.query("variant == 'ace_points=25'").verdict) == {"equivalent"}
