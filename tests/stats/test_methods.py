import itertools
import math

import choix
import numpy as np
import pytest
from scipy import stats

import omi_sim
from omi_sim.runs.playing.summing import moments
from omi_sim.runs.tallies import PAIR_MEASURES, pair_key
from omi_sim.stats import differences, intervals, rankings
from omi_sim.stats.intervals import Estimate, Ratio
from omi_sim.stats.matches import MatchSums
from tests.helpers import cli_json, read_lines, write_bot


def ratio(tops, bottoms):
    values = np.column_stack(np.broadcast_arrays(tops, bottoms))
    return Ratio(moments(("y", "x"), np.zeros(len(values), np.int64), values)[0], "y", "x")


def test_a_mean_gets_the_t_interval():
    values = np.random.default_rng(1).integers(-50, 60, 30)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert intervals.mean(ratio(values, 1), 0.95)[1:] == pytest.approx(expected)


@pytest.mark.parametrize("wins", [0, 300, 2000])
def test_independent_games_get_the_exact_binomial_interval(wins):
    expected = stats.binomtest(wins, 2000).proportion_ci()
    ours = intervals.rate(ratio(np.arange(2000) < wins, 1), 0.95)
    assert ours[1:] == pytest.approx(expected, rel=1e-3)


def test_games_that_repeat_each_other_count_once():
    wins = (np.arange(2000) < 300).astype(int)
    assert intervals.rate(ratio(4 * wins, 4), 0.95) == intervals.rate(ratio(wins, 1), 0.95)


def test_a_ratios_variance_is_near_the_jackknifes():
    random = np.random.default_rng(2)
    bottoms = random.integers(1, 9, 3000)
    tops = random.binomial(bottoms, 0.3)
    without_each = (tops.sum() - tops) / (bottoms.sum() - bottoms)
    assert ratio(tops, bottoms).variance == pytest.approx(2999 * without_each.var(), rel=0.01)


@pytest.mark.parametrize("wins", [[0] * 50, [4] * 50, [1] * 50, [3]])
def test_no_sample_gives_certainty(wins):
    _, low, high = intervals.rate(ratio(wins, 4), 0.95)
    assert 0 <= low <= wins[0] / 4 <= high <= 1
    assert high - low >= (1 - 0.025 ** (1 / len(wins))) * 0.999


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (-0.9, 0.9, "equivalent"),
        (0.1, 0.9, "equivalent"),
        (0.1, 1.1, "higher"),
        (-3, -2, "lower"),
        (-0.1, 1.1, "inconclusive"),
        (None, None, "inconclusive"),
    ],
)
def test_verdicts(low, high, verdict):
    assert differences.verdict(Estimate(0, low, high), tolerance=1) == verdict


@pytest.mark.parametrize("players", [2, 3, 5])
def test_ratings_agree_with_choix(players):
    bots = ["counter", "greedy", "lowest", "random", "greedy"]
    result = omi_sim.tournament(bots, 1500, players, "target=100", seed=1, transcripts="t.jsonl")
    index = {bot: place for place, bot in enumerate(result.standings.bot)}
    tables = []
    for game in read_lines("t.jsonl"):
        seats = [index[bot] for bot in game["seats"]]
        tables.append((seats.pop(game["winner"]), seats))
    expected = choix.ilsr_top1(len(bots), tables) * 400 / math.log(10)
    assert list(result.standings.elo) == pytest.approx(expected - expected.mean(), abs=0.3)


def test_two_bots_sharing_a_table_get_the_odds_of_their_wins():
    standings = omi_sim.tournament(["counter", "greedy"], 4000, seed=1).standings
    odds = standings.wins[0] / standings.wins[1]
    assert standings.elo[0] - standings.elo[1] == pytest.approx(400 * math.log10(odds), abs=0.05)


def test_neighbours_are_marked_apart_only_if_they_are():
    report = cli_json("tournament", "counter", "random", "random", "--games", 4000, "--seed", 1)
    assert [row["ahead_of_next"] for row in report["standings"]] == [True, False, None]


def test_a_bot_that_never_wins_has_a_rating_but_no_interval():
    rules = "players=2,target=5000"
    best, worst = cli_json("tournament", "counter", "random", "--rules", rules, "--games", 40)[
        "standings"
    ]
    assert (best["win_rate"], worst["win_rate"]) == (1, 0)
    assert best["win_rate_low"] < 0.9
    assert best["elo"] > worst["elo"]
    assert {best["elo_low"], worst["elo_high"]} == {None}


