"""Worlds that are sampled by a policy, or built from chosen hands, fit all that is known."""

import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from omi_sim import find_strategy, make_view, search
from omi_sim.cards import (
    TRUMP_CALLS,
    card_text,
    contains,
    count,
    each,
    highest,
    parse_cards,
)
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.plugins.scoring import read_rules
from tests import reference
from tests.engine.test_against_reference import fields_of, randoms, redeal_hidden_cards
from tests.helpers import ROOT, any_rules
from tests.test_search import could_have_held, position

PRIVATE = ("held", "legal", "beating", "unseen")


def likes_high_cards(view, move):
    return 0.9 if move == highest(view.legal) else 0.1


def hands_in(world, players):
    return [list(map(card_text, each(search.held(world, seat)))) for seat in range(players)]


def public(view):
    return {name: value for name, value in fields_of(view).items() if name not in PRIVATE}


@settings(max_examples=80)
@given(any_rules(), randoms, st.integers(0, 51))
def test_a_world_fits_the_view_and_owes_nothing_to_the_hidden_cards(rules, random, plays):
    engine, game = position(rules, random, plays)
    runs = []
    for _ in range(2):
        view = engine.view()
        view.stream[0] = 7
        belief = search.new_belief(view)
        worlds = [search.sample_by(belief, likes_high_cards) for _ in range(3)]
        runs.append([world.tobytes() for world in worlds])
        redeal_hidden_cards(engine, random)
    assert runs[0] == runs[1]
    for world in worlds:
        assert fields_of(search.view_of(world)) == fields_of(view)
        hands = hands_in(world, view.players)
        if not view.legal & TRUMP_CALLS:
            assert all(could_have_held(game, seat, hand) for seat, hand in enumerate(hands))
        undealt = count(view.unseen) + count(view.held) - sum(map(len, hands))
        deck = world[0]["state"]["deck"][: view.rules.deck][view.rules.deck - undealt :]
        everything = [*itertools.chain(*hands), *map(card_text, deck)]
        assert parse_cards(" ".join(everything)) == view.unseen | view.held


@pytest.mark.parametrize(
    "rules",
    [
        f"players=3,deck=24,hand_size=3,must_beat=true,trumps=clubs,{ROOT}/examples/catch_up.py",
        "sri-lankan,kapothi=announced,hand_size=3,call_after=2",
    ],
)
def test_the_policy_is_shown_each_past_move_as_its_seat_saw_it(rules):
    game, seen, asked = SteppedGame(read_rules(rules)), {}, Counter()
    game.open(GameKeys(3, 3))

    def policy(view, move):
        true, true_move = seen[view.hand_number, view.plays, move]
        assert (public(view), count(view.held), move) == (public(true), count(true.held), true_move)
        assert contains(view.legal, move)
        assert view.seat != game.seat
        asked[move >= 52] += 1
        return 0.5

    for _ in itertools.islice(game.turns(), 90):
        view = game.view()
        search.sample_by(search.new_belief(view), policy)
        move = view.legal.bit_length() - 1
        seen[view.hand_number, view.plays, move] = view, move
        game.play(move)
    assert asked[False] > 100
    assert (asked[True] > 0) == ("sri-lankan" in rules)


def test_worlds_come_up_as_often_as_bayes_rule_says():
    """Seat 1 has followed with the jack, drawn, and then discarded the king, and drawn again."""
    rules = "players=2,deck=20,hand_size=2"
    view = make_view("AC TD", played="KH JH QS KD", rules=rules, seed=1)
    unseen, exact = list(map(card_text, each(view.unseen))), Counter()

    def chance(held, led, card):
        legal = [x for x in held if x[1] == led[1]] or held
        best = max(legal, key=lambda x: (reference.RANKS.index(x[0]), x[1]))
        return 0 if card not in legal else 1 if len(legal) == 1 else 0.9 if card == best else 0.1

    for kept, last in itertools.permutations(unseen, 2):
        for beside_the_jack in (kept, "KD"):
            weight = chance(["JH", beside_the_jack], "KH", "JH") * chance(["KD", kept], "QS", "KD")
            exact.update({kept: weight, last: weight})
    belief, found = search.new_belief(view), Counter()
    for _ in range(4000):
        found.update(hands_in(search.sample_by(belief, likes_high_cards, 60), 2)[1])
    shares = {card: 2 * exact[card] / exact.total() for card in unseen}
    assert max(shares.values()) > 2 * min(shares.values())  # so uniform deals would fail
    assert {card: found[card] / 4000 for card in unseen} == pytest.approx(shares, abs=0.03)


