"""Finds where the global generators of `random` and `np.random` keep their state in memory.

There are four Mersenne Twisters: Python's, NumPy's, and numba's version of each. Copying their
bytes takes a hundredth of the time of their own functions for getting and setting state. That makes
it cheap enough to give each bot its own state at every play. The layouts of Python's and NumPy's
are found by searching their memory for a known state.
"""

import ctypes
import functools
import random
import struct
from typing import NamedTuple

import numpy as np
from numba import _helperlib

from omi_sim.errors import OmiError

_WORDS = 624
_WORDS_BYTES, _INT_BYTES = 4 * _WORDS, 4
# numba's state is an index, the words, a flag for a spare normal deviate, that deviate, and a flag
# that says whether the generator is seeded.
_NUMBA_BYTES = struct.calcsize(f"i{_WORDS}Iidi")

# Both are kept, so that their memory stays valid whatever a bot does.
_numpy_state = np.random.mtrand._rand
_numpy_twister = _numpy_state._bit_generator


class Region(NamedTuple):
    address: int
    size: int


class Copy(NamedTuple):
    to: int
    source: int
    size: int


def _offset_in(holder: object, pattern: bytes) -> int:
    offset = ctypes.string_at(id(holder), type(holder).__basicsize__).find(pattern)
    if offset < 0:
        raise OmiError(f"{type(holder)} is not laid out as omi-sim expects. Please report this")
    return offset


def compiled_regions() -> list[Region]:
    """Returns where the state of numba's `random` and `np.random` lies, for this thread."""
    addresses = _helperlib.rnd_get_py_state_ptr(), _helperlib.rnd_get_np_state_ptr()
    return [Region(address, _NUMBA_BYTES) for address in addresses]


@functools.cache
def uncompiled_regions() -> list[Region]:
    """Returns where the state of Python's and NumPy's generators lies.

    The regions are Python's index and words, NumPy's words and index, and NumPy's spare normal
    deviate.
    """
    python, numpy = random.Random(1), np.random.RandomState(1)
    *words, index = python.getstate()[1]
    twister = struct.pack(f"i{_WORDS}I", index, *words)
    numpy.standard_normal()  # deviates come in pairs, so this leaves a spare one
    deviate = struct.pack("id", 1, numpy.standard_normal())
    numpy.seed(1)
    numpy.standard_normal()
    if not isinstance(_numpy_twister, np.random.MT19937):
        raise OmiError("np.random must have its usual bit generator when omi-sim first plays")
    return [
        Region(id(vars(random)["_inst"]) + _offset_in(python, twister), len(twister)),
        Region(_numpy_twister.ctypes.state_address, _WORDS_BYTES + _INT_BYTES),
        Region(id(_numpy_state) + _offset_in(numpy, deviate), len(deviate)),
    ]


def copies_that_seed_uncompiled() -> list[Copy]:
    """Returns the copies that give Python's and NumPy's generators the state of numba's.

    They are valid only just after numba's generators have been seeded.
    """
    for_python, for_numpy = (region.address for region in compiled_regions())
    python, numpy, deviate = (region.address for region in uncompiled_regions())
    return [
        Copy(python, for_python, _INT_BYTES + _WORDS_BYTES),
        Copy(numpy, for_numpy + _INT_BYTES, _WORDS_BYTES),
        Copy(numpy + _WORDS_BYTES, for_numpy, _INT_BYTES),
        Copy(deviate, for_numpy + _INT_BYTES + _WORDS_BYTES, _INT_BYTES),
    ]
