"""Sets numba up to compile as omi-sim needs, and makes cache keys that cover its settings."""

import contextlib
import functools
import hashlib
import itertools
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite.binding import ffi
from numba import types
from numba.core import (
    bytecode,
    cgutils,
    compiler,
    config,
    registry,
    typed_passes,
    untyped_passes,
    utils,
)
from numba.core.compiler_lock import global_compiler_lock
from numba.core.cpu import CPUContext
from numba.core.errors import NumbaWarning
from numba.core.runtime import rtsys

from omi_sim.native.deferring import deferring_helpers


class _EngineCompiler(compiler.Compiler):  # type: ignore[misc]
    """Skips the passes for closures and array expressions, neither of which engine code has."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        skipped = untyped_passes.InlineClosureLikes, typed_passes.NopythonRewrites
        pipeline.passes = [each for each in pipeline.passes if each[0] not in skipped]
        return [pipeline]


# Engine code allocates nothing and never divides by zero, so it skips the checks for both.
ENGINE_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": _EngineCompiler,
}
# A function that only compiled code calls needs no wrappers.
NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_VERSIONS = sys.version, [library.__version__ for library in (numba, llvmlite, np)]
_OPERATORS = frozenset(utils.OPERATORS_TO_BUILTINS)
_NUMBERS = types.Integer, types.Float, types.Boolean
CONTEXT = registry.cpu_target.target_context


def _number_functions_afresh() -> None:
    """Starts numba's serial numbers at a random one, since cached code comes from many processes.

    The linker takes two functions with the same name and number to be one.
    """
    bytecode.FunctionIdentity._unique_ids = itertools.count(int.from_bytes(os.urandom(7)))


_number_functions_afresh()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_number_functions_afresh)


@contextlib.contextmanager
def our_settings() -> Iterator[None]:
    """Overrides the numba settings that would drop index checks or turn off compiling."""
    with global_compiler_lock:
        config.reload_config()  # otherwise the compiler reloads it, which undoes the change below
        before = config.BOUNDSCHECK, config.DISABLE_JIT
        config.BOUNDSCHECK, config.DISABLE_JIT = None, 0
        try:
            yield
        finally:
            config.BOUNDSCHECK, config.DISABLE_JIT = before


@functools.cache
def _processor() -> object:
    return CONTEXT.codegen().magic_tuple()


def key_for(identity: str) -> str:
    """Returns a cache key that covers everything that affects the machine code.

    Settings are read from numba, since they come from `.numba_config.yaml` as well as variables.
    """
    settings = [
        (name, repr(value))
        for name, value in sorted(vars(config).items())
        if name.isupper() and not name.endswith(("_NUM_THREADS", "_DIR")) and "CUDA" not in name
    ]
    facts = _VERSIONS, settings, _processor(), identity
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:40]


@contextlib.contextmanager
def building() -> Iterator[None]:
    """Changes how numba makes code, for as long as it compiles ours. It needs `our_settings`."""
    rtsys.initialize(CONTEXT)  # the allocator, whose own code must not be deferred
    _import_without_blas()
    with _wrapping_integers(), _copying_records(), deferring_helpers(), warnings.catch_warnings():
        warnings.simplefilter("ignore", NumbaWarning)
        with _without_bookkeeping(), _remembering_operators():
            yield


def _import_without_blas() -> None:
    """Imports the module in which numba loads scipy.linalg, only to see that it is installed.

    That takes a quarter of a second. Code that uses linear algebra still loads it for itself.
    """
    from numba.np import linalg

    check, linalg.ensure_blas = linalg.ensure_blas, lambda: None
    try:
        from numba.np import arraymath
    finally:
        linalg.ensure_blas = check
    arraymath.ensure_blas = check


@contextlib.contextmanager
def replacing(owner: object, name: str, value: object) -> Iterator[None]:
    """Gives an attribute of one of numba's modules or classes another value for a while."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextlib.contextmanager
def _without_bookkeeping() -> Iterator[None]:
    """Skips work that only numba's profilers need.

    Every pass of the compiler describes its arguments, which takes long for a large record, and
    every call of LLVM is announced as an event.
    """
    with (
        replacing(types.Record, "__repr__", lambda record: record.name),
        replacing(ffi.lib._lock, "_cblist", []),
    ):
        yield


def _remembering_operators() -> contextlib.AbstractContextManager[None]:
    """Finds the type of an operation on numbers once, where numba would search at every use."""
    usual = CONTEXT.typing_context.resolve_function_type
    known: dict[object, Any] = {}

    def resolve(function: Any, arguments: Any, keywords: Any) -> Any:
        is_operator = getattr(function, "typing_key", function) in _OPERATORS
        if not (is_operator and all(isinstance(kind, _NUMBERS) for kind in arguments)):
            return usual(function, arguments, keywords)
        if (key := (function, *arguments)) not in known:
            known[key] = usual(function, arguments, keywords)
        return known[key]

    return replacing(CONTEXT.typing_context, "resolve_function_type", resolve)


@contextlib.contextmanager
def _wrapping_integers() -> Iterator[None]:
    """Makes signed integers wrap on overflow, which numba otherwise tells LLVM never happens."""
    # These are slow to import, and only compiling needs them. The second serves NumPy's ufuncs.
    from numba.cpython import numbers
    from numba.np.math import numbers as ufuncs

    with (
        replacing(numbers, "_int_arith_flags", lambda _: []),
        replacing(ufuncs, "_int_arith_flags", lambda _: []),
    ):
        yield


def _copying_records() -> contextlib.AbstractContextManager[None]:
    """Makes the assignment of a record one `memmove`, in place of a load and a store per byte."""
    usual = CPUContext.pack_value

    def pack_value(
        context: Any, builder: Any, kind: Any, value: Any, place: Any, align: int | None = None
    ) -> None:
        if isinstance(kind, types.Record):
            cgutils.raw_memmove(builder, place, value, cgutils.intp_t(kind.size), 1)
        else:
            usual(context, builder, kind, value, place, align)

    return replacing(CPUContext, "pack_value", pack_value)
