"""Undoes HDF5's filters outside HDF5, which serves one thread at a time and lacks netCDF's own."""

from __future__ import annotations

import bz2
import math
import zlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import h5py
import numcodecs
import numpy as np

from .... import decode, hdf5
from ...._error import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

Filters: TypeAlias = tuple[int, ...]  # Their ids, in the order of writing.

# HDF5 itself is quicker on smaller chunks.
_LEAST_CHUNK_BYTES = 32 << 10
# A larger chunk is inflated in pieces of this size, straight into its place.
_PIECE_BYTES = 8 << 20
_DEFLATE, _SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE


def _unshuffled(data: Any, dtype: np.dtype[Any]) -> NDArray[np.uint8]:
    shuffled = np.frombuffer(data, np.uint8)
    plain = np.empty_like(shuffled)
    whole = len(plain) - len(plain) % dtype.itemsize
    for byte, plane in enumerate(shuffled[:whole].reshape(dtype.itemsize, -1)):
        plain[byte : whole : dtype.itemsize] = plane
    plain[whole:] = shuffled[whole:]
    return plain


def _decoded(data: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    values = decode(data, threads=1)
    return values.astype(values.dtype.newbyteorder(dtype.byteorder), copy=False)


def _by_numcodecs(name: str) -> Callable[[Any, np.dtype[Any]], Any]:
    return lambda data, _: getattr(numcodecs, name)().decode(data)


_UNDO: dict[int, Callable[[Any, np.dtype[Any]], Any]] = {
    _DEFLATE: lambda data, _: zlib.decompress(data),
    _SHUFFLE: _unshuffled,
    h5py.h5z.FILTER_FLETCHER32: _by_numcodecs("Fletcher32"),
    307: lambda data, _: bz2.decompress(data),
    32001: _by_numcodecs("Blosc"),
    32015: _by_numcodecs("Zstd"),
    hdf5.FILTER_ID: _decoded,
}


def known(properties: h5py.h5p.PropDCID, dtype: np.dtype[Any]) -> Filters:
    """A dataset's filters, or none unless all can be undone here."""
    filters = tuple(properties.get_filter(n)[0] for n in range(properties.get_nfilters()))
    return filters if not dtype.hasobject and all(each in _UNDO for each in filters) else ()


def to_undo(properties: h5py.h5p.PropDCID, dtype: np.dtype[Any]) -> Filters:
    """A dataset's filters, or none if they are better left to HDF5."""
    if not (filters := known(properties, dtype)):
        return ()
    if not all(map(h5py.h5z.filter_avail, filters)):
        return filters
    is_large = math.prod(properties.get_chunk()) * dtype.itemsize >= _LEAST_CHUNK_BYTES
    # `check` must see our own filter work, as other readers need it.
    is_deflated = _DEFLATE in filters and hdf5.FILTER_ID not in filters
    return filters if is_large and is_deflated else ()


def undone(
    data: Any, filters: Filters, skipped: int, dtype: np.dtype[Any], cells: int
) -> NDArray[Any]:
    """A chunk's flat values. `skipped` has a bit for each filter that HDF5 left out."""
    try:
        return _undone(data, filters, skipped, dtype, cells)
    except Error:
        raise
    except (zlib.error, OSError, RuntimeError, ValueError) as error:
        is_checksum = any(words in str(error) for words in ("checksum", "incorrect data check"))
        cause = "its checksum fails" if is_checksum else "it cannot be decompressed"
        raise Error(f"it is damaged: {cause}", "corrupt-stream") from error


def _undone(
    data: Any, filters: Filters, skipped: int, dtype: np.dtype[Any], cells: int
) -> NDArray[Any]:
    is_large = cells * dtype.itemsize > _PIECE_BYTES
    if is_large and not skipped and filters in ((_DEFLATE,), (_SHUFFLE, _DEFLATE)):
        values = np.empty(cells, dtype)
        planes = dtype.itemsize if _SHUFFLE in filters else 1
        _inflate_into(values.view(np.uint8).reshape(-1, planes).T, data)
        return values
    for index, each in reversed(list(enumerate(filters))):
        if not skipped >> index & 1:
            data = _UNDO[each](data, dtype)
    return np.frombuffer(data, dtype)


def _inflate_into(planes: NDArray[np.uint8], data: bytes) -> None:
    stream, rest = zlib.decompressobj(), memoryview(data)

    def inflated(most: int) -> bytes:
        """Up to that many bytes; none only at the stream's end."""
        nonlocal rest
        while not stream.eof:
            given: Any = stream.unconsumed_tail
            if not given:
                given, rest = rest[:_PIECE_BYTES], rest[_PIECE_BYTES:]
            if piece := stream.decompress(given, most):
                return piece
            if not given and not stream.eof:
                raise ValueError("a chunk is cut short")
        return b""

    for plane in planes:
        done = 0
        while done < plane.size:
            if not (piece := inflated(min(plane.size - done, _PIECE_BYTES))):
                raise ValueError("a chunk holds too few values")
            plane[done : done + len(piece)] = np.frombuffer(piece, np.uint8)
            done += len(piece)
    if inflated(1):  # This also verifies the checksum.
        raise ValueError("a chunk holds too many values")
