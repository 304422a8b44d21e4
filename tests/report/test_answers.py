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
        ([0, 5, 9, 2], "skill is highest near 2"),
        ([4, 0, 0.2, 9], "skill is lowest near 1"),
        ([0, 5, 2, 9, 14], "the curve of skill goes up and down"),
        ([0, 0.4, 0.8], None),
    ],
)
def test_a_curve_goes_only_the_ways_that_its_intervals_show(changes, expected):
    trend = _Trend.of([row("weaker", x, variant=str(n)) for n, x in enumerate(changes)])
    assert (trend and trend.words(SKILL)) == expected


def assert_plain(*paragraphs):
    for paragraph in paragraphs:
        assert not re.search(r"[()\[\];]", paragraph)
        assert 1 <= len(re.findall(r"\.( |$)", paragraph)) <= 2


def test_a_grid_marks_its_best_cell():
    grid = "ace_points=0,50", "led_ace=low,high"
    result = omi_sim.compare(vary=grid, games=2000, length_match=False, seed=1)
    cells = result.to_text(detail=True).partition("Grid of skill, as given")[2].split("\n\n")[0]
    best = result.panel.query("line_up == 'weaker'").value.max()
    assert re.findall(r"\*(\S+)", cells) == [f"{best:.1%}"]
    assert re.search(r"ace_points=0, +longer +\*more.*\n +led_ace=low", str(result))
    assert_plain(result.findings[0])


@pytest.mark.usefixtures("no_charts")
def test_the_answer_comes_first_and_says_whom_it_rests_on():
    result = omi_sim.compare(["double-points", "double-tricks"], games=18_000, seed=1, out="run")
    header, _, base, verdicts, sizes, *_ = (line.split() for line in str(result).splitlines())
    assert " ".join(header) == "length skill closeness score gap comebacks fairness"
    assert " ".join(verdicts[:7]) == "double-points shorter less less close wider fewer"
    given = result.panel.query("variant == 'double-points' and not length_matched")
    length, skill = (
        given.set_index("metric").loc["cards_per_game"],
        given.query("metric == 'skill'"),
    )
    assert (base[1], sizes[0]) == (f"{length.base:.0f}", f"{length.value / length.base - 1:+.0%}")
    assert sizes[1] == "/".join(f"{100 * each:+.1f}" for each in skill.difference)
    doubled, tricks, last = result.findings
    assert doubled.startswith("With double-points, games are 51% shorter, skill counts for less, ")
    assert doubled.endswith("to restore the length, the game is practically the same.")
    assert "the effect on skill depends on who plays" in tricks
    assert_plain(doubled, tricks)
    assert "have not adapted" in last
    assert "tolerance" not in str(result)
    detail = " ".join(cli("report", "run", "--detail").stdout.split())
    assert "double-tricks: the panel" in detail
    assert "At the mixed tables, the figure for comebacks goes the other way" in detail
    assert "The change in skill in percentage points is +" in detail


def findings(*variants, **options):
    return " ".join(
        omi_sim.compare(variants, games=3000, seed=1, pilot_games=300, **options).findings
    )


def test_settings_that_all_change_the_game_alike_are_said_to():
    told = findings(vary="trumps=clubs,hearts,spades", length_match=False)
    assert re.search("At every setting, compared with the base, [^.]*skill counts for less", told)


def test_the_base_may_be_the_best_game_of_its_length():
    told = findings("trumps=spades", "hand_size=2", "hands=5", match_length=5)
    assert re.search(
        r"5 hands, without hands=5, [^.]*the base played to \d+ (gives|may give) the most skill",
        told,
    )


def test_a_game_without_choices_has_less_skill():
    told = findings("hand_size=1", length_match=False)
    assert "skill counts for less, at least against random and its slipping copies" in told


def test_the_base_is_never_inconclusive_against_itself():
    result = omi_sim.compare(vary="ace_points=25,50", games=8, pilot_games=40, seed=1)
    for table in (result.effects, result.panel, result.answers):
        assert set(table.query("variant == 'ace_points=25'").verdict) == {"equivalent"}
