"""Samples worlds: complete games that fit a view, for search bots to play on in.

A world is made from the view's public fields alone, so it cannot leak a hidden card.

Each card that a seat holds has a *place*, with the set of cards that could lie there. A place is
open to any card when it is dealt or drawn, and narrows with each play that shows what the seat
lacks. So a seat that fails to follow can hold that suit only in the places that it draws later.

The narrowed places are filled through a *matching*, in which each holds a provisional card. A card
can be given away only if its place can do without it: by taking a spare card, or one from another
place that can do the same.
"""

from typing import Annotated, TypeAlias

from omi_sim.bits import count_bits, lowest_bit, nth_bit
from omi_sim.cards import ALL_CARDS, CALLS, each
from omi_sim.compilable import inlined, precompiled, shared
from omi_sim.engine import step
from omi_sim.engine.state import MAX_TRICKS, NOBODY, BySeat, SeatData, State
from omi_sim.engine.view import state_of
from omi_sim.game.rng import subkey
from omi_sim.game.view import MAX_SEATS, View, draw_below
from omi_sim.records import Bytes, Grid, Ints, Records


class _Matching:
    """A matching is a stack of places, each with a card of its own."""

    size: int
    spare: int  # the cards that no place holds
    allowed: Annotated[Ints, 52]
    cards: Annotated[Bytes, 52]
    # For each card that `_available` found in a place: that place, and the card it takes instead.
    holder: Annotated[Bytes, 52]
    substitute: Annotated[Bytes, 52]


@shared
def _available(matching: _Matching, wanted: int) -> int:
    """Returns the cards of `wanted` that could be taken and still leave one for every place."""
    found, before = matching.spare, 0
    while found != before:
        before = found
        for place in range(matching.size):
            card, others = matching.cards[place], matching.allowed[place] & found
            if others and not found >> card & 1:
                matching.holder[card], matching.substitute[card] = place, lowest_bit(others)
                found |= 1 << card
    return found & wanted


@inlined
def _take(matching: _Matching, card: int) -> None:
    """Takes an available card. Each place along the way moves on to its substitute."""
    while not matching.spare >> card & 1:
        place, card = matching.holder[card], matching.substitute[card]
        matching.cards[place] = card
    matching.spare ^= 1 << card


@inlined
def _add_place(matching: _Matching, allowed: int) -> None:
    """Adds a place that must get one of `allowed`."""
    choices = matching.spare & allowed or _available(matching, allowed)
    if not choices:
        raise ValueError("no deal fits this view")
    card = lowest_bit(choices)
    _take(matching, card)
    matching.allowed[matching.size], matching.cards[matching.size] = allowed, card
    matching.size += 1


@inlined
def _fill_last_place(matching: _Matching, view: View) -> int:
    """Removes the last place, and returns its card: any that the other places can do without."""
    matching.size -= 1
    matching.spare |= 1 << matching.cards[matching.size]
    choices = _available(matching, matching.allowed[matching.size])
    card = nth_bit(choices, draw_below(view, count_bits(choices)))
    _take(matching, card)
    return card


class WorldData:
    """This record holds a sampled game."""

    state: State
    seat_data: SeatData  # for the policy of a rollout, in whichever seat
    scores_at_start: BySeat


class Places:
    """This is scratch space for sampling. It is kept out of worlds, which are copied often."""

    chosen: BySeat  # cards that the caller wants each seat to hold
    sizes: BySeat  # how many places each seat has
    narrowed: BySeat  # how many of them, from the oldest on, are not open to every card
    allowed: Annotated[Grid, MAX_SEATS, MAX_TRICKS]  # the cards that each of those may hold
    matching: _Matching


World: TypeAlias = Records[WorldData]  # an array of one, which compiled bots can make and copy


@inlined
def _rule_out(places: Places, seat: int, cards: int) -> None:
    """Narrows all the places that the seat has now."""
    for place in range(places.narrowed[seat], places.sizes[seat]):
        places.allowed[seat, place] = ALL_CARDS
    places.narrowed[seat] = places.sizes[seat]
    for place in range(places.sizes[seat]):
        places.allowed[seat, place] &= ~cards


@inlined
def _remove_card(places: Places, seat: int, card: int) -> None:
    """Removes the oldest place that could have held the card, which rules out no possible hand."""
    place, narrowed = 0, places.narrowed[seat]
    while place < narrowed and not places.allowed[seat, place] >> card & 1:
        place += 1
    if place == places.sizes[seat]:
        raise ValueError("no deal fits this view: a seat has a card that it could not hold")
    places.sizes[seat] -= 1
    places.narrowed[seat] -= place < narrowed
    for later in range(place + 1, narrowed):
        places.allowed[seat, later - 1] = places.allowed[seat, later]


