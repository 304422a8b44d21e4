"""Turns functions into machine code, through the cache."""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import llvmlite
import numba
import numpy as np
from numba.core import registry
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys
from numba.extending import overload, register_jitable

from omi_sim.native import cache
from omi_sim.version import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

# Engine code allocates nothing and never divides by zero, so it skips the checks for both.
_ENGINE_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_context = registry.cpu_target.target_context

# Each is told what is about to be compiled, since that takes seconds.
compile_listeners: list[Callable[[str], None]] = []


def inlined(function: Function) -> Function:
    """Marks an engine function for compiled callers, who get its body in place of a call."""
    register_jitable(forceinline=True, **_ENGINE_OPTIONS)(function)
    return function


def shared(function: Function) -> Function:
    """Like `inlined`, for a function so large that callers had better share one copy."""
    register_jitable(**_ENGINE_OPTIONS)(function)
    return function


def for_bots(function: Function) -> Function:
    """Like `inlined`, for a function that allocates or takes arrays from a bot."""
    register_jitable(forceinline=True)(function)
    return function


def compiled_as(twin: Callable[..., Any]) -> Callable[[Function], Function]:
    """Gives compiled callers of a plain function the body of `twin` instead."""

    def register(function: Function) -> Function:
        options = {"forceinline": True, **_ENGINE_OPTIONS}
        overload(function, jit_options=options, strict=False)(lambda *_: twin)
        return function

    return register


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator of that name, with a type."""
    return cast(Callable[..., Any], numba.extending.intrinsic(definition))


def _library_digest() -> str:
    """Covers everything besides a bot's own code that decides what machine code comes out."""
    digest = hashlib.sha256(source_digest().encode())
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    digest.update(repr((versions, settings, _context.codegen().magic_tuple())).encode())
    return digest.hexdigest()


_LIBRARY_DIGEST = _library_digest()  # now, so that it matches the source that was imported
_loaded: dict[str, Any] = {}


def compile_cached(identity: str, subject: str, build: Callable[[], Any]) -> Any:
    """The numba compile result for `identity`: from memory, from disk, or else from `build`."""
    key = hashlib.sha256(f"{_LIBRARY_DIGEST} {identity}".encode()).hexdigest()[:40]
    with global_compiler_lock:
        if key not in _loaded:
            _loaded[key] = _load(key) or _build_and_save(key, subject, build)
    return _loaded[key]


def _load(key: str) -> Any:
    payload = cache.load(key)
    if payload is None:
        return None
    rtsys.initialize(_context)  # the allocator, which the code may link to
    try:
        return CompileResult._rebuild(_context, *pickle.loads(payload))
    except (ImportError, AttributeError):  # it names a class or module that is not here now
        return None


def _build_and_save(key: str, subject: str, build: Callable[[], Any]) -> Any:
    for listener in compile_listeners:
        listener(subject)
    with _wrapping_integers():
        result = build()
    if not result.library.has_dynamic_globals:  # addresses that hold in this process alone
        cache.save(key, numba.core.serialize.dumps(result._reduce()))
    return result


@contextlib.contextmanager
def _wrapping_integers() -> Iterator[None]:
    """numba lets LLVM assume that signed integers never overflow. Ours and bots' must wrap."""
    from numba.cpython import numbers  # slow to import, and only compiling needs it

    original = numbers._int_arith_flags
    numbers._int_arith_flags = lambda _: []
    try:
        yield
    finally:
        numbers._int_arith_flags = original


def compile_function(function: Callable[..., Any], signature: Any, **options: Any) -> Any:
    """Compiles now, and returns numba's compile result."""
    dispatcher = numba.njit(signature, **options)(function)
    return next(iter(dispatcher.overloads.values()))


def address_of(result: Any) -> int:
    """Where a compile result's code starts, for `calls.call_by_address`."""
    return cast(int, result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


class Kernel:
    """An engine function that Python calls. It is compiled or loaded on first use.

    Its arguments are not checked against the signature: callers pass exactly those types.
    """

    def __init__(self, function: Callable[..., Any], signature: Any, **options: Any) -> None:
        self.function = function
        self._build = functools.partial(
            compile_function, function, signature, nogil=True, **_ENGINE_OPTIONS | options
        )
        self._result: Any = None

    def load(self) -> Any:
        """numba's compile result."""
        if self._result is None:
            name = f"{self.function.__module__}.{self.function.__qualname__}"
            self._result = compile_cached(name, "the engine", self._build)
        return self._result

    def __call__(self, *arguments: Any) -> Any:
        return self.load().entry_point(*arguments)


def kernel(signature: Any, **options: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Declares a `Kernel`."""
    return lambda function: Kernel(function, signature, **options)


def array_of(dtype: Any, dimensions: int = 1) -> Any:
    """numba's type for a contiguous array."""
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
