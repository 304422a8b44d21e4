"""A new command takes one file, `toy.py`, and one line in the registry."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import omi_sim
from omi_sim.cli import command_group
from omi_sim.commands import COMMANDS, Command
from omi_sim.runs.runner import Runner
from tests.commands.toy import LongestGame
from tests.helpers import without_run

TOY = ["toy", "greedy", "random", "--probes", "5", "--games", "20", "--seed", "3"]


@pytest.fixture
def cli(monkeypatch):
    monkeypatch.setitem(COMMANDS, "toy", Command("tests.commands.toy", ":ToyPlan"))
    return lambda *words: CliRunner().invoke(command_group(), words, catch_exceptions=False)


def test_it_plays_and_reports(cli):
    played = json.loads(cli(*TOY, "--out", "run", "--per-game", "games.csv", "--json").stdout)
    longest = pd.read_csv("games.csv").groupby("block").hands.max()
    assert [row["hands"] for row in played["probes"]] == list(longest)
    tournament = omi_sim.tournament(["greedy", "random"], 20, seed=3)
    assert played["standings"] == tournament.to_dict()["standings"]

    sentence = f"The longest game had {longest.max()} hands."
    assert sentence in cli("report", "run").stdout
    assert sentence in Path("run/report.html").read_text(encoding="utf-8")
    assert list(pd.read_csv("run/probes.csv").hands) == list(longest)
    again = cli(*shlex.split(omi_sim.load("run").command)[1:], "--json")
    assert without_run(json.loads(again.stdout)) == without_run(played)


def test_it_resumes_without_doing_a_task_twice(cli, monkeypatch):
    submit, blocks = Runner.submit, []

    def interrupt_once(runner, task):
        if isinstance(task, LongestGame):
            blocks.append(task.block)
            if blocks == [0, 1, 2]:
                raise KeyboardInterrupt
        return submit(runner, task)

    monkeypatch.setattr(Runner, "submit", interrupt_once)
    assert cli(*TOY, "--out", "run").exit_code == 130
    assert len(omi_sim.load("run").probes) == 2
    resumed = json.loads(cli("resume", "run", "--json").stdout)
    assert blocks == [0, 1, 2, 2, 3, 4]
    assert without_run(resumed) == without_run(json.loads(cli(*TOY, "--json").stdout))
