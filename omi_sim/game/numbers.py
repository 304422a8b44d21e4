"""Numbers as people type them. One that can be read in two ways is refused."""

import math
import numbers
import re
from decimal import Decimal

from omi_sim.errors import InputError

_DECIMAL = re.compile(r"[+-]?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
# 1,000 and 1.000 are each a thousand in some countries and one in others.
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,]\d{3})+")
_MULTIPLIERS = {"k": 10**3, "m": 10**6}
_LONGEST_NUMBER = 100
_FLAGS = {"true": True, "yes": True, "on": True, "1": True}
_FLAGS |= {"false": False, "no": False, "off": False, "0": False}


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
