"""Short, telling names for bots whose labels the user left to us. Only reports show them."""

import os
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
    """Their files' names, with as many folders as tell them apart."""
    paths = [bot.path.parts for bot in bots]
    for depth in range(1, max(map(len, paths))):
        if len({parts[-depth:] for parts in paths}) == len(set(paths)):
            return [os.sep.join(parts[-depth:]) for parts in paths]  # noqa: PTH118
    return [str(bot.path) for bot in bots]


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


def short_labels(bots: Sequence[Plugin]) -> list[str]:
    """One for each bot, all different."""
    namesakes: dict[str, list[Plugin]] = defaultdict(list)
    for bot in filter(has_default_label, bots):
        namesakes[bot.name].append(bot)
    wanted: dict[str, str] = {}
    for name, group in namesakes.items():
        by_file = len({bot.file for bot in group}) > 1
        for bot, file in zip(group, _file_names(group), strict=True):
            stem = file if by_file and bot.from_file and not bot.is_bundled else name
            siblings = [other for other in group if other.file == bot.file]
            wanted[bot.label] = _with_parameters(stem, bot, siblings)
    taken, labels = {bot.label for bot in bots if bot.label not in wanted}, []
    for bot in bots:
        label, copy = wanted.get(bot.label, bot.label), 1
        while bot.label in wanted and label in taken:
            copy += 1
            label = f"{wanted[bot.label]}#{copy}"
        taken.add(label)
        labels.append(label)
    return labels
