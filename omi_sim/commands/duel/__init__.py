"""`omi-sim duel`."""

from typing import Any

import click

from omi_sim.commands.options import (
    BOT_HELP,
    against_option,
    complete_bot,
    run_and_show,
    run_options,
    tolerance_option,
)


@click.command(epilog=BOT_HELP)
@click.argument("first", metavar="BOT", shell_complete=complete_bot)
@click.argument("second", metavar="BOT", shell_complete=complete_bot)
@against_option("Seat each alone among copies of this bot, on the same deals.")
@click.option(
    "--require",
    metavar="better|not-worse",
    help="End with status 1 unless the first bot is shown to be so.",
)
@tolerance_option("1%")
@run_options("The most to play, such as 250k; for each with --against.  [default: 2M]")
def duel(as_json: bool, **arguments: Any) -> None:
    """Play until it is known which of two bots is better."""
    from omi_sim.commands.duel.plan import duel

    run_and_show(lambda: duel(**arguments), as_json)
