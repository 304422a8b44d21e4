import functools
import operator
import pickle
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

import omi_sim
from omi_sim import make_view, search
from omi_sim.cards import (
    NO_CARD,
    TRUMP_CALLS,
    card_text,
    cards_text,
    count,
    each,
    first,
    in_suit,
    moves_text,
    parse_card,
    parse_cards,
    trump_call,
)
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.rules import Rules
from tests import reference
from tests.engine.test_against_reference import fields_of, randoms, redeal_hidden_cards, shuffled
from tests.helpers import ROOT, any_rules


def copy_of(game):
    return pickle.loads(pickle.dumps(game))  # several times faster than `deepcopy`


def position(rules, random, plays):
    """Returns the engine and the reference after some random plays, as far as the hand allows."""
    engine, game = SteppedGame(Rules(**rules)), reference.Game(rules, 0)
    deck = shuffled(rules, random)
    engine.start(0)
    engine.deal(deck)
    game.deal(map(card_text, deck))
    game.draws = [[0] * len(hand) for hand in game.hands]  # when each seat got its cards
    game.voids = defaultdict(list)  # when a seat showed that it lacked a card
    for _ in range(plays):
        ahead, card = copy_of(game), random.choice(game.legal())
        seat = game.to_play[0]
        ahead.play(card)
        if not ahead.to_play:
            break
        for other in () if game.calls else game.cards:
            if card not in game.legal_among([card, other]):
                ahead.voids[seat, other].append(len(ahead.history))
        for other, hand in enumerate(ahead.hands):
            ahead.draws[other] += [len(ahead.history)] * len(set(hand) - set(game.hands[other]))
        game = ahead
        engine.play(parse_card(card))
    return engine, game


def could_have_held(game, seat, hand):
    """Tells whether the seat's cards, played and held, fit the times of its draws."""
    cards = [(card, time) for time, (who, card) in enumerate(game.history, 1) if who == seat]
    cards += [(card, 99) for card in hand]
    times = list(game.draws[seat])
    for card, gone in cards:  # by the time of leaving, so the earliest fit is always right
        voids = [time for time in game.voids[seat, card] if time < gone]
        fits = [time for time in times if max(voids, default=0) <= time < gone]
        if not fits:
            return False
        times.remove(fits[0])
    return not times


@settings(max_examples=150)
@given(any_rules(), randoms, st.integers(0, 51))
def test_a_world_fits_the_view_and_plays_by_the_rules(rules, random, plays):
    engine, game = position(rules, random, plays)
    view = engine.view()
    for _ in range(4):
        world = search.sample_world(view)
        assert fields_of(search.view_of(world)) == fields_of(view)
        if view.legal & TRUMP_CALLS:  # the rest of the cards are dealt after the call
            assert {count(search.held(world, s)) for s in range(view.players)} == {count(view.held)}
            search.play(world, trump_call(0))
        hands = [list(map(card_text, each(search.held(world, s)))) for s in range(view.players)]
        assert all(could_have_held(game, seat, hand) for seat, hand in enumerate(hands))
    state, before = world[0]["state"], list(game.scores)
    game.hands = hands
    if view.legal & TRUMP_CALLS:
        game.play("clubs")
    game.stock = list(
        map(card_text, state["deck"][: state["total_plays"]][::-1][: view.stock][::-1])
    )
    everything = (
        [card for hand in hands for card in hand] + game.stock + [c for _, c in game.history]
    )
    assert len(everything) == len(set(everything))
    while game.to_play:
        assert search.seat_to_play(world) == game.to_play[0]
        assert search.legal_cards(world) == reference.mask(game.legal())
        card = random.choice(game.legal())
        game.play(card)
        search.play(world, parse_card(card))
    assert search.is_over(world)
    assert search.winner(world) == (-1 if game.winner is None else game.winner)
    for seat in range(view.players):
        assert search.points(world, seat) == game.scores[seat] - before[seat]


@settings(max_examples=40)
@given(any_rules(), randoms, st.integers(0, 51))
def test_a_world_owes_nothing_to_the_hidden_cards(rules, random, plays):
    engine, _ = position(rules, random, plays)
    worlds = []
    for _ in range(2):
        view = engine.view()
        view.stream[0] = 7
        worlds.append(search.sample_world(view).tobytes())
        redeal_hidden_cards(engine, random)
    assert worlds[0] == worlds[1]


def hearts_of_seat_1(view):
    return {count(in_suit(search.held(search.sample_world(view), 1), 2)) for _ in range(300)}


def test_a_seat_that_failed_to_follow_holds_the_suit_only_among_later_draws():
    held = "2S 3S 4S 5S 6S 7S 8S"
    assert hearts_of_seat_1(make_view(held, played="KH 2C 3H 4H")) == {0, 1}
    assert hearts_of_seat_1(make_view(held, played="KH 2C 3H 4H  KD 2D 3D 4D")) == {0, 1, 2}
    assert hearts_of_seat_1(make_view(held[3:], played="KH 2C 3H 4H", rules="seven-tricks")) == {0}
    assert max(hearts_of_seat_1(make_view(held, played="AH 2C 3H 4H", rules="led_ace=free"))) > 2


def test_with_nothing_shown_every_deal_is_equally_likely():
    view = make_view("2S 3S 4S 5S 6S 7S 8S")
    worlds = [search.sample_world(view) for _ in range(3000)]
    for seat in (1, 3):
        counts = Counter(card for world in worlds for card in each(search.held(world, seat)))
        assert len(counts) == 45
        assert stats.chisquare(list(counts.values())).pvalue > 0.001


