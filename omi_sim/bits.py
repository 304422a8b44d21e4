"""Defines operations on signed 64-bit words, for uncompiled code.

Compiled code uses the machine instructions in `native/bits.py` in their place, with identical
results. Code built on these therefore is written once, and runs compiled or not.
"""

import operator
from typing import Any

# Converts any integer to a Python int, or in compiled code to 64 bits. Narrower types overflow.
as_word = operator.index

_WORD = (1 << 64) - 1
_SIGN = 1 << 63


def wrap(number: int) -> int:
    """Returns the low 64 bits of a number, as a signed integer."""
    return ((int(number) + _SIGN) & _WORD) - _SIGN


def shift_right(word: int, places: int) -> int:
    """Shifts a word right, filling with zeros. `places` must be 1 to 63."""
    return (int(word) & _WORD) >> places


def multiply_high(left: int, right: int) -> int:
    """Returns the high word of the unsigned 128-bit product."""
    return wrap((int(left) & _WORD) * (int(right) & _WORD) >> 64)


def count_bits(word: int) -> int:
    """Returns the number of bits that are set."""
    return (int(word) & _WORD).bit_count()


def lowest_bit(word: int) -> int:
    """Returns the index of the lowest set bit, or 64 if there is none."""
    word = int(word)
    return (word & -word).bit_length() - 1 if word else 64


def highest_bit(word: int) -> int:
    """Returns the index of the highest set bit, or -1 if there is none."""
    return (int(word) & _WORD).bit_length() - 1


def nth_bit(word: int, n: int) -> int:
    """Returns the index of the set bit that has `n` set bits below it. There must be one."""
    for _ in range(n):
        word &= word - 1
    return lowest_bit(word)


def keep_members(numbers: Any, word: int) -> None:
    """Moves the numbers whose bits are set in `word` to the front, and keeps their order.

    `numbers` is a record's array of bytes, each from 0 to 63. The entries after the kept ones
    vary by processor, so do not use them.
    """
    size = 0
    for place in range(len(numbers)):
        number = numbers[place]
        numbers[slot(size)] = number
        size += word >> number & 1


def choose(condition: object, if_true: int, if_false: int) -> int:
    """Returns one of two values with no branch, which beats `if` on an unpredictable condition."""
    return if_true if condition else if_false


def slot(number: int) -> int:
    """Marks an index as not negative, so that compiled code skips the check for wrapping around.

    Use the result only as an index.
    """
    assert number >= 0
    return number


def unlikely(condition: object) -> int:
    """Marks a condition that seldom holds, so that its code is kept out of the way."""
    return int(bool(condition))
