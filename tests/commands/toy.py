"""A whole command in one file: `omi-sim toy BOT BOT` looks for long games, and then plays.

It has options, a task, saved state and a report of its own. The package knows nothing of it.
"""

from dataclasses import dataclass, replace

import click
import numpy as np

from omi_sim.commands.arguments import read_games
from omi_sim.commands.command_plan import STANDINGS_TABLES, CommandPlan
from omi_sim.commands.options import run_and_show, run_options
from omi_sim.commands.running import NewRun
from omi_sim.plugins.finding import find_bots
from omi_sim.render.result import Result, Section
from omi_sim.render.standings import Standings
from omi_sim.render.tables import Table
from omi_sim.runs.plan import only_line_up
from omi_sim.runs.progress import Progress


@dataclass(frozen=True)
class LongestGame:
    block: int

    def run(self, loaded):
        from omi_sim.runs.playing.matches import MatchInPlay

        ((_, log),) = MatchInPlay(loaded, 0, 0).logs(self.block, np.zeros(1, np.int64))
        return Probe(self.block, int(log.games["hands"].max()))


@dataclass(frozen=True)
class Probe:
    block: int
    hands: int


@dataclass(frozen=True)
class ToyProgress(Progress):
    probes: tuple[Probe, ...] = ()


@dataclass(frozen=True)
class ToyPlan(CommandPlan):
    result_type = f"{__name__}:ToyResult"
    progress_type = ToyProgress
    tables = (*STANDINGS_TABLES, "probes")

    probes: int = 0

    def play(self, runner):
        for block in range(len(runner.progress.probes), self.probes):
            probe = runner.wait_for(runner.submit(LongestGame(block)))
            runner.keep(replace(runner.progress, probes=(*runner.progress.probes, probe)))
        runner.play_games()

    def option_words(self):
        return ["--probes", self.probes]


class ToyResult(Result):
    def _title(self):
        return "A toy"

    def _findings(self):
        return [f"The longest game had {max(each.hands for each in self._progress.probes)} hands."]

    def _make_sections(self):
        standings = Standings(self._plan, self._progress)
        probes = Section(tables={"probes": Table(Probe, self._progress.probes)})
        return [probes, standings.tables(), standings.point_sources(), standings.charts()]


@click.command()
@click.argument("bots", nargs=2)
@click.option("--probes", default=3)
@run_options("Games to play.")
def toy(bots, probes, players, rules, games, as_json, **run):
    """Look for long games."""
    new = NewRun(run, rules, players)
    who = find_bots(bots), only_line_up(2, new.rules)
    run_and_show(lambda: new.play(ToyPlan, "toy", read_games(games), *who, probes=probes), as_json)