@inlined
def _follow_history(state: State, places: Places, view: View) -> None:
    """Steps through the hand's plays, which leaves the trick and the places as they are now."""
    step.clear_hand(state)
    for seat in range(view.players):
        places.sizes[seat] = step.cards_dealt(state.rules)
    for play in range(view.plays):
        seat, card = view.history_seat[play], view.history_card[play]
        lacks = step.ruled_out_by(state, card)
        if lacks:
            _rule_out(places, seat, lacks)
        _remove_card(places, seat, card)
        step.add_to_trick(state, seat, card, state.plays == state.trick_start)
        if state.plays == state.trick_end:
            seat, drawn = step.take_from_stock(state)
            for _ in range(drawn):
                places.sizes[seat] += 1
                seat = step.left_of(seat, view.players)
            step.clear_trick(state)


@inlined
def _place_chosen_cards(state: State, places: Places, view: View) -> int:
    """Gives the other seats the cards chosen for them. Returns the unseen cards that are left."""
    pool = view.unseen
    for seat in range(view.players):
        chosen = places.chosen[seat] & ~state.hands[seat]
        if chosen & ~pool:
            raise ValueError("no deal fits this view: a chosen card is known to be elsewhere")
        for card in each(chosen):
            _remove_card(places, seat, card)
        state.hands[seat] |= chosen
        pool ^= chosen
    return pool


@inlined
def _fill_narrowed_places(state: State, places: Places, view: View) -> int:
    """Fills the other seats' narrowed places, and returns the unseen cards that are left."""
    matching = places.matching
    matching.spare = _place_chosen_cards(state, places, view)
    for seat in range(view.players - 1, -1, -1):
        for place in range(places.narrowed[seat] - 1, -1, -1):
            _add_place(matching, places.allowed[seat, place])
    for seat in range(view.players):
        for _ in range(places.narrowed[seat]):
            state.hands[seat] |= 1 << _fill_last_place(matching, view)
    return matching.spare


@inlined
def _deal_the_rest(state: State, places: Places, view: View, pool: int) -> None:
    """Shuffles the pool into the end of the deck, and hands out what the seats still lack.

    What is left then lies just where the engine takes it from: any cards that are dealt after the
    call, the stock, and any cards set aside.
    """
    last, size = view.rules.deck - 1, 0
    while pool:
        place = draw_below(view, size + 1)
        state.deck[last - size] = state.deck[last - place]
        state.deck[last - place] = lowest_bit(pool)
        pool &= pool - 1
        size += 1
    top = last + 1 - size
    for seat in range(view.players):
        for _ in range(places.sizes[seat] - places.narrowed[seat]):
            state.hands[seat] |= 1 << state.deck[top]
            top += 1


@inlined
def _copy_scores(world: WorldData, view: View) -> None:
    state = world.state
    state.dealer, state.hand_number, state.winner = view.dealer, view.hand_number, NOBODY
    state.announcer, state.waiting_tokens = view.announcer, view.waiting_tokens
    for seat in range(MAX_SEATS):
        state.scores[seat] = world.scores_at_start[seat] = view.scores[seat]
        state.tricks[seat] = view.tricks[seat]
        state.scores_at_deal[seat] = view.scores_at_deal[seat]
        state.tricks_done += view.tricks[seat]


@precompiled
def sample_into(world: WorldData, places: Places, view: View) -> None:
    """Fills a world with a deal that fits the view, drawing from the seat's own stream.

    Both `world` and `places` must hold zeros, but for any chosen cards.
    """
    state, true = world.state, state_of(view)
    state.rules = true.rules
    state.scoring_entry, state.scoring_data = true.scoring_entry, true.scoring_data
    _follow_history(state, places, view)
    if places.sizes[view.seat] != count_bits(view.held):
        raise ValueError("no deal fits this view: it holds too few or too many cards for the play")
    state.hands[view.seat] = view.held
    places.sizes[view.seat] = places.narrowed[view.seat] = 0
    _deal_the_rest(state, places, view, _fill_narrowed_places(state, places, view))
    _copy_scores(world, view)
    step.give_turn(state, view.seat, step.cards_to_follow(state))
    if view.legal & CALLS:
        state.legal = view.legal
    elif state.rules.trumps_called and state.rules.trumps < 0:
        raise ValueError("no world fits this view: another seat is still calling trumps")
    world.seat_data.cards_only = view.cards_only
    world.seat_data.stream[0] = subkey(view.stream[0], view.plays)
    draw_below(view, 1)  # so that even with nothing hidden, the next world's rollouts differ
