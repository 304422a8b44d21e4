"""The measures of a game agree with the reference, and do not depend on the way of counting."""

import itertools
import re
from statistics import fmean

import numpy as np
import pytest

import omi_sim
from omi_sim.engine.reach import on_target_out_of_reach
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.playing.summing import moments
from omi_sim.runs.tallies import SEAT_WINS, in_base
from omi_sim.stats.spreads import spread, spread_difference
from tests import reference
from tests.helpers import ROOT, cli, games_of, write_bot


def among_equals(result, variant=None, matched=False):
    rows = result.panel.query("line_up == 'equals' and length_matched == @matched")
    return rows[(rows.variant == variant) | (variant is None)].set_index("metric")


def scores_after_tricks(game):
    state, scores = reference.Game(game["rules"], game["first_dealer"]), []
    for hand in game["hands"]:
        state.deal(hand["deck"].split())
        moves = [hand["trumps"]] if "trumps" in hand else []
        for move in moves + hand["plays"].split():
            tricks = len(state.trick_winners)
            state.play(move)
            if len(state.trick_winners) > tricks:
                scores.append(state.scores[: game["rules"].get("teams") or len(state.scores)])
    return scores


@pytest.mark.parametrize(
    "rules", ["players=5,target=150,finish=trick", "players=3,hands=3", "sri-lankan,target=4"]
)
def test_they_match_the_reference(rules):
    result = omi_sim.compare(
        "ace-high", games=120, rules=rules, length_match=False, seed=1, out="run"
    )
    figures, seats = [], []
    for game in games_of("run", "first_lead", "base"):
        scores, winner = scores_after_tricks(game), game["winner"]
        is_ahead = [sorted(each)[-2] < each[winner] for each in scores]
        for_good = len(list(itertools.takewhile(bool, reversed(is_ahead))))
        second, first = sorted(scores[-1])[-2:]
        cards = sum(len(hand["plays"].split()) for hand in game["hands"])
        figures.append((cards, 1 - for_good / len(scores), 1 - second / first))
        seats.append((winner - game["first_dealer"]) % len(scores[0]))
    wins = np.bincount(seats, minlength=len(scores[0])) / len(seats)
    measured = among_equals(result).base[["cards_per_game", "suspense", "score_gap", "seat_spread"]]
    assert list(measured) == pytest.approx([*np.mean(figures, axis=0), np.ptp(wins)], abs=1e-4)


@pytest.mark.parametrize(
    ("base", "one", "other"),
    [
        ("hands=7", "lost_trick_penalty=10", "trick_points=20"),  # a constant that all receive
        ("hands=4,players=2", "trick_points=-5,lost_trick_penalty=20", "trick_points=15"),
        ("standard", "double-points,sweep_bonus=200", "target=250"),  # other units
        (
            "sri-lankan",
            "caller_tokens=2,defender_tokens=4,kapothi_tokens=6,tie_tokens=2",
            "target=5",
        ),
    ],
)
def test_one_game_under_two_names_gets_one_answer(base, one, other):
    blind = "lowest" if "-5" in one else "greedy"  # which shuns a trick that pays less than 0
    result = omi_sim.compare(
        [one, other],
        "greedy",
        2000,
        rules=base,
        skill=(blind, "random"),
        length_match=False,
        seed=1,
    )
    first, second = (result.answers.query("variant == @x") for x in (one, other))
    for column in ("question", "verdict", "least", "most"):
        assert list(first[column]) == pytest.approx(list(second[column]), nan_ok=True)
    first, second = (among_equals(result, x).value for x in (one, other))
    shared = first.index.intersection(second.index).drop("margin", errors="ignore")
    assert list(first[shared]) == pytest.approx(list(second[shared]))
    assert ("margin_in_tricks" in shared) == (base != "sri-lankan")
    assert ("score_gap" in first) == ("penalty" not in one)


def test_a_plugin_that_takes_points_away_has_no_score_gap():
    source = "from omi_sim import scoring\n@scoring\ndef tax(trick):\n    return trick.points - 15"
    variants = [write_bot("tax.py", source), ROOT / "examples" / "catch_up.py"]
    result = omi_sim.compare(variants, games=40, rules="hands=2", length_match=False, seed=1)
    assert list(result.panel.query("metric == 'score_gap'").variant) == [str(variants[1])]


def test_a_curve_over_hands_has_no_zigzag():
    result = omi_sim.compare(
        bots="greedy", games=12_000, vary="hands=1,2,3,4,5,6,7", skill=("greedy", "random"), seed=1
    )
    curves = [
        rows
        for _, rows in result.panel.query("metric != 'seat_spread'").groupby(["line_up", "metric"])
    ]
    for rows in [*curves, result.effects.query("metric == 'comeback_rate'")]:
        steps = np.diff(rows.value)
        clear = steps[abs(steps) > (rows.value_high - rows.value_low).max()]
        assert len(set(np.sign(clear))) <= 1, rows.metric.iloc[0]
    one_hand = set(result.panel.query("variant == 'hands=1'").metric)
    assert not one_hand & {"turnaround_rate", "comeback_rate"}


