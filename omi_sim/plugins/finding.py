"""Finds the plugins that a SOURCE names: a bundled or installed name, a file or a folder."""

import functools
import linecache
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from omi_sim.errors import BotError, InputError, OmiWarning, unknown_name
from omi_sim.game.values import plain_name
from omi_sim.plugins import naming
from omi_sim.plugins.compiling.syntax import reached_from
from omi_sim.plugins.decorator import BOT, DECORATORS, Definition, PluginInfo, info_of, plugins_in
from omi_sim.plugins.loading.files import load_file
from omi_sim.plugins.loading.source import read_source
from omi_sim.plugins.origins import (
    BUNDLED_FOLDER,
    definition_place,
    error_text,
    portable,
    short_path,
)
from omi_sim.plugins.scouting import Described, FileReport, describe, scout
from omi_sim.plugins.shipping import pickle_plugin
from omi_sim.processes.child import usable_cores

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

FailureHandler = Callable[[BotError], None]
Named = TypeVar("Named")

FAST_BOTS = ("random", "lowest", "greedy", "counter")
YARDSTICK = "counter"  # the default opponent
MAX_ENTRANTS = 500
_ENTRY_POINT_GROUP = "omi_sim.strategies"


class Found(NamedTuple):
    """This is a plugin and where it came from. `source` is None for a Python object."""

    name: str
    described: Described
    source: str | None
    file: str
    sources: dict[str, str]
    data_files: dict[str, str]
    from_file: bool


class _Files(NamedTuple):
    """These are the files that a SOURCE names. `wanted` is the name of one plugin in them."""

    given: Path
    files: list[Path]
    wanted: str | None = None
    role: str = BOT


def bundled_names() -> list[str]:
    """Returns the names of the bots that come with omi-sim, the fast ones first."""
    stems = {path.stem for path in BUNDLED_FOLDER.glob("[!_]*.py")}
    return [*FAST_BOTS, *sorted(stems - set(FAST_BOTS))]


def _entry_points() -> "dict[str, EntryPoint]":
    from importlib import metadata

    return {point.name: point for point in metadata.entry_points(group=_ENTRY_POINT_GROUP)}


def installed_entry_points() -> "dict[str, EntryPoint]":
    """Returns the bots that other packages offer. They cannot replace a bundled one."""
    bundled = bundled_names()
    return {name: p for name, p in _entry_points().items() if plain_name(name) not in bundled}


@functools.lru_cache(maxsize=1)
def _installed_by_plain_name(import_path: tuple[str, ...]) -> dict[str, str]:
    """Returns the target of each installed bot's entry point, by its plain name.

    The result is cached for each import path, because every use of a bundled name needs it, and
    reading the packages' metadata is slow.
    """
    return {plain_name(name): point.value for name, point in _entry_points().items()}


def _locate(source: str, role: str) -> "_Files | EntryPoint":
    if role != BOT:
        path, wanted = naming.split_source(source)
        if path.suffix.lower() != ".py":
            raise InputError(f"a {role} is a .py file, which {source} is not")
        return _Files(path, [path.resolve()], wanted, role)
    if (name := plain_name(source)) in bundled_names():
        if hidden := _installed_by_plain_name(tuple(sys.path)).get(name):
            message = (
                f"{name!r} is the bundled bot, not the installed {hidden}. "
                "To use the installed bot, rename it"
            )
            warnings.warn(message, OmiWarning, stacklevel=1)
        return _Files(Path(name), [BUNDLED_FOLDER / f"{name}.py"], name)
    path, wanted = naming.split_source(source)
    if path.suffix.lower() == ".py":
        return _Files(path, [path.resolve()], wanted)
    installed = installed_entry_points()
    if source in installed:
        return installed[source]
    if os.path.isdir(path):  # noqa: PTH112 (Path raises on a long name)
        return _Files(path, _bot_files_in(path))
    if os.path.isfile(f"{path}.py"):  # noqa: PTH113
        raise InputError(f"unknown bot {source!r}. Did you mean '{source}.py'?")
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"{source} is neither a folder nor a .py file")
    raise unknown_name("bot", source, [*bundled_names(), *installed])


def _bot_files_in(folder: Path) -> list[Path]:
    # Other scripts in the folder, such as one that trains a model, must not be run.
    files = [
        file.resolve()
        for file in sorted(folder.glob("*.py"))
        if not file.name.startswith(("_", ".", "test_")) and "strategy" in read_source(file)
    ]
    check_count(len(files))
    return files


def _chosen(
    where: _Files, plugins: dict[str, Named], info: Callable[[Named], PluginInfo | None]
) -> Iterable[tuple[str, Named]]:
    """Returns the plugins of a file that have the wanted role, and the wanted name if any."""
    own = {
        name: each
        for name, each in plugins.items()
        if getattr(info(each), "role", None) == where.role
    }
    if where.wanted is None:
        return own.items()
    if where.wanted not in own:
        raise unknown_name(f"{DECORATORS[where.role]} in {where.given}", where.wanted, own)
    return [(where.wanted, own[where.wanted])]


