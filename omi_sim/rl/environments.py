"""Checks the arguments of `omi_sim.vector_env`, and imports Gymnasium only when it is called."""

from typing import TYPE_CHECKING

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number, whole_number
from omi_sim.plugins.finding import YARDSTICK, BotsLike, find_bots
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
    """Returns a Gymnasium vector environment that plays many games at once.

    The learner has seat 0, and `opponents` take the other seats in turn. An episode is a game, and
    an action is a card. `info["action_mask"]` has the legal ones. `reward` is as for
    `omi_sim.pettingzoo.env`, and `autoreset_mode` is one of Gymnasium's.

    >>> games = vector_env(8, "random")
    >>> observations, info = games.reset(seed=1)
    >>> observations, rewards, *_ = games.step(info["action_mask"].argmax(axis=1))
    >>> observations.shape, rewards.shape
    ((8, 595), (8,))
    """
    # This is imported here, so that `from omi_sim import *` works without the extra.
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
