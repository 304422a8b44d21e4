"""Finds the plugins that arguments name: bundled or installed bots, files, folders or functions."""

import dataclasses
import functools
import linecache
import os
import re
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from omi_sim.errors import BotError, InputError, OmiWarning, unknown_name
from omi_sim.game.rules import setting_text
from omi_sim.game.values import plain_name, read_parameters
from omi_sim.plugins import folders, naming, origins
from omi_sim.plugins.compiling.syntax import find_source, reached_from
from omi_sim.plugins.decorator import BOT, DECORATORS, METRIC, Definition, info_of, plugins_in
from omi_sim.plugins.folders import LeftOut
from omi_sim.plugins.inspection import FileReport, PluginReport, describe, inspect_file
from omi_sim.plugins.loading import load_file
from omi_sim.plugins.origins import BUNDLED_FOLDER, error_text, short_path
from omi_sim.plugins.plugin import LivePlugin, Plugin
from omi_sim.plugins.program_source import program_bot
from omi_sim.plugins.shipping import pickle_plugin
from omi_sim.processes.child import usable_cores

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

BotLike = str | os.PathLike[str] | Callable[..., object] | tuple[str, "BotLike"]
BotsLike = Iterable[BotLike] | Mapping[str, BotLike] | BotLike
FailureHandler = Callable[[BotError], None]

FAST_BOTS = ("random", "lowest", "greedy", "counter")
DEFAULT_BOT = "counter"  # the opponent, or the giver of hints, where the user names none
MAX_ENTRANTS = 500
_ENTRY_POINT_GROUP = "omi_sim.strategies"


class _SourceFiles(NamedTuple):
    """A SOURCE names these files. `wanted` is the name of one plugin in them."""

    given: Path
    files: list[Path]
    wanted: str | None = None
    role: str = BOT
    is_folder: bool = False


def bundled_names() -> list[str]:
    """Returns the names of the bots that come with omi-sim, the fast ones first."""
    stems = {path.stem for path in BUNDLED_FOLDER.glob("[!_]*.py")}
    return [*FAST_BOTS, *sorted(stems - set(FAST_BOTS))]


def _entry_points() -> "dict[str, EntryPoint]":
    """Returns the installed bots by name. Where packages share a name, it is `package:name`."""
    from importlib import metadata

    points = metadata.entry_points(group=_ENTRY_POINT_GROUP)
    counts = Counter(point.name for point in points)
    named = {}
    for point in points:
        is_shared = counts[point.name] > 1
        named[f"{point.dist.name}:{point.name}" if is_shared and point.dist else point.name] = point
    return named


def installed_entry_points() -> "dict[str, EntryPoint]":
    """Returns the bots that other packages offer. They cannot replace a bundled one."""
    bundled = bundled_names()
    return {name: p for name, p in _entry_points().items() if plain_name(name) not in bundled}


@functools.lru_cache(maxsize=1)
def _installed_by_plain_name(import_path: tuple[str, ...]) -> dict[str, str]:
    """Returns the installed bots' targets. Each use of a bundled name needs this slow search."""
    return {plain_name(point.name): point.value for point in _entry_points().values()}


