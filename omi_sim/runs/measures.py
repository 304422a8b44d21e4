"""What is measured in each block. These names are the columns of the stored tallies."""

from typing import Any

from omi_sim.engine.state import SOURCES
from omi_sim.game.view import MAX_SEATS

# For each entrant, summed over its seats. A hand counts once for each seat that played it.
ENTRANT_CORE = ("seats", "wins", "hands", "points")
ENTRANT_MEASURES = (*ENTRANT_CORE, *(f"{source}_points" for source in SOURCES))

# For the table as a whole. `seat_wins_0` is the first dealer's, and so on clockwise.
SEAT_WINS = tuple(f"seat_wins_{offset}" for offset in range(MAX_SEATS))
GAME_MEASURES = (
    *("games", "hands", "finished", "unfinished"),
    *("margin", "lead_changes", "comebacks", "sweeps"),
    *SEAT_WINS,
)
GAME_CORE = GAME_MEASURES[: GAME_MEASURES.index("seat_wins_1") + 1]

# For two entrants a < b at one table. Each pair of their seats in each game is two halves of a
# meeting; `ahead` gets both if a's seat ends with more points, and one for a tie.
PAIR_MEASURES = ("seats_a", "wins_a", "seats_b", "wins_b", "ahead", "half_meetings")

# Entrants are packed into the keys of tallies with this many bits each.
ENTRANT_BITS = 9
# Ratings need sums for each different table. Where a field has more possible tables than this,
# they rest on this many blocks, so that memory stays flat.
MOST_RATED_TABLES = 50_000


def in_base(measure: str) -> str:
    """A paired tally has the core measures of a variant, and of the base under these names."""
    return f"base_{measure}"


def pair_key(first: Any, second: Any) -> Any:
    """The key of two entrants, or of two arrays of them; the lower first."""
    return first | second << ENTRANT_BITS


def unpack_entrants(key: int, size: int) -> list[int]:
    """The entrants of a pair's or a table's key, in ascending order."""
    return [key >> ENTRANT_BITS * slot & (1 << ENTRANT_BITS) - 1 for slot in range(size)]
