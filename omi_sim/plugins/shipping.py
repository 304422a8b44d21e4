"""Pickles a strategy with its helpers and data, so that no worker imports the user's files."""

import contextlib
import functools
import io
import marshal
import pickle
import sys
from collections.abc import Iterator, Sequence
from importlib.util import MAGIC_NUMBER
from types import CodeType, FunctionType
from typing import Any, NamedTuple, cast

import cloudpickle

from omi_sim.plugins.decorator import Definition, info_of
from omi_sim.plugins.loading import modules_lock
from omi_sim.plugins.origins import is_users_module

_MOVED_MODULES = {"omi_sim.api.models.loaded_bot": "omi_sim.rl.loaded_bots"}
_GLOBAL_GENERATORS = (("random", "_inst"), ("numpy.random.mtrand", "_rand"))
_MEMOISED = type(functools.cache(len))
_DISPATCHING = vars(functools)["singledispatch"](len).__code__


def jit_again(
    function: FunctionType, signatures: Sequence[object] | None, options: dict[str, object]
) -> object:
    """Rebuilds a helper that the user compiled. Pickles in run folders call it by this name."""
    from omi_sim.native import dispatchers

    return dispatchers.put_together(dispatchers.Jitted(function, signatures, options))


def memoise_again(function: FunctionType, settings: dict[str, Any]) -> object:
    """Rebuilds a `functools.lru_cache`, empty. Pickles call it by this name too."""
    return functools.lru_cache(**settings)(function)


def dispatch_again(implementations: dict[type, FunctionType]) -> object:
    """Rebuilds a `functools.singledispatch`. Pickles call it by this name too."""
    dispatcher = functools.singledispatch(implementations[object])
    for kind, implementation in implementations.items():
        dispatcher.register(kind, implementation)
    return dispatcher


def with_script_classes(definition: Definition, classes: dict[str, bytes]) -> Definition:
    """Puts the classes of a bot's script into `__main__`, and returns the bot.

    A model that the bot unpickles looks for its classes there.
    """
    main = vars(sys.modules["__main__"])
    for name, pickled in classes.items():
        with contextlib.suppress(Exception):  # the bot may never need it
            main[name] = unpickle(pickled)
    return definition


class _WithScriptClasses(NamedTuple):
    definition: Definition
    classes: dict[str, bytes]

    def __reduce__(self) -> tuple[object, ...]:
        return with_script_classes, tuple(self)


def _is_in_a_library(function: object) -> bool:
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    return module is not None and module.__name__ != "__main__" and not is_users_module(module)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> object:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        # These pickle by their name alone, or hold a lock or weak references.
        if isinstance(value, _MEMOISED) and not _is_in_a_library(value):
            return memoise_again, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, functools.cached_property):
            return functools.cached_property, (value.func,), {"attrname": value.attrname}
        is_dispatcher = isinstance(value, FunctionType) and value.__code__ is _DISPATCHING
        if is_dispatcher and not _is_in_a_library(value):
            return dispatch_again, (dict(vars(value)["registry"]),)
        for module, name in _GLOBAL_GENERATORS:  # by name, because a copy would never be seeded
            if module in sys.modules and value is getattr(sys.modules[module], name):
                return getattr, (sys.modules[module], name)
        if type(value).__module__.startswith("numba."):  # so that other bots need no numba here
            from omi_sim.native import dispatchers

            # With numba's own pickle, a worker would reuse the function that it already has.
            if jitted := dispatchers.take_apart(value):
                return jit_again, tuple(jitted)
        return super().reducer_override(value)


@contextlib.contextmanager
def _users_modules_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    own = filter(is_users_module, list(sys.modules.values()))
    modules = {module.__name__: module for module in own if module.__name__ not in already}
    with contextlib.ExitStack() as stack:
        for module in modules.values():
            with contextlib.suppress(ValueError):  # imported under another name than its own
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _dumps(value: object) -> bytes:
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return MAGIC_NUMBER + buffer.getvalue()


def _script_classes() -> dict[str, bytes]:
    classes = {}
    for name, value in list(vars(sys.modules["__main__"]).items()):
        if isinstance(value, type) and value.__module__ == "__main__" and value.__name__ == name:
            with contextlib.suppress(Exception):
                classes[name] = _dumps(value)
    return classes


def pickle_plugin(definition: Definition, with_modules: bool) -> bytes:
    """Pickles a plugin. The user's modules go with it if `with_modules`, or else are imported."""
    with modules_lock, _users_modules_by_value() if with_modules else contextlib.nullcontext():
        info = info_of(definition)
        if definition.__module__ == "__main__" and info and not info.compiled:
            return _dumps(_WithScriptClasses(definition, _script_classes()))
        return _dumps(definition)


class _Unpickler(pickle.Unpickler):
    """This unpickler also finds names whose modules have moved since an earlier release."""

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(_MOVED_MODULES.get(module, module), name)
        except (ImportError, AttributeError):
            if not module.startswith("omi_sim."):
                raise
            return super().find_class("omi_sim", name)  # a public name is always there


def unpickle(pickled: bytes) -> Definition:
    """Returns the plugin that `pickle_plugin` saved."""
    if not pickled.startswith(MAGIC_NUMBER):
        raise pickle.UnpicklingError("it was saved as bytecode, by another version of Python")
    return cast(Definition, _Unpickler(io.BytesIO(pickled.removeprefix(MAGIC_NUMBER))).load())