def _locate(source: str, role: str) -> "_SourceFiles | EntryPoint":
    if role != BOT:
        path, wanted = naming.split_source(source)
        if path.suffix.lower() != ".py":
            raise InputError(f"a {role} is a .py file, which {source} is not")
        return _SourceFiles(path, [path.resolve()], wanted, role)
    if (name := plain_name(source)) in bundled_names():
        if hidden := _installed_by_plain_name(tuple(sys.path)).get(name):
            clash = f"{name!r} is the bundled bot, not the installed {hidden}"
            warnings.warn(f"{clash}. To use the installed bot, rename it", OmiWarning, stacklevel=1)
        return _SourceFiles(Path(name), [BUNDLED_FOLDER / f"{name}.py"], name)
    path, wanted = naming.split_source(source)
    if path.suffix.lower() == ".py":
        return _SourceFiles(path, [path.resolve()], wanted)
    installed = installed_entry_points()
    if source in installed:
        return installed[source]
    if namesakes := [name for name, point in installed.items() if point.name == source]:
        choices = " or ".join(namesakes)
        message = f"{source!r} is ambiguous, and {namesakes[-1]} plays. Write {choices}"
        warnings.warn(message, OmiWarning, stacklevel=1)
        return installed[namesakes[-1]]
    if os.path.isdir(path):  # noqa: PTH112 (Path raises on a long name)
        return _SourceFiles(path, _bot_files_in(path), is_folder=True)
    if os.path.isfile(f"{path}.py"):  # noqa: PTH113
        raise InputError(f"unknown bot {source!r}. Did you mean '{source}.py'?")
    if len(path.parts) > 1 or path.suffix or os.path.isfile(path):  # noqa: PTH113
        how = 'Enter a program by its command, as in "exec:node bot.js"'
        raise InputError(f"{source} is neither a folder nor a .py file. {how}")
    raise unknown_name("bot", source, [*bundled_names(), *installed])


def names_a_folder(bot: str) -> bool:
    """Tells whether a BOT argument stands for all the bots of a folder."""
    source = naming.parse_request(bot).source
    is_named = plain_name(source) in bundled_names() or source in installed_entry_points()
    path = naming.split_source(source)[0]
    return not is_named and path.suffix.lower() != ".py" and os.path.isdir(path)  # noqa: PTH112


def _bot_files_in(folder: Path) -> list[Path]:
    files = [file.resolve() for file in folders.entries_of(folder) if not folders.why_not_run(file)]
    _check_count(len(files))
    return files


def _wanted_names(where: _SourceFiles, roles: Mapping[str, str]) -> list[str]:
    """Names a file's plugins that have the wanted role, and the wanted name if there is one."""
    names = [name for name, role in roles.items() if role == where.role]
    if where.wanted is None:
        return names
    if where.wanted not in names:
        raise unknown_name(f"{DECORATORS[where.role]} in {where.given}", where.wanted, names)
    return [where.wanted]


def _no_plugin_error(where: _SourceFiles) -> InputError:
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
    if source.startswith(naming.PROGRAM_PREFIX):
        raise InputError("a program has no Python function. Use load_bot to ask it for cards")
    if re.search(r",\s*\w+\s*=[^/\\]*$", source) and not source.endswith(".py"):
        raise InputError(
            f"find_strategy takes no parameters, as in {source!r}. Give them when you call the "
            "function: bot(view, name=value)"
        )
    where = _locate(source, BOT)
    if not isinstance(where, _SourceFiles):
        return _load_installed(where)
    found = []
    for file in where.files:
        plugins = plugins_in(load_file(file).module)
        roles = {name: info.role for name, each in plugins.items() if (info := info_of(each))}
        found += [(name, plugins[name]) for name in _wanted_names(where, roles)]
    if not found:
        raise _no_plugin_error(where)
    if len(found) > 1:
        raise ambiguous_source(source, [name for name, _ in found])
    return found[0][1]


