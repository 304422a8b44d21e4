"""Parses the names of bots, and chooses their labels and the names of new bot files.

A BOT argument has the form `[LABEL=]SOURCE[,param=value…]`. Every entrant gets a unique label, and
reports show a shorter form of a long one.
"""

import dataclasses
import itertools
import keyword
import os
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from omi_sim.errors import InputError, without_controls
from omi_sim.game.rule_text import split_list
from omi_sim.game.text_files import read_path
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin

MAX_LABEL_LENGTH = 200
PROGRAM_PREFIX = "exec:"
_SHORT_LABEL_LENGTH = 32


class Request(NamedTuple):
    label: str | None
    source: str
    parameters: dict[str, str]


def split_source(source: str) -> tuple[Path, str | None]:
    """Splits `path/file.py:name` into the path and the name. The name is None if there is none."""
    path, _, name = source.rpartition(":")
    if not (path.strip().lower().endswith(".py") and name.strip().isidentifier()):
        path, name = source, ""
    expanded = os.path.expanduser(read_path(path.strip()))  # noqa: PTH111 (Path can raise)
    return Path(expanded), name.strip() or None


def _is_path(source: str) -> bool:
    return os.path.exists(split_source(source)[0])  # noqa: PTH110 (Path raises on a long name)


def parse_request(text: str) -> Request:
    """Splits a BOT argument into its label, its source and its parameters."""
    if program := re.fullmatch(rf"(?:([^,]*?)=)??\s*({PROGRAM_PREFIX}.*)", text, re.DOTALL):
        label = None if program[1] is None else checked_label(program[1])
        return Request(label, program[2].strip(), {})
    head, _, tail = text.partition(",")
    label, equals, source = head.rpartition("=")
    while equals and not _is_path(source) and ("/" in source or "\\" in source):
        label, equals, more = label.rpartition("=")  # perhaps a folder such as rate=0.1/
        source = f"{more}={source}"
    if not equals and "=" in head and not _is_path(source):
        label, equals, source = head.rpartition("=")
    if not source.strip():
        raise InputError(f"{text!r} names no bot: write [LABEL=]SOURCE[,param=value]")
    parameters: dict[str, str] = {}
    for item in split_list(tail):
        key, has_value, value = (part.strip() for part in item.partition("="))
        if not has_value:
            raise InputError(f"in {text!r}, {item!r} is not param=value")
        if key in parameters:
            raise InputError(f"in {text!r}, {key} is given twice")
        parameters[key] = value
    return Request(checked_label(label) if equals else None, source.strip(), parameters)


