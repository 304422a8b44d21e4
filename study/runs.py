"""Plays every comparison that the study rests on, and gathers its figures in two tables."""

import sys
from pathlib import Path

import pandas as pd

import omi_sim
from omi_sim.render.result import Result
from study import finishing_ahead

SAVED = Path("results/runs/study")
DOUBLINGS = ("double-aces", "double-tricks", "double-points")
PENALTIES = ("penalty", "lost_trick_penalty=4")
RULINGS = ("led_ace=high", "led_ace=free", "sweep=first", "sweep=any", "finish=trick")
CHEAP_ACES, TRUMPS, CATCH_UP = "ace_points=10", "trumps=spades", "examples/catch_up.py"
HOUSE_RULES = (CHEAP_ACES, "deck=32", "must_beat=true", TRUMPS, "last_trick_bonus=30", CATCH_UP)
UNDERDOG = "examples/underdog.py"
NO_CALL, ANNOUNCED, NO_PILING = TRUMPS, "kapothi=announced", "ties=once"
_SRI_LANKAN_METRICS = ("leaders_win", "leaders_tricks", "all_tricks", "announced", "second_ties")

_TRAINED = {"train": True, "seed": 0}
_AS_GIVEN = {"length_match": False}
COMPARISONS = {
    "doublings": {"variants": DOUBLINGS, **_TRAINED},
    "penalties": {"variants": PENALTIES, **_TRAINED},
    # Such games are slow, and a few are enough.
    "endless": {
        "variants": ("lost_trick_penalty=5", "lost_trick_penalty=6"),
        "games": 2000,
        "seed": 0,
        **_AS_GIVEN,
    },
    "rulings": {"variants": RULINGS, **_TRAINED, **_AS_GIVEN},
    # At four players the stock comes out even.
    "leftover": {"variants": "leftover=aside", "players": 5, **_TRAINED, **_AS_GIVEN},
    "house rules": {"variants": HOUSE_RULES, **_TRAINED},
    # That rule was picked by its results, so it gets other shuffles and other trainings.
    "second opinion": {"variants": CHEAP_ACES, "train": True, "seed": 1},
    "catch-up": {
        "variants": (CATCH_UP, UNDERDOG),
        "metric": "study/metrics.py:last_starter_wins",
        **_TRAINED,
        **_AS_GIVEN,
    },
    "sandbagging": {
        "variants": (CATCH_UP, UNDERDOG),
        "skill": ("study/sandbagger.py", "counter"),
        "seed": 0,
        **_AS_GIVEN,
    },
    "sri-lankan": {
        "variants": (NO_CALL, ANNOUNCED, NO_PILING),
        "rules": "sri-lankan",
        "metric": [f"study/metrics.py:{name}" for name in _SRI_LANKAN_METRICS],
        **_TRAINED,
        **_AS_GIVEN,
    },
}
_COLUMNS = [
    "variant",
    "length_matched",
    "target",
    "line_up",
    "metric",
    "base",
    "value",
    "value_low",
    "value_high",
    "difference",
    "low",
    "high",
    "verdict",
    "unfinished",
    "length_gap",
]


def _result(name: str) -> Result:
    folder = SAVED / name.replace(" ", "-")
    if folder.exists():
        return omi_sim.resume(folder, quiet=True)
    print(f"Playing {name}", file=sys.stderr)
    return omi_sim.compare(out=folder, quiet=True, **COMPARISONS[name])


def _changes(result: Result) -> pd.DataFrame:
    ahead = pd.DataFrame(finishing_ahead.rows_of(result.folder))
    return pd.concat([result.panel, ahead])[_COLUMNS]


def _answers(result: Result) -> pd.DataFrame:
    rankings = result.variants[["variant", "length_matched", "ranking_changed"]]
    return result.answers.merge(rankings)


def played() -> dict[str, pd.DataFrame]:
    """Returns each table by the name of its CSV file. A saved run is read, not played again."""
    results = {name: _result(name) for name in COMPARISONS}
    return {
        file: pd.concat(
            {name: rows_of(each) for name, each in results.items()}, names=["comparison"]
        ).reset_index(0)
        for file, rows_of in (("changes", _changes), ("answers", _answers))
    }