def test_a_copy_is_independent_and_misuse_is_refused():
    world = search.sample_world(make_view("2S 3S 4S 5S 6S 7S 8S"))
    trial = search.copy(world)
    search.rollout(trial, omi_sim.find_strategy("greedy"))
    assert (search.is_over(trial), search.is_over(world)) == (True, False)
    assert sum(search.points(trial, seat) for seat in range(4)) == 230
    with pytest.raises(ValueError, match="not legal"):
        search.play(world, parse_card("AH"))
    with pytest.raises(ValueError, match="no deal fits"):
        search.sample_world(make_view("2S"))
    with pytest.raises(TypeError):
        search.play(np.zeros(1), 0)


def test_distinct_cards():
    view = make_view("2S 3S 5S 7S KS AS 2C", table="", played="4S 8H 9H TH")
    assert search.distinct_cards(view) == parse_cards("2S 7S KS AS 2C")
    assert search.distinct_cards(make_view("5S 7S", table="6S")) == parse_cards("5S 7S")


def brute_force(game, seat, card):
    """Returns (won, margin) for `seat` if the card is played, and both then play perfectly."""
    game = copy_of(game)
    game.play(card)
    if not game.to_play:
        won = 0 if game.winner is None else 1 if game.winner == seat else -1
        return won, game.scores[seat] - game.scores[1 - seat]
    choose = max if game.to_play[0] == seat else min
    return choose(brute_force(game, seat, reply) for reply in game.legal())


@settings(max_examples=60)
@given(any_rules(), randoms, st.integers(5, 8))
def test_two_player_endings_are_exact(rules, random, left):
    plays = rules["deck"] - left
    rules |= {"players": 2, "teams": 0, "draw": True, "target": 100 + rules["target"]}
    engine, game = position(rules, random, plays + (rules["trumps"] == "called"))
    assume(len(game.history) == plays and not game.stock)
    values = {option: brute_force(game, game.to_play[0], option) for option in game.legal()}
    assert values[card_text(search.exact_card(engine.view()))] == max(values.values())


@settings(max_examples=100)
@given(any_rules(), randoms, st.integers(0, 51))
def test_only_small_two_player_endings_with_nothing_hidden_are_solved(rules, random, plays):
    engine, game = position(rules | random.choice([{}, {"players": 2, "teams": 0}]), random, plays)
    all_seen = sum(map(len, game.hands)) + len(game.history) == rules["deck"]
    is_small = game.players == 2 and len(game.hands[game.to_play[0]]) <= 8
    assert (search.exact_card(engine.view()) != NO_CARD) == (all_seen and is_small)


@pytest.mark.parametrize("bot", ["pimc,worlds=64", "ismcts,iterations=200"])
@pytest.mark.slow
def test_search_beats_the_heuristic_that_it_rolls_out(bot):
    result = omi_sim.tournament(bot, 600, 2, against="counter", seed=1)
    assert result.standings.win_rate_low[0] > 0.5


def test_cards_that_differ_in_points_are_not_equals():
    def distinct(rules):
        return cards_text(search.distinct_cards(make_view("9S TS JS QS KS", rules=rules)))

    assert distinct("standard") == distinct("points.spades=3") == "9S"
    assert {"9S", "JS"} <= set(distinct("points.J=3").split())
    assert distinct(ROOT / "examples" / "catch_up.py") == "9S TS JS QS KS"


def test_a_seat_that_did_not_head_the_trick_holds_nothing_that_would():
    def ever_held(rules):
        view = make_view("2S 3S 4S 5S 6S 7S 8S", table="9H 2H 3H", rules=f"draw=false,{rules}")
        hands = [search.held(search.sample_world(view), (view.seat - 1) % 4) for _ in range(200)]
        return cards_text(in_suit(functools.reduce(operator.or_, hands), 2))

    assert ever_held("must_beat=true") == "4H 5H 6H 7H 8H"
    assert ever_held("must_beat=false") == "4H 5H 6H 7H 8H TH JH QH KH AH"


LAST_THREE = "AS KS QS JS  TS 9S 8S 7S  AC KC QC JC  TC 9C 8C 7C  AD KD QD JD"


def before_an_announcement():
    rules = "sri-lankan,kapothi=announced"
    view = make_view("AH KH QH", played=LAST_THREE, rules=rules, trumps="hearts")
    return view, parse_card("AH")


@pytest.mark.parametrize("cards_only", [0, 1])
def test_a_world_makes_the_calls_for_a_bot_that_makes_none(cards_only):
    view, ace = before_an_announcement()
    world = search.sample_world(view._replace(cards_only=cards_only))
    search.play(world, ace)
    for _ in range(3):
        search.play(world, first(search.legal_cards(world)))
    assert moves_text(search.legal_cards(world)) == ("QH KH" if cards_only else "pass kapothi")
    assert search.view_of(world).cards_only == cards_only


def test_a_rollout_makes_the_calls_for_a_policy_that_plays_only_cards():
    world = search.sample_world(make_view("7C 8H 9H AS", rules="sri-lankan"))
    seen = []
    search.rollout(world, lambda view: seen.append(view.rules.trumps) or first(view.legal))
    assert seen == [-1] + [2] * 32
