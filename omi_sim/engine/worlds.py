"""Worlds: complete games that fit a view, for search bots to play on in.

A world is made from the view's public fields alone, so it cannot leak a hidden card.
"""

from typing import Any, TypeAlias

import numpy as np

from omi_sim.bits import choose, count_bits, lowest_bit, nth_bit
from omi_sim.cards import ALL_CARDS, in_suit, suit_of
from omi_sim.engine import step
from omi_sim.engine.state import MIND, STATE, record
from omi_sim.engine.view import behind
from omi_sim.game.rng import subkey
from omi_sim.game.view import MAX_SEATS, View, draw_below
from omi_sim.native.compiling import inlined, shared

World: TypeAlias = Any  # an array of one WORLD

_SUIT_SETS = 16  # a set of suits is a number with a bit for each

WORLD = record(
    ("state", STATE),
    ("mind", MIND),  # for the policy of a rollout, in whichever seat
    ("scores_at_start", np.int64, MAX_SEATS),
    # A seat that fails to follow can hold that suit only among cards drawn since. So of a seat's
    # `sizes` cards, only the newest `open[seat, suit]` can be of the suit.
    ("sizes", np.int64, MAX_SEATS),
    ("open", np.int64, (MAX_SEATS, 4)),
    # For each set of suits: its unseen cards, less the places that only those suits can fill.
    ("spare", np.int64, _SUIT_SETS),
)


@inlined
def _add_cards(world: Any, seat: int, cards: int) -> None:
    world.sizes[seat] += cards
    for suit in range(4):
        world.open[seat, suit] += cards


@inlined
def _remove_card(world: Any, seat: int, suit: int) -> None:
    """Takes it from the oldest place that it could have had, which rules out no possible hand."""
    place = world.open[seat, suit]
    if place == 0:
        raise ValueError("no deal fits this view: a seat played a suit that it could not hold")
    world.sizes[seat] -= 1
    for other in range(4):
        world.open[seat, other] -= world.open[seat, other] >= place


@inlined
def _read_history(world: Any, view: View) -> None:
    """Works out `sizes` and `open` from the plays so far."""
    state, players = world.state, view.players
    for seat in range(players):
        _add_cards(world, seat, view.rules.hand_size)
    stock = step.cards_to_draw(state)
    state.total_plays = players * view.rules.hand_size + stock
    for start in range(0, view.plays, players):
        led = view.history_card[start]
        for play in range(start, min(start + players, view.plays)):
            seat, suit = view.history_seat[play], suit_of(view.history_card[play])
            shows_void = (suit != suit_of(led)) & step.must_follow_suit(state, led, play - start)
            world.open[seat, suit_of(led)] *= not shows_void
            _remove_card(world, seat, suit)
        if start + players <= view.plays:
            # Its winner drew first, and so had a card with which to lead the next trick.
            seat = view.history_seat[start + players] if start + players < view.plays else view.seat
            for _ in range(min(players, stock)):
                _add_cards(world, seat, 1)
                seat = step.left_of(seat, players)
            stock -= min(players, stock)


@inlined
def _suits_for(world: Any, seat: int, place: int) -> int:
    """The set of suits that a seat's card can have, counting places from its newest."""
    suits = 0
    for suit in range(4):
        suits |= (place < world.open[seat, suit]) << suit
    return suits


@inlined
def _cards_of(suits: int) -> int:
    cards = 0
    for suit in range(4):
        cards |= choose(suits >> suit & 1, in_suit(ALL_CARDS, suit), 0)
    return cards


@inlined
def _free_places(world: Any, seat: int) -> int:
    free: int = world.sizes[seat]
    for suit in range(4):
        free = min(free, world.open[seat, suit])
    return free


@inlined
def _take_any(view: View, cards: int) -> int:
    if cards == 0:
        raise ValueError("no deal fits this view")
    return nth_bit(cards, draw_below(view, count_bits(cards)))


