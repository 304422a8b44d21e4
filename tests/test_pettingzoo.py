import copy
import pickle

import numpy as np
import pytest
from pettingzoo.test import api_test, seed_test

from omi_sim import InputError, find_strategy, make_view
from omi_sim.cards import parse_card
from omi_sim.observation import observe
from omi_sim.pettingzoo import env
from tests.helpers import ROOT, plays_of, write_bot

# Its advice to use plain arrays does not apply to environments with action masks.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation:UserWarning", "ignore:Action mask:UserWarning"
)


@pytest.mark.parametrize("players", range(2, 7))
def test_pettingzoos_own_tests(players):
    api_test(env(players=players), num_cycles=1000)
    seed_test(lambda: env(players=players))


def totals(game):
    greedy, rewards = find_strategy("greedy"), dict.fromkeys(game.possible_agents, 0.0)
    game.reset(seed=1)
    for agent in game.agent_iter():
        _, reward, terminated, truncated, _ = game.last()
        rewards[agent] += reward
        game.step(None if terminated or truncated else greedy(game.unwrapped.view(agent)))
    return sorted(rewards.values()), truncated


def test_rewards():
    assert totals(env(players=3)) == ([-0.5, -0.5, 1.0], False)
    points, truncated = totals(env(rules="max_hands=1", reward="points"))
    assert (sum(points), truncated) == (pytest.approx(230 / 500), True)


def test_house_rules_and_a_plugin_are_in_force():
    rules = f"{ROOT}/examples/double_last_hand.py,hands=1,deck=32,points.Q=5,trumps=clubs"
    points, _ = totals(env(rules=f"{rules},max_hands=1", reward="points"))
    assert sum(points) == pytest.approx(2 * (80 + 100 + 20) / 500)
    api_test(env(rules=f"{rules},must_beat=true"), num_cycles=200)


def test_an_illegal_action_is_refused():
    game = env()
    game.reset(seed=1)
    with pytest.raises(InputError, match="may play"):
        game.step(int(np.argmin(game.last()[0]["action_mask"])))


def test_the_documented_layout():
    values = observe(make_view("AH 2C", table="QH", scores=[0, 250, 0, 0]))
    ace, two, queen = map(parse_card, ("AH", "2C", "QH"))
    assert set(np.flatnonzero(values[:208])) == {ace, two, 52 + ace, 104 + ace, 156 + queen}
    assert values[208:260].sum() == 49
    assert list(np.flatnonzero(values[260:]) + 260) == [260 + 3 * 52 + queen, 572, 585, 592, 594]


def test_a_policy_sees_the_same_observation_in_a_tournament_compiled_or_not():
    source = """
        import numpy as np
        from omi_sim.observation import OBSERVATION_SIZE, action_mask, observe
        WEIGHTS = np.random.default_rng(1).integers(1, 99, (52, OBSERVATION_SIZE))

        @strategy(compiled={})
        def policy(view):
            scores = (WEIGHTS * (observe(view) * 1000).astype(np.int64)).sum(axis=1)
            return np.argmax(scores * action_mask(view))
    """
    compiled, plain = (write_bot(f"{flag}.py", source.format(flag)) for flag in (True, False))
    assert plays_of(compiled, games=4) == plays_of(plain, games=4)


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))]
)
def test_a_copy_in_mid_game_plays_on_by_itself(duplicate):
    def play(game, steps):
        seen = []
        for _ in game.agent_iter(steps):
            observation = game.last()[0]
            seen.append(observation["observation"].tobytes())
            game.step(np.uint8(observation["action_mask"].argmax()))
        return seen

    game = env()
    game.reset(seed=1)
    play(game, 30)
    twin = duplicate(game)
    assert play(twin, 100) == play(game, 100)
