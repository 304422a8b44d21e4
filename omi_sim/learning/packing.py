"""Weights as text, for plugin files and run folders."""

import base64
import zlib

import numpy as np

from omi_sim.errors import InputError
from omi_sim.learning import facts
from omi_sim.learning.facts import Stakes
from omi_sim.learning.network import SITUATIONS, Network
from omi_sim.vectors import WIDTH

_HEADER = np.dtype([("version", "<i8"), ("players", "<i8"), ("stakes", "<i8", 3)])


def as_text(data: bytes, level: int = 9) -> str:
    """Letters, digits, + and /, so that it can stand in any quotes."""
    return base64.b64encode(zlib.compress(data, level)).decode()


def from_text(text: str) -> bytes:
    """Reads back `as_text`, whatever spaces and lines have been put in. zlib has a checksum."""
    try:
        return zlib.decompress(base64.b64decode("".join(text.split()), validate=True))
    except (ValueError, zlib.error):
        raise InputError("the learned weights are damaged") from None


def pack(network: Network) -> str:
    """A finished player."""
    header = np.array((facts.VERSION, network.players, network.stakes), _HEADER)
    return as_text(header.tobytes() + network.weights.tobytes())


def unpack(text: str) -> Network:
    """Reads back `pack`."""
    data, shape = from_text(text), (SITUATIONS, facts.ROWS, WIDTH)
    if int.from_bytes(data[:8], "little") > facts.VERSION:
        raise InputError("this player was trained by a newer omi-sim, and needs it")
    if len(data) != _HEADER.itemsize + np.prod(shape):
        raise InputError("the learned weights are damaged")
    (header,) = np.frombuffer(data, _HEADER, 1)
    weights = np.frombuffer(data, np.int8, offset=_HEADER.itemsize).reshape(shape)
    return Network(weights, Stakes(*header["stakes"].tolist()), int(header["players"]))
