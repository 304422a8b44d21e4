"""Makes keyed random numbers: every draw is a pure function of a key and an index.

What a seed deals is part of the stored formats. Any change to these functions, or to how the
engine and the seating use them, needs a new DEAL_VERSION.
"""

from omi_sim.bits import multiply_high, shift_right, wrap
from omi_sim.cards import CALLS
from omi_sim.compilable import inlined
from omi_sim.records import Ints

DEAL_VERSION = 2  # in version 1, entrants who played against one opponent did not share their deals

# These are the uses of a run's key. Each use gets an unrelated key of its own.
SEATINGS, DEALS, SEAT_STREAMS, FAULTS = range(4)

_GOLDEN_GAMMA = wrap(0x9E3779B97F4A7C15)
_MIX_1 = wrap(0xBF58476D1CE4E5B9)
_MIX_2 = wrap(0x94D049BB133111EB)
_STEP = wrap(0xA0761D6478BD642F)
_TWIST = wrap(0xE7037ED1A0B428DB)


@inlined
def _scramble(word: int) -> int:
    """Applies SplitMix64's one-to-one output function. Each input bit affects every output bit."""
    word = wrap(word + _GOLDEN_GAMMA)
    word = wrap((word ^ shift_right(word, 30)) * _MIX_1)
    word = wrap((word ^ shift_right(word, 27)) * _MIX_2)
    return word ^ shift_right(word, 31)


@inlined
def subkey(key: int, index: int) -> int:
    """Derives a new key from a key and an index. Different indices give unrelated keys."""
    return _scramble(_scramble(key) ^ index)


@inlined
def key_of_move(key: int, hand: int, plays: int, legal: int) -> int:
    """Derives a key for one move of a game. A call and the card that follows it get two."""
    place = 64 * hand + plays
    return subkey(key, ~place if legal & CALLS else place)


@inlined
def advance(stream: int) -> int:
    """Returns the next state of a wyrand stream. Any key can start one."""
    return wrap(stream + _STEP)


@inlined
def word_at(stream: int) -> int:
    """Returns the 64 random bits of a stream's state."""
    twisted = stream ^ _TWIST
    return multiply_high(stream, twisted) ^ wrap(stream * twisted)


@inlined
def number_below(stream: int, n: int) -> int:
    """Returns a number from 0 to n - 1 for a stream's state. No chance is off by over 2**-64."""
    return multiply_high(word_at(stream), n)


@inlined
def shuffle_deck(deck: Ints, key: int) -> None:
    """Fills `deck` with the 52 cards in uniform random order (inside-out Fisher-Yates)."""
    stream = key
    for first in range(0, 52, 4):
        # One word gives four indices: each multiplication leaves the unused bits in the low
        # word. That uses under 23 of its 64 bits, so the relative bias stays below 2**-41.
        stream = advance(stream)
        word = word_at(stream)
        for card in range(first, first + 4):
            place = multiply_high(word, card + 1)
            word = wrap(word * (card + 1))
            deck[card] = deck[place]
            deck[place] = card


@inlined
def first_dealer_of(deal_key: int, players: int) -> int:
    """Returns the first hand's dealer. It uses index -1, since 0 and up are the hands' shuffles."""
    return number_below(subkey(deal_key, -1), players)
