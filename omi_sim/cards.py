"""Works with cards and sets of cards. All but the text functions work in compiled bots too.

A card is `13 * suit + rank`, with suits C D H S as 0 to 3 and ranks 2 to A as 0 to 12.
A set of cards is an integer with bit `card` set for each member:

    bit   51 ........ 39  38 ........ 26  25 ........ 13  12 ......... 0
    card  AS KS ..... 2S  AH KH ..... 2H  AD KD ..... 2D  AC KC ..... 2C

So `a | b` is a union, `a & b` an intersection and `a & ~b` a difference.

Some rules also ask for calls, which are numbered from 52, after the cards. A move is a card or a
call. A helper that does not mention calls or moves sees only the cards in a set.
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

PASS, KAPOTHI = 56, 57
TRUMP_CALLS = 0b1111 << 52
CALLS = TRUMP_CALLS | 1 << PASS | 1 << KAPOTHI

_NAMES = tuple(rank + suit for suit in "CDHS" for rank in "23456789TJQKA")
_CARDS_BY_NAME = {name: card for card, name in enumerate(_NAMES)}
_MOVE_NAMES = (*_NAMES, "clubs", "diamonds", "hearts", "spades", "pass", "kapothi")
# Filled and hollow suit symbols, and the selectors that phones put after them.
_SUIT_LETTERS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS", "\ufe0e\ufe0f")


@inlined
def suit_of(card: int) -> int:
    """Returns 0 to 3 for clubs, diamonds, hearts and spades, or -1 for NO_CARD.

    >>> suit_of(parse_card("QH")) == HEARTS
    True
    """
    return as_word(card) * 79 >> 10  # card // 13 for -1 to 51, without the division


@inlined
def rank_of(card: int) -> int:
    """Returns 0 for a two, up to 12 for an ace, or -1 for NO_CARD.

    >>> rank_of(parse_card("QH"))
    10
    """
    card = as_word(card)
    return choose(card < 0, -1, card - 13 * suit_of(card))


@inlined
def only(card: int) -> int:
    """Returns the set that holds just this card, or the empty set for NO_CARD.

    >>> cards_text(only(parse_card("QH")) | only(NO_CARD))
    'QH'
    """
    card = as_word(card)
    return choose(card < 0, 0, 1 << (card & 63))


@inlined
def contains(cards: int, card: int) -> bool:
    """Returns whether the card is in the set.

    >>> contains(ACES, parse_card("AH")), contains(ACES, parse_card("KH"))
    (True, False)
    """
    return as_word(cards) & only(card) != 0


@inlined
def count(cards: int) -> int:
    """Returns the number of cards in the set.

    >>> count(parse_cards("2C TD AH"))
    3
    """
    return count_bits(as_word(cards) & ALL_CARDS)


@inlined
def in_suit(cards: int, suit: int) -> int:
    """Returns the set's cards of one suit.

    The result is empty for suit -1, which is `view.led_suit` when leading.

    >>> cards_text(in_suit(parse_cards("2C 5H AH"), HEARTS))
    '5H AH'
    """
    cards, suit = as_word(cards), as_word(suit)
    return choose(suit & ~3, 0, cards & _ALL_CLUBS << 13 * (suit & 3))


@inlined
def of_rank(cards: int, rank: int) -> int:
    """Returns the set's cards of one rank.

    >>> cards_text(of_rank(parse_cards("QC 5H QS"), QUEEN))
    'QC QS'
    """
    cards, rank = as_word(cards), as_word(rank)
    return choose((rank < 0) | (rank > ACE), 0, cards & _ALL_TWOS << (rank & 15))


@inlined
def above(card: int) -> int:
    """Returns the set of all higher cards in the card's suit.

    >>> cards_text(above(parse_card("QH")))
    'KH AH'
    """
    return in_suit(-2 << (as_word(card) & 63), suit_of(card))


@inlined
def below(card: int) -> int:
    """Returns the set of all lower cards in the card's suit.

    >>> cards_text(below(parse_card("4H")))
    '2H 3H'
    """
    return in_suit(only(card) - 1, suit_of(card))


@inlined
def _ranks_in(cards: int) -> int:
    """Merges the four suits into 13 bits. Bit r is set if any card has rank r."""
    cards &= ALL_CARDS
    cards |= cards >> 26
    return (cards | cards >> 13) & _ALL_CLUBS


@inlined
def lowest(cards: int) -> int:
    """Returns the lowest card by rank, then by suit, or NO_CARD if the set is empty.

    >>> card_text(lowest(parse_cards("KC 3H 3S")))
    '3H'
    """
    cards = as_word(cards)
    ranks = _ranks_in(cards)
    return choose(ranks, lowest_bit(cards & _ALL_TWOS * (ranks & -ranks)), NO_CARD)


@inlined
def highest(cards: int) -> int:
    """Returns the highest card by rank, then by suit, or NO_CARD if the set is empty.

    >>> card_text(highest(parse_cards("KC KD 3S")))
    'KD'
    """
    cards = as_word(cards)
    return highest_bit(cards & _ALL_TWOS << highest_bit(_ranks_in(cards) | 1))


@inlined
def first(cards: int) -> int:
    """Returns the lowest card by suit, then by rank, or NO_CARD if the set is empty.

    Within one suit it gives the same card as `lowest`, and is faster.

    >>> card_text(first(parse_cards("KC 3H 3S")))
    'KC'
    """
    return choose(as_word(cards) & ALL_CARDS, lowest_bit(cards), NO_CARD)


@inlined
def last(cards: int) -> int:
    """Returns the highest card by suit, then by rank, or NO_CARD if the set is empty.

    Within one suit it gives the same card as `highest`, and is faster.

    >>> card_text(last(parse_cards("KC KD 3S")))
    '3S'
    """
    return highest_bit(as_word(cards) & ALL_CARDS)


def each(cards: int) -> Iterator[int]:
    """Yields the cards of a set, from 2C to AS: `for card in each(view.legal)`.

    >>> [card_text(card) for card in each(ACES)]
    ['AC', 'AD', 'AH', 'AS']
    """
    return each_move(int(cards) & ALL_CARDS)


@inlined
def trump_call(suit: int) -> int:
    """Returns the call that makes a suit trumps, or NO_CARD for suit -1.

    >>> card_text(trump_call(HEARTS))
    'hearts'
    """
    suit = as_word(suit)
    return choose(suit & ~3, NO_CARD, 52 + suit)


def each_call(moves: int) -> Iterator[int]:
    """Yields the calls of a set: `for call in each_call(view.legal)`.

    >>> [card_text(call) for call in each_call(ACES | CALLS & ~TRUMP_CALLS)]
    ['pass', 'kapothi']
    """
    return each_move(int(moves) & CALLS)


def each_move(moves: int) -> Iterator[int]:
    """Yields the cards of a set and then its calls, for a search that treats both alike.

    >>> list(each_move(only(0) | only(PASS)))
    [0, 56]
    """
    moves = int(moves) & (ALL_CARDS | CALLS)
    while moves:
        yield (moves & -moves).bit_length() - 1
        moves &= moves - 1


def card_text(card: int) -> str:
    """Returns a card or a call as text, such as `AH`, `TD`, `2C`, `hearts` or `pass`.

    >>> card_text(13 * DIAMONDS + TEN)
    'TD'
    """
    if not 0 <= card < len(_MOVE_NAMES):
        raise InputError(f"{card} is not a card: cards are 0 to 51, and calls 52 to 57")
    return _MOVE_NAMES[card]


def cards_text(cards: int) -> str:
    """Returns a set of cards as text, ordered by suit and then by rank.

    >>> cards_text(ACES)
    'AC AD AH AS'
    """
    return " ".join(_NAMES[card] for card in each(cards))


def moves_text(moves: int) -> str:
    """Returns a set as text, with its calls after its cards.

    >>> moves_text(TRUMP_CALLS)
    'clubs diamonds hearts spades'
    """
    return " ".join(_MOVE_NAMES[move] for move in each_move(moves))


def parse_card(text: str) -> int:
    """Returns the card or the call that a text names.

    >>> parse_card("2C"), parse_card("10d"), parse_card("A♥"), parse_card("Pass")
    (0, 21, 38, 56)
    """
    word = text.strip().lower()
    return _MOVE_NAMES.index(word) if word in _MOVE_NAMES[52:] else _card_named(text)


def _card_named(text: str) -> int:
    name = text.strip().upper().translate(_SUIT_LETTERS).replace("10", "T")
    if name not in _CARDS_BY_NAME:
        raise InputError(f"{text!r} is not a card: write a rank and a suit, such as AH, 10d or 2C")
    return _CARDS_BY_NAME[name]


def parse_card_list(text: str) -> list[int]:
    """Returns the cards in a text, in the order written. Spaces or commas separate them.

    >>> parse_card_list("AH, 10d 2C")
    [38, 21, 0]
    """
    return [_card_named(word) for word in re.findall(r"[^\s,]+", text)]


def parse_cards(text: str) -> int:
    """Returns the set of the cards in a text. A card may appear only once.

    >>> cards_text(parse_cards("AH 10d 2C"))
    '2C TD AH'
    """
    cards = 0
    for card in parse_card_list(text):
        if contains(cards, card):
            raise InputError(f"{card_text(card)} is there twice")
        cards |= only(card)
    return cards
