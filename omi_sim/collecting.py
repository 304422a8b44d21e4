"""Pauses the garbage collector for work that makes many objects and little garbage."""

import contextlib
import gc
from collections.abc import Iterator

# Our own processes collect less often. Imports and the compiler make many objects that stay alive.
OBJECTS_BETWEEN_COLLECTIONS = 50_000


@contextlib.contextmanager
def no_collections() -> Iterator[None]:
    """Speeds up importing and compiling, during which the collector would find next to nothing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
