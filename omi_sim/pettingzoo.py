"""Offers Omi as a PettingZoo AEC environment. This needs the `pettingzoo` extra."""

import secrets
from typing import Any, ClassVar

import numpy as np

try:
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils import wrappers
except ImportError as error:
    raise ImportError("omi_sim.pettingzoo needs omi-sim's `pettingzoo` extra") from error

from omi_sim.cards import card_text, cards_text, contains, moves_text
from omi_sim.engine.observation import LARGEST_VALUE, input_sizes, new_inputs
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rule_text import RulesLike
from omi_sim.game.rules import Rules
from omi_sim.game.values import SUITS
from omi_sim.game.view import View
from omi_sim.observation import action_mask, observe
from omi_sim.plugins.scoring import read_rules
from omi_sim.rl import episodes

__all__ = ["action_mask", "env", "observe"]


def env(
    players: int | None = None,
    rules: RulesLike = None,
    *,
    reward: str = "win",
    render_mode: str | None = None,
) -> Any:
    """Returns an environment in which an episode is a game, and an action is a card or a call.

    With `reward="win"` the winning side gets 1 at the end and the others share -1. With "points",
    a side gets its points or tokens as it scores them, divided by the target. Each member of a
    team gets the whole of its reward.

    >>> game = env(players=3)
    >>> game.reset(seed=1)
    >>> game.agents
    ['player_0', 'player_1', 'player_2']
    >>> int(game.last()[0]["action_mask"].sum())  # the leader may play any of its cards
    7
    """
    if reward not in episodes.REWARDS:
        raise unknown_name("reward", reward, episodes.REWARDS)
    if render_mode not in (None, *OmiEnv.metadata["render_modes"]):
        raise unknown_name("render mode", str(render_mode), OmiEnv.metadata["render_modes"])
    return wrappers.OrderEnforcingWrapper(OmiEnv(read_rules(rules, players), reward, render_mode))


class OmiEnv(AECEnv):  # type: ignore[misc]
    """This environment is a thin wrapper around the engine's `SteppedGame`."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "omi_v0",
        "render_modes": ["ansi", "human"],
        "is_parallelizable": False,
    }

    def __init__(self, rules: Rules, reward: str, render_mode: str | None) -> None:
        super().__init__()
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(rules.players)]
        values, actions = self._sizes = input_sizes(rules.as_view(), cards_only=False)
        self.action_spaces = {agent: spaces.Discrete(actions) for agent in self.possible_agents}
        lowest, highest = -LARGEST_VALUE, LARGEST_VALUE
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(lowest, highest, (values,), np.float32),
                action_mask=spaces.Box(0, 1, (actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self._game = SteppedGame(rules)
        self._reward = reward
        self._key, self._episode = secrets.randbits(63), 0

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._episode += 1
        if seed is not None:
            self._key, self._episode = int(seed), 0
        self._game.open(episodes.keys_of_episode(self._key, self._episode))
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[next(self._game.turns())]

    def view(self, agent: str) -> View:
        """Returns what a bot in the agent's seat would see, so that any strategy can play here."""
        return self._game.view(self.possible_agents.index(agent))

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        inputs = new_inputs(1, self._sizes)
        episodes.observe_all(self._game.arenas, self.possible_agents.index(agent), inputs)
        return {"observation": inputs.observations[0], "action_mask": inputs.masks[0]}

    def step(self, action: Any) -> None:
        agent, game = self.agent_selection, self._game
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        if action is None or not (
            0 <= action < self._sizes[1] and contains(game.legal, int(action))
        ):
            raise InputError(f"{agent} may play {moves_text(game.legal)}, and not action {action}")
        self._cumulative_rewards[agent] = 0.0
        if not game.ends_trick:  # only a trick's last card can pay anything
            game.play(int(action))
            self.rewards = dict.fromkeys(self.agents, 0.0)
        else:
            self._finish_trick(int(action))
        if game.over:
            self.terminations = dict.fromkeys(self.agents, game.winner is not None)
            self.truncations = dict.fromkeys(self.agents, game.winner is None)
        else:
            self.agent_selection = self.agents[next(game.turns())]
        if self.render_mode == "human":
            self.render()

    def _finish_trick(self, card: int) -> None:
        game, by_points = self._game, self._reward == "points"
        before = game.scores
        game.play(card)
        self.rewards = {
            agent: episodes.reward_of(game.state, seat, before[seat], by_points)
            for seat, agent in enumerate(self.agents)
        }
        self._accumulate_rewards()

    def render(self) -> str | None:
        view = self.view(self.agent_selection)
        trick = view.history_card[view.plays - view.position : view.plays]
        text = (
            f"scores {self._game.scores}, table [{' '.join(map(card_text, trick))}], "
            f"{self.agent_selection} holds {cards_text(view.held)}"
        )
        if view.rules.trumps >= 0 and view.rules.trumps_called:
            text += f", trumps are {SUITS[view.rules.trumps]}"
        if self.render_mode == "human":
            print(text)
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        """Does nothing, since the environment holds nothing that needs closing."""
