"""The published study follows from its published numbers."""

import pandas as pd
import pytest

from study import conclusions
from study.page import page
from study.results import Results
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
    assert f"turnarounds in the last hand rise {both.from_to('turnaround_rate')}" in headline
    assert f"on the scoreboard grows {both.from_to('margin')} of the target" in headline


@pytest.mark.parametrize("claim", CLAIMS)
def test_no_conclusion_survives_the_opposite_results(claim):
    opposite = {"verdict": {"higher": "lower", "lower": "higher", "equivalent": "higher"}}
    results = Results(*(published(name).replace(opposite) for name in ("changes", "answers")))
    with pytest.raises(AssertionError):
        getattr(conclusions, claim)(results)
