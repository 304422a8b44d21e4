"""Says what a seat has gained so far in a hand, which is what a learner tries to make large.

Most of it is the change in the side's chance of winning, as if the hand ended now. Where a game
is all but decided that hardly changes, so a small part is points, which keeps the play sensible.
"""

import math
from typing import NamedTuple

from omi_sim.bits import slot
from omi_sim.compilable import inlined, shared
from omi_sim.engine.state import State
from omi_sim.game.view import side_of
from omi_sim.learning.win_chance import (
    WinModel,
    chances_after,
    chances_in,
    standing_before,
    time_left,
)
from omi_sim.records import Records

_LEAST_DOUBT = 0.08  # limits the weight of a hand in a game that is all but decided


class Reward(NamedTuple):
    """A reward says what a point and the chance of winning count for."""

    per_point: float
    per_chance: float = 0.0  # 0 for a learner that plays for points alone


class Prospect:
    """A prospect follows one side's chance of winning through a hand."""

    at_deal: float  # as if the hand ended with nothing scored
    now: float
    weight: float  # makes the changes about as large in every hand


@shared
def open_prospects(prospects: Records[Prospect], model: WinModel, state: State) -> None:
    """Starts the prospects at a deal.

    A hand moves the chances most when the game is close and nearly over. Without the weights, a
    few such hands would drown all that the others have to teach.
    """
    rules, standing = state.rules, standing_before(state, state.waiting_tokens)
    chances, unscored = chances_in(model, rules, standing), chances_after(model, state)
    walk = math.sqrt(1 + time_left(model, rules, standing))
    for side in range(rules.sides):
        prospect, chance = prospects[side], chances[side]
        prospect.at_deal = prospect.now = unscored[side]
        prospect.weight = walk / (chance * (1 - chance) + _LEAST_DOUBT)


@shared
def update_prospects(prospects: Records[Prospect], model: WinModel, state: State) -> None:
    chances = chances_after(model, state)
    for side in range(state.rules.sides):
        prospects[side].now = chances[side]


@inlined
def points_gained(state: State, seat: int) -> int:
    """Returns how much more a seat's side has scored in this hand than each other, summed."""
    sides, total = state.rules.sides, 0
    for side in range(sides):
        total += state.scores[slot(side)] - state.scores_at_deal[slot(side)]
    return sides * (state.scores[slot(seat)] - state.scores_at_deal[slot(seat)]) - total


@inlined
def gained(state: State, seat: int, reward: Reward, prospects: Records[Prospect]) -> float:
    prospect = prospects[slot(side_of(state.rules, seat))]
    chance = (prospect.now - prospect.at_deal) * prospect.weight
    return points_gained(state, seat) * reward.per_point + chance * reward.per_chance
