"""Finds every line of a plugin that cannot be compiled for a well-known reason.

numba stops at its first error, so this reads the syntax tree. It only explains a failure, and never
refuses anything by itself.
"""

import ast
import dataclasses
import enum
import random
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import NamedTuple

from omi_sim.plugins.compiling.idioms import frozen_list
from omi_sim.plugins.compiling.loops import TEMPLATES
from omi_sim.plugins.compiling.syntax import outer_values, reached_from, tree_of
from omi_sim.plugins.origins import Place

TEXT_ONLY = "`{}` works only in uncompiled code. To print in one game, use `replay --python`"
_TEXT_HELPERS = {"card_text", "cards_text", "parse_card", "parse_cards", "parse_card_list"}
_FORMAT = 'it uses a format string. Give print its values one by one: print("p", p)'
_NESTED = (
    "it uses a dict that holds sets or lists. Use an array, such as np.zeros(6, np.int64). A set "
    "of cards or suits is an integer: voids[seat] |= 1 << suit"
)
_ARRAY_MAKERS = ("zeros", "ones", "empty")
_MIXED_WIDTHS = (
    "it mixes 32-bit and 64-bit floats. Give all its arrays one width: .astype(np.float64)"
)
_LIBRARIES = {
    "collections": "Count or collect in an array: np.zeros(52, np.int64)",
    "copy": "Lists and arrays have .copy()",
    "functools": "Write a plain function",
    "itertools": "Write the loops out",
    "operator": "Write a lambda",
    "statistics": "Use np.mean, np.median or np.std of an array",
}
_STATEMENTS: dict[type, str] = {
    ast.Global: "it assigns to a global. Use view.memory[i]",
    ast.Import: "it imports inside a function. Import at the top of the file",
    ast.ImportFrom: "it imports inside a function. Import at the top of the file",
    ast.ClassDef: "it defines a class. Define a NamedTuple at the top of the file",
    ast.With: "it has a `with` statement. Read files at the top of the file, into arrays",
    ast.NamedExpr: "it uses `:=`. Assign on a line of its own",
    ast.SetComp: (
        "it has a set comprehension. Use a list, or for cards an integer: cards |= only(card)"
    ),
}


class Problem(NamedTuple):
    """A problem says what is wrong on a line, and what to write instead."""

    place: Place
    advice: str


def _advice_for_class(name: str, kind: type) -> str | None:
    if issubclass(kind, tuple | enum.Enum | BaseException) or hasattr(kind, "class_type"):
        return None
    if dataclasses.is_dataclass(kind):
        return f"`{name}` is a dataclass. Make it a NamedTuple: class {name}(NamedTuple)"
    is_library = kind.__module__.partition(".")[0] in ("builtins", "numba", "numpy")
    return None if is_library else f"`{name}` is a class. Use a NamedTuple, and plain functions"


def _advice_for_value(name: str, value: object) -> str | None:
    """Returns advice if a global, or an attribute of a module, cannot be compiled."""
    home = str(getattr(value, "__module__", "")).lstrip("_")
    if home == "omi_sim.cards" and name in _TEXT_HELPERS:
        return TEXT_ONLY.format(name)
    if getattr(value, "__func__", None) is random.Random.choices:
        return f"random.{name} cannot be compiled. Use random.choice, or random_card(view, cards)"
    is_fine = name == "namedtuple" or (home == "operator" and not isinstance(value, type))
    if home in _LIBRARIES and callable(value) and not is_fine:
        return f"`{name}` from {home} cannot be compiled. {_LIBRARIES[home]}"
    if isinstance(value, type):
        return _advice_for_class(name, value)
    if dataclasses.is_dataclass(value):
        return _advice_for_class(type(value).__name__, type(value))
    if isinstance(value, dict):
        return f"`{name}` is a global dict. Use a NamedTuple, or a list with a place for each key"
    if isinstance(value, set | frozenset):
        return f"`{name}` is a global set. Use a tuple, or for cards an integer from parse_cards"
    if isinstance(value, list) and frozen_list(value) is None:
        return (
            f"the global list `{name}` must hold 1 to 1,000 numbers or rows of one length. Use "
            "np.array for more, and view.memory for what changes"
        )
    return None


def _is_collection(node: ast.expr) -> bool:
    is_call = isinstance(node, ast.Call) and ast.unparse(node.func) in ("set", "list")
    return is_call or isinstance(node, ast.Set | ast.SetComp | ast.List | ast.ListComp)


