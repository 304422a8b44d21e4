"""Turns functions into machine code, through the cache. A kernel's annotations give its types."""

import functools
import inspect
import pickle
import typing
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, NamedTuple, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import cgutils, event
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.extending import lower_builtin

from omi_sim import compilable
from omi_sim.collecting import no_collections
from omi_sim.native import bits as bits
from omi_sim.native import cache
from omi_sim.native import vectors as vectors
from omi_sim.native.deferring import is_portable
from omi_sim.native.helpers import load_code, precompiled_loaders, register_helper
from omi_sim.native.linking import Links, linking
from omi_sim.native.settings import (
    CONTEXT,
    ENGINE_OPTIONS,
    NO_WRAPPERS,
    building,
    key_for,
    our_settings,
)
from omi_sim.records import Records, dtype_of
from omi_sim.version import source_digest

# Each listener is told what is about to be compiled, because compiling takes seconds.
compile_listeners: list[Callable[[str], None]] = []


class Compiled(NamedTuple):
    """This holds a function's machine code, as numba's compile result."""

    result: Any
    cut_floats: tuple[tuple[str, int], ...] = ()  # the lines that store a float in `view.memory`
    links: Links | None = None  # its arrays are valid only while this is kept

    @property
    def symbol(self) -> str:
        """Returns the name of its function in the machine code."""
        return str(self.result.fndesc.llvm_func_name)

    @property
    def address(self) -> int:
        """Returns the address at which the code starts, for `call_by_address`."""
        return int(self.result.library.get_pointer_to_function(self.symbol))


def _register_precompiled(function: compilable.AnyFunction) -> None:
    """Makes compiled calls of the function go to its own cached code, through a symbol."""
    symbol = f"{function.__module__}.{function.__name__}.precompiled"

    @functools.cache
    def load() -> Any:
        compiled = _Precompiled(function).load()
        binding.add_symbol(symbol, compiled.address)
        return compiled.result.signature

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.call_conv.get_function_type(signature.return_type, signature.args)
        declared = cgutils.get_or_insert_function(builder.module, kind, symbol)
        return bits.call_function(context, builder, declared, signature, values)

    precompiled_loaders[symbol] = load
    bits.add_typing(function, lambda *_: load())
    lower_builtin(function, types.VarArg(types.Any))(emit)


def _register(mark: compilable.Mark) -> None:
    if mark.style == "precompiled":
        _register_precompiled(mark.function)
    else:
        register_helper(mark)


compilable.send_marks_to(_register)


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Applies numba's `intrinsic` decorator, and gives the result a type for mypy."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


_OUR_SOURCE = source_digest(__name__)
_NO_LINKS = Links("")
_loaded: dict[tuple[str, str], Compiled] = {}


def compile_cached(
    identity: str,
    subject: str,
    build: Callable[[], Compiled],
    links: Links = _NO_LINKS,
    arrays: Sequence[np.ndarray] = (),
) -> Compiled:
    """Returns the machine code for `identity`, from memory, from disk, or else from `build`."""
    with our_settings(), no_collections():
        key = key_for(_OUR_SOURCE + identity)
        if (key, links.tag) not in _loaded:
            rtsys.initialize(CONTEXT)  # the allocator, which the code may link to
            with linking(links, arrays):
                compiled = _load(key, links) or _build_and_save(key, subject, build, links)
            # Code with dynamic globals may hold a copy of an array, so its links must never go.
            is_bound = compiled.result.library.has_dynamic_globals
            _loaded[key, links.tag] = compiled._replace(links=links) if is_bound else compiled
    return _loaded[key, links.tag]._replace(links=links)


def _load(key: str, links: Links) -> Compiled | None:
    if (payload := load_code(key)) is None:
        return None
    try:
        return Compiled(CompileResult._rebuild(CONTEXT, *pickle.loads(links.with_tag(payload))))
    except (ImportError, AttributeError):  # it names a class or module that is not here now
        return None


def _build_and_save(
    key: str, subject: str, build: Callable[[], Compiled], links: Links
) -> Compiled:
    for listener in compile_listeners:
        listener(subject)
    with building():
        compiled = build()
        compiled.result.library.make_machine_code()
    # `cut_floats` holds line numbers, which the key does not cover.
    if is_portable(compiled.result.library) and not compiled.cut_floats:
        cache.save(key, links.without_tag(numba.core.serialize.dumps(compiled.result._reduce())))
    return compiled


def compile_function(function: Callable[..., Any], signature: Any, **options: object) -> Compiled:
    """Compiles a function for one signature at once, without the cache."""
    dispatcher = numba.njit(signature, **options)(function)
    return Compiled(next(iter(dispatcher.overloads.values())))


def watch_compiler(on_change: Callable[[int], None]) -> None:
    """Calls `on_change` with 1 whenever numba starts any work, and with -1 when that ends."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            on_change(1)

        def on_end(self, _: object) -> None:
            on_change(-1)

    event.register("numba:compiler_lock", Listener())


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
        return types.Array(getattr(types, item), dimensions, "C", "read-only" in arguments)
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
        compiled = compile_entry_point(self.function, **ENGINE_OPTIONS)
        # Its loops are over a few seats or cards, where wide registers cost more than they save.
        compiled.result.library.make_machine_code(vectorise_loops=False)
        return compiled


class _Precompiled(Kernel[..., object]):
    def _build(self) -> Compiled:
        options = ENGINE_OPTIONS | NO_WRAPPERS
        return compile_function(self.function, argument_types(self.function), **options)
