"""`omi-sim report` and `omi-sim resume` open the run folder of any command."""

from typing import Any

import click

from omi_sim.commands.options import (
    complete_run,
    detail_option,
    execution_options,
    json_option,
    on_fault_option,
    run_and_show,
    show,
)
from omi_sim.errors import OmiError
from omi_sim.render.console import note


@click.command()
@click.argument("run", shell_complete=complete_run)
@click.option("--html", is_flag=True, help="Fail if RUN/report.html cannot be written.")
@detail_option
@json_option
def report(run: str, html: bool, detail: bool, as_json: bool) -> None:
    """Show a saved run's results, and write them to RUN/report.html."""
    from omi_sim.commands.saved_runs.opening import load

    result = load(run)
    for warning in result.warnings:
        note(f"warning: {warning}")
    try:
        result.save_page()
    except OmiError as error:  # a folder that is read-only still has results to show
        if html:
            raise
        note(f"warning: {error}")
    show(result, as_json, detail)


@click.command()
@click.argument("run", shell_complete=complete_run)
@click.option("--games", metavar="N", help="Extend the run to this many games in all.")
@on_fault_option
@detail_option
@execution_options
def resume(as_json: bool, detail: bool, **arguments: Any) -> None:
    """Finish or extend a saved run, with the results of an unbroken one."""
    from omi_sim.commands.saved_runs.opening import resume

    run_and_show(lambda: resume(**arguments), as_json, detail)
