"""Makes and inspects numba's function objects (dispatchers), ours and those from `@njit`."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any, NamedTuple, cast

import numba
from numba import types
from numba.core import ir
from numba.core.dispatcher import Dispatcher
from numba.core.ir import Loc

from omi_sim.compilable import AnyFunction
from omi_sim.native.settings import NO_WRAPPERS


class Jitted(NamedTuple):
    """This holds what was given to `@njit`. If `signatures` is set, no others are accepted."""

    function: FunctionType
    signatures: Sequence[object] | None
    options: dict[str, object]


def take_apart(value: object) -> Jitted | None:
    """Returns what was given to numba's decorator, or None if that did not make this value."""
    if not isinstance(value, Dispatcher):
        return None
    signatures = None if value._can_compile else value.nopython_signatures
    return Jitted(value.py_func, signatures, value.targetoptions | {"locals": dict(value.locals)})


def put_together(jitted: Jitted) -> AnyFunction:
    """Rebuilds a numba function from the result of `take_apart`."""
    return cast(AnyFunction, numba.jit(jitted.signatures, **jitted.options)(jitted.function))


def checked_helper(function: FunctionType, options: dict[str, object]) -> Callable[..., int]:
    """Returns a numba function that checks its indices and that only compiled code can call.

    Call this inside `with our_settings()`.
    """
    helper = numba.njit(boundscheck=True, **NO_WRAPPERS, **options)(function)
    return cast(Callable[..., int], helper)


def hold_to(helper: Any, signatures: Sequence[object]) -> None:
    """Compiles a `checked_helper` for these signatures, and lets it take no others."""
    for signature in signatures:
        helper.compile(signature)
    helper.disable_compile()


def is_numba_type(value: object) -> bool:
    """Returns whether the value is one of numba's types, such as `numba.int64`."""
    return isinstance(value, types.Type)


def is_vectorised(value: object) -> bool:
    """Returns whether `@numba.vectorize` made this value."""
    return isinstance(value, numba.np.ufunc.dufunc.DUFunc)


def lines_being_compiled(error: BaseException) -> list[tuple[str, int]]:
    """Returns the files and lines that numba was compiling when a chain of errors began."""
    while error.__context__ is not None:
        error = error.__context__
    holders = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    places = [getattr(holder, "loc", None) for holder in [error, *reversed(holders)]]
    return [(place.filename, place.line) for place in places if isinstance(place, Loc)]


class _Function:
    """This tracks which variables of one compiled function refer to a view's memory."""

    def __init__(self, helper: Any, result: Any) -> None:
        self.helper, self.typemap = helper, result.type_annotation.typemap
        self.steps = [x for block in result.type_annotation.blocks.values() for x in block.body]
        self.memories: set[str] = set()

    def _is_memory(self, value: Any, passed: set[tuple[Any, str]]) -> bool:
        if isinstance(value, ir.Arg):
            return (self.helper, value.name) in passed
        if isinstance(value, ir.Var):
            return value.name in self.memories
        operation = getattr(value, "op", "")
        if operation == "getattr":
            return bool(value.attr == "memory" and self.typemap[value.value.name].name == "View")
        return operation in ("getitem", "static_getitem") and self._is_memory(value.value, passed)

    def follow(self, passed: set[tuple[Any, str]]) -> None:
        """Makes one pass over the function's assignments and calls, to find more such variables.

        `passed` collects the helpers' arguments that are given a view's memory.
        """
        for step in (each for each in self.steps if isinstance(each, ir.Assign)):
            if self._is_memory(step.value, passed):
                self.memories.add(step.target.name)
            if getattr(step.value, "op", "") == "call":
                passed.update(self._passed_in(step.value))

    def _passed_in(self, call: Any) -> Iterator[tuple[Any, str]]:
        if isinstance(callee := self.typemap[call.func.name], types.Dispatcher):
            names = callee.dispatcher.py_func.__code__.co_varnames
            for name, value in (*zip(names, call.args, strict=False), *call.kws):
                if value.name in self.memories:
                    yield callee.dispatcher, name

    def float_stores(self) -> Iterator[tuple[str, int]]:
        for step in self.steps:
            is_store = isinstance(step, ir.SetItem | ir.StaticSetItem)
            if is_store and step.target.name in self.memories:
                kind = self.typemap[step.value.name]
                if isinstance(getattr(kind, "dtype", kind), types.Float):
                    yield step.loc.filename, step.loc.line


def floats_stored_in_memory(helpers: Iterable[Any]) -> tuple[tuple[str, int], ...]:
    """Returns the file and line of each such store, in functions that have just been compiled."""
    functions = [_Function(each, result) for each in helpers for result in each.overloads.values()]
    passed: set[tuple[Any, str]] = set()
    found_before, found = -1, 0
    while found > found_before:  # until a pass finds no more variables or arguments
        for function in functions:
            function.follow(passed)
        found_before, found = found, len(passed) + sum(len(each.memories) for each in functions)
    return tuple(sorted({place for each in functions for place in each.float_stores()}))
