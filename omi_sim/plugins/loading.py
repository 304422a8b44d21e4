"""Loads a plugin's files, with its own modules, import path and working folder as if it were alone.

Python has one of each for the whole process. So they are swapped whenever another bot's code is
about to run, and put back afterwards. While a scope is active it imports all of the user's own
modules, wherever the path leads. It reads them afresh and never from a `.pyc`, whose check misses
a quick edit. Libraries are imported as usual, and shared.
"""

import ast
import builtins
import contextlib
import importlib.abc
import importlib.util
import itertools
import linecache
import os
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from omi_sim.errors import BotError
from omi_sim.game.text_files import decode, read_bytes
from omi_sim.plugins import origins
from omi_sim.plugins.decorator import ParameterError
from omi_sim.plugins.origins import BUNDLED_FOLDER, is_library_folder, is_users_module, located

_MAX_BOT_FILE_BYTES = 20 << 20
_FALLBACK_NAME = "omi_sim_bot"
_RESERVED_MODULES = {"__main__", "llvmlite", "numba", "numpy", "omi_sim", *sys.stdlib_module_names}

# Hold this lock to change `sys.modules`, or to rely on what is in it.
modules_lock = threading.RLock()


def read_source(path: Path) -> str:
    """Decodes a file as Python would, by any `coding` line, or else like any other text file."""
    data = read_bytes(path, _MAX_BOT_FILE_BYTES)
    with contextlib.suppress(SyntaxError, UnicodeError):
        if b"\0" not in data:
            return importlib.util.decode_source(data)
    return decode(data)


def remember_source(filename: str, text: str) -> None:
    """Makes tracebacks and debuggers show this text for the file, whatever is on disk."""
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


class _Import(NamedTuple):
    """This describes an import statement. `level` is the number of its leading dots."""

    module: str
    names: tuple[str, ...] = ()
    level: int = 0


