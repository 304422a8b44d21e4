import pytest

import omi_sim
from tests.helpers import cli, cli_json, read_lines, without_run


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("counter", "greedy", "higher"),
        ("random", "lowest", "lower"),
        ("greedy", "greedy", "equivalent"),
    ],
)
def test_duel_verdicts(first, second, verdict):
    report = cli_json("duel", first, second, "--seed", 1)
    assert (report["verdict"], report["games"]) == (verdict, 2000)
    assert report["low"] < report["difference"] < report["high"]
    rates = {row["bot"]: row["win_rate"] for row in report["standings"]}
    assert report["difference"] == pytest.approx(rates[first] - rates[report["bots"][1]])
    assert {row["seats"] for row in report["standings"]} == {4000}


def test_a_duel_that_runs_out_of_games_says_so():
    done = cli("duel", "random", "random", "--games", 400, "--seed", 1)
    assert "not known yet" in done.stdout
    assert "inconclusive" in done.stdout


def test_where_a_duel_stops_does_not_depend_on_the_workers():
    one, three = (
        omi_sim.duel(
            "random",
            "random",
            seed=1,
            jobs=n,
            tolerance=0.02,
            transcripts=f"{n}.jsonl",
            rules="target=50",
        )
        for n in (1, 3)
    )
    assert without_run(one) == without_run(three)
    assert (one.verdict, len(one.looks) > 3) == ("equivalent", True)
    assert len(read_lines("3.jsonl")) == three.games


def test_precision_stops_once_every_win_rate_is_known_that_closely():
    one, two = (
        cli_json("tournament", "--precision", "0.5%", "--seed", 1, "--jobs", n) for n in (1, 2)
    )
    assert without_run(one) == without_run(two)
    arms = [
        abs(r[end] - r["win_rate"])
        for r in one["standings"]
        for end in ("win_rate_low", "win_rate_high")
    ]
    assert 0.0047 < max(arms) <= 0.005


def test_precision_warns_when_the_games_run_out():
    assert "short of 0.100%" in cli("tournament", "--precision", "0.1%", "--games", 400).stderr
