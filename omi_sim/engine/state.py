"""Defines the engine's records. They own no other memory, so any copy is a complete copy."""

from typing import Annotated

from omi_sim.game.rules import SOURCES
from omi_sim.game.view import MAX_SEATS, MEMORY_SLOTS, NUMBER_FIELDS, RulesView
from omi_sim.records import Bytes, Grid, Ints, Records

NOBODY = -1
MAX_TRICKS = 26
# The ways to win a hand's tokens. Each has a switch, called its name and `_tokens`.
AWARDS = ("caller", "defender", "kapothi", "failed_kapothi")

BySeat = Annotated[Ints, MAX_SEATS]
BySourceAndSide = Annotated[Grid, len(SOURCES), MAX_SEATS]
Deck = Annotated[Bytes, 52]
TrickWinners = Annotated[Bytes, MAX_TRICKS]


class State:
    """A state holds everything about one game, hidden cards included."""

    # The trick
    seat: int  # whose turn it is; NOBODY between hands
    legal: int  # cards, or else calls
    trick_start: int  # `plays` when the trick was led
    trick_end: int  # `plays` once it is complete
    played_before: int  # `played` when the trick was led
    led_cards: int  # all 13 cards of the led suit; on lead, the whole deck
    best: int  # the claim of the card that heads the trick: see `step.claim`

    # The hand
    hands: BySeat
    played: int
    plays: int
    total_plays: int  # cards that the hand will see played
    stock: int  # cards still to be drawn; the next is deck[total_plays - stock]
    tricks_done: int
    swept: int
    dealer: int
    calls: int  # the set of the calls that have been made
    last_call_at: int  # `plays` at the latest of those
    announcer: int  # the seat that has announced Kapothi, or NOBODY
    hand_winner: int  # the side that the last hand's tokens went to, or NOBODY
    award: int  # the index in AWARDS of how it won them
    # These five lie together, in the order of `View.arrays`.
    scores: BySeat
    tricks: BySeat
    history_card: Annotated[Ints, 52]
    history_seat: Annotated[Ints, 52]
    scores_at_deal: BySeat
    deck: Deck
    trick_winners: TrickWinners

    # The game
    hand_number: int
    over: int
    winner: int  # a side, or NOBODY
    waiting_tokens: int
    earned: BySourceAndSide  # penalties count below zero
    paid_out: int  # the sum of the absolute values of what each trick has paid its winner
    rules: RulesView

    # A scoring plugin: see `view.py`
    scoring_entry: int
    scoring_data: int
    switches_pay: int  # what the switches pay for the trick that the plugin is asked about


class SeatData:
    """This record holds what belongs to the bot in one seat."""

    address: int  # the address of the bot's compiled entry
    parameters: int  # the address of their values, or of an uncompiled bot's callback
    generators: int  # see `generators.py`; 0 if all bots share them
    wrapped: int  # the bot's own entry, if `address` is one that calls it: see `entries.py`
    waits: int  # whether its cards come from outside, as `answer`: see `entries.py`
    cards_only: int  # whether the engine makes its calls
    supervision: int  # the address of its `entries.Supervision`, if it has one
    answer: int
    has_answer: int
    fresh: int  # 1 at the start of a game, for entries that must notice it
    stream: Annotated[Ints, 1]
    memory: Annotated[Ints, MEMORY_SLOTS]
    snapshot: Annotated[Ints, len(NUMBER_FIELDS)]  # its view's numbers, for uncompiled code
    # This brings the size to 1,024 bytes, so that a shift finds a seat's data, with no multiplying.
    padding: Annotated[Ints, 30]


class Arena:
    """An arena is a game together with its players.

    A worker keeps its arena in shared memory, so that the parent can see who was playing when it
    hangs or dies, at no cost for each play.
    """

    state: State
    seats: Annotated[Records[SeatData], MAX_SEATS]
    entrants: BySeat
    deal_key: int  # the key of the game's shuffles
    game: int
    line_up: int
    match: int  # which of its task's matches the worker is on
    metric: int  # 1 more than the index of the user's metric that is measuring `game`, or 0
    playing: int  # 1 while games are being played, which is when the move timeout applies
    compiling: int  # above 0 while numba is at work, which pauses that timeout
    offered: int  # what a bot returned that was not a legal move
