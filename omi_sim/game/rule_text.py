"""Reads RULES: presets, `.toml` files and `key=value`, applied left to right."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rules import PRESETS, SWITCHES, Rules, Setting, plain_name, read_setting
from omi_sim.game.text_files import decode, read_bytes, read_path

RulesLike = Rules | str | os.PathLike[str] | Mapping[str, Any] | Sequence[str] | None

MAX_RULE_FILE_BYTES = 1 << 20
# What people write but TOML forbids: `led_ace = high`, `draw = False`, `Ace Points = 50`.
_LOOSE_SETTING = re.compile(r"""(\w[\w -]{0,60})=\s*["'“”]?([\w.,+-]+)["'“”]?\s*(#.*)?""")


def read_rules(rules: RulesLike = None, players: object = None) -> Rules:
    """The standard game with `rules` applied. `players` is short for `players=N`."""
    if isinstance(rules, Rules) and players is None:
        return rules
    settings = read_settings(rules)
    if players is not None:
        _, count = read_setting("players", players)
        if settings.setdefault("players", count) != count:
            raise InputError(f"players is given twice: as {count} and as {settings['players']}")
    return Rules().changed(settings)


def read_settings(rules: RulesLike) -> dict[str, Setting]:
    """The switches that `rules` sets."""
    if rules is None:
        return {}
    if isinstance(rules, Rules):
        return rules.differences()
    if isinstance(rules, Mapping):
        return dict(read_setting(key, value) for key, value in rules.items())
    if isinstance(rules, os.PathLike):
        return _file_settings(Path(rules))
    if not isinstance(rules, Sequence):
        raise InputError(f"rules must be text, a path or a dict, not {type(rules).__name__}")
    settings: dict[str, Setting] = {}
    if isinstance(rules, str):
        for item in split_list(rules):
            settings |= _item_settings(item)
    else:
        for part in rules:
            settings |= read_settings(part)
    return settings


def split_list(text: str) -> list[str]:
    """The items between commas. A number cut by its thousands separator stays in one piece."""
    items = re.split(r"(?<!\d),|,(?!\d{3}\s*(?:,|$))", text)
    return [item.strip() for item in items if item.strip()]


def _item_settings(item: str) -> dict[str, Setting]:
    if item.lower().endswith(".toml"):
        return _file_settings(Path(os.path.expanduser(read_path(item))))  # noqa: PTH111 (needs no home)
    if "=" in item:
        key, _, value = item.partition("=")
        return dict([read_setting(key, value.strip().strip("\"'"))])
    if plain_name(item, "-") in PRESETS:
        return dict(PRESETS[plain_name(item, "-")])
    if plain_name(item) in SWITCHES:
        raise InputError(f"{item} needs a value: write {plain_name(item)}=VALUE")
    if os.path.isfile(f"{item}.toml"):  # noqa: PTH113 (Path raises on a long name)
        raise InputError(f"unknown preset {item!r}. Did you mean '{item}.toml'?")
    if item.isdigit():
        raise InputError(f"{item} belongs to no switch. For several values, use compare --vary")
    raise unknown_name("preset", item, PRESETS)


def _file_settings(path: Path) -> dict[str, Setting]:
    settings: dict[str, Setting] = {}
    # The file is flat, so reading it by the line loses nothing and gives each error its line.
    for number, line in enumerate(decode(read_bytes(path, MAX_RULE_FILE_BYTES)).split("\n"), 1):
        try:
            for key, value in _flatten(_parse_line(line.strip())):
                name, setting = read_setting(key, value)
                if name in settings:
                    raise InputError(f"{name} is set twice")
                settings[name] = setting
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    return settings


def _parse_line(line: str) -> dict[str, Any]:
    try:
        return tomllib.loads(line, parse_float=str)  # as text, so that 1.000 is seen as ambiguous
    except (ValueError, RecursionError):
        if loose := _LOOSE_SETTING.fullmatch(line):
            return {loose[1]: loose[2]}
        raise InputError(f"expected `key = value`, not {line[:60]!r}") from None


def _flatten(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if not isinstance(value, dict):
            yield key, value
        elif plain_name(key) == "rules":
            yield from _flatten(value)
        else:
            raise unknown_name("table", key, ["rules"])
