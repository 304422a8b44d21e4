"""Defines `omi-sim bots`, which lists bots and their parameters."""

import json
from typing import TYPE_CHECKING, Any

import click

from omi_sim.commands.options import complete_bot, json_option
from omi_sim.errors import BotError
from omi_sim.game.rules import setting_text
from omi_sim.render import layout
from omi_sim.render.console import say, warn

if TYPE_CHECKING:
    from omi_sim.plugins.plugin import Plugin


def _describe(bot: "Plugin") -> dict[str, Any]:
    return {
        "name": bot.name,
        "source": bot.argument,
        "compiled": bot.compiled,
        "parameters": bot.parameters,
        "description": bot.description,
    }


@click.command()
@click.argument("sources", metavar="[FILE | FOLDER]...", nargs=-1, shell_complete=complete_bot)
@json_option
def bots(sources: tuple[str, ...], as_json: bool) -> None:
    """List the bundled and installed bots, or those in some files."""
    from omi_sim.plugins import finding

    listed: list[dict[str, Any]] = []
    broken: list[BotError] = []  # one broken file or package must not hide the others
    for source in sources or [*finding.bundled_names(), *finding.installed_entry_points()]:
        try:
            listed += map(_describe, finding.Finder(broken.append).find(source))
        except BotError as error:
            broken.append(error)
    if sources and broken and not listed:
        raise broken[0]
    warn(*broken)
    if as_json:
        say(json.dumps({"format": 1, "bots": listed}))
        return
    lines = [
        [
            bot["source"],
            ",".join(f"{key}={setting_text(value)}" for key, value in bot["parameters"].items()),
            bot["description"] + ("" if bot["compiled"] else " (uncompiled)"),
        ]
        for bot in listed
    ]
    say(str(layout.TextTable("", ["bot", "parameters", "what it does"], lines, "<")))
