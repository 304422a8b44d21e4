"""Defines the options of `omi-sim tune`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("bot", shell_complete=options.complete_bot)
@click.option(
    "--param",
    metavar="NAME=LOW:HIGH",
    multiple=True,
    help="One to search; NAME alone picks a range.  [default: all, around their defaults]",
)
@options.option("--against", "BOT", "Who has the other seats.  [default: counter]")
@options.run_options("The whole search's budget.  [default: 1M]")
def tune(**arguments: Any) -> None:
    """Search for a bot's best parameters, and measure the gain on fresh games."""
    options.run_and_show(omi_sim.tune, **arguments)
