"""`omi_sim.vector_env`."""

from typing import TYPE_CHECKING

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number, whole_number
from omi_sim.plugins.entrants import BotsLike, find_bots
from omi_sim.plugins.finding import YARDSTICK
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.rl.episodes import REWARDS

if TYPE_CHECKING:
    from omi_sim.rl.gymnasium_env import OmiVectorEnv


_MOST_ENVIRONMENTS = 1 << 18  # 2 GB


def vector_env(
    num_envs: Number,
    opponents: BotsLike = YARDSTICK,
    players: Number | None = None,
    rules: RulesLike = None,
    reward: str = "win",
    *,
    autoreset_mode: object = "NextStep",
) -> "OmiVectorEnv":
    """Many games at once, with the learner in seat 0 and `opponents` taking the others in turn.

    An episode is a game, and an action is a card. `info["action_mask"]` has the legal ones.
    `reward` is as for `omi_sim.pettingzoo.env`, and `autoreset_mode` is one of Gymnasium's.
    """
    # Here, so that `from omi_sim import *` works without the extra.
    from omi_sim.rl.gymnasium_env import OmiVectorEnv

    size = whole_number("num_envs", num_envs, 1, _MOST_ENVIRONMENTS)
    if reward not in REWARDS:
        raise unknown_name("reward", str(reward), REWARDS)
    in_force, bots = read_rules(rules, players), find_bots(opponents, in_process=True)
    if not 0 < len(bots) < in_force.players:
        raise InputError(
            f"{in_force.players} players leave room for 1 to {in_force.players - 1} opponents, "
            f"not {len(bots)}"
        )
    return OmiVectorEnv(size, list(map(Player, bots)), in_force, reward, autoreset_mode)
