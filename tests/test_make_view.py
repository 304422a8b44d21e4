import copy
import pickle

import pytest

import omi_sim
from omi_sim import InputError, find_strategy, make_view, search
from omi_sim.cards import card_text, cards_text
from omi_sim.game.view import NUMBER_FIELDS
from tests.helpers import ROOT


def test_the_engine_works_out_the_position():
    view = make_view("AH 9H 2C", table="QH 3H", played="2S KS AS 4S")
    assert (view.seat, view.position, view.winning_seat, view.stock) == (0, 2, 2, 20)
    assert (cards_text(view.legal), cards_text(view.beating)) == ("9H AH", "AH")
    assert (list(view.scores), view.tricks[2], view.plays) == ([0, 0, 35, 0, 0, 0], 1, 6)
    assert card_text(find_strategy("greedy")(view)) == "AH"


def test_it_honours_the_rules():
    assert cards_text(make_view("9H 2C", "AH").beating) == "9H"
    free = make_view("9H 2C", "AH", rules="led_ace=free", players=2, scores=[5, 490])
    assert (cards_text(free.legal), free.beating, free.scores[free.seat]) == ("2C 9H", 0, 490)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("AH", "AH"), "twice"),
        (("",), "must hold"),
        (("AH", "2C 3C 4C 5C"), "at most 3"),
        (("AH", "", "2C"), "whole tricks"),
    ],
)
def test_impossible_positions(arguments, message):
    with pytest.raises(InputError, match=message):
        make_view(*arguments)


def test_a_view_prints_its_cards_as_text():
    shown = repr(make_view("AH 9H 2C", table="QH 3H"))
    assert shown.startswith("View(held='2C 9H AH', legal='9H AH', beating='AH', table='QH 3H', ")
    assert "winning_card='QH'" in shown


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda view: pickle.loads(pickle.dumps(view))]
)
def test_a_view_is_copied_whole_and_apart(duplicate):
    view = make_view("2S 3S 4S 5S 6S 7S 8S", table="QH 3H", scores=[1, 2, 3, 4])
    view.memory[3] = 7
    twin = duplicate(view)
    assert (repr(twin), twin.rules, list(twin.scores)) == (
        repr(view),
        view.rules,
        [1, 2, 3, 4, 0, 0],
    )
    assert search.sample_world(twin).tobytes() == search.sample_world(view).tobytes()
    twin.memory[3] += 1
    assert (view.memory[3], twin.memory[3], type(twin.memory[3])) == (7, 8, int)


def test_a_view_that_was_pickled_before_there_were_teams_still_opens():
    old = pickle.loads((ROOT / "tests" / "runs" / "released_view.pickle").read_bytes())
    new = omi_sim.make_view("AH 9H 2C", table="QH 3H", rules="trumps=spades")
    assert old[: len(NUMBER_FIELDS)] == new[: len(NUMBER_FIELDS)]
    assert (old.rules.trumps, old.rules.players, old.rules.sides) == (3, 4, 4)
    assert omi_sim.load_bot("counter")(old) == omi_sim.load_bot("counter")(new)
