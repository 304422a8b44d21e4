"""Defines the options of `omi-sim train`."""

from typing import Any

import click

import omi_sim
from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("file", metavar="NAME.py", shell_complete=options.complete_file)
@options.option(
    "--budget", "HANDS", "Hands to learn from.  [default: 4M, about a minute on two cores]"
)
@options.option(
    "--against", "BOT", "Learn to beat this bot, alone among its copies, in place of self-play."
)
@click.option(
    "--from",
    "start",
    metavar="BOT",
    **options.ONCE,
    shell_complete=options.complete_bot,
    help="Start from this learned player, such as expert.",
)
@options.run_options(
    "Games that measure the finished player.  [default: by the budget, up to 100k]"
)
def train(**arguments: Any) -> None:
    """Have a player teach itself any rules, and write it as a bot."""
    options.run_and_show(omi_sim.train, **arguments)
