"""Scoring plugins score as the reference does, and are blamed for their own faults."""

import functools
import json
import runpy
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings

import omi_sim
from omi_sim import InputError, OmiError, search
from omi_sim.cards import parse_card
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.plugins.scoring import read_rules
from tests import reference
from tests.engine.test_against_reference import randoms, shuffled
from tests.helpers import ROOT, any_rules, cli, played, without_run
from tests.runs.test_tallies import check_standings

BOTS = ["random", "lowest", "greedy", "counter"]
CATCH_UP = str(ROOT / "examples" / "catch_up.py")


def write_plugin(path, line):
    """Writes a scoring plugin whose body is `line`, on line 5 of the file."""
    header = "from omi_sim import scoring\n\n@scoring\ndef rule(trick, factor=1):\n"
    Path(path).write_text(f"{header}    {line}\n")
    return path


def every_field(trick):
    seat, other = trick.winner, (trick.winner + 1) % trick.players
    mixed = trick.points + 3 * (trick.cards % 11) + 5 * seat + 7 * trick.leader + trick.number
    mixed += 13 * trick.hand_number + 17 * trick.is_last + trick.rules.hand_size
    return mixed + trick.scores[seat] % 19 - trick.scores[other] % 23 - 2 * trick.tricks[seat]


EVERY_FIELD = omi_sim.scoring(every_field)


@settings(max_examples=100)
@given(any_rules(scores=["points"]), randoms)
def test_a_plugin_is_told_what_the_reference_would_tell_it(rules, random):
    engine = SteppedGame(read_rules(rules | {"scoring": EVERY_FIELD}))
    game = reference.Game(rules, 0, every_field)
    engine.start(0)
    while not game.over:
        deck = shuffled(rules, random)
        engine.deal(deck)
        game.deal(reference.DECK[card] for card in deck)
        while game.to_play:
            card = random.choice(game.legal())
            game.play(card)
            engine.play(parse_card(card))
            assert engine.scores == game.scores
    assert (engine.over, engine.winner) == (True, game.winner)


@pytest.mark.parametrize("name", ["catch_up", "double_last_hand"])
@pytest.mark.parametrize("switches", ["lost_trick_penalty=2", "hands=3,points.Q=5,trumps=clubs"])
def test_the_examples_score_and_tally_as_the_reference_does(name, switches):
    file = ROOT / "examples" / f"{name}.py"
    source = {}
    exec(file.read_text().replace("@scoring", ""), source)
    report = omi_sim.tournament(BOTS, 40, rules=f"{file},{switches}", transcripts="games.jsonl")
    games = map(json.loads, Path("games.jsonl").read_text().splitlines())
    check_standings(report.to_dict(), games, source[name])
    assert (report.standings.house_points_per_hand > 0).all()


def test_a_plugin_that_returns_the_points_changes_nothing():
    plugin = write_plugin("same.py", "return factor * trick.points")
    ours, usual = (omi_sim.tournament(BOTS, 2000, rules=r, seed=1) for r in (plugin, "standard"))
    assert without_run(ours) | {"rules": None} == without_run(usual) | {"rules": None}


def test_a_plugin_that_doubles_the_points_is_double_points_with_a_doubled_bonus():
    plugin = write_plugin("same.py", "return factor * trick.points")

    def results(rules):
        games = played(BOTS, 200, rules=f"{rules},sweep=any")
        return [(game["scores"], [hand["points"] for hand in game["hands"]]) for game in games]

    assert results(f"{plugin},scoring.factor=2") == results("double-points,sweep_bonus=200")
    assert results(f"{plugin},scoring.factor=2") != results("double-points")


def test_a_world_is_scored_by_the_plugin():
    plugin = write_plugin("same.py", "return factor * trick.points")
    view = omi_sim.make_view("2S 3S 4S 5S 6S 7S 8S", rules=f"{plugin},scoring.factor=3")
    world = search.sample_world(view)
    search.rollout(world, omi_sim.find_strategy("greedy"))
    assert sum(search.points(world, seat) for seat in range(4)) == 3 * 230


def test_a_compiled_search_plays_for_what_the_plugin_pays():
    plugin = write_plugin("same.py", "return factor * trick.points")
    rules = f"{plugin},scoring.factor=-1,hands=1"
    result = omi_sim.tournament("pimc,worlds=8", 100, 2, against="greedy", rules=rules, seed=1)
    assert result.standings.set_index("bot").win_rate_high["greedy"] < 0.3


