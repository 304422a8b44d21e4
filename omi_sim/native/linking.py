"""Keeps a plugin's arrays out of its machine code, so that new weights need no compiling.

numba copies a global array into the code, or above 1 MB its address, which no cache can keep.
Here the code names a symbol for each, and the loader points that at this process's copy.
"""

import contextlib
import gc
import hashlib
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.cpu import CPUContext

from omi_sim.native.settings import replacing

_WORTH_COLLECTING = 1 << 20  # bytes of arrays


class Links:
    """This holds the arrays that some code reads, and a `tag` for the names of its functions.

    A process has one function for each name, so two sets of contents in use need two tags.
    """

    def __init__(self, tag: str, arrays: Sequence[np.ndarray] = (), contents: str = "") -> None:
        self.tag, self.arrays, self.contents = tag, arrays, contents

    def symbol(self, index: int) -> str:
        """Returns the name by which the machine code refers to one of the arrays."""
        return f"omi_sim_array_{self.tag}_{index}"

    def without_tag(self, payload: bytes) -> bytes:
        """Blanks the tag in code that is to be cached, so that it serves any array contents.

        The blank is as long as the tag, so no offset in the code moves.
        """
        return payload.replace(self.tag.encode(), self._blank) if self.arrays else payload

    def with_tag(self, payload: bytes) -> bytes:
        """Puts this tag into cached code, in place of the blank that `without_tag` left."""
        return payload.replace(self._blank, self.tag.encode()) if self.arrays else payload

    @property
    def _blank(self) -> bytes:
        return b"omi_sim_tag".ljust(len(self.tag), b"Q")


# By a digest of the code: the memory under each of its tags, and the links that last used it.
_places: dict[str, list[tuple[Sequence[np.ndarray], "weakref.ref[Links]"]]] = defaultdict(list)
_places_lock = threading.Lock()


def links_for(code: str, contents: str, arrays: Sequence[np.ndarray]) -> Links:
    """Returns links to a copy of the arrays, which holds for as long as the links are alive.

    Machine code can never be unloaded. So new contents take over the code and the memory of links
    that have gone, and memory does not grow as a model's weights change.
    """
    with _places_lock:
        places = _places[code]
        for _, user in places:
            if (links := user()) and links.contents == contents:
                return links
        if all(user() for _, user in places) and sum(x.nbytes for x in arrays) > _WORTH_COLLECTING:
            gc.collect()
        free = next((n for n, (_, user) in enumerate(places) if not user()), len(places))
        memory = places[free][0] if free < len(places) else list(map(np.empty_like, arrays))
        for place, array in zip(memory, arrays, strict=True):
            place[...] = array
        links = Links(hashlib.sha256(f"{code} {free}".encode()).hexdigest()[:24], memory, contents)
        places[free : free + 1] = [(memory, weakref.ref(links))]
        return links


def can_link(value: object) -> bool:
    """Returns whether the value is an ordinary NumPy array of more than one number."""
    if not (isinstance(value, np.ndarray) and type(value) in (np.ndarray, np.memmap)):
        return False
    return value.dtype.kind in "biufc" and value.size > 1


def _array_at(context: Any, builder: Any, kind: Any, array: np.ndarray, symbol: str) -> Any:
    data = builder.module.globals.get(symbol)
    if data is None:
        data = ir.GlobalVariable(builder.module, ir.ArrayType(ir.IntType(8), array.nbytes), symbol)
        data.global_constant, data.align = True, array.dtype.alignment
    shape, strides = (
        [context.get_constant(types.intp, size) for size in sizes]
        for sizes in (array.shape, array.strides)
    )
    made = context.make_array(kind)(context, builder)
    pointer, size = builder.bitcast(data, made.data.type), cgutils.intp_t(array.itemsize)
    context.populate_array(
        made, data=pointer, shape=shape, strides=strides, itemsize=size, meminfo=None
    )
    return made._getvalue()


@contextlib.contextmanager
def linking(links: Links, originals: Sequence[np.ndarray]) -> Iterator[None]:
    """Makes code that is compiled or loaded in this context read the links for `originals`."""
    for index, array in enumerate(links.arrays):
        binding.add_symbol(links.symbol(index), array.ctypes.data)
    symbols = {id(array): links.symbol(index) for index, array in enumerate(originals)}
    copied_in = CPUContext.make_constant_array

    def make_constant_array(context: Any, builder: Any, kind: Any, array: np.ndarray) -> Any:
        if id(array) in symbols:
            return _array_at(context, builder, kind, array, symbols[id(array)])
        if any(x.shape == array.shape and x.tobytes() == array.tobytes() for x in links.arrays):
            # It may be numba's copy of one of ours. This keeps the code out of the cache.
            context.add_dynamic_addr(builder, 1, "an array that was not linked")
        return copied_in(context, builder, kind, array)

    with replacing(CPUContext, "make_constant_array", make_constant_array):
        yield
