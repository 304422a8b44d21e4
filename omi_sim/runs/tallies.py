"""Defines tallies, which are exact integer sums that can be added in any order, and their columns.

That is why a seed gives the same results with any workers and chunks, and why a run can be resumed.
A sum that might not fit in 64 bits is kept as a Python integer, so none overflows.
"""

import base64
import functools
import itertools
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine.state import AWARDS
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS
from omi_sim.metrics.panel import PANEL_METRICS
from omi_sim.metrics.standard import METRICS

_ALL_METRICS = (*METRICS, *PANEL_METRICS)

# These are summed over an entrant's sides, which they call seats. So a hand counts once for each
# side that played it.
ENTRANT_MEASURES = ("seats", "wins", "hands", "points", *(f"{name}_points" for name in SOURCES))

# The measures of a whole game are the wins of each side, clockwise from the first dealer's, and
# then every function that a metric counts with.
SEAT_WINS = tuple(f"seat_wins_{offset}" for offset in range(MAX_SEATS))
GAME_COUNTERS = {
    measure.__name__: measure
    for metric in _ALL_METRICS
    for measure in (metric.top, metric.bottom, *metric.in_units_of)
    if callable(measure)
}
GAME_MEASURES = (*SEAT_WINS, *GAME_COUNTERS)

# These are counted for two entrants a < b in one game. Each pair of their seats adds 2 to
# `half_meetings`. It adds 2 to `ahead` if a's seat ends with more points, and 1 for a tie.
PAIR_MEASURES = ("seats_a", "wins_a", "seats_b", "wins_b", "ahead", "half_meetings")

# Where hands have callers and defenders, the tally "roles" has these for each entrant. A hand is
# won by the side that gets its tokens, or with no tokens by the side that alone scores most in it.
ROLES = ("caller", "defender")
ROLE_COUNTS = ("hands", "won", "tied", "points")
ROLE_MEASURES = (
    *(f"{role}_{count}" for role in ROLES for count in ROLE_COUNTS),
    *(f"{way}_tokens" for way in (*AWARDS, "waiting")),
    "kapothis",
)
# The tally "hands" has these, summed over the entrants.
HAND_MEASURES = ("caller_hands", "caller_won", "caller_tied", "kapothis")

# The tally COURSE has these and then SEAT_WINS. A share of one game is counted in PARTS.
COURSE_COUNTS = (
    *("games", "finished", "finished_twice", "finished_parts", "several_hands", "cards", "tricks"),
    *("open_parts", "gap_parts", "margin", "swings", "losses", "comeback_halves"),
)
COURSE_MEASURES = (*COURSE_COUNTS, *SEAT_WINS)
PARTS = 10_000

# Entrants are packed into the keys of tallies with this many bits each.
ENTRANT_BITS = 9

# Ratings need sums for each distinct group of entrants that shared a game. If more groups than this
# are possible, ratings use only this many blocks, so that memory does not grow with the run.
MOST_RATED_GROUPS = 50_000
GROUPS = "tables"  # the stored name of that tally

# Where entrants share their deals, this tally ties their blocks together.
DEALS = "deals"

SAFE_MAGNITUDE = 2**62
# A tally with more numbers than this is stored compressed, or checkpoints would be slow.
_LARGEST_PLAIN = 20_000


def deal_measures(entrants: int) -> tuple[str, ...]:
    """Names the seats that any one entrant takes in a deal, and each one's wins and ended games."""
    return "seats", *(f"{name}_{n}" for name in ("wins", "finished") for n in range(entrants))


def compared_measures(tally: str) -> tuple[str, ...]:
    """Returns the measures of the "entrants" or "games" tally that some metric needs."""
    names = (name for metric in _ALL_METRICS if metric.tally == tally for name in metric.measures)
    return tuple(dict.fromkeys(names))


def in_base(measure: str) -> str:
    """Returns the base's name for a measure in a paired tally. The variant's has the plain name."""
    return f"base_{measure}"


@inlined
def pair_key(first: int, second: int) -> int:
    """Packs two entrants into one key. `first` must be the lower-numbered one."""
    return first | second << ENTRANT_BITS


def unpack_entrants(key: int, size: int) -> list[int]:
    """Returns the entrants in the key of a pair or a group, in ascending order."""
    return [key >> ENTRANT_BITS * slot & (1 << ENTRANT_BITS) - 1 for slot in range(size)]


def magnitude(values: np.ndarray) -> int:
    """Returns the largest absolute value."""
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


@dataclass(frozen=True)
class Sums:
    """Holds a number of blocks, and the sums over them of each measure and each product of two."""

    measures: tuple[str, ...]
    row: list[int]

    @property
    def count(self) -> int:
        return self.row[0]

    def has(self, *measures: str) -> bool:
        """Tells whether all these measures were counted. An older run may lack some."""
        return set(measures) <= set(self.measures)

    def total(self, measure: str) -> int:
        return self.row[1 + self.measures.index(measure)]

    def product(self, first: str, second: str) -> int:
        """Returns the sum over the blocks of one measure times another."""
        factors = (1 + self.measures.index(name) for name in (first, second))
        return self.row[_column(len(self.measures), *factors)]


