"""Deals cards at random to places that each allow only some of them, without ever getting stuck.

Every place holds a provisional card. A card can be given away only if its place can do without
it: by taking a spare card, or one from another place that can do the same.
"""

from typing import Annotated

from omi_sim.bits import count_bits, lowest_bit, nth_bit
from omi_sim.compilable import inlined, shared
from omi_sim.game.view import View, draw_below
from omi_sim.records import Bytes, Ints


class Matching:
    """A matching is a stack of places, each with a card of its own."""

    size: int
    spare: int  # the cards that no place holds
    allowed: Annotated[Ints, 52]
    cards: Annotated[Bytes, 52]
    # For each card that `_available` found in a place: that place, and the card it takes instead.
    holder: Annotated[Bytes, 52]
    substitute: Annotated[Bytes, 52]


@shared
def _available(matching: Matching, wanted: int) -> int:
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
def _take(matching: Matching, card: int) -> None:
    """Takes an available card. Each place along the way moves on to its substitute."""
    while not matching.spare >> card & 1:
        place, card = matching.holder[card], matching.substitute[card]
        matching.cards[place] = card
    matching.spare ^= 1 << card


@inlined
def add_place(matching: Matching, allowed: int) -> None:
    """Adds a place that must get one of `allowed`."""
    choices = matching.spare & allowed or _available(matching, allowed)
    if not choices:
        raise ValueError("no deal fits this view")
    card = lowest_bit(choices)
    _take(matching, card)
    matching.allowed[matching.size], matching.cards[matching.size] = allowed, card
    matching.size += 1


@inlined
def fill_last_place(matching: Matching, view: View) -> int:
    """Removes the last place, and returns its card: any that the other places can do without."""
    matching.size -= 1
    matching.spare |= 1 << matching.cards[matching.size]
    choices = _available(matching, matching.allowed[matching.size])
    card = nth_bit(choices, draw_below(view, count_bits(choices)))
    _take(matching, card)
    return card
