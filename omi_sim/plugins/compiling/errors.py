"""Explains why a plugin cannot be compiled: the user's line, the cause, and what to do about it.

numba's message is put in plain words. numba stops at its first error, so the others are found in
the syntax tree. This only explains a failure, and never refuses anything by itself.
"""

import ast
import dataclasses
import dis
import enum
import linecache
import random
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, NamedTuple

from omi_sim.errors import BotError, unknown_name
from omi_sim.game.scoring import Trick
from omi_sim.game.view import ARRAY_SIZES, NUMBER_FIELDS, Game, RulesView, on_batch_field
from omi_sim.native.dispatchers import lines_being_compiled
from omi_sim.plugins.compiling.idioms import TEMPLATES, frozen_list
from omi_sim.plugins.compiling.syntax import outer_values, reached_from, tree_of
from omi_sim.plugins.decorator import ARGUMENTS, BOT
from omi_sim.plugins.origins import Place, definition_place
from omi_sim.plugins.plugin import Plugin

if TYPE_CHECKING:
    from omi_sim.plugins.compiling.cloning import Clone

_TEXT_ONLY = "`{}` works only in uncompiled code. To print in one game, use `replay --python`"
_TEXT_HELPERS = {
    "card_text",
    "cards_text",
    "moves_text",
    "parse_card",
    "parse_cards",
    "parse_card_list",
}
_FORMAT = 'it uses a format string. Give print its values one by one: print("p", p)'
_NESTED = (
    "it uses a dict that holds sets or lists. Use an array, such as np.zeros(6, np.int64). A set "
    "of cards or suits is an integer: voids[seat] |= 1 << suit"
)
_ARRAY_MAKERS = ("zeros", "ones", "empty")
_MIXED = "it mixes 32-bit and 64-bit floats. Give all its arrays one width: .astype(np.float64)"
_GENERATOR = "a generator in this place cannot be compiled. Write it as a list, in []"
_ASSIGNS_TO_GLOBAL = "it assigns to a global. Use view.memory[i]"
_LATE_IMPORT = "it imports inside a function. Import at the top of the file"
_LIBRARIES = {
    "collections": "Count or collect in an array: np.zeros(52, np.int64)",
    "copy": "Lists and arrays have .copy()",
    "functools": "Write a plain function",
    "itertools": "Write the loops out",
    "operator": "Write a lambda",
    "statistics": "Use np.mean, np.median or np.std of an array",
}
_STATEMENTS: dict[type, str] = {
    ast.Global: _ASSIGNS_TO_GLOBAL,
    ast.Import: _LATE_IMPORT,
    ast.ImportFrom: _LATE_IMPORT,
    ast.ClassDef: "it defines a class. Define a NamedTuple at the top of the file",
    ast.With: "it has a `with` statement. Read files at the top of the file, into arrays",
    ast.NamedExpr: "it uses `:=`. Assign on a line of its own",
    ast.SetComp: (
        "it has a set comprehension. Use a list, or for cards an integer: cards |= only(card)"
    ),
}

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "([^"]+)", line (\d+)|(?:at|from) (.+?) \((\d+)\)')
_PREAMBLE = re.compile(r"Failed in \w+ mode pipeline|Internal error at|During:|$")
_FAILS_UNCOMPILED_TOO = re.compile(r"may write only|^unknown field|is not defined|A set of cards")
_ADVICE = "Change that line, or use @strategy(compiled=False) to run any Python, more slowly."
_IS_AN_INTEGER = (
    "it treats an integer as a list. A set of cards is an integer: "
    "use each(cards), count(cards), contains(cards, card) or lowest(cards) from omi_sim.cards"
)
_READ_ONLY = "it writes to its view, but a bot may write only to view.memory[i]"
_FROZEN = "it changes a tuple or a global list. Use view.memory[i] or an array"
_GLOBAL_ARRAY = (
    "it writes to a global array, which compiled code can only read. Make the array inside the "
    "function"
)
_NO_SOURCE = "it has a generator, which needs its source. Put it in a file, or use square brackets"
# Each pair is numba's name for a type and the name that users see. They are replaced in this order.
_TYPE_NAMES = (
    (r"<iv=[^>]*>|Literal\[\w+\]", ""),
    (r"(?:readonly )?array\((\w+), \d+d, \w\)", r"an array of \1"),
    (r"(?:Named)?(?:Uni)?Tuple\([^()]*(?:\([^()]*\)[^()]*)*\)", "a tuple"),
    (r"(?:reflected |ListType|\b)(list|set)[(\[](\w+)[)\]]", r"a \1 of \2"),
    (r"DictType\[[^\]]*\]", "a dict"),
    (r"OptionalType\((\w+)\)", r"\1 or None"),
    (r"(?<!np\.)\bu?int\d+\b", "int"),
    (r"(?<!np\.)\bfloat64\b", "float"),
    (r"\bfloat32\b", "32-bit float"),
    (r"['`]?closure__locals_\w*['`]?|'\$[\w.]+'", "a value"),
    (r"Function\(<function (\w+) at \w+>\)", r"the function \1"),
    (r"unicode_type", "str"),
    (r"\bnone\b", "None"),
)
_FIELDS = {
    "View": ("the view", (*NUMBER_FIELDS, *ARRAY_SIZES, "rules", "memory")),
    "Rules": ("view.rules", RulesView._fields),
    "Trick": ("the trick", Trick._fields),
    "Game": ("the game", Game._fields),
}

