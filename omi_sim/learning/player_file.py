"""Writes the file of a learned player, and turns its weights into text and back."""

import base64
import json
import textwrap
import zlib
from collections.abc import Mapping

import numpy as np

from omi_sim.errors import InputError
from omi_sim.learning.facts import Stakes
from omi_sim.learning.network import SHAPES, Network, has_team_facts

_HEADER = np.dtype([("version", "<i8"), ("players", "<i8"), ("stakes", "<i8", 3)])


def as_text(data: bytes, level: int = 9) -> str:
    """Returns the data compressed and in Base64, which can stand inside any quotes."""
    return base64.b64encode(zlib.compress(data, level)).decode()


def from_text(text: str) -> bytes:
    """Reads back `as_text`, ignoring spaces and line breaks. zlib's checksum finds damage."""
    try:
        return zlib.decompress(base64.b64decode("".join(text.split()), validate=True))
    except (ValueError, zlib.error):
        raise InputError("the learned weights are damaged") from None


def pack(network: Network) -> str:
    """Returns a finished player as text."""
    version = next(each for each, shape in SHAPES.items() if shape == network.weights.shape)
    header = np.array((version, network.players, network.stakes), _HEADER)
    return as_text(header.tobytes() + network.weights.tobytes())


def unpack(text: str) -> Network:
    """Reads back `pack`."""
    data = from_text(text)
    if (version := int.from_bytes(data[:8], "little")) > max(SHAPES):
        raise InputError("this player was trained by a newer omi-sim, and needs it")
    if version not in SHAPES or len(data) != _HEADER.itemsize + np.prod(SHAPES[version]):
        raise InputError("the learned weights are damaged")
    (header,) = np.frombuffer(data, _HEADER, 1)
    weights = np.frombuffer(data, np.int8, offset=_HEADER.itemsize).reshape(SHAPES[version])
    return Network(weights, Stakes(*header["stakes"].tolist()), int(header["players"]))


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
