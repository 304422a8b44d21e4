"""Defines work that is timed in its own process.

`python workloads.py NAME ARGUMENT…` prints a rate. The loops take the first legal card, so that
they time omi-sim and no policy.
"""

import sys
import time
from pathlib import Path

import omi_sim

NETWORK = """
import numpy as np
from omi_sim import strategy
from omi_sim.observation import action_mask, observe

chance = np.random.default_rng(1)
FIRST, SECOND = (chance.normal(size=shape).astype("{dtype}") for shape in ((595, 64), (64, 52)))

@strategy({how})
def network(given):
    observations, masks = {inputs}
    worth = np.maximum(observations @ FIRST, 0) @ SECOND
    return np.where(masks, worth, -np.inf).argmax(axis=-1)
"""
FORMS = {
    "batch": {"how": "batch=True", "inputs": "given.observations, given.masks"},
    "uncompiled": {"how": "compiled=False", "inputs": "observe(given), action_mask(given)"},
}


def network(form: str, dtype: str, games: str) -> float:
    """Measures plays per second of a 595-64-52 network in every seat."""
    Path("network.py").write_text(NETWORK.format(dtype=dtype, **FORMS[form]))
    omi_sim.tournament("network.py", 4, jobs=1, quiet=True)  # loads what the first play needs
    return 52 * omi_sim.tournament("network.py", games, seed=1, jobs=1, quiet=True).hands_per_second


def pettingzoo(games: str) -> float:
    """Measures steps per second, each with an observation."""
    from omi_sim.pettingzoo import env

    game, steps = env(), 0
    for seed in range(-1, int(games)):
        if seed == 0:
            started, steps = time.perf_counter(), 0
        game.reset(seed=seed + 1)
        for _ in game.agent_iter():
            observation, _, terminated, truncated, _ = game.last()
            game.step(None if terminated or truncated else observation["action_mask"].argmax())
            steps += 1
    return steps / (time.perf_counter() - started)


def vector_env(size: str, steps: str) -> float:
    """Measures the learner's steps per second, among copies of `counter`."""
    games = omi_sim.vector_env(size)
    _, info = games.reset(seed=1)
    for step in range(-10, int(steps)):
        if step == 0:
            started = time.perf_counter()
        *_, info = games.step(info["action_mask"].argmax(axis=1))
    return int(size) * int(steps) / (time.perf_counter() - started)


def _transcripts() -> Path:
    if not (file := Path("games.jsonl")).exists():
        omi_sim.tournament(games=4000, seed=1, transcripts=file, quiet=True)
    return file


def samples() -> float:
    """Measures rows per second, including the time to read and referee the games."""
    next(omi_sim.samples(_transcripts(), size=1))
    started = time.perf_counter()
    rows = sum(len(batch.cards) for batch in omi_sim.samples(_transcripts()))
    return rows / (time.perf_counter() - started)


def sparring(bot: str, plays: str) -> float:
    """Measures cards per second from `load_bot`, over the views of some games."""
    loaded, decisions = omi_sim.load_bot(bot), omi_sim.decisions(_transcripts())
    views = [next(decisions)[0] for _ in range(int(plays))]
    loaded(views[0])
    started = time.perf_counter()
    for view in views:
        loaded(view)
    return len(views) / (time.perf_counter() - started)


if __name__ == "__main__":
    print(globals()[sys.argv[1]](*sys.argv[2:]))
