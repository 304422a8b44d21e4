"""Compiles a bot into an entry: a function from a view to a card, which the engine calls."""

import random

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine.view import seat_data_of
from omi_sim.game.rng import subkey
from omi_sim.game.view import View
from omi_sim.native.calls import as_integer, unpack_parameters
from omi_sim.native.compiling import Compiled, compile_cached
from omi_sim.native.kernels import compile_entry_point
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.cloning import Clone
from omi_sim.plugins.compile_errors import explain_compile_error
from omi_sim.plugins.decorator import Parameter


@inlined
def seed_global_random(view: View) -> None:
    """Seeds `random` and `np.random` from the seat's stream, so that bots that use them repeat."""
    seed = subkey(view.stream[0], 0) & 0xFFFFFFFF
    random.seed(seed)
    np.random.seed(seed)


def _build_entry(clone: Clone, examples: tuple[Parameter, ...], identity: str) -> Compiled:
    choose_card, uses_global_random = clone.function, clone.uses_global_random

    def entry(view: View) -> int:
        seat_data = seat_data_of(view)
        if uses_global_random and seat_data.fresh:
            seat_data.fresh = 0
            seed_global_random(view)
        return as_integer(choose_card(view, *unpack_parameters(seat_data.parameters, examples)))

    entry.__qualname__ = f"entry_{identity}"
    clone.compile_declared_signatures()
    return compile_entry_point(entry)


def compile_entry(bot: Bot, clone: Clone) -> Compiled:
    """The bot's machine code, from the cache if neither it nor omi-sim has changed."""
    examples = tuple(type(value)() for value in bot.parameters.values())
    identity = clone.digest + "".join(type(example).__name__[0] for example in examples)

    def build() -> Compiled:
        try:
            return _build_entry(clone, examples, identity)
        except Exception as error:
            raise explain_compile_error(bot.label, clone.original, clone.codes, error) from None

    return compile_cached(identity, f"bot {bot.name}", build)