# Each pair is a pattern in numba's message and the cause that users see. The first match is used.
_CAUSES = (
    (r"getiter with parameters \(int64\)", _IS_AN_INTEGER),
    (r">>> (getitem|len|contains|list|max|min)\(int64[,)]", _IS_AN_INTEGER),
    (r"(?:name|attribute) '(cards?_text|parse_cards?|parse_card_list)'", _TEXT_ONLY.format(r"\1")),
    (r"it writes to `\w+`", r"\g<0>, but a bot may write only to view.memory[i]"),
    (r"setitem\((Uni)?Tuple", _FROZEN),
    (
        r"Cannot capture the non-constant value associated with variable '(\w+)'",
        r"an inner function that uses `\1` is passed on or never called. Make it a helper, with "
        r"`\1` as an argument",
    ),
    (r"list\(undefined\)", "an empty list gets no items. Give it a type: [0][:0] for integers"),
    (r"dtype=Function\(<class '(int|float)'>", r"it needs dtype=np.\g<1>64"),
    (r">>> (?:impl_)?get\(DictType", "it uses `.get` on a dict. Count in an array: np.zeros(4)"),
    (r">>> (shuffle|choice)\((?:reflected )?list", r"this `\1` takes an array: np.array(cards)"),
    (r"yield in a closure|UnsupportedBytecode.*generator", _NO_SOURCE),
    (r"setitem\(readonly array|Cannot modify readonly|read-?only array.*output", _READ_ONLY),
    (r"^'NoneType' object has no attribute 'args'$", _READ_ONLY),  # `+=` on a read-only array
    (r"NameError: (name '\w+' is not defined)", r"\1"),
    (
        r"Untyped global name '(\w+)'.*?(?:<class '([\w.]+)'>|$)",
        r"compiled code cannot use `\1`. Globals may be numbers, lists of them, tuples, arrays "
        "or functions",
    ),
    (r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'", r"numba has no \2.\1"),
    (r"Unknown attribute '(\w+)' of type ([^\n]+)", r"compiled code has no `.\1` for \2"),
    (r"No implementation of function[^\n]*\s+>>> ([^\n]+)", r"the operation \1 cannot be compiled"),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        r"`\3` holds both \1 and \2. Use two variables, or write 0.0 in place of 0 among floats",
    ),
    (r"Cannot unify (.+?) and (.+?) for '\$", r"one expression gives both \1 and \2"),
    (r"Can't unify return type[^\n]*", "its `return` statements give different types"),
    (r"unsupported opcode \(STORE_GLOBAL\)", _ASSIGNS_TO_GLOBAL),
    (r"unsupported opcode \(IMPORT_NAME\)", "it imports inside a function"),
    (r"unsupported opcode \((\w+)\)", r"numba cannot compile this statement (\1)"),
)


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
        return _TEXT_ONLY.format(name)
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
            yield node, _MIXED


def _advice_in_tree(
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
                yield node, _GENERATOR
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
        for node, advice in _advice_in_tree(tree, outer_values(function))
        if advice
    }
    return sorted(problems)


