"""Compiles a bot into an entry: a function from a view to a card, which the engine calls."""

import random
import struct
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaWarning

from omi_sim.engine import helpers as helpers
from omi_sim.engine.view import VIEW_TYPE, behind
from omi_sim.game.rng import subkey
from omi_sim.game.view import View
from omi_sim.native.compiling import compile_cached, compile_function, inlined, intrinsic
from omi_sim.plugins.bot import Bot
from omi_sim.plugins.cloning import Clone
from omi_sim.plugins.compile_errors import explain_compile_error
from omi_sim.plugins.decorator import Parameter


class ReturnTypeError(Exception):
    """A compiled bot returned something other than an integer. The argument names its type."""


@inlined
def seed_global_random(view: View) -> None:
    """Seeds `random` and `np.random` from the seat's stream, so that bots that use them repeat."""
    seed = subkey(view.stream[0], 0) & 0xFFFFFFFF
    random.seed(seed)
    np.random.seed(seed)


def pack_parameters(values: Iterable[Parameter]) -> np.ndarray:
    """Parameters are run-time data, eight bytes each, so that a new value needs no compiling."""
    packed = (struct.pack("d" if isinstance(v, float) else "q", v) for v in values)
    return np.frombuffer(b"".join(packed), np.int64)


@intrinsic
def _unpack_parameters(_: Any, address: Any, examples: Any) -> Any:
    """Reads back what `pack_parameters` wrote, as a tuple with the types of `examples`."""
    kinds = types.Tuple([types.unliteral(kind) for kind in examples])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.inttoptr(values[0], ir.IntType(64).as_pointer())
        parameters = []
        for index, kind in enumerate(kinds):
            word = builder.load(cgutils.gep(builder, words, index))
            if kind == types.float64:
                parameters.append(builder.bitcast(word, ir.DoubleType()))
            else:
                parameters.append(context.cast(builder, word, types.int64, kind))
        return context.make_tuple(builder, kinds, parameters)

    return kinds(types.int64, examples), emit


@intrinsic
def as_card(_: Any, returned: Any) -> Any:
    """The integer that a bot returned. Left alone, numba would turn 3.7 or True into a card."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind, value = returned, values[0]

        def refuse_if(condition: Any, what: str) -> None:
            with cgutils.if_unlikely(builder, condition):
                context.call_conv.return_user_exc(builder, ReturnTypeError, (what,))

        if isinstance(kind, types.Optional):
            optional = context.make_helper(builder, kind, value)
            refuse_if(builder.not_(cgutils.as_bool_bit(builder, optional.valid)), "none")
            kind, value = kind.type, optional.data
        if isinstance(kind, types.Integer):
            return context.cast(builder, value, kind, types.int64)
        refuse_if(cgutils.true_bit, str(types.unliteral(kind)))
        return context.get_constant(types.int64, -1)

    return types.int64(returned), emit


def _build_entry(clone: Clone, examples: tuple[Parameter, ...], identity: str) -> Any:
    choose_card, uses_global_random = clone.dispatcher, clone.uses_global_random

    def entry(view: View) -> Any:
        _, mind = behind(view)
        if uses_global_random and mind.fresh:
            mind.fresh = 0
            seed_global_random(view)
        return as_card(choose_card(view, *_unpack_parameters(mind.parameters, examples)))

    entry.__qualname__ = f"entry_{identity}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NumbaWarning)
        clone.compile_declared_signatures()
        signature = types.int64(VIEW_TYPE)
        return compile_function(entry, signature, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def compile_entry(bot: Bot, function: Any, clone: Clone) -> Any:
    """numba's compile result for the bot, from the cache if neither it nor omi-sim has changed."""
    examples = tuple(type(value)() for value in bot.parameters.values())
    identity = clone.digest + "".join(type(example).__name__[0] for example in examples)

    def build() -> Any:
        try:
            return _build_entry(clone, examples, identity)
        except Exception as error:
            raise explain_compile_error(bot.label, function, clone.codes, error) from None

    return compile_cached(identity, f"bot {bot.name}", build)
