"""The X of `points.X`: a rank, a suit or a card."""

import contextlib

from omi_sim.cards import ALL_CARDS, card_text, in_suit, of_rank, only, parse_card
from omi_sim.errors import InputError

SUITS = ("clubs", "diamonds", "hearts", "spades")
_RANKS = "23456789TJQKA"
_OTHER_NAMES = {
    "10": "T",
    **{
        word + s: word[0].upper()
        for word in ("ten", "jack", "queen", "king", "ace")
        for s in ("", "s")
    },
    **{name: suit for suit, sign in zip(SUITS, "♣♦♥♠", strict=True) for name in (suit[0], sign)},
}

# The cards of each X, by its plain name, in the order in which rules list them.
CARD_GROUPS = {
    **{name: of_rank(ALL_CARDS, rank) for rank, name in enumerate(_RANKS)},
    **{card_text(card): only(card) for card in range(52)},
    **{name: in_suit(ALL_CARDS, suit) for suit, name in enumerate(SUITS)},
}


def read_card_group(text: str) -> str:
    """The plain name for text such as `q`, `10`, `queens`, `Heart` or `Q♠`."""
    word = text.strip().lower()
    for name in (word.upper(), word, f"{word}s", _OTHER_NAMES.get(word, "")):
        if name in CARD_GROUPS:
            return name
    with contextlib.suppress(InputError):
        return card_text(parse_card(word))
    raise InputError(
        f"points.{text.strip()}: {text.strip()!r} is not a rank (Q), a suit (hearts) or a card (QS)"
    )
