"""Reads and runs one file of a user's Python."""

import ast
import builtins
import contextlib
import importlib.machinery
import importlib.util
import linecache
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, Protocol

from omi_sim.game.text_files import decode, read_bytes

MAX_BOT_FILE_BYTES = 20 << 20


def read_source(path: Path) -> str:
    """Returns a Python file's text.

    It is decoded as Python would, which honours a `coding` line. A file that Python would refuse is
    decoded like any other text file.
    """
    data = read_bytes(path, MAX_BOT_FILE_BYTES)
    with contextlib.suppress(SyntaxError, UnicodeError):
        if b"\0" not in data:
            return importlib.util.decode_source(data)
    return decode(data)


def remember_source(filename: str, text: str) -> None:
    """Makes tracebacks and debuggers show this text for the file, whatever is on disk."""
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


class Import(NamedTuple):
    """This describes an import statement. `level` is the number of its leading dots."""

    module: str
    names: tuple[str, ...] = ()
    level: int = 0


def imports_in(tree: ast.AST) -> Iterator[Import]:
    """Yields every import in a syntax tree."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield Import(node.module or "", tuple(alias.name for alias in node.names), node.level)


class _Scope(Protocol):
    def entered(self) -> contextlib.AbstractContextManager[None]: ...
    def find_spec(self, name: str) -> object: ...


class SourceLoader(importlib.machinery.SourceFileLoader):
    """This loader runs a given text as the module of a file."""

    def __init__(self, name: str, file: Path, text: str, scope: _Scope) -> None:
        super().__init__(name, str(file))
        self._text = text
        self._scope = scope

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return type(None), ()  # a module that is shipped whole leaves its loader here

    def _import_in_scope(self, *arguments: Any, **keywords: Any) -> ModuleType:
        with self._scope.entered():
            return builtins.__import__(*arguments, **keywords)

    def _late_imports(self, tree: ast.Module) -> list[Import]:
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