def test_parameters_vary_like_switches():
    plugin = write_plugin("same.py", "return factor * trick.points")
    words = "compare", "--rules", plugin, "--vary", "scoring.factor=2,3", "--no-length-match"
    effects = json.loads(cli(*words, "--games", 200, "--json").stdout)["effects"]
    rows = [row for row in effects if (row["metric"], row["bot"]) == ("points_per_hand", "greedy")]
    assert [round(row["value"] / row["base"]) for row in rows] == [2, 3]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("return trick.points * 1.5", "not a whole number"),
        ("return 10**12", "1,000,000"),
        ("return 100 // (trick.number - 3)", "ZeroDivisionError"),
        ("return trick.scores[trick.number]", "IndexError"),
        ("return trick.pionts", "points"),
        ("trick.scores[0] = 9; return 0", "line 5"),
    ],
)
def test_a_faulty_plugin_is_blamed_and_no_bot(line, message):
    with pytest.raises(OmiError, match=message) as raised:
        omi_sim.tournament(BOTS, 100, rules=write_plugin("bad.py", line))
    assert "scoring plugin 'rule'" in str(raised.value)
    assert not any(f"'{bot}'" in str(raised.value) for bot in BOTS)


def test_a_plugin_that_hangs_is_blamed():
    line = "n = 3\n    while n % 2: n = n * 3 % 1024 + trick.winner * 2\n    return n"
    done = cli("tournament", "--rules", write_plugin("slow.py", line), "--move-timeout", 0.3)
    assert done.exit_code == 1
    assert "scoring plugin 'rule'" in done.stderr


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        (f"{CATCH_UP},other.py", "two scoring plugins"),
        ("scoring.factor=3", "needs a scoring plugin"),
        (f"{CATCH_UP},scoring.fator=3", "factor"),
        (f"{CATCH_UP},scoring.factor=1.5", "factor"),
        ("missing.py", "missing.py"),
        (str(ROOT / "strategies" / "lowest.py"), "@scoring"),
    ],
)
def test_bad_rules_name_the_cause(rules, message):
    write_plugin("other.py", "return 1")
    with pytest.raises(InputError, match=message):
        read_rules(rules)


def test_a_transcript_names_its_plugin_and_never_runs_it():
    shutil.copy(CATCH_UP, ".")
    games = played(BOTS, rules="catch_up.py,scoring.factor=3")
    refused = cli("replay", "played.jsonl")
    assert refused.exit_code != 0
    assert "--rules catch_up.py" in refused.stderr
    assert cli("replay", "played.jsonl", "--rules", "catch_up.py,scoring.factor=5").exit_code == 2
    done = cli("replay", "played.jsonl", "--rules", "catch_up.py", "--json")
    assert [json.loads(line)["scores"] for line in done.stdout.splitlines()] == [
        game["scores"] for game in games
    ]


def test_a_run_keeps_its_plugin():
    shutil.copy(CATCH_UP, ".")
    whole = omi_sim.tournament(BOTS, 400, rules="catch_up.py", seed=1, transcripts="all.jsonl")
    omi_sim.tournament(BOTS, 200, rules="catch_up.py", seed=1, out="run")
    assert without_run(omi_sim.resume("run", games=400)) == without_run(whole)
    write_plugin("catch_up.py", "return 0")
    with pytest.raises(OmiError, match="catch_up"):
        omi_sim.resume("run", games=800)
    Path("catch_up.py").unlink()
    fifth = json.loads(Path("all.jsonl").read_text().splitlines()[5])
    replayed = json.loads(cli("replay", "run", 5, "--json").stdout)
    assert replayed["scores"] == fifth["scores"]


def test_two_plugins_of_one_file_stay_apart_even_if_they_cannot_be_pickled():
    Path("helper.py").write_text("import threading\nLOCK = threading.Lock()\nONE = 1\n")
    source = "@scoring\ndef {}(trick):\n    return trick.points * helper.ONE * {}\n"
    header = "import helper\nfrom omi_sim import scoring\n"
    Path("two.py").write_text(header + source.format("small", 1) + source.format("big", 10))
    omi_sim.compare(["two.py:small", "two.py:big"], "lowest", 8, rules="hands=1", out="run")
    standings = omi_sim.resume("run", games=80).standings
    assert list(standings.points_per_hand) == [57.5, 57.5, 575]


def test_a_partial_sets_parameters_that_the_result_then_names():
    catch_up = runpy.run_path(CATCH_UP)["catch_up"]
    fivefold = functools.partial(catch_up, factor=5)
    for rules in (fivefold, {"scoring": fivefold}):
        assert read_rules(rules).as_text().endswith(",scoring.factor=5")
    variants = omi_sim.compare([catch_up, fivefold], games=8, length_match=False).variants
    assert list(variants.variant) == ["base", "catch_up", "catch_up,scoring.factor=5"]
