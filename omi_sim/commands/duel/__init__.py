"""Defines the options of `omi-sim duel`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("first", metavar="BOT", shell_complete=options.complete_bot)
@click.argument("second", metavar="BOT", shell_complete=options.complete_bot)
@options.option("--against", "BOT", "Seat each alone among copies of this bot, on the same deals.")
@options.partner_option
@options.option(
    "--require", "better|not-worse", "End with status 1 unless the first bot is shown to be so."
)
@options.tolerance_option("1%")
@options.on_fault_option
@options.run_options("The most to play, such as 250k; for each with --against.  [default: 2M]")
def duel(**arguments: Any) -> None:
    """Play until it is known which of two bots is better."""
    options.run_and_show(omi_sim.duel, **arguments)
