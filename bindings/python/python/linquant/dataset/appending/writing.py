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
from ..formats.zarr import blocks, keys, notes, substitutes
from ..model import chunking, lazy
from ..plan import transforms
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
    has_swollen: bool  # Whether transformed steps had to be stored without loss.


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
    axis, span = encoder.axis, region[encoder.axis]
    pieces = [] if old is None else [old]
    whole = slice(span.stop, span.stop)
    if new is not None:
        first = span.stop - new.shape[axis]
        whole = _to_transform(metadata, encoder, slice(first, span.stop))
        head, middle, tail = np.split(new, [whole.start - first, whole.stop - first], axis)
        pieces += [_rounded(head, encoder), middle, _rounded(tail, encoder)]
    pieces = [each for each in pieces if each.size]
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis)
    return scheduling.awaited(_put(name, place, metadata, encoder, region, values, whole))


def _to_transform(metadata: Any, encoder: exact.Encoder, new: slice) -> slice:
    """Those of the new steps that fill whole chunks, which no later append rewrites."""
    side = metadata.chunks[encoder.axis]
    start, stop = new.start + -new.start % side, new.stop - new.stop % side
    if start < stop and "transform" in (encoder.rounding or {}) and exact.has_only_ours(metadata):
        return slice(start, stop)
    return slice(new.stop, new.stop)


def _rounded(values: NDArray[Any], encoder: exact.Encoder) -> NDArray[Any]:
    if not (values.size and encoder.rounding):
        return values
    settings: dict[str, Any] = transforms.without(encoder.rounding) | {"packing": "fast"}
    return decode(encode(values, **settings, threads=1), threads=1)


async def _put(
    name: str,
    place: Place,
    metadata: Any,
    encoder: exact.Encoder,
    region: lazy.Region,
    values: NDArray[Any],
    whole: slice,
) -> Written:
    """Encodes in memory first, so that the store gets nothing that does not read back.

    The steps in `whole` take the transform. All others are stored exactly as they are given.
    """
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
    config: Any = {"write_empty_chunks": True}
    path = StorePath(MemoryStore(held))
    array: Any = zarr.AsyncArray(substitutes.encoding(metadata, encoder), path, config)
    if exact.has_only_ours(metadata):
        transforming = substitutes.transforming(metadata, encoder.rounding or {})
        writers = array, zarr.AsyncArray(transforming, path, config), array
        edges = first, whole.start, whole.stop, region[axis].stop
        for writer, (low, high) in zip(writers, itertools.pairwise(edges), strict=True):
            if low < high:
                steps = _along((slice(None),) * values.ndim, axis, slice(low - first, high - first))
                await writer.setitem(_along(region, axis, slice(low, high)), values[steps])
    else:
        start = first - first % metadata.chunks[axis]
        old = await array.getitem(_along(region, axis, slice(start, first)))
        await array.setitem(region, values)
        now = await array.getitem(_along(region, axis, slice(start, region[axis].stop)))
        if not exact.are_identical(now, np.concatenate([old, values.astype(old.dtype)], axis)):
            raise Error(f"the codecs of {name} would change its values", "unsupported")
    await journal.put(place.store, held, f"{place.prefix}/")
    added = sum(map(len, held.values())) - size_before
    return Written(name, added, blocks.sums(held), encoder.has_swollen)


def _along(items: tuple[Any, ...], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis + 1 :])
