"""Defines intrinsics with which compiled code calls Python functions, through Python's C API.

That takes a fraction of the time of a ctypes callback. A function or other object is given by its
`id`, and the caller keeps it alive. Each function returns an integer, or its exception passes on.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from omi_sim.native.compiling import intrinsic

# It emits new references to a function's arguments, given numba's wrapper of the C API.
_Arguments = Callable[[Any], list[Any]]


def _emit_call(context: Any, builder: Any, function: Any, arguments: _Arguments) -> Any:
    python = context.get_python_api(builder)
    gil = python.gil_ensure()
    given = arguments(python)
    returned = python.call_function_objargs(builder.inttoptr(function, python.pyobj), given)
    for argument in given:
        python.decref(argument)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, returned)):
        python.gil_release(gil)
        context.call_conv.return_exc(builder)
    answer = python.long_as_longlong(returned)
    python.decref(returned)
    python.gil_release(gil)
    return answer


def _emit_c_call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _call_python(_: Any, function: Any, argument: Any) -> Any:
    """Calls a function with an integer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _emit_call(context, builder, values[0], lambda x: [x.long_from_longlong(values[1])])

    return types.int64(types.int64, types.int64), emit


def _call_catching(_: Any, address: Any, argument: Any, handler: Any) -> Any:
    """Acts as `call_by_address`, but calls the function `handler` with any exception."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention = context.call_conv
        kind = convention.get_function_type(types.int64, [argument])
        entry = builder.inttoptr(values[0], kind.as_pointer())
        status, result = convention.call_function(
            builder, entry, types.int64, [argument], [values[1]]
        )

        def exception(python: Any) -> list[Any]:
            with builder.if_then(builder.not_(status.is_python_exc)):
                convention.raise_error(builder, python, status)
            parts = [cgutils.alloca_once(builder, python.pyobj) for _ in range(3)]
            _emit_c_call(builder, "PyErr_Fetch", ir.VoidType(), *parts)
            _emit_c_call(builder, "PyErr_NormalizeException", ir.VoidType(), *parts)
            its_type, value, traceback = map(builder.load, parts)
            python.decref(its_type)
            python.decref(traceback)
            return [value]

        answer = cgutils.alloca_once_value(builder, result)
        with cgutils.if_unlikely(builder, status.is_error):
            builder.store(_emit_call(context, builder, values[2], exception), answer)
        return builder.load(answer)

    return types.int64(types.int64, argument, types.int64), emit


def tuple_passer(length: int, bytes_at: int, size: int) -> Callable[..., int]:
    """Returns an intrinsic that calls a function with a new named tuple of this length.

    The intrinsic takes the function, a template, some numbers and an address. The new tuple is a
    copy of the template, but starts with the numbers, and has at `bytes_at` the `size` bytes that
    lie at the address.
    """

    def call_with_tuple(_: Any, function: Any, template: Any, numbers: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            def new_tuple(python: Any) -> list[Any]:
                model = builder.inttoptr(values[1], python.pyobj)
                kind, room = python.get_type(model), python.py_ssize_t(length)
                made = _emit_c_call(builder, "PyType_GenericAlloc", python.pyobj, kind, room)
                given = cgutils.unpack_tuple(builder, values[2])
                for index in range(length):
                    if index < len(given):
                        number = context.cast(builder, given[index], numbers[index], types.int64)
                        item = python.long_from_longlong(number)
                    elif index == bytes_at:
                        start = builder.inttoptr(values[3], cgutils.voidptr_t)
                        item = python.bytes_from_string_and_size(start, python.py_ssize_t(size))
                    else:
                        python.incref(item := python.tuple_getitem(model, index))
                    python.tuple_setitem(made, index, item)
                return [made]

            return _emit_call(context, builder, values[0], new_tuple)

        return types.int64(types.int64, types.int64, numbers, types.int64), emit

    return intrinsic(call_with_tuple)


call_python: Callable[[int, int], int] = intrinsic(_call_python)
call_catching: Callable[[int, object, int], int] = intrinsic(_call_catching)
