"""Compiled code checks no row number, so every fact must stay within its own rows."""

import itertools
import random

from hypothesis import given, settings
from hypothesis import strategies as st

import omi_sim
from omi_sim.cards import (
    ACES,
    CLUBS,
    DIAMONDS,
    HEARTS,
    each_move,
    in_suit,
    parse_card,
    parse_cards,
    suit_of,
)
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.learning import critic_facts, facts, race_facts, team_facts
from omi_sim.learning.facts import LastLead
from omi_sim.learning.win_chance import Pace
from omi_sim.plugins.scoring import read_rules
from tests.helpers import any_rules


def checked_row(fact, *counts):
    assert min(counts) >= 0
    return ROW(fact, *counts)


ROW = facts.row


def check_rows(game, move):
    view = game.view()
    context = facts.context_of(view, facts.stakes_under(view.rules))
    shown = team_facts.shown_by(view)
    own, of_teams = critic_facts.critic_facts(game.state, view, context), ()
    if game.is_call_due:
        of_teams += team_facts.call_facts(view, shown, move)
    else:
        last = facts.last_lead_of(view, context, suit_of(move))
        own += facts.suit_facts(view, context, suit_of(move), last)
        own += facts.card_facts(view, context, move, last)
        of_teams += team_facts.suit_facts(view, shown, suit_of(move), view.rules.trumps)
        of_teams += team_facts.card_facts(view, context, move)
    assert len(of_teams) == team_facts.SUIT_FACTS + team_facts.MOVE_FACTS
    of_teams += critic_facts.team_critic_facts(game.state)
    paces = Pace(30.0, 60.0), Pace(0.01, -5.0), Pace(1e6, 0.0)
    of_race = [row for pace in paces for row in race_facts.position_facts(view, context, pace)]
    of_position = team_facts.position_facts(view, context, shown)
    groups = facts.position_facts(view, context), own, of_race, of_position
    edges = 1, facts.POSITION_ROWS, facts.ROWS, race_facts.ROWS
    edges += team_facts.POSITION_ROWS, team_facts.ROWS
    for rows, (start, stop) in zip((*groups, of_teams), itertools.pairwise(edges), strict=True):
        assert all(start <= row < stop for row in rows)


@settings(max_examples=100)
@given(any_rules(), st.integers(0, 2**32))
def test_every_row_is_in_range_under_any_rules(rules, seed):
    game, dice = SteppedGame(read_rules(rules)), random.Random(seed)
    game.open(GameKeys(seed, seed))
    facts.row = critic_facts.row = race_facts.row = team_facts.row = checked_row
    try:
        for _ in game.turns():
            move = dice.choice(list(each_move(game.legal)))
            check_rows(game, move)
            game.play(move)
    finally:
        facts.row = critic_facts.row = race_facts.row = team_facts.row = ROW


def test_what_the_cards_have_shown_of_the_other_seats():
    played = "AH 7H KH 8C  KC 7C 7D 9C"  # seat 3 trumps, and then seat 1 discards a low diamond
    view = omi_sim.make_view("7S 8S 9S TS JS QS", played=played, rules="sri-lankan", trumps="C")
    shown = team_facts.shown_by(view)
    assert (view.seat, shown.partners, shown.rivals) == (3, 0b0100, 0b1010)
    assert shown.voids == 0b0001 << 8 * HEARTS | 0b0100 << 8 * CLUBS
    assert shown.leaders == 3 << 8 * HEARTS | 1 << 8 * CLUBS
    assert (shown.discards, shown.follows) == (1 << 8 * DIAMONDS, 1 << 8 * HEARTS)


def test_stakes_come_from_the_rules():
    def stakes(rules):
        return facts.stakes_under(read_rules(rules).as_view())

    assert stakes("standard") == (ACES, 0, 0)
    assert stakes("ace_points=0") == (0, 0, 0)
    hearts = stakes("ace_points=0,points.hearts=-1,points.QS=-13")
    assert hearts == (0, parse_cards("QS"), in_suit(-1, HEARTS))


def test_what_the_last_lead_of_a_suit_showed():
    def last_lead(suit, **position):
        view = omi_sim.make_view("2H 3H 2S 3S 4S 5S 6S", **position)
        return facts.last_lead_of(view, facts.context_of(view, facts.Stakes(ACES, 0, 0)), suit)

    assert last_lead(HEARTS, played="KC 2C 3C 4C")[:2] == (0, 0)
    # Seats 1 and 3 did not follow, and everyone has drawn twice since.
    played = "KH 2D 9H 3D  KC 2C 3C 4C"
    assert last_lead(HEARTS, played=played) == LastLead(3, 2, parse_card("KH"))
    assert last_lead(HEARTS, played=played, table="4H 5H").lacking == 1  # only seat 3 is to come
