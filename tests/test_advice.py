"""Advice agrees with positions whose answers are known, and uses only what the seat could see."""

import itertools
import json
import random
import shlex
from pathlib import Path
from statistics import fmean

import pytest

import omi_sim
from benchmarks import advice as benchmark
from omi_sim import advise, make_view
from omi_sim.engine.seats import GameKeys
from omi_sim.engine.stepped_game import SteppedGame
from omi_sim.plugins.scoring import read_rules
from tests import reference
from tests.engine.test_against_reference import redeal_hidden_cards
from tests.helpers import ROOT, cli, cli_json, played, read_lines, write_bot
from tests.learning.test_strength import DECK, leaders_gain

ONE_HAND = "players=2,deck=20,hand_size=2,draw=false,sweep_bonus=0,hands=1"
QUICK = "deck=24,hand_size=4,target=150"
# Whoever was last at the deal of the last hand cannot lose it.
LAST_LAUGH = """
import omi_sim
@omi_sim.scoring
def last_laugh(trick):
    was_last = trick.scores_at_deal[trick.winner] < trick.scores_at_deal[1 - trick.winner]
    return trick.points + (1000 if was_last and trick.hand_number == 1 else 0)
"""


def exact_lead(led, kept, lead):
    """Returns the chance of winning against `lowest`. An odd lead cannot end in a tie."""
    wins = []
    for held in itertools.combinations([x for x in DECK if x not in (led, kept)], 2):
        answer = ([x for x in held if x[1] == led[1]] or held)[0]
        wins.append(lead + leaders_gain(led, kept, answer, held[1 - held.index(answer)]) > 0)
    return fmean(wins)


def test_it_finds_the_exact_chances_of_a_tiny_game_and_its_intervals_hold():
    view = make_view("KH TS", rules=ONE_HAND, scores=[0, 1])
    true = {"KH": exact_lead("KH", "TS", -1), "TS": exact_lead("TS", "KH", -1)}
    cards = advise(view, "lowest", deals=100_000).cards
    assert dict(zip(cards.card, cards.win_chance, strict=True)) == pytest.approx(true, abs=0.01)
    assert list(cards.card) == sorted(true, key=true.get, reverse=True)
    covered = []
    for seed in range(200):
        best, other = advise(view, "lowest", seed, deals=320).cards.itertuples()
        covered.append(other.low <= true[best.card] - true[other.card] <= other.high)
    assert fmean(covered) > 0.91


def test_choosing_the_best_card_adds_nothing_to_a_loss():
    view = make_view("KH KS", rules=ONE_HAND, scores=[0, 1])  # the suits are alike to `random`
    losses = [advise(view, "random", seed, deals=64).cards.loss[1] for seed in range(300)]
    assert abs(fmean(losses)) < 0.1 * fmean(map(abs, losses)) + 0.005


def test_it_gives_up_points_where_that_wins_the_game():
    Path("last_laugh.py").write_text(LAST_LAUGH)
    rules = "players=2,deck=20,hand_size=3,draw=false,hands=2,last_laugh.py"
    view = make_view("AH TH", played="KC TC", table="QH", rules=rules)
    cards = advise(view, "counter").cards
    assert (list(cards.card), cards.points[0] < cards.points[1]) == (["TH", "AH"], True)
    assert cards.low[1] > 0.1


def test_it_owes_nothing_to_the_hidden_cards_and_leaves_the_view_alone():
    game = SteppedGame(read_rules("standard"))
    game.open(GameKeys(5, 5))
    for _ in itertools.islice(game.turns(), 9):
        game.play(omi_sim.cards.lowest(game.legal))
    view = game.view()
    stream, first = view.stream[0], advise(view, "counter", deals=64).to_dict()
    redeal_hidden_cards(game, random.Random(1))
    assert (advise(game.view(), "counter", deals=64).to_dict(), view.stream[0]) == (first, stream)
    assert advise(view, "counter", seed=1, deals=64).to_dict()["cards"] != first["cards"]


def test_points_choose_the_card_in_a_game_that_is_decided():
    position = {"scores": [100, 100, 900, 100], "rules": "hands=3", "hand_number": 2}
    view = make_view("AH 9H 2C 5C KD 7S 8S", table="QH 3H", **position)
    cards = advise(view, "counter", deals=1024).cards
    assert (list(cards.win_chance), list(cards.card)) == ([1, 1], ["AH", "9H"])


def test_a_view_can_say_who_was_last_at_the_deal():
    position = {"played": "AD 2D 3D 4D", "rules": str(ROOT / "examples" / "underdog.py")}
    for at_deal, now in ((0, 105), (70, 105)):
        view = make_view("AH", scores_at_deal=[50, 50, 50, at_deal], **position)
        assert (view.scores_at_deal[3], view.scores[3]) == (at_deal, now)


def test_every_legal_card_has_a_row_and_equal_cards_are_worth_the_same():
    cards = advise(make_view("2S 3S 4S 9S KH QH AD"), "counter", deals=64).cards
    assert list(cards.columns) == ["card", "win_chance", "points", "loss", "low", "high"]
    assert sorted(cards.card) == sorted(["2S", "3S", "4S", "9S", "KH", "QH", "AD"])
    rows = cards.set_index("card")
    assert (list(rows.loc["2S"]), list(rows.loc["KH"])) == (
        list(rows.loc["4S"]),
        list(rows.loc["QH"]),
    )
    assert list(cards.loss) == pytest.approx(list(cards.win_chance[0] - cards.win_chance))


