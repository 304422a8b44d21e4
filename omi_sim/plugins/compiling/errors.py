"""Shortens numba's long errors to the user's line, the cause, and what to do about it."""

import dis
import re
from pathlib import Path
from types import CodeType, FunctionType

from omi_sim.errors import BotError, unknown_name
from omi_sim.game.plugin_inputs import Game, on_batch_field
from omi_sim.game.scoring import Trick
from omi_sim.game.view import ARRAY_SIZES, NUMBER_FIELDS, RulesView
from omi_sim.native.dispatchers import lines_being_compiled
from omi_sim.plugins.compiling.unsupported import TEXT_ONLY, Problem, listed, problems_in
from omi_sim.plugins.decorator import ARGUMENTS, BOT
from omi_sim.plugins.origins import Place, definition_place
from omi_sim.plugins.plugin import Plugin

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "([^"]+)", line (\d+)|(?:at|from) (.+?) \((\d+)\)')
_PREAMBLE = re.compile(r"Failed in \w+ mode pipeline|Internal error at|During:|$")
_ADVICE = "Change that line, or use @strategy(compiled=False) to run any Python, more slowly."
_IS_AN_INTEGER = (
    "it treats an integer as a list. A set of cards is an integer: "
    "use each(cards), count(cards), contains(cards, card) or lowest(cards) from omi_sim.cards"
)
_READ_ONLY = "it writes to its view, but a bot may write only to view.memory[i]"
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
    (
        r"getiter with parameters \(int64\)|>>> (getitem|len|contains|list|max|min)\(int64[,)]",
        _IS_AN_INTEGER,
    ),
    (r"(?:name|attribute) '(cards?_text|parse_cards?|parse_card_list)'", TEXT_ONLY.format(r"\1")),
    (r"it writes to `\w+`", r"\g<0>, but a bot may write only to view.memory[i]"),
    (
        r"setitem\((Uni)?Tuple",
        "it changes a tuple or a global list. Use view.memory[i] or an array",
    ),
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
    (
        r"No implementation of function[^\n]*\s+>>> ([^\n]+)",
        r"the operation \1 cannot be compiled",
    ),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        r"`\3` holds both \1 and \2. Use two variables, or write 0.0 in place of 0 among floats",
    ),
    (r"Cannot unify (.+?) and (.+?) for '\$", r"one expression gives both \1 and \2"),
    (r"Can't unify return type[^\n]*", "its `return` statements give different types"),
    (r"unsupported opcode \(STORE_GLOBAL\)", "it assigns to a global. Use view.memory[i]"),
    (r"unsupported opcode \(IMPORT_NAME\)", "it imports inside a function"),
    (r"unsupported opcode \((\w+)\)", r"numba cannot compile this statement (\1)"),
)


def explain_compile_error(
    plugin: Plugin, function: FunctionType, codes: list[CodeType], error: Exception
) -> BotError:
    """Returns a short error for a plugin that numba could not compile."""
    text = _COLOUR.sub("", str(error))
    files = {code.co_filename for code in codes}
    place = (
        _place_of_instruction(text, codes)
        or _place_of(error, text, files)
        or definition_place(function)
    )
    cause = _in_plain_words(_cause(text, plugin.role))
    if problems := problems_in(function):
        # Add numba's own error only if it is on another line and its cause is known.
        if place and place not in dict(problems) and _known_cause(text, plugin.role):
            problems.append(Problem(place, cause))
        place, cause = problems[0]
    if len(problems) > 1:
        lines = [f"{plugin.title} cannot be compiled:", listed(problems)]
        if plugin.role == BOT:
            lines.append(_ADVICE.replace("that line", "those lines"))
        return plugin.error("\n".join(lines))
    lines = [f"{plugin.title} cannot be compiled: {cause}"]
    if place:
        lines.append(f"  at {place.describe()}")
    fails_uncompiled_too = re.search(
        r"may write only|^unknown field|is not defined|A set of cards", cause
    )
    if plugin.role == BOT and not fails_uncompiled_too:
        lines.append(_ADVICE)
    return plugin.error("\n".join(lines))


def _place_of_instruction(text: str, codes: list[CodeType]) -> Place | None:
    """Finds the line of an undefined name or an unsupported statement in the bytecode.

    For these errors, numba gives no line or a wrong one.
    """
    name = re.search(r"NameError: name '(\w+)' is not defined", text)
    opcode = re.search(r"unsupported opcode \((\w+)\)", text)
    for code in codes:
        for step in dis.get_instructions(code):
            loads_it = name and (step.opname, step.argval) == ("LOAD_GLOBAL", name[1])
            if (loads_it or (opcode and step.opname == opcode[1])) and step.positions:
                return Place(code.co_filename, step.positions.lineno or code.co_firstlineno)
    return None


def _place_of(error: Exception, text: str, files: set[str]) -> Place | None:
    """Returns the innermost of the user's lines that numba was working on."""
    by_path = {Path(file).resolve(): file for file in files}
    named = [(match[1] or match[3], int(match[2] or match[4])) for match in _PLACE.finditer(text)]
    for path, line in [*lines_being_compiled(error), *named]:
        if file := by_path.get(Path(path).resolve()):
            return Place(file, line)
    return None


def _in_plain_words(cause: str) -> str:
    for pattern, ours in _TYPE_NAMES:
        cause = re.sub(pattern, ours, cause)
    return cause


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


def _cause(text: str, role: str) -> str:
    if cause := _known_cause(text, role):
        return cause
    lines = (line.strip() for line in text.splitlines())
    return next((line for line in lines if not _PREAMBLE.match(line)), "numba gave no reason")[:300]
