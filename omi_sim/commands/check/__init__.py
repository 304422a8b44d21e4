"""Defines the options of `omi-sim check`."""

from typing import Any

import click

from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("bot", shell_complete=options.complete_bot)
@options.rules_options
@options.option("--seed", "N", "Seed for every game.", default="1")
@options.worker_options
def check(**arguments: Any) -> None:
    """Test a bot for speed, legality and repeatability, and see how it fares.

    For a folder, each file gets one line.
    """
    from omi_sim.commands.check.report import check_bot

    check_bot(**arguments)
