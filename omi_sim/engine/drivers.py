"""Defines the compiled loops that step a game: they deal, take turns, and end each hand.

There are two drivers here. `play_on` makes the moves that a function chooses, and `follow_hand`
makes recorded ones. `hand_loop` returns a form of `play_on` that is written out for speed, for runs
in which every seat has a bot. The driver for uncompiled code is `SteppedGame.turns`.

Callers pass what differs as an `@inlined` function and a context for it, since compiled functions
cannot be closures. Each use compiles to one loop with no call in it, and allocates nothing.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from omi_sim.cards import NO_CARD
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.seats import ask_bot, ask_for_move
from omi_sim.engine.state import NOBODY, Arena, Deck, State
from omi_sim.game.rng import shuffle_deck, subkey
from omi_sim.game.view import RulesView
from omi_sim.native.calls import copy_bytes
from omi_sim.native.compiling import Compiled, EntryPoint
from omi_sim.native.fusing import Constants, can_inline, fuse
from omi_sim.records import Records, bytes_of, new_records, offset_of

Context = TypeVar("Context")

PAUSE = NO_CARD  # in place of a move, it stops `play_on` and leaves the same seat on turn
_CACHED_SHUFFLES = 64  # a power of two
_MOST_INLINED = 6
_RULES = offset_of(Arena, "state") + offset_of(State, "rules")

# Shuffling


class Shuffle:
    """A shuffle is cached, since all the games of a block use the same ones."""

    key: int
    size: int  # of the deck that it was shortened to
    deck: Deck


def new_shuffles() -> Records[Shuffle]:
    return new_records(Shuffle, _CACHED_SHUFFLES)


@inlined
def _fill_deck(arena: Arena, shuffles: Records[Shuffle]) -> None:
    """Fills the deck with the next hand's shuffle."""
    state = arena.state
    key = subkey(arena.deal_key, state.hand_number + 1)
    shuffle = shuffles[(state.hand_number + 1) & _CACHED_SHUFFLES - 1]
    if shuffle.key != key or shuffle.size != state.rules.deck:
        shuffle.key, shuffle.size = key, state.rules.deck
        shuffle_deck(shuffle.deck, key)
        step.shorten_deck(shuffle.deck, state.rules)
    # A loop would copy one byte at a time, since LLVM cannot tell that the decks do not overlap.
    copy_bytes(state.deck.ctypes.data, shuffle.deck.ctypes.data, 52)  # type: ignore[attr-defined]


@inlined
def shuffle_and_deal(arena: Arena, shuffles: Records[Shuffle]) -> None:
    _fill_deck(arena, shuffles)
    step.deal(arena.state)


# Making chosen moves


@inlined
def play_on(state: State, decide: Callable[[Context], int], context: Context) -> bool:
    """Makes `decide`'s legal moves. Returns True when the hand ends, or False at once on PAUSE."""
    while state.seat != NOBODY:
        move = decide(context)
        if move == PAUSE:
            return False
        step.make_move(state, move)
    return True


@inlined
def play_next_hand(
    arena: Arena, shuffles: Records[Shuffle], decide: Callable[[Context], int], context: Context
) -> bool:
    """Deals if a hand is due, and calls `play_on`. Returns False if the game is over or pauses."""
    if arena.state.over:
        return False
    if arena.state.seat == NOBODY:
        shuffle_and_deal(arena, shuffles)
    return play_on(arena.state, decide, context)


@inlined
def play_next_hand_fast(arena: Arena, shuffles: Records[Shuffle], hand_entry: int) -> bool:
    """Has the seated bots play a whole hand. Returns False if the game was already over.

    `hand_entry` is the address of the `hand_loop`, or one from `fused_hand`.
    """
    if arena.state.over:
        return False
    _fill_deck(arena, shuffles)
    call_by_address(hand_entry, arena)
    return True


@inlined
def _play_tricks(arena: Arena, partnership: bool) -> None:
    """Takes the steps of `make_move` in their known order, which saves three branches a play."""
    state = arena.state
    may_be_short = step.has_short_trick(state.rules)
    while state.seat != NOBODY:
        if partnership and step.is_call_due(state):
            step.make_call(state, ask_for_move(arena))
        to_follow = step.lay_card(state, ask_bot(arena), True)
        # If every seat plays to every trick, this count is constant, so a fused loop can unroll.
        for _ in range(state.trick_end - state.plays if may_be_short else state.rules.players - 1):
            step.pass_turn(state, to_follow)
            to_follow = step.lay_card(state, ask_bot(arena), False)
        step.finish_trick(state, partnership)


@EntryPoint
def _rulebook_hand(arena: Arena) -> int:
    step.deal(arena.state)
    _play_tricks(arena, False)
    return 0


@EntryPoint
def _partnership_hand(arena: Arena) -> int:
    step.deal(arena.state)
    _play_tricks(arena, True)
    return 0


def hand_loop(rules: RulesView) -> EntryPoint[[Arena]]:
    """Returns the loop that deals from the state's deck, and has the seated bots play the hand.

    Partnership games have a separate loop. So the rulebook's game never checks whether a call is
    due, and a run compiles only the loop that it needs.
    """
    return _partnership_hand if rules.partnership else _rulebook_hand


def fused_hand(arena: Arena, bots: Sequence[Compiled]) -> int:
    """Returns the address of a copy of the `hand_loop` optimised for these rules and bots alone."""
    distinct = {bot.address: bot for bot in bots}.values()
    inlined = list(filter(can_inline, distinct)) if len(distinct) <= _MOST_INLINED else []
    start = offset_of(RulesView, "players") if arena.state.rules.trumps_called else 0
    rules = Constants(_RULES + start, tuple(bytes_of(arena.state.rules)[start:].cast("q")))
    general = hand_loop(arena.state.rules).load()
    return fuse(general, inlined, len(inlined) == len(distinct), rules)


# Following recorded moves


@inlined
def follow_hand(
    state: State,
    hand: step.RecordedHand,
    before_move: Callable[[Context, int], None],
    context: Context,
) -> bool:
    """Deals a recorded hand and makes its moves. Returns whether they were all legal.

    It calls `before_move(context, move)` before each one. It stops before the first illegal move,
    and does not deal at all unless a hand is due.
    """
    if state.over or state.seat != NOBODY:
        return False
    for place in range(state.rules.deck):
        state.deck[place] = hand.deck[place]
    step.deal(state)
    while True:
        move = step.recorded_move(state, hand)
        if move == NO_CARD:
            return hand.calls & ~state.calls == 0
        if not step.is_legal(state, move):
            return False
        before_move(context, move)
        step.make_move(state, move)
