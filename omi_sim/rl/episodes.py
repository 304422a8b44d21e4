"""Treats games as the episodes of an environment: seeds them, rewards them, and steps many."""

from typing import Annotated, NamedTuple

import numpy as np

from omi_sim.compilable import inlined
from omi_sim.engine import entries, step
from omi_sim.engine.drivers import Shuffle, play_next_hand
from omi_sim.engine.observation import Inputs, observe_seat
from omi_sim.engine.seats import GameKeys, open_game
from omi_sim.engine.state import NOBODY, Arena, State
from omi_sim.game.rng import subkey
from omi_sim.game.view import side_of
from omi_sim.native.compiling import Kernel
from omi_sim.records import Records, Vector

REWARDS = ("win", "points")
LEARNER = 0  # the learner's seat. The first dealer is random, so it plays from every position

Flags = Annotated[np.ndarray, 1, "boolean"]


class Episode:
    """This record holds what each environment of a vector keeps besides its arena."""

    seed: int
    number: int  # how many episodes have begun since it was seeded
    rewarded: int  # the learner's score at its last reward


class StepResult(NamedTuple):
    rewards: Annotated[np.ndarray, 1, "float64"]
    terminated: Flags
    truncated: Flags


@inlined
def keys_of_episode(seed: int, number: int) -> GameKeys:
    """Returns the keys that decide every random number in an episode."""
    key = subkey(seed, number)
    return GameKeys(subkey(key, 0), subkey(key, 1))


@inlined
def reward_of(state: State, seat: int, score_before: int, by_points: bool) -> float:
    """Returns what a seat's side has earned since its score was `score_before`."""
    if by_points:
        return (state.scores[seat] - score_before) / state.rules.target
    if state.winner == NOBODY:
        return 0.0
    return 1.0 if side_of(state.rules, seat) == state.winner else -1 / (state.rules.sides - 1)


@Kernel
def start_episodes(arenas: Records[Arena], episodes: Records[Episode], chosen: Flags) -> None:
    """Starts the next episode of each chosen environment."""
    for index in range(len(arenas)):
        if chosen[index]:
            episode = episodes[index]
            open_game(arenas[index], keys_of_episode(episode.seed, episode.number))
            episode.number, episode.rewarded = episode.number + 1, 0


@Kernel
def take_actions(arenas: Records[Arena], actions: Vector) -> int:
    """Gives each game that is not over its action, and returns -1.

    If any action is illegal, it gives none of them, and returns the index of that game.
    """
    for index in range(len(arenas)):
        state = arenas[index].state
        if not (state.over or step.is_legal(state, actions[index])):
            return index
    for index in range(len(arenas)):
        if not arenas[index].state.over:
            entries.answer(arenas[index], actions[index])
    return -1


@Kernel
def play_on(arenas: Records[Arena], shuffles: Records[Shuffle], cursor: Vector) -> None:
    """Plays until each game waits or is over. After an exception, `cursor` has the game's index."""
    for index in range(len(arenas)):
        arena, cursor[0] = arenas[index], index
        while play_next_hand(arena, shuffles, entries.move_or_pause, arena):
            pass


@Kernel
def write_results(
    arenas: Records[Arena], episodes: Records[Episode], by_points: int, result: StepResult
) -> None:
    """Writes the learner's reward in each game, and whether that game has ended."""
    for index in range(len(arenas)):
        state, episode = arenas[index].state, episodes[index]
        result.rewards[index] = reward_of(state, LEARNER, episode.rewarded, by_points != 0)
        result.terminated[index] = state.winner != NOBODY
        result.truncated[index] = state.over != 0 and state.winner == NOBODY
        episode.rewarded = state.scores[LEARNER]


@Kernel
def observe_all(arenas: Records[Arena], seat: int, inputs: Inputs) -> None:
    """Writes what the seat sees in each game."""
    for index in range(len(arenas)):
        observe_seat(arenas[index], seat, inputs.observations[index], inputs.masks[index])
