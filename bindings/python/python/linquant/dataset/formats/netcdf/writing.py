"""Writes netCDF-4. Dask's tasks compress whole chunks, and this process alone puts them in place.

HDF5 would run its filters on one thread, and lets only one process write.
"""

from __future__ import annotations

import functools
import itertools
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from .... import decode, encode
from ...._error import Error
from ...model import chunking
from ...run import scheduling
from . import header
from .disk import Hdf5File
from .hdf5_values import LOCK

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ...model.lazy import Region
    from ...model.names import Groups
    from ...plan import Plan
    from .header import Storage

_Corner = tuple[int, ...]
_Piece = tuple[_Corner, "bytes | NDArray[Any]"]


def write(
    groups: Groups,
    plans: Mapping[str, Plan],
    path: Path,
    chunks: Mapping[str, int],
    is_classic_model: bool = False,
) -> None:
    """Writes raw groups to a new file: data with our filter as planned, the rest without it."""
    stored = header.write(groups, plans, path, chunks, is_classic_model)
    tasks = (task for variable, storage in stored for task in _tasks(variable, storage))
    with Hdf5File(path) as disk:
        with h5py.File(disk, "r+") as file:

            def take(block: tuple[str, list[_Piece]]) -> None:
                with LOCK:
                    _put(file[block[0]], block[1])
                    disk.check()

            scheduling.consume(tasks, take, "writing")
        disk.check()


def _put(target: h5py.Dataset, pieces: list[_Piece]) -> None:
    for corner, content in pieces:
        if isinstance(content, bytes):
            target.id.write_direct_chunk(corner, content)
        else:
            target[_region(corner, content.shape)] = content


def _tasks(variable: xr.Variable, storage: Storage) -> Iterator[scheduling.Task]:
    sides = chunking.block_shape(variable, storage.chunk_shape)
    return scheduling.each_block(variable, functools.partial(_pieces, storage), sides)


def _pieces(storage: Storage, region: Region, block: NDArray[Any]) -> tuple[str, list[_Piece]]:
    """Where a block goes, and its compressed chunks or else its plain values."""
    origin, block = tuple(each.start for each in region), np.asarray(block, storage.dtype)
    if storage.encoding is not None:
        block = _encoded(block, storage.encoding, storage.path[1:])
    if storage.rounding is not None:
        block = decode(_stream(block, storage.rounding, storage), threads=1)
    if not storage.is_compressed:
        return storage.path, [(origin, block)]
    return storage.path, [
        (
            tuple(start + offset for start, offset in zip(origin, corner, strict=True)),
            compressed(block[_region(corner, storage.chunk_shape)], storage),
        )
        for corner in _corners(block.shape, storage.chunk_shape)
    ]


def _encoded(block: NDArray[Any], encoding: str, label: str) -> NDArray[Any]:
    try:
        text = [each if isinstance(each, bytes) else each.encode(encoding) for each in block.flat]
    except (AttributeError, LookupError, UnicodeError) as error:
        message = f"{label} holds what is not text in {encoding} ({error}): write Zarr"
        raise Error(message, "unsupported") from error
    if any(b"\0" in each for each in text):
        raise Error(f"{label} has a NUL, at which netCDF ends a string: write Zarr", "unsupported")
    return np.array(text, block.dtype).reshape(block.shape)


def compressed(chunk: NDArray[Any], storage: Storage) -> bytes:
    """A chunk as the file holds it."""
    if chunk.shape != storage.chunk_shape:
        # The padding comes into view if an unlimited axis grows, so it is the fill if it can be.
        widths = [(0, a - b) for a, b in zip(storage.chunk_shape, chunk.shape, strict=True)]
        if storage.fill is None:
            chunk = np.pad(chunk, widths, mode="edge")
        else:
            chunk = np.pad(chunk, widths, constant_values=np.asarray(storage.fill))
    if storage.settings is None:
        shuffled = chunk.ravel().view(np.uint8).reshape(-1, chunk.itemsize).T
        return zlib.compress(shuffled.tobytes(), header.DEFLATE_LEVEL)
    return _stream(chunk, storage.settings, storage)


def _stream(values: NDArray[Any], settings: dict[str, Any], storage: Storage) -> bytes:
    try:
        return encode(values, **settings, threads=1)
    except Error as error:
        raise Error(f"{storage.path[1:]}: {error}", error.kind) from error


def _corners(shape: tuple[int, ...], sides: tuple[int, ...]) -> Iterator[_Corner]:
    return itertools.product(*(range(0, n, side) for n, side in zip(shape, sides, strict=True)))


def _region(corner: _Corner, sides: tuple[int, ...]) -> tuple[slice, ...]:
    return tuple(slice(start, start + side) for start, side in zip(corner, sides, strict=True))
