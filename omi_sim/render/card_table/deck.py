"""Draws the playing cards. A page defines each face once, and every card on it refers to that."""

import functools

from omi_sim.cards import CALLS, DIAMONDS, HEARTS, card_text, contains, rank_of, suit_of
from omi_sim.game.values import SUITS
from omi_sim.render.layout import RANK_FACES, face

_RANK_NAMES = (
    *("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("jack", "queen", "king", "ace"),
)
# A card is 100 wide and 140 high. Each suit's shape is 20 across, around the origin.
_SUIT_SHAPES = (
    "M0-10a4.8 4.8 0 0 1 3.6 8a4.8 4.8 0 1 1-2.6 6.5q.3 4 3 5.5h-8q2.7-1.5 3-5.5"
    "a4.8 4.8 0 1 1-2.6-6.5a4.8 4.8 0 0 1 3.6-8z",
    "M0-11q3.5 6 8.5 11q-5 5-8.5 11q-3.5-6-8.5-11q5-5 8.5-11z",
    "M0 10c-3-5-10-9-10-14.5c0-6.5 8.5-7 10-.5c1.5-6.5 10-6 10 .5c0 5.5-7 9.5-10 14.5z",
    "M0-11c3 5 9.5 8 9.5 13c0 5-6.5 6-8.6 2.2q.3 4.3 3 5.8h-7.8q2.7-1.5 3-5.8"
    "c-2.1 3.8-8.6 2.8-8.6-2.2c0-5 6.5-8 9.5-13z",
)
# For two to ten: the heights of the pairs of pips, and then those of the pips in the middle.
_PIPS = (
    ((), (34, 106)),
    ((), (34, 70, 106)),
    ((34, 106), ()),
    ((34, 106), (70,)),
    ((34, 70, 106), ()),
    ((34, 70, 106), (52,)),
    ((34, 70, 106), (52, 88)),
    ((28, 56, 84, 112), (70,)),
    ((28, 56, 84, 112), (42, 98)),
)
_GOLD, _SKIN, _BLUE = "#e0a92b", "#f6d9b8", "#2b58a8"
# The jack's cap, the queen's hair and crown, and the king's beard and crown.
_HEADS = (
    f'<path d="M40 33q0-12 12-11q10 1 9 11z" fill="{_BLUE}"/>'
    f'<path d="M54 25q4-9 12-8q-2 8-12 8z" fill="{_GOLD}"/>',
    '<path d="M42 31q-6 12-4 21h6q-4-9-1-19zM58 31q6 12 4 21h-6q4-9 1-19z" fill="#8a4b1f"/>'
    f'<path d="M41 33l-1-9l6 4l4-8l4 8l6-4l-1 9z" fill="{_GOLD}"/>',
    '<path d="M42 40q8 6 16 0q1 12-8 16q-9-4-8-16z" fill="#9a9a9a"/>'
    f'<path d="M41 33l-3-14l7 6l5-8l5 8l7-6l-3 14z" fill="{_GOLD}"/>',
)
_BLANK = '<rect x="1" y="1" width="98" height="138" rx="9" fill="#fff" stroke="#777"/>'
_BACK = (
    f'{_BLANK}<rect x="8" y="8" width="84" height="124" rx="5" fill="#27477f"/>'
    '<path d="M50 22l30 48l-30 48l-30-48zM50 44l16 26l-16 26l-16-26zM14 14h72v112h-72z" '
    'fill="none" stroke="#b9c9ea" stroke-width="2"/>'
)


def is_red(suit: int) -> bool:
    return suit in (DIAMONDS, HEARTS)


def spoken(move: int) -> str:
    """Returns a card or a call in words, such as "ten of hearts"."""
    if contains(CALLS, move):
        return card_text(move)
    return f"{_RANK_NAMES[rank_of(move)]} of {SUITS[suit_of(move)]}"


def _pip(suit: int, x: int, y: int, size: float = 1.0) -> str:
    """Pips in the lower half of a card are upside down."""
    scale = -size if y > 70 else size
    return f'<use href="#omi-{SUITS[suit]}" transform="translate({x} {y})scale({scale:g})"/>'


def _both_ways_up(half: str) -> str:
    return f'{half}<g transform="rotate(180 50 70)">{half}</g>'


def _middle(rank: int, suit: int) -> str:
    if rank < len(_PIPS):
        pairs, singles = _PIPS[rank]
        places = [(x, y) for y in pairs for x in (38, 62)] + [(50, y) for y in singles]
        return "".join(_pip(suit, x, y, 0.9 if pairs else 1.2) for x, y in places)
    if rank == len(_RANK_NAMES) - 1:
        return _pip(suit, 50, 70, 2.3)
    figure = (
        f'<path d="M31 70q0-18 13-21h12q13 3 13 21z"/><path d="M43 49l7 16l7-16z" fill="{_GOLD}"/>'
        f'<ellipse cx="50" cy="39" rx="8" ry="10" fill="{_SKIN}"/>'
        f'<path d="M46 37h2v2h-2zM52 37h2v2h-2z" fill="#222"/>{_HEADS[rank - len(_PIPS)]}'
    )
    frame = f'<path d="M31 14h38v112h-38z" fill="#fdf6e0" stroke="{_BLUE}"/>'
    return frame + _both_ways_up(figure) + f'<path d="M31 68h38v4h-38z" fill="{_GOLD}"/>'


def _face(card: int) -> str:
    rank, suit = RANK_FACES[rank_of(card)], suit_of(card)
    squeezed = ' textLength="27" lengthAdjust="spacingAndGlyphs"' if len(rank) > 1 else ""
    corner = f'<text x="17" y="31"{squeezed}>{rank}</text>{_pip(suit, 16, 49)}'
    colour = "#c8102e" if is_red(suit) else "#151515"
    return f'{_BLANK}<g fill="{colour}">{_middle(rank_of(card), suit)}{_both_ways_up(corner)}</g>'


@functools.cache
def definitions() -> str:
    """Returns the faces and the back, which a page must hold once."""
    shapes = (f'<path id="omi-{x}" d="{d}"/>' for x, d in zip(SUITS, _SUIT_SHAPES, strict=True))
    sides = {"back": _BACK} | {card_text(card): _face(card) for card in range(52)}
    symbols = (
        f'<symbol id="omi-{name}" viewBox="0 0 100 140" font-size="31" font-weight="700" '
        f'font-family="Arial, sans-serif" text-anchor="middle">{side}</symbol>'
        for name, side in sides.items()
    )
    inner = "".join([*shapes, *symbols])
    return f'<svg class="faces" aria-hidden="true"><defs>{inner}</defs></svg>'


def card_picture(card: int) -> str:
    label = f'role="img" aria-label="{spoken(card)}"'
    return f'<svg class="card" {label}><use href="#omi-{card_text(card)}"/></svg>'


BACK_PICTURE = '<svg class="card" aria-hidden="true"><use href="#omi-back"/></svg>'


def chip(move: int, kind: str = "") -> str:
    """Returns a card or a call, small enough to stand in a line of text."""
    if contains(CALLS, move):
        return f'<span class="chip {kind}">{card_text(move)}</span>'
    colour = "red " if is_red(suit_of(move)) else ""
    label = f'role="img" aria-label="{spoken(move)}"'
    # The last character asks for the plain suit sign, and not an emoji.
    return f'<span class="chip {colour}{kind}" {label}>{face(move)}\ufe0e</span>'
