"""`vector_env` must behave as Gymnasium's own vector of single PettingZoo games does."""

import random
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import omi_sim
from omi_sim.pettingzoo import env
from tests.helpers import ROOT, write_bot
from tests.models import naive

SIZE = 5


class OneGame(gymnasium.Env):
    def __init__(self, opponents, rules, reward):
        self.game, self.bots = (
            env(rules=rules, reward=reward),
            list(map(omi_sim.load_bot, opponents)),
        )
        self.action_space = self.game.action_space("player_0")
        self.observation_space = self.game.observation_space("player_0")["observation"]

    def reset(self, *, seed=None, options=None):
        self.game.reset(seed=seed)
        observation, *_, info = self.play_on()
        return observation, info

    def step(self, action):
        self.game.step(action)
        return self.play_on()

    def play_on(self):
        game = self.game.unwrapped
        while game.agent_selection != "player_0" and not any(game.last(False)[2:4]):
            bot = self.bots[(game.agents.index(game.agent_selection) - 1) % len(self.bots)]
            game.step(bot(game.view(game.agent_selection)))
        view, reward = game.view("player_0"), game._cumulative_rewards["player_0"]
        ends = game.terminations["player_0"], game.truncations["player_0"]
        return naive.observation(view), reward, *ends, {"action_mask": naive.mask(view)}


def assert_alike(opponents, rules, reward="win", mode=AutoresetMode.NEXT_STEP, steps=120):
    ours = omi_sim.vector_env(SIZE, opponents, rules=rules, reward=reward, autoreset_mode=mode)
    theirs = SyncVectorEnv([lambda: OneGame(opponents, rules, reward)] * SIZE, autoreset_mode=mode)

    def both(call):
        one, other = call(ours), call(theirs)
        assert data_equivalence(one, other), (one[1:], other[1:])
        return one

    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    chance, endings = np.random.default_rng(1), 0
    _, info = both(lambda each: each.reset(seed=7))
    masks = info["action_mask"]
    for _ in range(steps):
        actions = (masks * chance.random(masks.shape)).argmax(axis=1)
        *_, terminated, truncated, info = both(lambda each, cards=actions: each.step(cards))
        masks, ended = info["action_mask"], terminated | truncated
        endings += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            one, other = (each.reset(options={"reset_mask": ended}) for each in (ours, theirs))
            assert data_equivalence(one[0], other[0])
            masks = one[1]["action_mask"]
            np.testing.assert_array_equal(masks[ended], other[1]["action_mask"][ended])
    assert endings >= SIZE
    both(lambda each: each.reset(seed=[3, None, 3, 9, 2**70]))


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("reward", ["win", "points"])
def test_each_autoreset_mode(mode, reward):
    assert_alike(["counter", "random"], "target=150,max_hands=2,penalty", reward, mode)


@pytest.mark.parametrize(
    "rules",
    [
        "players=2,finish=trick,target=90",
        "players=5,hands=1,must_beat=true,trumps=hearts",
        f"players=6,deck=20,hand_size=1,hands=3,{ROOT}/examples/catch_up.py",
    ],
)
def test_other_tables(rules):
    assert_alike(["expert"], rules, "points")


def test_plain_batch_and_drawing_opponents_keep_each_game_apart(bots):
    opponents = [bots.counting, bots.drawing, bots.compiled_drawing, bots.batch_linear]
    assert_alike(opponents, "players=5,hands=1", steps=30)


def test_gymnasiums_wrappers_count_whole_episodes():
    games = RecordEpisodeStatistics(
        omi_sim.vector_env(8, "random", rules="max_hands=1", reward="points")
    )
    _, info = games.reset(seed=1)
    for _ in range(2 * 13 + 1):
        *_, truncated, info = games.step(info["action_mask"].argmax(axis=1))
    assert truncated.all()
    assert info["episode"]["l"].tolist() == [13] * 8


def test_the_callers_generators_are_left_alone(bots):
    games = omi_sim.vector_env(3, [bots.drawing, bots.batch_linear])
    before = random.getstate(), np.random.get_state()
    _, info = games.reset(seed=1)
    games.step(info["action_mask"].argmax(axis=1))
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


def test_a_refused_step_moves_no_game():
    games, twin = omi_sim.vector_env(3), omi_sim.vector_env(3)
    with pytest.raises(omi_sim.InputError, match="call reset"):
        games.step([0, 0, 0])
    masks = games.reset(seed=1)[1]["action_mask"]
    legal = masks.argmax(axis=1)
    for actions, cause in [
        ([*legal[:2], masks[2].argmin()], "environment 2 may play"),
        ([*legal[:2], -1], "environment 2 may play"),
        (legal[:2], "must be 3 integers"),
        (legal + 0.0, "must be 3 integers"),
    ]:
        with pytest.raises(omi_sim.InputError, match=cause):
            games.step(actions)
    twin.reset(seed=1)
    assert data_equivalence(games.step(legal), twin.step(legal))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"num_envs": 0}, "num_envs"),
        ({"reward": "wins"}, "Did you mean 'win'"),
        ({"autoreset_mode": "later"}, "SameStep"),
        ({"opponents": ["random"] * 4}, "1 to 3 opponents"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(omi_sim.InputError, match=cause):
        omi_sim.vector_env(**{"num_envs": 2} | arguments)


@pytest.mark.parametrize("how", ["compiled=True", "compiled=False", "batch=True"])
def test_an_opponents_fault_is_named(how):
    bot = write_bot("bad.py", f"@strategy({how})\ndef bad(view):\n    raise ValueError('no')")
    games = omi_sim.vector_env(8, ["greedy", bot])
    with pytest.raises(
        omi_sim.BotError, match=r"(?s)'bad' raised ValueError.*line 5.*in environment"
    ):
        games.reset(seed=1)
    with pytest.raises(omi_sim.InputError, match="after a bot's fault"):
        games.step([0] * 8)


def test_a_function_of_ones_own_plays_as_itself():
    model = {"sign": 1, "cannot be pickled": threading.Lock()}

    @omi_sim.strategy(batch=True)
    def live(batch):
        return np.where(batch.masks, model["sign"] * np.arange(52), -99).argmax(axis=1)

    games, loaded = omi_sim.vector_env(8, live), omi_sim.load_bot(live)
    before = games.reset(seed=1)[0], loaded(omi_sim.make_view("2C 3C"))
    model["sign"] = -1
    assert (games.reset(seed=1)[0] != before[0]).any()
    assert (before[1], loaded(omi_sim.make_view("2C 3C"))) == (1, 0)
