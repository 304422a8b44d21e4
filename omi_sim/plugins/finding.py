"""Turns what users name (bundled and installed bots, files, folders, functions) into bots."""

import dataclasses
import functools
import linecache
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from omi_sim.errors import BotError, InputError, unknown_name
from omi_sim.game.rules import plain_name, setting_text
from omi_sim.plugins import naming
from omi_sim.plugins.bot import Bot, strategies_in
from omi_sim.plugins.data_files import noting_data_files
from omi_sim.plugins.decorator import info_of
from omi_sim.plugins.loading import load_file, read_source
from omi_sim.plugins.origins import (
    BUNDLED_FOLDER,
    definition_place,
    error_text,
    portable,
    short_path,
)
from omi_sim.plugins.probing import named_if_slow, probe
from omi_sim.plugins.shipping import pickle_strategy

BotLike = str | os.PathLike[str] | Callable[..., Any] | tuple[str, Any]
BotsLike = Iterable[BotLike] | Mapping[str, BotLike] | BotLike
FailureHandler = Callable[[BotError], None]

FAST_BOTS = ("random", "lowest", "greedy", "counter")
MAX_ENTRANTS = 500
_ENTRY_POINT_GROUP = "omi_sim.strategies"


class Found(NamedTuple):
    """A strategy and where it came from. Only one that was loaded from a file has `sources`."""

    name: str
    definition: Any
    source: str | None
    file: Path | None = None
    sources: dict[str, str] | None = None
    data_files: dict[str, str] | None = None


def bundled_names() -> list[str]:
    """The bots that come with omi-sim, the fast ones first."""
    stems = {path.stem for path in BUNDLED_FOLDER.glob("[!_]*.py")}
    return [*FAST_BOTS, *sorted(stems - set(FAST_BOTS))]


def installed_entry_points() -> dict[str, Any]:
    """The bots that other packages offer. They cannot replace a bundled one."""
    from importlib import metadata  # slow, and most runs do without it

    points = metadata.entry_points(group=_ENTRY_POINT_GROUP)
    return {point.name: point for point in points if point.name not in bundled_names()}


def find_strategy(source: str) -> Any:
    """The function or class that a bundled or installed name, or a file, stands for.

    A bot may call it like any helper of its own: `counter = find_strategy("counter")`.
    """
    found = find(source)
    if len(found) > 1:
        raise _not_one(source, [each.name for each in found])
    return found[0].definition


def find(source: str, on_failure: FailureHandler | None = None) -> list[Found]:
    """Every strategy that a SOURCE names. `on_failure` takes the files that fail to load."""
    if (name := plain_name(source)) in bundled_names():
        return [_in_file(BUNDLED_FOLDER / f"{name}.py", name)[0]._replace(source=name)]
    path, wanted = naming.split_source(source)
    if path.suffix.lower() == ".py":
        found = _guarded(path, wanted, on_failure)
        if found == []:
            raise InputError(f"{path} defines no bot: put @strategy above a function")
        return found or []
    installed = installed_entry_points()
    if source in installed:
        return [_from_entry_point(installed[source])]
    if os.path.isdir(path):  # noqa: PTH112 (Path raises on a long name)
        return _in_folder(path, on_failure)
    if os.path.isfile(f"{path}.py"):  # noqa: PTH113
        raise InputError(f"unknown bot {source!r}. Did you mean '{source}.py'?")
    if len(path.parts) > 1 or path.suffix:
        raise InputError(f"{source} is neither a folder nor a .py file")
    raise unknown_name("bot", source, [*bundled_names(), *installed])


def _guarded(
    path: Path, wanted: str | None, on_failure: FailureHandler | None
) -> list[Found] | None:
    try:
        return _in_file(path, wanted, probed=on_failure is not None)
    except BotError as error:
        if on_failure is None:
            raise
        on_failure(error)
        return None


def _in_file(path: Path, wanted: str | None, probed: bool = False) -> list[Found]:
    file = path.resolve()
    if probed and file.is_file():
        probe(file)
    with named_if_slow(file), noting_data_files() as data_files:
        module, sources = load_file(file)
    strategies = strategies_in(module)
    if wanted is not None and wanted not in strategies:
        raise unknown_name(f"strategy in {path}", wanted, strategies)
    return [
        Found(name, definition, f"{short_path(file)}:{name}", file, sources, data_files)
        for name, definition in strategies.items()
        if wanted in (None, name)
    ]


