"""Loads a plugin's file in this process, in a scope of its own."""

import ast
import contextlib
import importlib
import importlib.util
import sys
import threading
from collections.abc import Mapping
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from omi_sim.errors import BotError
from omi_sim.plugins.decorator import ParameterError
from omi_sim.plugins.loading.scope import Scope, is_free_name
from omi_sim.plugins.loading.source import imports_in, read_source
from omi_sim.plugins.origins import (
    BUNDLED_FOLDER,
    definition_place,
    error_place,
    error_text,
    located,
    portable,
    short_path,
)

_SPARE_NAME = "omi_sim_bot"


class _Loads(threading.local):
    def __init__(self) -> None:
        self.under_way: list[Scope] = []  # a bot may load another, with `find_strategy`


_loads = _Loads()


class LoadedFile(NamedTuple):
    """This is the result of a load.

    `sources` has the text of every file that was run, under its `stored_name`.
    """

    module: ModuleType
    scope: Scope
    sources: dict[str, str]


def stored_name(file: Path, folder: Path) -> str:
    """Returns a file's path relative to the plugin's folder, or its portable path if outside."""
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else portable(file)


def scope_for(path: Path, sources: Mapping[str, str]) -> Scope:
    """Returns the scope for the plugin in a file.

    The plugin can import from its own folder, and can import its package by name.
    """
    saved = {located(name, path.parent): text for name, text in sources.items()}
    if _loads.under_way and path in _loads.under_way[-1].saved:
        saved = dict(_loads.under_way[-1].saved)
    probe = Scope([], saved)
    above = (folder for folder in path.parents if not probe.has_file(folder / "__init__.py"))
    return Scope(list(dict.fromkeys([path.parent, next(above, path.parent)])), saved)


def _run(spec: ModuleSpec) -> ModuleType:
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    if spec.loader:
        spec.loader.exec_module(module)
    return module


def _import_file(path: Path, text: str, scope: Scope) -> ModuleType:
    """Imports a file, under its own name if that is free, because pickles name a class's module."""
    levels = max((each.level for each in imports_in(ast.parse(text, str(path)))), default=0)
    if not levels:
        return _run(scope.spec_for(_name_for(path.stem), path))
    # Relative imports need the package around it.
    top = path.parents[min(levels, len(path.parents)) - 1]
    while top.parent.name and scope.has_file(top.parent / "__init__.py"):
        top = top.parent
    name, start = _name_for(top.name), top / "__init__.py"
    is_bare = not scope.has_file(start)
    _run(scope.bare_package(name, [str(top)]) if is_bare else scope.spec_for(name, start))
    package = ".".join([name, *path.parent.relative_to(top).parts])
    module = importlib.import_module(package)
    if path.name == "__init__.py":
        return module
    name = f"{package}.{path.stem.replace('.', '_')}"
    return sys.modules.get(name) or _run(scope.spec_for(name, path))


def _name_for(stem: str) -> str:
    return stem if stem and is_free_name(stem) else _SPARE_NAME


def _import_bundled(path: Path, scope: Scope) -> ModuleType:
    """Imports a bundled bot without entering its scope.

    These bots import only libraries, and change nothing.
    """
    spec = scope.spec_for(_SPARE_NAME, path)
    module = importlib.util.module_from_spec(spec)
    assert spec.loader is not None
    spec.loader.exec_module(module)
    return module


def load_file(path: Path, saved: Mapping[str, str] | None = None) -> LoadedFile:
    """Runs a file.

    If `saved` has the `sources` of an earlier load, those texts are run in place of the files.
    """
    scope = scope_for(path, saved or {})
    # A file that cannot be read is bad input, not the bot's fault.
    text = scope.saved[path] if path in scope.saved else read_source(path)
    is_bundled = path.parent == BUNDLED_FOLDER
    _loads.under_way.append(scope)
    try:
        with contextlib.nullcontext() if is_bundled else scope.entered():
            module = _import_bundled(path, scope) if is_bundled else _import_file(path, text, scope)
    except (Exception, SystemExit) as error:
        place, others = error_place(error), ""
        if isinstance(error, ParameterError):
            place, others = definition_place(error.definition), error.others
        where = f"\n  at {place.describe()}" if place else ""
        message = f"{short_path(path)} failed to load: {error_text(error)}{where}"
        if others:
            message += f"\n{others}"
        raise BotError(message, bot=path.stem) from None
    finally:
        _loads.under_way.pop()
    if _loads.under_way:
        _loads.under_way[-1].sources |= scope.sources
    sources = {stored_name(file, path.parent): text for file, text in scope.sources.items()}
    return LoadedFile(module, scope, sources)
