"""Writes the file of a learned player, and turns its weights into text and back."""

import base64
import json
import math
import textwrap
import zlib
from collections.abc import Mapping

import numpy as np

from omi_sim.errors import InputError
from omi_sim.learning import facts
from omi_sim.learning.facts import Stakes
from omi_sim.learning.network import SHAPES, Network, has_race_facts, has_team_facts, version_of
from omi_sim.learning.win_chance import SHAPE, Pace, WinModel

_HEADER = np.dtype([("version", "<i8"), ("players", "<i8"), ("stakes", "<i8", 3)])
# This follows the weights, in every version but the first.
WIN_MODEL = np.dtype([("weights", "<f4", SHAPE), ("pace", "<f8", len(Pace._fields))])


def as_text(data: bytes, level: int = 9) -> str:
    """Returns the data compressed and in Base64, which can stand inside any quotes."""
    return base64.b64encode(zlib.compress(data, level)).decode()


def from_text(text: str) -> bytes:
    """Reads back `as_text`, ignoring spaces and line breaks. zlib's checksum finds damage."""
    try:
        return zlib.decompress(base64.b64decode("".join(text.split()), validate=True))
    except (ValueError, zlib.error):
        raise InputError("the learned weights are damaged") from None


def win_model_bytes(model: WinModel) -> bytes:
    return np.array(tuple(model), WIN_MODEL).tobytes()


def win_model_from(data: bytes) -> WinModel:
    """Reads back `win_model_bytes`."""
    (stored,) = np.frombuffer(data, WIN_MODEL)
    return WinModel(stored["weights"].astype(np.float32), Pace(*stored["pace"].tolist()))


def pack(network: Network) -> str:
    """Returns a finished player as text."""
    header = np.array((version_of(network.weights), network.players, network.stakes), _HEADER)
    win_model = win_model_bytes(network.win_model) if has_race_facts(network.weights) else b""
    return as_text(header.tobytes() + network.weights.tobytes() + win_model)


def unpack(text: str) -> Network:
    """Reads back `pack`."""
    data = from_text(text)
    if (version := int.from_bytes(data[:8], "little")) > max(SHAPES):
        raise InputError("this player was trained by a newer omi-sim, and needs it")
    size, has_model = math.prod(SHAPES.get(version, ())), version > facts.VERSION
    end = _HEADER.itemsize + size
    if version not in SHAPES or len(data) != end + (WIN_MODEL.itemsize if has_model else 0):
        raise InputError("the learned weights are damaged")
    (header,) = np.frombuffer(data, _HEADER, 1)
    weights = np.frombuffer(data, np.int8, size, _HEADER.itemsize).reshape(SHAPES[version])
    network = Network(weights, Stakes(*header["stakes"].tolist()), int(header["players"]))
    return network._replace(win_model=win_model_from(data[end:])) if has_model else network


def makes_calls(text: str) -> bool:
    """Tells whether the player with these packed weights makes its own calls."""
    return has_team_facts(unpack(text).weights)


_TEMPLATE = '''"""A learned player for omi-sim, from {origin}."""

import omi_sim.learned


# `learned` holds the rules that it learned. Entering it under others gets a warning.
@omi_sim.strategy(
    learned=[
{rules}
    ]{calls}
)
def {name}(view: omi_sim.View, slips: float = 0.0) -> int:
    """{description}"""
    return omi_sim.learned.play(view, NETWORKS, slips)


NETWORKS = omi_sim.learned.load(
{weights}
)
'''
TAKEN_NAMES = ("omi_sim", "NETWORKS")


def _quoted(text: str) -> str:
    """Escapes text so that it is safe inside any double quotes."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def plugin_text(name: str, description: str, origin: str, networks: Mapping[str, str]) -> str:
    """Returns the source of a player's file.

    `networks` holds packed weights by the rules that they learned, smallest table first.
    """
    weights = (
        "\n".join(['    """', *(f"    {line}" for line in textwrap.wrap(text, 96)), '    """,'])
        for text in networks.values()
    )
    return _TEMPLATE.format(
        name=name,
        calls=",\n    calls=True," if makes_calls(next(iter(networks.values()))) else "",
        description=_quoted(description),
        origin=_quoted(origin),
        rules="\n".join(f'        "{_quoted(rules)}",' for rules in networks),
        weights="\n".join(weights),
    )
