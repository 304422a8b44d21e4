"""Names what is counted in each block. These names are the columns of the stored tallies."""

from omi_sim.compilable import inlined
from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS
from omi_sim.metrics.panel import PANEL_METRICS
from omi_sim.metrics.standard import METRICS

_ALL_METRICS = (*METRICS, *PANEL_METRICS)

# These are summed over an entrant's seats, so a hand counts once for each seat that played it.
ENTRANT_MEASURES = ("seats", "wins", "hands", "points", *(f"{name}_points" for name in SOURCES))

# The measures of a whole game are the wins of each seat, clockwise from the first dealer's, and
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

# Entrants are packed into the keys of tallies with this many bits each.
ENTRANT_BITS = 9

# Ratings need sums for each distinct group of entrants that shared a game. If more groups than this
# are possible, ratings use only this many blocks, so that memory does not grow with the run.
MOST_RATED_GROUPS = 50_000
GROUPS = "tables"  # the stored name of that tally

# Where entrants share their deals, this tally ties their blocks together.
DEALS = "deals"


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
