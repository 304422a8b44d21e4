"""Rewrites everyday Python that numba lacks, or gets wrong in ties, into plain loops.

Each use of `min`, `max`, `sorted` or a generator becomes a small function, defined just before its
statement and called in its place. numba inlines that. It evaluates all that Python would, in the
same order, and no more.
"""

import ast
import functools
import itertools
import numbers
import sys
from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import Any, NamedTuple, cast

from omi_sim.plugins.compiling.syntax import (
    code_objects,
    compile_like,
    find_source,
    outer_values,
    tree_in,
)

# In these templates, `$` becomes `PREFIX`, so that no name clashes with a user's. `$extra` is
# the `default`, `start` or `reverse` argument, and `$present` is `native.calls.present`.
PREFIX = "_omi_"
# Both variables are assigned on either path, so that the compiler needs no branch to choose.
_BEST = """
$key = $key_of($item)
if $found:
    $is_better = $key {} $present($best_key)
    $best = $item if $is_better else $best
    $best_key = $key if $is_better else $present($best_key)
else:
    $best, $best_key, $found = $item, $key, True
"""
_NO_BEST = "$best, $best_key, $found = None, None, False"
_THE_BEST = "if $found: return $present($best)\n$none"
_KEYS = "$items, $keys = [], []", "$items.append($item)\n$keys.append($key_of($item))"
_IN_ORDER = """
$order = list(range(len($keys)))
for $next in range(1, len($keys)):
    $place = $next
    while $place:
        $earlier, $later = $keys[$order[$place - 1]], $keys[$next]
        if not ($earlier < $later if $extra else $later < $earlier):
            break
        $order[$place] = $order[$place - 1]
        $place -= 1
    $order[$place] = $next
$sorted = [$items[$index] for $index in $order]
"""
_COMPENSATED_STEP = """
$before, $total = $total, $total + $item
$added = $total - $before
$lost = $lost + (($before - ($total - $added)) + ($item - $added))
"""
_COMPENSATED_TOTAL = "return $total + $lost if $lost - $lost == 0 else $total"
# This walks backwards through a list as Python does, seeing any changes that the loop makes to it.
_BACKWARDS = """
$list{0} = $indexable($list{0})
$place{0} = len($list{0})
while 0 < $place{0} <= len($list{0}):
    $place{0} -= 1
    $target = $list{0}[$place{0}]
""".replace("$", PREFIX)
# Each template has the code before the loop, inside it, and after it.
TEMPLATES = {
    "min": (_NO_BEST, _BEST.format("<"), _THE_BEST),
    "max": (_NO_BEST, _BEST.format(">"), _THE_BEST),
    "sorted": (*_KEYS, _IN_ORDER + "return $sorted"),
    ".sort": (*_KEYS, _IN_ORDER + "$source[:] = $sorted"),
    # This returns a copy. Otherwise numba tries to size in advance any array made from the list.
    "list": ("$items = []", "$items.append($item)", "return $items[:]"),
    "reversed": ("$items = []", "$items.append($item)", "return $items[::-1]"),
    "sum": ("$total = $extra", "$total = $total + $item", "return $total"),
    # From Python 3.12, `sum` adds back what rounding has lost. That is always 0 for integers.
    "compensated sum": ("$total, $lost = $extra, 0", _COMPENSATED_STEP, _COMPENSATED_TOTAL),
    "any": ("", "if $item: return True", "return False"),
    "all": ("", "if not $item: return False", "return True"),
    "next": ("", "return $item", "$none"),
}
_LONGEST_TUPLE = 1000  # numba's limit
_TAKE_KEYS = ("min", "max", "sorted", ".sort")
# The name and default of each function's optional argument. For the others, its name is `default`.
_EXTRAS = {"sum": ("start", 0), "sorted": ("reverse", False), ".sort": ("reverse", False)}


class Rewrite(NamedTuple):
    """This describes one call that is to be replaced. `name` is its key in TEMPLATES."""

    name: str
    items: ast.expr
    key: ast.expr | None = None
    extra: ast.expr | None = None

    @property
    def arguments(self) -> dict[str, ast.expr]:
        """Returns the expressions that the caller evaluates and passes in, by parameter name.

        For a generator, that is only the iterable of its first `for`, as in Python.
        """
        items = self.items
        source = items.generators[0].iter if isinstance(items, ast.GeneratorExp) else items
        return {f"{PREFIX}source": source} | ({f"{PREFIX}extra": self.extra} if self.extra else {})

    def _expand(self, template: str) -> str:
        failure = f"ValueError('{self.name}() of an empty sequence')"
        if self.name == "next":
            failure = "StopIteration"
        template = template.replace("$none", "return $extra" if self.extra else f"raise {failure}")
        if self.key is None:
            template = template.replace("$key_of($item)", "$item")
        return template.replace("$", PREFIX)

    def _loop(self, body: str) -> list[str]:
        items, lines = self.items, body.splitlines()
        if not isinstance(items, ast.GeneratorExp):
            return [f"for {PREFIX}item in {PREFIX}source:", *_indented(lines)]
        lines.insert(0, f"{PREFIX}item = ({ast.unparse(items.elt)})")
        for clause in reversed(items.generators):
            for condition in reversed(clause.ifs):
                lines = [f"if ({ast.unparse(condition)}):", *_indented(lines)]
            is_first = clause is items.generators[0]
            source = f"{PREFIX}source" if is_first else f"({ast.unparse(clause.iter)})"
            lines = [f"for {ast.unparse(clause.target)} in {source}:", *_indented(lines)]
        return lines

    def definition(self, function: str, parameters: Iterable[str]) -> str:
        """Returns the source of a function that does what the call would do."""
        before, each, after = map(self._expand, TEMPLATES[self.name])
        key = [f"{PREFIX}key_of = ({ast.unparse(self.key)})"] if self.key else []
        body = [*key, before, *self._loop(each), *after.splitlines()]
        return "\n".join([f"def {function}({', '.join(parameters)}):", *_indented(body)])


