"""Finds the syntax tree of a user's function, and the other functions that it reaches."""

import __future__

import ast
import bisect
import contextlib
import dis
import functools
import linecache
import pickle
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

from omi_sim.errors import InputError
from omi_sim.plugins.loading import read_source
from omi_sim.plugins.origins import is_library_file, is_users_module

# A notebook compiles each statement separately, which changes how a module's functions are called.
_PADDING = {"PUSH_NULL", "EXTENDED_ARG", "NOP"}


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yields a code object and all that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def compile_like(tree: ast.FunctionDef, like: CodeType) -> CodeType:
    """Compiles a function's tree, with the name, the file and the free variables of `like`."""
    module = ast.parse(f"def outer({', '.join(like.co_freevars)}): pass")
    module.body[0].body = [tree]  # type: ignore[attr-defined]
    flags = like.co_flags & __future__.annotations.compiler_flag
    whole = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, True)
    outer = next(each for each in whole.co_consts if isinstance(each, CodeType))
    own = next(each for each in outer.co_consts if isinstance(each, CodeType))
    return own.replace(co_name=like.co_name, co_qualname=like.co_qualname)


def _instructions(code: CodeType) -> Iterator[tuple[str, object]]:
    """Yields the code's instructions, without what depends on how its module was compiled."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _PADDING]
    offsets = [step.offset for step in steps]
    for step in steps:
        operand = step.argval
        if step.opcode in dis.hasjrel:
            operand = bisect.bisect_left(offsets, operand)
        name = step.opname.replace("LOAD_METHOD", "LOAD_ATTR")
        yield name, None if isinstance(operand, CodeType) else operand


@functools.lru_cache(512)
def _bytecode(outer: CodeType) -> list[tuple[str, object]]:
    return [step for code in code_objects(outer) for step in _instructions(code)]


@functools.lru_cache(64)
def _functions_in(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return []
    return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _plain_def(node: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef:
    """Copies a function or a lambda as a `def` with no decorators, defaults or annotations."""
    node = pickle.loads(pickle.dumps(node))  # several times faster than `deepcopy`
    (tree,) = ast.parse("def _omi_function(): pass").body  # a name that it cannot use
    assert isinstance(tree, ast.FunctionDef)
    tree.args = node.args
    if isinstance(node, ast.Lambda):
        tree.body = [ast.copy_location(ast.Return(node.body), node)]
    else:
        tree.body = node.body
    tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    for argument in ast.walk(tree.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return ast.copy_location(tree, node)


def _possible_sources(function: FunctionType) -> Iterator[str]:
    """Yields the texts in which a function may have been written, the likeliest first."""
    yield "".join(linecache.getlines(function.__code__.co_filename))
    # IPython's autoreload swaps in edited code, and leaves the old text in `linecache`.
    with contextlib.suppress(InputError):
        yield read_source(Path(function.__globals__.get("__file__") or ""))
    # The body of a cell magic, such as %%time, is a string in IPython's history.
    for cell in reversed(function.__globals__.get("_ih", ())):
        if cell.startswith("get_ipython().run_cell_magic("):
            yield ast.literal_eval(cell.partition("run_cell_magic")[2])[-1]


def _with_private_names(tree: ast.FunctionDef, code: CodeType) -> ast.FunctionDef:
    """Renames `_name` as marimo has done in the code, where it is private to its cell."""
    for name in (x for each in code_objects(code) for x in each.co_names if x.startswith("_cell_")):
        for node in ast.walk(tree):
            if isinstance(node, ast.Name) and re.fullmatch(f"_cell_[^_]+{node.id}", name):
                node.id = name
    return tree


def find_source(function: FunctionType) -> str | None:
    """Returns the text that defines a function, or None if that is gone or changed.

    A text counts only if it compiles to the function's own instructions.
    """
    return next((x for x in _possible_sources(function) if _node_of(function.__code__, x)), None)


@functools.lru_cache(512)
def _node_of(code: CodeType, source: str) -> ast.FunctionDef | ast.Lambda | None:
    for node in sorted(_functions_in(source), key=lambda x: abs(x.lineno - code.co_firstlineno)):
        if code.co_name.endswith(getattr(node, "name", "<lambda>")):
            with contextlib.suppress(SyntaxError):  # such as a namesake's `nonlocal`
                candidate = compile_like(_with_private_names(_plain_def(node), code), code)
                if _bytecode(candidate) == _bytecode(code):
                    return node
    return None


def tree_in(source: str | None, code: CodeType) -> ast.FunctionDef | None:
    """Returns a new tree of the function that has this code, if the text defines it."""
    node = _node_of(code, source) if source else None
    return _with_private_names(_plain_def(node), code) if node else None


def tree_of(function: FunctionType) -> ast.FunctionDef | None:
    return tree_in(find_source(function), function.__code__)


def outer_values(function: FunctionType) -> dict[str, object]:
    """Returns the values of a function's global and free variables, by name."""
    values = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # it is not assigned yet
            values[name] = cell.cell_contents
    return values


def _values_named_in(function: FunctionType) -> list[object]:
    """Returns the globals and free variables that a function uses, also from the user's modules."""
    names = [x for code in code_objects(function.__code__) for x in code.co_names]
    outer = outer_values(function)
    values = [outer.get(name) for name in (*names, *function.__code__.co_freevars)]
    modules = [x for x in values if isinstance(x, ModuleType) and is_users_module(x)]
    return [*values, *(vars(module).get(name) for module in modules for name in names)]


def reached_from(start: FunctionType) -> list[FunctionType]:
    """Returns `start` and all of the user's functions that it refers to, directly or not."""
    found = [start]
    for function in found:
        for value in _values_named_in(function):
            if not isinstance(value, FunctionType) or value in found:
                continue
            if not is_library_file(value.__code__.co_filename):
                found.append(value)
    return found


def _may_give_numpy(value: object) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_may_give_numpy, value))
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    homes = str(home), type(value).__module__
    return any(x.startswith(("numpy", "numba", "omi_sim.observation")) for x in homes)


def uses_numpy(start: FunctionType, array_methods: set[str]) -> bool:
    """Tells whether a plugin may meet NumPy's numbers, which in places differ from Python's."""
    return any(
        _may_give_numpy([*_values_named_in(function), function.__defaults__])
        or any(op == "LOAD_ATTR" and x in array_methods for op, x in _bytecode(function.__code__))
        for function in reached_from(start)
    )
