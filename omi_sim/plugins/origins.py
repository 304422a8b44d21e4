"""Tells a user's own code from libraries, and says where in it something happened."""

import functools
import linecache
import os
import site
import sys
import sysconfig
import traceback
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from omi_sim.errors import one_line

PACKAGE_FOLDER = Path(__file__).resolve().parents[1]
# A wheel carries the bundled bots inside the package; a checkout has them beside it.
BUNDLED_FOLDER = PACKAGE_FOLDER / "bundled"
if not BUNDLED_FOLDER.is_dir():
    BUNDLED_FOLDER = PACKAGE_FOLDER.parent / "strategies"
_BUNDLED_PREFIX = "bundled:"


def portable(path: Path) -> str:
    """Returns a path as text to store. A bundled bot's has no folder, since installs differ."""
    return _BUNDLED_PREFIX + path.name if path.parent == BUNDLED_FOLDER else str(path)


def located(stored: str, folder: Path = Path()) -> Path:
    """Returns the path for text from `portable`. A relative path starts from `folder`."""
    if stored.startswith(_BUNDLED_PREFIX):
        return BUNDLED_FOLDER / stored.removeprefix(_BUNDLED_PREFIX)
    path = folder / stored
    # On Windows, a path that was saved elsewhere has a root and no drive. Imports would add one.
    return path.absolute() if path.root else path


@functools.cache
def _library_folders() -> tuple[str, ...]:
    paths = sysconfig.get_paths()
    folders = [paths[name] for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [*site.getsitepackages(), site.getusersitepackages(), str(PACKAGE_FOLDER)]
    return tuple(folder + os.sep for folder in {*folders, *map(os.path.realpath, folders)})


@functools.cache
def _holds_distributions(folder: str) -> bool:
    """Returns whether packages are installed in a folder, such as any on PYTHONPATH."""
    try:
        return any(name.endswith(".dist-info") for name in os.listdir(folder))  # noqa: PTH208
    except (OSError, ValueError):
        return False


def is_library_folder(folder: Path) -> bool:
    """Returns whether a folder on the import path is Python's own, or holds installed packages."""
    return f"{folder}{os.sep}".startswith(_library_folders()) or _holds_distributions(str(folder))


def is_library_file(filename: str) -> bool:
    """Returns whether the file belongs to Python, an installed package or omi-sim."""
    if filename.startswith(f"{BUNDLED_FOLDER}{os.sep}"):
        return False
    return filename.startswith((*_library_folders(), "<frozen")) or any(
        filename.startswith(entry + os.sep) and _holds_distributions(entry)
        for entry in sys.path
        if entry and isinstance(entry, str)
    )


def is_users_module(module: object) -> bool:
    """Returns whether this is a module of Python source outside every library."""
    filename = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(filename, str) and filename.endswith(".py") and not is_library_file(filename)


class Place(NamedTuple):
    """A place is a line of a plugin's source."""

    file: str
    line: int

    def describe(self) -> str:
        """Returns the file and line, with that line's text below if it is known."""
        text = linecache.getline(self.file, self.line).strip()
        return f"{short_path(self.file)}, line {self.line}" + (f"\n    {text}" if text else "")


def short_path(path: str | Path) -> str:
    """Returns the path relative to the current folder if it is inside that, or else unchanged."""
    try:
        return str(Path(path).relative_to(Path.cwd()))
    except (ValueError, OSError):
        return str(path)


def definition_place(definition: object) -> Place | None:
    """Returns the `def` line of a function, or of the method through which a class plays."""
    if isinstance(definition, type):
        definition = getattr(definition, "play", definition.__call__)
    code = getattr(definition, "__code__", None)
    if code is None:
        return None
    lines = linecache.getlines(code.co_filename)[code.co_firstlineno - 1 :]
    decorators = next((n for n, text in enumerate(lines) if text.lstrip().startswith("def ")), 0)
    return Place(code.co_filename, code.co_firstlineno + decorators)


def error_place(error: BaseException) -> Place | None:
    """Returns the deepest line of a bot's own code that an exception passed through."""
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        return Place(error.filename, error.lineno)
    frames = traceback.walk_tb(error.__traceback__)
    places = [Place(frame.f_code.co_filename, line) for frame, line in frames]
    own = [place for place in places if not is_library_file(place.file)]
    # An installed bot is in a library folder itself.
    outside = [place for place in places if not Path(place.file).is_relative_to(PACKAGE_FOLDER)]
    own = own or outside[:1]
    return own[-1] if own else None


def error_text(error: BaseException) -> str:
    """Returns an exception's type and message, on one line."""
    message = error.msg if isinstance(error, SyntaxError) else one_line(str, error)
    return type(error).__name__ + (f": {message[:300]}" if message else "")
