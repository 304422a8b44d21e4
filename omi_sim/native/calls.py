"""Defines intrinsics that pass parameters, answers and memory between the engine and a plugin."""

import struct
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed

from omi_sim.native.compiling import intrinsic
from omi_sim.native.helpers import Helper
from omi_sim.records import dtype_of

_WORD = ir.IntType(64)


class ReturnTypeError(Exception):
    """Compiled code returned something other than an integer. The argument names its type."""


def pack_parameters(values: Iterable[float]) -> np.ndarray:
    """Packs parameters into eight bytes each, to be read at run time without compiling again."""
    packed = (struct.pack("d" if isinstance(v, float) else "q", v) for v in values)
    return np.frombuffer(b"".join(packed), np.int64)


def _unpack_parameters(_: Any, address: Any, examples: Any) -> Any:
    """Reads back what `pack_parameters` wrote, as a tuple with the types of `examples`."""
    kinds = types.Tuple([types.unliteral(kind) for kind in examples])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = builder.inttoptr(values[0], _WORD.as_pointer())
        parameters = []
        for index, kind in enumerate(kinds):
            word = builder.load(cgutils.gep(builder, words, index))
            if kind == types.float64:
                parameters.append(builder.bitcast(word, ir.DoubleType()))
            else:
                parameters.append(context.cast(builder, word, types.int64, kind))
        return context.make_tuple(builder, kinds, parameters)

    return kinds(types.int64, examples), emit


def _integer_from(context: Any, builder: Any, kind: Any, value: Any, allowed: Any) -> Any:
    """Emits code that raises unless a value has an `allowed` type, and converts it to int64.

    Without this check, numba would silently turn 3.7 or True into an integer.
    """

    def refuse_if(condition: Any, what: str) -> None:
        with cgutils.if_unlikely(builder, condition):
            context.call_conv.return_user_exc(builder, ReturnTypeError, (what,))

    if isinstance(kind, types.Optional):
        optional = context.make_helper(builder, kind, value)
        refuse_if(builder.not_(cgutils.as_bool_bit(builder, optional.valid)), "none")
        kind, value = kind.type, optional.data
    if isinstance(kind, types.Array) and kind.ndim == 0:
        data = context.make_array(kind)(context, builder, value).data
        kind, value = kind.dtype, context.unpack_value(builder, kind.dtype, data)
    if isinstance(kind, allowed):
        return context.cast(builder, value, kind, types.int64)
    refuse_if(cgutils.true_bit, str(types.unliteral(kind)))
    return context.get_constant(types.int64, -1)


def _as_integer(_: Any, returned: Any) -> Any:
    """Returns a plugin's answer as an integer, or raises ReturnTypeError."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _integer_from(context, builder, returned, values[0], types.Integer)

    return types.int64(returned), emit


def _as_two_integers(_: Any, returned: Any) -> Any:
    """Returns a metric's answer as two integers. The second defaults to 1. True counts as 1."""
    pair = types.UniTuple(types.int64, 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        items = [(returned, values[0]), (types.int64, _WORD(1))]
        if isinstance(returned, types.BaseTuple) and len(returned) == 2:
            items = list(zip(returned, cgutils.unpack_tuple(builder, values[0]), strict=True))
        allowed = types.Integer, types.Boolean
        integers = [_integer_from(context, builder, *item, allowed) for item in items]
        return context.make_tuple(builder, pair, integers)

    return pair(returned), emit


def _read_only(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return impl_ret_borrowed(context, builder, signature.return_type, values[0])

    return array.copy(readonly=True)(array), emit


def _present(_: Any, maybe: Any) -> Any:
    """Narrows an optional value, which must no longer be None, to the type that it holds."""
    if not isinstance(maybe, types.Optional):
        return None  # numba asks again when it has seen all that is assigned

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = context.cast(builder, values[0], maybe, maybe.type)
        return impl_ret_borrowed(context, builder, maybe.type, value)

    return maybe.type(maybe), emit


def address_of(array: object) -> int:
    """Returns the address of a NumPy array's first item."""
    return np.asarray(array).ctypes.data


def record_finder(record: type) -> Callable[[int], Any]:
    """Returns a function with which compiled code gets the record at an address."""
    kind = numba.from_dtype(dtype_of(record))

    def record_at(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return builder.inttoptr(values[0], context.get_value_type(kind))

        return kind(types.int64), emit

    return intrinsic(record_at)


def calling_each(functions: Sequence[Callable[[Any], int]]) -> Callable[[Any], tuple[int, ...]]:
    """Returns a function with which compiled code gets all these functions' answers, as a tuple.

    Compiled code cannot loop over a list of functions.
    """
    helpers, answers = list(map(Helper, functions)), types.UniTuple(types.int64, len(functions))

    def call_each(_: Any, argument: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            numbers = [x.emit_integer(context, builder, argument, values[0]) for x in helpers]
            return context.make_tuple(builder, answers, numbers)

        return answers(argument), emit

    return intrinsic(call_each)


def _copy_bytes(_: Any, to: Any, source: Any, size: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers = (builder.inttoptr(address, cgutils.voidptr_t) for address in values[:2])
        cgutils.raw_memcpy(builder, *pointers, values[2], 1)

    return types.void(types.int64, types.int64, types.int64), emit


copy_bytes: Callable[[int, int, int], None] = intrinsic(_copy_bytes)
unpack_parameters: Callable[[int, tuple[float, ...]], tuple[float, ...]] = intrinsic(
    _unpack_parameters
)
as_integer: Callable[[object], int] = intrinsic(_as_integer)
as_two_integers: Callable[[object], tuple[int, int]] = intrinsic(_as_two_integers)
present: Callable[[object], object] = intrinsic(_present)
read_only: Callable[[np.ndarray], np.ndarray] = intrinsic(_read_only)
