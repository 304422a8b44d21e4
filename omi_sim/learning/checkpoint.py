"""Holds a learner's weights between rounds. All arithmetic here is exact or in a fixed order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.game.view import RulesView
from omi_sim.learning.facts import OUTPUT, ROWS, stakes_under
from omi_sim.learning.gradient import CRITIC
from omi_sim.learning.network import SITUATIONS, Network
from omi_sim.learning.player_file import as_text, from_text
from omi_sim.vectors import WIDTH

SHAPE = CRITIC + 1, ROWS, WIDTH
_STEPS = 32  # a finished integer weight is a training weight times this
_LARGEST = 127 / _STEPS
_FIRST_SIZE = 0.17
_FIRST_OUTPUT = 0.1


class Checkpoint(NamedTuple):
    """A checkpoint holds the fields of a `Learner` that last from round to round."""

    weights: np.ndarray
    spread: np.ndarray

    @classmethod
    def at_start(cls, key: int, start: Network | None) -> "Checkpoint":
        """Returns small random weights, or those of `start`. The critic always starts afresh."""
        # NumPy promises the same raw words in every version, and no more than that.
        words = np.random.PCG64(key % 2**64).random_raw(int(np.prod(SHAPE))).reshape(SHAPE)
        weights = (((words >> 48) / 2**15 - 1) * _FIRST_SIZE).astype(np.float32)
        weights[:, OUTPUT] = np.resize([_FIRST_OUTPUT, -_FIRST_OUTPUT], WIDTH)
        if start is not None:
            weights[:SITUATIONS] = start.weights / _STEPS
        return cls(weights, np.zeros(SHAPE[:2], np.float32))

    @classmethod
    def mean_of(cls, replicas: "Sequence[Checkpoint]") -> "Checkpoint":
        """Averages the replicas, and clips the weights to what a finished player can hold."""
        weights, spread = (sum(arrays[1:], arrays[0]) for arrays in zip(*replicas, strict=True))
        return cls(np.clip(weights / len(replicas), -_LARGEST, _LARGEST), spread / len(replicas))

    def finished(self, rules: RulesView, start: Network | None) -> Network:
        """Returns the player. Facts that never came up get zeros, or the weights of `start`."""
        weights = np.round(self.weights[:SITUATIONS] * _STEPS).astype(np.int8)
        if start is None:
            weights[self.spread[:SITUATIONS] == 0] = 0
        return Network(weights, stakes_under(rules), rules.players)

    def as_text(self) -> str:
        """Returns the arrays as text, to be saved in a run folder."""
        return as_text(b"".join(array.astype("<f4").tobytes() for array in self), level=0)

    @classmethod
    def from_text(cls, text: str) -> "Checkpoint":
        """Reads back `as_text`."""
        numbers = np.frombuffer(from_text(text), "<f4").astype(np.float32)
        weights, spread = np.split(numbers, [int(np.prod(SHAPE))])
        return cls(weights.reshape(SHAPE), spread.reshape(SHAPE[:2]))
