"""Runs a check's steps for one bot or for a folder of them, and prints what they find."""

import contextlib
import functools
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from omi_sim.commands import arguments as read
from omi_sim.commands.check.steps import Check
from omi_sim.commands.command_plan import bot_argument
from omi_sim.commands.tournament.plan import TournamentOptions
from omi_sim.errors import BotError, InputError
from omi_sim.game.rule_text import RulesLike
from omi_sim.plugins.finding import find_bots, names_a_folder
from omi_sim.plugins.folders import LeftOut
from omi_sim.plugins.plugin import Plugin
from omi_sim.plugins.scoring import read_rules
from omi_sim.render import layout
from omi_sim.render.console import command_line, say, warn
from omi_sim.render.progress import ProgressDisplay
from omi_sim.render.terms import Terms
from omi_sim.runs.workers.pool import LocalPool, start_workers_early

Json = dict[str, Any]
Show = Callable[[str], None]
_PASSED, _FAILED, _LEFT_OUT = "passed", "failed", "left out"


def check_bot(bot: str, players: str | None, rules: RulesLike, as_json: bool, **run: Any) -> None:
    """Prints the result of each step as it ends, or with `as_json` all of them at the end."""
    execution, seed = read.read_execution(run), read.read_seed(run["seed"])
    start_workers_early(execution.jobs)
    options = read.with_fault_options(TournamentOptions(), run)
    display, show = ProgressDisplay(execution.quiet), (lambda _: None) if as_json else say
    pool = LocalPool(execution.jobs, display.compiling, display.printed)
    report: Json = {"format": 1, "bot": bot, "seed": seed, "passed": False}
    try:
        with contextlib.closing(pool):
            in_force = read_rules(rules, players)
            new_check = functools.partial(
                Check, rules=in_force, seed=seed, options=options, pool=pool
            )
            if names_a_folder(bot):
                _check_folder(bot, new_check, report, show)
            else:
                _run_steps(new_check(*find_bots([], [bot])), report, show)
    except BotError as error:
        report["error"] = str(error)
        raise
    finally:
        if as_json and (report["passed"] or "error" in report):
            say(json.dumps(report))


def _run_steps(check: Check, report: Json, show: Show) -> None:
    # Each step's number of games depends on the speed, so its results go under "run" too.
    speed = check.speed()
    run: dict[str, Any] = {"hands_per_second": speed}
    report["run"] = run
    kind = "compiled" if check.bot.compiled else "in batches" if check.bot.batch else "uncompiled"
    kind = "a program" if check.bot.command else kind
    show(f"Speed: {speed:,.0f} hands per second in every seat, on one core ({kind})")
    legal = run["legality"] = check.legality()
    own = ", your rules included" if check.rules.differences() else ""
    show(f"Legal: yes, in {legal['games']:,} games over 2 to 6 players and every switch{own}")
    report["calls"] = check.bot.calls
    if check.rules.has_calls:
        whose = "its own" if check.bot.calls else "the engine's, since it lacks calls=True"
        show(f"Calls: {whose}")
    run["repeatability"] = check.repeatability()
    show("Repeatable: yes, the same seed plays the same cards")
    warn(*check.differences.values())
    run["is_as_plain"] = (
        check.bot.title not in check.differences if check.is_cross_checked else None
    )
    if run["is_as_plain"]:
        show("As written: yes, its compiled code did what its Python does, under all those rules")
    run["standings"], report["passed"] = list(check.strength()), True
    lines = [
        [
            row["against"],
            f"{row['games']:,}",
            layout.percent(row["win_rate"]),
            layout.span(row["win_rate_low"], row["win_rate_high"], 100),
        ]
        for row in run["standings"]
    ]
    par, among = 100 / check.rules.sides, Terms.of(check.rules).among
    title = f"\n{check.bot.label} {among} each fast bot (par is {par:.3g}%)"
    headings = ["against", "games", "win rate", "95% interval"]
    show(str(layout.TextTable(title, headings, lines, "<>")))


def _check_folder(
    folder: str, new_check: Callable[[Plugin], Check], report: Json, show: Show
) -> None:
    """Gives each file a line. A folder's only bot gets the whole report of a check as well."""
    broken: list[BotError] = []
    left_out: list[LeftOut] = []
    bots: list[Plugin] = []
    try:
        bots = find_bots([folder], on_failure=broken.append, left_out=left_out)
    except InputError:
        if not left_out:  # otherwise their lines say why it has no bot
            raise
    files: list[Json] = report.setdefault("files", [])

    def add(source: str, outcome: str, note: str, command: str | None = None) -> None:
        files.append({"source": source, "outcome": outcome, "note": note, "command": command})
        place = re.search(r"\n  at .*(, line \d+)\n", note)
        again = f". To see it: {command}" if command else ""
        show(f"{source}: {outcome}: {note.splitlines()[0]}{place[1] if place else ''}{again}")

    for file in left_out:
        add(
            file.source, _FAILED if file.may_be_a_bot and len(bots) != 1 else _LEFT_OUT, file.reason
        )
    for error in broken:
        add(
            error.source,
            _FAILED,
            error.reason.removeprefix(f"{error.source} "),
            command_line("check", Path(error.source)),
        )
    for bot in bots:
        try:
            if len(bots) == 1 and not broken:
                _run_steps(new_check(bot), report, show)
                add(bot.source, _PASSED, f"{bot.name}, as above")
            else:
                add(bot.source, _PASSED, _briefly(new_check(bot)))
        except BotError as error:
            command = error.command or command_line("check", bot_argument(bot))
            add(bot.source, _FAILED, error.reason, command)
            if len(bots) == 1:
                raise
    failed = {file["source"] for file in files if file["outcome"] == _FAILED}
    report["passed"] = bool(bots) and not failed
    if not bots and not broken:
        raise InputError(f"no file in the folder {folder} defines a @strategy")
    if failed:
        raise BotError(f"{len(failed)} of the folder's files failed")


def _briefly(check: Check) -> str:
    """Takes all the steps but the last, and returns their findings in one line."""
    speed, games = check.speed(), check.legality()["games"]
    check.repeatability()
    warn(*check.differences.values())
    return f"{check.bot.name}: legal in {games:,} games, repeatable, {speed:,.0f} hands a second"
