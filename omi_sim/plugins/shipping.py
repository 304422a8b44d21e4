"""Pickles a strategy with its helpers and data, so that no worker imports the user's files."""

import contextlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from types import CodeType
from typing import Any

import cloudpickle

from omi_sim.plugins.origins import users_modules

_GLOBAL_GENERATORS = (("random", "_inst"), ("numpy.random.mtrand", "_rand"))


def jit_again(function: Any, signatures: Any, options: dict[str, Any]) -> Any:
    """Rebuilds a helper that the user compiled. Pickles in run folders call it by this name."""
    import numba

    return numba.jit(signatures, **options)(function)


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        for module, name in _GLOBAL_GENERATORS:  # not a copy, which no seed would reach
            if module in sys.modules and value is getattr(sys.modules[module], name):
                return getattr, (sys.modules[module], name)
        if "numba" in sys.modules and isinstance(
            value, sys.modules["numba"].core.registry.CPUDispatcher
        ):
            # numba's own pickle would give a worker back the one that it already has.
            signatures = None if value._can_compile else value.nopython_signatures
            return jit_again, (
                value.py_func,
                signatures,
                value.targetoptions | {"locals": dict(value.locals)},
            )
        return super().reducer_override(value)


@contextlib.contextmanager
def _users_modules_by_value() -> Iterator[None]:
    already = cloudpickle.list_registry_pickle_by_value()
    modules = {m.__name__: m for m in users_modules() if m.__name__ not in already}
    registered = []
    for module in modules.values():
        with contextlib.suppress(ValueError):  # imported under another name than its own
            cloudpickle.register_pickle_by_value(module)
            registered.append(module)
    try:
        yield
    finally:
        for module in registered:
            cloudpickle.unregister_pickle_by_value(module)


def pickle_strategy(definition: Any, with_modules: bool) -> bytes:
    """Without `with_modules`, whoever unpickles it imports the user's modules by name."""
    buffer = io.BytesIO()
    with _users_modules_by_value() if with_modules else contextlib.nullcontext():
        _Pickler(buffer).dump(definition)
    return MAGIC_NUMBER + buffer.getvalue()


def unpickle(pickled: bytes) -> Any:
    """Reads back `pickle_strategy`."""
    if not pickled.startswith(MAGIC_NUMBER):
        raise pickle.UnpicklingError("it was saved as bytecode, by another version of Python")
    return pickle.loads(pickled.removeprefix(MAGIC_NUMBER))
