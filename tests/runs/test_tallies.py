"""The reference works out every reported figure again from the transcripts."""

import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import omi_sim
from omi_sim.runs import schedule
from omi_sim.runs.playing.summing import Histogram, moments
from omi_sim.runs.tallies import KeyedSums
from tests import reference
from tests.helpers import any_rules, played, read_lines, without_run

BOTS = ["random", "greedy", "counter", "lowest", "random", "greedy", "lowest"]
run_numbers = itertools.count()


def sides_of(game):
    """Returns the entrant of each side."""
    return game["seats"][: game["rules"].get("teams")]


def check_roles(report, games):
    hands, tokens = defaultdict(list), Counter()
    for game in games:
        sides, awards = sides_of(game), reference.replay(game).awards
        for number, hand in enumerate(game["hands"]):
            points = hand["points"][: len(sides)]
            best = [side for side, own in enumerate(points) if own == max(points)]
            if awards and awards[number][0] is not None:
                winner, way, waited = awards[number]
                best = [winner]
                tokens[sides[winner], way] += points[winner] - waited
                tokens[sides[winner], "waiting"] += waited
            for side, bot in enumerate(sides):
                leads = (game["first_dealer"] + number + 1 - side) % len(sides) == 0
                outcome = best == [side], side in best and len(best) > 1, points[side]
                hands[bot, "caller" if leads else "defender"].append(outcome)
    rules = games[0]["rules"]
    assert ("tokens" in report) == ("score" in rules)
    assert ("roles" in report) == ("score" in rules or rules.get("trumps") == "called")
    assert (
        +Counter({(x["bot"], x["way"]): x["tokens"] for x in report.get("tokens", ())}) == +tokens
    )
    for row in report.get("roles", ()):
        own = hands[row["bot"], row["role"]]
        won, tied, points = np.reshape(own, (-1, 3)).sum(axis=0)
        assert (row["hands"], row["won"], row["tied"]) == (len(own), won, tied)
        assert row["points_per_hand"] == (points / len(own) if own else None)


def check_standings(report, games, plugin=None):
    totals = defaultdict(Counter)
    for game in games:
        true = reference.replay(game, plugin)
        for seat, bot in enumerate(sides_of(game)):
            totals[bot].update(true.earned[seat], seats=1, wins=int(true.winner == seat))
            totals[bot].update(hands=len(game["hands"]), points=true.scores[seat])
    for row in filter(lambda row: row["seats"], report["standings"]):
        own = totals.pop(row["bot"])
        assert (row["seats"], row["wins"], row["hands"]) == (
            own["seats"],
            own["wins"],
            own["hands"],
        )
        assert row["win_rate"] == own["wins"] / own["seats"]
        assert row["points_per_hand"] == own["points"] / own["hands"]
        for source in reference.SOURCES:
            assert row[f"{source}_points_per_hand"] == own[source] / own["hands"]
    assert not totals


def check_distributions(report, games):
    values = defaultdict(list)
    for game in games:
        values["hands_per_game", None].append(len(game["hands"]))
        for seat, bot in enumerate(sides_of(game)):
            values["final_score", bot].append(game["scores"][seat])
            values["points_per_hand", bot] += [hand["points"][seat] for hand in game["hands"]]
    bars = {
        (bar["measure"], bar["bot"], bar["value"]): bar["count"] for bar in report["histograms"]
    }
    assert bars == Counter((*key, value) for key, own in values.items() for value in own)
    for row in filter(lambda row: row["count"] > 1, report["distributions"]):
        own = values[row["measure"], row["bot"]]
        assert (row["mean"], row["deviation"]) == pytest.approx((np.mean(own), np.std(own, ddof=1)))
        quantiles = np.quantile(own, [0, 0.25, 0.5, 0.75, 1], method="inverted_cdf")
        assert [row[name] for name in ("min", "q25", "median", "q75", "max")] == list(quantiles)


def check_head_to_head_and_seats(report, games):
    ahead, wins, by_seat = defaultdict(list), Counter(), Counter()
    for game in games:
        seated = list(zip(sides_of(game), game["scores"], strict=False))
        for (bot, own), (opponent, other) in itertools.permutations(seated, 2):
            if bot != opponent:
                ahead[bot, opponent].append((np.sign(own - other) + 1) / 2)
        if game["winner"] is not None:
            wins.update((game["seats"][game["winner"]], other) for other in set(game["seats"]))
            by_seat[(game["winner"] - game["first_dealer"]) % len(seated)] += 1
    assert len(report["head_to_head"]) == len(ahead)
    for row in report["head_to_head"]:
        pair = row["bot"], row["opponent"]
        assert (row["meetings"], row["wins"]) == (len(ahead[pair]), wins[pair])
        assert row["ahead_rate"] == pytest.approx(np.mean(ahead[pair]))
    assert [row["wins"] for row in report["seats"]] == [
        by_seat[seat] for seat in range(len(seated))
    ]


