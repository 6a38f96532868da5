"""The chunks and shards of an array. Along an axis that may grow, neither is cut to its length."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from ...._error import Error
from ...model import chunking

if TYPE_CHECKING:
    import xarray as xr

    from ...request import Request

# Every read fetches a shard's index, which has 16 bytes for each.
_MOST_CHUNKS = 1 << 20
_MOST_PADDING_CELLS = 1 << 28
# Times and their bounds are read whole by everyone, so they must not gain a chunk every day.
_THIN_CELLS, _LEAST_THIN_STEPS = 4, 1024


def shapes(
    variable: xr.Variable, request: Request
) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
    """Along other axes than those named, a shard is as the input's, or else one chunk long."""
    chunks, shards = chunking.asked(variable, request.chunks), request.shards
    if request.zarr_format == 2:
        inner, outer = chunking.chunk_shape(variable, chunks), None
    else:
        inner, outer = chunking.sharded_shapes(variable, chunks)
    sides, lengths = list(inner), list(outer or inner)
    for axis, name in enumerate(map(str, variable.dims)):
        if name in shards:
            lengths[axis] = length = int(shards[name])
            if length % int(chunks.get(name, 1)):
                message = (
                    f"a shard of {length} along {name} holds no whole chunks of {chunks[name]}"
                )
                raise Error(message, "invalid-config")
            sides[axis] = int(chunks.get(name) or _divisor(length, sides[axis]))
        elif name == request.along and outer is None:
            is_thin = variable.size <= _THIN_CELLS * variable.shape[axis]
            side = chunks.get(name) or max(sides[axis], _LEAST_THIN_STEPS if is_thin else 1)
            sides[axis] = lengths[axis] = int(side)
    if math.prod(sides) > math.prod(inner) + _MOST_PADDING_CELLS:
        raise Error(f"a chunk of {sides} is far longer than the variable", "invalid-config")
    if (count := math.prod(lengths) // math.prod(sides)) > _MOST_CHUNKS:
        message = f"a shard would hold {count} chunks, and the most is {_MOST_CHUNKS}"
        raise Error(message, "invalid-config")
    return tuple(sides), tuple(lengths) if outer or shards.keys() & variable.dims else None


def _divisor(length: int, most: int) -> int:
    return next(side for side in range(min(length, most), 0, -1) if not length % side)
