"""Cards and sets of cards. All but the text functions work in compiled bots too.

A card is `13 * suit + rank`, with suits C D H S as 0 to 3 and ranks 2 to A as 0 to 12.
A set of cards is an integer with bit `card` set for each member:

    bit   51 ........ 39  38 ........ 26  25 ........ 13  12 ......... 0
    card  AS KS ..... 2S  AH KH ..... 2H  AD KD ..... 2D  AC KC ..... 2C

So `a | b` is a union, `a & b` an intersection and `a & ~b` a difference.
"""

import re
from collections.abc import Iterator

from omi_sim.bits import as_word, choose, count_bits, highest_bit, lowest_bit
from omi_sim.compilable import inlined
from omi_sim.errors import InputError

CLUBS, DIAMONDS, HEARTS, SPADES = range(4)
TEN, JACK, QUEEN, KING, ACE = range(8, 13)
NO_CARD = -1
ALL_CARDS = (1 << 52) - 1
_ALL_CLUBS = (1 << 13) - 1
_ALL_TWOS = 1 | 1 << 13 | 1 << 26 | 1 << 39
ACES = _ALL_TWOS << ACE

_NAMES = tuple(rank + suit for suit in "CDHS" for rank in "23456789TJQKA")
_CARDS_BY_NAME = {name: card for card, name in enumerate(_NAMES)}
# Filled and hollow suit symbols, and the selectors that phones put after them.
_SUIT_LETTERS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f")


@inlined
def suit_of(card: int) -> int:
    """0 to 3 for clubs, diamonds, hearts and spades; -1 for NO_CARD."""
    return as_word(card) * 79 >> 10  # card // 13 for -1 to 51, without the division


@inlined
def rank_of(card: int) -> int:
    """0 for a two, up to 12 for an ace; -1 for NO_CARD."""
    card = as_word(card)
    return choose(card < 0, -1, card - 13 * suit_of(card))


@inlined
def only(card: int) -> int:
    """The set that holds just this card; empty for NO_CARD."""
    card = as_word(card)
    return choose(card < 0, 0, 1 << (card & 63))


@inlined
def contains(cards: int, card: int) -> bool:
    """Whether the card is in the set."""
    return as_word(cards) & only(card) != 0


@inlined
def count(cards: int) -> int:
    """How many cards the set holds."""
    return count_bits(as_word(cards) & ALL_CARDS)


@inlined
def in_suit(cards: int, suit: int) -> int:
    """The cards of one suit. Empty for suit -1, which is `view.led_suit` on lead."""
    cards, suit = as_word(cards), as_word(suit)
    return choose(suit & ~3, 0, cards & _ALL_CLUBS << 13 * (suit & 3))


@inlined
def of_rank(cards: int, rank: int) -> int:
    """The cards of one rank."""
    cards, rank = as_word(cards), as_word(rank)
    return choose((rank < 0) | (rank > ACE), 0, cards & _ALL_TWOS << (rank & 15))


@inlined
def above(card: int) -> int:
    """The cards of the same suit and a higher rank."""
    return in_suit(-2 << (as_word(card) & 63), suit_of(card))


@inlined
def below(card: int) -> int:
    """The cards of the same suit and a lower rank."""
    return in_suit(only(card) - 1, suit_of(card))


@inlined
def _ranks_in(cards: int) -> int:
    """The four suits laid over each other: bit r is set if any card has rank r."""
    cards &= ALL_CARDS
    cards |= cards >> 26
    return (cards | cards >> 13) & _ALL_CLUBS


@inlined
def lowest(cards: int) -> int:
    """The lowest card by rank, then by suit. NO_CARD if the set is empty."""
    cards = as_word(cards)
    ranks = _ranks_in(cards)
    return choose(ranks, lowest_bit(cards & _ALL_TWOS * (ranks & -ranks)), NO_CARD)


@inlined
def highest(cards: int) -> int:
    """The highest card by rank, then by suit. NO_CARD if the set is empty."""
    cards = as_word(cards)
    return highest_bit(cards & _ALL_TWOS << highest_bit(_ranks_in(cards) | 1))


@inlined
def first(cards: int) -> int:
    """The lowest card by suit, then by rank: within one suit, a faster `lowest`."""
    return choose(as_word(cards) & ALL_CARDS, lowest_bit(cards), NO_CARD)


@inlined
def last(cards: int) -> int:
    """The highest card by suit, then by rank: within one suit, a faster `highest`."""
    return highest_bit(as_word(cards) & ALL_CARDS)


def each(cards: int) -> Iterator[int]:
    """Loops over a set, from 2C to AS: `for card in each(view.legal)`."""
    cards = int(cards) & ALL_CARDS
    while cards:
        yield (cards & -cards).bit_length() - 1
        cards &= cards - 1


def card_text(card: int) -> str:
    """A card as text, such as `AH`, `TD` or `2C`."""
    if not 0 <= card < len(_NAMES):
        raise InputError(f"{card} is not a card: cards are 0 to 51")
    return _NAMES[card]


def cards_text(cards: int) -> str:
    """A set as text, such as `2C TD AH`."""
    return " ".join(_NAMES[card] for card in each(cards))


def parse_card(text: str) -> int:
    """The card for text such as `AH`, `10d` or `A♥`."""
    name = text.strip().upper().translate(_SUIT_LETTERS).replace("10", "T")
    if name not in _CARDS_BY_NAME:
        raise InputError(f"{text!r} is not a card: write a rank and a suit, such as AH, 10d or 2C")
    return _CARDS_BY_NAME[name]


def parse_card_list(text: str) -> list[int]:
    """The cards in the order written, apart by spaces or commas."""
    return [parse_card(word) for word in re.findall(r"[^\s,]+", text)]


def parse_cards(text: str) -> int:
    """The set for text such as `AH 10d 2C`."""
    cards = 0
    for card in parse_card_list(text):
        if contains(cards, card):
            raise InputError(f"{card_text(card)} is there twice")
        cards |= only(card)
    return cards
