"""`omi-sim resume`."""

from typing import Any

import click

from omi_sim.commands.options import (
    complete_run,
    detail_option,
    execution_options,
    on_fault_option,
    run_and_show,
)


@click.command()
@click.argument("run", shell_complete=complete_run)
@click.option("--games", metavar="N", help="Extend the run to this many games in all.")
@on_fault_option
@detail_option
@execution_options
def resume(as_json: bool, detail: bool, **arguments: Any) -> None:
    """Finish or extend a saved run, with the results of an unbroken one."""
    from omi_sim.commands.resume.saved_runs import resume

    run_and_show(lambda: resume(**arguments), as_json, detail)
