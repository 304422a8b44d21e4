"""`compare --train` trains, reuses and seats the right players."""

import itertools
import shutil
from pathlib import Path
from statistics import fmean

import pytest

import omi_sim
from omi_sim.commands.running import read_run
from omi_sim.commands.train import training
from omi_sim.game.rules import Rules
from omi_sim.plugins.finding import find_bots
from omi_sim.plugins.learners import player_with
from omi_sim.runs.plan import Plan, only_line_up
from omi_sim.runs.playing.matches import LoadedPlan
from omi_sim.runs.tasks import Chunk
from tests import reference
from tests.helpers import ROOT, cli_json, games_of, without_run

QUICK = {
    "games": 48,
    "rules": "target=100",
    "length_match": False,
    "train": True,
    "trainings": 2,
    "budget": 2500,
}


@pytest.fixture(autouse=True)
def kept(monkeypatch):
    """Keeps trained players in a dict, in place of the cache that all tests share."""
    players = {}
    monkeypatch.setattr(training, "kept_player", players.get)
    monkeypatch.setattr(training, "keep_player", players.__setitem__)
    return players


def reused(result):
    return result.to_dict()["run"]["reused_players"]


def test_the_line_ups_seat_the_players_that_their_names_say():
    result = omi_sim.compare("ace-high", out="run", **QUICK)
    rows = result.panel.set_index(["line_up", "metric"])
    games = {
        purpose: [game for nth in (0, 1) for game in games_of("run", purpose, "ace-high", nth)]
        for purpose in ("trained_equals", "trained_slips", "trained_base")
    }
    for game in games["trained_base"]:
        reference.replay(game)
    assert {len(each) for each in games.values()} == {48}
    assert sorted(games["trained_base"][-1]["seats"]) == [
        "trained 2 of ace-high",
        *["trained 2 of base"] * 3,
    ]
    assert set(games["trained_equals"][0]["seats"]) == {"trained 1 of ace-high"}

    def win_rate(purpose):
        return fmean(x["seats"][x["winner"]].endswith("ace-high") for x in games[purpose])

    assert rows.difference["trained_base", "relearning"] == pytest.approx(
        win_rate("trained_base") - 1 / 4
    )
    assert rows.value["trained_slips", "skill"] == pytest.approx(
        (win_rate("trained_slips") - 1 / 4) / 0.75
    )
    hands = fmean(len(game["hands"]) for game in games["trained_equals"])
    assert rows.value["trained_equals", "hands_per_game"] == pytest.approx(hands)
    assert "not adapted" not in str(result)


def test_a_trained_player_plays_the_cards_of_a_file_with_its_weights():
    omi_sim.train("bot.py", 2500, games=4, seed=1, out="run")
    weights = read_run(Path("run")).progress.trainings["bot"].player
    (from_file,) = find_bots("bot.py")
    one, other = (
        Chunk(0, 0, 10)
        .run(LoadedPlan(Plan("tournament", 1, Rules(), 40, (bot,), only_line_up(1, Rules()))))
        .tally
        for bot in (from_file, player_with(weights, "bot", calls=False))
    )
    assert {name: sums.to_json() for name, sums in one.items()} == {
        name: sums.to_json() for name, sums in other.items()
    }


def test_players_are_reused_and_change_no_result(kept):
    first = omi_sim.compare("ace-high", jobs=2, **QUICK)
    assert (reused(first), len(set(kept.values()))) == (0, 4)
    again = omi_sim.compare("ace-high", **QUICK)
    assert (reused(again), without_run(again)) == (4, without_run(first))
    assert reused(omi_sim.compare(["penalty", "ace-high"], **QUICK)) == 4
    assert reused(omi_sim.compare("ace-high", seed=1, **QUICK)) == 0
    assert reused(omi_sim.compare("ace-high", **QUICK | {"budget": 2600})) == 0
    assert without_run(cli_json(*first.command.split()[1:])) == without_run(first)


def test_a_rule_for_the_end_of_the_game_gets_players_of_its_own():
    result = omi_sim.compare("finish=trick", **QUICK)
    (verdict,) = set(result.answers.query("question == 'new strategy'").verdict)
    assert "untested" not in str(result) + verdict
    assert result.panel.query("metric == 'relearning'").high.notna().all()


def test_an_edited_scoring_plugin_gets_new_players():
    shutil.copy(ROOT / "examples" / "catch_up.py", ".")
    omi_sim.compare("catch_up.py", **QUICK)
    assert reused(omi_sim.compare("catch_up.py,scoring.factor=3", **QUICK)) == 2
    Path("catch_up.py").write_text(Path("catch_up.py").read_text().replace("min(", "max("))
    assert reused(omi_sim.compare("catch_up.py", **QUICK)) == 2


@pytest.mark.usefixtures("undrawn_charts")
def test_it_resumes_in_mid_training_and_extends(kept, monkeypatch):
    collect, calls = training._ActiveTraining.collect, itertools.count()

    def interrupted(self, *arguments, **keywords):
        if next(calls) == 9:
            raise KeyboardInterrupt
        collect(self, *arguments, **keywords)

    monkeypatch.setattr(training._ActiveTraining, "collect", interrupted)
    settings = QUICK | {"length_match": True, "pilot_games": 100, "budget": 9000}
    with pytest.raises(KeyboardInterrupt) as stop:
        omi_sim.compare("double-aces", out="run", **settings)
    assert "No game has been played yet" in str(stop.value.result)
    assert (
        0 < sum(each.hands for each in read_run(Path("run")).progress.trainings.values()) < 36_000
    )
    omi_sim.resume("run")
    kept.clear()
    extended = omi_sim.resume("run", 96, html=True)
    assert not kept
    whole = omi_sim.compare("double-aces", **settings | {"games": 96})
    assert without_run(extended) == without_run(whole)


@pytest.mark.slow
def test_relearning_finds_a_rule_that_changes_good_play():
    result = omi_sim.compare(
        "trick_points=-10,ace_points=-25",
        **QUICK | {"rules": "hands=2", "games": 2000, "budget": 10_000, "trainings": 4},
    )
    (answer,) = result.answers.query("question == 'new strategy'").itertuples()
    assert (answer.verdict, answer.least > 0.5) == ("higher", True)
    assert "good play changes" in result.findings[0]
