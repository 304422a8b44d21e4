"""Entrants that face the same opponent get the same deals, and a duel can serve as a gate."""

import numpy as np
import pytest
from scipy import stats

import omi_sim
from tests.helpers import cli, cli_json, played, read_lines, without_run, write_bot

NEAR = """
    @strategy
    def near(view, slips=0):
        is_slip = random_below(view, 1000) < slips
        return lowest(view.legal if is_slip else view.beating or view.legal)
"""


def test_each_entrant_plays_the_games_that_it_would_play_alone():
    together = played(["greedy", "random", "lowest"], 12, against=("x", "random"))
    for bot in ("greedy", "random", "lowest"):
        own = [game | {"game": 0} for game in together if bot in game["seats"]]
        assert own == [game | {"game": 0} for game in played([bot], 12, against=("x", "random"))]


def test_the_opponents_figures_count_each_deal_once():
    alone, copies = (
        omi_sim.tournament(["greedy"] * size, 2000, against="counter", seed=1) for size in (1, 5)
    )
    for table, columns in (
        ("standings", ["win_rate_low", "points_per_hand_high"]),
        ("seats", ["win_rate_low"]),
    ):
        assert list(copies.tables[table][columns].iloc[-1]) == pytest.approx(
            list(alone.tables[table][columns].iloc[-1])
        )
    assert list(copies.standings.games) == [2000] * 5 + [10_000]
    # Ratings average 0, so the opponent's is 1/2 of the gap with one entrant, and 5/6 with five.
    widths = [(x.standings.elo_high - x.standings.elo_low).iloc[-1] for x in (alone, copies)]
    assert widths[1] / widths[0] == pytest.approx(5 / 3, rel=0.02)


def test_differences_between_entrants_are_paired():
    bot = write_bot("near.py", NEAR)
    bots = [bot, f"{bot},slips=30"]
    result = omi_sim.tournament(bots, 6000, against="greedy", seed=1, transcripts="t.jsonl")
    wins = [game["seats"][game["winner"]] != "greedy" for game in read_lines("t.jsonl")]
    first, second = np.reshape(wins, (-1, 2, 4)).mean(axis=2).T
    assert stats.ttest_rel(first, second).pvalue < 0.01 < stats.ttest_ind(first, second).pvalue
    assert result.standings.ahead_of_next[0]
    duel = omi_sim.duel(*bots, 1996, against="greedy", seed=1)
    assert duel.difference == pytest.approx((first - second)[:499].mean())
    assert list(duel.looks.games) == [2 * 1996]


def test_shared_deals_do_not_depend_on_workers_or_breaks():
    settings = {"against": "greedy", "seed": 1, "precision": 0.015}
    bots = ["counter", "lowest", "random"]
    omi_sim.tournament(bots, 2200, out="run", jobs=1, **settings)
    whole = omi_sim.tournament(bots, 9000, jobs=2, **settings)
    assert 3 * 2200 < whole.games < 3 * 9000
    assert without_run(omi_sim.resume("run", 9000)) == without_run(whole)


@pytest.mark.parametrize(
    ("slips", "require", "status"),
    [
        ((0, 200), "better", 0),
        ((200, 0), "better", 1),
        ((0, 0), "better", 1),
        ((0, 0), "not-worse", 0),
        ((200, 0), "not-worse", 1),
    ],
)
@pytest.mark.parametrize("against", [(), ("--against", "greedy")])
def test_the_gate(slips, require, status, against):
    bots = (f"{write_bot('near.py', NEAR)},slips={each}" for each in slips)
    done = cli("duel", *bots, *against, "--require", require, "--tolerance", "2%", "--seed", 1)
    assert done.exit_code == status
    assert ("Passed: " if status == 0 else "Failed: ") in done.stdout


def test_a_loss_within_the_tolerance_is_played_out_until_it_is_shown_to_be():
    bot = write_bot("near.py", NEAR)
    words = "duel", f"{bot},slips=70", bot, "--against", "greedy", "--tolerance", "2%", "--seed", 1
    ungated, gate = cli_json(*words), cli_json(*words, "--require", "not-worse")
    assert (ungated["verdict"], ungated["low"] < -0.02, ungated["passed"]) == ("lower", True, None)
    assert (gate["passed"], gate["low"] > -0.02) == (True, True)


def test_a_gate_that_runs_out_of_games_fails_and_can_go_on():
    done = cli("duel", "counter", "greedy", "--require", "better", "--games", 4, "--out", "run")
    assert (done.exit_code, "More --games" in done.stdout) == (1, True)
    assert cli("resume", "run", "--games", 4000).exit_code == 0
    assert "--require better" in omi_sim.load("run").command
    assert "Did you mean 'better'" in cli("duel", "counter", "greedy", "--require", "beter").stderr
