"""Encodes blocks of values, and hands on the keys that they make."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Awaitable, Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeAlias

import zarr
from zarr.storage import MemoryStore, StorePath

from ...model import digests
from ...run import scheduling
from . import keys, substitutes

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from zarr.abc.buffer import Buffer
    from zarr.abc.store import Store

    from ...model.lazy import Region

Contents: TypeAlias = "dict[str, Buffer]"
Deliver: TypeAlias = Callable[[Contents], Awaitable[Any]]

# Zarr copies each chunk unless it is handed that one alone. For small ones, a call costs more.
_LEAST_BYTES_ALONE = 256 << 10


@dataclasses.dataclass(frozen=True)
class Encoder:
    """Takes blocks of whole chunks, or of whole shards if the array has them."""

    path: str
    metadata: Any  # With the bound, which the stored metadata lacks.
    unit: tuple[int, ...]  # The shape of what one key holds.
    transformed: dict[str, Any] | None = None  # The settings, if they name a transform.
    growing: int | None = None  # An axis along which an append may continue the last chunk.

    def units(self, region: Region | None = None) -> Iterator[tuple[str, Region]]:
        """Each key of a block, or of the whole array, and the cells that it holds."""
        shape = self.metadata.shape
        cuts = []
        for cut, length, side in zip(
            region or [slice(None)] * len(shape), shape, self.unit, strict=True
        ):
            first, end, _ = cut.indices(length)
            cuts.append([slice(start, min(start + side, end)) for start in range(first, end, side)])
        for cells in itertools.product(*cuts):
            place = tuple(cut.start // side for cut, side in zip(cells, self.unit, strict=True))
            yield f"{self.path}/{self.metadata.encode_chunk_key(place)}", cells

    async def encoded(self, region: Region, block: NDArray[Any], kept: Collection[str]) -> Contents:
        """The block's keys, but for those that are kept from an earlier run."""
        contents: Contents = {}
        is_large = block.ndim and math.prod(self.unit) * block.itemsize >= _LEAST_BYTES_ALONE
        for metadata, part in self._parts(region):
            array = self._array(MemoryStore(contents), metadata)
            wanted = [part]
            if kept or is_large:
                wanted = [cells for key, cells in self.units(part) if key not in kept]
            await keys.each(
                array.setitem(cells, block[tuple(map(_within, region, cells))]) for cells in wanted
            )
        return contents

    def damaged(self, store: Store, units: list[tuple[str, Region]]) -> list[str]:
        """Those of these keys that do not decode, as after a power cut."""

        async def is_whole(key: str, cells: Region) -> bool:
            try:
                await self._array(store, self.metadata).getitem(cells)
            except Exception:  # Each codec has its own types.
                return False
            return await store.getsize(key) > 0  # Zarr takes an empty shard for an absent one.

        return [key for key, cells in units if not scheduling.awaited(is_whole(key, cells))]

    def _parts(self, region: Region) -> Iterator[tuple[Any, Region]]:
        """A block's parts, and the metadata to encode each by."""
        if self.transformed is None:
            yield self.metadata, region
            return
        transforming, axis = substitutes.transforming(self.metadata, self.transformed), self.growing
        if axis is None:
            yield transforming, region
            return
        # Only values on a grid stay small when their chunk is continued.
        start, stop = region[axis].start, region[axis].stop
        end = stop - stop % self.metadata.chunks[axis]
        for metadata, low, high in (transforming, start, end), (self.metadata, end, stop):
            if low < high:
                yield metadata, (*region[:axis], slice(low, high), *region[axis + 1 :])

    def _array(self, store: Store, metadata: Any) -> Any:
        # An absent chunk has no value without a fill, and would lose a NaN's payload with one.
        config: Any = {"write_empty_chunks": True}
        return zarr.AsyncArray(metadata, StorePath(store, self.path), config)


@dataclasses.dataclass(frozen=True)
class Job:
    """What a task does with its block. It gives what `deliver` did, and each key's digest."""

    encoder: Encoder
    region: Region
    kept: frozenset[str]
    deliver: Deliver

    def __call__(self, block: NDArray[Any]) -> Any:
        return scheduling.awaited(self._run(block))

    async def _run(self, block: NDArray[Any]) -> Any:
        contents = await self.encoder.encoded(self.region, block, self.kept)
        return await self.deliver(contents), sums(contents)


def sums(contents: Contents) -> dict[str, bytes]:
    return {key: digests.of(content.as_numpy_array()) for key, content in contents.items()}


def _within(outer: slice, inner: slice) -> slice:
    start = outer.start or 0
    return slice(inner.start - start, inner.stop - start)