@pytest.mark.parametrize("more", [["--games", 1], ["--games", 8, "--rules", "max_hands=1"]])
@pytest.mark.parametrize(
    "command",
    ["tournament", "tournament random", "duel greedy greedy", "compare penalty --pilot-games 8"],
)
def test_one_block_and_no_winner_give_strict_json(command, more):
    report = cli_json(*command.split(), *more, "--seed", 1)
    if command.startswith("duel"):
        assert report["verdict"] == "inconclusive"
    assert report["standings"]
    for row in report["standings"]:
        assert row["win_rate_high"] - row["win_rate_low"] > 0.5


def meetings(ahead):
    """Makes up 200 blocks for each pair. `ahead` gives the first entrant's share, in eighths."""
    keys = np.repeat([pair_key(*pair) for pair in ahead], 200)
    rows = np.repeat([[4, 1, 4, 1, halves, 8] for halves in ahead.values()], 200, axis=0)
    return MatchSums({"0/pairs": moments(PAIR_MEASURES, keys, rows)}, 0, 3)


def test_cycles_are_found_in_their_direction():
    assert rankings.find_cycle(meetings({(0, 1): 6, (1, 2): 6, (0, 2): 2}), 0.95) in (
        [0, 1, 2],
        [1, 2, 0],
        [2, 0, 1],
    )
    assert rankings.find_cycle(meetings({(0, 1): 6, (1, 2): 6, (0, 2): 6}), 0.95) == []
    assert rankings.find_cycle(meetings({(0, 1): 6, (1, 2): 6, (0, 2): 4}), 0.95) == []


def test_a_real_cycle_is_flagged():
    # Each leads its own suit first, and throws the game to the bot whose suit comes next.
    source = """
        import omi_sim
        greedy = omi_sim.find_strategy("greedy")

        @strategy
        def bot(view, suit=0):
            if view.position == 0 and view.memory[0] == 0:
                view.memory[0] = 1
                return lowest(in_suit(view.legal, suit) or view.legal)
            if view.position == 1 and view.memory[1] == 0:
                view.memory[1] = 1 + view.led_suit
            return lowest(view.legal) if view.memory[1] - 1 == (suit + 1) % 3 else greedy(view)
    """
    write_bot("bot.py", source)
    result = omi_sim.tournament({f"s{n}": f"bot.py,suit={n}" for n in range(3)}, 3000, 2, seed=1)
    assert " ".join(result.cycle) in "s2 s1 s0 s2 s1"
    assert len(result.cycle) == 3
    assert "significant cycle" in str(result)


def test_blocks_with_nothing_to_count_add_no_certainty():
    few = np.arange(500) < 10
    assert intervals.rate(ratio(0 * few, 1 * few), 0.95) == intervals.rate(ratio([0] * 10, 1), 0.95)
    one = np.arange(500) < 1
    assert intervals.mean(ratio(7 * one, 1 * one), 0.95) == Estimate(7)


def paired_interval(both, first_only, second_only, neither):
    counts = [both, first_only, second_only, neither]
    rows = np.repeat([[1, 1, 1], [1, 0, 1], [0, 1, 1], [0, 0, 1]], counts, axis=0)
    sums = moments(("a", "b", "n"), np.zeros(len(rows), np.int64), rows)[0]
    first, second = Ratio(sums, "a", "n"), Ratio(sums, "b", "n")
    covariance = intervals.covariance(first, second, sums, ("a", "n", "b", "n"))
    return differences.rate_difference(differences.Difference(first, second, covariance), 0.95)


@pytest.mark.parametrize(
    ("ups", "downs"), [(3.5, 3.5), (6, 1), (7, 0.1), (8.5, 0.5), (5, 2), (20, 4)]
)
def test_paired_rates_that_seldom_differ_keep_their_coverage(ups, downs):
    """Of 2,000 pairs, on average `ups` differ one way and `downs` the other. The sum is exact."""
    truth, coverage = (ups - downs) / 2000, 0
    for up, down in itertools.product(range(45), range(16)):
        _, low, high = paired_interval(600, up, down, 1400 - up - down)
        chance = stats.poisson.pmf(up, ups) * stats.poisson.pmf(down, downs)
        coverage += chance * (low <= truth <= high)
    assert coverage > 0.935
