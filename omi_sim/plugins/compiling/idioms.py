"""Rewrites everyday Python that numba lacks, or gets wrong in ties, into plain loops.

Each use of `min`, `max`, `sorted` or a generator becomes a small function, defined just before its
statement and called in its place. numba inlines that. It evaluates all that Python would, in the
same order, and no more.
"""

import ast
import itertools
import numbers
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

from omi_sim.plugins.compiling.syntax import code_objects, compiled, outer_values, tree_of

_LONGEST_TUPLE = 1000  # numba's limit

# For each function: what comes before its loop, in it, and after it. In the loop, `_item` is the
# item and KEY is its key. `_extra` is the default, the start or whether to reverse.
# `_present` is `native.calls.present`.
_BEST = """
_key = KEY
if not _found or _key {} _present(_best_key):
    _best, _best_key, _found = _item, _key, True
"""
_NO_BEST = "_best, _best_key, _found = None, None, False"
_THE_BEST = "if _found: return _present(_best)\nNONE"
_IN_ORDER = """
_order = list(range(len(_keys)))
for _next in range(1, len(_keys)):
    _place = _next
    while _place:
        _earlier, _later = _keys[_order[_place - 1]], _keys[_next]
        if not (_earlier < _later if _extra else _later < _earlier):
            break
        _order[_place] = _order[_place - 1]
        _place -= 1
    _order[_place] = _next
return [_items[_index] for _index in _order]
"""
_LOOPS = {
    "min": (_NO_BEST, _BEST.format("<"), _THE_BEST),
    "max": (_NO_BEST, _BEST.format(">"), _THE_BEST),
    "sorted": ("_items, _keys = [], []", "_items.append(_item)\n_keys.append(KEY)", _IN_ORDER),
    "list": ("_items = []", "_items.append(_item)", "return _items"),
    "sum": ("_total = _extra", "_total = _total + _item", "return _total"),
    "any": ("", "if _item: return True", "return False"),
    "all": ("", "if not _item: return False", "return True"),
    "next": ("", "return _item", "NONE"),
}
TAKE_GENERATORS = frozenset(_LOOPS)
# The name of each one's second argument, and its value if it is left out.
_EXTRAS = {"sum": ("start", 0), "sorted": ("reverse", False)}
_WHEN_EMPTY = {"next": "raise StopIteration"} | {
    name: f"raise ValueError('{name}() of nothing')" for name in ("min", "max")
}


def _at(place: ast.AST, source: str) -> list[ast.stmt]:
    """Statements whose errors name the user's line."""
    statements = ast.parse(source).body
    for node in itertools.chain.from_iterable(map(ast.walk, statements)):
        ast.copy_location(node, place)
    return statements


def _indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for text in lines for line in text.splitlines()]


def _loop_over(items: ast.expr, body: list[str]) -> tuple[ast.expr, list[str]]:
    """What to pass as `_source`, and the lines that run `body` for each `_item`."""
    if not isinstance(items, ast.GeneratorExp):
        return items, ["for _item in _source:", *_indented(body)]
    lines = [f"_item = ({ast.unparse(items.elt)})", *body]
    for clause in reversed(items.generators):
        for condition in reversed(clause.ifs):
            lines = [f"if ({ast.unparse(condition)}):", *_indented(lines)]
        source = "_source" if clause is items.generators[0] else f"({ast.unparse(clause.iter)})"
        lines = [f"for {ast.unparse(clause.target)} in {source}:", *_indented(lines)]
    return items.generators[0].iter, lines


