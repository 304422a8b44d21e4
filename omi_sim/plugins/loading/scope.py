"""Gives each bot its own modules, import path and working folder, as if it were alone.

Python has one of each for the whole process. So they are swapped whenever another bot's code is
about to run, and put back afterwards. While a scope is active it imports all of the user's own
modules, wherever the path leads. It reads them afresh and never from a `.pyc`, whose check misses
a quick edit. Libraries are imported as usual, and shared.
"""

import contextlib
import importlib.abc
import itertools
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from omi_sim.plugins.loading.source import SourceLoader, read_source
from omi_sim.plugins.origins import is_library_folder, is_users_module

# Hold this lock to change `sys.modules`, or to rely on what is in it.
modules_lock = threading.RLock()

_NEVER_THE_USERS = {"__main__", "llvmlite", "numba", "numpy", "omi_sim", *sys.stdlib_module_names}


def is_free_name(name: str) -> bool:
    """Returns whether a user's module may go by this name. A bot's file may well be `random.py`."""
    taken = name in sys.modules and not is_users_module(sys.modules[name])
    return "." not in name and name not in _NEVER_THE_USERS and not taken


class _ImportState:
    def __init__(self, path: list[str]) -> None:
        self.modules: dict[str, ModuleType | None] = {}
        self.path = path
        self.cwd = os.getcwd()  # noqa: PTH109 (this runs at every change of bot)

    def swap_out(self) -> None:
        self.modules = {name: sys.modules.pop(name, None) for name in self.modules}
        self.path, self.cwd = sys.path, os.getcwd()  # noqa: PTH109

    def swap_in(self, cwd_now: str) -> None:
        for name, module in self.modules.items():
            if module is not None:
                sys.modules[name] = module
        sys.path = self.path
        if self.cwd != cwd_now:
            os.chdir(self.cwd)


class Scope(_ImportState, importlib.abc.MetaPathFinder):
    """A scope is the import state of a bot whose modules are in `folders` or on its import path.

    `saved` holds texts from an earlier load, which are run in place of their files.
    """

    def __init__(self, folders: Sequence[Path], saved: Mapping[Path, str]) -> None:
        self._first_path = set(_outside.path if _active else sys.path)
        # Its folders come last, for child processes. `find_spec` gives them their true place.
        super().__init__([*(_outside.path if _active else sys.path), *map(str, folders)])
        self._folders = folders
        self.saved = saved
        self.sources: dict[Path, str] = {}  # the text of every file that it has run

    def enter(self) -> None:
        """Makes this the active scope, until another enters or `leave_scopes` is called."""
        if _active is not self:
            _switch_to(self)

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        with modules_lock:
            before = _active
            self.enter()
            try:
                yield
            finally:
                _switch_to(before)

    def has_file(self, file: Path) -> bool:
        """Returns whether the file exists, on disk or among the saved texts."""
        return file in self.saved or os.path.isfile(file)  # noqa: PTH113 (Path can raise)

    def _has_modules_in(self, folder: Path) -> bool:
        return os.path.isdir(folder) or any(f.is_relative_to(folder) for f in self.saved)  # noqa: PTH112

    def _places_to_look(self) -> list[Path]:
        """Orders folders as for a script: what the bot put first on the path, its own, the rest."""
        front = list(itertools.takewhile(lambda entry: entry not in self._first_path, sys.path))
        entries: list[str | Path] = [*front, *self._folders, *sys.path[len(front) :]]
        return [Path(os.path.abspath(entry)) for entry in entries]  # noqa: PTH100 (no links followed)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, stem = name.partition(".")[0], name.rpartition(".")[2]
        if top in _NEVER_THE_USERS or (path is not None and top not in self.modules):
            return None
        bare_folders = []  # packages with no `__init__.py`. Any real module takes precedence
        for place in self._places_to_look() if path is None else map(Path, path):
            is_ours = path is not None or place in self._folders or not is_library_folder(place)
            if is_ours:
                for file in filter(
                    self.has_file, (place / stem / "__init__.py", place / f"{stem}.py")
                ):
                    return self.spec_for(name, file)
                if self._has_modules_in(place / stem):
                    bare_folders.append(str(place / stem))
            other = PathFinder.find_spec(stem, [str(place)])
            if other and (other.loader or not is_ours):  # a library, or an extension module
                return None
        return self.bare_package(name, bare_folders) if bare_folders else None

    def spec_for(self, name: str, file: Path) -> ModuleSpec:
        self.modules[name] = None
        self.sources[file] = self.saved[file] if file in self.saved else read_source(file)
        loader = SourceLoader(name, file, self.sources[file], self)
        spec = ModuleSpec(name, loader, origin=str(file))
        spec.has_location = True
        if file.name == "__init__.py":
            spec.submodule_search_locations = [str(file.parent)]
        return spec

    def bare_package(self, name: str, folders: list[str]) -> ModuleSpec:
        """Returns the spec that imports folders with no `__init__.py` as the package `name`."""
        self.modules[name] = None
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = folders
        return spec


_active: Scope | None = None
_outside = _ImportState([])
_last_scan: tuple[object, list[str]] = (None, [])


def _users_modules_outside() -> list[str]:
    """Names the user's modules outside any scope. A scan takes a millisecond, so it is reused."""
    global _last_scan
    if _last_scan[0] != (sys.modules, sys.path):
        modules = dict(sys.modules)
        users = (name for name, module in modules.items() if is_users_module(module))
        _last_scan = (modules, list(sys.path)), [x for x in users if x not in _NEVER_THE_USERS]
    return _last_scan[1]


def _switch_to(scope: Scope | None) -> None:
    global _active
    if scope is _active:
        return
    if _active is None:
        _outside.modules = dict.fromkeys(_users_modules_outside())
    else:
        sys.meta_path.remove(_active)
    leaving, _active = _active or _outside, scope
    leaving.swap_out()
    if scope is not None:
        sys.meta_path.insert(0, scope)
    (scope or _outside).swap_in(leaving.cwd)


def leave_scopes() -> None:
    """Restores the process's own modules, import path and working folder."""
    _switch_to(None)
