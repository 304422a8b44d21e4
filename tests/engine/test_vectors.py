"""These tests play games whose right results are known."""

import json
from pathlib import Path

import pytest

from omi_sim.cards import KAPOTHI, PASS, parse_card, parse_card_list, parse_cards
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.game.rules import Rules
from omi_sim.plugins.scoring import read_rules
from tests import reference
from tests.helpers import VECTORS, cli, read_lines

GAMES = [
    game
    for name in ("example", "games", "house", "teams")
    for game in read_lines(VECTORS / f"{name}.jsonl")
]


def test_the_rulebooks_example_plays_as_written():
    engine = SteppedGame(Rules())
    engine.start(first_dealer=3)
    engine.deal(parse_card_list(GAMES[0]["hands"][0]["deck"]))
    for card in parse_card_list("A♥ K♥ 2♦ Q♥"):
        engine.play(card)
    assert engine.seat == 1  # the king
    assert engine.scores == [0, 35, 0, 0]


def test_the_reference_agrees_with_the_vectors():
    assert [reference.replay(game).winner for game in GAMES] == [game["winner"] for game in GAMES]


def test_legal_cards():
    for game in GAMES:
        engine = SteppedGame(read_rules(game["rules"]))
        engine.start(game["first_dealer"])
        for hand in game["hands"]:
            engine.deal(parse_card_list(hand["deck"]))
            if "trumps" in hand:
                engine.play(parse_card(hand["trumps"]))
            for card, legal in zip(parse_card_list(hand["plays"]), hand["legal"], strict=True):
                if engine.is_call_due:
                    engine.play(KAPOTHI if hand.get("kapothi") else PASS)
                assert engine.legal == parse_cards(legal)
                engine.play(card)
        assert engine.over


def test_replay_works_out_every_result():
    given = {"deck", "trumps", "kapothi", "plays"}
    bare = [
        {key: game[key] for key in ("rules", "first_dealer")}
        | {"hands": [{key: hand[key] for key in hand.keys() & given} for hand in game["hands"]]}
        for game in GAMES
    ]
    Path("bare.jsonl").write_text("\n".join(map(json.dumps, bare)))
    filled = map(json.loads, cli("replay", "bare.jsonl", "--json").stdout.splitlines())
    for ours, true in zip(filled, GAMES, strict=True):
        assert (ours["scores"], ours["winner"]) == (true["scores"], true["winner"])
        for key in ("trick_winners", "points", "trumps", "kapothi"):
            assert [x.get(key) for x in ours["hands"]] == [x.get(key) for x in true["hands"]]


@pytest.mark.parametrize("game", read_lines(VECTORS / "illegal.jsonl"))
def test_illegal_plays_are_located(game):
    Path("bad.jsonl").write_text(json.dumps(game))
    done = cli("replay", "bad.jsonl")
    assert done.exit_code == 1
    where = "hand {hand}, play {play}: seat {seat} plays {card}, which {why}"
    assert where.format(**game["error"]) in done.stderr