def _key_of_item(key: ast.expr | None) -> str:
    text = ast.unparse(key) if key else "None"
    return "_item" if text == "None" else f"({text})(_item)"


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Lambda):
        return [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    targets = (ast.walk(clause.target) for clause in getattr(node, "generators", ()))
    return [x.id for x in itertools.chain.from_iterable(targets) if isinstance(x, ast.Name)]


class _Rewriter(ast.NodeTransformer):
    """Of one function. `shadowed` are the names that are not Python's own there."""

    def __init__(self, shadowed: set[str]) -> None:
        self.loops = 0
        self._shadowed = shadowed
        self._hoisted: list[ast.stmt] = []
        self._inner_names: list[str] = []  # of the lambdas and comprehensions that we are in

    def visit(self, node: ast.AST) -> ast.AST | list[ast.stmt]:
        if not isinstance(node, ast.stmt):
            return super().visit(node)  # type: ignore[no-any-return]
        outer, self._hoisted, self._inner_names = (self._hoisted, self._inner_names), [], []
        statement = super().visit(node)
        statements = [*self._hoisted, statement]
        self._hoisted, self._inner_names = outer
        return statements

    def _in_own_scope(self, node: ast.Lambda | ast.ListComp | ast.DictComp) -> ast.AST:
        outer = self._inner_names
        if isinstance(node, ast.Lambda):
            self._inner_names = outer + _bound_by(node)
            node.body = self._expression(node.body)
        else:
            for clause in node.generators:
                clause.iter = self._expression(clause.iter)
                self._inner_names = self._inner_names + _bound_by(ast.ListComp(node, [clause]))
                clause.ifs = list(map(self._expression, clause.ifs))
            for field in {"elt", "key", "value"} & set(node._fields):
                setattr(node, field, self._expression(getattr(node, field)))
        self._inner_names = outer
        return node

    visit_Lambda = visit_ListComp = visit_DictComp = _in_own_scope  # noqa: N815

    def _expression(self, node: ast.expr) -> ast.expr:
        return super().visit(node)  # type: ignore[no-any-return]

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(name), "sort"), [], [_, *_] as keywords):
                call = ast.Call(ast.Name("sorted"), [ast.Name(name)], keywords)
                if "sorted" not in self._shadowed and {x.arg for x in keywords} <= {
                    "key",
                    "reverse",
                }:
                    return self.generic_visit(_at(node, f"{name}[:] = {ast.unparse(call)}")[0])
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        arguments = self._arguments(name, node) if name in _LOOPS.keys() - self._shadowed else None
        return (
            self.generic_visit(node) if arguments is None else self._as_loop(name, node, *arguments)
        )

    def _arguments(
        self, name: str, call: ast.Call
    ) -> tuple[ast.expr, ast.expr | None, ast.expr | None] | None:
        """Its items, key and extra; or None if numba had better have the call as it is."""
        given = {keyword.arg: keyword.value for keyword in call.keywords}
        has_keys = name in ("min", "max", "sorted")
        key = given.pop("key", None) if has_keys else None
        extra_name, usual = _EXTRAS.get(name, ("default", None))
        extra = given.pop(extra_name, None)
        if given or not call.args or any(isinstance(each, ast.Starred) for each in call.args):
            return None
        items, *more = call.args
        if more and has_keys:
            return (ast.Tuple(call.args, ast.Load()), key, None) if key else None
        is_each = isinstance(items, ast.Call) and ast.unparse(items.func).endswith("each")
        if not (call.keywords or isinstance(items, ast.GeneratorExp) or is_each):
            return None
        extra = more[0] if more else extra
        return items, key, ast.Constant(usual) if extra is None and usual is not None else extra

    def _as_loop(
        self,
        name: str,
        call: ast.Call,
        items: ast.expr,
        key: ast.expr | None,
        extra: ast.expr | None,
    ) -> ast.expr:
        before, each, after = _LOOPS[name]
        if key and isinstance(items, ast.GeneratorExp):  # whose variables the key must not see
            items = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
        ending = after.replace("NONE", "return _extra" if extra else _WHEN_EMPTY.get(name, ""))
        source, loop = _loop_over(items, [each.replace("KEY", _key_of_item(key))])
        passed = {"_source": source} | ({"_extra": extra} if extra else {})
        own = set(_bound_by(items)) if isinstance(items, ast.GeneratorExp) else set()
        passed |= {x: ast.Name(x, ast.Load()) for x in self._inner_names if x not in own}
        self.loops += 1
        function = f"_{name}_{self.loops}"
        body = _indented([before, *loop, ending])
        (definition,) = _at(call, "\n".join([f"def {function}({', '.join(passed)}):", *body]))
        arguments = list(map(self._expression, passed.values()))
        self._hoisted += self.visit(definition)  # type: ignore[arg-type]
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), arguments, []), call)


def _local_names(code: CodeType) -> Iterator[str]:
    for each in code_objects(code):
        yield from (*each.co_varnames, *each.co_cellvars)


def frozen_list(values: list[Any]) -> tuple[Any, ...] | None:
    """A global list of numbers, or of such lists, as a tuple whose numbers have one type."""

    def leaves(value: object) -> list[object]:
        return [x for each in value for x in leaves(each)] if isinstance(value, list) else [value]

    def frozen(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(frozen, value))
        return value if isinstance(value, tuple) else kind(value)

    items = leaves(values)
    is_plain = all(isinstance(each, numbers.Real | tuple) for each in items)
    if not (items and is_plain and len(values) <= _LONGEST_TUPLE):
        return None
    is_whole = all(isinstance(each, numbers.Integral | tuple) for each in items)
    kind = bool if all(type(each) is bool for each in items) else int if is_whole else float
    return tuple(map(frozen, values))


def everyday_code(function: FunctionType) -> CodeType:
    """Its code, with any such idioms rewritten."""
    code = function.__code__
    names = {name for each in code_objects(code) for name in each.co_names}
    if not names & {*_LOOPS, "sort"} or (tree := tree_of(function)) is None:
        return code
    rewriter = _Rewriter({*outer_values(function), *_local_names(code)})
    rewriter.generic_visit(tree)
    return compiled(tree, code) if rewriter.loops else code