@settings(max_examples=60)
@given(any_rules(), st.integers(1, 7), st.integers(0, 2**63 - 1))
def test_the_report_matches_the_transcripts(rules, entrants, seed):
    file = f"{next(run_numbers)}.jsonl"
    report = omi_sim.tournament(
        BOTS[:entrants], 30, rules=rules, seed=seed, transcripts=file
    ).to_dict()
    games = read_lines(file)
    sides = rules["teams"] or rules["players"]
    assert report["games"] == len(games) == -(-30 // sides) * sides
    assert {row["par"] for row in report["standings"]} == {1 / sides}
    assert report["hands"] == sum(len(game["hands"]) for game in games)
    assert report["unfinished"] == sum(game["winner"] is None for game in games)
    check_standings(report, games)
    check_distributions(report, games)
    check_head_to_head_and_seats(report, games)
    check_roles(report, games)


@pytest.mark.parametrize("against", [None, "lowest"])
def test_a_partner_has_no_row_and_its_cards_count_for_the_entrant(against):
    rules = "sri-lankan,kapothi=announced"
    report = omi_sim.tournament(
        BOTS[:3],
        200,
        rules=f"{rules},target=5",
        against=against,
        partner="counter",
        seed=1,
        transcripts="games.jsonl",
    ).to_dict()
    games = read_lines("games.jsonl")
    assert {row["bot"] for row in report["standings"]} == {*BOTS[:3], *filter(None, [against])}
    assert report["partner"] == "counter#2"
    check_standings(report, games)
    check_distributions(report, games)
    check_roles(report, games)


def test_one_seed_gives_the_same_results_whatever_the_workers_and_chunks(monkeypatch):
    def results(jobs):
        report = omi_sim.tournament(BOTS[:5], 12_000, seed=9, jobs=jobs)
        return without_run(report), played(BOTS[:5], 200, jobs=jobs)

    usual = results(jobs=1)
    monkeypatch.setattr(schedule, "_MOST_BLOCKS", 37)
    assert results(jobs=3) == usual
    assert played(BOTS[:5], 200, seed=2) != usual[1]


def test_long_games_use_fresh_shuffles_for_every_hand():
    games = played(["random", "greedy"], 2, rules="players=2,lost_trick_penalty=99,max_hands=150")
    decks = [[hand["deck"] for hand in game["hands"]] for game in games]
    assert decks[0] == decks[1]
    assert len(set(decks[0])) == 150


@pytest.mark.parametrize("largest_key", [0, 3, 1000, 1 << 50])
@pytest.mark.parametrize("largest_value", [9, 10**12])
def test_moments_are_each_keys_matrix_product(largest_key, largest_value):
    chance = np.random.default_rng(1)
    keys = chance.choice([0, largest_key // 2, largest_key], 1000)
    values = chance.integers(-largest_value, largest_value, (len(keys), 3))
    sums = moments(("x", "y", "z"), keys, values)
    assert sums.keys.tolist() == sorted(set(keys.tolist()))
    for key, row in sums.items():
        lines = np.column_stack([np.ones_like(keys), values])[keys == key].astype(object)
        assert row.row == (lines.T @ lines)[np.triu_indices(4)].tolist()


def test_a_histogram_counts_values_of_any_size():
    values = np.concatenate([np.arange(-40_000, 40_000), [0, 0, 10**15, -(10**15), 10**15]])
    histogram = Histogram()
    for part in np.array_split(np.random.default_rng(1).permutation(values), 3):
        histogram.add(part)
    keys, counts = np.unique(values, return_counts=True)
    sums = histogram.sums()
    assert (sums.keys.tolist(), sums.rows[:, 0].tolist()) == (keys.tolist(), counts.tolist())


def test_sums_beyond_64_bits_stay_exact():
    values = np.array([[3 * 10**10, -7], [-(10**9), 2]])
    sums = moments(("x", "y"), np.zeros(2, np.int64), values)
    total = KeyedSums.from_json((sums + sums).to_json())[0]
    assert total.product("x", "x") == 2 * (9 * 10**20 + 10**18)
    assert total.product("y", "x") == 2 * (-21 * 10**10 - 2 * 10**9)
    near_the_edge = KeyedSums((), np.array([0]), np.array([[2**62]]))
    assert (near_the_edge + near_the_edge)[0].count == 2**63


def test_the_most_extreme_rules_do_not_overflow():
    rules = "players=2,lost_trick_penalty=10000,trick_points=0,ace_points=0,max_hands=100000"
    result = omi_sim.tournament(["greedy", "lowest"], 4, rules=rules, seed=1)
    assert (result.unfinished, result.hands) == (4, 400_000)
    assert result.standings.points_per_hand.sum() == pytest.approx(-260_000, abs=1)
    assert (result.standings.points_per_hand_low < result.standings.points_per_hand).all()