class Finder:
    """A finder runs each file once, however often it is named.

    If `on_failure` is given, it is called with the error of each file that fails to load. A
    folder's other files are added to `left_out` if that is given, and otherwise get a warning.
    """

    def __init__(
        self,
        on_failure: FailureHandler | None = None,
        role: str = BOT,
        left_out: list[LeftOut] | None = None,
    ) -> None:
        self._left_out = left_out
        self.role = role
        self.on_failure = on_failure
        self._reports: dict[Path, FileReport | BotError] = {}

    def _inspect(self, file: Path) -> None:
        try:
            if file not in self._reports:
                self._reports[file] = inspect_file(file, timed=self.on_failure is not None)
        except BotError as error:
            error.source, self._reports[file] = short_path(file), error

    def find(self, source: str) -> list[Plugin]:
        """Returns every plugin of this finder's role that a SOURCE names, with its defaults."""
        where = _locate(source, self.role)
        if not isinstance(where, _SourceFiles):
            return [_from_object(_load_installed(where), source)]
        if len(where.files) == 1:
            self._inspect(where.files[0])
        else:
            with ThreadPoolExecutor(usable_cores()) as threads:
                list(threads.map(self._inspect, where.files))
        found, has_failed = [], False
        playing: dict[Path, FileReport | None] = {}
        for file in where.files:
            report = self._reports[file]
            if isinstance(report, FileReport):
                roles = {name: each.info.role for name, each in report.plugins.items()}
                for name in _wanted_names(where, roles):
                    found.append(_from_file(file, report, name))
                    playing[file] = report
            elif self.on_failure:
                self.on_failure(report)
                has_failed, playing[file] = True, None
            else:
                raise report
        if where.is_folder:
            self._report_left_out(folders.left_out_of(where.given, playing))
        if not (found or has_failed):
            raise _no_plugin_error(where)
        return found

    def _report_left_out(self, files: list[LeftOut]) -> None:
        if self._left_out is not None:
            self._left_out += files
            return
        for file in files:
            if not file.is_used:
                warnings.warn(str(file), OmiWarning, stacklevel=1)


def _new_plugin(
    name: str, described: PluginReport, argument: str | None, file: str, sources: dict[str, str]
) -> Plugin:
    """Returns a plugin with its default parameters."""
    info = described.info
    return Plugin(
        label=name,
        name=name,
        compiled=info.compiled,
        parameters=info.defaults,
        argument=argument,
        file=file,
        sources=sources,
        pickled=described.pickled,
        role=info.role,
        learned=info.learned,
        batch=info.batch,
        calls=info.calls,
        has_idioms=True,
        is_exact=True,
        cross_check=info.cross_check,
        description=described.description,
    )


def _from_file(file: Path, report: FileReport, name: str) -> Plugin:
    source = name if file.parent == BUNDLED_FOLDER else f"{short_path(file)}:{name}"
    plugin = _new_plugin(name, report.plugins[name], source, origins.portable(file), report.sources)
    return dataclasses.replace(plugin, data_files=report.data_files)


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


def _from_object(definition: Definition, installed_as: str | None, pickles: bool = True) -> Plugin:
    """Describes a plugin that is an object in this process. `pickles` says whether to pickle it."""
    name = installed_as.rpartition(":")[2] if installed_as else definition.__name__
    place = origins.definition_place(definition)
    file = place.file if place else ""
    texts = {file: "".join(linecache.getlines(file))}
    # Helpers in other notebook cells need their text too. Some cells share one file name.
    for function in reached_from(definition) if isinstance(definition, FunctionType) else ():
        own = function.__code__.co_filename
        known = texts.setdefault(own, "".join(linecache.getlines(own)))
        if (found := find_source(function)) and found not in known:
            texts[own] = f"{known}\n{found}" if known else found
    sources = {Path(file).name: texts.pop(file), **dict(sorted(texts.items()))}
    described = describe(definition, _pickled(name, definition) if pickles else None)
    plugin = _new_plugin(name, described, installed_as, file, sources)
    return dataclasses.replace(plugin, from_file=False)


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


def ambiguous_source(source: object, names: list[str], role: str = BOT) -> InputError:
    """Returns the error for a SOURCE that holds several plugins where one is needed."""
    several = "strategies" if role == BOT else f"{role}s"
    return InputError(
        f"{source} holds {len(names)} {several} ({', '.join(names)}), and one is needed here. "
        "Choose it with path/file.py:name"
    )


def _check_count(entrants: int) -> None:
    if entrants > MAX_ENTRANTS:
        raise InputError(f"{entrants:,} entrants are more than the limit of {MAX_ENTRANTS}")


