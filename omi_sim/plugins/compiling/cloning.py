"""Copies a bot and every Python function that it reaches, for numba to compile.

Copies are needed because a helper does not inherit its caller's bounds checks, and because the
originals must stay uncompiled. The same walk hashes all that numba will freeze into the machine
code: bytecode, defaults, closures and the globals referred to. That hash keys the cache.
Only the type and shape of an array are frozen: see `native/linking.py`.
"""

import enum
import hashlib
import inspect
import sys
import uuid
from collections.abc import Callable, Sequence
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from omi_sim.native import dispatchers
from omi_sim.native.calls import present
from omi_sim.native.exact import ARRAY_METHODS, UsersCode, indexable
from omi_sim.native.linking import can_link, links_for
from omi_sim.native.settings import our_settings
from omi_sim.plugins.compiling.idioms import PREFIX, frozen_list, rewrite_idioms
from omi_sim.plugins.compiling.syntax import code_objects, uses_numpy
from omi_sim.plugins.decorator import signature_of
from omi_sim.plugins.origins import is_users_module

_KNOWN_TO_NUMBA = {"numba", "numpy", "omi_sim", *sys.stdlib_module_names}
_PLAIN_VALUES = (type(None), int, float, complex, str, bytes, np.generic, np.dtype)
_KEPT_OPTIONS = ("fastmath", "error_model", "inline", "forceinline", "locals")

Helper = Callable[..., int]


def _is_known_to_numba(value: object) -> bool:
    """Tells whether it is from Python, numpy, numba or omi-sim, whose versions key the cache."""
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0] in _KNOWN_TO_NUMBA and not is_users_module(value)
    owner = getattr(value, "__self__", None)  # random.random is a method of a hidden instance
    module = getattr(value, "__module__", None) or type(owner or value).__module__
    return callable(value) and module.partition(".")[0] in _KNOWN_TO_NUMBA


def _constant_text(constant: object) -> str:
    if isinstance(constant, frozenset):  # its order differs from process to process
        return repr(sorted(map(repr, constant)))
    return "code" if isinstance(constant, CodeType) else repr(constant)


def _signature_with_defaults(function: FunctionType, copy: FunctionType) -> inspect.Signature:
    """Returns a function's own signature, with the default values that its copy has."""
    own, copied = signature_of(function, follow_wrapped=False), inspect.signature(copy)
    return own.replace(
        parameters=[
            x if x.default is x.empty else x.replace(default=copied.parameters[x.name].default)
            for x in own.parameters.values()
        ]
    )


