"""Tells from an uncompiled bot's source what it can reach of the state that bots share.

Swapping that state before each card takes longer than a simple bot does. A bot whose files import
only harmless libraries cannot notice the swap, and so does without it. This is no sandbox: the bot
that gets round it only makes its own play depend on the others'.
"""

import ast
import functools
from collections.abc import Collection, Iterable
from typing import NamedTuple

from omi_sim.plugins.loading import imports_in

# These open no file, look up no module while a bot plays, and draw no random number.
_HARMLESS = {
    *("__future__", "abc", "array", "bisect", "collections", "copy", "dataclasses", "enum"),
    *("fractions", "functools", "heapq", "itertools", "math", "omi_sim", "operator", "time"),
    "typing",
}
# These lead to other code or to files.
_ESCAPING_NAMES = {
    *("__builtins__", "__globals__", "__import__", "breakpoint", "eval", "exec", "open"),
    *("find_strategy", "get_type_hints", "load", "load_bot", "samples", "vector_env"),
}


class Reach(NamedTuple):
    """This says whether a bot may use its scope, and whether it may use the global generators."""

    scope: bool = True
    generators: bool = True


@functools.lru_cache(1024)
def _imports_and_names(text: str) -> tuple[set[str], set[str]]:
    tree, names = ast.parse(text), set()
    imports = {each.module.partition(".")[0] for each in imports_in(tree) if not each.level}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name | ast.Attribute | ast.alias):
            names |= {getattr(node, field, "") for field in ("id", "attr", "name")}
    return imports, names


def reach_of(texts: Iterable[str], own_modules: Collection[str]) -> Reach:
    """Returns the reach of a bot, given the texts of all its files and the names of its modules."""
    libraries: set[str] = set()
    for text in texts:
        imports, names = _imports_and_names(text)
        if names & _ESCAPING_NAMES:
            return Reach()
        libraries |= imports - _HARMLESS - set(own_modules)
    return Reach(scope=bool(libraries - {"random"}), generators=bool(libraries))