def test_tie_breaks_are_not_called_turnarounds():
    result = omi_sim.compare("target=1", games=400, seed=1)
    assert "turnaround_rate" not in set(result.panel.metric)


@pytest.mark.parametrize("variant", ["deck=32", "lost_trick_penalty=4", "players=6"])
def test_equal_length_is_equal_cards_among_the_equals(variant):
    cards = among_equals(omi_sim.compare(variant, "greedy", 3000, seed=1), matched=True).loc[
        "cards_per_game"
    ]
    assert cards.value == pytest.approx(cards.base, rel=0.02)
    assert cards.length_gap == pytest.approx(cards.value / cards.base - 1)


def test_match_length_takes_cards():
    result = omi_sim.compare("deck=32", "greedy", 2000, match_length="200 Cards", seed=1)
    cards = among_equals(result, matched=True).loc["cards_per_game"]
    assert [cards.base, cards.value] == pytest.approx([200, 200], rel=0.025)
    assert "--match-length 200cards " in result.command
    assert "to last 200 cards" in result.findings[0]


def test_a_users_metric_is_measured_among_equals_even_with_a_name_of_ours():
    source = "from omi_sim import metric\n@metric\ndef suspense(game):\n    return game.hands"
    result = omi_sim.compare("target=200", games=400, metric=write_bot("own.py", source), seed=1)
    rows = among_equals(result)
    assert rows.value["own_suspense"] == rows.value["hands_per_game"] != rows.value["suspense"]
    assert "suspense" in set(result.effects.metric)
    assert "own_suspense is lower" in result.findings[0]
    assert result.figures()


@pytest.mark.parametrize(
    ("base", "variant"),
    [([0.25] * 4, [0.25] * 4), ([0.25] * 4, [0.3, 0.25, 0.25, 0.2]), ([0.6, 0.4], [0.2] * 5)],
)
def test_the_intervals_of_a_spread_allow_for_picking_the_seats(base, variant):
    chance, names = np.random.default_rng(1), ("games", *SEAT_WINS)
    is_paired, held = len(base) == len(variant), []

    def sums(measures, *values):
        return moments(measures, np.zeros(500, np.int64), np.hstack(values))[0]

    def blocks(luck, rates):
        wins = np.eye(6, dtype=np.int64)[np.searchsorted(np.cumsum(rates), luck)].sum(axis=1)
        return np.column_stack([np.full(500, 4), wins])

    for _ in range(200):
        luck = chance.random((500, 4))
        other = np.where(
            chance.random(luck.shape) < 0.5 * is_paired, luck, chance.random(luck.shape)
        )
        ours, theirs = blocks(luck, variant), blocks(other, base)
        paired = sums((*names, *map(in_base, names)), ours, theirs) if is_paired else None
        both = (sums(names, ours), len(variant)), (sums(names, theirs), len(base))
        level, change = spread(*both[0], 0.95), spread_difference(*both, paired, 0.95)
        true = np.ptp(variant) - np.ptp(base)
        held.append((level.low <= np.ptp(variant) <= level.high, change.low <= true <= change.high))
        assert change.high - change.low < 0.2
    assert min(map(fmean, zip(*held, strict=True))) >= 0.94


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("trick_points=0,ace_points=0,sweep_bonus=0,points.hearts=-1", "can ever reach"),
        ("trick_points=0,ace_points=0,points.hearts=-1", "except by sweeps"),
        ("trick_points=-10,ace_points=5,sweep_bonus=0,points.QS=-5,deck=32,players=2", "can ever"),
        ("max_hands=1,target=331", "within max_hands=1"),
        (
            "sri-lankan,caller_tokens=0,defender_tokens=0,kapothi_tokens=0,tie_tokens=0,failed_kapothi_tokens=0",
            "can ever",
        ),
        ("max_hands=1,target=330", None),
        ("trick_points=-10", None),  # an ace pays for its trick
        ("trick_points=0,ace_points=0,sweep_bonus=0,hands=3", None),
    ],
)
def test_a_target_that_no_score_can_reach(rules, words):
    warnings = on_target_out_of_reach(read_rules(rules, None))
    assert [words in x and "hands=7" in x for x in warnings] == ([True] if words else [])


def test_that_is_said_before_any_game_is_played():
    done = cli("compare", "trick_points=0,ace_points=0,sweep_bonus=0,max_hands=9", "--games", 4)
    assert re.match(r"warning: under trick_points=0\S+, no score can ever reach", done.stderr)


def test_a_length_that_both_the_base_and_the_variant_miss_is_not_claimed():
    result = omi_sim.compare(
        "kapothi_tokens=4", "greedy", 2000, rules="sri-lankan", match_length="85cards", seed=1
    )
    miss = among_equals(result, matched=True).value["cards_per_game"] / 85 - 1
    assert re.search(
        rf"leaves games {abs(miss):.0%} (longer|shorter) than 85 cards", result.findings[0]
    )
