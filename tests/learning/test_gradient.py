"""The trainer's gradient must match finite differences of the objective, written in NumPy."""

import math

import numpy as np
import pytest

from omi_sim.engine.stepped_game import new_arenas
from omi_sim.learning.checkpoint import Checkpoint
from omi_sim.learning.facts import OUTPUT, stakes_under
from omi_sim.learning.gradient import CRITIC
from omi_sim.learning.network import CALL, has_team_facts
from omi_sim.learning.schedule import Setup
from omi_sim.learning.trainer import GAE_LAMBDA, Trainer
from omi_sim.learning.win_chance import exp
from omi_sim.plugins.scoring import read_rules

PER_POINT, ENTROPY_BONUS = 0.01, 0.3


def rating(weights, rows):
    return weights[rows].sum(axis=0).clip(0) @ weights[OUTPUT]


def judged(weights, decision, choices):
    """Returns the log of each card's probability, and what the critic expects."""
    has_teams, is_call = has_team_facts(weights), decision["situation"] == CALL

    def rows(record, name, team_name):
        return [*(record[name] if name else ()), *(record[team_name] if has_teams else ())]

    shared, own = rows(decision, "position_rows", "team_rows"), weights[decision["situation"]]
    shared += list(decision["race_rows"])
    moves = choices[decision["start"] : decision["stop"]]
    of_moves = (rows(move, None if is_call else "rows", "team_rows") for move in moves)
    ratings = np.array([rating(own, shared + each) for each in of_moves])
    expected = rating(weights[CRITIC], shared + rows(decision, "critic_rows", "critic_team_rows"))
    return ratings - np.log(np.exp(ratings).sum()), expected


def advantages(weights, decisions, choices, scores, sides):
    """Returns generalised advantage estimates, each summed forwards from its definition."""
    found = {}
    for seat, score in enumerate(scores):
        own = [n for n, decision in enumerate(decisions) if decision["seat"] == seat]
        outlooks = [decisions[n]["gained"] + judged(weights, decisions[n], choices)[1] for n in own]
        steps = np.diff([*outlooks, (sides * score - sum(scores[:sides])) * PER_POINT])
        for place, number in enumerate(own):
            found[number] = sum(x * GAE_LAMBDA**k for k, x in enumerate(steps[place:]))
    return found


@pytest.mark.parametrize(
    "rules", ["standard", "players=3,trumps=clubs,points.QS=-60", "teams=2,trumps=called"]
)
def test_the_gradient_of_a_hand(rules):
    rules = read_rules(rules)
    arenas, checkpoint = new_arenas(rules), Checkpoint.at_start(1, rules.as_view(), None, True)
    checkpoint.weights[:, OUTPUT] *= 3  # so that the cards' probabilities differ
    setup = Setup(stakes_under(rules.as_view()), False, PER_POINT)
    trainer = Trainer(arenas, checkpoint, setup)
    trainer.accumulate_gradient(5, 1, ENTROPY_BONUS)

    trajectory, weights = trainer.scratch.trajectory, checkpoint.weights.astype(float)
    decisions = trajectory.decisions[trajectory.decisions["stop"] > 0]
    scores = arenas["state"]["scores"][0, : rules.players]
    fixed = advantages(weights, decisions, trajectory.choices, scores, rules.sides)

    def objective(weights):
        total = 0
        for number, decision in enumerate(decisions):
            logs, expected = judged(weights, decision, trajectory.choices)
            total += fixed[number] * (logs[decision["chosen"] - decision["start"]] + expected)
            total -= ENTROPY_BONUS * np.exp(logs) @ logs
        return total

    generator, gradient = np.random.default_rng(1), trainer.learner.gradient
    assert len(decisions) > 20
    for part in range(len(weights)):
        for rows in (slice(OUTPUT, OUTPUT + 1), slice(OUTPUT + 1, None)):
            for _ in range(4):
                nudge = np.zeros_like(weights)
                nudge[part, rows] = generator.normal(size=nudge[part, rows].shape) * 1e-7
                slope = (objective(weights + nudge) - objective(weights - nudge)) / 2
                size = 1e-7 * float(np.linalg.norm(gradient[part, rows]))
                assert size > 0
                assert (gradient * nudge).sum() == pytest.approx(slope, abs=0.01 * size)


def test_exp_is_close_to_the_librarys():
    for power in np.linspace(-40, 0, 401):
        assert 0 < exp(power) == pytest.approx(math.exp(power), abs=1e-6)