class Clone:
    """A clone is a copy of a bot that is ready to compile.

    `code_digest` changes whenever the machine code could change. `digest` also changes with the
    contents of the bot's arrays.
    """

    def __init__(
        self, function: FunctionType, rewrites: bool, is_exact: bool, read_only: bool
    ) -> None:
        self.original = function
        self._rewrites, self._is_exact, self.read_only = rewrites, is_exact, read_only
        self._uses_numpy = is_exact and uses_numpy(function, ARRAY_METHODS)
        self._signatures: dict[object, inspect.Signature] = {}
        self.has_arrays = False
        self.uses_global_random = False
        self.is_stable = True  # whether the same bot gets the same digest again
        self.library_modules: set[str] = set()  # those whose functions it calls without a copy
        self._hash = hashlib.sha256()
        self._copies: dict[FunctionType, Helper] = {}
        self._plain_copies: list[FunctionType] = []
        self._declared: list[tuple[Helper, Sequence[object]]] = []
        self._arrays: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # each with its copy, by id
        self._hash_repr(is_exact, read_only, self._uses_numpy)
        with our_settings():
            self.function = self._copy_function(function, {"forceinline": True})
        self.code_digest = self._hash.hexdigest()
        self.arrays = [copy for _, copy in self._arrays.values()]
        for array in self.arrays:
            self._hash.update(array.tobytes())
            array.flags.writeable = not read_only
        self.digest = self._hash.hexdigest()
        self.links = links_for(self.code_digest, self.digest, self.arrays)
        for copy in self._plain_copies:
            # The name of a symbol in the machine code. If two bots shared one, the second to be
            # loaded would silently run the first one's code.
            copy.__qualname__ += f"_{self.links.tag}"

    @property
    def codes(self) -> list[CodeType]:
        outer = (copy.__code__ for copy in self._plain_copies)
        return [code for function in outer for code in code_objects(function)]

    @property
    def users_code(self) -> UsersCode:
        return UsersCode(self.codes if self._is_exact else [], self._signatures, self._uses_numpy)

    @property
    def helpers(self) -> list[Helper]:
        """Returns numba's function objects for the bot and for everything that it calls."""
        return list(self._copies.values())

    def compile_declared_signatures(self) -> None:
        """Limits each helper to the signatures that the user gave `@njit`, as numba would."""
        for copy, signatures in reversed(self._declared):
            dispatchers.hold_to(copy, signatures)

    def _hash_repr(self, *facts: object) -> None:
        self._hash.update(repr(facts).encode(errors="backslashreplace"))

    def _copy_function(self, function: FunctionType, options: dict[str, object]) -> Helper:
        if function in self._copies:
            self._hash_repr("again", list(self._copies).index(function))
            return self._copies[function]
        code = function.__code__
        if self._rewrites:
            code = rewrite_idioms(function, self._is_exact, self._uses_numpy)
        namespace: dict[str, object] = {"__name__": __name__}
        namespace |= {f"{PREFIX}present": present, f"{PREFIX}indexable": indexable}
        cells = tuple(CellType() for _ in code.co_freevars)
        self._hash_repr("function", sorted(options.items()))
        names = self._hash_code(code)
        # numba takes a default as it is, so it freezes even an array.
        defaults = tuple(
            self._protected(default) if self._hash_data(default) else self._copy(default, names)
            for default in self._defaults_of(function)
        )
        # numba has no keyword-only arguments, so they become ordinary ones.
        positional = code.replace(
            co_argcount=code.co_argcount + code.co_kwonlyargcount, co_kwonlyargcount=0
        )
        plain = FunctionType(positional, namespace, function.__name__, defaults or None, cells)
        copy = self._copies[function] = dispatchers.checked_helper(plain, options)
        self._plain_copies.append(plain)
        if code.co_kwonlyargcount and code.co_flags & inspect.CO_VARARGS:
            self._signatures[copy] = _signature_with_defaults(function, plain)
        for name in names:
            if name in function.__globals__:
                self._hash_repr("global", name)
                namespace[name] = self._copy(function.__globals__[name], names)
        closure = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        for cell, name in zip(cells, code.co_freevars, strict=True):
            cell.cell_contents = self._copy(closure[name].cell_contents, names)
        return copy

    def _defaults_of(self, function: FunctionType) -> list[object]:
        """Returns a default for each argument from the first that has one, with None for a gap."""
        code, by_name = function.__code__, function.__kwdefaults__ or {}
        names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        defaults = list(function.__defaults__ or ())
        for name in names:
            if name in by_name or (defaults and self._is_exact):
                defaults.append(by_name.get(name))
        return defaults

    def _hash_code(self, outer: CodeType) -> list[str]:
        """Hashes code, leaving out line numbers. Returns the global and attribute names in it."""
        names: dict[str, None] = {}
        for code in code_objects(outer):
            arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
            constants = [_constant_text(constant) for constant in code.co_consts]
            self._hash_repr(
                code.co_code, code.co_exceptiontable, code.co_names, constants, arguments
            )
            names |= dict.fromkeys(code.co_names)
        self.uses_global_random |= "random" in names
        return list(names)

    def _copy(self, value: object, names: list[str], within: tuple[ModuleType, ...] = ()) -> object:
        """Returns what the compiled code gets in place of a value that the function refers to."""
        if jitted := dispatchers.take_apart(value):
            return self._copy_jitted(jitted)
        if isinstance(value, list):
            value = frozen_list(value) or value
        if isinstance(value, tuple):
            self._hash_repr("tuple", len(value), getattr(value, "_fields", None))
            items = [self._copy(item, names, within) for item in value]
            return tuple.__new__(type(value), items)
        if isinstance(value, np.ndarray) and can_link(value):
            return self._copy_array(value)
        if self._hash_data(value):
            return self._protected(value)
        if _is_known_to_numba(value) and not dispatchers.is_vectorised(value):
            self._hash_library_object(value)
            if isinstance(value, ModuleType):  # as in `search.play` or `omi_sim.search.play`
                self.library_modules |= {value.__name__, *(f"{value.__name__}.{x}" for x in names)}
        elif isinstance(value, FunctionType):
            return self._copy_function(value, {})
        elif isinstance(value, ModuleType):
            return value if value in within else self._copy_module(value, names, within)
        else:
            self._mark_unstable()
        return value

    def _protected(self, value: object) -> object:
        """Returns an array as read-only, since numba would silently drop a write to it."""
        if not isinstance(value, np.ndarray):
            return value
        self.has_arrays, view = True, value.view()
        if self.read_only:
            view.flags.writeable = False
        return view

    def _copy_array(self, array: np.ndarray) -> np.ndarray:
        """Returns a private copy of an array, which the bot's uncompiled code cannot change."""
        self.has_arrays = True
        if id(array) not in self._arrays:
            self._arrays[id(array)] = array, np.array(array)
        copy = self._arrays[id(array)][1]
        self._hash_repr("linked", list(self._arrays).index(id(array)))
        self._hash_repr(copy.dtype, copy.shape, copy.strides)
        return copy

    def _mark_unstable(self) -> None:
        """Keeps the bot out of the cache, for a value whose changes are unseen, like a jitclass."""
        self.is_stable = False
        self._hash_repr(uuid.uuid4())

    def _hash_library_object(self, value: object) -> None:
        owner = getattr(value, "__self__", None)
        home = getattr(value, "__module__", None) or type(owner).__module__
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", None)
        # An instance, such as a user's own intrinsic, holds code that its name says nothing of.
        is_instance = type(value).__module__.startswith(("numba", "ctypes", "functools"))
        is_named = isinstance(value, type) or str(home).startswith("omi_sim.")
        self._hash_repr(home, name)
        self.library_modules.add(str(home))
        if (is_instance and not is_named) or name is None:
            self._mark_unstable()
        self.uses_global_random |= "random" in f"{home}.{name}".split(".")

    def _hash_data(self, value: Any) -> bool:
        """Hashes plain data, or a class that only describes such data. Returns whether it did."""
        is_class = isinstance(value, type)
        if isinstance(value, np.ndarray):
            self._hash_repr("array", value.dtype, value.shape, value.strides)
            self._hash.update(value.tobytes())
        elif isinstance(value, enum.Enum) or (is_class and issubclass(value, enum.Enum)):
            members: Any = value if is_class else type(value)
            self._hash_repr(value, list(members))
        elif isinstance(value, np.generic):
            self._hash_repr(value.dtype, value.tobytes())
        elif isinstance(value, _PLAIN_VALUES) or dispatchers.is_numba_type(value):
            self._hash_repr(type(value).__name__, hex(value) if isinstance(value, int) else value)
        elif is_class and issubclass(value, tuple) and hasattr(value, "_fields"):
            self._hash_repr(value.__name__, value._fields, value._field_defaults)
        elif is_class and issubclass(value, BaseException):
            self._hash_repr(value.__name__, value.__mro__)
        else:
            return False
        return True

    def _copy_module(
        self, module: ModuleType, names: list[str], within: tuple[ModuleType, ...]
    ) -> ModuleType:
        copy = ModuleType(module.__name__)
        for name in names:
            if name in vars(module):
                self._hash_repr("attribute", name)
                setattr(copy, name, self._copy(vars(module)[name], names, (*within, module)))
        return copy

    def _copy_jitted(self, jitted: dispatchers.Jitted) -> Helper:
        function, signatures, given = jitted
        options = {key: given[key] for key in _KEPT_OPTIONS if key in given}
        is_new = function not in self._copies
        copy = self._copy_function(function, options)
        if is_new and signatures is not None:
            self._hash_repr(signatures)
            self._declared.insert(0, (copy, signatures))
        return copy
