"""Defines kernels: compiled functions that Python calls. Their annotations are their signatures."""

import inspect
import typing
from collections.abc import Callable
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba import types

from omi_sim.native.compiling import (
    ENGINE_OPTIONS,
    NO_WRAPPERS,
    Compiled,
    compile_cached,
    compile_function,
)
from omi_sim.records import Records, dtype_of
from omi_sim.version import source_digest

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# Maps a Python class to numba's type for it. Each `Window` adds an entry.
NUMBA_TYPES: dict[type, Any] = {int: types.int64, float: types.float64}


def _hints(annotated: object) -> dict[str, object]:
    return typing.get_type_hints(annotated, localns={"np": np}, include_extras=True)


def _numba_type(hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        _, dimensions, item, *_ = (*arguments, "int64")
        return types.Array(getattr(types, item), dimensions, "C")
    if origin is Records:
        return types.Array(numba.from_dtype(dtype_of(arguments[0])), 1, "C")
    if hint in NUMBA_TYPES:
        return NUMBA_TYPES[hint]
    if not issubclass(hint, tuple):
        return numba.from_dtype(dtype_of(hint))
    fields = _hints(hint)  # the hint is a NamedTuple
    return types.BaseTuple.from_types(list(map(_numba_type, fields.values())), hint)


def argument_types(function: Callable[..., object]) -> tuple[Any, ...]:
    """Returns numba's types for a function's annotated arguments."""
    hints = _hints(function)
    return tuple(_numba_type(hints[name]) for name in inspect.signature(function).parameters)


def compile_entry_point(function: Callable[..., int], **options: object) -> Compiled:
    """Compiles a function that only `call_by_address` will call."""
    signature = types.int64(*argument_types(function))
    return compile_function(function, signature, **NO_WRAPPERS | options)


class Kernel(Generic[Arguments, Returned]):
    """This decorator compiles a function, or loads it from the cache, on first use.

    Arguments are not checked against the annotations: callers pass exactly those types.
    """

    def __init__(self, function: Callable[Arguments, Returned]) -> None:
        self.function = function
        self._compiled: Compiled | None = None

    def _build(self) -> Compiled:
        signature = argument_types(self.function)
        return compile_function(self.function, signature, nogil=True, **ENGINE_OPTIONS)

    def load(self) -> Compiled:
        """Returns the machine code, and compiles it first if needed."""
        if self._compiled is None:
            module = self.function.__module__
            identity = f"{module}.{self.function.__qualname__} {source_digest(module, __name__)}"
            self._compiled = compile_cached(identity, "the engine", self._build)
        return self._compiled

    def __call__(self, *arguments: Arguments.args, **_: Arguments.kwargs) -> Returned:
        return cast(Returned, self.load().result.entry_point(*arguments))


class EntryPoint(Kernel[Arguments, int]):
    """An entry point is a kernel that only compiled code calls, by its address."""

    def _build(self) -> Compiled:
        return compile_entry_point(self.function, **ENGINE_OPTIONS)
