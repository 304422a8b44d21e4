"""Defines the options of `omi-sim tournament`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@options.bots_argument
@options.option("--against", "BOT", "Seat each entrant alone among copies of this bot.")
@options.partner_option
@options.option("--precision", "SHARE", "Play until every win rate is known this closely.")
@options.on_fault_option
@options.run_options("Such as 250k or 2M; for each entrant with --against.  [default: 100k]")
def tournament(**arguments: Any) -> None:
    """Play bots against each other, and show the standings.

    With no BOT, the bundled fast bots play.
    """
    options.run_and_show(omi_sim.tournament, **arguments)
