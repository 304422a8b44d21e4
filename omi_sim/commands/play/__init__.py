"""Defines the options of `omi-sim play`."""

from typing import Any

import click

from omi_sim.commands import options
from omi_sim.errors import InputError
from omi_sim.game.values import whole_number


@click.command(epilog=options.BOT_HELP)
@options.bots_argument
@options.rules_options
@options.option("--level", "easy|medium|hard", "Opponents, if no BOT is named.  [default: medium]")
@click.option("--web", is_flag=True, help="Play at a table in your browser.")
@options.option("--port", "N", "The port for --web, on 127.0.0.1.  [default: any that is free]")
@options.seed_option
@options.option("--hint", "BOT", "Have hints name this bot's card, beside what each card is worth.")
@options.move_timeout_option
def play(web: bool, port: str | None, **table: Any) -> None:
    """Play a game yourself, at the terminal or in your browser.

    The BOTs take the seats after yours in turn, and repeat to fill the table. In two teams of two,
    the second BOT is your partner.
    """
    from omi_sim.commands.play.human_game import PlaySettings

    settings = PlaySettings.read(**table)
    if web:
        from omi_sim.commands.play.server import serve_table

        serve_table(settings, 0 if port is None else whole_number("port", port, 0, 65535))
    elif port is not None:
        raise InputError("--port needs --web")
    else:
        from omi_sim.commands.play.terminal import play_at_the_terminal

        play_at_the_terminal(settings)
