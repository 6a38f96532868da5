"""The header of a classic netCDF file, and where each variable's values lie behind it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .fitting import VERSIONS, Contents, refusal

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TYPES = ("i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8")  # From 1.
_DIMENSIONS, _VARIABLES, _ATTRIBUTES = 10, 11, 12
# By version. The last variable of a file may be larger, as nothing is found by its size.
_MOST_BYTES = {1: 2**31 - 4, 2: 2**32 - 4, 5: 2**63 - 4}
_MOST_OFFSET = {1: 2**31 - 1, 2: 2**63 - 1, 5: 2**63 - 1}


class Place(NamedTuple):
    start: int
    strides: tuple[int, ...]


def laid_out(contents: Contents) -> tuple[bytes, dict[str, Place], int]:
    """The header, each variable's place, and the size of the file."""
    form, version = contents.form, VERSIONS[contents.form]
    for name, length in contents.dimensions.items():
        if length > _MOST_BYTES[version]:
            raise refusal(form, f"the dimension {name}, of length {length}", "cdf5")
    strides, sizes, recorded = {}, {}, []
    for name, (source, coding, _) in contents.variables.items():
        width = coding.dtype.itemsize
        strides[name] = [math.prod(source.shape[n + 1 :]) * width for n in range(source.ndim)]
        if source.dims[:1] == (contents.record,):
            recorded.append(name)
        sizes[name] = strides[name][0] if recorded[-1:] == [name] else source.size * width
    padded = {name: size + -size % 4 for name, size in sizes.items()}
    order = [*(name for name in sizes if name not in set(recorded)), *recorded]
    starts = dict.fromkeys(order, 0)
    end = len(_Header(version).of(contents, padded, starts))
    for name in order:
        if end > _MOST_OFFSET[version]:
            raise refusal(form, f"{name}, which would start beyond 2 GiB", "64bit-offset")
        if padded[name] > _MOST_BYTES[version] and name != order[-1]:
            raise refusal(form, f"{name}, of {sizes[name]} bytes", "cdf5")
        starts[name], end = end, end + padded[name]
    if recorded:
        # One variable alone has no padding between its records.
        record = (
            sizes[recorded[0]] if len(recorded) == 1 else sum(map(padded.__getitem__, recorded))
        )
        end = starts[recorded[0]] + record * contents.dimensions[contents.record or ""]
        for name in recorded:
            strides[name][0] = record
    places = {name: Place(starts[name], tuple(strides[name])) for name in order}
    return _Header(version).of(contents, padded, starts), places, end


class _Header:
    def __init__(self, version: int) -> None:
        self._version = version
        self._count_size = 8 if version == 5 else 4

    def of(self, contents: Contents, sizes: Mapping[str, int], starts: Mapping[str, int]) -> bytes:
        numbers = {name: number for number, name in enumerate(contents.dimensions)}
        dimensions = {
            name: self._count(0 if name == contents.record else length)
            for name, length in contents.dimensions.items()
        }
        variables = {
            name: self._count(source.ndim)
            + b"".join(self._count(numbers[str(dim)]) for dim in source.dims)
            + self._attributes(attrs)
            + _type(coding.dtype)
            + self._count(min(sizes[name], 256**self._count_size - 1))
            + starts[name].to_bytes(4 if self._version == 1 else 8)
            for name, (source, coding, attrs) in contents.variables.items()
        }
        return (
            b"CDF"
            + bytes([self._version])
            + self._count(contents.dimensions.get(contents.record or "", 0))
            + self._list(_DIMENSIONS, dimensions)
            + self._attributes(contents.attrs)
            + self._list(_VARIABLES, variables)
        )

    def _count(self, count: int) -> bytes:
        return count.to_bytes(self._count_size)

    def _counted(self, count: int, data: bytes) -> bytes:
        return self._count(count) + data + bytes(-len(data) % 4)

    def _list(self, tag: int, items: Mapping[str, bytes]) -> bytes:
        named = (self._counted(len(k.encode()), k.encode()) + v for k, v in items.items())
        return (tag if items else 0).to_bytes(4) + self._count(len(items)) + b"".join(named)

    def _attributes(self, attrs: Mapping[str, NDArray[Any]]) -> bytes:
        items = {k: _type(v.dtype) + self._counted(v.size, v.tobytes()) for k, v in attrs.items()}
        return self._list(_ATTRIBUTES, items)


def _type(dtype: Any) -> bytes:
    return (_TYPES.index(dtype.str[1:]) + 1).to_bytes(4)
