"""Encodes chunks whose values are already rounded: none may change, and they must stay small.

Their grid holds them best. But each append keeps its own extremes, which lie off the grid, so
settings are tried, and count only if the chunk comes back bit for bit.
"""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from zarr.codecs import ShardingCodec

from ... import decode, encode
from ... import numcodecs as format_2
from ... import zarr as format_3

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from numpy.typing import NDArray

_MOST_IN_A_TILE = 65536
_OF_A_GRID = ("abs_error", "pointwise_error", "fill_value")


@dataclasses.dataclass
class Encoder:
    rounding: dict[str, Any] | None  # The settings that rounded the values, if any did.
    packing: Any
    axis: int  # That of the steps.
    has_swollen: bool = False  # Whether it has met values that a transform left off the grid.

    def __call__(self, chunk: NDArray[Any]) -> bytes:
        found = []
        if self.rounding is not None and chunk.dtype.kind in "iuf":
            grid = {key: self.rounding[key] for key in _OF_A_GRID if key in self.rounding}
            if stream := self._if_exact(chunk, grid):
                return stream
            # A tile of one step has extremes of only one append.
            thin: dict[str, Any] = {"tile_shape": self._thin(chunk.shape)}
            found.append(self._if_exact(chunk, grid | thin))
            if "transform" in self.rounding and not found[-1]:
                # Such steps must not spoil the others' tiles.
                self.has_swollen = True
                found.append(encode(chunk, abs_error=0, **thin, packing=self.packing, threads=1))
        lossless = encode(chunk, abs_error=0, packing=self.packing, threads=1)
        return min([lossless, *filter(None, found)], key=len)

    def _if_exact(self, chunk: NDArray[Any], grid: dict[str, Any]) -> bytes | None:
        stream = encode(chunk, **grid, keep_extremes=True, packing=self.packing, threads=1)
        return stream if are_identical(decode(stream, threads=1), chunk) else None

    def _thin(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        sides, room = [1] * len(shape), _MOST_IN_A_TILE
        for axis in reversed(range(len(shape))):
            if axis != self.axis:
                sides[axis] = -(-shape[axis] // -(-shape[axis] // room))
                room //= sides[axis]
        return tuple(sides)


def are_identical(one: NDArray[Any], other: NDArray[Any]) -> bool:
    if one.dtype.kind not in "fc":
        return bool(((one == other) | ((one != one) & (other != other))).all())
    return one.tobytes() == other.astype(one.dtype, copy=False).tobytes()


def settings(metadata: Any) -> dict[str, Any] | None:
    """Those of our codec, if the array has it."""
    for codec in _chain(metadata):
        if isinstance(codec, format_3.Linquant):
            return dict(codec.to_dict()["configuration"])
        if isinstance(codec, format_2.Linquant):
            return codec.get_config()
    return None


def has_only_ours(metadata: Any) -> bool:
    return all(isinstance(it, format_3.Linquant | format_2.Linquant) for it in _chain(metadata))


def _chain(metadata: Any) -> Iterator[Any]:
    if metadata.zarr_format == 3:
        return _unsharded(metadata.codecs)
    return filter(None, [*(metadata.filters or ()), metadata.compressor])


def _unsharded(codecs: Sequence[Any]) -> Iterator[Any]:
    for codec in codecs:
        yield from _unsharded(codec.codecs) if isinstance(codec, ShardingCodec) else [codec]
