"""Fits Elo ratings to whole games, and tests how well they fit.

The model is that a seat's chance to win is in proportion to exp(strength). The gap between two bots
is then the same in every *company*: the tables at which some entrant holds so many seats.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.sparse import csgraph

from omi_sim.runs.tallies import DEALS, ENTRANT_BITS, GROUPS, KeyedSums
from omi_sim.stats import differences
from omi_sim.stats.intervals import Estimate, normal_quantile, t_quantile
from omi_sim.stats.matches import MatchSums

_ELO_PER_UNIT = 400 / math.log(10)
# This prior has a deviation of about 1,700 Elo. It only keeps a winless bot's rating finite.
_RIDGE = 0.01
# A misfit within this many Elo is ignored. No model is exact, so enough games would show one.
_TOLERANCE = 10
_FEWEST_BLOCKS = 100
_FEWEST_WINS = 20  # Each of the pair needs this many, since the test is for large samples.


class _Groups(NamedTuple):
    """Holds the sums of each distinct group of entrants that shared a game.

    A group has one place for each seat, and lists its entrants in ascending order.
    """

    entrants: np.ndarray  # [group, place]
    blocks: np.ndarray  # [group]
    wins: np.ndarray  # [group, place]; all of an entrant's wins are in its first place
    products: np.ndarray  # [group, place, place]; products of those wins, summed over blocks
    size: int  # the number of entrants

    def chances(self, strengths: np.ndarray) -> np.ndarray:
        seated = strengths[self.entrants]
        weights = np.exp(seated - seated.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def by_entrant(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.entrants.ravel(), values.ravel(), self.size)

    def by_pair(self, values: np.ndarray) -> np.ndarray:
        pairs = self.entrants[:, :, None] * self.size + self.entrants[:, None, :]
        return np.bincount(pairs.ravel(), values.ravel(), self.size**2).reshape(self.size, -1)


def _read_groups(tally: KeyedSums, size: int) -> _Groups:
    players = len(tally.measures)
    entrants = tally.keys[:, None] >> ENTRANT_BITS * np.arange(players) & (1 << ENTRANT_BITS) - 1
    sums = tally.squares()
    return _Groups(entrants, sums[:, 0, 0], sums[:, 0, 1:], sums[:, 1:, 1:], size)


def _is_first_place(entrants: np.ndarray) -> np.ndarray:
    return np.asarray(np.diff(entrants, axis=1, prepend=-1) != 0)


def _information(groups: _Groups, strengths: np.ndarray) -> np.ndarray:
    """Returns the Fisher information of the strengths, with the prior's added."""
    chances = groups.chances(strengths)
    expected = groups.wins.sum(axis=1, keepdims=True) * chances
    shared = groups.by_pair(expected[:, :, None] * chances[:, None, :])
    return np.asarray(np.diag(groups.by_entrant(expected) + _RIDGE) - shared)


def _fit(groups: _Groups) -> np.ndarray:
    """Returns the strengths of greatest likelihood."""
    games = groups.wins.sum(axis=1, keepdims=True)
    scale = games.sum()

    def loss(strengths: np.ndarray) -> tuple[float, np.ndarray]:
        chances = groups.chances(strengths)
        own = np.where(groups.wins > 0, chances, 1)
        value = _RIDGE * strengths @ strengths / 2 - (groups.wins * np.log(own)).sum()
        slope = _RIDGE * strengths - groups.by_entrant(groups.wins - games * chances)
        return value / scale, slope / scale

    def curvature(strengths: np.ndarray) -> np.ndarray:
        return np.asarray(_information(groups, strengths) / scale)

    start = np.zeros(groups.size)
    with np.errstate(invalid="ignore"):  # At the optimum, SciPy's next step can be 0 / 0.
        return optimize.minimize(
            loss, start, jac=True, hess=curvature, method="trust-exact", tol=1e-10
        ).x


def _scatter_of_blocks(groups: _Groups, strengths: np.ndarray) -> np.ndarray:
    """Sums the products of the residuals over blocks.

    A block's residual is its wins minus the wins that the strengths predict for its finished games.
    """
    to_residuals = np.eye(groups.entrants.shape[1]) - groups.chances(strengths)[:, :, None]
    return groups.by_pair(to_residuals @ groups.products @ to_residuals.transpose(0, 2, 1))


def _scatter_of_deals(groups: _Groups, strengths: np.ndarray, deals: KeyedSums) -> np.ndarray:
    """Sums the products of the residuals over deals, for a run with a common opponent.

    Each group is one entrant among copies of the opponent. The opponent's residual is minus the sum
    of the entrants' residuals.
    """
    chances = groups.chances(strengths)[:, 0]
    of_entrants = np.hstack([np.eye(len(chances)), -np.diag(chances)])
    to_residuals = np.vstack([of_entrants, -of_entrants.sum(axis=0)])
    return np.asarray(to_residuals @ deals.squares()[0, 2:, 2:] @ to_residuals.T)