def _indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]


def _names_in(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


_LOOPS = ("each", "each_call", "each_move")


def _is_each(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in _LOOPS


def _has_walrus(node: ast.AST) -> bool:
    """Tells whether a generator sets an outer variable with `:=`, which our loops cannot do."""
    return isinstance(node, ast.GeneratorExp) and any(
        isinstance(x, ast.NamedExpr) for x in ast.walk(node)
    )


def _rewrite_for(
    name: str, arguments: list[ast.expr], keywords: list[ast.keyword]
) -> Rewrite | None:
    """Describes a call that needs rewriting, or returns None if numba should get it unchanged."""
    given = {keyword.arg: keyword.value for keyword in keywords}
    key = given.pop("key", None) if name in _TAKE_KEYS else None
    key = None if key and ast.unparse(key) == "None" else key
    extra_name, usual = _EXTRAS.get(name, ("default", None))
    extra = given.pop(extra_name, None if usual is None else ast.Constant(usual))
    if given or not arguments or any(isinstance(each, ast.Starred) for each in arguments):
        return None
    items, *more = arguments
    if more and name in _TAKE_KEYS:
        return Rewrite(name, ast.Tuple(arguments, ast.Load()), key) if key else None
    numba_lacks = name in ("any", "all", "reversed") or (_is_each(items) and name != "list")
    if not (keywords or numba_lacks or isinstance(items, ast.GeneratorExp)):
        return None
    # `sorted` takes all its items before any key. And a key must not see a generator's variables.
    needs_a_list = key and (name == "sorted" or {*_bound_by(items)} & _free_in(key))
    if needs_a_list and isinstance(items, ast.GeneratorExp):
        items = ast.copy_location(ast.ListComp(items.elt, items.generators), items)
    return Rewrite(name, items, key, more[0] if more else extra)


def _free_in(key: ast.expr) -> set[str]:
    return {*_names_in(key)} - {*_bound_by(key)}


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Lambda):
        return [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
    targets = (ast.walk(clause.target) for clause in getattr(node, "generators", ()))
    return [x.id for x in itertools.chain.from_iterable(targets) if isinstance(x, ast.Name)]


class _Rewriter(ast.NodeTransformer):
    """Rewrites one function. `shadowed` names hide built-in ones there, and `lists` are global."""

    def __init__(
        self, shadowed: frozenset[str], lists: frozenset[str], is_exact: bool, compensates: bool
    ) -> None:
        self.changes = 0
        self._is_exact, self._compensates = is_exact, compensates
        self._lists = lists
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
            self.visit_arguments(node.args)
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

    def visit_arguments(self, node: ast.arguments) -> ast.AST:
        """Makes an inner function's keyword-only arguments ordinary, if any has a default."""
        if any(node.kw_defaults) and not node.vararg:
            self.changes += 1
            for argument, default in zip(node.kwonlyargs, node.kw_defaults, strict=True):
                node.args.append(argument)
                if default or node.defaults:
                    node.defaults.append(default or ast.Constant(None))
            node.kwonlyargs, node.kw_defaults = [], []
        return self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        match node.iter:
            case ast.Call(ast.Name("reversed"), [items]) if (
                self._is_exact and not {"reversed", "len"} & self._shadowed
            ):
                self.changes += 1
                template = ast.parse(_BACKWARDS.format(self.changes))
                for part in ast.walk(template):
                    ast.copy_location(part, node)
                start, size, loop = cast(list[Any], template.body)
                start.value.args = [self._expression(items)]
                self._hoisted += [start, size]
                loop.body[1].targets = [node.target]
                loop.body, loop.orelse = loop.body + node.body, node.orelse
                return self.generic_visit(loop)
        return self.generic_visit(node)

    def _expression(self, node: ast.expr) -> ast.expr:
        return super().visit(node)  # type: ignore[no-any-return]

    def _as_list(self, node: ast.expr) -> ast.expr:
        """Wraps the name of a global list in `list(...)`, for an operation that tuples lack.

        Compiled code sees a global list as a tuple: see `frozen_list`.
        """
        if not (isinstance(node, ast.Name) and node.id in self._lists):
            return self._expression(node)
        self.changes += 1
        return ast.copy_location(ast.Call(ast.Name("list", ast.Load()), [node], []), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr not in ("copy", "count", "index"):
            return self.generic_visit(node)
        node.value = self._as_list(node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if not (isinstance(node.slice, ast.Slice) and isinstance(node.ctx, ast.Load)):
            return self.generic_visit(node)
        node.value, node.slice = self._as_list(node.value), self._expression(node.slice)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        rewrite = None
        match node.func, node.args:
            case ast.Name("sum"), [items, *start] if self._adds_numbers(node):
                given = [*start, *(each.value for each in node.keywords), ast.Constant(0)]
                rewrite = Rewrite("compensated sum", items, None, given[0])
            case ast.Name(name), _ if name in TEMPLATES and name not in self._shadowed:
                rewrite = _rewrite_for(name, node.args, node.keywords)
            case ast.Attribute(items, "sort"), [] if node.keywords:
                rewrite = _rewrite_for(".sort", [items], node.keywords)
            case ast.Attribute(_, "array"), [ast.ListComp(item, clauses), *_]:
                if _is_each(clauses[0].iter):
                    generator = ast.GeneratorExp(item, clauses)
                    node.args[0] = self._as_loop(Rewrite("list", generator), node)
        if rewrite is None or _has_walrus(rewrite.items):
            return self.generic_visit(node)
        return self._as_loop(rewrite, node)

    def _adds_numbers(self, call: ast.Call) -> bool:
        """Tells whether a `sum` is of Python's own numbers, and not of NumPy's or of lists."""
        is_usual = not any(isinstance(x, ast.List | ast.Tuple | ast.Starred) for x in call.args[1:])
        return self._compensates and is_usual and "sum" not in self._shadowed

    def _as_loop(self, rewrite: Rewrite, call: ast.Call) -> ast.expr:
        own = _bound_by(rewrite.items) if isinstance(rewrite.items, ast.GeneratorExp) else []
        inner = {name: ast.Name(name, ast.Load()) for name in self._inner_names if name not in own}
        passed = rewrite.arguments | inner
        self.changes += 1
        function = f"{PREFIX}loop_{self.changes}"
        (definition,) = ast.parse(rewrite.definition(function, passed)).body
        for part in ast.walk(definition):  # so that its errors name the user's line
            ast.copy_location(part, call)
        arguments = list(map(self._expression, passed.values()))
        self._hoisted += self.visit(definition)  # type: ignore[arg-type]
        return ast.copy_location(ast.Call(ast.Name(function, ast.Load()), arguments, []), call)


def frozen_list(values: list[Any]) -> tuple[Any, ...] | None:
    """Converts a list of numbers, or of such lists, to tuples whose numbers all have one type.

    Returns None if the list is empty, too long or ragged, or holds anything else.
    """

    def leaves(value: object) -> list[object]:
        return [x for each in value for x in leaves(each)] if isinstance(value, list) else [value]

    def frozen(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(frozen, value))
        return value if isinstance(value, tuple) else kind(value)

    items = leaves(values)
    is_plain = all(isinstance(each, numbers.Real | tuple) for each in items)
    is_ragged = len({len(each) for each in values if isinstance(each, list)}) > 1
    if is_ragged or not (items and is_plain and len(values) <= _LONGEST_TUPLE):
        return None
    is_whole = all(isinstance(each, numbers.Integral | tuple) for each in items)
    kind = bool if all(type(each) is bool for each in items) else int if is_whole else float
    return tuple(map(frozen, values))


def rewrite_idioms(function: FunctionType, is_exact: bool, uses_numpy: bool) -> CodeType:
    """Returns the function's code, with the idioms that numba lacks rewritten as loops."""
    code, outer = function.__code__, outer_values(function)
    codes = list(code_objects(code))
    names = {name for each in codes for name in each.co_names}
    own = {name for each in codes for name in (*each.co_varnames, *each.co_cellvars)}
    lists = {name for name in names - own if isinstance(outer.get(name), list)}
    has_keyword_only = any(inner.co_kwonlyargcount for inner in codes[1:])
    may_change = lists or has_keyword_only or names & {*TEMPLATES, "sort", "array"}
    if not may_change:
        return code
    shadowed = frozenset({*outer, *own})
    compensates = is_exact and not uses_numpy and sys.version_info >= (3, 12)
    settings = shadowed, frozenset(() if "list" in shadowed else lists), is_exact, compensates
    return _rewrite_cached(code, code.co_filename, find_source(function), settings)


@functools.lru_cache(512)
def _rewrite_cached(
    code: CodeType,
    file: str,  # only for the cache, since code objects from two files can be equal
    source: str | None,
    settings: tuple[frozenset[str], frozenset[str], bool, bool],
) -> CodeType:
    if (tree := tree_in(source, code)) is None:
        return code
    rewriter = _Rewriter(*settings)
    rewriter.generic_visit(tree)
    return compile_like(tree, code) if rewriter.changes else code
