"""Compiled code checks no row number, so every fact must stay within its own rows."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

import omi_sim
from omi_sim.cards import ACES, HEARTS, each, in_suit, parse_card, parse_cards, suit_of
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.learning import facts, gradient
from omi_sim.learning.facts import LastLead
from omi_sim.plugins.scoring import read_rules
from tests.helpers import any_rules


def checked_row(fact, *counts):
    assert min(counts) >= 0
    return ROW(fact, *counts)


ROW = facts.row


@settings(max_examples=150)
@given(any_rules(), st.integers(0, 2**32))
def test_every_row_is_in_range_under_any_rules(rules, seed):
    game, dice = SteppedGame(read_rules(rules)), random.Random(seed)
    stakes = facts.stakes_under(game.rules.as_view())
    game.open(GameKeys(seed, seed))
    facts.row = gradient.row = checked_row
    try:
        for _ in game.turns():
            view, card = game.view(), dice.choice(list(each(game.legal)))
            scene = facts.scene_of(view, stakes)
            last = facts.last_lead_of(view, scene, suit_of(card))
            position = facts.position_facts(view, scene)
            own = facts.suit_facts(view, scene, suit_of(card), last)
            own += facts.card_facts(view, scene, card, last)
            assert all(facts.OUTPUT < row < facts.POSITION_ROWS for row in position)
            for row in own + gradient.critic_facts(game.state, view, scene):
                assert facts.POSITION_ROWS <= row < facts.ROWS
            game.play(card)
    finally:
        facts.row = gradient.row = ROW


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
        return facts.last_lead_of(view, facts.scene_of(view, facts.Stakes(ACES, 0, 0)), suit)

    assert last_lead(HEARTS, played="KC 2C 3C 4C")[:2] == (0, 0)
    # Seats 1 and 3 did not follow, and everyone has drawn twice since.
    played = "KH 2D 9H 3D  KC 2C 3C 4C"
    assert last_lead(HEARTS, played=played) == LastLead(3, 2, parse_card("KH"))
    assert last_lead(HEARTS, played=played, table="4H 5H").lacking == 1  # only seat 3 is to come
