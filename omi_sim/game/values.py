"""Parses values as people type them: numbers, flags, names, parameters and groups of cards."""

import contextlib
import math
import numbers
import re
from collections.abc import Mapping
from decimal import Decimal

from omi_sim.cards import ALL_CARDS, card_text, in_suit, of_rank, only, parse_card
from omi_sim.errors import InputError, unknown_name

Number = int | float | str
Parameter = int | float | bool

_DECIMAL = re.compile(r"[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
# 1,000 and 1.000 are each a thousand in some countries and one in others.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
_MULTIPLIERS = {"k": 10**3, "m": 10**6}
_LONGEST_NUMBER = 100
_FLAGS = {"true": True, "yes": True, "on": True, "1": True}
_FLAGS |= {"false": False, "no": False, "off": False, "0": False}

SUITS = ("clubs", "diamonds", "hearts", "spades")
_RANK_WORDS = ("ten", "jack", "queen", "king", "ace")
_OTHER_NAMES = {
    "10": "T",
    **{word + s: word[0].upper() for word in _RANK_WORDS for s in ("", "s")},
    **{name: suit for suit, sign in zip(SUITS, "♣♦♥♠", strict=True) for name in (suit[0], sign)},
}

# The set of cards for each X in `points.X`, in the order in which rules list them.
CARD_GROUPS = {
    **{name: of_rank(ALL_CARDS, rank) for rank, name in enumerate("23456789TJQKA")},
    **{card_text(card): only(card) for card in range(52)},
    **{name: in_suit(ALL_CARDS, suit) for suit, name in enumerate(SUITS)},
}


def _decimal(text: str) -> Decimal | None:
    readable = len(text) <= _LONGEST_NUMBER and _DECIMAL.fullmatch(text)
    return Decimal(text) if readable else None


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """Reads 1000, "1_000", "1e3" or "1k", and checks the range."""
    if type(value) is int and low <= value <= high:
        return value
    text = str(value).strip()
    if isinstance(value, str) and _GROUPED.fullmatch(text):
        plain = re.sub(r"[.,]", "", text)
        raise InputError(f"{name}: {text!r} is ambiguous. If you mean {plain}, write it that way")
    multiplier = _MULTIPLIERS.get(text[-1:].lower())
    number = _decimal(text[:-1] if multiplier else text)
    if number is not None and multiplier:
        number *= multiplier
    if number is None or number != number.to_integral_value():
        raise InputError(f"{name} must be a whole number, not {text!r}")
    if not low <= number <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {text}")
    return int(number)


def real_number(name: str, value: object) -> float:
    """Reads a finite number."""
    number = _decimal(str(value).strip())
    if number is None or not math.isfinite(float(number)):
        raise InputError(f"{name} must be a number, not {str(value)!r}")
    return float(number)


def fraction(name: str, value: object) -> float:
    """Reads "0.5%" or 0.005, strictly between 0 and 1."""
    text = str(value).strip()
    percent = text.endswith("%")
    number = _decimal(text.removesuffix("%").strip())
    if number is None:
        raise InputError(f"{name} must be written like 0.5% or 0.005, not {text!r}")
    if not percent and 1 <= number < 100:
        raise InputError(f"{name}: {text!r} is ambiguous. Write {text}% or {number / 100}")
    share = float(number / 100 if percent else number)
    if not 1e-9 <= share < 1:
        raise InputError(f"{name} must be above 0% and below 100%, not {text}")
    return share


def flag(name: str, value: object) -> bool:
    """Reads true or false, and the usual other words for them."""
    text = str(int(value) if isinstance(value, numbers.Integral) else value).strip().lower()
    if text not in _FLAGS:
        raise InputError(f"{name} must be true or false, not {str(value)!r}")
    return _FLAGS[text]


def plain_name(name: object, joiner: str = "_") -> str:
    """Returns a name in lower case, with `joiner` between its words."""
    return re.sub(r"[\s_-]+", joiner, str(name).strip().lower())


def parameter_named(name: str, defaults: Mapping[str, Parameter], typed: str) -> str:
    """Returns the parameter of the plugin called `name` that `typed` refers to."""
    by_plain_name = {plain_name(key): key for key in defaults}
    key = typed if typed in defaults else by_plain_name.get(plain_name(typed))
    if key is None:
        raise unknown_name(f"parameter of {name}", typed, defaults)
    return key


def read_parameters(
    name: str, defaults: Mapping[str, Parameter], given: Mapping[str, object]
) -> dict[str, Parameter]:
    """Returns the given parameters, each converted to the type of its default."""
    values: dict[str, Parameter] = {}
    for typed, value in given.items():
        key = parameter_named(name, defaults, typed)
        subject = f"parameter {key} of {name}"
        if key in values:
            raise InputError(f"{subject} is given twice")
        if isinstance(defaults[key], bool):
            values[key] = flag(subject, value)
        elif isinstance(defaults[key], int):
            values[key] = whole_number(subject, value, -(2**63), 2**63 - 1)
        else:
            values[key] = real_number(subject, value)
    return values


def read_card_group(text: str) -> str:
    """Returns the key in CARD_GROUPS for text such as `q`, `10`, `queens`, `Heart` or `Q♠`."""
    word = text.strip().lower()
    for name in (word.upper(), word, f"{word}s", _OTHER_NAMES.get(word, "")):
        if name in CARD_GROUPS:
            return name
    with contextlib.suppress(InputError):
        if (name := card_text(parse_card(word))) in CARD_GROUPS:
            return name
    raise InputError(
        f"points.{text.strip()}: {text.strip()!r} is not a rank (Q), a suit (hearts) or a card (QS)"
    )


def read_suit(name: str, value: object) -> int:
    """Returns the number of a suit, from text such as `hearts`, `Heart`, `H` or `♥`."""
    with contextlib.suppress(InputError):
        if (group := read_card_group(str(value).strip("\ufe0e\ufe0f"))) in SUITS:
            return SUITS.index(group)
    raise InputError(f"{name} must be clubs, diamonds, hearts or spades, not {str(value)[:60]!r}")
