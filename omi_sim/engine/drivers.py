"""The compiled loops that step a game: deal, find whose turn it is, play, and end the hand.

There are two drivers here. `play_on` plays the cards that a function chooses, and `follow_hand`
plays recorded cards. `any_hand` is `play_on` written out for speed, for runs in which every seat
has a bot. The driver for uncompiled code is `SteppedGame.turns`.

Callers pass what differs as an `@inlined` function and a context for it, since compiled functions
cannot be closures. Each use compiles to one loop with no call in it, and allocates nothing.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from omi_sim.bits import as_word
from omi_sim.cards import NO_CARD
from omi_sim.compilable import call_by_address, inlined
from omi_sim.engine import step
from omi_sim.engine.seats import ask_for_card
from omi_sim.engine.state import NOBODY, Arena, Deck, State
from omi_sim.game.rng import shuffle_deck, subkey
from omi_sim.native.compiling import Compiled, EntryPoint
from omi_sim.native.fusing import Constants, can_inline, fuse
from omi_sim.records import Bytes, ByteVector, Records, bytes_of, new_records, offset_of

Context = TypeVar("Context")

PAUSE = NO_CARD  # in place of a card, it stops `play_on` and leaves the same seat on turn
_CACHED_SHUFFLES = 64  # a power of two
_MOST_INLINED = 6
_RULES = offset_of(Arena, "state") + offset_of(State, "rules")

# Shuffling


class Shuffle:
    """A cached shuffle. The games of a block use the same shuffles, so each is made only once."""

    key: int
    deck: Deck


def new_shuffles() -> Records[Shuffle]:
    return new_records(Shuffle, _CACHED_SHUFFLES)


@inlined
def _fill_deck(arena: Arena, shuffles: Records[Shuffle]) -> None:
    """Fills the deck with the next hand's shuffle of all 52 cards."""
    state = arena.state
    key = subkey(arena.deal_key, state.hand_number + 1)
    shuffle = shuffles[(state.hand_number + 1) & _CACHED_SHUFFLES - 1]
    if shuffle.key != key:
        shuffle.key = key
        shuffle_deck(shuffle.deck, key)
    for place in range(52):
        state.deck[place] = shuffle.deck[place]


@inlined
def shuffle_and_deal(arena: Arena, shuffles: Records[Shuffle]) -> None:
    _fill_deck(arena, shuffles)
    step.shorten_deck(arena.state)
    step.deal(arena.state)


# Playing chosen cards


@inlined
def play_on(state: State, decide: Callable[[Context], int], context: Context) -> bool:
    """Plays `decide`'s legal cards. Returns True when the hand ends, or False at once on PAUSE."""
    while state.seat != NOBODY:
        card = decide(context)
        if card == PAUSE:
            return False
        step.play_card(state, card)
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

    `hand_entry` is the address of `any_hand`, or one from `fused_hand`.
    """
    if arena.state.over:
        return False
    _fill_deck(arena, shuffles)
    call_by_address(hand_entry, arena)
    return True


@EntryPoint
def any_hand(arena: Arena) -> int:
    """Deals from a shuffle of all 52 cards, and has the seated bots play the hand.

    It takes the steps of `play_card` in their known order, which saves two branches a play.
    """
    state = arena.state
    step.shorten_deck(state)
    step.deal(state)
    while state.seat != NOBODY:
        to_follow = step.lay_card(state, ask_for_card(arena), True)
        for _ in range(state.trick_end - state.plays):
            step.pass_turn(state, to_follow)
            to_follow = step.lay_card(state, ask_for_card(arena), False)
        step.finish_trick(state)
    return 0


def fused_hand(arena: Arena, bots: Sequence[Compiled]) -> int:
    """Returns the address of a copy of `any_hand` optimised for these rules and bots alone."""
    distinct = {bot.address: bot for bot in bots}.values()
    inlined = list(filter(can_inline, distinct)) if len(distinct) <= _MOST_INLINED else []
    rules = Constants(_RULES, tuple(bytes_of(arena.state.rules).cast("q")))
    return fuse(any_hand.load(), inlined, len(inlined) == len(distinct), rules)


# Following recorded cards


@inlined
def follow_hand(
    state: State,
    deck: Bytes | ByteVector,
    cards: Bytes | ByteVector,
    plays: int,
    before_play: Callable[[Context, int, int], None],
    context: Context,
) -> bool:
    """Deals from `deck`, and plays the first `plays` of `cards`. Returns whether that was legal.

    It calls `before_play(context, play, card)` before each card, where `play` counts from 0. It
    stops before the first illegal card, and does not deal at all unless a hand is due.
    """
    if state.over or state.seat != NOBODY:
        return False
    for place in range(state.rules.deck):
        state.deck[place] = deck[place]
    step.deal(state)
    for play in range(plays):
        card = as_word(cards[play])
        if not step.is_legal(state, card):
            return False
        before_play(context, play, card)
        step.play_card(state, card)
    return True
