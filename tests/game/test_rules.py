import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from omi_sim import InputError
from omi_sim.game import values
from omi_sim.game.rules import Rules
from omi_sim.game.text_files import decode
from omi_sim.plugins.scoring import read_rules
from tests import reference
from tests.helpers import any_rules


def test_the_standard_game():
    assert read_rules().as_dict() == reference.STANDARD


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("standard", {}),
        ("double-aces", {"ace_points": 50}),
        ("double-tricks", {"trick_points": 20}),
        ("double-points", {"ace_points": 50, "trick_points": 20}),
        ("penalty", {"lost_trick_penalty": 2}),
        ("ace-high", {"led_ace": "high"}),
        ("seven-tricks", {"draw": False}),
        ("double-tricks,target=1_000", {"trick_points": 20, "target": 1000}),
        ("double-aces,ace_points=30", {"ace_points": 30}),
        ("ace_points=30,double-aces", {"ace_points": 50}),
        ("hand_size=20,players=2", {"hand_size": 20, "players": 2}),
        (" Double_Aces , Led-Ace = High ", {"ace_points": 50, "led_ace": "high"}),
    ],
)
def test_rules_apply_left_to_right(text, changes):
    assert read_rules(text).differences() == changes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("double-ace", "Did you mean 'double-aces'"),
        ("ace_pionts=5", "Did you mean 'ace_points'"),
        ("led_ace=hihg", "Did you mean 'high'"),
        ("players=7", "from 2 to 6"),
        ("ace_points=-10001", "from -10,000 to 10,000"),
        ("sweep_bonus=-1", "from 0 to 10,000"),
        ("points.X=5", "a rank"),
        ("deck=30", "steps of 4"),
        ("deck=20", "28 cards"),
        ("hands=300", "max_hands"),
        ("trumps=stars", "spades"),
        ("target=1,000", "ambiguous"),
        ("target=1.000", "ambiguous"),
        ("target=2.5", "whole number"),
        ("draw=maybe", "true or false"),
        ("players=6,hand_size=9", "54 cards"),
        ("target", "needs a value"),
        ("missing.toml", "cannot read missing.toml"),
    ],
)
def test_bad_rules_name_the_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_rules(text)


def test_players_may_be_given_twice_only_if_they_agree():
    assert read_rules("players=3", players=3).players == 3
    with pytest.raises(InputError, match="twice"):
        read_rules("players=4", players=3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["# €\nace_points = 50\ntarget=3\n", "hands=1#“x”#", "hands=1 # é"]
)
def test_very_short_files_are_decoded_exactly(text, encoding):
    assert decode(text.encode(encoding)) == text


CLEAN = '# règles\nace_points = 50\nled_ace = "high"\ndraw = false\n'


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        CLEAN.replace("\n", "\r\n\r\n").encode(),
        b'[rules]\nAce-Points = "50"\nled_ace = "High"\ndraw = "no"',
        b"Ace Points=50.0\nled_ace = high  # no quotes\ndraw = False",
    ],
)
def test_rule_files_as_people_save_them(data):
    Path("rules.toml").write_bytes(data)
    assert read_rules("rules.toml") == Rules(ace_points=50, led_ace="high", draw=False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tagret = 5", "Did you mean 'target'"),
        ("target = 1.000", "ambiguous"),
        ("target = 1,000", "ambiguous"),
        ("target = true", "whole number"),
        ("Players = 3", "set twice"),
        ("[ruels]", "Did you mean 'rules'"),
        ("target 5", "key = value"),
    ],
)
def test_errors_in_rule_files_give_the_line(line, message):
    Path("rules.toml").write_text(f"players = 3\n\n{line}\n")
    with pytest.raises(InputError, match=f"rules.toml, line 3: .*{message}"):
        read_rules("rules.toml")


def test_a_huge_rule_file_is_refused():
    Path("rules.toml").write_text("#" * 2_000_000)
    with pytest.raises(InputError, match="limit"):
        read_rules("rules.toml")


@given(any_rules())
def test_rules_round_trip_through_text(settings):
    assert read_rules(Rules(**settings).as_text()).as_dict() == settings | {"scoring": None}


FRAGMENTS = st.sampled_from(["target", "=", ",", "1", "000", ".", "e9", "_", '"', "[", "\n", "k"])


@given(st.lists(FRAGMENTS | st.text(max_size=3)).map("".join), st.binary(max_size=6))
def test_any_text_gives_rules_or_an_input_error(text, junk):
    Path("any.toml").write_bytes(junk + text.encode())
    for rules in (text, "any.toml"):
        with contextlib.suppress(InputError):
            assert isinstance(read_rules(rules), Rules)


@pytest.mark.parametrize(
    ("text", "number"),
    [("250k", 250_000), ("2M", 2_000_000), ("1e6", 10**6), ("1_000", 1000), ("1.5M", 1_500_000)],
)
def test_counts(text, number):
    assert values.whole_number("games", text, 1, 10**12) == number


@pytest.mark.parametrize("text", ["0", "1.5", "1,000", "nan", "inf", "", "k", "1e999", "1,5k"])
def test_bad_counts(text):
    with pytest.raises(InputError, match="games"):
        values.whole_number("games", text, 1, 10**12)


def test_fractions():
    assert values.fraction("x", "0.5%") == values.fraction("x", "0.005") == 0.005
    with pytest.raises(InputError, match="ambiguous"):
        values.fraction("x", "95")
