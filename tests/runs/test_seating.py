from collections import Counter
from itertools import product

import pytest
from scipy import stats

from omi_sim.runs.playing.blocks import SeatingPlan, seat_game
from tests.helpers import cli_json, played


@pytest.mark.parametrize(("entrants", "players"), [(2, 4), (2, 3), (3, 4), (4, 4), (5, 3), (3, 5)])
def test_all_fair_seatings_are_equally_likely(entrants, players):
    shares = {players // entrants, -(-players // entrants)}
    fair = {
        seating
        for seating in product(range(entrants), repeat=players)
        if {seating.count(entrant) for entrant in range(entrants)} <= shares
    }
    plan = SeatingPlan(key=5, players=players, entrants=entrants, against=0)
    seen = Counter(tuple(seat_game(plan, block * players)[0]) for block in range(40 * len(fair)))
    assert set(seen) == fair
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_a_block_is_one_seating_in_every_rotation_on_the_same_shuffles():
    games = played(["random", "lowest", "greedy"], 9, players=3)
    for block in (games[:3], games[3:6], games[6:]):
        seats = block[0]["seats"]
        assert [game["seats"] for game in block] == [seats[n:] + seats[:n] for n in range(3)]
        assert len({(game["first_dealer"], game["hands"][1]["deck"]) for game in block}) == 1
    assert len({game["hands"][0]["deck"] for game in games}) == 3


def test_a_lone_entrant_gets_fresh_shuffles_in_every_game():
    assert len({game["hands"][0]["deck"] for game in played(["greedy"], 8)}) == 8


def test_against_seats_each_entrant_alone_for_the_games_asked():
    games = played(["greedy", "lowest"], 10, against="random")
    tables = Counter(tuple(sorted(game["seats"])) for game in games)
    assert tables == {("greedy", *["random"] * 3): 12, ("lowest", *["random"] * 3): 12}


def test_a_field_with_millions_of_seatings():
    report = cli_json("tournament", *["random"] * 30, "--players", 6, "--games", 3000)
    assert len(report["standings"]) == 30
    assert sum(row["seats"] for row in report["standings"]) == 6 * 3000
