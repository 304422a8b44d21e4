import contextlib
import copy
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omi_sim import InputError
from omi_sim.game.transcript import parse_transcript, read_transcripts
from tests.helpers import VECTORS, cli, read_lines

GAME = read_lines(VECTORS / "games.jsonl")[0]
HAND = GAME["hands"][0]


def replay(game, *more):
    Path("game.jsonl").write_text("\n" + json.dumps(game))
    return cli("replay", "game.jsonl", *more)


def with_hand(**changes):
    return GAME | {"hands": [HAND | changes, *GAME["hands"][1:]]}


def test_results_are_worked_out_as_far_as_the_plays_go():
    partial = {
        "rules": {"players": 2},
        "first_dealer": 0,
        "hands": [{"deck": HAND["deck"], "plays": "6D 2C JS"}],
    }
    filled = json.loads(replay(partial, "--json").stdout)
    assert (filled["hands"][0]["trick_winners"], filled["scores"], filled["winner"]) == (
        [1],
        [0, 10],
        None,
    )
    assert replay(filled).exit_code == 0


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (GAME | {"winner": 1}, "winner is stated as 1, but the plays give 0"),
        (GAME | {"winner": None}, "winner is stated as null"),
        (GAME | {"scores": [1, 2]}, "scores is stated as [1, 2]"),
        (with_hand(points=[0, 360]), "hand 0: points is stated as [0, 360]"),
        (with_hand(trick_winners=[0]), "hand 0: trick_winners"),
        (with_hand(plays=HAND["plays"] + " AS"), "hand 0, play 52"),
        (with_hand(plays="6D 2C"), "hand 0 was not played to its end"),
        (GAME | {"hands": GAME["hands"] * 2}, "hand 3: the game had already ended"),
    ],
)
def test_a_wrong_game_exits_1_and_says_where(game, message):
    done = replay(game)
    assert done.exit_code == 1
    assert "game.jsonl, line 2" in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (with_hand(deck=HAND["deck"].replace("2D", "AS")), "the deck has AS twice"),
        (with_hand(deck=HAND["deck"][3:]), "2D is missing"),
        (with_hand(plays="6D 1C"), "'1C' is not a card"),
        (GAME | {"first_dealer": 2}, "from 0 to 1"),
        (GAME | {"format": 2}, "newer omi-sim"),
        (GAME | {"rules": {"palyers": 2}}, "Did you mean 'players'"),
        (GAME | {"seats": ["a"]}, "2 names"),
        ({"hands": []}, "'first_dealer' is missing"),
        ([1], "JSON object"),
    ],
)
def test_a_malformed_game_exits_2(game, message):
    done = replay(game)
    assert done.exit_code == 2
    assert "game.jsonl, line 2" in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_transcripts_as_editors_save_them(encoding):
    game = GAME | {"seats": ["Zoë", "José"]}
    clean = replay(game, "--json").stdout
    line = json.dumps(game, ensure_ascii=False)
    Path("saved.jsonl").write_bytes(f"\r\n{line}\r\n \r\n".encode(encoding))
    assert cli("replay", "saved.jsonl", "--json").stdout == clean
    assert json.loads(clean)["seats"] == ["Zoë", "José"]


def test_each_line_of_a_transcript_may_have_its_own_encoding():
    games = [GAME | {"seats": seats} for seats in (["a", "b"], ["Zoë", "ඕමි"], ["José", "€"])]
    plain, utf8, windows = (json.dumps(game, ensure_ascii=False) + "\n" for game in games)
    data = plain.encode() * 100 + utf8.encode() + windows.encode("cp1252")
    Path("mixed.jsonl").write_bytes(data)
    seats = [game.seats for _, game in read_transcripts(Path("mixed.jsonl"))]
    assert seats[-2:] == [["Zoë", "ඕමි"], ["José", "€"]]


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
)


@given(st.sampled_from([*GAME, "seats", *HAND, "players"]), any_json)
def test_any_value_anywhere_gives_a_transcript_or_an_input_error(key, value):
    game = copy.deepcopy(GAME)
    holder = game["hands"][0] if key in HAND else game["rules"] if key == "players" else game
    holder[key] = value
    with contextlib.suppress(InputError):
        assert json.loads(parse_transcript(json.dumps(game)).to_line())["format"] == 1


@pytest.mark.parametrize(
    "save",
    [
        json.dumps,
        lambda games: json.dumps(games, indent=2),
        lambda games: "\n".join(json.dumps(game, indent=1) for game in games),
    ],
    ids=["an array", "an indented array", "indented games"],
)
def test_transcripts_saved_as_other_json(save):
    Path("saved.json").write_text(save([GAME, GAME]))
    first, second = cli("replay", "saved.json", "--json").stdout.splitlines()
    assert json.loads(first) == json.loads(second) | {"game": 0}
    assert first + "\n" == replay(GAME, "--json").stdout


def test_a_broken_json_array_is_called_that():
    Path("saved.json").write_text(json.dumps([GAME], indent=1)[:-1])
    assert "starts as a JSON array, but is not valid" in cli("replay", "saved.json").stderr
