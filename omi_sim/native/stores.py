"""Finds where compiled code stores a float in `view.memory`, from the types that numba gave it."""

from collections.abc import Iterable, Iterator
from typing import Any

from numba import types
from numba.core import ir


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
            if (
                isinstance(step, ir.SetItem | ir.StaticSetItem)
                and step.target.name in self.memories
            ):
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
