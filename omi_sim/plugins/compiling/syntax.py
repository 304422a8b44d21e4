"""Finds the syntax tree of a user's function, and the other functions that it reaches."""

import __future__

import ast
import bisect
import copy
import dis
import functools
import linecache
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

from omi_sim.plugins.origins import is_library_file, is_users_module

# A notebook compiles each statement separately, which changes how a module's functions are called.
_PADDING = {"PUSH_NULL", "EXTENDED_ARG", "NOP"}


def code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yields a code object and all that are nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_objects(constant)


def compiled(tree: ast.FunctionDef, like: CodeType) -> CodeType:
    """Compiles a function's tree, with the name, the file and the free variables of `like`."""
    module = ast.parse(f"def outer({', '.join(like.co_freevars)}): pass")
    module.body[0].body = [tree]  # type: ignore[attr-defined]
    flags = like.co_flags & __future__.annotations.compiler_flag
    whole = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, True)
    outer = next(each for each in whole.co_consts if isinstance(each, CodeType))
    own = next(each for each in outer.co_consts if isinstance(each, CodeType))
    return own.replace(co_name=like.co_name, co_qualname=like.co_qualname)


def _steps(code: CodeType) -> Iterator[tuple[str, object]]:
    """Yields the code's instructions, without what depends on how its module was compiled."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _PADDING]
    offsets = [step.offset for step in steps]
    for step in steps:
        operand = step.argval
        if step.opcode in dis.hasjrel:
            operand = bisect.bisect_left(offsets, operand)
        name = step.opname.replace("LOAD_METHOD", "LOAD_ATTR")
        yield name, None if isinstance(operand, CodeType) else operand


def _shape(outer: CodeType) -> list[tuple[str, object]]:
    return [step for code in code_objects(outer) for step in _steps(code)]


@functools.lru_cache(64)
def _functions_in(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        nodes = ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return []
    return [node for node in nodes if isinstance(node, ast.FunctionDef | ast.Lambda)]


def _bare(node: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef:
    """Copies a function or a lambda as a `def` with no decorators, defaults or annotations."""
    node = copy.deepcopy(node)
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


def tree_of(function: FunctionType) -> ast.FunctionDef | None:
    """Returns a function's syntax tree, or None if its source is missing or has changed."""
    code = function.__code__
    for node in _functions_in("".join(linecache.getlines(code.co_filename))):
        start = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        if start == code.co_firstlineno:
            tree = _bare(node)
            if _shape(compiled(tree, code)) == _shape(code):
                return tree
    return None


def outer_values(function: FunctionType) -> dict[str, object]:
    """Returns the values of a function's global and free variables, by name."""
    values = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            values[name] = cell.cell_contents
        except ValueError:  # it is not assigned yet
            continue
    return values


def reached_from(start: FunctionType) -> list[FunctionType]:
    """Returns `start` and all of the user's functions that it refers to, directly or not."""
    found = [start]
    for function in found:
        names = [x for code in code_objects(function.__code__) for x in code.co_names]
        outer = outer_values(function)
        values = [outer.get(name) for name in (*names, *function.__code__.co_freevars)]
        modules = [x for x in values if isinstance(x, ModuleType) and is_users_module(x)]
        for value in (*values, *(vars(module).get(x) for module in modules for x in names)):
            if not isinstance(value, FunctionType) or value in found:
                continue
            if not is_library_file(value.__code__.co_filename):
                found.append(value)
    return found
