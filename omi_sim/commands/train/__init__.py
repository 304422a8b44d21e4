"""`omi-sim train`."""

from typing import Any

import click

from omi_sim.commands.options import (
    BOT_HELP,
    against_option,
    complete_bot,
    complete_file,
    run_and_show,
    run_options,
)


@click.command(epilog=BOT_HELP)
@click.argument("file", metavar="NAME.py", shell_complete=complete_file)
@click.option(
    "--budget",
    metavar="HANDS",
    help="Hands to learn from.  [default: 4M, about a minute on two cores]",
)
@against_option("Learn to beat this bot, alone among its copies, in place of self-play.")
@click.option(
    "--from",
    "start",
    metavar="BOT",
    shell_complete=complete_bot,
    help="Start from this learned player, such as expert.",
)
@run_options("Games that measure the finished player.  [default: by the budget, up to 100k]")
def train(as_json: bool, **arguments: Any) -> None:
    """Have a player teach itself any rules, and write it as a bot."""
    from omi_sim.commands.train.plan import train

    run_and_show(lambda: train(**arguments), as_json)
