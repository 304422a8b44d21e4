"""Defines the options of `omi-sim play`."""

from typing import Any

import click

from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@options.bots_argument
@options.rules_options
@options.seed_option
@options.option("--hint", "BOT", "Have hints name this bot's card, beside what each card is worth.")
def play(**arguments: Any) -> None:
    """Play a game yourself.

    Each BOT takes a seat, and they repeat to fill --players. With none, three counters play.
    In two teams of two, the second BOT is your partner.
    """
    from omi_sim.commands.play.human_game import play_at_the_terminal

    play_at_the_terminal(**arguments)
