"""The code that plays a hand: one form for any rules and bots, and faster ones for long runs."""

from collections.abc import Sequence

from omi_sim.engine import loop, step
from omi_sim.engine.state import Arena, State
from omi_sim.native.compiling import Compiled
from omi_sim.native.fusing import Constants, can_inline, fuse
from omi_sim.native.kernels import EntryPoint
from omi_sim.records import bytes_of, offset_of

_MOST_INLINED = 6
_RULES = offset_of(Arena, "state") + offset_of(State, "rules")


@EntryPoint
def any_hand(arena: Arena) -> int:
    """Deals from a shuffle of all 52 cards, and plays the hand."""
    step.shorten_deck(arena.state)
    step.deal(arena.state)
    loop.play_hand(arena)
    return 0


def fused_hand(arena: Arena, bots: Sequence[Compiled]) -> int:
    """The address of `any_hand` made for the arena's rules and these entries alone."""
    distinct = {bot.address: bot for bot in bots}.values()
    inlined = list(filter(can_inline, distinct)) if len(distinct) <= _MOST_INLINED else []
    rules = Constants(_RULES, tuple(bytes_of(arena.state.rules).cast("q")))
    return fuse(any_hand.load(), inlined, len(inlined) == len(distinct), rules)
