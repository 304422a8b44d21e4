"""Defines `omi-sim check`, which tests one bot and prints the result of each step."""

import contextlib
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from omi_sim.commands.options import BOT_HELP, complete_bot, rules_options, worker_options
from omi_sim.errors import BotError
from omi_sim.render import layout
from omi_sim.render.console import note, say

if TYPE_CHECKING:
    from omi_sim.commands.check.steps import Check


@click.command(epilog=BOT_HELP)
@click.argument("bot", shell_complete=complete_bot)
@rules_options
@click.option("--seed", metavar="N", default="1", show_default=True, help="Seed for every game.")
@worker_options
def check(bot: str, players: str | None, rules: tuple[str, ...], as_json: bool, **run: Any) -> None:
    """Test a bot for speed, legality and repeatability, and see how it fares."""
    from omi_sim.commands import arguments
    from omi_sim.commands.check.steps import Check
    from omi_sim.commands.tournament.plan import TournamentOptions
    from omi_sim.plugins.scoring import read_rules
    from omi_sim.render.progress import ProgressDisplay
    from omi_sim.runs.workers.pool import LocalPool

    execution, seed = arguments.read_execution(run), arguments.read_seed(run["seed"])
    options = arguments.with_fault_options(TournamentOptions(), run)
    pool = LocalPool(execution.jobs, ProgressDisplay(execution.quiet).compiling)
    report: dict[str, Any] = {"format": 1, "bot": bot, "seed": seed, "passed": False}
    try:
        with contextlib.closing(pool):
            trial = Check(bot, read_rules(rules, players), seed, options, pool)
            _run_steps(trial, report, (lambda _: None) if as_json else say)
    except BotError as error:
        report["error"] = str(error)
        raise
    finally:
        if as_json and (report["passed"] or "error" in report):
            say(json.dumps(report))


def _run_steps(trial: "Check", report: dict[str, Any], show: Callable[[str], None]) -> None:
    # Each step's number of games depends on the speed, so its results go under "run" too.
    run: dict[str, Any] = trial.speed()
    report["run"] = run
    kind = "compiled" if trial.bot.compiled else "in batches" if trial.bot.batch else "uncompiled"
    show(
        f"Speed: {run['hands_per_second']:,.0f} hands per second in every seat, on one core "
        f"({kind})"
    )
    legal = run["legality"] = trial.legality()
    own = ", your rules included" if trial.rules.differences() else ""
    show(f"Legal: yes, in {legal['games']:,} games over 2 to 6 players and every switch{own}")
    run["repeatability"] = trial.repeatability()
    show("Repeatable: yes, the same seed plays the same cards")
    run["is_as_plain"] = trial.is_as_plain()
    if run["is_as_plain"] is False:
        note(
            "warning: the bot plays different cards when compiled than when uncompiled. Look for "
            "a float put into a list of integers (write [0.0] * 4), an integer to a negative "
            "power (write 2.0 ** -n), or integers beyond 64 bits"
        )
    run["standings"], report["passed"] = list(trial.strength()), True
    lines = [
        [
            row["against"],
            f"{row['games']:,}",
            layout.percent(row["win_rate"]),
            layout.span(row["win_rate_low"], row["win_rate_high"], 100),
        ]
        for row in run["standings"]
    ]
    par = 100 / trial.rules.players
    title = f"\n{trial.bot.label} alone among copies of each fast bot (par is {par:.3g}%)"
    headings = ["against", "games", "win rate", "95% interval"]
    show(str(layout.TextTable(title, headings, lines, "<>")))
