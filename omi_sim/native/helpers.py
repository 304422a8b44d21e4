"""Lets compiled code call the functions that `compilable.py` has marked, and caches their code.

Most of the time to compile a kernel or a bot goes on its helpers. So each helper's LLVM code is
saved, for each set of argument types, and later callers in any process only link it in.
"""

import functools
import pickle
import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import imputils, serialize
from numba.extending import lower_builtin, overload

from omi_sim.compilable import AnyFunction, Mark
from omi_sim.native import cache
from omi_sim.native.bits import add_typing
from omi_sim.native.deferring import deferred_library, is_portable
from omi_sim.native.settings import ENGINE_OPTIONS, NO_WRAPPERS, building, key_for, our_settings
from omi_sim.version import package_digest

# Every option that numba would take over from a caller is given, so one copy serves all callers.
_COMMON = NO_WRAPPERS | {"fastmath": False}
_OPTIONS_BY_STYLE: dict[str, dict[str, object]] = {
    "inlined": {**_COMMON, **ENGINE_OPTIONS, "forceinline": True},
    "shared": {**_COMMON, **ENGINE_OPTIONS, "forceinline": False},
    "for_bots": {**_COMMON, "_nrt": True, "error_model": "python", "forceinline": True},
}
_PLAIN_TYPES = types.Number, types.Boolean, types.Record, types.Array, types.Omitted

# This maps the symbol of each precompiled function to what loads it, and returns its signature.
precompiled_loaders: dict[str, Callable[[], Any]] = {}


def load_code(key: str) -> bytes | None:
    """Returns some cached code, after loading the precompiled functions that it calls."""
    payload = cache.load(key)
    for symbol, load in precompiled_loaders.items():
        if payload and symbol.encode() in payload:
            load()
    return payload


class _Code(NamedTuple):
    """This holds a helper that has been compiled for one set of argument types."""

    description: Any
    library: Any


def _is_known_by_name(kind: Any) -> bool:
    """Tells whether a type's name means the same in every process, unlike a function's."""
    if isinstance(kind, types.BaseTuple):
        home = getattr(kind, "instance_class", tuple).__module__
        return home.startswith(("builtins", "omi_sim.")) and all(map(_is_known_by_name, kind))
    return isinstance(kind, _PLAIN_TYPES) or type(kind).__module__.startswith("omi_sim.")


class Helper:
    """A helper is one of our functions, which is compiled when compiled code first calls it."""

    def __init__(self, function: AnyFunction, style: str = "inlined") -> None:
        self._function, self._style = function, style
        self._codes: dict[tuple[Any, ...], _Code] = {}

    @functools.cached_property
    def _dispatcher(self) -> Any:
        with our_settings():
            return numba.njit(**_OPTIONS_BY_STYLE[self._style])(self._function)

    def signature_for(self, given: Sequence[Any], keywords: dict[str, Any]) -> Any:
        """Returns the signature of a call with arguments of these types."""
        parameters, arguments = self._dispatcher.fold_argument_types(given, keywords)
        return self._code_for(arguments).description.restype(*arguments).replace(pysig=parameters)

    def emit_call(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        description, library = self._code_for(signature.args)
        context.add_linking_libs([library])
        return imputils.user_function(description, [library])(context, builder, signature, values)

    def emit_integer(self, context: Any, builder: Any, kind: Any, argument: Any) -> Any:
        """Emits a call with one argument, and returns its answer as an int64."""
        signature = self.signature_for([kind], {})
        answer = self.emit_call(context, builder, signature, [argument])
        return context.cast(builder, answer, signature.return_type, types.int64)

    def _code_for(self, arguments: tuple[Any, ...]) -> _Code:
        if arguments not in self._codes:
            with our_settings(), building():
                self._codes[arguments] = self._loaded_or_compiled(arguments)
        return self._codes[arguments]

    def _loaded_or_compiled(self, arguments: tuple[Any, ...]) -> _Code:
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        # The name of an inner function or a lambda does not say which one it is.
        can_cache = "<" not in name and all(map(_is_known_by_name, arguments))
        # The types may be defined anywhere in the package, so the key covers all of it.
        key = key_for(repr((package_digest(), name, self._style, [x.name for x in arguments])))
        if can_cache and (payload := load_code(key)):
            description, bitcode = pickle.loads(payload)
            return _Code(description, deferred_library(name, bitcode))
        self._dispatcher.compile(arguments)
        result = self._dispatcher.overloads[arguments]
        if can_cache and is_portable(result.library):
            result.fndesc.typemap = result.fndesc.calltypes = None  # which cannot all be pickled
            bitcode = result.library._get_module_for_linking().as_bitcode()
            cache.save(key, serialize.dumps((result.fndesc, bitcode)))
        return _Code(result.fndesc, result.library)


def register_helper(mark: Mark) -> None:
    """Makes compiled calls of a marked function run the mark's body."""
    if mark.style == "spliced":  # any other function would copy a record that it returns
        splice = overload(mark.function, _OPTIONS_BY_STYLE["inlined"], False, inline="always")
        splice(lambda *_, **__: mark.body)
        return
    helper = Helper(mark.body, mark.style)
    add_typing(mark.function, lambda _, given, keywords: helper.signature_for(given, keywords))
    lower_builtin(mark.function, types.VarArg(types.Any))(helper.emit_call)


def _choice(items: Sequence[object]) -> object:
    """Replaces `random.choice` in compiled code, and draws the same item as Python's own would."""
    if len(items) == 0:
        raise IndexError("Cannot choose from an empty sequence")
    return items[random.randrange(len(items))]


overload(random.choice, {"forceinline": True}, strict=False)(lambda *_, **__: _choice)
