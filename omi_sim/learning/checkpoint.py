"""Holds a learner's weights between rounds. All arithmetic here is exact or in a fixed order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.game.view import RulesView
from omi_sim.learning import facts, team_facts
from omi_sim.learning.facts import OUTPUT, stakes_under
from omi_sim.learning.gradient import CRITIC
from omi_sim.learning.network import SHAPES, Network, has_team_facts
from omi_sim.learning.player_file import as_text, from_text
from omi_sim.vectors import WIDTH

# A learner's weights are a player's, and then the critic's.
_SHAPES = {version: (parts + 1, rows, WIDTH) for version, (parts, rows, _) in SHAPES.items()}
_STEPS = 32  # a finished integer weight is a training weight times this
_LARGEST = 127 / _STEPS
_FIRST_SIZE = 0.17
_FIRST_OUTPUT = 0.1


class Checkpoint(NamedTuple):
    """A checkpoint holds the fields of a `Learner` that last from round to round."""

    weights: np.ndarray
    spread: np.ndarray

    @classmethod
    def at_start(cls, key: int, rules: RulesView, start: Network | None) -> "Checkpoint":
        """Returns small random weights, or those of `start`. The critic always starts afresh."""
        needs_teams = rules.partnership or (start and has_team_facts(start.weights))
        shape = _SHAPES[team_facts.VERSION if needs_teams else facts.VERSION]
        # NumPy promises the same raw words in every version, and no more than that.
        words = np.random.PCG64(key % 2**64).random_raw(int(np.prod(shape))).reshape(shape)
        weights = (((words >> 48) / 2**15 - 1) * _FIRST_SIZE).astype(np.float32)
        weights[:, OUTPUT] = np.resize([_FIRST_OUTPUT, -_FIRST_OUTPUT], WIDTH)
        if start is not None:
            situations, rows, _ = start.weights.shape
            weights[:situations] = 0
            weights[:situations, :rows] = start.weights / _STEPS
        return cls(weights, np.zeros(shape[:2], np.float32))

    @classmethod
    def mean_of(cls, replicas: "Sequence[Checkpoint]") -> "Checkpoint":
        """Averages the replicas, and clips the weights to what a finished player can hold."""
        weights, spread = (sum(arrays[1:], arrays[0]) for arrays in zip(*replicas, strict=True))
        return cls(np.clip(weights / len(replicas), -_LARGEST, _LARGEST), spread / len(replicas))

    def finished(self, rules: RulesView, start: Network | None) -> Network:
        """Returns the player. Facts that never came up get zeros, or the weights of `start`."""
        weights = np.round(self.weights[:CRITIC] * _STEPS).astype(np.int8)
        is_unused = self.spread[:CRITIC] == 0
        is_unused[: 0 if start is None else len(start.weights)] = False
        weights[is_unused] = 0
        return Network(weights, stakes_under(rules), rules.players)

    def as_text(self) -> str:
        """Returns the arrays as text, to be saved in a run folder."""
        return as_text(b"".join(array.astype("<f4").tobytes() for array in self), level=0)

    @classmethod
    def from_text(cls, text: str) -> "Checkpoint":
        """Reads back `as_text`."""
        numbers = np.frombuffer(from_text(text), "<f4").astype(np.float32)
        weights, spread = np.split(numbers, [len(numbers) // (WIDTH + 1) * WIDTH])
        shape = next(shape for shape in _SHAPES.values() if np.prod(shape) == len(weights))
        return cls(weights.reshape(shape), spread.reshape(shape[:2]))
