"""A variable with only some of its cells, which reads only the chunks that hold those."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ..model import chunking, lazy

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ..model.lazy import Region

# For each axis, the runs of cells that are taken, in their order.
Spans: TypeAlias = tuple[tuple[slice, ...], ...]


class Holes(NamedTuple):
    """The chunks that are not to be read, and what stands for their cells."""

    regions: list[Region]
    fill: Any
    is_declared: bool  # Whether readers already take it for missing.


def whole(variable: xr.Variable) -> Spans:
    return tuple((slice(0, length),) for length in variable.shape)


def overlap(one: Region, other: Region) -> Region | None:
    pairs = zip(one, other, strict=True)
    shared = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)
    return shared if all(each.start < each.stop for each in shared) else None


def touches(spans: Spans, region: Region) -> bool:
    pairs = zip(spans, region, strict=True)
    return all(any(overlap((run,), (cut,)) for run in runs) for runs, cut in pairs)


def chunks(variable: xr.Variable, spans: Spans) -> Iterator[Region]:
    """Each stored chunk that holds any of these cells. With no chunks, blocks stand for them."""
    sides = lazy.stored_chunks(variable) or chunking.reading_shape(variable)
    cuts = []
    for runs, side, length in zip(spans, sides, variable.shape, strict=True):
        starts = {at for run in runs for at in range(run.start // side * side, run.stop, side)}
        cuts.append([slice(at, min(at + side, length)) for at in sorted(starts)])
    return itertools.product(*cuts)


def of(name: str, variable: xr.Variable, spans: Spans, holes: Holes | None) -> xr.Variable:
    indices = tuple(np.concatenate([np.arange(r.start, r.stop) for r in runs]) for runs in spans)
    if (stored := lazy.origin(variable)) is None:
        if holes is None:
            found = variable[tuple(_index(*each) for each in zip(spans, indices, strict=True))]
            found.attrs, found.encoding = dict(variable.attrs), dict(variable.encoding)
            return found
        stored = lazy.Stored(name, variable.shape, variable.dtype, variable.values.__getitem__)
    sides = lazy.stored_chunks(variable)
    read = _Read(stored.reading, variable.dtype, indices, sides or variable.shape, holes)
    view = lazy.Stored(stored.label, tuple(map(len, indices)), variable.dtype, read)
    found = lazy.variable(view, tuple(map(str, variable.dims)), dict(variable.attrs), sides)
    found.encoding = variable.encoding | found.encoding
    return found


def _index(runs: tuple[slice, ...], indices: NDArray[Any]) -> Any:
    return runs[0] if len(runs) == 1 else indices


@dataclasses.dataclass(frozen=True)
class _Read:
    reading: Callable[[Region], Callable[[], NDArray[Any]]]
    dtype: np.dtype[Any]
    indices: tuple[NDArray[Any], ...]  # Ascending, along each axis of the source.
    sides: tuple[int, ...]
    holes: Holes | None

    def __call__(self, region: Region) -> NDArray[Any]:
        wanted = [each[cut] for each, cut in zip(self.indices, region, strict=True)]
        box = tuple(slice(int(each[0]), int(each[-1]) + 1) for each in wanted)
        regions = self.holes.regions if self.holes else []
        near = [hole for hole in regions if overlap(hole, box) is not None]
        values = np.empty(tuple(map(len, wanted)), self.dtype)
        axes = zip(wanted, self.sides, strict=True)
        pieces = [_pieces(each, side, by_chunk=bool(near)) for each, side in axes]
        for piece in itertools.product(*pieces):
            cells = [each[cut] for each, cut in zip(wanted, piece, strict=True)]
            source = tuple(slice(int(each[0]), int(each[-1]) + 1) for each in cells)
            if self.holes and any(overlap(hole, source) is not None for hole in near):
                values[piece] = self.holes.fill
                continue
            read = self.reading(source)()
            for axis, each in enumerate(cells):
                if len(each) < read.shape[axis]:
                    read = read.take(each - each[0], axis)
            if read.shape == values.shape:
                return read
            values[piece] = read
        return values


def _pieces(indices: NDArray[Any], side: int, *, by_chunk: bool) -> Sequence[slice]:
    """Cuts them wherever they skip a chunk, or else between all chunks."""
    steps = np.diff(indices // side)
    edges = (np.flatnonzero(steps > (0 if by_chunk else 1)) + 1).tolist()
    return list(itertools.starmap(slice, itertools.pairwise([0, *edges, len(indices)])))
