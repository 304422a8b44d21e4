"""`omi-sim review`."""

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
    "--judge",
    metavar="BOT",
    shell_complete=complete_bot,
    help="A stronger bot, and a fast one.  [default: expert]",
)
@against_option("Who has the other seats.  [default: counter]")
@run_options("Games to go over.  [default: 50k]")
def review(as_json: bool, **arguments: Any) -> None:
    """Show where a bot loses points, and its worst decisions."""
    from omi_sim.commands.review.plan import review

    run_and_show(lambda: review(**arguments), as_json)
