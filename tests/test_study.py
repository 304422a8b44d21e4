"""The published study follows from its published numbers."""

import pandas as pd
import pytest

from study import conclusions
from study.page import page
from study.results import SKILL, Results
from tests.helpers import ROOT

CLAIMS = [
    name
    for name, value in vars(conclusions).items()
    if getattr(value, "__module__", "") == conclusions.__name__
    and not (name.startswith("_") or name.endswith("_table"))
]


def published(name):
    return pd.read_csv(ROOT / "results" / f"{name}.csv")


def test_its_page_is_what_its_tables_give():
    written = (ROOT / "results" / "README.md").read_text(encoding="utf-8")
    assert page(Results(published("changes"), published("answers"))) == written


def test_the_readme_repeats_its_figures():
    both = Results(published("changes"), published("answers")).of("doublings", "double-points")
    headline = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    assert f"a game goes {both.from_to('cards_per_game')} cards" in headline
    assert f"the final gap grows {both.from_to('score_gap')} of the winner's score" in headline
    assert f"turnarounds in the last hand rise {both.from_to('turnaround_rate')}" in headline


@pytest.mark.parametrize("claim", CLAIMS)
def test_no_conclusion_survives_the_opposite_results(claim):
    changes = published("changes")
    opposite = changes.assign(difference=-changes.difference, low=-changes.high, high=-changes.low)
    with pytest.raises(AssertionError):
        getattr(conclusions, claim)(Results(opposite, published("answers")))


@pytest.mark.parametrize("metric", SKILL.measures)
@pytest.mark.parametrize("line_up", SKILL.line_ups)
def test_one_measure_in_one_line_up_can_undo_a_verdict(metric, line_up):
    changes = published("changes")
    changes.loc[(changes.metric == metric) & (changes.line_up == line_up), ["low", "high"]] = 0.1
    both = Results(changes, published("answers")).of("doublings", "double-points")
    assert both.verdict(SKILL) == "depends"
