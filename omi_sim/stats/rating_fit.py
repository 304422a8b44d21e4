"""Checks that one Elo scale fits all tables.

If it does, the gap between two bots is the same whoever else sits. So this measures each pair's
gap again in each kind of *company*: the tables at which some entrant holds so many seats.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.runs.tallies.sums import KeyedSums
from omi_sim.stats import differences
from omi_sim.stats.intervals import normal_quantile
from omi_sim.stats.ratings import ELO_PER_UNIT, Groups, read_groups

_TOLERANCE = 10  # Elo. No model is exact, and enough games would show any departure
_FEWEST_BLOCKS = 100
_FEWEST_WINS = 20  # for each of the two, since the test is for large samples


class Misfit(NamedTuple):
    """How far `first` is above `second` at tables where `company` holds `seats`, and by Elo."""

    first: int
    second: int
    company: int
    seats: int
    gap: float
    rated_gap: float


def _by_pair_and_company(groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (first, second, company, seats), and for each the sums of 1, a, b, a², ab and b².

    a and b are the pair's wins in a block, for each seat that they hold.
    """
    entrants, players = groups.entrants, groups.entrants.shape[1]
    seats = (entrants[:, :, None] == entrants[:, None, :]).sum(axis=2)
    is_first_place = np.diff(entrants, axis=1, prepend=-1) != 0
    wins, products = groups.wins / seats, groups.products / (seats[:, :, None] * seats[:, None, :])
    shape = (groups.size,) * 3 + (players + 1,)
    keys, values = [], []
    for a, b in itertools.combinations(range(players), 2):
        columns = wins[:, a], wins[:, b], products[:, a, a], products[:, a, b], products[:, b, b]
        sums = np.column_stack([groups.blocks, *columns])
        for c in range(players):
            rows = is_first_place[:, [a, b, c]].all(axis=1)
            keys.append(
                np.ravel_multi_index((*entrants[rows][:, [a, b, c]].T, seats[rows, c]), shape)
            )
            values.append(sums[rows])
    distinct, row_of = np.unique(np.concatenate(keys), return_inverse=True)
    totals = [np.bincount(row_of, column, len(distinct)) for column in np.concatenate(values).T]
    return np.column_stack(np.unravel_index(distinct, shape)), np.array(totals)


def worst_misfit(
    tally: KeyedSums, ratings: Sequence[float | None], confidence: float
) -> Misfit | None:
    """The gap that is furthest from the ratings', if that is significant and beyond tolerance."""
    if len(tally.keys) < 2:  # ratings always fit a single kind of table
        return None
    keys, sums = _by_pair_and_company(read_groups(tally, len(ratings)))
    elo = np.array(ratings, float)
    enough = (sums[0] >= _FEWEST_BLOCKS) & (sums[1:3] >= _FEWEST_WINS).all(axis=0)
    enough &= np.isfinite(elo[keys[:, :2]]).all(axis=1)
    if not enough.any():
        return None
    keys, (_, a, b, aa, ab, bb) = keys[enough], sums[:, enough]
    gaps = ELO_PER_UNIT * np.log(a / b)
    # The ratings rest on these games too, so the gap's own error overstates that of its miss.
    errors = ELO_PER_UNIT * np.sqrt(np.maximum(aa / a**2 - 2 * ab / (a * b) + bb / b**2, 0))
    rated = elo[keys[:, 0]] - elo[keys[:, 1]]
    reach = normal_quantile(differences.adjusted(confidence, len(gaps))) * errors
    beyond = np.abs(gaps - rated) - reach
    worst = int(np.argmax(beyond))
    if beyond[worst] <= _TOLERANCE:
        return None
    first, second, company, seats = keys[worst].tolist()
    if rated[worst] < 0:
        return Misfit(second, first, company, seats, -float(gaps[worst]), -float(rated[worst]))
    return Misfit(first, second, company, seats, float(gaps[worst]), float(rated[worst]))
