"""Reads RULES: presets, `.toml` files, a `.py` file and `key=value`, applied left to right."""

import functools
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from omi_sim.errors import InputError, unknown_name
from omi_sim.game.rules import (
    PRESETS,
    SWITCHES,
    Rules,
    ScoringLoader,
    Settings,
    read_setting,
    read_settings_in,
    settings_text,
)
from omi_sim.game.text_files import PathLike, decode, read_bytes, read_path
from omi_sim.game.values import plain_name

RulesLike = (
    Rules | PathLike | Callable[..., object] | Mapping[str, object] | Sequence["RulesLike"] | None
)

MAX_RULE_FILE_BYTES = 1 << 20
_GROUPS = ("points", "scoring")
# Matches what people write but TOML forbids: `led_ace = high`, `draw = False`, `Ace Points = 50`.
_LOOSE_SETTING = re.compile(
    r"""([\w♣♦♥♠][\w♣♦♥♠ .-]{0,60})=\s*["'“”]?([\w.,+/-]+)["'“”]?\s*(#.*)?"""
)
_HEADING = re.compile(r"\[([^\[\]]*)\]\s*(#.*)?")


def rules_from(rules: RulesLike, players: object, load: ScoringLoader) -> Rules:
    """Returns the standard rules with `rules` applied. `players` is short for `players=N`."""
    if isinstance(rules, Rules) and players is None:
        return rules
    settings = read_settings(rules)
    if players is not None:
        _, count = read_setting("players", players)
        if settings.setdefault("players", count) != count:
            raise InputError(
                f"players is given twice: as {count}, and as {settings['players']} by the rules or "
                f"their preset. To change it there, add players={count} after them"
            )
    return Rules().changed(settings, load)


def read_settings(rules: RulesLike) -> Settings:
    """Returns the settings that `rules` gives. A scoring plugin is only named, not loaded."""
    if rules is None:
        return {}
    if isinstance(rules, Rules):
        return rules.differences()
    if isinstance(rules, Mapping):
        return dict(read_settings_in(rules))
    if isinstance(rules, os.PathLike):
        path = read_path(rules)
        return {"scoring": str(path)} if path.suffix.lower() == ".py" else _file_settings(path)
    if isinstance(rules, str):
        return _combined(map(_item_settings, split_list(rules)))
    if isinstance(rules, Sequence):
        return _combined(map(read_settings, rules))
    if isinstance(rules, functools.partial):
        return read_settings({"scoring": {"file": rules.func, "parameters": rules.keywords}})
    if callable(rules):
        return {"scoring": rules}
    raise InputError(f"rules must be text, a path or a dict, not {type(rules).__name__}")


def _combined(several: Iterable[Settings]) -> Settings:
    settings: Settings = {}
    for more in several:
        if settings.get("scoring") and more.get("scoring"):
            both = (settings_text({"": each["scoring"]}).lstrip("=") for each in (settings, more))
            raise InputError(
                f"one set of rules has two scoring plugins: {' and '.join(both)}. To combine them, "
                "call both from one function"
            )
        settings |= more
    return settings


def split_list(text: str) -> list[str]:
    """Splits text at its commas, except at a thousands separator such as the one in 1,000."""
    items = re.split(r"(?<!\d),|,(?!\d{3}\s*(?:,|$))", text)
    return [item.strip() for item in items if item.strip()]


def _item_settings(item: str) -> Settings:
    key, equals, value = item.partition("=")
    if item.lower().endswith(".toml"):
        return _file_settings(Path(os.path.expanduser(read_path(item))))  # noqa: PTH111 (Path can raise)
    if re.search(r"\.py(:\w+)?$", item, re.IGNORECASE) and plain_name(key) != "scoring":
        return {"scoring": item}
    if equals:
        return dict([read_setting(key, value.strip().strip("\"'"))])
    if plain_name(item, "-") in PRESETS:
        return dict(PRESETS[plain_name(item, "-")])
    if plain_name(item) in SWITCHES:
        raise InputError(f"{item} needs a value: write {plain_name(item)}=VALUE")
    if item.lower().startswith(tuple(f"{group}." for group in _GROUPS)):
        raise InputError(f"{item} needs a value: write {item}=VALUE")
    for file in (f"{item}.toml", f"{item}.py"):
        if os.path.isfile(file):  # noqa: PTH113 (Path raises on a long name)
            raise InputError(f"unknown preset {item!r}. Did you mean '{file}'?")
    if item.lstrip("-").isdigit():
        raise InputError(f"{item} belongs to no switch. For several values, use compare --vary")
    raise unknown_name("preset", item, PRESETS)


def _file_settings(path: Path) -> Settings:
    settings: Settings = {}
    group = ""
    # No value spans lines, so reading by the line loses nothing and gives each error its line.
    for number, line in enumerate(decode(read_bytes(path, MAX_RULE_FILE_BYTES)).split("\n"), 1):
        try:
            if heading := _HEADING.fullmatch(line.strip()):
                group = _group_under(heading[1])
                continue
            for name, setting in read_settings_in(_parse_line(line.strip(), group)):
                if name in settings:
                    raise InputError(f"{name} is set twice")
                settings[name] = setting
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if settings.get("scoring"):  # a plugin is named from the rule file's own folder
        settings["scoring"] = str(path.parent / str(settings["scoring"]))
    return settings


def _group_under(heading: str) -> str:
    name = plain_name(heading).removeprefix("rules.")
    if name not in ("rules", *_GROUPS):
        raise unknown_name("table", heading.strip(), ["rules", *_GROUPS])
    return "" if name == "rules" else name


def _parse_line(line: str, group: str) -> dict[str, object]:
    try:
        found = tomllib.loads(line, parse_float=str)  # as text, so that 1.000 is seen as ambiguous
    except (ValueError, RecursionError):
        if not (loose := _LOOSE_SETTING.fullmatch(line)):
            raise InputError(f"expected `key = value`, not {line[:60]!r}") from None
        found = {loose[1].strip(): loose[2]}
    if group == "points" and (switches := [key for key in found if plain_name(key) in SWITCHES]):
        raise InputError(f"{switches[0]} is a switch: move it above the line [points]")
    if group:
        return {group: found}
    return found["rules"] if isinstance(found.get("rules"), dict) else found
