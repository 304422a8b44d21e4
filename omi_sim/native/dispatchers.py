"""Makes numba's function objects (dispatchers), and reads those that users made with `@njit`."""

import traceback
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, cast

import numba
from numba.core.dispatcher import Dispatcher
from numba.core.ir import Loc

from omi_sim.compilable import AnyFunction
from omi_sim.native.compiling import NO_WRAPPERS, our_settings


class Jitted(NamedTuple):
    """This holds what was given to `@njit`. If `signatures` is set, no others are accepted."""

    function: types.FunctionType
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


def checked_helper(function: types.FunctionType, options: dict[str, object]) -> Callable[..., int]:
    """Returns a numba function that checks its indices and that only compiled code can call."""
    with our_settings():
        helper = numba.njit(boundscheck=True, **NO_WRAPPERS, **options)(function)
    return cast(Callable[..., int], helper)


def hold_to(helper: Any, signatures: Sequence[object]) -> None:
    """Compiles a `checked_helper` for these signatures, and lets it take no others."""
    for signature in signatures:
        helper.compile(signature)
    helper.disable_compile()


def is_numba_type(value: object) -> bool:
    """Returns whether the value is one of numba's types, such as `numba.int64`."""
    return isinstance(value, numba.types.Type)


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
