"""The file of a learned player."""

import json
import textwrap
from collections.abc import Mapping

_TEMPLATE = '''"""A learned player for omi-sim, from {origin}."""

import omi_sim.learned


# `learned` holds the rules that it learned. Entering it under others gets a warning.
@omi_sim.strategy(
    learned=[
{rules}
    ]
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
    """Safe inside any double quotes."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def plugin_text(name: str, description: str, origin: str, networks: Mapping[str, str]) -> str:
    """`networks` holds packed weights by the rules that they learned, smallest table first."""
    weights = (
        "\n".join(['    """', *(f"    {line}" for line in textwrap.wrap(text, 96)), '    """,'])
        for text in networks.values()
    )
    return _TEMPLATE.format(
        name=name,
        description=_quoted(description),
        origin=_quoted(origin),
        rules="\n".join(f'        "{_quoted(rules)}",' for rules in networks),
        weights="\n".join(weights),
    )