def imports_in(tree: ast.AST) -> Iterator[_Import]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (_Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield _Import(node.module or "", tuple(alias.name for alias in node.names), node.level)


class _SourceLoader(SourceFileLoader):
    """This loader runs a given text as the module of a file."""

    def __init__(self, name: str, file: Path, text: str, scope: "Scope") -> None:
        super().__init__(name, str(file))
        self._text, self._scope = text, scope

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(None), ()  # a module that is shipped whole leaves its loader here

    def _import_in_scope(self, *arguments: Any, **keywords: Any) -> ModuleType:
        with self._scope.entered():
            return builtins.__import__(*arguments, **keywords)

    def _late_imports(self, tree: ast.Module) -> list[_Import]:
        """Returns the imports of the user's own modules inside functions, except inside `main`."""
        return [
            statement
            for node in ast.walk(tree)
            if isinstance(node, ast.FunctionDef) and node.name != "main"
            for statement in imports_in(node)
            if statement.level or self._scope.find_spec(statement.module.partition(".")[0])
        ]

    def exec_module(self, module: ModuleType) -> None:
        remember_source(self.path, self._text)
        tree, names = ast.parse(self._text, self.path), vars(module)
        late = self._late_imports(tree)
        if late:  # such a function may be called from outside the scope, through `find_strategy`
            names["__builtins__"] = vars(builtins) | {"__import__": self._import_in_scope}
        exec(compile(tree, self.path, "exec", dont_inherit=True), names)
        for statement in late:
            # Import these now, so that they are saved with the bot. A failure is ignored, because
            # the bot may never need that module.
            with contextlib.suppress(Exception, SystemExit):
                __import__(statement.module, names, None, statement.names, statement.level)


class _ImportState:
    def __init__(self, path: list[str]) -> None:
        self.modules: dict[str, ModuleType | None] = {}
        self.path = path
        self.cwd = os.getcwd()  # noqa: PTH109 (as text, which is quick to compare)


class Scope(_ImportState, importlib.abc.MetaPathFinder):
    """A scope is the import state of a bot whose modules are in `folders` or on its import path.

    `saved` holds texts from an earlier load, which are run in place of their files.
    """

    def __init__(self, folders: Sequence[Path], saved: Mapping[Path, str]) -> None:
        path = _outside.path if _active else sys.path
        self._first_path = set(path)
        # Its folders come last, for child processes. `find_spec` gives them their true place.
        super().__init__([*path, *map(str, folders)])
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

    def _search_folders(self) -> list[Path]:
        """Orders folders as for a script: what the bot put first on the path, its own, the rest."""
        front = list(itertools.takewhile(lambda entry: entry not in self._first_path, sys.path))
        entries: list[str | Path] = [*front, *self._folders, *sys.path[len(front) :]]
        return [Path(os.path.abspath(entry)) for entry in entries]  # noqa: PTH100 (no links followed)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        top, stem = name.partition(".")[0], name.rpartition(".")[2]
        if top in _RESERVED_MODULES or (path is not None and top not in self.modules):
            return None
        namespace_folders = []  # packages with no `__init__.py`. Any real module takes precedence
        for place in self._search_folders() if path is None else map(Path, path):
            is_ours = path is not None or place in self._folders or not is_library_folder(place)
            if is_ours:
                for file in (place / stem / "__init__.py", place / f"{stem}.py"):
                    if self.has_file(file):
                        return self.spec_for(name, file)
                if self._has_modules_in(place / stem):
                    namespace_folders.append(str(place / stem))
            other = PathFinder.find_spec(stem, [str(place)])
            if other and (other.loader or not is_ours):  # a library, or an extension module
                return None
        return self.namespace_package(name, namespace_folders) if namespace_folders else None

    def spec_for(self, name: str, file: Path) -> ModuleSpec:
        self.modules[name] = None
        self.sources[file] = self.saved[file] if file in self.saved else read_source(file)
        loader = _SourceLoader(name, file, self.sources[file], self)
        spec = ModuleSpec(name, loader, origin=str(file))
        spec.has_location = True
        if file.name == "__init__.py":
            spec.submodule_search_locations = [str(file.parent)]
        return spec

    def namespace_package(self, name: str, folders: list[str]) -> ModuleSpec:
        """Returns the spec that imports folders with no `__init__.py` as the package `name`."""
        self.modules[name] = None
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = folders
        return spec


class NoScope(Scope):
    """This is for the user's own object, which must see the process's own modules as they are."""

    def enter(self) -> None:
        _switch_to(None)


_active: Scope | None = None
_outside = _ImportState([])
_is_watching = False
_cwd_may_differ = True  # whether the working folder may differ from the active scope's `cwd`
_last_scan: tuple[object, list[str]] = (None, [])


def _users_modules_outside() -> list[str]:
    """Names the user's modules outside any scope. A scan takes a millisecond, so it is reused."""
    global _last_scan
    if _last_scan[0] != (sys.modules, sys.path):
        modules = dict(sys.modules)
        users = (name for name, module in modules.items() if is_users_module(module))
        _last_scan = (modules, list(sys.path)), [x for x in users if x not in _RESERVED_MODULES]
    return _last_scan[1]


def _switch_to(scope: Scope | None) -> None:
    """Swaps the import state. It is all in one function, since it may run before every card."""
    global _active, _cwd_may_differ
    leaving, entering = _active or _outside, scope or _outside
    if leaving is entering:
        return
    finders, modules = sys.meta_path, sys.modules
    if scope and finders[0] is _active:
        finders[0] = scope
    else:
        _swap_finders(scope)
    _active, own = scope, leaving.modules
    for name in own:
        own[name] = modules.pop(name, None)
    for name, module in entering.modules.items():
        if module is not None:
            modules[name] = module
    leaving.path, sys.path = sys.path, entering.path
    if _cwd_may_differ or scope is None or leaving is _outside:
        leaving.cwd, _cwd_may_differ = os.getcwd(), not _is_watching  # noqa: PTH109
    if entering.cwd != leaving.cwd:
        os.chdir(entering.cwd)


def _swap_finders(scope: Scope | None) -> None:
    if _active is None:
        _outside.modules = dict.fromkeys(_users_modules_outside())
    else:
        sys.meta_path.remove(_active)
    if scope is not None:
        sys.meta_path.insert(0, scope)


def watch_working_folder() -> None:
    """Makes this process ask for its folder between two bots only after a call of `os.chdir`.

    Asking takes longer than a simple bot does. The watch cannot be ended, so it is for workers.
    """
    global _is_watching

    def on_audit_event(event: str, _: object) -> None:
        global _cwd_may_differ
        if event == "os.chdir":
            _cwd_may_differ = True

    if not _is_watching:
        sys.addaudithook(on_audit_event)
        _is_watching = True


def leave_scopes() -> None:
    """Restores the process's own modules, import path and working folder."""
    _switch_to(None)


class _Loads(threading.local):
    def __init__(self) -> None:
        self.stack: list[Scope] = []  # a bot may load another, with `find_strategy`


_loads = _Loads()


class LoadedFile(NamedTuple):
    """This is a load's result. `sources` has the text of each file run, by its `_stored_name`."""

    module: ModuleType
    scope: Scope
    sources: dict[str, str]


def _stored_name(file: Path, folder: Path) -> str:
    """Returns a file's path relative to the plugin's folder, or its portable path if outside."""
    is_inside = file.is_relative_to(folder)
    return file.relative_to(folder).as_posix() if is_inside else origins.portable(file)


def scope_for(path: Path, sources: Mapping[str, str]) -> Scope:
    """Returns a scope in which a file can import from its own folder, and its package by name."""
    saved = {located(name, path.parent): text for name, text in sources.items()}
    if _loads.stack and path in _loads.stack[-1].saved:
        saved = dict(_loads.stack[-1].saved)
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
    is_namespace = not scope.has_file(start)
    _run(scope.namespace_package(name, [str(top)]) if is_namespace else scope.spec_for(name, start))
    package = ".".join([name, *path.parent.relative_to(top).parts])
    module = importlib.import_module(package)
    if path.name == "__init__.py":
        return module
    name = f"{package}.{path.stem.replace('.', '_')}"
    return sys.modules.get(name) or _run(scope.spec_for(name, path))


def _name_for(stem: str) -> str:
    """Returns the name for a user's module: its own, unless that is taken, as for `random.py`."""
    is_loaded = stem in sys.modules and not is_users_module(sys.modules[stem])
    is_free = stem and "." not in stem and stem not in _RESERVED_MODULES and not is_loaded
    return stem if is_free else _FALLBACK_NAME


def _import_bundled(path: Path, scope: Scope) -> ModuleType:
    """Imports a bundled bot outside its scope, since it changes nothing.

    It imports only libraries, and bundled files of data whose names start with an underscore. The
    scope still reads those, so that a run saves them.
    """

    def import_for_bot(name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        if name.startswith("_") and scope.has_file(data := BUNDLED_FOLDER / f"{name}.py"):
            return _import_bundled(data, scope)
        return builtins.__import__(name, *arguments, **keywords)

    spec = scope.spec_for(_FALLBACK_NAME, path)
    module = importlib.util.module_from_spec(spec)
    vars(module)["__builtins__"] = vars(builtins) | {"__import__": import_for_bot}
    assert spec.loader is not None
    spec.loader.exec_module(module)
    return module


def load_file(path: Path, saved: Mapping[str, str] | None = None) -> LoadedFile:
    """Runs a file. Any `saved` sources, from an earlier load, are run in place of their files."""
    scope = scope_for(path, saved or {})
    # A file that cannot be read is bad input, not the bot's fault.
    text = scope.saved[path] if path in scope.saved else read_source(path)
    is_bundled = path.parent == BUNDLED_FOLDER
    _loads.stack.append(scope)
    try:
        with contextlib.nullcontext() if is_bundled else scope.entered():
            module = _import_bundled(path, scope) if is_bundled else _import_file(path, text, scope)
    except (Exception, SystemExit) as error:
        place, others = origins.error_place(error), ""
        if isinstance(error, ParameterError):
            place, others = origins.definition_place(error.definition), error.others
        failure = f"{origins.short_path(path)} failed to load: {origins.error_text(error)}"
        lines = [failure, f"  at {place.describe()}" if place else "", others]
        raise BotError("\n".join(filter(None, lines)), bot=path.stem) from None
    finally:
        _loads.stack.pop()
    if _loads.stack:
        _loads.stack[-1].sources |= scope.sources
    sources = {_stored_name(file, path.parent): text for file, text in scope.sources.items()}
    return LoadedFile(module, scope, sources)
