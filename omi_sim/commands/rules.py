"""Defines `omi-sim rules`, which shows the switches and the presets."""

import json

import click

from omi_sim.commands.options import RULES_HELP, json_option, rules_options
from omi_sim.game import rules as rulebook
from omi_sim.render import layout
from omi_sim.render.console import say, warn


def _row(key: str, value: str) -> list[str]:
    """Returns a setting's name, its value, its allowed values and its meaning."""
    if key.startswith("scoring"):
        return [key, value, "a .py file" if key == "scoring" else "", rulebook.meaning_of(key)]
    allowed = rulebook.SWITCHES[key]["values"] if key in rulebook.SWITCHES else rulebook.POINTS
    return [key, value, rulebook.allowed_text(allowed), rulebook.meaning_of(key)]


@click.command(epilog=f"RULES: {RULES_HELP}")
@click.argument("named", metavar="[RULES]", nargs=-1)
@rules_options
@json_option
def rules(
    named: tuple[str, ...], players: str | None, rules: tuple[str, ...], as_json: bool
) -> None:
    """Show the rules in force, and the presets."""
    from omi_sim.engine.reach import on_target_out_of_reach
    from omi_sim.plugins.scoring import read_rules

    in_force = read_rules([*rules, *named], players)
    warn(*on_target_out_of_reach(in_force))
    if as_json:
        say(json.dumps({"format": 1, "rules": in_force.as_dict()}))
        return
    changed = in_force.differences()
    settings = {key: getattr(in_force, key) for key in rulebook.SWITCHES} | changed
    switches = []
    for key, value in settings.items():
        text = rulebook.settings_text({key: value}).removeprefix(f"{key}=")
        switches.append(_row(key, f"{text} *" if key in changed else text))
    if not in_force.points:
        switches.append(_row("points.X", "none"))
    if not in_force.scoring:
        switches.append(_row("scoring", "none"))
    title = "Rules in force (* differs from the standard game)" if changed else "Rules in force"
    say(str(layout.TextTable(title, ["switch", "value", "allowed", "meaning"], switches, "<")))
    presets = [
        [name, rulebook.settings_text(changes) or "none"]
        for name, changes in rulebook.PRESETS.items()
    ]
    say("\n" + str(layout.TextTable("Presets", ["name", "changes"], presets, "<")))