def _none_in(where: _Files) -> InputError:
    if where.given.suffix.lower() == ".py":
        return InputError(
            f"{where.given} defines no {where.role}: put @{DECORATORS[where.role]} above a "
            "function. A @strategy is a BOT, a @scoring goes in RULES, and a @metric in --metric"
        )
    return InputError(f"no file in the folder {where.given} defines a @strategy")


def find_strategy(source: str | os.PathLike[str]) -> Any:
    """Returns the function or class of a bot, given its bundled or installed name, or its file.

    Another bot may call the result like any helper of its own.

    >>> from omi_sim import cards, make_view
    >>> lowest = find_strategy("lowest")
    >>> cards.card_text(lowest(make_view("2C 5D 9D JH QH KS AS", table="3H")))
    'JH'
    """
    source = os.fspath(source)
    if re.search(r",\s*\w+\s*=[^/\\]*$", source) and not source.endswith(".py"):
        raise InputError(
            f"find_strategy takes no parameters, as in {source!r}. Give them when you call the "
            "function: bot(view, name=value)"
        )
    where = _locate(source, BOT)
    if not isinstance(where, _Files):
        return _load_installed(where)
    modules = (load_file(file).module for file in where.files)
    found = [each for module in modules for each in _chosen(where, plugins_in(module), info_of)]
    if len(found) != 1:
        raise not_one(source, [name for name, _ in found]) if found else _none_in(where)
    return found[0][1]


class Finder:
    """A finder runs each file once, however often it is named.

    If `on_failure` is given, it is called with the error of each file that fails to load.
    """

    def __init__(self, on_failure: FailureHandler | None = None, role: str = BOT) -> None:
        self.role = role
        self.on_failure = on_failure
        self._reports: dict[Path, FileReport | BotError] = {}

    def _scout(self, file: Path) -> None:
        try:
            if file not in self._reports:
                self._reports[file] = scout(file, timed=self.on_failure is not None)
        except BotError as error:
            self._reports[file] = error

    def find(self, source: str) -> list[Found]:
        """Returns every plugin of this finder's role that a SOURCE names."""
        where = _locate(source, self.role)
        if not isinstance(where, _Files):
            return [from_object(_load_installed(where), where.name)]
        if len(where.files) == 1:
            self._scout(where.files[0])
        else:
            with ThreadPoolExecutor(usable_cores()) as threads:
                list(threads.map(self._scout, where.files))
        found, has_failed = [], False
        for file in where.files:
            report = self._reports[file]
            if isinstance(report, FileReport):
                found += [
                    _from_file(file, report, *each)
                    for each in _chosen(where, report.plugins, attrgetter("info"))
                ]
            elif self.on_failure:
                self.on_failure(report)
                has_failed = True
            else:
                raise report
        if not (found or has_failed):
            raise _none_in(where)
        return found


def _from_file(file: Path, report: FileReport, name: str, described: Described) -> Found:
    source = name if file.parent == BUNDLED_FOLDER else f"{short_path(file)}:{name}"
    return Found(name, described, source, portable(file), report.sources, report.data_files, True)


def _load_installed(point: "EntryPoint") -> Definition:
    try:
        definition: Definition = point.load()
    except Exception as error:
        message = f"the installed bot {point.name!r} failed to load: {error_text(error)}"
        raise BotError(message, point.name) from None
    if info_of(definition) is None:
        message = f"the entry point {point.name} = {point.value} is not marked with @strategy"
        raise BotError(message, point.name)
    return definition


def from_object(
    definition: Definition, installed_as: str | None = None, ships: bool = True
) -> Found:
    """Describes a plugin that is already an object in this process.

    It is pickled only if `ships` is true.
    """
    name, place = installed_as or definition.__name__, definition_place(definition)
    file = place.file if place else ""
    sources = {Path(file).name: "".join(linecache.getlines(file))}
    if isinstance(definition, FunctionType):  # helpers in other notebook cells need their text too
        others = {each.__code__.co_filename for each in reached_from(definition)} - {file}
        sources |= {each: "".join(linecache.getlines(each)) for each in sorted(others)}
    described = describe(definition, _pickled(name, definition) if ships else None)
    return Found(name, described, installed_as, file, sources, {}, False)


def _pickled(name: str, definition: Definition) -> bytes:
    for with_modules in (True, False):
        try:
            return pickle_plugin(definition, with_modules)
        except Exception as error:
            reason = error_text(error)
    raise BotError(
        f"bot {name!r} cannot be sent to the worker processes ({reason}). "
        "Put it in a file, and enter it by that file's path",
        name,
    )


def not_one(source: object, names: list[str], role: str = BOT) -> InputError:
    """Returns the error for a SOURCE that holds several plugins where one is needed."""
    several = "strategies" if role == BOT else f"{role}s"
    return InputError(
        f"{source} holds {len(names)} {several} ({', '.join(names)}), and one is needed here. "
        "Choose it with path/file.py:name"
    )


def check_count(entrants: int) -> None:
    """Raises InputError if there are more than MAX_ENTRANTS entrants."""
    if entrants > MAX_ENTRANTS:
        raise InputError(f"{entrants:,} entrants are more than the limit of {MAX_ENTRANTS}")