def _covariance(
    match: MatchSums, groups: _Groups, strengths: np.ndarray, centring: np.ndarray
) -> np.ndarray:
    """Returns the sandwich estimate of the strengths' covariance, with deals as observations."""
    if match.blocks_per_deal == 1:
        scatter = _scatter_of_blocks(groups, strengths)
    else:
        scatter = _scatter_of_deals(groups, strengths, match.sums(DEALS))
    # Add one upset for each entrant, so that blocks which all agree do not look certain.
    scatter += np.eye(groups.size) - 1 / groups.size
    inverse = centring @ np.linalg.inv(_information(groups, strengths))
    return np.asarray(inverse @ scatter @ inverse.T)


def _core(groups: _Groups, strengths: np.ndarray) -> np.ndarray:
    """Marks the largest set of entrants who have all beaten each other, if only through others.

    The data give a gap to any other entrant a direction but no size, as for one that never wins.
    """
    beaten = groups.by_pair(np.broadcast_to(groups.wins[:, :, None], groups.products.shape))
    _, sets = csgraph.connected_components(beaten > 0, connection="strong")
    sizes = np.bincount(sets)[sets]
    return np.asarray(sets == sets[np.lexsort([strengths, sizes])[-1]])


def elo_ratings(match: MatchSums, confidence: float, all_or_none: bool = False) -> list[Estimate]:
    """Rates each entrant. Those of the `_core` have intervals, and their ratings average 0.

    With `all_or_none`, the core must hold every entrant. That keeps the figures of older runs.
    """
    size = match.entrants
    groups = _read_groups(match.sums(GROUPS), size)
    if size < 2 or not groups.wins.any():
        return [Estimate(None)] * size
    decided = np.where(groups.wins.any(axis=1), groups.blocks, 0)
    blocks = groups.by_entrant(np.where(_is_first_place(groups.entrants), decided[:, None], 0))
    blocks = np.minimum(blocks, match.games.count)  # A common opponent has several in a deal.
    strengths = _fit(groups)
    core = _core(groups, strengths)
    core &= core.all() if all_or_none else core.sum() > 1
    averaged = core if core.any() else blocks > 0
    centring = np.eye(size) - averaged / averaged.sum()
    ratings = _ELO_PER_UNIT * centring @ strengths
    variances = np.diag(_covariance(match, groups, strengths, centring))

    def estimate(rating: float, variance: float, count: float, is_core: bool) -> Estimate:
        if not is_core or count < 2:
            return Estimate(rating if count else None)
        deviation = _ELO_PER_UNIT * math.sqrt(variance * count / (count - 1))
        half_width = t_quantile(confidence, count) * deviation
        return Estimate(rating, rating - half_width, rating + half_width)

    return list(map(estimate, ratings.tolist(), variances, blocks, core))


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


def _by_pair_and_company(groups: _Groups, first: int) -> tuple[np.ndarray, np.ndarray]:
    """Returns rows of (first, second, company, seats), and their sums of 1, a, b, a², ab and b².

    a and b are the pair's wins in a block, for each seat that they hold. Rows with too few games
    are left out.
    """
    present = np.flatnonzero((groups.entrants == first).any(axis=1))
    entrants = groups.entrants[present]
    seats = (entrants[:, :, None] == entrants[:, None, :]).sum(axis=2)
    is_first_place = _is_first_place(entrants)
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
    """Returns the gap that is furthest from the ratings, if it is surely beyond the tolerance."""
    if len(tally.keys) < 2:  # ratings always fit a single kind of table
        return None
    groups, elo = _read_groups(tally, len(ratings)), np.array(ratings, float)
    # Take one entrant at a time, since all rows of a large field would need hundreds of megabytes.
    parts = [_by_pair_and_company(groups, first) for first in range(groups.size)]
    keys, sums = map(np.concatenate, zip(*parts, strict=True))
    is_rated = np.isfinite(elo[keys[:, :2]]).all(axis=1)
    if not is_rated.any():
        return None
    keys, (_, a, b, aa, ab, bb) = keys[is_rated], sums[is_rated].T
    gaps = _ELO_PER_UNIT * np.log(a / b)
    # The ratings were fitted to these games too, so the error of `gaps - rated` is below `errors`.
    errors = _ELO_PER_UNIT * np.sqrt(np.maximum(aa / a**2 - 2 * ab / (a * b) + bb / b**2, 0))
    rated = elo[keys[:, 0]] - elo[keys[:, 1]]
    half_width = normal_quantile(differences.adjusted(confidence, len(gaps))) * errors
    beyond = np.abs(gaps - rated) - half_width
    worst = int(np.argmax(beyond))
    if beyond[worst] <= _TOLERANCE:
        return None
    first, second, company, seats = keys[worst].tolist()
    if rated[worst] < 0:
        return Misfit(second, first, company, seats, -float(gaps[worst]), -float(rated[worst]))
    return Misfit(first, second, company, seats, float(gaps[worst]), float(rated[worst]))
