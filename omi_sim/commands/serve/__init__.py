"""Defines the options of `omi-sim serve`."""

from typing import Any

import click

from omi_sim.commands import options


@click.command(epilog=options.BOT_HELP)
@click.argument("bot", shell_complete=options.complete_bot)
@options.rules_options
def serve(**arguments: Any) -> None:
    """Answer an app's requests with a bot's cards.

    Each line of standard input is a JSON request, as a program that plays gets them. Each gets one
    line: a card, a call, or "error:" and the reason. The rules apply until a request has its own.
    Name any scoring plugin in --rules, since a request cannot load one.
    """
    from omi_sim.commands.serve.server import serve_bot

    serve_bot(**arguments)
