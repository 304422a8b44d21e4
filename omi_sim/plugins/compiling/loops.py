"""Writes the source of the loop that replaces a call of `min`, `sorted`, `sum` or the like."""

import ast
from collections.abc import Iterable
from typing import NamedTuple

# In these templates, `$` becomes the prefix OWN, so that no name clashes with a user's. `$extra` is
# the `default`, `start` or `reverse` argument, and `$present` is `native.calls.present`.
OWN = "_omi_"
_BEST = """
$key = $key_of($item)
if not $found or $key {} $present($best_key):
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
    "any": ("", "if $item: return True", "return False"),
    "all": ("", "if not $item: return False", "return True"),
    "next": ("", "return $item", "$none"),
}


class Use(NamedTuple):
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
        return {f"{OWN}source": source} | ({f"{OWN}extra": self.extra} if self.extra else {})

    def _filled(self, template: str) -> str:
        failure = (
            "StopIteration"
            if self.name == "next"
            else f"ValueError('{self.name}() of an empty sequence')"
        )
        template = template.replace("$none", "return $extra" if self.extra else f"raise {failure}")
        if self.key is None:
            template = template.replace("$key_of($item)", "$item")
        return template.replace("$", OWN)

    def _loop(self, body: str) -> list[str]:
        items, lines = self.items, body.splitlines()
        if not isinstance(items, ast.GeneratorExp):
            return [f"for {OWN}item in {OWN}source:", *_indented(lines)]
        lines.insert(0, f"{OWN}item = ({ast.unparse(items.elt)})")
        for clause in reversed(items.generators):
            for condition in reversed(clause.ifs):
                lines = [f"if ({ast.unparse(condition)}):", *_indented(lines)]
            is_first = clause is items.generators[0]
            source = f"{OWN}source" if is_first else f"({ast.unparse(clause.iter)})"
            lines = [f"for {ast.unparse(clause.target)} in {source}:", *_indented(lines)]
        return lines

    def definition(self, function: str, parameters: Iterable[str]) -> str:
        """Returns the source of a function that does what the call would do."""
        before, each, after = map(self._filled, TEMPLATES[self.name])
        key = [f"{OWN}key_of = ({ast.unparse(self.key)})"] if self.key else []
        body = [*key, before, *self._loop(each), *after.splitlines()]
        return "\n".join([f"def {function}({', '.join(parameters)}):", *_indented(body)])


def _indented(lines: Iterable[str]) -> list[str]:
    return ["    " + line for line in lines]
