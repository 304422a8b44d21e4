"""Facts as rows of weights.

A fact is up to three small counts, taken together. Each combination has a row of its own, so a
network reads a fact by adding one row, and multiplies nothing.
"""

from typing import NamedTuple

from omi_sim.compilable import inlined


class Fact(NamedTuple):
    """Its first row, and how many values each count can take."""

    start: int
    first: int
    second: int
    third: int


class Layout:
    """Gives each new fact the next rows."""

    def __init__(self, rows: int) -> None:
        self.rows = rows

    def fact(self, first: int, second: int = 1, third: int = 1) -> Fact:
        """One whose counts run from 0 to one less than these."""
        start, self.rows = self.rows, self.rows + first * second * third
        return Fact(start, first, second, third)


@inlined
def row(fact: Fact, first: int, second: int, third: int) -> int:
    """The row for these counts. None may be negative; a large one counts as the largest."""
    place = min(first, fact.first - 1) * fact.second + min(second, fact.second - 1)
    return fact.start + place * fact.third + min(third, fact.third - 1)
