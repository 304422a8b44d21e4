"""Says which files of a folder of bots are run, and why each of the others does not play."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from omi_sim.errors import InputError
from omi_sim.plugins.inspection import FileReport
from omi_sim.plugins.loading import read_source
from omi_sim.plugins.origins import located, short_path
from omi_sim.plugins.plugin import Plugin

_NO_BOT = "it defines no bot. Put @strategy above its function or class"
_SKIPPED_STARTS = ("_", ".", "test_")


class LeftOut(NamedTuple):
    """This names a file that does not play. `is_used` says whether a bot of the folder needs it."""

    source: str
    reason: str
    is_used: bool = False

    @property
    def may_be_a_bot(self) -> bool:
        name = Path(self.source).name
        return not self.is_used and ".py" in name.lower() and not name.startswith(_SKIPPED_STARTS)

    def __str__(self) -> str:
        return f"{self.source} does not play: {self.reason}"


def entries_of(folder: Path) -> list[Path]:
    """Lists all that a folder holds, except what systems and tools keep there for themselves."""
    return [
        entry
        for entry in sorted(folder.iterdir())
        if entry.name != "__pycache__" and (entry.suffix == ".py" or not entry.name.startswith("."))
    ]


def why_not_run(file: Path) -> str:
    """Returns why a folder's file is not run, or "" if it may hold bots.

    Other scripts in the folder, such as one that trains a model, must not be run.
    """
    if file.is_dir():
        return "it is a folder. Enter it by its own path"
    if ".py" in file.name.lower() and file.suffix != ".py":
        return "its name does not end in .py. If it is a bot, rename it"
    if file.suffix != ".py":
        return "it is not a .py file. If it is a program, enter it as exec:COMMAND"
    for start in _SKIPPED_STARTS:
        if file.name.startswith(start):
            return f"its name starts with {start!r}. Rename it, or enter it by its own path"
    try:
        return "" if "strategy" in read_source(file) else _NO_BOT
    except InputError as error:
        return str(error)


def left_out_of(folder: Path, playing: Mapping[Path, FileReport | None]) -> list[LeftOut]:
    """Accounts for the rest of a folder, given the files that play or else have failed to load."""
    users: dict[Path, Path] = {}  # a bot's file, by each path that it needs
    for file, report in playing.items():
        for name in (*report.sources, *report.data_files) if report else ():
            needed = located(name, file.parent)
            users |= dict.fromkeys([needed, *needed.parents], file)
    left_out = []
    for entry in entries_of(folder):
        path, source = Path(os.path.realpath(entry)), short_path(entry.absolute())
        if path in playing:
            continue
        if path in users:
            left_out.append(LeftOut(source, f"{users[path].name} uses it", is_used=True))
        else:
            left_out.append(LeftOut(source, why_not_run(entry) or _NO_BOT))
    return left_out


def still_left_out(files: Iterable[LeftOut], bots: Iterable[Plugin]) -> list[LeftOut]:
    """Drops the files and folders whose bots were entered by their own paths, or as programs."""
    entered = [Path(os.path.realpath(name)) for bot in bots for name in bot.command or [bot.file]]
    playing = {path for file in entered for path in (file, *file.parents)}
    return [file for file in files if Path(os.path.realpath(file.source)) not in playing]
