"""Keeps comparisons' trained players in the cache, so that a later run need not train them again.

A player is a pure function of what its key covers, so reuse changes no result.
"""

import hashlib

from omi_sim.game.rules import Rules
from omi_sim.native import cache
from omi_sim.version import source_digest


def cache_key(rules: Rules, budget: int, chance: int) -> str:
    """Of the player that self-play makes from these. `chance` is the training's key."""
    origin = source_digest(), rules.as_dict(), rules.scoring and rules.scoring.digest
    return "player-" + hashlib.sha256(ascii((*origin, budget, chance)).encode()).hexdigest()


def kept_player(key: str) -> str | None:
    """Its packed weights, if they are there."""
    packed = cache.load(key)
    return packed.decode() if packed else None


def keep_player(key: str, packed: str) -> None:
    """If there is somewhere to keep it."""
    cache.save(key, packed.encode())
