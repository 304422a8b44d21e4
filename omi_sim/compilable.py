"""Marks plain functions that compiled code may call, without importing numba.

So the rules and the card helpers are written once, run both ways, and stay cheap to import.
`native/compiling.py` hands the marked functions to numba when it is loaded.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

AnyFunction = Callable[..., object]
Function = TypeVar("Function", bound=AnyFunction)
Style = Literal["inlined", "shared", "for_bots", "spliced"]  # "spliced" can return a record


class Mark(NamedTuple):
    """Compiled calls of `function` run `body`."""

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
    """Calls an entry that is known only at run time, so that one cached engine serves every plugin.

    `native/bits.py` gives it its meaning in compiled code. The entry's exceptions come up.
    """
    raise NotImplementedError("only compiled code can call by address")


def inlined(function: Function) -> Function:
    """For an engine function. Compiled callers get its body in place of a call."""
    _receive(Mark(function, function, "inlined"))
    return function


def shared(function: Function) -> Function:
    """Like `inlined`, for a function so large that callers had better share one copy."""
    _receive(Mark(function, function, "shared"))
    return function


def for_bots(function: Function) -> Function:
    """Like `inlined`, for a function that allocates or takes arrays from a bot."""
    _receive(Mark(function, function, "for_bots"))
    return function


def compiled_as(twin: AnyFunction, style: Style = "inlined") -> Callable[[Function], Function]:
    """Gives compiled callers of a plain function the body of `twin` instead."""

    def mark(function: Function) -> Function:
        _receive(Mark(function, twin, style))
        return function

    return mark
