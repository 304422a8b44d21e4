"""Defines the click options that several commands share. Values stay text, for the API to check."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.shell_completion import CompletionItem

from omi_sim.errors import InputError
from omi_sim.render.console import command_line, note, say
from omi_sim.runs.streams.definitions import STREAMS

if TYPE_CHECKING:
    from omi_sim.render.result import Result

Command = Callable[..., None]
Decorator = Callable[[Command], Command]

BOT_HELP = (
    "BOT is [LABEL=]SOURCE[,param=value...], where SOURCE is a bundled or installed name, "
    "path/file.py, path/file.py:name, a folder, or exec:COMMAND for a program in any language."
)
RULES_HELP = (
    "Presets, .toml files, a scoring plugin's .py file and key=value, separated by commas: "
    "double-tricks,trumps=spades,target=1_000."
)
_TIMEOUT_HELP = "The longest that a bot may take over one card; 0 for no limit.  [default: 10]"
_ON_FAULT_HELP = (
    "When a bot breaks: stop the run, drop the bot from a tournament, or play a random card for it "
    "and count that.  [default: stop]"
)


def complete_file(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def complete_run(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="dir")]


def complete_bot(ctx: click.Context, option: click.Parameter, typed: str) -> list[CompletionItem]:
    """Completes bundled names and files. Shells take one kind at a time, so this lists both."""
    from omi_sim.plugins.finding import bundled_names

    names = [name for name in bundled_names() if typed and name.startswith(typed)]
    if not names:
        return complete_file(ctx, option, typed)
    files = sorted(path.name for path in Path().iterdir() if path.name.startswith(typed))
    return list(map(CompletionItem, names + files))


_COMPLETIONS = {"BOT": complete_bot, "FILE": complete_file, "RUN": complete_run}


def _only_one(_: click.Context, option: click.Parameter, given: tuple[object, ...]) -> object:
    if len(given) > 1:
        raise InputError(f"{option.opts[0]} is given {len(given)} times, and takes only one value")
    return given[0] if given else None


# With these settings, an option is refused a second time. click would drop the first in silence.
ONCE: dict[str, Any] = {"multiple": True, "callback": _only_one}


def _start_workers(ctx: click.Context, _: click.Parameter, jobs: str | None) -> str | None:
    """Has workers import numba while this process imports the rest of the command."""
    if not (ctx.resilient_parsing or ctx.params.get("scheduler")):
        from omi_sim.runs.workers import start_fork_server

        start_fork_server()
    return jobs


def option(name: str, metavar: str, text: str, **settings: Any) -> Decorator:
    """Returns an option that takes a value, which the shell completes if it is a bot or a path."""
    settings.update(shell_complete=_COMPLETIONS.get(metavar), show_default="default" in settings)
    if metavar == "BOT":
        settings |= ONCE
    return click.option(name, metavar=metavar, help=text, **settings)


def _together(*decorators: Decorator) -> Decorator:
    """Returns one decorator for several options, which keep their order in the help."""

    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


bots_argument = click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead.")
detail_option = click.option(
    "--detail", is_flag=True, help="After a comparison's answer, print all its tables."
)
rules_options = _together(
    option("--players", "N", "Seats at the table, 2 to 6.  [default: 4]"),
    option("--rules", "RULES", RULES_HELP, multiple=True),
)
seed_option = option("--seed", "N", "Without it, a random seed is chosen and printed.")
move_timeout_option = option("--move-timeout", "SECONDS", _TIMEOUT_HELP)
worker_options = _together(
    option(
        "--jobs", "N", "Worker processes.  [default: all usable cores]", callback=_start_workers
    ),
    move_timeout_option,
    click.option("--quiet", is_flag=True, help="Show no progress."),
    json_option,
)
execution_options = _together(
    option("--scheduler", "ADDRESS", "Play on this Dask cluster.", is_eager=True),
    click.option("--html", is_flag=True, help="Write RUN/report.html."),
    worker_options,
)
on_fault_option = option("--on-fault", "stop|disqualify|random", _ON_FAULT_HELP)

partner_option = option("--partner", "BOT", "Under teams, make this bot every entrant's partner.")


def deals_option(default: str) -> Decorator:
    text = f"Deals of the hidden cards in which the judge tries each move.  [default: {default}]"
    return option("--deals", "N", text)


def tolerance_option(default: str) -> Decorator:
    text = f"What counts as no practical difference: 0.5% or 0.005.  [default: {default}]"
    return option("--tolerance", "SHARE", text)


def run_options(games_help: str) -> Decorator:
    out_help = "The run folder.  [default: a new one under results/runs]"
    metric_help = "Also measure the @metric functions of this file."
    return _together(
        rules_options,
        option("--games", "N", games_help),
        seed_option,
        option("--confidence", "LEVEL", "The level of all intervals.  [default: 95%]"),
        option("--out", "RUN", out_help, callback=lambda _, __, out: out or True),
        option("--metric", "FILE", metric_help, multiple=True),
        *(option(f"--{name.replace('_', '-')}", "FILE", x.help) for name, x in STREAMS.items()),
        execution_options,
    )


def show(result: "Result[Any, Any]", as_json: bool, detail: bool) -> None:
    say(result.to_json() if as_json else result.to_text(detail))


def run_and_show(
    run: Callable[..., "Result[Any, Any]"], /, as_json: bool, detail: bool = False, **arguments: Any
) -> None:
    """Calls `run` with the arguments, and prints its result, or after Ctrl-C the results so far."""
    from omi_sim.commands.running import Interrupted

    try:
        result = run(**arguments)
    except Interrupted as interrupt:
        show(interrupt.result, as_json, detail)
        note(f"Interrupted. To go on:\n  {command_line('resume', interrupt.result.folder)}")
        raise
    show(result, as_json, detail)
    if result.passed is False:
        raise click.exceptions.Exit(1)
