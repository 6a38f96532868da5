"""How a variable is cut: into chunks for storing, and into blocks of them for Dask's tasks."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import xarray as xr

from ..._error import Error

if TYPE_CHECKING:
    from .names import Groups

CHUNK_BYTES = 4 << 20
BLOCK_BYTES = 32 << 20
# A block grows to this to hold whole chunks of the input, and beyond it only to hold one.
MOST_BLOCK_BYTES = 256 << 20
# Each chunk of a block takes memory of its own, however small it is.
_MOST_CHUNKS_IN_A_BLOCK = 4096
# Text of any length is counted as this many bytes a cell.
_TEXT_BYTES = 64
_OWN = "linquant_chunks"  # In a variable's encoding.
# There too, if it takes a transform: the axis along which it may grow, or None.
_TRANSFORMED = "linquant_transformed"
# A transform gains by a third axis, so a chunk grows up to this to hold that many planes.
_MOST_TRANSFORMED_BYTES, _PLANES = 16 << 20, 8
# A step of so many cells is worth a chunk of its own.
_LEAST_CELLS_IN_A_STEP = 1 << 16


def check_requested(groups: Groups, requested: Mapping[str, int] | None) -> None:
    """Refuses lengths that are not lengths, or are of no dimension."""
    known = sorted({str(dim) for group in groups.values() for dim in group.dims})
    if not isinstance(requested, Mapping | None):
        raise Error(
            f"chunks must map dimensions to lengths, not be {requested!r}", "invalid-config"
        )
    for name, length in (requested or {}).items():
        if name not in known:
            message = (
                f"the chunks name {name}, which is not among the dimensions: {', '.join(known)}"
            )
            raise Error(message, "invalid-config")
        if not isinstance(length, Integral) or int(length) < 1:
            message = f"a chunk's length along {name} must be 1 or more, not {length!r}"
            raise Error(message, "invalid-config")


def ask(variable: xr.Variable, own: Mapping[str, int]) -> None:
    """Notes the lengths that are requested for this variable alone."""
    if own:
        variable.encoding = variable.encoding | {_OWN: own}


def suit_transform(variable: xr.Variable, along: str | None) -> None:
    """Notes that its chunks are to hold a few whole planes, and if they can, no padding."""
    variable.encoding = variable.encoding | {_TRANSFORMED: along}


def single_steps(variable: xr.Variable, along: str) -> dict[str, int]:
    """Chunks that no append continues, unless they would be too small."""
    is_worth = along in variable.dims[:-2] and (
        variable.size >= _LEAST_CELLS_IN_A_STEP * variable.sizes[along]
    )
    return {along: 1} if is_worth else {}


def asked(variable: xr.Variable, requested: Mapping[str, int]) -> Mapping[str, int]:
    """The lengths that are requested for all variables, and over those its own."""
    return {**requested, **variable.encoding.get(_OWN, {})}


def input_chunks(variable: Any) -> tuple[int, ...]:
    """The sides of the pieces in which the values are read or computed: 1 if any will do."""
    if not isinstance(variable, xr.Variable):
        sides = [1] * variable.ndim
    elif variable.chunks is not None:
        sides = [max(lengths) for lengths in variable.chunks]
    else:
        preferred = variable.encoding.get("preferred_chunks") or {}
        noted = (preferred.get(name, 1) for name in variable.dims)
        sides = [max(each) if isinstance(each, tuple | list) else int(each) for each in noted]
    return _cut(sides, _lengths(variable))


def chunk_shape(variable: xr.Variable, requested: Mapping[str, int]) -> tuple[int, ...]:
    """The requested sides, cut to the variable. The other axes share a few MiB, last axis first.

    If none is requested and those would cut across the input's chunks, it follows the input's.
    """
    requested = asked(variable, requested)
    lengths, cells = _lengths(variable), CHUNK_BYTES // _cell_bytes(variable)
    sides = _cut([int(requested.get(str(name), 1)) for name in variable.dims], lengths)
    free = [axis for axis, name in enumerate(variable.dims) if name not in requested]
    if _TRANSFORMED in variable.encoding:
        most = _MOST_TRANSFORMED_BYTES // _cell_bytes(variable)
        cells = min(max(cells, _PLANES * math.prod(lengths[-2:])), most)
    sides = _grown(sides, free, lengths, cells)
    if _TRANSFORMED in variable.encoding:
        sides = _unpadded(variable, sides, free)
    if len(free) < variable.ndim or _is_one_block(variable):
        return sides
    given = input_chunks(variable)
    together = math.prod(_cut(_common(sides, given, lengths), lengths))
    if together * _cell_bytes(variable) <= BLOCK_BYTES:
        return sides
    if math.prod(given) <= cells:
        return _cut(_grown(given, free, lengths, cells), lengths)
    return _divided(given, lengths, cells)


def sharded_shapes(
    variable: xr.Variable, requested: Mapping[str, int]
) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
    """Chunks and shards: the input's if it has shards, which grow to hold whole chunks."""
    if "shards" not in variable.encoding:
        return chunk_shape(variable, requested), None
    requested = asked(variable, requested)
    axes = zip(variable.dims, variable.shape, variable.encoding["chunks"], strict=True)
    chunks = tuple(
        min(int(requested[str(name)]), max(length, 1)) if name in requested else side
        for name, length, side in axes
    )
    pairs = zip(variable.encoding["shards"], chunks, strict=True)
    return chunks, tuple(shard + -shard % side for shard, side in pairs)


