"""`omi-sim tune`."""

from typing import Any

import click

from omi_sim.commands.options import (
    BOT_HELP,
    against_option,
    complete_bot,
    run_and_show,
    run_options,
)


@click.command(epilog=BOT_HELP)
@click.argument("bot", shell_complete=complete_bot)
@click.option(
    "--param",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    help="One to search; NAME alone picks a range.  [default: all, around their defaults]",
)
@against_option("Who has the other seats.  [default: counter]")
@run_options("The whole search's budget.  [default: 1M]")
def tune(as_json: bool, **arguments: Any) -> None:
    """Search for a bot's best parameters, and measure the gain on fresh games."""
    from omi_sim.commands.tune.plan import tune

    run_and_show(lambda: tune(**arguments), as_json)
