"""`omi-sim tournament`."""

from typing import Any

import click

from omi_sim.commands.options import (
    BOT_HELP,
    against_option,
    complete_bot,
    on_fault_option,
    run_and_show,
    run_options,
)


@click.command(epilog=BOT_HELP)
@click.argument("bots", metavar="[BOT]...", nargs=-1, shell_complete=complete_bot)
@against_option("Seat each entrant alone among copies of this bot.")
@click.option(
    "--precision", metavar="SHARE", help="Play until every win rate is known this closely."
)
@on_fault_option
@run_options("Such as 250k or 2M; for each entrant with --against.  [default: 100k]")
def tournament(as_json: bool, **arguments: Any) -> None:
    """Play bots against each other, and show the standings.

    With no BOT, the bundled fast bots play.
    """
    from omi_sim.commands.tournament.plan import tournament

    run_and_show(lambda: tournament(**arguments), as_json)
