"""Compiles a bot into an entry: a function from a view to a card, which the engine calls."""

from omi_sim.engine.generators import seed_as_in_format_1, take_generators
from omi_sim.engine.view import seat_data_of
from omi_sim.game.view import View
from omi_sim.native.calls import as_integer, unpack_parameters
from omi_sim.native.compiling import Compiled, compile_cached
from omi_sim.native.kernels import compile_entry_point
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.compiling.cloning import Clone
from omi_sim.plugins.compiling.errors import explain_compile_error
from omi_sim.plugins.decorator import Parameter


def _build_entry(clone: Clone, examples: tuple[Parameter, ...], identity: str) -> Compiled:
    choose_card, uses_global_random = clone.function, clone.uses_global_random

    def entry(view: View) -> int:
        seat_data = seat_data_of(view)
        if uses_global_random:
            take_generators(view)
            if seat_data.fresh and not seat_data.generators:
                seed_as_in_format_1(view)
            seat_data.fresh = 0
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
