"""Checks that one Elo scale fits all tables.

If it does, the gap between two bots is the same whoever else sits. So this measures each pair's
gap again in each kind of *company*: the tables at which some entrant holds so many seats.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.runs.tallies.sums import KeyedSums
from omi_sim.stats import differences
from omi_sim.stats.intervals import normal_quantile
from omi_sim.stats.ratings import ELO_PER_UNIT, Groups, read_groups

# A misfit within this many Elo is ignored. No model is exact, so enough games would show one.
_TOLERANCE = 10
_FEWEST_BLOCKS = 100
_FEWEST_WINS = 20  # Each of the pair needs this many, since the test is for large samples.


class Misfit(NamedTuple):
    """Describes a gap between two entrants that their ratings do not explain.

    `first` is `gap` Elo above `second` at tables where the entrant `company` holds `seats` seats.
    The ratings put it `rated_gap` above.
    """

    first: int
    second: int
    company: int
    seats: int
    gap: float
    rated_gap: float


def _by_pair_and_company(groups: Groups, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns rows of (first, second, company, seats), and their sums of 1, a, b, a², ab and b².

    a and b are the pair's wins in a block, for each seat that they hold. Rows with too few games
    are left out.
    """
    present = np.flatnonzero((groups.entrants == first).any(axis=1))
    entrants = groups.entrants[present]
    seats = (entrants[:, :, None] == entrants[:, None, :]).sum(axis=2)
    is_first_place = np.diff(entrants, axis=1, prepend=-1) != 0
    is_second = is_first_place & (entrants > first)
    row, b, c = np.nonzero(is_second[:, :, None] & is_first_place[:, None, :])
    group, a = present[row], (entrants == first).argmax(axis=1)[row]
    columns = [groups.blocks[group], *(groups.wins[group, x] / seats[row, x] for x in (a, b))]
    for x, y in ((a, a), (a, b), (b, b)):
        columns.append(groups.products[group, x, y] / (seats[row, x] * seats[row, y]))
    shape = (groups.size,) * 3 + (entrants.shape[1] + 1,)
    keys = entrants[row, a], entrants[row, b], entrants[row, c], seats[row, c]
    distinct, key_of = np.unique(np.ravel_multi_index(keys, shape), return_inverse=True)
    sums = np.array([np.bincount(key_of, column, len(distinct)) for column in columns])
    enough = (sums[0] >= _FEWEST_BLOCKS) & (sums[1:3] >= _FEWEST_WINS).all(axis=0)
    return np.column_stack(np.unravel_index(distinct[enough], shape)), sums[:, enough].T


def worst_misfit(
    tally: KeyedSums, ratings: Sequence[float | None], confidence: float
) -> Misfit | None:
    """Returns the gap that is furthest from what the ratings predict.

    The result is None unless that gap is significantly beyond the tolerance.
    """
    if len(tally.keys) < 2:  # ratings always fit a single kind of table
        return None
    groups, elo = read_groups(tally, len(ratings)), np.array(ratings, float)
    # Take one entrant at a time, since all rows of a large field would need hundreds of megabytes.
    parts = [_by_pair_and_company(groups, first) for first in range(groups.size)]
    keys, sums = map(np.concatenate, zip(*parts, strict=True))
    is_rated = np.isfinite(elo[keys[:, :2]]).all(axis=1)
    if not is_rated.any():
        return None
    keys, (_, a, b, aa, ab, bb) = keys[is_rated], sums[is_rated].T
    gaps = ELO_PER_UNIT * np.log(a / b)
    # The ratings were fitted to these games too, so the error of `gaps - rated` is below `errors`.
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
