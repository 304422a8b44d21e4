"""`omi-sim report`."""

import click

from omi_sim.commands.options import complete_run, detail_option, json_option, show
from omi_sim.errors import OmiError
from omi_sim.render.console import note


@click.command()
@click.argument("run", shell_complete=complete_run)
@click.option("--html", is_flag=True, help="Fail if RUN/report.html cannot be written.")
@detail_option
@json_option
def report(run: str, html: bool, detail: bool, as_json: bool) -> None:
    """Show a saved run's results, and write them to RUN/report.html."""
    from omi_sim.commands.resume.saved_runs import load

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
