"""Defines records: flat structures in memory, each declared once as a class of annotations.

    class Hand:
        plays: int                      # 64 bits, as is a float
        deck: Annotated[Bytes, 52]      # an array, with its shape

mypy checks code against the class. Compiled code gets a NumPy record with that layout (`dtype_of`),
and uncompiled code reads the same memory under the same names (`overlay`). The class is never
instantiated.
"""

import ctypes
import functools
import typing
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias, TypeVar, cast, overload

if TYPE_CHECKING:
    import numpy as np

Record = TypeVar("Record")
Item_co = TypeVar("Item_co", covariant=True)

# Contiguous NumPy arrays of int64 that are no part of a record, by their dimensions.
Vector: TypeAlias = Annotated["np.ndarray", 1]
Matrix: TypeAlias = Annotated["np.ndarray", 2]
Cube: TypeAlias = Annotated["np.ndarray", 3]
# The same arrays with items of int8, of float32 and of float64.
ByteVector: TypeAlias = Annotated["np.ndarray", 1, "int8"]
ByteMatrix: TypeAlias = Annotated["np.ndarray", 2, "int8"]
FloatVector: TypeAlias = Annotated["np.ndarray", 1, "float32"]
FloatMatrix: TypeAlias = Annotated["np.ndarray", 2, "float32"]
FloatCube: TypeAlias = Annotated["np.ndarray", 3, "float32"]
FixedByteCube: TypeAlias = Annotated["np.ndarray", 3, "int8", "read-only"]
DoubleVector: TypeAlias = Annotated["np.ndarray", 1, "float64"]


class Ints(Protocol):
    """This is the type of an array of 64-bit integers."""

    @overload
    def __getitem__(self, index: int, /) -> int: ...
    @overload
    def __getitem__(self, index: slice, /) -> Iterable[int]: ...
    @overload
    def __setitem__(self, index: int, value: int, /) -> None: ...
    @overload
    def __setitem__(self, index: slice, value: Sequence[int], /) -> None: ...
    def __iter__(self) -> Iterator[int]: ...
    def __len__(self) -> int: ...


class Bytes(Ints, Protocol):
    """This is the type of an array of 8-bit integers."""


class Grid(Protocol):
    """This is the type of a two-dimensional array of 64-bit integers."""

    @overload
    def __getitem__(self, index: tuple[int, int], /) -> int: ...
    @overload
    def __getitem__(self, row: int, /) -> Ints: ...
    def __setitem__(self, index: tuple[int, int], value: int, /) -> None: ...


class Records(Protocol[Item_co]):
    """This is the type of an array of records.

    In uncompiled code, indexing by a field's name gives that field of every record.
    """

    @overload
    def __getitem__(self, index: int, /) -> Item_co: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Records[Item_co]": ...
    @overload
    def __getitem__(self, field: str, /) -> "np.ndarray": ...
    def __len__(self) -> int: ...
    def copy(self) -> "Records[Item_co]": ...


@functools.cache
def fields_of(record: type) -> dict[str, tuple[type, tuple[int, ...]]]:
    """Returns each field's item type (`int`, `float`, `Bytes` or a record) and shape, in order."""
    fields = {}
    for name, hint in typing.get_type_hints(record, include_extras=True).items():
        kind, *shape = typing.get_args(hint) if typing.get_origin(hint) is Annotated else [hint]
        if typing.get_origin(kind) is Records:
            (kind,) = typing.get_args(kind)
        elif shape and kind is not Bytes:
            kind = int
        fields[name] = kind, tuple(shape)
    return fields


@functools.cache
def dtype_of(record: type) -> "np.dtype[np.void]":
    """Returns the record's layout as a NumPy dtype, which compiled code uses too."""
    import numpy as np

    numbers: dict[type, str] = {int: "i8", float: "f8", Bytes: "i1"}
    fields = fields_of(record).items()
    return np.dtype(
        [(name, numbers.get(item) or dtype_of(item), shape) for name, (item, shape) in fields],
        align=True,
    )


@functools.cache
def _structure_of(record: type) -> type[ctypes.Structure]:
    numbers: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double, Bytes: ctypes.c_int8}
    fields = []
    for name, (item, shape) in fields_of(record).items():
        kind = numbers.get(item) or _structure_of(item)
        for size in reversed(shape):
            kind = kind * size
        fields.append((name, kind))
    return type(record.__name__, (ctypes.Structure,), {"_fields_": fields})


def size_of(record: type) -> int:
    """Returns the size of a record in bytes."""
    return ctypes.sizeof(_structure_of(record))


def offset_of(record: type, field: str) -> int:
    """Returns the number of bytes from the start of a record to one of its fields."""
    return int(getattr(_structure_of(record), field).offset)


def new_records(record: type[Record], size: int = 1, zeroed: bool = True) -> Records[Record]:
    import numpy as np

    allocate = np.zeros if zeroed else np.empty
    return cast(Records[Record], allocate(size, dtype_of(cast(type, record))))


def _plain(memory: Any) -> Any:
    """Returns an array as bytes. NumPy takes long to describe the buffer of an array of records."""
    return memory.view("u1") if hasattr(memory, "dtype") else memory


def records_in(record: type[Record], buffer: object) -> Records[Record]:
    """Returns an array of records that shares the buffer's memory."""
    import numpy as np

    return cast(Records[Record], np.frombuffer(bytes_of(buffer), dtype_of(cast(type, record))))


def overlay(record: type[Record], buffer: object) -> Record:
    """Returns the record at the start of a buffer, for uncompiled code to read and write."""
    return cast(Record, _structure_of(cast(type, record)).from_buffer(_plain(buffer)))


def bytes_of(memory: object) -> memoryview:
    """Returns a byte view of an overlay, of one of its arrays, or of any other buffer."""
    return memoryview(_plain(memory)).cast("B")