def row_width(measures: int) -> int:
    """A row is the upper triangle of Σvvᵀ, line by line, where v is 1 followed by the measures."""
    return (measures + 1) * (measures + 2) // 2


def _column(measures: int, first: int, second: int) -> int:
    """Returns the index in a row of the product of two items of v (see `row_width`)."""
    low, high = sorted((first, second))
    return low * (measures + 1) - low * (low - 1) // 2 + high - low


@dataclass(frozen=True)
class KeyedSums:
    """Holds a row of `Sums` for each key that occurred. With no measures, it is a histogram."""

    measures: tuple[str, ...]
    keys: np.ndarray  # ascending
    rows: np.ndarray

    def __add__(self, other: "KeyedSums") -> "KeyedSums":
        """Adds sums by the names of their measures, leaving out any that only one side has."""
        if self.measures != other.measures:
            common = tuple(name for name in other.measures if name in self.measures)
            return self.with_only(common) + other.with_only(common)
        fits = magnitude(self.rows) + magnitude(other.rows) < SAFE_MAGNITUDE
        dtype = np.dtype(np.int64 if fits else object)
        if np.array_equal(self.keys, other.keys):
            return replace(self, rows=self.rows.astype(dtype) + other.rows.astype(dtype))
        both = np.sort(np.concatenate([self.keys, other.keys]))  # far quicker than `union1d`
        keys = both[np.diff(both, prepend=both[:1] - 1) != 0]
        rows = np.zeros((len(keys), self.rows.shape[1]), dtype)
        for side in (self, other):
            rows[np.searchsorted(keys, side.keys)] += side.rows.astype(dtype, copy=False)
        return KeyedSums(self.measures, keys, rows)

    def with_only(self, measures: tuple[str, ...], names: tuple[str, ...] = ()) -> "KeyedSums":
        """Returns the sums of only these measures, renamed to `names` if those are given."""
        factors = [0, *(1 + self.measures.index(name) for name in measures)]
        pairs = itertools.combinations_with_replacement(factors, 2)
        columns = [_column(len(self.measures), *pair) for pair in pairs]
        return KeyedSums(names or measures, self.keys, self.rows[:, columns])

    def squares(self) -> np.ndarray:
        """Returns each key's whole matrix Σvvᵀ (see `row_width`), as floats indexed [key, i, j]."""
        size = len(self.measures) + 1
        sums, (rows, columns) = np.zeros((len(self.keys), size, size)), np.triu_indices(size)
        sums[:, rows, columns] = sums[:, columns, rows] = self.rows.astype(float)
        return sums

    def __getitem__(self, key: int) -> Sums:
        place = int(np.searchsorted(self.keys, key))
        if place < len(self.keys) and self.keys[place] == key:
            return Sums(self.measures, self.rows[place].tolist())
        return Sums(self.measures, [0] * self.rows.shape[1])

    def items(self) -> Iterator[tuple[int, Sums]]:
        for key, row in zip(self.keys.tolist(), self.rows, strict=True):
            yield key, Sums(self.measures, row.tolist())

    def to_json(self) -> dict[str, object]:
        """Returns the form that checkpoints store. Large tallies are compressed."""
        if self.rows.size > _LARGEST_PLAIN and self.rows.dtype == np.int64:
            return {"measures": self.measures, "packed": self._packed}
        return {"measures": self.measures, "keys": self.keys.tolist(), "rows": self.rows.tolist()}

    @functools.cached_property
    def _packed(self) -> str:
        """Compresses the keys and rows. It is cached, as the largest tally soon stops changing."""
        cells = np.column_stack([self.keys, self.rows]).astype("<i8")
        return base64.b64encode(zlib.compress(cells.tobytes(), 1)).decode()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "KeyedSums":
        measures = tuple(stored["measures"])
        width = row_width(len(measures))
        if "packed" in stored:
            data = zlib.decompress(base64.b64decode(stored["packed"]))
            cells = np.frombuffer(data, "<i8").astype(np.int64).reshape(-1, 1 + width)
            return cls(measures, cells[:, 0], cells[:, 1:])
        keys = np.array(stored["keys"], np.int64)
        rows = np.array(stored["rows"], object).reshape(len(keys), width)
        fits = magnitude(rows) < SAFE_MAGNITUDE
        return cls(measures, keys, rows.astype(np.int64) if fits else rows)

    @classmethod
    def empty(cls, measures: tuple[str, ...] = ()) -> "KeyedSums":
        rows = np.zeros((0, row_width(len(measures))), np.int64)
        return cls(measures, np.zeros(0, np.int64), rows)


# A tally holds sums by name, such as "0/entrants" for the entrants in a line-up's first match.
Tally = dict[str, KeyedSums]


def add_tallies(first: Tally, second: Tally) -> Tally:
    """Returns the sum as a new tally, so that an interrupt cannot leave one half added."""
    return first | {
        name: first[name] + sums if name in first else sums for name, sums in second.items()
    }


def extend_tally(so_far: Tally, more: Tally) -> Tally:
    """Adds two tallies, but leaves out any sums that the earlier blocks never had.

    Such sums would cover only a part of the run, while its other figures cover all of it.
    """
    continued = {name: sums for name, sums in more.items() if name in so_far}
    return add_tallies(so_far, continued if so_far else more)
