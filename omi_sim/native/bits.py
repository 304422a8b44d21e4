"""Implements `omi_sim.bits`, `cards.each` and `call_by_address` as machine instructions.

Importing this module registers the implementations with numba.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, imputils, registry
from numba.core.typing import templates
from numba.extending import lower_builtin, models, register_model, type_callable

from omi_sim import bits, cards, compilable

_WORD = ir.IntType(64)
_DEFINED_FOR_ZERO = ir.Constant(ir.IntType(1), 0)

Emitter = Callable[..., Any]


def _word(number: int) -> Any:
    return ir.Constant(_WORD, number)


def add_typing(function: Callable[..., Any], generic: Callable[..., Any]) -> None:
    """Makes numba ask `generic` for the signature of each compiled call of `function`."""
    members = {"key": staticmethod(function), "generic": generic}
    template = type(function.__name__, (templates.AbstractTemplate,), members)
    templates.infer_global(function, types.Function(template))


def _declare(function: Callable[..., Any], result: Any) -> Any:
    """Lets compiled code call `function` with integers, which arrive as int64."""
    arguments = [types.int64] * len(inspect.signature(function).parameters)

    def generic(self: Any, given: Any, keywords: Any) -> Any:
        whole = all(isinstance(kind, types.Integer | types.Boolean) for kind in given)
        return result(*arguments) if whole and len(given) == len(arguments) else None

    add_typing(function, generic)
    return lower_builtin(function, *arguments)


def _instruction(
    function: Callable[..., int], result: Any = types.int64
) -> Callable[[Emitter], Emitter]:
    def install(emit: Emitter) -> Emitter:
        _declare(function, result)(lambda _, builder, __, words: emit(builder, *words))
        return emit

    return install


@_instruction(bits.as_word)
@_instruction(bits.wrap)
@_instruction(bits.slot, types.uint64)
def _unchanged(builder: Any, word: Any) -> Any:
    return word


@_instruction(bits.shift_right)
def _shift_right(builder: Any, word: Any, places: Any) -> Any:
    return builder.lshr(word, places)


@_instruction(bits.multiply_high)
def _multiply_high(builder: Any, left: Any, right: Any) -> Any:
    wide = ir.IntType(128)
    product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
    return builder.trunc(builder.lshr(product, ir.Constant(wide, 64)), _WORD)


@_instruction(bits.count_bits)
def _count_bits(builder: Any, word: Any) -> Any:
    return builder.ctpop(word)


@_instruction(bits.lowest_bit)
def _lowest_bit(builder: Any, word: Any) -> Any:
    return builder.cttz(word, _DEFINED_FOR_ZERO)


@_instruction(bits.highest_bit)
def _highest_bit(builder: Any, word: Any) -> Any:
    return builder.sub(_word(63), builder.ctlz(word, _DEFINED_FOR_ZERO))


@_instruction(bits.choose)
def _choose(builder: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    choice = builder.select(builder.icmp_signed("!=", condition, _word(0)), if_true, if_false)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


@_instruction(bits.unlikely)
def _unlikely(builder: Any, condition: Any) -> Any:
    signature = ir.FunctionType(_WORD, [_WORD, _WORD])
    expect = cgutils.get_or_insert_function(builder.module, signature, "llvm.expect.i64")
    return builder.call(expect, [condition, _word(0)])


def has_fast_pdep() -> bool:
    """Tells whether BMI2's `pdep` (bit deposit) is fast. AMD ran it in microcode before Zen 3."""
    _, processor, features = registry.cpu_target.target_context.codegen().magic_tuple()
    return "+bmi2" in features and processor not in ("bdver4", "znver1", "znver2")


@_instruction(bits.nth_bit)
def _nth_bit(builder: Any, word: Any, n: Any) -> Any:
    if not has_fast_pdep():
        return _portable_nth_bit(builder, word, n)
    deposit = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_WORD, [_WORD, _WORD]), "llvm.x86.bmi.pdep.64"
    )
    return _lowest_bit(builder, builder.call(deposit, [builder.shl(_word(1), n), word]))


def _clear_lowest(builder: Any, word: Any) -> Any:
    return builder.and_(word, builder.sub(word, _word(1)))