def test_it_gets_round_voids_that_no_exchange_of_two_cards_can():
    played = "AS 9H KS QS  AH KH 9D QH  AD KD QD 9C"  # each of the others lacks another suit
    view = make_view("AC", played=played, rules="deck=24,hand_size=4,draw=false,led_ace=high")
    belief = search.new_belief(view)
    worlds = (search.sample_by(belief, lambda *_: 1.0, 50) for _ in range(300))
    suits = {"".join(hand[0][1] for hand in hands_in(world, 4)[1:]) for world in worlds}
    assert {"HDS", "DSH"} <= suits
    assert not any(x[0] == "S" or x[1] == "H" or x[2] == "D" for x in suits)


def test_a_likelihood_must_be_a_chance():
    belief = search.new_belief(make_view("2S 3S 4S 5S 6S 7S 8S", table="QH"))
    with pytest.raises(ValueError, match="from 0 to 1"):
        search.sample_by(belief, lambda *_: 2.0)
    with pytest.raises(TypeError, match="expected a belief"):
        search.sample_by(search.sample_world(make_view("2S 3S 4S 5S 6S 7S 8S")), lambda *_: 1.0)


@settings(max_examples=60)
@given(any_rules(), randoms, st.integers(4, 51))
def test_a_world_can_be_built_from_the_true_hands_or_a_part_of_them(rules, random, plays):
    engine, game = position(rules, random, plays)
    view = engine.view()
    true = [engine.held(seat) for seat in range(view.players)]
    whole = search.world_with(view, true)
    assert [search.held(whole, seat) for seat in range(view.players)] == true
    some = [held & random.getrandbits(52) for held in true]
    world = search.world_with(view, some)
    for seat, hand in enumerate(hands_in(world, view.players)):
        assert (reference.mask(hand) & some[seat], len(hand)) == (some[seat], count(true[seat]))
        assert view.legal & TRUMP_CALLS or could_have_held(game, seat, hand)


@pytest.mark.parametrize(
    ("hands", "message"),
    [
        (("", "2S", "", ""), "known to be elsewhere"),
        (("AC", "AC", "", ""), "known to be elsewhere"),
        (("", "AH", "", ""), "could not hold"),
        (("2C 3C 4C 5C 6C 7C 8C", "", "", ""), "could not hold"),
        (("", ""), "for each seat"),
    ],
)
def test_impossible_hands_are_refused(hands, message):
    view = make_view("2S 3S 4S 5S 6S 7S 8S", table="QH 2D")
    with pytest.raises(ValueError, match=message):
        search.world_with(view, list(map(parse_cards, hands)))


def test_a_learned_player_plays_its_best_rated_card_and_its_chances_add_up():
    player, expert = search.learned_player("expert"), find_strategy("expert")
    for rules in ("standard", "sri-lankan,kapothi=announced"):
        game = SteppedGame(read_rules(rules))
        game.open(GameKeys(1, 1))
        for _ in itertools.islice(game.turns(), 60):
            view = game.view()
            ratings, move = search.ratings(view, player), expert(view)
            rated = [x for x in range(58) if ratings[x] > -float("inf")]
            assert (ratings[move], sum(1 << x for x in rated)) == (
                ratings.max(),
                search.distinct_cards(view),
            )
            assert sum(search.likelihood(view, x, player) for x in range(58)) == pytest.approx(1)
            game.play(move)
    with pytest.raises(ValueError, match="not a learned player"):
        search.learned_player("counter")
