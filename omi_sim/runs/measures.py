"""What is measured in each block. These names are the columns of the stored tallies."""

from omi_sim.engine.state import SOURCES
from omi_sim.game.view import MAX_SEATS

# For each entrant, summed over its seats. A hand counts once for each seat that played it.
ENTRANT_CORE = ("seats", "wins", "hands", "points")
ENTRANT_MEASURES = (*ENTRANT_CORE, *(f"{source}_points" for source in SOURCES))

# For the table as a whole. `seat_wins_0` is the first dealer's, and so on clockwise.
GAME_CORE = (
    "games",
    "hands",
    "finished",
    "unfinished",
    "margin",
    "lead_changes",
    "comebacks",
    "sweeps",
)
SEAT_WINS = tuple(f"seat_wins_{offset}" for offset in range(MAX_SEATS))
GAME_MEASURES = (*GAME_CORE, *SEAT_WINS)

# For two entrants a < b at one table. Each pair of their seats in each game is two halves of a
# meeting; `ahead` gets both if a's seat ends with more points, and one for a tie.
PAIR_MEASURES = ("seats_a", "wins_a", "seats_b", "wins_b", "ahead", "half_meetings")

# Entrants are packed into the keys of tallies with this many bits each.
ENTRANT_BITS = 9


def unpack_entrants(key: int, size: int) -> list[int]:
    """The entrants of a pair's or a table's key, in ascending order."""
    return [key >> ENTRANT_BITS * slot & (1 << ENTRANT_BITS) - 1 for slot in range(size)]
