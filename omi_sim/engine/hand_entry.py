"""The code that plays a hand: one form for any rules and bots, and faster ones for long runs."""

from collections.abc import Sequence

from omi_sim.engine import loop, step
from omi_sim.engine.state import Arena, State
from omi_sim.game.view import RulesView
from omi_sim.native.compiling import Compiled
from omi_sim.native.fusing import Constants, can_inline, fuse
from omi_sim.native.kernels import EntryPoint
from omi_sim.records import offset_of

_MOST_INLINED = 6
_RULES = offset_of(Arena, "state") + offset_of(State, "rules")


@EntryPoint
def any_hand(arena: Arena) -> int:
    """Deals from a shuffle of all 52 cards, and plays the hand."""
    step.shorten_deck(arena.state)
    step.deal(arena.state)
    loop.play_hand(arena)
    return 0


def fused_hand(rules: RulesView, bots: Sequence[Compiled]) -> int:
    """The address of `any_hand` made for these rules and entries alone. It plays the same cards."""
    distinct = {bot.address: bot for bot in bots}
    inlined = list(filter(can_inline, distinct.values())) * (len(distinct) <= _MOST_INLINED)
    constants = Constants(_RULES, (*rules[:-1], *rules.card_points))
    return fuse(any_hand.load(), inlined, len(inlined) == len(distinct), constants)
