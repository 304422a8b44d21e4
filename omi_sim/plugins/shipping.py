"""Pickles a strategy with its helpers and data, so that no worker imports the user's files."""

import contextlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterator, Sequence
from importlib.util import MAGIC_NUMBER
from types import CodeType, FunctionType
from typing import cast

import cloudpickle

from omi_sim.plugins.decorator import Definition
from omi_sim.plugins.origins import users_modules

_GLOBAL_GENERATORS = (("random", "_inst"), ("numpy.random.mtrand", "_rand"))


def jit_again(
    function: FunctionType, signatures: Sequence[object] | None, options: dict[str, object]
) -> object:
    """Rebuilds a helper that the user compiled. Pickles in run folders call it by this name."""
    from omi_sim.native import dispatchers

    return dispatchers.put_together(dispatchers.Jitted(function, signatures, options))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> object:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which errors need
            return marshal.loads, (marshal.dumps(value),)
        for module, name in _GLOBAL_GENERATORS:  # not a copy, which no seed would reach
            if module in sys.modules and value is getattr(sys.modules[module], name):
                return getattr, (sys.modules[module], name)
        if type(value).__module__.startswith("numba."):  # so that other bots need no numba here
            from omi_sim.native import dispatchers

            # numba's own pickle would give a worker back the one that it already has.
            if jitted := dispatchers.take_apart(value):
                return jit_again, tuple(jitted)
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


def pickle_strategy(definition: Definition, with_modules: bool) -> bytes:
    """Without `with_modules`, whoever unpickles it imports the user's modules by name."""
    buffer = io.BytesIO()
    with _users_modules_by_value() if with_modules else contextlib.nullcontext():
        _Pickler(buffer).dump(definition)
    return MAGIC_NUMBER + buffer.getvalue()


def unpickle(pickled: bytes) -> Definition:
    """Reads back `pickle_strategy`."""
    if not pickled.startswith(MAGIC_NUMBER):
        raise pickle.UnpicklingError("it was saved as bytecode, by another version of Python")
    return cast(Definition, pickle.loads(pickled.removeprefix(MAGIC_NUMBER)))