@inlined
def _fill_bound_places(world: Any, view: View) -> int:
    """Fills the places that cannot take every suit, and returns the unseen cards that are left.

    A suit is passed over when other places need all of it (Hall's condition), so this never fails.
    """
    pool, bound_places = view.unseen, 0
    for seat in range(view.players):
        bound_places += (world.sizes[seat] - _free_places(world, seat)) * (seat != view.seat)
    if bound_places == 0:
        return pool
    for suits in range(_SUIT_SETS):
        world.spare[suits] = count_bits(pool & _cards_of(suits))
    for seat in range(view.players):
        for place in range(_free_places(world, seat), world.sizes[seat] * (seat != view.seat)):
            allowed = _suits_for(world, seat, place)
            for suits in range(_SUIT_SETS):
                world.spare[suits] -= allowed & ~suits == 0
    for seat in range(view.players):
        for place in range(
            world.sizes[seat] * (seat != view.seat) - 1, _free_places(world, seat) - 1, -1
        ):
            allowed, needed = _suits_for(world, seat, place), 0
            for suits in range(_SUIT_SETS):
                world.spare[suits] += allowed & ~suits == 0
                needed |= choose(world.spare[suits] <= 0, suits, 0)
            card = _take_any(view, pool & _cards_of(allowed & ~needed))
            for suits in range(_SUIT_SETS):
                world.spare[suits] -= suits >> suit_of(card) & 1
            world.state.hands[seat] |= 1 << card
            pool ^= 1 << card
    return pool


@inlined
def _deal_the_rest(world: Any, view: View, pool: int) -> None:
    """Shuffles the pool into the end of the deck, and hands out what the seats still lack.

    What is left, the stock and any cards set aside, then lies just where the engine draws from.
    """
    state, size = world.state, 0
    while pool:
        place = draw_below(view, size + 1)
        state.deck[51 - size] = state.deck[51 - place]
        state.deck[51 - place] = lowest_bit(pool)
        pool &= pool - 1
        size += 1
    top = 52 - size
    for seat in range(view.players):
        for _ in range(_free_places(world, seat) * (seat != view.seat)):
            state.hands[seat] |= 1 << state.deck[top]
            top += 1


@inlined
def _copy_public_facts(world: Any, view: View) -> None:
    """Sets the state to the start of the trick, and plays the table's cards again."""
    state, start = world.state, view.plays - view.position
    state.dealer, state.hand_number, state.stock = view.dealer, view.hand_number, view.stock
    state.winner = -1
    state.hands[view.seat] = view.held
    for seat in range(MAX_SEATS):
        state.scores[seat] = world.scores_at_start[seat] = view.scores[seat]
        state.tricks[seat] = view.tricks[seat]
        state.tricks_done += view.tricks[seat]
    for play in range(52):
        state.history_card[play] = view.history_card[play]
        state.history_seat[play] = view.history_seat[play]
    for play in range(start, view.plays):
        state.hands[view.history_seat[play]] |= 1 << view.history_card[play]
    state.plays, state.played = start, view.played & ~view.table
    step.start_trick(state, view.history_seat[start] if view.position else view.seat)
    for play in range(start, view.plays):
        play_in(state, view.history_card[play])


@shared
def play_in(state: Any, card: int) -> None:
    """`step.play_card`, compiled once for all the places that need no speed."""
    step.play_card(state, card)


@shared
def sample_into(world: Any, view: View) -> None:
    """Fills a world of zeros with a deal that fits the view, by the seat's own stream."""
    world.state.rules = behind(view)[0].rules
    _read_history(world, view)
    if world.sizes[view.seat] != count_bits(view.held):
        raise ValueError("no deal fits this view: it holds too few or too many cards for the play")
    _deal_the_rest(world, view, _fill_bound_places(world, view))
    _copy_public_facts(world, view)
    world.mind.stream[0] = subkey(view.stream[0], view.plays)
    draw_below(view, 1)  # so that even with nothing hidden, the next world's rollouts differ