def block_shape(variable: Any, chunk_shape: Sequence[int]) -> tuple[int, ...]:
    """A whole number of chunks along each axis, enough to be worth one task.

    If memory allows, it is a whole number of the input's chunks too, so that each is read once.
    `variable` is anything with a shape and a dtype. A chunk of one cell stands for none.
    """
    cells, held = BLOCK_BYTES // _cell_bytes(variable), math.prod(chunk_shape)
    most = _MOST_CHUNKS_IN_A_BLOCK * held if held > 1 else cells
    return _block(variable, chunk_shape, min(cells, most))


def reading_shape(variable: xr.Variable, beside: xr.Variable | None = None) -> tuple[int, ...]:
    """The blocks in which to read a variable, alone or beside another of its shape."""
    if _is_one_block(variable):
        return tuple(_lengths(variable))
    unit = input_chunks(variable if beside is None else beside)
    return _block(variable, unit, BLOCK_BYTES // _cell_bytes(variable))


def _unpadded(variable: xr.Variable, given: Sequence[int], free: Sequence[int]) -> tuple[int, ...]:
    """Up to half as many planes, if those divide their axis.

    Along a growing axis the last chunk takes no transform unless it is full, so it is kept short.
    """
    sides = list(given)
    for axis in (each for each in free if each < variable.ndim - 2):
        length, side = variable.shape[axis], given[axis]
        best = min(range(side, (side - 1) // 2, -1), key=length.__mod__)
        if not length % best or variable.dims[axis] == variable.encoding[_TRANSFORMED]:
            sides[axis] = best
    return tuple(sides)


def _block(variable: xr.Variable, unit: Sequence[int], cells: int) -> tuple[int, ...]:
    lengths = _lengths(variable)
    given = [1] * len(lengths) if math.prod(lengths) <= cells else input_chunks(variable)
    aligned = _common(unit, given, lengths)
    room = max(MOST_BLOCK_BYTES // _cell_bytes(variable), math.prod(given), math.prod(unit))
    if math.prod(_cut(aligned, lengths)) <= room:
        return _grown(aligned, range(variable.ndim), lengths, cells)
    # Widen it where it cuts the input's chunks into the most pieces.
    sides = list(unit)
    while short := [axis for axis, side in enumerate(sides) if side < aligned[axis]]:
        axis = max(short, key=lambda axis: given[axis] / sides[axis])
        wider = [*sides[:axis], min(2 * sides[axis], aligned[axis]), *sides[axis + 1 :]]
        if math.prod(_cut(wider, lengths)) > room:
            break
        sides = wider
    return tuple(sides)


def _common(unit: Sequence[int], given: Sequence[int], lengths: Sequence[int]) -> tuple[int, ...]:
    """The least multiple of `unit` that cuts no piece of the `given` shape."""
    axes = zip(unit, given, lengths, strict=True)
    return tuple(min(math.lcm(side, other), n + -n % side) for side, other, n in axes)


def _divided(given: Sequence[int], lengths: Sequence[int], cells: int) -> tuple[int, ...]:
    """Sides of about `cells` that divide the `given` ones, which are cut first axis first."""
    sides = list(given)
    for axis, side in enumerate(given):
        wanted = max(side * cells // math.prod(sides), 1)
        if wanted >= side:
            break
        if side == lengths[axis]:
            sides[axis] = -(-side // -(-side // wanted))
            continue
        low = [each for each in range(1, math.isqrt(side) + 1) if not side % each]
        divisors = [*low, *(side // each for each in low)]
        below = max(each for each in divisors if each <= wanted)
        sides[axis] = below if 4 * below >= wanted else min(n for n in divisors if n > wanted)
    return tuple(sides)


def _is_one_block(variable: xr.Variable) -> bool:
    return math.prod(variable.shape) * _cell_bytes(variable) <= BLOCK_BYTES


def _lengths(variable: xr.Variable) -> list[int]:
    return [max(length, 1) for length in variable.shape]


def _cut(sides: Sequence[int], lengths: Sequence[int]) -> tuple[int, ...]:
    return tuple(max(min(side, n), 1) for side, n in zip(sides, lengths, strict=True))


def _grown(
    start: Sequence[int], axes: Sequence[int], lengths: Sequence[int], cells: int
) -> tuple[int, ...]:
    """Multiplies the sides along `axes` up to `cells`, cutting each axis into even pieces."""
    sides = list(start)
    for axis in reversed(axes):
        steps = -(-lengths[axis] // sides[axis])
        pieces = -(-steps // max(cells // math.prod(sides), 1))
        sides[axis] *= -(-steps // pieces)
        if pieces > 1:
            break
    return tuple(sides)


def _cell_bytes(variable: xr.Variable) -> int:
    return _TEXT_BYTES if variable.dtype.kind in "OT" else max(variable.dtype.itemsize, 1)
