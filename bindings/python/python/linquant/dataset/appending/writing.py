"""Rounds new steps and writes them, with one read and one write of each key that they touch."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import uuid
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import zarr
from dask.delayed import delayed
from zarr.errors import UnstableSpecificationWarning
from zarr.storage import MemoryStore, StorePath

from ... import decode, encode
from ..._error import Error
from ..formats.joined import reading
from ..formats.zarr import blocks, keys, notes
from ..model import chunking, lazy
from ..run import scheduling
from . import exact, journal

if TYPE_CHECKING:
    from collections.abc import Iterator

    from dask.delayed import Delayed
    from numpy.typing import NDArray
    from zarr.abc.store import Store

    from .additions import Addition

_delayed: Any = delayed


@dataclasses.dataclass(frozen=True)
class Place:
    """Where an array's chunks go."""

    store: Store
    prefix: str
    layout: dict[str, Any]  # Its new metadata.

    def metadata(self) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UnstableSpecificationWarning)
            layout: Any = dict(self.layout)
            return zarr.AsyncArray(layout, StorePath(MemoryStore())).metadata


class Written(NamedTuple):
    name: str  # The array's.
    added: int  # In bytes.
    sums: dict[str, bytes]  # Each key's digest.


def tasks(addition: Addition, place: Place) -> Iterator[Delayed]:
    """Each writes whole chunks or shards, and gives what it did."""
    column, old = addition.column, addition.old
    axis, metadata = column.dims.index(column.along), place.metadata()
    unit, length = metadata.shards or metadata.chunks, addition.stored.shape[axis]
    first = length if old is None else 0
    start = first - first % unit[axis]
    shape = _along(metadata.shape, axis, metadata.shape[axis] - start)
    if not all(shape):
        return
    stored = reading.variable(old, addition.stored, {}, addition.stored.label) if old else None
    sides = chunking.block_shape(np.broadcast_to(np.zeros((), column.coding.dtype), shape), unit)
    for region in lazy.regions(shape, sides):
        low, high = max(region[axis].start + start, first), region[axis].stop + start
        before = after = None
        if stored is not None and low < length:
            before = lazy.block(stored, _along(region, axis, slice(low, min(high, length))))
        if high > length:
            span = slice(max(low - length, 0), high - length)
            after = lazy.block(addition.variable, _along(region, axis, span))
        rounding = None if after is None else addition.settings
        encoder = exact.Encoder(rounding, addition.packing, axis)
        region = _along(region, axis, slice(low, high))
        write = functools.partial(_write, column.name, place, metadata, encoder, region)
        key = f"append-{uuid.uuid4().hex}"
        yield _delayed(write, name=key)(before, after, dask_key_name=key)


def size(store: Store, array: str) -> int:
    """The bytes of an array's chunks."""

    async def measure() -> int:
        found = await keys.listed(store, f"{array}/")
        others = (*keys.METADATA, notes.HIDDEN)
        chunks = (key for key in found if not key.rpartition("/")[2].startswith(others))
        return sum(await keys.each(map(store.getsize, chunks)))

    return keys.waited_for(measure())


def is_shared(store: Store) -> bool:
    """Whether what another process writes to its copy of the store object gets to the store."""
    return not (isinstance(store, MemoryStore) or keys.is_icechunk(store))


def _write(
    name: str,
    place: Place,
    metadata: Any,
    encoder: exact.Encoder,
    region: lazy.Region,
    old: NDArray[Any] | None,
    new: NDArray[Any] | None,
) -> Written:
    if new is not None and encoder.rounding:
        settings: dict[str, Any] = encoder.rounding | {"packing": "fast"}
        new = decode(encode(new, **settings, threads=1), threads=1)
    both = [each for each in (old, new) if each is not None]
    values = both[0] if len(both) == 1 else np.concatenate(both, encoder.axis)
    return scheduling.awaited(_put(name, place, metadata, encoder, region, values))


async def _put(
    name: str,
    place: Place,
    metadata: Any,
    encoder: exact.Encoder,
    region: lazy.Region,
    values: NDArray[Any],
) -> Written:
    """Encodes in memory first, so that the store gets nothing that does not read back."""
    axis, unit = encoder.axis, metadata.shards or metadata.chunks
    first, held = region[axis].start, {}
    if first % unit[axis]:
        spans = (range(it.start // n, -(-it.stop // n)) for it, n in zip(region, unit, strict=True))
        for corner in itertools.product(*_along((*spans,), axis, [first // unit[axis]])):
            key = metadata.encode_chunk_key(corner)
            if (content := await keys.get(place.store, f"{place.prefix}/{key}")) is not None:
                held[key] = keys.buffer(content)
    size_before = sum(map(len, held.values()))
    # An absent chunk has no value without a fill, and would lose a NaN's payload with one.
    array: Any = zarr.AsyncArray(
        exact.encoding(metadata, encoder),
        StorePath(MemoryStore(held)),
        {"write_empty_chunks": True},
    )
    if exact.has_only_ours(metadata):
        await array.setitem(region, values)
    else:
        start = first - first % metadata.chunks[axis]
        old = await array.getitem(_along(region, axis, slice(start, first)))
        await array.setitem(region, values)
        now = await array.getitem(_along(region, axis, slice(start, region[axis].stop)))
        if not exact.are_identical(now, np.concatenate([old, values.astype(old.dtype)], axis)):
            raise Error(f"the codecs of {name} would change its values", "unsupported")
    await journal.put(place.store, held, f"{place.prefix}/")
    return Written(name, sum(map(len, held.values())) - size_before, blocks.sums(held))


def _along(items: tuple[Any, ...], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis + 1 :])
