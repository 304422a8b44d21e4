"""Defines the options of `omi-sim review`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("bot", shell_complete=options.complete_bot)
@options.option("--judge", "BOT", "A stronger bot, and a fast one.  [default: expert]")
@options.option("--against", "BOT", "Who has the other seats.  [default: counter]")
@options.run_options("Games to go over.  [default: 50k]")
def review(**arguments: Any) -> None:
    """Show where a bot loses games and points, and its worst decisions."""
    options.run_and_show(omi_sim.review, **arguments)
