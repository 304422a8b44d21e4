from collections import Counter
from itertools import product

import pytest
from scipy import stats

from omi_sim.runs.playing.blocks import SeatingPlan, draw_seating
from tests.helpers import cli_json, played


@pytest.mark.parametrize(("entrants", "players"), [(2, 4), (2, 3), (3, 4), (4, 4), (5, 3), (3, 5)])
def test_all_fair_seatings_are_equally_likely(entrants, players):
    shares = {players // entrants, -(-players // entrants)}
    fair = {
        seating
        for seating in product(range(entrants), repeat=players)
        if {seating.count(entrant) for entrant in range(entrants)} <= shares
    }
    plan, seating, seen = SeatingPlan(5, players, entrants, against=0), [0] * players, Counter()
    for block in range(40 * len(fair)):
        draw_seating(plan, block, seating)
        seen[tuple(seating)] += 1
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


def test_a_block_of_teams_is_played_in_every_rotation_of_the_sides():
    games = played(["random", "lowest", "greedy"], 6, rules="players=6,teams=3,hands=1")
    for block in (games[:3], games[3:]):
        sides = block[0]["seats"][:3]
        assert sorted(sides) == ["greedy", "lowest", "random"]
        assert [game["seats"] for game in block] == [2 * (sides[n:] + sides[:n]) for n in range(3)]
        assert len({(game["first_dealer"], game["hands"][0]["deck"]) for game in block}) == 1


def test_a_partner_has_every_seat_of_an_entrants_team_but_the_lowest():
    games = played(["greedy", "lowest"], 2, rules="players=6,teams=2,hands=1", partner="counter")
    assert sorted(game["seats"] for game in games) == [
        ["greedy", "lowest", *["counter"] * 4],
        ["lowest", "greedy", *["counter"] * 4],
    ]


def test_a_common_opponent_keeps_its_own_partner():
    games = played("greedy", 2, rules="sri-lankan", against="random", partner="greedy")
    assert [game["seats"] for game in games] == [
        ["greedy", "random", "greedy#2", "random"],
        ["random", "greedy", "random", "greedy#2"],
    ]
