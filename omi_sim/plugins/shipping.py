"""Pickles a strategy with its helpers and data, so that no worker imports the user's files."""

import contextlib
import io
import marshal
import pickle
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from types import CodeType
from typing import Any

import cloudpickle

from omi_sim.plugins.origins import users_modules


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        if isinstance(value, CodeType):  # cloudpickle drops the file name, which errors need
            return marshal.loads, (marshal.dumps(value),)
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