def format_problems(problems: list[Problem]) -> str:
    """Formats problems as text that shows each line once, with all that is wrong on it."""
    by_place: dict[Place, list[str]] = {}
    for place, advice in sorted(problems):
        by_place.setdefault(place, []).append(f"    - {advice}.")
    return "\n".join(f"  at {x.describe()}\n" + "\n".join(lines) for x, lines in by_place.items())


def explain_compile_error(plugin: Plugin, clone: "Clone", error: Exception) -> BotError:
    """Returns a short error for a plugin that numba could not compile."""
    text = _COLOUR.sub("", str(error))
    place = _place_of_instruction(text, clone.codes) or _place_of(error, text, clone.codes)
    place = place or definition_place(clone.original)
    known_cause = _known_cause(text, plugin.role)
    if known_cause == _READ_ONLY and clone.has_arrays and place and not _writes_to_the_view(place):
        known_cause = _GLOBAL_ARRAY
    cause = known_cause or _first_line(text)
    for pattern, ours in _TYPE_NAMES:
        cause = re.sub(pattern, ours, cause)
    if problems := problems_in(clone.original):
        # Add numba's own error only if it is on another line and its cause is known.
        if place and place not in dict(problems) and known_cause:
            problems.append(Problem(place, cause))
        place, cause = problems[0]
    if len(problems) > 1:
        lines = [f"{plugin.title} cannot be compiled:", format_problems(problems)]
        if plugin.role == BOT:
            lines.append(_ADVICE.replace("that line", "those lines"))
        return plugin.error("\n".join(lines))
    lines = [f"{plugin.title} cannot be compiled: {cause}"]
    if place:
        lines.append(f"  at {place.describe()}")
    if plugin.role == BOT and not _FAILS_UNCOMPILED_TOO.search(cause):
        lines.append(_ADVICE)
    return plugin.error("\n".join(lines))


def only_needs_writable(error: Exception) -> bool:
    """Tells whether compiling failed over the type of a read-only array, and not over a write."""
    text = _COLOUR.sub("", str(error))
    return "readonly" in text and _known_cause(text, BOT) != _READ_ONLY


def _writes_to_the_view(place: Place) -> bool:
    """Tells a write to the view from one to a global array. numba's error is the same for both."""
    target = linecache.getline(place.file, place.line).partition("=")[0]
    return bool(re.search(rf"\.({'|'.join(ARRAY_SIZES)}|card_points)\b", target))


def _place_of_instruction(text: str, codes: list[CodeType]) -> Place | None:
    """Finds the line of an undefined name or an unsupported statement, which numba gets wrong."""
    name = re.search(r"NameError: name '(\w+)' is not defined", text)
    opcode = re.search(r"unsupported opcode \((\w+)\)", text)
    for code in codes:
        for step in dis.get_instructions(code):
            loads_it = name and (step.opname, step.argval) == ("LOAD_GLOBAL", name[1])
            if (loads_it or (opcode and step.opname == opcode[1])) and step.positions:
                return Place(code.co_filename, step.positions.lineno or code.co_firstlineno)
    return None


def _place_of(error: Exception, text: str, codes: list[CodeType]) -> Place | None:
    """Returns the innermost of the user's lines that numba was working on."""
    by_path = {Path(code.co_filename).resolve(): code.co_filename for code in codes}
    named = [(match[1] or match[3], int(match[2] or match[4])) for match in _PLACE.finditer(text)]
    for path, line in [*lines_being_compiled(error), *named]:
        if file := by_path.get(Path(path).resolve()):
            return Place(file, line)
    return None


def _known_cause(text: str, role: str) -> str | None:
    if match := re.search(rf"Unknown attribute '(\w+)' of type ({'|'.join(_FIELDS)})\b", text):
        holder, fields = _FIELDS[match[2]]
        holder = holder.replace("view.", f"{ARGUMENTS[role]}.")
        cause = str(unknown_name(f"field of {holder}", match[1], fields))
        return cause + on_batch_field(match[1]) if role == BOT else cause
    for pattern, ours in _CAUSES:
        if match := re.search(pattern, text, re.MULTILINE):
            cause = match.expand(ours)[:300]
            if role != BOT and "view.memory" in cause:
                return f"it writes to its {ARGUMENTS[role]} or to a global, which it may only read"
            return cause
    return None


def _first_line(text: str) -> str:
    lines = (line.strip() for line in text.splitlines())
    return next((line for line in lines if not _PREAMBLE.match(line)), "numba gave no reason")[:300]
