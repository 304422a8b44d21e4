"""These tests are a quick form of benchmarks/calibration.py. Short games keep them fast."""

import math

import pytest

from benchmarks import calibration, trained_calibration
from benchmarks.calibration import Simulation
from omi_sim.stats import differences
from omi_sim.stats.intervals import Estimate

pytestmark = pytest.mark.slow

SHORT = "target=150"
FAST = ["counter", "greedy", "lowest", "random"]


def allowance(repeats):
    """Returns three standard errors of a 5% rate."""
    return 3 * math.sqrt(0.05 * 0.95 / repeats)


@pytest.mark.parametrize(
    ("bots", "rules"),
    [
        (FAST, SHORT),
        (["counter", "random"], f"{SHORT},players=2"),
        (FAST + FAST[:1], f"{SHORT},players=3"),
        (FAST[:2], "sri-lankan,kapothi=announced,target=4"),
        (FAST[:3], f"{SHORT},players=6,teams=3,trumps=called"),
    ],
    ids=["mixed", "lopsided", "more entrants than seats", "tokens", "three teams"],
)
def test_standings_cover_95_percent(bots, rules):
    sizes = 2, 10, 20, 100
    coverage = calibration.standings_coverage(Simulation(bots, rules), sizes, 300, 40_000)
    for blocks, rates in coverage:
        for name, entrants in rates.items():
            for own in entrants:
                # Elo has no interval until every bot has won a game. No figure has one until
                # its entrant has two effective blocks.
                assert not own.absent or blocks < (100 if name == "Elo" else 20), (blocks, name)
                assert own.given or name == "Elo"
                assert not own.given or own.rate >= 0.95 - allowance(own.given), (blocks, name, own)


def test_shared_deals_are_one_sample_in_every_interval():
    """Copies of one bot play the very same games, so counting each block would cover about 70%."""
    simulation = Simulation(["greedy"] * 4 + ["counter"], SHORT, against=True)
    ((_, rates),) = calibration.standings_coverage(simulation, [300], 300, 60_000)
    for name, entrants in rates.items():
        for own in entrants:
            assert own.covered / 300 >= 0.95 - allowance(300), (name, own)


def test_a_wrong_interval_is_rare_even_where_a_win_is():
    """`random` wins about one game in 1,000. A short run has a rating only after such a fluke."""
    simulation = Simulation(["counter", "random"], "players=2")
    for blocks, rates in calibration.standings_coverage(simulation, (10, 100), 300, 100_000):
        for name, entrants in rates.items():
            for own in entrants:
                assert not own.absent or name == "Elo"
                assert own.missed / 300 <= 0.05 + allowance(300), (blocks, name, own)


def test_intervals_are_not_needlessly_wide():
    simulation = Simulation(["random"] * 4, "target=1")
    ((_, rates),) = calibration.standings_coverage(simulation, [1500], 300, 400_000)
    for name, own in rates.items():
        rate = sum(each.covered for each in own) / (len(own) * 300)
        assert abs(rate - 0.95) < allowance(600 if len(own) == 4 else 300), name


@pytest.mark.parametrize(
    ("rules", "variant", "of_panel", "fewest"),
    [
        (SHORT, "double-aces", False, 3),
        # In shorter games, the panel would have no turnarounds to test.
        ("target=250", "double-aces", True, 3),
        # A bot sits out half of the blocks here, so three would leave it without an interval.
        ("sri-lankan,target=3", "kapothi=announced", False, 20),
    ],
    ids=["effects", "panel", "tokens"],
)
def test_a_comparisons_intervals_hold_together(rules, variant, of_panel, fewest):
    simulation = Simulation(FAST, rules, variant)
    sizes = fewest, 100
    for blocks, coverage in calibration.joint_coverage(simulation, sizes, 120, 20_000, of_panel):
        assert coverage.covered / 120 >= 0.95 - allowance(120), blocks


def test_trained_players_seldom_find_a_change_where_there_is_none(monkeypatch):
    run = trained_calibration.many_trainings(30, 2000, 4000, target=100)
    assert trained_calibration.false_claims(*run, 3, 100).any_change_at_no_tolerance <= 0.05
    # These trainings differ enough for that to mean something.
    monkeypatch.setattr(differences, "widened", lambda estimate, *_: estimate)
    assert trained_calibration.false_claims(*run, 3, 100).any_change_at_no_tolerance > 0.1


def test_compare_seldom_finds_a_change_between_equal_bots():
    simulation = Simulation(["random"] * 4, SHORT, "double-aces")
    assert calibration.false_win_rate_claims(simulation, 300, 100) <= 0.05


def test_duel_seldom_separates_equal_bots_despite_its_looks():
    simulation = Simulation(["random"] * 2, "seven-tricks,target=1")
    assert calibration.false_duel_claims(simulation, 0.01, 3000, 120) <= 0.05


def test_stopping_at_a_precision_keeps_the_coverage():
    simulation = Simulation(["random"] * 2, "seven-tricks,target=1")
    assert calibration.precision_coverage(simulation, 0.01, 300).covered / 300 >= 0.95 - allowance(
        300
    )


def test_a_missing_interval_is_counted_apart():
    estimates = Estimate(1, 0, 2), Estimate(3, 2, 4), Estimate(1), Estimate(None)
    coverage = calibration.Coverage.of(calibration.covers(each, Estimate(1)) for each in estimates)
    assert (coverage, str(coverage)) == ((1, 1, 2), "50.0% (2 without)")
