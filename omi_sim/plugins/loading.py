"""Runs a bot's file, with the helper modules beside it, apart from every other bot's.

Source is always read afresh, never from a `.pyc`, whose check misses a quick edit. Nothing stays in
`sys.modules`, so two folders may each have their own `helpers.py`.
"""

import ast
import builtins
import contextlib
import importlib.abc
import importlib.util
import linecache
import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from omi_sim.errors import BotError
from omi_sim.game.text_files import decode, read_bytes
from omi_sim.plugins.origins import (
    error_place,
    error_text,
    is_users_module,
    located,
    portable,
    short_path,
)

MAX_BOT_FILE_BYTES = 20 << 20
_MODULE_NAME = "omi_sim_bot"


def read_source(path: Path) -> str:
    """A Python file's text, in the encoding that it declares or else the one that fits."""
    data = read_bytes(path, MAX_BOT_FILE_BYTES)
    with contextlib.suppress(SyntaxError, UnicodeError):
        if b"\0" not in data:
            return importlib.util.decode_source(data)
    return decode(data)


def remember_source(filename: str, text: str) -> None:
    """Makes tracebacks and debuggers show this text for the file, whatever is on disk."""
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


def _imports_in_functions(tree: ast.Module) -> Iterator[str]:
    """The modules that functions import, leaving out a script's own `main`."""
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and function.name != "main":
            for node in ast.walk(function):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    yield node.module


class _FolderImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Imports modules from one folder, or from saved copies of them, and notes their text."""

    def __init__(self, folder: Path, saved: Mapping[str, str] | None) -> None:
        self.folder = folder
        self.saved = saved
        self.sources: dict[str, str] = {}
        self.imported: list[str] = []
        self._kept: dict[str, ModuleType] = {}

    def _has(self, relative: str) -> bool:
        return (self.folder / relative).is_file() if self.saved is None else relative in self.saved

    def file_for(self, name: str) -> str | None:
        """The file of a module. A library of that name comes first: a bot may be `random.py`."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names or top in ("omi_sim", "numba", "numpy"):
            return None
        if (
            top in sys.modules
            and top not in self.imported
            and not is_users_module(sys.modules[top])
        ):
            return None
        stem = name.replace(".", "/")
        file = next(filter(self._has, (f"{stem}/__init__.py", f"{stem}.py")), None)
        return file or (f"{stem}/" if self._is_bare_package(top, stem) else None)

    def _is_bare_package(self, top: str, stem: str) -> bool:
        """A folder of modules with no `__init__.py`. Any real package of its name comes first."""
        if self.saved is not None:
            return any(key.startswith(f"{stem}/") for key in self.saved)
        if not (self.folder / stem).is_dir() or not any((self.folder / stem).rglob("*.py")):
            return False
        rival = None if top in self.imported else PathFinder.find_spec(top)
        return rival is None or rival.origin is None

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        relative = self.file_for(name)
        if relative is None:
            return None
        self.imported.append(name)
        return self.spec_for(name, relative)

    def spec_for(self, name: str, relative: str) -> ModuleSpec:
        """How to import the file as the module `name`."""
        spec = ModuleSpec(name, self, origin=str(self.folder / relative), loader_state=relative)
        spec.has_location = True
        if relative.endswith(("/", "/__init__.py")):
            spec.submodule_search_locations = [str(self.folder / relative.rpartition("/")[0])]
        return spec

    def _import_late(self, name: str, *rest: Any, **keywords: Any) -> ModuleType:
        """`__import__` for a function that imports a neighbour after the load."""
        names, level = (*rest[2:], None, 0)[0], (*rest[3:], 0)[0]
        if level == 0 and name in self._kept:
            return self._kept[name if names else name.partition(".")[0]]
        return builtins.__import__(name, *rest, **keywords)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        relative = module.__spec__.loader_state
        if not relative.endswith("/"):
            path = self.folder / relative
            text = read_source(path) if self.saved is None else self.saved[relative]
            self.sources[relative] = text
            remember_source(str(path), text)
            tree = ast.parse(text, str(path))
            late = [name for name in _imports_in_functions(tree) if self.file_for(name)]
            if late:
                vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import_late}
            exec(compile(tree, str(path), "exec", dont_inherit=True), vars(module))
            for name in late:
                importlib.import_module(name)
            self._kept |= {name: sys.modules[name] for name in self.imported if name in sys.modules}
        module.__spec__ = module.__loader__ = None  # they would travel to workers with it


@contextlib.contextmanager
def _importing_through(importer: _FolderImporter) -> Iterator[None]:
    clashing = [
        name
        for name, module in list(sys.modules.items())
        if name == _MODULE_NAME
        or (name != "__main__" and is_users_module(module) and importer.file_for(name))
    ]
    hidden = {name: sys.modules.pop(name) for name in clashing}
    sys.meta_path.insert(0, importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        for name in [_MODULE_NAME, *importer.imported]:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


def _key_for(file: Path, folder: Path) -> str:
    return file.relative_to(folder).as_posix() if file.is_relative_to(folder) else portable(file)


def load_file(
    path: Path, saved: Mapping[str, str] | None = None
) -> tuple[ModuleType, dict[str, str]]:
    """The module, and the text of every file of its folder that it ran, by relative path.

    Given `saved`, such texts from an earlier load are run in place of the files. A bot that this
    one loads in turn, with `find_strategy`, is among them under its full path.
    """
    outer = next((each for each in sys.meta_path if isinstance(each, _FolderImporter)), None)
    if outer and outer.saved and portable(path) in outer.saved:
        files = {located(key, outer.folder): text for key, text in outer.saved.items()}
        saved = {_key_for(file, path.parent): text for file, text in files.items()}
        saved |= {portable(file): text for file, text in files.items()}
    importer = _FolderImporter(path.parent, saved)
    module = importlib.util.module_from_spec(importer.spec_for(_MODULE_NAME, path.name))
    if saved is None:
        read_source(path)  # a file that cannot be read is bad input, not the bot's fault
    try:
        with _importing_through(importer), contextlib.redirect_stdout(sys.stderr):
            sys.modules[_MODULE_NAME] = module  # dataclasses look their module up
            importer.exec_module(module)
    except (Exception, SystemExit) as error:
        place = error_place(error)
        where = f"\n  at {place.describe()}" if place else ""
        message = f"{short_path(path)} failed to load: {error_text(error)}{where}"
        raise BotError(message, bot=path.stem) from None
    if outer:
        outer.sources |= {
            portable(located(key, path.parent)): text for key, text in importer.sources.items()
        }
    return module, importer.sources
