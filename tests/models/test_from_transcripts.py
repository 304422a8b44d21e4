"""These tests cover `decisions`, `samples`, and the observation of an uncompiled view."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import omi_sim
from omi_sim.cards import card_text, moves_text, parse_card_list
from omi_sim.errors import InputError, OmiError, RefereeError
from omi_sim.game.transcript import _quickly_parsed
from omi_sim.observation import action_mask, observe
from tests import reference
from tests.helpers import ROOT, VECTORS, any_rules, cli, played
from tests.models import naive

CATCH_UP = str(ROOT / "examples" / "catch_up.py")


def joined(batches):
    return [np.concatenate(arrays) for arrays in zip(*batches, strict=True)]


@settings(max_examples=25)
@given(any_rules())
def test_every_form_of_a_play_agrees_with_the_reference(rules):
    games = played(["random", "greedy"], games=1, rules=rules)
    decisions, won = iter(omi_sim.decisions("played.jsonl")), []
    for game in games:
        plain = reference.Game(rules, game["first_dealer"])
        for hand in game["hands"]:
            plain.deal(hand["deck"].split())
            for text in reference.moves_of(hand, plain):
                view, card = next(decisions)
                assert card_text(card) == text
                assert set(moves_text(view.legal).split()) == set(plain.legal())
                won.append(view.seat % plain.sides == game["winner"])
                plain.play(text)
    assert next(decisions, None) is None

    views, cards = zip(*omi_sim.decisions("played.jsonl"), strict=True)
    expected = [list(map(naive.observation, views)), list(map(naive.mask, views)), cards, won]
    for got, wanted in zip(joined(omi_sim.samples("played.jsonl", size=37)), expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(list(map(observe, views)), expected[0])
    np.testing.assert_array_equal(list(map(action_mask, views)), expected[1])


def test_one_bots_plays_in_batches_of_one_size():
    played(["greedy", "random", "lowest"])
    greedy = omi_sim.find_strategy("greedy")
    views, cards = zip(*omi_sim.decisions("played.jsonl", "greedy"), strict=True)
    assert list(cards) == list(map(greedy, views))
    batches = list(omi_sim.samples([Path("played.jsonl")] * 2, bot="greedy", size=100))
    assert {len(batch.cards) for batch in batches[:-1]} == {100}
    assert joined(batches)[2].tolist() == [*cards, *cards]
    assert [str(array.dtype) for array in batches[0]] == ["float32", "int8", "int64", "bool"]


def test_no_part_of_a_batch_that_is_kept_is_written_again():
    played(["random"])
    kept = [batch.observations[3:][::2].T for batch in omi_sim.samples("played.jsonl", size=50)]
    copied = [x.observations[3:][::2].T.copy() for x in omi_sim.samples("played.jsonl", size=50)]
    np.testing.assert_equal(kept, copied)


@given(
    st.text("2AT1CHSh0, \t\u2665", max_size=8)
    | st.from_regex(r"[2TA?][CS?]( [9K][DH]){0,3}", fullmatch=True)
)
def test_the_quick_reading_of_cards_is_the_careful_one(text):
    if quick := _quickly_parsed(text):
        assert quick == parse_card_list(text)
    else:
        assert not re.fullmatch(r"[2-9TJQKA][CDHS]( [2-9TJQKA][CDHS])*", text)


@pytest.mark.parametrize("name", ["games", "house", "example"])
def test_the_vectors_are_read_whole(name):
    games = [json.loads(line) for line in (VECTORS / f"{name}.jsonl").read_text().splitlines()]
    games = [game for game in games if not game.get("rules", {}).get("scoring")]
    Path("own.jsonl").write_text("\n".join(map(json.dumps, games)))
    plays = " ".join(hand["plays"] for game in games for hand in game["hands"]).split()
    assert list(map(card_text, joined(omi_sim.samples("own.jsonl"))[2])) == plays


@pytest.mark.parametrize("read", [omi_sim.samples, omi_sim.decisions])
def test_what_the_referee_refuses_is_refused_in_its_words(read):
    (game, *_) = played(["random"])
    hands = game["hands"]
    wrong = [
        game | {"winner": (game["winner"] + 1) % 4},
        game | {"scores": [0] * 4},
        game | {"hands": [hands[0] | {"points": [0] * 4}, *hands[1:]]},
        game | {"hands": [hands[0] | {"trick_winners": []}, *hands[1:]]},
        game | {"hands": [*hands, hands[0]]},
        game | {"hands": [{"deck": hands[0]["deck"]}, *hands[1:]]},
    ]
    for line in [*(VECTORS / "illegal.jsonl").read_text().splitlines(), *map(json.dumps, wrong)]:
        Path("bad.jsonl").write_text(line)
        with pytest.raises((RefereeError, InputError)) as caught:
            next(read("bad.jsonl"))
        assert str(caught.value) in cli("replay", "bad.jsonl").stderr


@pytest.mark.parametrize("read", [omi_sim.samples, omi_sim.decisions])
def test_a_scoring_plugin_runs_only_when_it_is_supplied(read):
    played(["random"], rules=f"{CATCH_UP},scoring.factor=3")
    with pytest.raises(InputError, match=r"line 1.*supply it: rules=catch_up.py"):
        next(read("played.jsonl"))
    assert list(read("played.jsonl", rules=CATCH_UP))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bot": "gredy"}, "Did you mean 'greedy'"),
        ({"bot": 0}, "must be a label"),
        ({"size": 0}, "size"),
        ({"transcripts": "absent.jsonl"}, "absent.jsonl"),
        ({"transcripts": []}, "no file"),
        ({"transcripts": 3}, "not a path"),
    ],
)
def test_bad_arguments(arguments, cause):
    game = {"first_dealer": 0, "seats": ["greedy"] * 4, "hands": []}
    Path("played.jsonl").write_text(json.dumps(game))
    with pytest.raises(OmiError, match=cause):
        list(omi_sim.samples(**{"transcripts": "played.jsonl"} | arguments))


@pytest.mark.parametrize("changes", [{"plays": 99}, {"seat": 7}, {"position": 30, "plays": 30}])
def test_an_impossible_view_is_refused(changes):
    with pytest.raises(InputError, match="no game has"):
        observe(omi_sim.make_view("AH")._replace(**changes))


def test_a_batch_ends_where_the_observations_change_their_size():
    games = [played(["random"], 1, rules=rules)[0] for rules in ("hands=1", "sri-lankan,hands=1")]
    Path("mixed.jsonl").write_text("\n".join(map(json.dumps, games)))
    first, second = omi_sim.samples("mixed.jsonl")
    assert (first.observations.shape[1], first.masks.shape[1]) == (595, 52)
    assert (second.observations.shape[1], second.masks.shape[1]) == (625, 58)
    assert card_text(second.cards[0]) == games[1]["hands"][0]["trumps"]
