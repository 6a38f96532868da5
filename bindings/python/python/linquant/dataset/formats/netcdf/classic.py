"""Finds the values in a netCDF-3 file, since libnetcdf reads zeros past the end of a cut one.

Reading them directly also lets threads work at once, and takes a quarter of libnetcdf's time.
"""

from __future__ import annotations

import dataclasses
import math
import mmap
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ...._error import Error
from . import attributes, listing

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MAGICS = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
_TYPES = dict(enumerate(("i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"), 1))
_MAPPED_BYTES = 8 << 20
_MOST_NAME_BYTES = 256  # NC_MAX_NAME.
_MOST_AXES = 32  # In HDF5, and in the codec.


@dataclasses.dataclass(frozen=True)
class Extent:
    """Where one variable lies in its file."""

    path: Path
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    start: int

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def end(self) -> int:
        last = sum((n - 1) * step for n, step in zip(self.shape, self.strides, strict=True))
        return self.start + last + self.dtype.itemsize if self.nbytes else 0

    def read(self, _lengths: tuple[int, ...], region: tuple[slice, ...]) -> NDArray[Any]:
        """Copies a region out, in this machine's byte order."""
        with self.path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), self.end, access=mmap.ACCESS_READ)
        whole: Any = np.ndarray(self.shape, self.dtype, mapped, self.start, self.strides)
        part = whole[(*region, ...)]
        values = np.empty(part.shape, self.dtype.newbyteorder("="))
        if not part.ndim or not hasattr(mapped, "madvise"):
            values[...] = part
            return values
        # Mapped pages count as our memory, and a thin region touches far more than it holds.
        rows = max(1, _MAPPED_BYTES // max(1, abs(part.strides[0])))
        for row in range(0, len(part), rows):
            values[row : row + rows] = part[row : row + rows]
            mapped.madvise(mmap.MADV_DONTNEED)
        return values


def root(path: Path) -> listing.Group | None:
    """All that the file holds, or None if it is not netCDF-3."""
    with path.open("rb") as file:
        magic = file.read(4)
        if magic not in _MAGICS:
            return None
        header = _Header(file, version=magic[3])
        found = header.extents(path)
    for name, extent in found.items():
        if extent.end > header.file_size:
            raise Error(
                f"the file is cut short: it has {header.file_size} bytes, "
                f"and {name} ends at byte {extent.end}",
                "corrupt-stream",
            )
    group = listing.Group(header.attrs[""])
    for name, each in found.items():
        dtype = np.dtype(str(each.dtype.str[1:]))
        attrs = header.attrs[name]
        group.arrays[name] = listing.Array(attrs, dtype, each.shape, each.nbytes, each.read)
    return group


def extents(file: BinaryIO, path: Path) -> dict[str, Extent] | None:
    """Each variable's, from the header alone; or None if the file is not netCDF-3."""
    magic = file.read(4)
    return _Header(file, version=magic[3]).extents(path) if magic in _MAGICS else None


def _damaged(fault: str) -> Error:
    return Error(f"its header {fault}", "corrupt-stream")


class _Header:
    def __init__(self, file: BinaryIO, version: int) -> None:
        self.file_size = os.fstat(file.fileno()).st_size
        self.attrs: dict[str, dict[str, Any]] = {}  # By variable. The file's own are under "".
        self._file = file
        self._count_size = 8 if version == 5 else 4
        self._offset_size = 4 if version == 1 else 8

    def extents(self, path: Path) -> dict[str, Extent]:
        records = self._count()
        if records == 256**self._count_size - 1:
            raise Error("it was streamed, and does not count its records", "unsupported")
        lengths = [self._count() for _ in self._names("dimension")]
        if (longest := max(records, *lengths, 0)) >= 2**63:
            raise _damaged(f"has a dimension of length {longest}, where netCDF stays below 2^63")
        if lengths.count(0) > 1:
            raise _damaged("has more than one unlimited dimension")
        self.attrs[""] = attributes.as_read(self._attributes(), is_char=False)
        found = {}
        for name in self._names("variable"):
            shape = self._shape(name, lengths)
            stored = self._attributes()
            dtype = self._dtype()
            self.attrs[name] = attributes.as_read(stored, is_char=dtype.kind == "S")
            self._count()  # Its size, which overflows in large files.
            strides = tuple(math.prod(shape[n + 1 :]) * dtype.itemsize for n in range(len(shape)))
            found[name] = Extent(path, dtype, shape, strides, self._number(self._offset_size))

        # A length of 0 marks the unlimited axis, along which the variables take turns.
        recorded = {name: each for name, each in found.items() if each.shape[:1] == (0,)}
        sizes = [each.strides[0] for each in recorded.values()]
        record_size = sizes[0] if len(sizes) == 1 else sum(size + -size % 4 for size in sizes)
        for name, each in recorded.items():
            found[name] = dataclasses.replace(
                each, shape=(records, *each.shape[1:]), strides=(record_size, *each.strides[1:])
            )
        return found

    def _bytes(self, size: int) -> bytes:
        padded = size + -size % 4
        if padded > self.file_size - self._file.tell():
            raise Error("the file is cut short, within its header", "corrupt-stream")
        return self._file.read(padded)[:size]

    def _number(self, size: int) -> int:
        return int.from_bytes(self._bytes(size), "big")

    def _count(self) -> int:
        return self._number(self._count_size)

    def _names(self, noun: str) -> Iterator[str]:
        """Reads a list. The caller reads what follows each name."""
        self._number(4)  # The tag, which the order implies.
        seen = set()
        for _ in range(self._count()):
            name = self._name(noun)
            if name in seen:
                raise _damaged(f"has the {noun} {name} twice")
            seen.add(name)
            yield name

    def _name(self, noun: str) -> str:
        size = self._count()
        # libnetcdf would copy a longer name past the end of netCDF4's buffer.
        if size > _MOST_NAME_BYTES:
            raise _damaged(f"has a name of {size} bytes, where netCDF allows {_MOST_NAME_BYTES}")
        name = self._bytes(size).partition(b"\0")[0].decode(errors="replace")
        is_path = "/" in name and noun != "attribute"
        if not name or is_path or "\ufffd" in name or not unicodedata.is_normalized("NFC", name):
            raise _damaged(f"has the {noun} {name!r}, which is no name in netCDF")
        return name

    def _shape(self, name: str, lengths: list[int]) -> tuple[int, ...]:
        axes = self._count()
        if axes > _MOST_AXES:
            raise Error(f"{name} has {axes} axes, and {_MOST_AXES} is the most", "unsupported")
        ids = [self._count() for _ in range(axes)]
        if any(each >= len(lengths) for each in ids):
            raise _damaged(f"gives {name} a dimension that it does not define")
        shape = tuple(lengths[each] for each in ids)
        if 0 in shape[1:]:
            raise _damaged(f"gives {name} an unlimited dimension that is not its first")
        return shape

    def _dtype(self) -> np.dtype[Any]:
        code = self._number(4)
        if code not in _TYPES:
            raise _damaged(f"names the unknown type {code}")
        return np.dtype(">" + _TYPES[code])

    def _attributes(self) -> dict[str, Any]:
        found = {}
        for name in self._names("attribute"):
            dtype = self._dtype()
            data = self._bytes(dtype.itemsize * self._count())
            is_char = dtype.kind == "S"
            found[name] = data if is_char else np.frombuffer(data, dtype).astype(dtype.str[1:])
        return found
