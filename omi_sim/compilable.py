"""Marks functions that compiled code may call, without importing numba.

So the rules and the card helpers are written once, run compiled or not, and are quick to import.
`native/compiling.py` hands the marked functions to numba when it is loaded.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

AnyFunction = Callable[..., object]
Function = TypeVar("Function", bound=AnyFunction)
# A "spliced" function can return a record.
Style = Literal["inlined", "shared", "precompiled", "for_bots", "spliced"]


class Mark(NamedTuple):
    """A mark says that compiled calls of `function` run `body`."""

    function: AnyFunction
    body: AnyFunction
    style: Style


_waiting: list[Mark] = []
_receive: Callable[[Mark], None] = _waiting.append


def send_marks_to(receiver: Callable[[Mark], None]) -> None:
    """Gives `receiver` the marks made so far, and all later ones."""
    global _receive
    _receive = receiver
    while _waiting:
        receiver(_waiting.pop())


def call_by_address(address: int, argument: object) -> int:
    """Calls compiled code whose address is known only at run time, and passes on its exceptions.

    This lets one cached engine serve every plugin. `native/bits.py` has the implementation.
    """
    raise NotImplementedError("only compiled code can call by address")


def inlined(function: Function) -> Function:
    """Marks an engine function whose body is copied into each compiled caller."""
    _receive(Mark(function, function, "inlined"))
    return function


def shared(function: Function) -> Function:
    """Marks an engine function that is too large to inline. Compiled callers share one copy."""
    _receive(Mark(function, function, "shared"))
    return function


def precompiled(function: Function) -> Function:
    """Marks a large engine function that is compiled once and cached, for its annotated types.

    Its callers only link to it, so a bot that uses it is quick to compile after an edit.
    """
    _receive(Mark(function, function, "precompiled"))
    return function


def for_bots(function: Function) -> Function:
    """Marks a function as `inlined` does, but lets it allocate or take arrays from a bot."""
    _receive(Mark(function, function, "for_bots"))
    return function


def compiled_as(twin: AnyFunction, style: Style = "inlined") -> Callable[[Function], Function]:
    """Returns a decorator that makes compiled callers run `twin` in place of the function."""

    def mark(function: Function) -> Function:
        _receive(Mark(function, twin, style))
        return function

    return mark
