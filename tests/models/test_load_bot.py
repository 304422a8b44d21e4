"""A loaded bot plays as it does in a tournament, and disturbs nothing."""

import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings

import omi_sim
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.players import Player
from omi_sim.plugins.scoring import read_rules
from omi_sim.runs.playing.single_game import SingleGame
from tests.helpers import ROOT, any_rules, plays_of, write_bot

EVERY_FIELD = """
    @strategy
    def mixer(view):
        mixed = view.held + 3 * view.legal + 5 * view.beating + 7 * view.table + 11 * view.played
        mixed += 13 * view.unseen + view.position + 2 * view.trick_size + 3 * view.led_suit
        mixed += 5 * view.winning_card + 7 * view.winning_seat + view.seat + 2 * view.dealer
        mixed += 3 * view.hand_number + view.stock + 2 * view.plays + view.rules.target
        mixed += view.scores[0] + view.tricks[1] + view.history_card[5] + view.history_seat[7]
        view.memory[63] = (view.memory[63] + mixed + random_below(view, 99)) % 1009
        return list(each(view.legal))[view.memory[63] % count(view.legal)]
"""


def cards_in(game, ask):
    cards = []
    for _ in game.turns():
        cards.append(ask())
        game.play(cards[-1])
    return cards


def assert_as_in_a_tournament(bot, rules, loaded=None):
    rules, loaded = read_rules(rules), loaded or omi_sim.load_bot(bot)
    player, game = Player(find_bots(bot)[0]), SteppedGame(rules)
    for keys in (GameKeys(1, 2), GameKeys(3, 4)):
        seated = SingleGame(rules, [0] * rules.players, keys, lambda _: player)
        game.open(keys)
        assert cards_in(game, lambda: loaded(game.view())) == cards_in(seated.game, seated.ask)


def test_it_sees_every_field_under_any_rules():
    bot = write_bot("mixer.py", EVERY_FIELD)
    loaded = omi_sim.load_bot(bot)
    settings(max_examples=30)(
        given(any_rules())(lambda x: assert_as_in_a_tournament(bot, x, loaded))
    )()


@pytest.mark.parametrize("bot", ["expert,slips=0.2", "pimc,worlds=4"])
def test_bundled_bots_under_a_scoring_plugin(bot):
    assert_as_in_a_tournament(bot, f"{ROOT}/examples/catch_up.py,hands=2,trumps=clubs")


@pytest.mark.parametrize("name", ["compiled_drawing", "drawing", "counting"])
def test_bots_with_generators_or_instances(bots, name):
    assert_as_in_a_tournament(getattr(bots, name), "hands=2")


@pytest.mark.parametrize("name", ["compiled_drawing", "drawing"])
def test_the_callers_generators_are_left_alone_in_any_thread(bots, name):
    bot = getattr(bots, name)
    with ThreadPoolExecutor(1) as other:
        loaded = other.submit(omi_sim.load_bot, bot).result()

    def draws(between):
        random.seed(5)
        np.random.seed(5)
        return [(random.gauss(0, 1), np.random.normal(), between())[:2] for _ in range(4)]

    assert draws(lambda: loaded(omi_sim.make_view("AH 2C"))) == draws(lambda: None)
    assert_as_in_a_tournament(bot, "hands=1", loaded)


def test_it_can_be_pickled_and_serve_inside_a_plain_bot():
    view = omi_sim.make_view("AH 3H 2C", table="QH")
    assert pickle.loads(pickle.dumps(omi_sim.load_bot("counter")))(
        view
    ) == omi_sim.cards.parse_card("AH")
    source = """
        from omi_sim import load_bot
        inner = load_bot("counter")
        @strategy(compiled=False)
        def counter(view):
            return inner(view)
    """
    assert plays_of(write_bot("outer.py", source)) == plays_of("counter")


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(
    ("line", "problem"),
    [("return 0", "illegal card 2C"), ("return 1 // view.plays", "ZeroDivisionError")],
)
def test_a_fault_names_its_line_and_the_view(line, problem, compiled):
    source = f"@strategy(compiled={compiled})\ndef bad(view):\n    {line}"
    loaded = omi_sim.load_bot(write_bot("bad.py", source))
    with pytest.raises(omi_sim.BotError, match=f"(?s)'bad' .*{problem}.*line 5.*held='AH'"):
        loaded(omi_sim.make_view("AH"))


def test_it_takes_only_the_view_of_a_seat_on_turn():
    loaded, view = omi_sim.load_bot("greedy"), omi_sim.make_view("AH")
    for wrong, cause in [
        (view._replace(legal=0), "not on turn"),
        (view._replace(memory=[0]), "memory"),
        (view._replace(memory=np.zeros(64)), "memory"),
        ("AH", "takes a view"),
    ]:
        with pytest.raises(omi_sim.InputError, match=cause):
            loaded(wrong)
