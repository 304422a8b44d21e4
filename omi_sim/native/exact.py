"""Makes a plugin's code follow Python where numba would silently give another value.

It mends shifts, `~` of a bool, unassigned variables and the binding of arguments. These are changes
to numba's intermediate form (IR), so they need no source, and they leave the engine's code alone.
"""

import contextlib
import dis
import inspect
import operator
from collections.abc import Callable, Iterator, Mapping
from types import CellType, CodeType, FunctionType
from typing import Any, NamedTuple

import numpy as np
from numba.core import analysis, errors, inline_closurecall, interpreter, ir, ir_utils, types
from numba.extending import overload

from omi_sim.compilable import for_bots
from omi_sim.native.settings import replacing

_INLINED = {"forceinline": True}
# With these, even an array of the view can give one of NumPy's numbers.
ARRAY_METHODS = set(dir(np.ndarray)) - set(dir(list))
_PYTHONS_OWN = ("builtins", "math", "omi_sim.cards")  # whose functions give no NumPy numbers


class UsersCode(NamedTuple):
    """This is the code to mend. `signatures` has those of helpers that numba cannot bind itself."""

    codes: list[CodeType]
    signatures: Mapping[object, inspect.Signature]
    uses_numpy: bool


def _checked_shift(shift: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Returns a shift that takes any count. LLVM's own is undefined outside 0 to 63."""

    def checked(word: Any, places: Any) -> Any:
        if places < 0:
            raise ValueError("negative shift count")
        return shift(word, places) if places < 64 else shift(shift(word, 63), 1)

    @overload(checked, _INLINED, strict=False)  # type: ignore[untyped-decorator]
    def _(word: Any, places: Any) -> Any:
        is_array = isinstance(places, types.Array)
        return (lambda word, places: shift(word, places)) if is_array else checked

    checked.__name__ = checked.__qualname__ = shift.__name__
    return checked


_SHIFTS = {
    shift: _checked_shift(shift)
    for shift in (operator.lshift, operator.rshift, operator.ilshift, operator.irshift)
}


def invert(value: Any) -> Any:
    """Applies `~` as Python does, for which a bool is an integer. numba negates it, like NumPy."""
    return ~value


@overload(invert, _INLINED, strict=False)  # type: ignore[untyped-decorator]
def _invert(value: Any) -> Any:
    return (lambda value: -1 - value) if isinstance(value, types.Boolean) else invert


def indexable(items: Any) -> Any:
    """Returns a list or an array itself, so that its changes show. Anything else is listed."""
    return [item for item in items]  # noqa: C416 (numba's `list` takes fewer types)


@overload(indexable, _INLINED, strict=False)  # type: ignore[untyped-decorator]
def _indexable(items: Any) -> Any:
    return (lambda items: items) if isinstance(items, types.List | types.Array) else indexable


@for_bots
def _check_assigned(is_assigned: bool) -> None:
    if not is_assigned:
        raise UnboundLocalError("a variable is used before it has a value")


class _Function:
    """This mends the IR of one function, before numba has inlined or typed anything."""

    def __init__(self, function_ir: Any, users: UsersCode) -> None:
        self._ir, self._users = function_ir, users
        self._scope = function_ir.blocks[min(function_ir.blocks)].scope
        self._doubtful = self._maybe_unassigned()
        self._flags = {
            name: self._scope.redefine("$is_assigned", function_ir.loc)
            for name in sorted(set().union(*self._doubtful.values()))
        }
        self._body: list[Any] = []

    def _maybe_unassigned(self) -> dict[int, set[str]]:
        """Returns the variables that each block reads, and that some path to it never assigns."""
        blocks = self._ir.blocks
        uses, assigns = analysis.compute_use_defs(blocks)
        graph = analysis.compute_cfg_from_blocks(blocks)
        # From Python 3.12, a comprehension saves and restores its variable, assigned or not.
        steps = dis.get_instructions(self._ir.func_id.code)
        saved = {step.argval for step in steps if step.opname == "LOAD_FAST_AND_CLEAR"}
        names = set(self._ir.func_id.code.co_varnames) - saved
        unassigned: dict[int, set[str]] = {label: set() for label in blocks}
        pending = [(min(blocks), {x for x in self._ir._definitions if x.split(".")[0] in names})]
        while pending:
            label, arriving = pending.pop()
            if new := arriving - unassigned[label]:
                unassigned[label] |= new
                pending += [(after, new - assigns[label]) for after, _ in graph.successors(label)]
        return {label: uses[label] & unassigned[label] for label in blocks}

    def _variable(self, value: Any) -> Any:
        variable = self._scope.redefine("$exact", value.loc)
        self._body.append(ir.Assign(value, variable, value.loc))
        return variable

    def _call(self, function: Callable[..., object], arguments: list[Any], place: Any) -> Any:
        callee = self._variable(ir.Global(function.__name__, function, place))
        return ir.Expr.call(callee, arguments, (), place)

    def _is_pythons(self, value: Any, seen: set[str]) -> bool:
        """Tells whether uncompiled, the value is sure to be Python's own and not NumPy's."""
        if isinstance(value, ir.Var):
            sources = [] if value.name in seen else self._ir._definitions[value.name]
            return all(self._is_pythons(each, seen | {value.name}) for each in sources)
        if isinstance(value, ir.Expr):
            is_numpys = value.op == "getattr" and value.attr in ARRAY_METHODS
            return not is_numpys and all(self._is_pythons(x, seen) for x in value.list_vars())
        if isinstance(value, ir.Arg):
            return value.name in ("view", "trick", "game")
        if isinstance(value.value, tuple):
            return all(self._is_pythons(ir.Const(x, value.loc), seen) for x in value.value)
        home = inspect.getmodule(value.value) or inspect.getmodule(type(value.value))
        return home is not None and home.__name__ in _PYTHONS_OWN

    def _mended(self, value: Any) -> Any:
        operation = getattr(value, "op", "")
        if operation in ("binop", "inplace_binop") and value.fn in _SHIFTS:
            return self._call(_SHIFTS[value.fn], [value.lhs, value.rhs], value.loc)
        is_invert = operation == "unary" and value.fn is operator.invert
        if is_invert and (not self._users.uses_numpy or self._is_pythons(value.value, set())):
            return self._call(invert, [value.value], value.loc)
        if operation == "call" and (signature := self._signature_of(value.func)):
            given = _bind(signature, value, lambda x: self._variable(ir.Global("", x, value.loc)))
            spread = given.pop(_starred_in(signature))
            return ir.Expr.call(value.func, [*given.values(), *spread], (), value.loc)
        return value

    def _constant(self, variable: Any) -> object:
        """Returns the global, or the attribute of a module, that a variable holds, or else None."""
        made = ir_utils.guard(ir_utils.get_definition, self._ir, variable)
        if getattr(made, "op", "") == "getattr":
            module = self._constant(made.value)
            return vars(module).get(made.attr) if inspect.ismodule(module) else None
        return made.value if isinstance(made, ir.Global | ir.FreeVar) else None

    def _signature_of(self, function: Any) -> inspect.Signature | None:
        helper = self._users.signatures and self._constant(function)
        return next((x for each, x in self._users.signatures.items() if each is helper), None)

    def _refuse_passing_on(self, statement: Any, read: list[Any]) -> None:
        """A helper's arguments can be bound here only where it is called by its name."""
        value = getattr(statement, "value", None)
        called = value.func if isinstance(value, ir.Expr) and value.op == "call" else None
        if any(self._signature_of(variable) for variable in read if variable is not called):
            reason = "a helper with keyword-only arguments after *args must be called by its name"
            raise errors.UnsupportedError(reason, statement.loc)

    def _set_flag(self, name: str, is_assigned: bool, place: Any) -> None:
        self._body.append(ir.Assign(ir.Const(is_assigned, place, False), self._flags[name], place))

    def mend(self) -> None:
        """Replaces operations by calls, and keeps a flag for each doubtful variable."""
        for label, block in self._ir.blocks.items():
            self._body, doubtful = [], self._doubtful[label]
            for name in self._flags if label == min(self._ir.blocks) else ():
                self._set_flag(name, False, block.loc)
            for statement in block.body:
                is_assignment = isinstance(statement, ir.Assign)
                read = statement.list_vars()[: -1 if is_assignment else None]
                self._refuse_passing_on(statement, read)
                for name in sorted(doubtful.intersection(each.name for each in read)):
                    self._variable(self._call(_check_assigned, [self._flags[name]], statement.loc))
                if is_assignment:
                    statement.value = self._mended(statement.value)
                self._body.append(statement)
                if is_assignment and statement.target.name in self._flags:
                    self._set_flag(statement.target.name, True, statement.loc)
            block.body = self._body
        self._ir._definitions = ir_utils.build_definitions(self._ir.blocks)


def _starred_in(signature: inspect.Signature) -> str:
    return next((x.name for x in signature.parameters.values() if x.kind is x.VAR_POSITIONAL), "")


def _bind(signature: inspect.Signature, call: Any, default: Callable[[Any], Any]) -> dict[str, Any]:
    """Returns what a call gives each parameter. `default` turns a default value into IR."""
    try:
        if call.vararg or call.varkwarg:
            raise TypeError("its arguments must be written out, without * or **")
        given = signature.bind(*call.args, **dict(call.kws)).arguments
    except TypeError as error:
        raise errors.UnsupportedError(f"in this call, {error}", call.loc) from None
    given.setdefault(_starred_in(signature), ())
    return {
        name: given[name] if name in given else default(parameter.default)
        for name, parameter in signature.parameters.items()
    }


def _inner_arguments(call: Any, inner: Any, function_ir: Any) -> list[Any]:
    """Returns the arguments of a call of an inner function, in the order of its variables.

    numba's own version drops keywords, and misplaces defaults.
    """
    made = function_ir.get_definition(inner.defaults) if inner.defaults else ir.Const((), call.loc)
    if isinstance(made, ir.Const):
        defaults = [ir.Const(value, call.loc) for value in made.value]
    else:
        # A constant stays one, so that numba can drop a branch on `is None`. Any other is read from
        # the tuple that was made when the function was defined.
        defaults = []
        for index, item in enumerate(made.items):
            value = ir_utils.guard(ir_utils.get_definition, function_ir, item)
            stored = ir.Expr.static_getitem(inner.defaults, index, None, call.loc)
            defaults.append(value if isinstance(value, ir.Const) else stored)
    cells = tuple(CellType() for _ in inner.code.co_freevars)
    signature = inspect.signature(FunctionType(inner.code, {}, None, tuple(defaults), cells))
    given = _bind(signature, call, lambda default: default)
    if starred := _starred_in(signature):
        given[starred] = ir.Expr.build_tuple(list(given[starred]), call.loc)
    return list(given.values())


@contextlib.contextmanager
def following_python(users: UsersCode) -> Iterator[None]:
    """Mends this code whenever numba reads it. The caller must hold the compiler's lock."""
    interpret, arguments_of = interpreter.Interpreter.interpret, inline_closurecall._get_callee_args

    def interpret_and_mend(self: Any, bytecode: Any) -> Any:
        function_ir = interpret(self, bytecode)
        if self.func_id.code in users.codes:
            _Function(function_ir, users).mend()
        return function_ir

    def exact_arguments(call: Any, callee: Any, place: Any, function_ir: Any) -> Any:
        if isinstance(callee, ir.Expr) and callee.code in users.codes:
            return _inner_arguments(call, callee, function_ir)
        return arguments_of(call, callee, place, function_ir)

    with (
        replacing(interpreter.Interpreter, "interpret", interpret_and_mend),
        replacing(inline_closurecall, "_get_callee_args", exact_arguments),
    ):
        yield
