"""Turns a view into arrays for learning. This works in compiled bots too, and needs no extra."""

import numpy as np

from omi_sim.compilable import compiled_as
from omi_sim.engine.observation import LARGEST_VALUE as LARGEST_VALUE
from omi_sim.engine.observation import OBSERVATION_SIZE, input_sizes, write_mask, write_observation
from omi_sim.engine.view import PackedView, pack_view
from omi_sim.game.view import View
from omi_sim.native.compiling import Kernel
from omi_sim.records import FloatVector, Records

__all__ = ["OBSERVATION_SIZE", "action_mask", "observe"]


def _compiled_observation(view: View) -> np.ndarray:
    values = np.empty(input_sizes(view.rules, view.cards_only)[0], np.float32)
    write_observation(view, values)
    return values


def _compiled_mask(view: View) -> np.ndarray:
    mask = np.empty(input_sizes(view.rules, view.cards_only)[1], np.int8)
    write_mask(view.legal, mask)
    return mask


@Kernel
def _observation_kernel(views: Records[PackedView], values: FloatVector) -> None:
    write_observation(views[0], values)


_mask_kernel = Kernel(write_mask)


@compiled_as(_compiled_observation, "for_bots")
def observe(view: View) -> np.ndarray:
    """Returns the view as OBSERVATION_SIZE float32 values from -2 to 2.

    Under teams, called trumps or tokens more values follow, unless the bot makes no calls.

    >>> from omi_sim import make_view
    >>> values = observe(make_view("2C 4C"))
    >>> values.shape, values[:4].tolist()
    ((595,), [1.0, 0.0, 1.0, 0.0])
    """
    packed = pack_view(view)
    values = np.empty(input_sizes(view.rules, view.cards_only)[0], np.float32)
    _observation_kernel(packed, values)
    return values


@compiled_as(_compiled_mask, "for_bots")
def action_mask(view: View) -> np.ndarray:
    """Returns 52 int8 values, with 1 for each legal card. An action is a card.

    Under rules with calls there are 58, unless the bot makes no calls.

    >>> from omi_sim import make_view
    >>> action_mask(make_view("2C 4C AH", table="9C")).nonzero()[0].tolist()
    [0, 2]
    """
    mask = np.empty(input_sizes(view.rules, view.cards_only)[1], np.int8)
    _mask_kernel(view.legal, mask)
    return mask
