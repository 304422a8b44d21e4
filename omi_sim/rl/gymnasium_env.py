"""Puts many games behind Gymnasium's vector API. This needs the `pettingzoo` extra."""

import operator
import secrets
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np

from omi_sim.bits import wrap
from omi_sim.cards import moves_text
from omi_sim.engine.observation import LARGEST_VALUE, Inputs, input_sizes, new_inputs
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rules import Rules
from omi_sim.plugins.parallel_games import ParallelGames
from omi_sim.plugins.players import InProcessBots, Player
from omi_sim.plugins.supervising import Supervisor
from omi_sim.records import new_records
from omi_sim.rl import episodes
from omi_sim.rl.episodes import LEARNER, Episode, Flags, StepResult
from omi_sim.rl.loaded_bots import error_of

try:
    from gymnasium import spaces
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
except ImportError as error:
    raise ImportError("omi_sim.vector_env needs omi-sim's `pettingzoo` extra") from error

Info = dict[str, Any]


def _mask_info(masks: np.ndarray, has_one: Flags) -> Info:
    return {"action_mask": masks, "_action_mask": has_one}


class OmiVectorEnv(VectorEnv):  # type: ignore[misc]
    """This environment plays many games at once. Every array that it returns is a new one.

    `seating` has an index into `players` for each seat from 1 on.
    """

    def __init__(
        self,
        size: int,
        players: list[Player],
        seating: list[int],
        rules: Rules,
        reward: str,
        mode: object,
    ) -> None:
        modes = [each.value for each in AutoresetMode]
        if mode not in (*AutoresetMode, *modes):
            raise unknown_name("autoreset mode", str(mode), modes)
        mode = AutoresetMode(mode)
        self.num_envs, self.autoreset_mode = size, mode
        self.metadata = {"autoreset_mode": mode, "render_modes": []}
        values, actions = self._sizes = input_sizes(rules.as_view(), cards_only=False)
        self.single_action_space = spaces.Discrete(actions)
        self.single_observation_space = spaces.Box(
            -LARGEST_VALUE, LARGEST_VALUE, (values,), np.float32
        )
        self.action_space = batch_space(self.single_action_space, size)
        self.observation_space = batch_space(self.single_observation_space, size)
        self._players, self._by_points = players, reward == "points"
        self._watched = SteppedGame(rules)
        self._games = ParallelGames(self._watched.arenas, size)
        self._bots = InProcessBots(players)
        self._games.arenas["entrants"][:, 1 : rules.players] = 1 + np.array(seating)
        self._games.arenas["game"][:] = range(size)
        self._episodes = new_records(Episode, size)
        self._episodes["seed"][:] = secrets.randbits(62) + np.arange(size)
        self._can_step, self._has_ended = False, np.zeros(size, bool)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a vector_env cannot be copied or pickled. Make one in each process")

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[np.ndarray, Info]:
        """Starts new games, in the environments of `options["reset_mask"]` or else in all.

        A single seed stands for `seed`, `seed + 1` and so on.
        """
        chosen, seeds = self._chosen((options or {}).get("reset_mask")), self._seeds(seed)
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
        for index in np.flatnonzero(chosen).tolist():
            if (own := seeds[index]) is not None:
                self._episodes["seed"][index], self._episodes["number"][index] = wrap(own), 0
        if not self._can_step:
            bots = [Supervisor(player, number) for number, player in enumerate(self._players)]
            self._games.seat([None, *bots], play_in_watched=False)
        episodes.start_episodes(self._games.arenas, self._episodes, chosen)
        self._play_on()
        self._has_ended &= ~chosen
        observations, masks = self._observe()
        return observations, _mask_info(masks, chosen)

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, Flags, Flags, Info]:
        """Makes one move in each game. An illegal action raises an error, and no game moves."""
        arenas, size = self._games.arenas, self.num_envs
        self._take(actions)
        episodes.start_episodes(arenas, self._episodes, self._has_ended)
        self._play_on()
        result = StepResult(np.empty(size), np.empty(size, bool), np.empty(size, bool))
        episodes.write_results(arenas, self._episodes, self._by_points, result)
        self._has_ended, info = result.terminated | result.truncated, {}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._has_ended.any():
            info = self._reset_at_once()
        observations, masks = self._observe()
        return observations, *result, info | _mask_info(masks, np.ones(size, bool))

    def _chosen(self, mask: object) -> Flags:
        if mask is None:
            return np.ones(self.num_envs, bool)
        if not isinstance(mask, np.ndarray) or mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be an array of {self.num_envs} booleans")
        if not (self._can_step or mask.all()):
            raise InputError("the first reset must be of every environment")
        return mask.copy()

    def _seeds(self, seed: Any) -> list[int | None]:
        try:
            if not np.iterable(seed):
                return [None if seed is None else _seed(seed) + n for n in range(self.num_envs)]
            seeds = [None if each is None else _seed(each) for each in seed]
            if len(seeds) == self.num_envs:
                return seeds
        except TypeError:
            pass
        raise InputError(f"seed must be a whole number, or a list of {self.num_envs}")

    def _take(self, actions: Any) -> None:
        if not self._can_step:
            raise InputError("call reset() before step(), and again after a bot's fault")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._has_ended.any():
            raise InputError(
                f"environment {self._has_ended.argmax()} has ended, and autoreset is disabled: "
                'call reset(options={"reset_mask": ended})'
            )
        cards = np.asarray(actions)
        if cards.dtype.kind not in "iu" or cards.shape != (self.num_envs,):
            raise InputError(
                f"actions must be {self.num_envs} integers, not {cards.dtype} values of shape "
                f"{cards.shape}"
            )
        index = episodes.take_actions(self._games.arenas, np.ascontiguousarray(cards, np.int64))
        if index >= 0:
            legal = moves_text(self._games.arena(index).state.legal)
            raise InputError(
                f"environment {index} may play {legal}, and not action {cards[index]}. "
                'info["action_mask"] has the legal ones'
            )

    def _play_on(self) -> None:
        """Plays until the learner is on turn in every game that is not over."""
        self._can_step = False  # a fault leaves the games at different points
        with self._bots.playing():
            try:
                self._play_until_waiting()
                while self._games.answer_batches():
                    self._play_until_waiting()
            except (Exception, SystemExit) as error:
                raise self._error_in_watched(error) from None
        self._can_step = True

    def _play_until_waiting(self) -> None:
        cursor = np.zeros(1, np.int64)
        try:
            episodes.play_on(self._games.arenas, self._games.shuffles, cursor)
        except Exception:
            self._games.watch(cursor[0])
            raise

    def _error_in_watched(self, error: BaseException) -> BaseException:
        watched = self._watched
        entrant = watched.arena.entrants[watched.seat]
        player = self._players[entrant - 1]  # any will do for a scorer
        where = f"in environment {watched.arena.game}, "
        return error_of(player, watched.arena, watched.view(), error, where)

    def _observe(self) -> Inputs:
        inputs = new_inputs(self.num_envs, self._sizes)
        episodes.observe_all(self._games.arenas, LEARNER, inputs)
        return inputs

    def _reset_at_once(self) -> Info:
        """Restarts the games that have ended, and returns the step's info about their endings."""
        ended, self._has_ended = self._has_ended, np.zeros(self.num_envs, bool)
        final = np.full(self.num_envs, None, object)
        last = new_inputs(int(ended.sum()), self._sizes)
        for row, index in enumerate(np.flatnonzero(ended).tolist()):
            inputs = Inputs(last.observations[row:], last.masks[row:])
            episodes.observe_all(self._games.arenas[index : index + 1], LEARNER, inputs)
            final[index] = last.observations[row]
        episodes.start_episodes(self._games.arenas, self._episodes, ended)
        self._play_on()
        final_info = _mask_info(np.zeros((self.num_envs, self._sizes[1]), np.int8), ended.copy())
        observed = {"final_obs": final, "_final_obs": ended}
        return observed | {"final_info": final_info, "_final_info": ended.copy()}


def _seed(given: Any) -> int:
    if (seed := operator.index(given)) < 0:
        raise InputError(f"a seed cannot be negative, as {seed} is")
    return seed
