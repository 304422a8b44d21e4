"""Short, telling names for bots whose labels the user left to us. Only reports show them."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence

from omi_sim.game.rule_text import split_list
from omi_sim.plugins.origins import short_path
from omi_sim.plugins.plugin import Plugin

_LONGEST = 32


def has_default_label(bot: Plugin) -> bool:
    """Its name, with any parameters given and any number that keeps it apart from a namesake."""
    return bool(re.fullmatch(re.escape(bot.name) + r"(,.*|#\d+)?", bot.label))


def source_of(bot: Plugin) -> str:
    """The SOURCE that would name a function which was entered as an object."""
    return f"{short_path(bot.path) if bot.path.suffix == '.py' else 'YOUR_FILE.py'}:{bot.name}"


def _file_names(bots: Sequence[Plugin]) -> list[str]:
    """Their files' names, or their paths if the names do not tell them apart."""
    paths = [bot.path for bot in bots]
    are_apart = len({path.name for path in paths}) == len(set(paths))
    return [path.name if are_apart else short_path(path) for path in paths]


def _with_parameters(stem: str, bot: Plugin, siblings: Sequence[Plugin]) -> str:
    """All that were given if they fit; else as many as do, of those that set it apart."""
    given = split_list(re.sub(r"#\d+$", "", bot.label).partition(",")[2])
    if len(whole := ",".join([stem, *given])) <= _LONGEST or not given:
        return whole

    def is_telling(setting: str) -> bool:
        key = setting.partition("=")[0]
        return any(other.parameters.get(key) != bot.parameters.get(key) for other in siblings)

    for setting in filter(is_telling, given):
        if len(stem) + len(setting) + 1 < _LONGEST - 1:
            stem += f",{setting}"
    return f"{stem},…"


def short_labels(bots: Sequence[Plugin]) -> dict[str, str]:
    """By each label that reports replace. A comparison may give several of its bots one label."""
    files: dict[str, set[str]] = defaultdict(set)
    for bot in bots:
        files[bot.label].add(bot.file)
    namesakes: dict[str, list[Plugin]] = defaultdict(list)
    for bot in {bot.label: bot for bot in bots}.values():
        if has_default_label(bot) and len(files[bot.label]) == 1:
            namesakes[bot.name].append(bot)
    taken = set(files) - {bot.label for group in namesakes.values() for bot in group}
    shown = {}
    for name, group in namesakes.items():
        by_file = len({bot.file for bot in group}) > 1
        for bot, file in zip(group, _file_names(group), strict=True):
            stem = file if by_file and bot.from_file and not bot.is_bundled else name
            wanted = _with_parameters(stem, bot, [x for x in group if x.file == bot.file])
            numbered = (f"{wanted}#{copy}" for copy in itertools.count(2))
            shown[bot.label] = next(
                x for x in itertools.chain([wanted], numbered) if x not in taken
            )
            taken.add(shown[bot.label])
    return {label: short for label, short in shown.items() if short != label}
