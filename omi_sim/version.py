"""Identifies this copy of omi-sim: its version, and hashes of its source."""

import functools
import hashlib
import os
import platform
import re
from collections.abc import Iterable
from pathlib import Path

__version__ = "0.1.0"

_PACKAGE = Path(__file__).parent
_TOP_LEVEL_IMPORT = re.compile(r"^from (omi_sim[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def versions() -> dict[str, str]:
    """Returns the versions of everything that plays the games."""
    from importlib import metadata  # which is slow to import

    libraries = {name: metadata.version(name) for name in ("numba", "numpy")}
    return {"omi-sim": __version__, "python": platform.python_version(), **libraries}


def last_edit() -> float:
    """Returns the time at which any of the package's modules last changed on disk."""
    files: list[str] = []
    for folder, subfolders, names in os.walk(_PACKAGE):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        files += (f"{folder}/{name}" for name in names if name.endswith(".py"))
    return max(map(os.path.getmtime, files))


@functools.cache
def _sources() -> dict[str, str]:
    """Reads every module of the package at once, so that a later edit cannot change a hash."""
    return {
        name: file.read_text(encoding="utf-8")
        for file in _PACKAGE.rglob("*.py")
        for name in [".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts)]
        if not name.startswith("omi_sim.bundled.")  # which only a wheel has
    }


@functools.cache
def _imported_by(module: str) -> set[str]:
    imported = set()
    for origin, names in _TOP_LEVEL_IMPORT.findall(_sources()[module]):
        imported |= {origin, *(f"{origin}.{name}" for name in re.findall(r"\w+", names))}
    return imported & _sources().keys()


def modules_behind(*modules: str) -> set[str]:
    """Returns these modules of omi-sim, and all that they import at top level, directly or not."""
    found, new = set[str](), set(modules) & _sources().keys()
    while new:
        found |= new
        new = set().union(*map(_imported_by, new)) - found
    return found


def digest_of(modules: Iterable[str]) -> str:
    """Returns a hash of these modules' own source, without what they import."""
    return hashlib.sha256("".join(_sources()[x] for x in sorted(modules)).encode()).hexdigest()


@functools.cache
def source_digest(*modules: str) -> str:
    """Returns a hash of all the source that code in these modules can reach.

    Compiled code and trained players are cached under it, so they survive edits elsewhere.
    """
    return digest_of(modules_behind(*modules))


@functools.cache
def package_digest() -> str:
    """Returns a hash of the whole package, which is the same for a checkout and its wheel."""
    return digest_of(_sources())