def _portable_nth_bit(builder: Any, word: Any, n: Any) -> Any:
    """Emits code that clears the lowest set bit n times, and returns the index of the next one.

    It stores the first eight results and picks one by index. So the usual case, n below 8, has no
    loop whose length the processor must predict.
    """
    with builder.goto_entry_block():
        cleared = builder.alloca(_WORD, size=8)
        remaining = builder.alloca(_WORD)
    builder.store(word, remaining)

    with (
        builder.if_then(builder.icmp_unsigned(">", n, _word(7)), likely=False),
        cgutils.for_range(builder, builder.and_(n, _word(~7))),
    ):
        builder.store(_clear_lowest(builder, builder.load(remaining)), remaining)
    word = builder.load(remaining)
    for index in range(8):
        builder.store(word, builder.gep(cleared, [_word(index)]))
        word = _clear_lowest(builder, word)
    return _lowest_bit(builder, builder.load(builder.gep(cleared, [builder.and_(n, _word(7))])))


def _can_compress_bytes() -> bool:
    """Tells whether one instruction, of AVX-512, can drop some bytes from a vector."""
    return "+avx512vbmi2" in registry.cpu_target.target_context.codegen().magic_tuple()[2]


add_typing(bits.keep_members, lambda _, given, __: types.none(given[0], types.int64))


@lower_builtin(bits.keep_members, types.NestedArray, types.int64)  # type: ignore[untyped-decorator]
def _keep_members(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    if not _can_compress_bytes():
        return context.compile_internal(builder, bits.keep_members, signature, values)
    kind, (array, word) = signature.args[0], values
    flags, octets, places, words = (
        ir.VectorType(ir.IntType(width), kind.nitems) for width in (1, 8, 32, 64)
    )
    data = context.make_array(kind)(context, builder, array).data
    address = builder.bitcast(data, octets.as_pointer())
    numbers = builder.load(address, align=1)
    in_first_place = builder.insert_element(words(None), word, _word(0))
    copies = builder.shuffle_vector(in_first_place, in_first_place, places(None))
    are_members = builder.trunc(builder.lshr(copies, builder.zext(numbers, words)), flags)
    compress = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(octets, [octets, flags, octets]),
        f"llvm.experimental.vector.compress.v{kind.nitems}i8",
    )
    builder.store(builder.call(compress, [numbers, are_members, numbers]), address, align=1)
    return context.get_dummy_value()


class BitIterator(types.SimpleIteratorType):  # type: ignore[misc]
    """This is numba's type for `cards.each`: a pointer to the remaining bits, on the stack."""

    def __init__(self) -> None:
        super().__init__("each", types.int64)


@register_model(BitIterator)
class _BitIteratorModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, [("remaining", types.EphemeralPointer(types.int64))])


def _each_among(mask: int, context: Any, builder: Any, signature: Any, words: Any) -> Any:
    iterator = context.make_helper(builder, signature.return_type)
    members = builder.and_(words[0], _word(mask))
    iterator.remaining = cgutils.alloca_once_value(builder, members)
    return iterator._getvalue()


def _next_bit(context: Any, builder: Any, signature: Any, iterators: Any, result: Any) -> None:
    remaining = context.make_helper(builder, signature.args[0], iterators[0]).remaining
    word = builder.load(remaining)
    result.set_valid(builder.icmp_signed("!=", word, _word(0)))
    result.yield_(_lowest_bit(builder, word))
    builder.store(_clear_lowest(builder, word), remaining)


for _loop, _mask in (
    (cards.each, cards.ALL_CARDS),
    (cards.each_call, cards.CALLS),
    (cards.each_move, cards.ALL_CARDS | cards.CALLS),
):
    _declare(_loop, BitIterator())(functools.partial(_each_among, _mask))
lower_builtin("iternext", BitIterator)(
    imputils.iternext_impl(imputils.RefType.UNTRACKED)(_next_bit)
)


def call_function(context: Any, builder: Any, function: Any, signature: Any, values: Any) -> Any:
    """Emits a call of compiled code, which passes on any exception."""
    convention, kinds = context.call_conv, (signature.return_type, signature.args)
    status, result = convention.call_function(builder, function, *kinds, values)
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


@type_callable(compilable.call_by_address)  # type: ignore[untyped-decorator]
def _type_call_by_address(_: Any) -> Any:
    return lambda address, argument: types.int64


@lower_builtin(compilable.call_by_address, types.Integer, types.Any)  # type: ignore[untyped-decorator]
def _call_by_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    called = types.int64(*signature.args[1:])
    kind = context.call_conv.get_function_type(called.return_type, called.args)
    function = builder.inttoptr(values[0], kind.as_pointer())
    return call_function(context, builder, function, called, values[1:])