def _with_parameters(plugin: Plugin, given: Mapping[str, object]) -> Plugin:
    """Sets some parameters of a plugin that has its defaults, and adds them to its label."""
    values = read_parameters(plugin.name, plugin.parameters, given)
    settings = zip(values, given.values(), strict=True)
    suffix = "".join(f",{key}={setting_text(text)}" for key, text in settings)
    return dataclasses.replace(
        plugin,
        label=plugin.name + suffix,
        parameters=plugin.parameters | values,
        argument=plugin.argument and plugin.argument + suffix,
    )


def _resolve(wanted: object, finder: Finder, in_process: bool = False) -> list[tuple[Plugin, bool]]:
    """Returns the plugins that one argument names, each with whether the user chose its label."""
    label: str | None = None
    given: Mapping[str, object] = {}
    if isinstance(wanted, tuple) and len(wanted) == 2:
        label = naming.checked_label(str(wanted[0]))
        wanted = wanted[1]
    if isinstance(wanted, functools.partial):
        given, wanted = wanted.keywords, wanted.func
    if isinstance(wanted, str):
        typed_label, source, given = naming.parse_request(wanted)
        label = label or typed_label
        if source.startswith(naming.PROGRAM_PREFIX) and finder.role == BOT:
            bots = [program_bot(source)]
        else:
            bots = [_with_parameters(bot, given) for bot in finder.find(source)]
    elif isinstance(wanted, os.PathLike):
        bots = [_with_parameters(bot, given) for bot in finder.find(str(Path(wanted).absolute()))]
    elif (info := info_of(wanted)) and info.role == finder.role:
        definition, is_live = cast(Definition, wanted), in_process and not info.compiled
        bot = _with_parameters(_from_object(definition, None, pickles=not is_live), given)
        bots = [LivePlugin(**vars(bot), definition=definition) if is_live else bot]
    else:
        named = "a BOT string" if finder.role == BOT else "a .py file"
        marked = f"a @{DECORATORS[finder.role]} function"
        raise InputError(f"{wanted!r} is not a {finder.role}: give {named} or {marked}")
    if label is None:
        return [(bot, False) for bot in bots]
    if len(bots) > 1:
        raise ambiguous_source(wanted, [bot.name for bot in bots], finder.role)
    return [(dataclasses.replace(bot, label=label), True) for bot in bots]


def plugins_named(wanted: object, finder: Finder) -> list[Plugin]:
    return [plugin for plugin, _ in _resolve(wanted, finder)]


def _as_list(wanted: BotsLike) -> list[object]:
    if isinstance(wanted, Mapping):
        return list(wanted.items())
    return [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else list(wanted)


def find_metrics(wanted: BotsLike) -> list[Plugin]:
    """Returns the metrics that `wanted` names as it would bots, but only as files or functions."""
    finder = Finder(role=METRIC)
    return [metric for each in _as_list(wanted) for metric in plugins_named(each, finder)]


def find_bots(
    wanted: BotsLike,
    singles: Iterable[BotLike] = (),
    on_failure: FailureHandler | None = None,
    in_process: bool = False,
    left_out: list[LeftOut] | None = None,
) -> list[Plugin]:
    """Returns the bots of `wanted`, then one bot for each of `singles`, all with unique labels.

    With `in_process`, the bots will play in this process, so uncompiled objects are not pickled.
    `on_failure` and `left_out` are as for `Finder`.
    """
    several = _as_list(wanted)
    _check_count(len(several))
    finder = Finder(on_failure, left_out=left_out)
    entries = [entry for each in several for entry in _resolve(each, finder, in_process)]
    _check_count(len(entries))
    finder.on_failure = None  # the run cannot go on without any of the singles
    for each in singles:
        single = _resolve(each, finder, in_process)
        if len(single) > 1:
            raise ambiguous_source(each, [bot.name for bot, _ in single])
        entries += single
    return naming.with_unique_labels(entries)