def checked_label(label: str) -> str:
    """Returns the label, stripped. Raises InputError unless it fits on one line of a table."""
    label = label.strip()
    if not 0 < len(label) <= MAX_LABEL_LENGTH:
        raise InputError(f"a label must have 1 to {MAX_LABEL_LENGTH} characters, not {len(label)}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in label):
        raise InputError(f"the label {label!r} holds a control character")
    return label


def _first_free(label: str, taken: set[str]) -> str:
    """Returns the first of `label`, `label#2`, `label#3` and so on that is free, and takes it."""
    numbered = (f"{label}#{copy}" for copy in itertools.count(2))
    free = next(each for each in itertools.chain([label], numbered) if each not in taken)
    taken.add(free)
    return free


def with_unique_labels(entries: Sequence[tuple[Plugin, bool]]) -> list[Plugin]:
    """Numbers repeated default labels, and notes the files by which namesakes are known.

    Each entry is a bot and whether the user chose its label.
    """
    taken: set[str] = set()
    for bot, chosen in entries:
        if chosen and bot.label in taken:
            raise InputError(f"the label {bot.label!r} is given twice")
        if chosen:
            taken.add(bot.label)
    bots = [
        bot if chosen else dataclasses.replace(bot, label=_first_free(bot.label, taken))
        for bot, chosen in entries
    ]
    short = short_labels(bots)

    def known_by_source(bot: Plugin) -> Plugin:
        name = short.get(bot.label, "")
        is_source = name.startswith(PROGRAM_PREFIX) if bot.command else bot.path.name in name
        return dataclasses.replace(bot, known_as=name) if is_source else bot

    return list(map(known_by_source, bots))


def new_bot_file(given: str | os.PathLike[str], taken: Sequence[str]) -> tuple[Path, str]:
    """Returns the path of a new bot's file, and a name for its function that is not `taken`."""
    file = read_path(given)
    if file.suffix != ".py":
        file = Path(f"{file}.py")
    if file.stem in sys.stdlib_module_names:
        raise InputError(f"{file.name} would hide Python's own module. Choose another name")
    if file.stem == "omi_sim":
        raise InputError(f"{file.name} would hide omi-sim itself. Choose another name")
    name = unicodedata.normalize("NFKC", re.sub(r"\W", "_", file.stem))  # as Python reads names
    usable = name.isidentifier() and not keyword.iskeyword(name) and name not in taken
    return file, name if usable else "my_bot"


def has_default_label(bot: Plugin) -> bool:
    """Returns whether the label is just the bot's name, with any parameters or `#2` after it."""
    return bool(re.fullmatch(re.escape(bot.name) + r"(,.*|#\d+)?", bot.label))


def source_of(bot: Plugin) -> str:
    """Returns the SOURCE that would name a bot that was entered as a Python object."""
    return f"{short_path(bot.path) if bot.path.suffix == '.py' else 'YOUR_FILE.py'}:{bot.name}"


def _file_names(bots: Sequence[Plugin]) -> list[str]:
    """Returns the names of the bots' files, or their paths if two files have the same name."""
    paths = [bot.path for bot in bots]
    names_differ = len({path.name for path in paths}) == len(set(paths))
    return [path.name if names_differ else short_path(path) for path in paths]


def _with_parameters(stem: str, bot: Plugin, siblings: Sequence[Plugin]) -> str:
    """Returns `stem` followed by the bot's given parameters, if they all fit in a short label.

    Otherwise it keeps as many as fit of those in which the bot differs from its `siblings`.
    """
    given = split_list(re.sub(r"#\d+$", "", bot.label).partition(",")[2])
    if len(whole := ",".join([stem, *given])) <= _SHORT_LABEL_LENGTH or not given:
        return whole

    def differs_from_a_sibling(setting: str) -> bool:
        key = setting.partition("=")[0]
        return any(other.parameters.get(key) != bot.parameters.get(key) for other in siblings)

    for setting in filter(differs_from_a_sibling, given):
        if len(stem) + len(setting) + 1 < _SHORT_LABEL_LENGTH - 1:
            stem += f",{setting}"
    return f"{stem},…"


def short_labels(bots: Sequence[Plugin]) -> dict[str, str]:
    """Maps each label that reports replace to its short form. A comparison may repeat a label."""
    files: dict[str, set[str]] = defaultdict(set)
    for bot in bots:
        files[bot.label].add(bot.file)
    namesakes: dict[str, list[Plugin]] = defaultdict(list)
    for bot in {bot.label: bot for bot in bots}.values():
        if has_default_label(bot) and len(files[bot.label]) == 1 and not bot.known_as:
            namesakes[bot.name.casefold()].append(bot)
    shown = {bot.label: bot.known_as for bot in bots if bot.known_as}
    taken = set(files) - {bot.label for group in namesakes.values() for bot in group}
    taken |= set(shown.values())
    for group in namesakes.values():
        by_file = len({(bot.file, bot.command) for bot in group}) > 1
        for bot, file in zip(group, _file_names(group), strict=True):
            name = bot.name
            if bot.command:
                shown[bot.label] = _first_free(
                    without_controls(bot.source) if by_file else name, taken
                )
                continue
            stem = file if by_file and bot.from_file and not bot.is_bundled else name
            wanted = _with_parameters(stem, bot, [x for x in group if x.file == bot.file])
            shown[bot.label] = _first_free(wanted, taken)
    return {label: short for label, short in shown.items() if short != label}
