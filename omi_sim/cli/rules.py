"""`omi-sim rules`."""

import json
from collections.abc import Mapping
from typing import Any

import click

from omi_sim.cli.options import RULES_HELP, json_option, rules_options
from omi_sim.game.rule_text import read_rules
from omi_sim.game.rules import PRESETS, SWITCHES, Rules, setting_text
from omi_sim.report.terminal import layout
from omi_sim.report.terminal.console import say


def _allowed(switch: Mapping[str, Any]) -> str:
    values = switch["values"]
    if isinstance(values, range):
        return f"{values[0]:,} to {values[-1]:,}"
    return ", ".join(values or ("true", "false"))


@click.command(epilog=f"RULES: {RULES_HELP}")
@click.argument("named", metavar="[RULES]", nargs=-1)
@rules_options
@json_option
def rules(
    named: tuple[str, ...], players: str | None, rules: tuple[str, ...], as_json: bool
) -> None:
    """Show the rules in force, and the presets."""
    in_force = read_rules([*rules, *named], players)
    if as_json:
        say(json.dumps({"format": 1, "rules": in_force.as_dict()}))
        return
    changed = in_force.differences()
    switches = [
        [
            key,
            setting_text(value) + " *" * (key in changed),
            _allowed(SWITCHES[key]),
            SWITCHES[key]["meaning"],
        ]
        for key, value in in_force.as_dict().items()
    ]
    title = "Rules in force" + " (* differs from the standard game)" * bool(changed)
    say(str(layout.TextTable(title, ["switch", "value", "allowed", "meaning"], switches, "<")))
    presets = [
        [name, Rules().changed(changes).as_text() if changes else "none"]
        for name, changes in PRESETS.items()
    ]
    say("\n" + str(layout.TextTable("Presets", ["name", "changes"], presets, "<")))
