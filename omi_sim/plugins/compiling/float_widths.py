"""Finds where arrays of 32-bit and of 64-bit floats meet in a way that numba refuses."""

import ast
from collections.abc import Iterator

_ADVICE = "it mixes 32-bit and 64-bit floats. Give all its arrays one width: .astype(np.float64)"
_MAKERS = ("zeros", "ones", "empty")
_PRODUCTS = ("dot", "vdot")


def _stated(call: ast.Call) -> int | None:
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
            is_plain_maker = name in _MAKERS and len(arguments) + len(keywords) == 1
            return _stated(node) or (64 if is_plain_maker else _widest(arguments, known))
        case ast.BinOp(left, _, right):
            return _widest([left, right], known)
    return None


def _widest(nodes: list[ast.expr], known: dict[str, int]) -> int | None:
    return max(filter(None, (_width(each, known) for each in nodes)), default=None)


def mixed_widths(tree: ast.FunctionDef, outer: dict[str, object]) -> Iterator[tuple[ast.AST, str]]:
    """Yields each node that mixes the two widths, with advice.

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
            case ast.Call(ast.Attribute(_, name), [left, right]) if name in _PRODUCTS:
                operands = [_width(left, known), _width(right, known)]
            case ast.Assign([ast.Name(name)], value) if width := _width(value, known):
                if node not in tree.body:  # it is inside a branch or a loop
                    operands = [width, known.get(name)]
                known[name] = width
        if {32, 64} <= set(operands):
            yield node, _ADVICE
