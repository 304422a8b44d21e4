"""Checks the arguments of `omi_sim.vector_env`, and imports Gymnasium only when it is called."""

from typing import TYPE_CHECKING

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.values import Number, whole_number
from omi_sim.plugins.finding import DEFAULT_BOT, BotLike, BotsLike, find_bots
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.rl.episodes import REWARDS

if TYPE_CHECKING:
    from omi_sim.rl.gymnasium_env import OmiVectorEnv


_MOST_ENVIRONMENTS = 1 << 18  # 2 GB


def vector_env(
    num_envs: Number,
    opponents: BotsLike = DEFAULT_BOT,
    players: Number | None = None,
    rules: RulesLike = None,
    reward: str = "win",
    *,
    partner: BotLike | None = None,
    autoreset_mode: object = "NextStep",
) -> "OmiVectorEnv":
    """Returns a Gymnasium vector environment that plays many games at once.

    The learner has seat 0, and `opponents` take the other sides in turn. `partner`, by default the
    first opponent, has the other seats of the learner's team. An episode is a game, and an action
    is a card or a call. `info["action_mask"]` has the legal ones. `reward` is as for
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
    in_force = read_rules(rules, players)
    partners = [] if partner is None else [partner]
    if partners and not in_force.teams:
        raise InputError("partner needs rules with teams, such as sri-lankan or teams=2")
    bots = find_bots(opponents, partners, in_process=True)
    rivals, sides = len(bots) - len(partners), in_force.sides
    if not 0 < rivals < sides:
        who = "teams" if in_force.teams else "players"
        room = "1 opponent" if sides == 2 else f"1 to {sides - 1} opponents"
        raise InputError(f"{sides} {who} leave room for {room}, not {rivals}")
    by_side = [len(bots) - 1 if partners else 0, *(side % rivals for side in range(sides - 1))]
    seating = [by_side[seat % sides] for seat in range(1, in_force.players)]
    return OmiVectorEnv(size, list(map(Player, bots)), seating, in_force, reward, autoreset_mode)
