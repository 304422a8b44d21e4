"""Holds a learner's weights between rounds. All arithmetic here is exact or in a fixed order."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from omi_sim.game.view import RulesView
from omi_sim.learning import facts, race_facts, team_facts
from omi_sim.learning.facts import OUTPUT, stakes_under
from omi_sim.learning.gradient import CRITIC
from omi_sim.learning.network import (
    NO_WIN_MODEL,
    SHAPES,
    STEPS,
    Network,
    has_race_facts,
    version_of,
)
from omi_sim.learning.player_file import (
    as_text,
    from_text,
    win_model_bytes,
    win_model_from,
)
from omi_sim.learning.win_chance import WinModel
from omi_sim.vectors import WIDTH

# A learner's weights are a player's, and then the critic's.
_SHAPES = {version: (parts + 1, rows, WIDTH) for version, (parts, rows, _) in SHAPES.items()}
_LARGEST = 127 / STEPS
_FIRST_SIZE = 0.17
_FIRST_OUTPUT = 0.1


class Checkpoint(NamedTuple):
    """A checkpoint holds the fields of a `Learner` that last from round to round."""

    weights: np.ndarray
    mean_square: np.ndarray
    win_model: WinModel = NO_WIN_MODEL

    @classmethod
    def at_start(
        cls, key: int, rules: RulesView, start: Network | None, for_the_win: bool
    ) -> "Checkpoint":
        """Returns small random weights, or those of `start`. The critic always starts afresh."""
        version = race_facts.VERSION if for_the_win else facts.VERSION
        version = team_facts.VERSION if rules.partnership else version
        shape = _SHAPES[max(version, version_of(start.weights)) if start else version]
        # NumPy promises the same raw words in every version, and no more than that.
        words = np.random.PCG64(key % 2**64).random_raw(int(np.prod(shape))).reshape(shape)
        weights = (((words >> 48) / 2**15 - 1) * _FIRST_SIZE).astype(np.float32)
        weights[:, OUTPUT] = np.resize([_FIRST_OUTPUT, -_FIRST_OUTPUT], WIDTH)
        if start is not None:
            situations, rows, _ = start.weights.shape
            weights[:situations] = 0
            weights[:situations, :rows] = start.weights / STEPS
        return cls(weights, np.zeros(shape[:2], np.float32))

    @classmethod
    def mean_of(cls, replicas: "Sequence[Checkpoint]") -> "Checkpoint":
        """Averages the replicas, and clips the weights to what a finished player can hold."""
        arrays = ((x.weights, x.mean_square, x.win_model.weights) for x in replicas)
        parts = zip(*arrays, strict=True)
        weights, mean_square, of_model = (sum(each[1:], each[0]) / len(replicas) for each in parts)
        win_model = replicas[0].win_model._replace(weights=of_model)
        return cls(np.clip(weights, -_LARGEST, _LARGEST), mean_square, win_model)

    def finished(self, rules: RulesView, start: Network | None) -> Network:
        """Returns the player. Facts that never came up get zeros, or the weights of `start`."""
        weights = np.round(self.weights[:CRITIC] * STEPS).astype(np.int8)
        is_unused = self.mean_square[:CRITIC] == 0
        is_unused[: 0 if start is None else len(start.weights)] = False
        weights[is_unused] = 0
        return Network(weights, stakes_under(rules), rules.players, self.win_model)

    def as_text(self) -> str:
        """Returns the arrays as text, to be saved in a run folder."""
        arrays = self.weights.astype("<f4").tobytes() + self.mean_square.astype("<f4").tobytes()
        win_model = win_model_bytes(self.win_model) if has_race_facts(self.weights) else b""
        return as_text(arrays + win_model, level=0)

    @classmethod
    def from_text(cls, text: str) -> "Checkpoint":
        """Reads back `as_text`."""
        data = from_text(text)
        counts = {math.prod(shape[:2]) * (WIDTH + 1): shape for shape in _SHAPES.values()}
        count = max(count for count in counts if 4 * count <= len(data))
        numbers, shape = np.frombuffer(data, "<f4", count).astype(np.float32), counts[count]
        weights, mean_square = np.split(numbers, [math.prod(shape)])
        win_model = win_model_from(rest) if (rest := data[4 * count :]) else NO_WIN_MODEL
        return cls(weights.reshape(shape), mean_square.reshape(shape[:2]), win_model)
