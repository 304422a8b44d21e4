"""Defines `omi-sim rules`, which shows the switches and the presets."""

import json

import click

from omi_sim.commands.options import RULES_HELP, json_option, rules_options
from omi_sim.game.rules import (
    POINTS,
    PRESETS,
    SWITCHES,
    Rules,
    allowed_text,
    meaning_of,
    settings_text,
)
from omi_sim.render import layout
from omi_sim.render.console import say


def _about(key: str) -> tuple[str, str]:
    """Returns the text of a setting's allowed values, and its meaning."""
    if key.startswith("scoring"):
        return "a .py file" if key == "scoring" else "", meaning_of(key)
    return allowed_text(SWITCHES[key]["values"] if key in SWITCHES else POINTS), meaning_of(key)


@click.command(epilog=f"RULES: {RULES_HELP}")
@click.argument("named", metavar="[RULES]", nargs=-1)
@rules_options
@json_option
def rules(
    named: tuple[str, ...], players: str | None, rules: tuple[str, ...], as_json: bool
) -> None:
    """Show the rules in force, and the presets."""
    from omi_sim.plugins.scoring import read_rules

    in_force = read_rules([*rules, *named], players)
    if as_json:
        say(json.dumps({"format": 1, "rules": in_force.as_dict()}))
        return
    changed = in_force.differences()
    settings = {key: getattr(in_force, key) for key in SWITCHES} | changed
    switches = [
        [
            key,
            settings_text({key: value}).removeprefix(f"{key}=") + (" *" if key in changed else ""),
            *_about(key),
        ]
        for key, value in settings.items()
    ]
    if not in_force.points:
        switches.append(["points.X", "none", *_about("points.X")])
    if not in_force.scoring:
        switches.append(["scoring", "none", *_about("scoring")])
    title = "Rules in force (* differs from the standard game)" if changed else "Rules in force"
    say(str(layout.TextTable(title, ["switch", "value", "allowed", "meaning"], switches, "<")))
    presets = [
        [name, Rules().changed(changes).as_text() if changes else "none"]
        for name, changes in PRESETS.items()
    ]
    say("\n" + str(layout.TextTable("Presets", ["name", "changes"], presets, "<")))
