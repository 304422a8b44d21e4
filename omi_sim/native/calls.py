"""Calls to code that is known only at run time, so that one cached engine serves every bot."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from omi_sim.native.compiling import intrinsic

_WORD = ir.IntType(64)


@intrinsic
def call_by_address(_: Any, address: Any, argument: Any) -> Any:
    """Calls a numba function of one argument. Unlike a `cfunc`'s, its exceptions come up."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        function_type = convention.get_function_type(types.int64, [argument])
        function = builder.inttoptr(values[0], function_type.as_pointer())
        status, result = convention.call_function(
            builder, function, types.int64, [argument], values[1:]
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, argument), emit


@intrinsic
def call_back(_: Any, address: Any, argument: Any) -> Any:
    """Calls a C function from int64 to int64, such as a ctypes callback."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], ir.FunctionType(_WORD, [_WORD]).as_pointer())
        return builder.call(function, values[1:])

    return types.int64(types.int64, types.int64), emit
