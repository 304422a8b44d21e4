"""The engine's records. They are flat and hold no pointers, so a copy is a complete copy."""

from typing import Any, TypeAlias

import numpy as np

from omi_sim.game.view import ARRAY_SIZES, MAX_SEATS, MEMORY_SLOTS, NUMBER_FIELDS, RulesView

# Single records of the dtypes below, which compiled code passes by reference.
State: TypeAlias = Any
Mind: TypeAlias = Any
Arena: TypeAlias = Any

NOBODY = -1
MAX_TRICKS = 26
# Where points come from: the rows of `earned`.
SOURCES = ("trick", "ace", "bonus", "penalty")
FROM_TRICKS, FROM_ACES, FROM_BONUS, FROM_PENALTY = range(len(SOURCES))


def record(*fields: str | tuple[Any, ...]) -> np.dtype[np.void]:
    """A dtype in which a field is an int64 unless it says otherwise."""
    return np.dtype([(f, np.int64) if isinstance(f, str) else f for f in fields], align=True)


RULES = record(*RulesView._fields)

# The whole truth about one game, hidden cards included.
STATE = record(
    # The trick
    "seat",  # whose turn it is; NOBODY between hands
    "legal",
    "trick_start",  # `plays` at its lead, and at its end
    "trick_end",
    "played_before",  # `played` at its lead
    "led_cards",  # all 13 cards of the led suit; on lead, the whole deck
    "best",  # the claim of the card that heads it: see `step.claim`
    # The hand
    ("hands", np.int64, MAX_SEATS),
    "played",
    "plays",
    "total_plays",  # cards that the hand will see played
    "stock",  # cards still to be drawn; the next is deck[total_plays - stock]
    "tricks_done",
    "swept",
    "dealer",
    *((name, np.int64, size) for name, size in ARRAY_SIZES.items()),
    ("scores_at_deal", np.int64, MAX_SEATS),
    ("deck", np.int8, 52),
    ("trick_winners", np.int8, MAX_TRICKS),
    # The game
    "hand_number",
    "over",
    "winner",
    ("earned", np.int64, (len(SOURCES), MAX_SEATS)),  # penalties count below zero
    ("rules", RULES),
)

# What belongs to the bot in one seat.
MIND = record(
    "address",  # of its compiled entry
    "parameters",  # the address of their values, or of a plain-Python bot's callback
    "fresh",  # 1 at the start of a game, for entries that must notice it
    ("stream", np.int64, 1),
    ("memory", np.int64, MEMORY_SLOTS),
    ("snapshot", np.int64, len(NUMBER_FIELDS)),  # its view's numbers, for plain Python
)

# A game with its players. A worker keeps its arena in shared memory, so that the parent can see
# who was playing when it hangs or dies, at no cost for each play.
ARENA = record(
    ("state", STATE),
    ("minds", MIND, MAX_SEATS),
    ("entrants", np.int64, MAX_SEATS),
    "game",
    "match",  # which of its task's matches the worker is on
    "playing",  # 1 while the time is the bots' own
    "compiling",  # above 0 while numba is at work, which is not their time
    "offered",  # what a bot returned that was not a legal card
)