def _advice_for_syntax(node: ast.AST) -> str | None:
    match node:
        case ast.FormattedValue(_, conversion, spec) if spec or conversion >= 0:
            return _FORMAT
        case ast.BinOp(ast.Constant(str()), ast.Mod()) | ast.Attribute(ast.Constant(), "format"):
            return _FORMAT
        case ast.DictComp(_, value) | ast.Dict(_, [value, *_]) if _is_collection(value):
            return _NESTED
        case ast.Call(ast.Attribute(_, "setdefault"), [_, value]) if _is_collection(value):
            return _NESTED
        case ast.Starred(_, ast.Store()):
            return "it has a starred assignment. Index and slice: first, rest = cards[0], cards[1:]"
        case ast.Call(ast.Name("len"), [ast.Call(ast.Name("each"))]):
            return "`each` has no length. Use count(cards)"
        case ast.ExceptHandler(_, str()):
            return "it uses `except … as`. Test for the case before it can fail"
    return _STATEMENTS.get(type(node))


def _stated_width(call: ast.Call) -> int | None:
    """Returns the float width that a call's arguments name, 32 or 64, or else None."""
    texts = [ast.unparse(each) for each in (*call.args, *(x.value for x in call.keywords))]
    names = {text.strip("'").rpartition(".")[2] for text in texts}
    return 32 if "float32" in names else 64 if names & {"float64", "float"} else None


def _width(node: ast.AST, known: dict[str, int]) -> int | None:
    """Returns the float width of an expression, or None unless it is surely an array of floats."""
    match node:
        case ast.Name(name):
            return known.get(name)
        case ast.Attribute(value, "T"):
            return _width(value, known)
        case ast.Call(ast.Attribute(_, name), arguments, keywords):
            has_default_dtype = name in _ARRAY_MAKERS and len(arguments) + len(keywords) == 1
            return _stated_width(node) or (64 if has_default_dtype else _widest(arguments, known))
        case ast.BinOp(left, _, right):
            return _widest([left, right], known)
    return None


def _widest(nodes: list[ast.expr], known: dict[str, int]) -> int | None:
    return max(filter(None, (_width(each, known) for each in nodes)), default=None)


def _mixed_widths(tree: ast.FunctionDef, outer: dict[str, object]) -> Iterator[tuple[ast.AST, str]]:
    """Yields each node where 32-bit and 64-bit floats meet in a way that numba refuses.

    It finds matrix products, and variables whose width depends on a branch or a loop.
    """
    kinds = {name: str(getattr(value, "dtype", "")) for name, value in outer.items()}
    known = {name: int(kind[-2:]) for name, kind in kinds.items() if kind in ("float32", "float64")}
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Assign | ast.BinOp | ast.Call))
    for node in sorted(nodes, key=lambda x: (x.end_lineno, isinstance(x, ast.Assign))):
        operands: list[int | None] = []
        match node:
            case ast.BinOp(left, ast.MatMult(), right):
                operands = [_width(left, known), _width(right, known)]
            case ast.Call(ast.Attribute(_, name), [left, right]) if name in ("dot", "vdot"):
                operands = [_width(left, known), _width(right, known)]
            case ast.Assign([ast.Name(name)], value) if width := _width(value, known):
                if node not in tree.body:  # it is inside a branch or a loop
                    operands = [width, known.get(name)]
                known[name] = width
        if {32, 64} <= set(operands):
            yield node, _MIXED_WIDTHS


def _in_tree(
    tree: ast.FunctionDef, outer: dict[str, object]
) -> Iterator[tuple[ast.AST, str | None]]:
    nodes = list(ast.walk(tree))
    own = {x.arg for x in nodes if isinstance(x, ast.arg)}
    own |= {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    annotations = [x.annotation for x in nodes if isinstance(x, ast.AnnAssign)]
    skipped = {part for annotation in annotations for part in ast.walk(annotation)}
    for node in nodes:
        match node:
            case _ if node in skipped:
                continue
            case ast.Call(ast.Name(name), [ast.GeneratorExp() as taken, *_]) if name in TEMPLATES:
                skipped.add(taken)
            case ast.GeneratorExp():
                yield (
                    node,
                    "a generator in this place cannot be compiled. Write it as a list, in []",
                )
            case ast.Name(name) if name not in own:
                yield node, _advice_for_value(name, outer.get(name))
            case ast.Attribute(ast.Name(name), member) if isinstance(outer.get(name), ModuleType):
                yield node, _advice_for_value(member, getattr(outer[name], member, None))
            case _:
                yield node, _advice_for_syntax(node)
    yield from _mixed_widths(tree, outer)


def problems_in(start: FunctionType) -> list[Problem]:
    """Returns the problems in a plugin and its helpers, in the order of their lines."""
    problems = {
        Problem(Place(function.__code__.co_filename, getattr(node, "lineno", 0)), advice)
        for function in reached_from(start)
        if (tree := tree_of(function))
        for node, advice in _in_tree(tree, outer_values(function))
        if advice
    }
    return sorted(problems)


def listed(problems: list[Problem]) -> str:
    """Formats problems as text that shows each line once, with all that is wrong on it."""
    by_place: dict[Place, list[str]] = {}
    for place, advice in sorted(problems):
        by_place.setdefault(place, []).append(f"    - {advice}.")
    return "\n".join(f"  at {x.describe()}\n" + "\n".join(lines) for x, lines in by_place.items())