def _in_folder(folder: Path, on_failure: FailureHandler | None) -> list[Found]:
    # Other scripts in the folder, such as one that trains a model, must not be run.
    files = [
        file
        for file in sorted(folder.glob("*.py"))
        if not file.name.startswith(("_", ".", "test_")) and "strategy" in read_source(file)
    ]
    _check_count(len(files))
    found = [_guarded(file, None, on_failure) for file in files]
    if all(each == [] for each in found):
        raise InputError(f"no file in the folder {folder} defines a @strategy")
    return [strategy for each in found for strategy in each or []]


def _from_entry_point(point: Any) -> Found:
    try:
        definition = point.load()
    except Exception as error:
        message = f"the installed bot {point.name!r} failed to load: {error_text(error)}"
        raise BotError(message, point.name) from None
    if info_of(definition) is None:
        raise BotError(f"the entry point {point.name} = {point.value} is no @strategy", point.name)
    return Found(point.name, definition, point.name)


def _as_bot(found: Found, given: Mapping[str, object]) -> Bot:
    info = info_of(found.definition)
    assert info is not None
    values = naming.read_parameters(found.name, info.defaults, given)
    suffix = "".join(
        f",{key}={setting_text(text)}" for key, text in zip(values, given.values(), strict=True)
    )
    file, sources = _files_of(found)
    return Bot(
        label=found.name + suffix,
        name=found.name,
        compiled=info.compiled,
        parameters=info.defaults | values,
        argument=found.source and found.source + suffix,
        file=file,
        sources=sources,
        pickled=_pickled(found),
        data_files=found.data_files or {},
        from_file=found.sources is not None,
    )


def _files_of(found: Found) -> tuple[str, dict[str, str]]:
    if found.file and found.sources is not None:
        return portable(found.file), found.sources
    place = definition_place(found.definition)
    file = place.file if place else ""
    return file, {Path(file).name: "".join(linecache.getlines(file))}


def _pickled(found: Found) -> bytes | None:
    try:
        return pickle_strategy(found.definition, with_modules=True)
    except Exception:
        if found.sources is not None:  # it holds an open model, say: workers will run its source
            return None
    try:
        return pickle_strategy(found.definition, with_modules=False)
    except Exception as error:
        raise BotError(
            f"bot {found.name!r} cannot be sent to the worker processes ({error_text(error)}). "
            "Put it in a file, and enter it by that file's path",
            found.name,
        ) from None


def _entries(wanted: BotLike, on_failure: FailureHandler | None) -> list[tuple[Bot, bool]]:
    """The bots that one argument names, and for each whether the user chose its label."""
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
        found = find(source, on_failure)
    elif isinstance(wanted, os.PathLike):
        found = find(str(Path(wanted).absolute()), on_failure)
    elif callable(wanted) and info_of(wanted):
        found = [Found(wanted.__name__, wanted, None)]
    else:
        raise InputError(f"{wanted!r} is not a bot: give a BOT string or a @strategy function")
    bots = [_as_bot(each, given) for each in found]
    if label is None:
        return [(bot, False) for bot in bots]
    if len(bots) > 1:
        raise _not_one(wanted, [bot.name for bot in bots])
    return [(dataclasses.replace(bot, label=label), True) for bot in bots]


def find_bots(
    wanted: BotsLike,
    singles: Iterable[BotLike] = (),
    on_failure: FailureHandler | None = None,
) -> list[Bot]:
    """The bots of `wanted`, then one for each of `singles`, all with labels of their own."""
    several: list[Any]
    if isinstance(wanted, Mapping):
        several = list(wanted.items())
    else:
        several = (
            list(wanted)
            if isinstance(wanted, Iterable) and not isinstance(wanted, str)
            else [wanted]
        )
    _check_count(len(several))
    entries = [entry for each in several for entry in _entries(each, on_failure)]
    _check_count(len(entries))
    for each in singles:
        single = _entries(each, None)
        if len(single) > 1:
            raise _not_one(each, [bot.name for bot, _ in single])
        entries += single
    return naming.with_unique_labels(entries)


def _not_one(source: object, names: list[str]) -> InputError:
    return InputError(
        f"{source} holds {len(names)} strategies ({', '.join(names)}), and one is needed here. "
        "Choose it with path/file.py:name"
    )


def _check_count(entrants: int) -> None:
    if entrants > MAX_ENTRANTS:
        raise InputError(f"{entrants:,} entrants are more than the limit of {MAX_ENTRANTS}")
