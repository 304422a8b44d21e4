"""Measures the programs that omi-sim is compared with. One that cannot run here gives None."""

import functools
import random
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests import reference

PLAYS = 52  # in a hand of Omi, spades and hearts alike
_BUILD = tempfile.TemporaryDirectory()


def _built_ceiling(name: str, *flags: str) -> Path | None:
    program, source = (
        Path(_BUILD.name, f"{name}{len(flags)}"),
        Path(__file__).with_name(f"{name}.c"),
    )
    try:
        command = ["cc", "-O3", "-march=native", *flags, source, "-o", program]
        subprocess.run(command, check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):  # no C compiler, or no BMI2
        return None
    return program


def _hands_per_second(program: Path, copies: int = 1) -> float:
    runs = [subprocess.Popen([program, "1500000"], stdout=subprocess.PIPE) for _ in range(copies)]
    return sum(float(run.communicate()[0].split()[-1]) for run in runs)


@functools.cache
def _ceiling_program(name: str) -> Path | None:
    """Builds both forms of a C file, and returns the one that is faster on this machine."""
    programs = filter(None, (_built_ceiling(name), _built_ceiling(name, "-DPDEP")))
    return max(programs, key=lambda x: max(_hands_per_second(x) for _ in range(3)), default=None)


def ceiling(copies: int = 1, name: str = "ceiling") -> float | None:
    """Measures the hands per second of a C ceiling, over some copies that run at once."""
    program = _ceiling_program(name)
    return _hands_per_second(program, copies) if program else None


def _per_second(work: Callable[[], int], seconds: float = 1.0) -> float:
    done, started = 0, time.perf_counter()
    while (spent := time.perf_counter() - started) < seconds:
        done += work()
    return done / spent


def uncompiled_reference() -> float:
    """Measures the hands per second of the tests' uncompiled reference, with random players."""

    def hand() -> int:
        game = reference.Game({}, 0)
        game.deal(random.sample(reference.DECK, 52))
        while game.to_play:
            game.play(random.choice(game.legal()))
        return 1

    return _per_second(hand)


def _pyspiel() -> Any:
    try:
        import pyspiel
    except ImportError:
        return None
    return pyspiel


def _at_opening_lead(game: Any) -> Any:
    """Returns a state that is dealt and bid, with all 52 cards still to be played."""
    while True:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(random.choice(state.legal_actions()))
        history = state.history()
        if sorted(history[-PLAYS:]) == list(range(PLAYS)):
            break
    state = game.new_initial_state()
    for action in history[:-PLAYS]:
        state.apply_action(action)
    return state


def openspiel_rollouts() -> float | None:
    """Measures hands per second on OpenSpiel's fastest path: C++ rollouts of spades.

    Dealing is not timed.
    """
    if not (pyspiel := _pyspiel()):
        return None
    game, hands = pyspiel.load_game("spades"), 200
    starts = [_at_opening_lead(game) for _ in range(100)]
    # Python cannot call the evaluator itself. A search of one simulation calls it once.
    evaluator = pyspiel.RandomRolloutEvaluator(hands, 1)
    search = pyspiel.MCTSBot(game, evaluator, 1.0, 1, 100, False, 1, False)

    def work() -> int:
        search.mcts_search(random.choice(starts))
        return hands

    return _per_second(work)


def openspiel_steps() -> float | None:
    """Measures plays per second of OpenSpiel's Python loop on spades, with observation tensors.

    An observer that writes in place is its fastest way: `observation_tensor()` makes a list.
    """
    if not (pyspiel := _pyspiel()):
        return None
    from open_spiel.python.observation import make_observation

    game = pyspiel.load_game("spades")
    observer = make_observation(game)
    starts = [_at_opening_lead(game) for _ in range(100)]

    def hand() -> int:
        state = random.choice(starts).clone()
        for _ in range(PLAYS):
            observer.set_from(state, state.current_player())
            state.apply_action(state.legal_actions()[0])
        return PLAYS

    return _per_second(hand)


def openspiel_ismcts(simulations: int) -> float | None:
    """Measures OpenSpiel's C++ ISMCTS in simulations per second, over open choices in hearts."""
    if not (pyspiel := _pyspiel()):
        return None
    game = pyspiel.load_game("hearts(pass_cards=false)")
    evaluator = pyspiel.RandomRolloutEvaluator(1, 1)
    policy = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    bot = pyspiel.ISMCTSBot(1, evaluator, 2.0, simulations, -1, policy, False, False)

    def hand() -> int:
        state, done = _at_opening_lead(game), 0
        while not state.is_terminal():
            legal = state.legal_actions()
            if len(legal) > 1:
                done += simulations
                state.apply_action(bot.step(state))
            else:
                state.apply_action(legal[0])
        return done

    return _per_second(hand)
