"""Defines windows, through which a plugin's compiled code reads the engine's records.

A window is a numba type made of a pointer to each of some records. It offers the fields that it
lists and no others, each read or worked out when the plugin asks. So nothing is copied for a call,
a plugin pays only for what it reads, and code that writes to a window does not compile.
"""

import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numba
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model

from omi_sim.native.compiling import NUMBA_TYPES, intrinsic
from omi_sim.native.helpers import Helper
from omi_sim.records import dtype_of


class Stored(NamedTuple):
    """This window field is read from the field of the same name in one of the window's records.

    If that field is a record itself, it is seen `through` a window of its own.
    """

    record: int = 0
    writable: bool = False
    through: "Window | None" = None


# A field is either stored, or computed by a function from the window's first record.
Source = Stored | Callable[[Any], int]

_windows: dict[str, "Window"] = {}


class _WindowType(types.Type):  # type: ignore[misc]
    """This numba type holds only its window's name, because types are pickled with cached code."""


class Window:
    """A window is the compiled form of `plain`, a class with the same fields. Errors use `name`."""

    def __init__(
        self, name: str, plain: type, records: Sequence[type], fields: Mapping[str, Source]
    ) -> None:
        self.fields = fields
        self._getters = {name: Helper(each) for name, each in fields.items() if callable(each)}
        self.records = [numba.from_dtype(dtype_of(record)) for record in records]
        _windows[name] = self
        self.type = NUMBA_TYPES[plain] = _WindowType(name)

    def type_of(self, name: str) -> Any:
        """Returns numba's type for a field, or None if there is no such field."""
        source = self.fields.get(name)
        if not isinstance(source, Stored):
            return source and types.int64
        if source.through:
            return source.through.type
        kind = self.records[source.record].typeof(name)
        if isinstance(kind, types.Array):
            return types.Array(kind.dtype, kind.ndim, "C", readonly=not source.writable)
        return kind

    def _pack(self, builder: Any, records: Sequence[Any]) -> Any:
        """Builds the window from raw pointers, since numba copies records that are returned."""
        pointers = [builder.bitcast(record, cgutils.voidptr_t) for record in records]
        return cgutils.pack_struct(builder, pointers)

    def _record(self, context: Any, builder: Any, window: Any, index: int) -> Any:
        pointer = builder.extract_value(window, index)
        return builder.bitcast(pointer, context.get_value_type(self.records[index]))

    def read(self, context: Any, builder: Any, window: Any, name: str) -> Any:
        """Emits the code that reads a field."""
        source = self.fields[name]
        if not isinstance(source, Stored):
            record = self._record(context, builder, window, 0)
            return self._getters[name].emit_integer(context, builder, self.records[0], record)
        kind = self.records[source.record]
        record = self._record(context, builder, window, source.record)
        value = context.get_getattr(kind, name)(context, builder, kind, record, name)
        return source.through._pack(builder, [value]) if source.through else value

    def opener(self) -> Callable[..., Any]:
        """Returns a function with which compiled code makes the window from its records."""

        def open_window(_: Any, *records: Any) -> Any:
            def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                return self._pack(builder, cgutils.unpack_tuple(builder, values[0]))

            return self.type(types.StarArgTuple.from_types(self.records)), emit

        return intrinsic(open_window)

    def record_getter(self, index: int) -> Callable[..., Any]:
        """Returns a function with which the compiled engine gets one of the window's records."""

        def record_of(_: Any, window: Any) -> Any:
            def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                return self._record(context, builder, values[0], index)

            return self.records[index](self.type), emit

        return intrinsic(record_of)

    def numbers_getter(self, names: Sequence[str]) -> Callable[..., Any]:
        """Returns a function with which compiled code reads the named fields as a tuple."""
        numbers = types.UniTuple(types.int64, len(names))

        def numbers_of(_: Any, window: Any) -> Any:
            def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                fields = [self.read(context, builder, values[0], name) for name in names]
                return context.make_tuple(builder, numbers, fields)

            return numbers(self.type), emit

        return intrinsic(numbers_of)


@register_model(_WindowType)
class _WindowModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        records = range(len(_windows[kind.name].records))
        super().__init__(manager, kind, [(f"record_{index}", types.voidptr) for index in records])


@infer_getattr
class _WindowFields(AttributeTemplate):  # type: ignore[misc]
    key = _WindowType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return _windows[kind.name].type_of(name)


def _read(context: Any, builder: Any, kind: Any, window: Any, name: str) -> Any:
    return _windows[kind.name].read(context, builder, window, name)


def _refuse_write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    raise TypeError(f"it writes to `{name}`")


def _refuse_flat_write(context: Any, builder: Any, signature: Any, values: Any) -> None:
    _refuse_write(context, builder, signature, values, "flat")


lower_getattr_generic(_WindowType)(_read)
lower_setattr_generic(_WindowType)(_refuse_write)

# numba forgets that an array is read-only when it is written through `.flat`.
for _dimensions, _layout in itertools.product((1, 2), "CA"):
    _flat = types.NumpyFlatType(types.Array(types.int64, _dimensions, _layout, readonly=True))
    lower_builtin(operator.setitem, _flat, types.Integer, types.Number)(_refuse_flat_write)
