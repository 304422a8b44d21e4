"""`omi-sim report` and `omi-sim resume` open the run folder of any command."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options
from omi_sim.errors import OmiError
from omi_sim.render.console import warn


@click.command()
@click.argument("run", shell_complete=options.complete_run)
@click.option("--html", is_flag=True, help="Fail if RUN/report.html cannot be written.")
@options.detail_option
@options.json_option
def report(run: str, html: bool, detail: bool, as_json: bool) -> None:
    """Show a saved run's results, and write them to RUN/report.html."""
    result = omi_sim.load(run)
    warn(*result.warnings)
    try:
        result.save_page()
    except OmiError as error:  # a folder that is read-only still has results to show
        if html:
            raise
        warn(error)
    options.show(result, as_json, detail)


@click.command()
@click.argument("run", shell_complete=options.complete_run)
@options.option("--games", "N", "Extend the run to this many games in all.")
@options.on_fault_option
@options.detail_option
@options.execution_options
def resume(**arguments: Any) -> None:
    """Finish or extend a saved run, with the results of an unbroken one."""
    options.run_and_show(omi_sim.resume, **arguments)
