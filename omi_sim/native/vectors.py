"""Implements `omi_sim.vectors` with LLVM vectors. Importing this registers them with numba.

numba leaves such short loops scalar. LLVM splits these vectors to fit any processor's registers.
No row number is checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model

from omi_sim import vectors
from omi_sim.native.bits import Emitter, add_typing
from omi_sim.vectors import WIDTH

_INT32 = ir.IntType(32)


class WideType(types.Type):  # type: ignore[misc]
    """This is numba's type for a vector of WIDTH numbers of one type."""

    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"{item} x {WIDTH}")


@register_model(WideType)
class _WideModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        item = manager.lookup(kind.item).get_value_type()
        super().__init__(manager, kind, ir.VectorType(item, WIDTH))


_FLOATS, _INTEGERS = WideType(types.float32), WideType(types.int16)
_BY_ITEM_OF_ROWS = {types.float32: _FLOATS, types.int8: _INTEGERS}


class _Call:
    """This holds what an emitter needs to know about the call that it is compiling."""

    def __init__(self, context: Any, builder: Any, signature: Any) -> None:
        self.context, self.builder, self.types = context, builder, signature.args

    def array(self, place: int, value: Any) -> Any:
        return self.context.make_array(self.types[place])(self.context, self.builder, value)

    def row_address(self, matrix: Any, row: Any) -> Any:
        """Returns the address of a row. `matrix` must be the call's first argument."""
        data = self.array(0, matrix).data
        start = self.builder.gep(data, [self.builder.mul(row, row.type(WIDTH))], inbounds=True)
        item = self.context.get_data_type(self.types[0].dtype)
        return self.builder.bitcast(start, ir.VectorType(item, WIDTH).as_pointer())

    def numbers(self, rows: Any) -> list[Any]:
        """Returns the row numbers in the call's second argument: a tuple or a fixed-size array."""
        if isinstance(self.types[1], types.BaseTuple):
            return list(cgutils.unpack_tuple(self.builder, rows))
        data = self.array(1, rows).data
        places = range(self.types[1].nitems)
        return [self.builder.load(self.builder.gep(data, [_INT32(place)])) for place in places]

    def add(self, left: Any, right: Any) -> Any:
        return (self.builder.fadd if _holds_floats(left) else self.builder.add)(left, right)


def _holds_floats(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.FloatType)


def _operation(
    function: Callable[..., object], result: Callable[..., Any], *arguments: Any
) -> Callable[[Emitter], Emitter]:
    """Returns a decorator that registers an emitter as the compiled form of `function`.

    `arguments` are classes of numba types. `result` maps the arguments' types to the result's.
    """

    def generic(self: Any, given: Any, keywords: Any) -> Any:
        given = tuple(map(types.unliteral, given))
        fits = len(given) == len(arguments) and all(map(isinstance, given, arguments))
        return result(*given)(*given) if fits else None

    def install(emit: Emitter) -> Emitter:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(_Call(context, builder, signature), *values)

        add_typing(function, generic)
        lower_builtin(function, *arguments)(lower)
        return emit

    return install


def _of_rows(matrix: Any, *_: Any) -> Any:
    return _BY_ITEM_OF_ROWS[matrix.dtype]


def _like_the_first(vector: Any, *_: Any) -> Any:
    return vector


def _nothing(*_: Any) -> Any:
    return types.none


@_operation(vectors.row_of, _of_rows, types.Array, types.Integer)
def _row_of(call: _Call, matrix: Any, row: Any) -> Any:
    loaded = call.builder.load(call.row_address(matrix, row), align=1)
    if _holds_floats(loaded):
        return loaded
    return call.builder.sext(loaded, call.context.get_value_type(_INTEGERS))


@_operation(vectors.set_row, _nothing, types.Array, types.Integer, WideType)
def _set_row(call: _Call, matrix: Any, row: Any, vector: Any) -> None:
    call.builder.store(vector, call.row_address(matrix, row), align=1)


@_operation(vectors.sum_rows, _of_rows, types.Array, types.NestedArray)
@_operation(vectors.sum_rows, _of_rows, types.Array, types.UniTuple)
def _sum_rows(call: _Call, matrix: Any, rows: Any) -> Any:
    total, *others = (_row_of(call, matrix, row) for row in call.numbers(rows))
    for other in others:
        total = call.add(total, other)
    return total


@_operation(vectors.add_to_rows, _nothing, types.Array, types.NestedArray, WideType)
@_operation(vectors.add_to_rows, _nothing, types.Array, types.UniTuple, WideType)
def _add_to_rows(call: _Call, matrix: Any, rows: Any, vector: Any) -> None:
    for row in call.numbers(rows):
        _set_row(call, matrix, row, call.add(_row_of(call, matrix, row), vector))


@_operation(vectors.keep_rows, _nothing, types.NestedArray, types.UniTuple)
def _keep_rows(call: _Call, kept: Any, rows: Any) -> None:
    if call.types[0].nitems != len(call.types[1]):
        raise TypeError(f"{call.types[1]} does not fill {call.types[0]}")
    for place, row in enumerate(call.numbers(rows)):
        call.builder.store(row, call.builder.gep(call.array(0, kept).data, [_INT32(place)]))


_operation(operator.add, _like_the_first, WideType, WideType)(_Call.add)


@_operation(operator.mul, _like_the_first, WideType, types.Float)
def _scale(call: _Call, vector: Any, factor: Any) -> Any:
    factor = call.context.cast(call.builder, factor, call.types[1], types.float32)
    in_first_place = call.builder.insert_element(vector, factor, _INT32(0))
    return call.builder.fmul(vector, _shuffled(call, in_first_place, [0] * WIDTH))


@_operation(vectors.where_positive, _like_the_first, WideType, WideType)
def _where_positive(call: _Call, test: Any, vector: Any) -> Any:
    zeros = ir.Constant(test.type, None)
    compare = call.builder.fcmp_ordered if _holds_floats(test) else call.builder.icmp_signed
    return call.builder.select(compare(">", test, zeros), vector, zeros)


def _shuffled(call: _Call, vector: Any, places: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(places)), places)
    return call.builder.shuffle_vector(vector, vector, mask)


def _sum_type(left: Any, _: Any) -> Any:
    return types.float32 if left == _FLOATS else types.int32


@_operation(vectors.dot, _sum_type, WideType, WideType)
def _dot(call: _Call, left: Any, right: Any) -> Any:
    if _holds_floats(left):
        terms = call.builder.fmul(left, right)
    else:
        wider = ir.VectorType(_INT32, WIDTH)
        terms = call.builder.mul(call.builder.sext(left, wider), call.builder.sext(right, wider))
    while (half := terms.type.count // 2) > 0:
        low, high = list(range(half)), list(range(half, 2 * half))
        terms = call.add(_shuffled(call, terms, low), _shuffled(call, terms, high))
    return call.builder.extract_element(terms, _INT32(0))