def test_the_command_advises_on_a_call_and_agrees_with_the_function():
    words = "--held", "AH KH QH 7C", "--rules", "sri-lankan", "--scores", "8,3", "--deals", 256
    view = make_view("AH KH QH 7C", rules="sri-lankan", scores=[8, 3])
    report = cli_json("advise", *words)
    assert (
        report == advise(view, deals=256).to_dict() == advise(view, "master", deals=256).to_dict()
    )
    assert (report["best"], len(report["cards"]), report["warnings"]) == ("hearts", 4, [])
    assert report["cards"][0]["win_chance"] > 0.9
    assert cli("advise", *words).stdout.startswith("hearts is best, with a chance of 9")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--held 'AH 9H'", "holds 7 cards at this point, not 2"),
        ("--held AH --rules hand_size=1 --scores 500,0,0,0", "would have ended before this hand"),
        ("--held AH --rules hand_size=1,hands=3 --hand-number 3 --scores 9,0,0,0", "after 3 hands"),
        ("--held AH --played '2C 3C 4C 5C' --rules hand_size=1 --scores 0,0,0,0", "include this"),
        ("--held 'AH 1X'", "1X"),
        ("--held AH --rules hand_size=1 --scores 1,2", "a number for each of the 4 seats"),
        ("--held AH --rules hand_size=1 --scores 1,2,x,4", "a score must be a whole number"),
        ("--held AH --rules hand_size=1 --judge expret", "Did you mean 'expert'"),
        ("--held AH --rules hand_size=1 --deals 0", "deals must be from 1"),
    ],
)
def test_bad_input_is_named(words, message):
    done = cli("advise", *shlex.split(words))
    assert (done.exit_code, message in done.stderr) == (2, True)


def test_any_kind_of_bot_can_judge_and_a_faulty_one_is_named():
    source = "@strategy(compiled=False)\nclass Bot:\n    def play(self, view): return {}"
    view = make_view("KH QS", rules=ONE_HAND, scores=[0, 1])
    as_class = advise(view, write_bot("a.py", source.format("lowest(view.legal)")), deals=64)
    assert as_class.cards.equals(advise(view, "lowest", deals=64).cards)
    with pytest.raises(omi_sim.BotError, match="'Bot' raised ZeroDivisionError"):
        advise(view, write_bot("b.py", source.format("1 // 0")))


def test_a_judged_game_has_every_move_and_is_the_same_from_a_file():
    settings = {"rules": QUICK, "seed": 1, "out": "run", "transcripts": "games.jsonl"}
    omi_sim.tournament(["counter", "random"], 4, **settings)
    words = "--judge", "counter", "--deals", 128
    game = cli_json("replay", "run", 1, *words)
    assert cli_json("replay", "games.jsonl", 1, *words)["judged"] == game["judged"]
    table, rows = reference.Game(game["rules"], game["first_dealer"]), iter(game["judged"])
    for number, hand in enumerate(game["hands"]):
        table.deal(hand["deck"].split())
        for play, card in enumerate(hand["plays"].split()):
            row = next(rows)
            where = row["hand"], row["play"], row["seat"], row["card"]
            assert where == (number, play, table.to_play[0], card)
            assert row["better"] in table.legal()
            assert row["better"] != card or row["loss"] == 0
            table.play(card)
    assert (next(rows, None), row["win_chance"]) == (None, row["seat"] == game["winner"])
    Path("judged.jsonl").write_text(json.dumps(game))
    assert cli_json("replay", "judged.jsonl")["hands"] == read_lines("games.jsonl")[1]["hands"]
    assert {row["hand"] for row in cli_json("replay", "run", 1, *words, "--hand", 1)["judged"]} == {
        1
    }
    assert "no hand 99" in cli("replay", "run", 1, *words, "--hand", 99).stderr
    assert cli("replay", "run", 1, "--judge", "nobody").stdout == ""
    assert "--deals needs --judge" in cli("replay", "run", 1, "--deals", 5).stderr


def test_a_careless_side_loses_to_its_mistakes_and_the_judge_to_the_cards():
    def verdicts(bots):
        games = played(bots, 6, rules="sri-lankan,target=5")
        Path("all.jsonl").write_text("\n".join(map(json.dumps, games)))
        shown = " ".join(
            cli("replay", "all.jsonl", "--judge", "expert", "--deals", 16).stdout.split()
        )
        Path("games.jsonl").unlink(missing_ok=True)
        return shown.count("mostly to mistakes"), shown.count("mostly to the cards")

    (careless, unlucky), (blamed, excused) = verdicts(["expert", "random"]), verdicts(["expert"])
    assert careless >= 4 > unlucky
    assert excused >= 4 > blamed


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["standard", "sri-lankan", "players=3,double-points"])
def test_the_chances_are_calibrated(rules):
    bins = benchmark.calibration(rules, "expert", games=3000, edges=(0.2, 0.4, 0.6, 0.8))
    assert sum(each.positions for each in bins) > 2000
    for each in bins:
        assert abs(each.won - each.given) < 3.3 * each.error
