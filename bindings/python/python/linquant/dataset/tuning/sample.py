"""The chunks of a variable that stand for all of them, and work on those."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from dask.delayed import delayed

from ..model import lazy
from ..run import scheduling

if TYPE_CHECKING:
    import xarray as xr

_BYTES = 16 << 20
_LEAST_CHUNKS, _MOST_CHUNKS = 4, 64
_delayed: Any = delayed


@dataclasses.dataclass(frozen=True)
class Sample:
    variable: xr.Variable
    regions: list[lazy.Region]
    weights: list[float]  # How many times each counts, so that their cells add up to all.
    chunk_count: int  # Of the whole variable.

    @classmethod
    def of(cls, variable: xr.Variable, sides: Sequence[int]) -> Sample:
        """As many chunks as fit a few MiB, and at least four if there are so many."""
        grid = [-(-length // side) for length, side in zip(variable.shape, sides, strict=True)]
        count = math.prod(grid)
        if not count:
            return cls(variable, [], [], 0)
        fitting = _BYTES // (math.prod(sides) * max(variable.dtype.itemsize, 1))
        stretches = min(count, max(_LEAST_CHUNKS, min(fitting, _MOST_CHUNKS)))
        # One at random from each stretch, so that they do not all share a level or a season.
        edges = np.arange(stretches + 1) * count // stretches
        regions = []
        for place in np.random.default_rng(0).integers(edges[:-1], edges[1:]):
            corner = zip(np.unravel_index(place, grid), sides, variable.shape, strict=True)
            regions.append(
                tuple(slice(int(at) * n, min(int(at + 1) * n, end)) for at, n, end in corner)
            )
        shares = np.diff(edges)
        cells = [lazy.region_bytes(region, np.dtype("u1")) for region in regions]
        return cls(variable, regions, (shares * (variable.size / (shares @ cells))).tolist(), count)

    @property
    def is_partial(self) -> bool:
        return len(self.regions) < self.chunk_count

    def total(self, parts: Iterable[float]) -> float:
        """The whole variable's sum of what each chunk gave."""
        return sum(weight * part for weight, part in zip(self.weights, parts, strict=True))


def each(jobs: Sequence[tuple[Sample, Callable[[Any], Any]]], label: str) -> list[list[Any]]:
    """For each job, what its work gives for each chunk. Only a few chunks are held at a time."""
    found: dict[tuple[int, int], Any] = {}
    regions = [(it.variable, region) for it, _ in jobs for region in it.regions]
    scheduling.expect(sum(lazy.region_bytes(region, it.dtype) for it, region in regions))
    tasks = (
        _delayed(functools.partial(_keyed, (job, at), work))(lazy.block(it.variable, region))
        for job, (it, work) in enumerate(jobs)
        for at, region in enumerate(it.regions)
    )
    scheduling.consume(tasks, found.update, label)
    return [[found[job, at] for at in range(len(it.regions))] for job, (it, _) in enumerate(jobs)]


def _keyed(key: tuple[int, int], work: Callable[[Any], Any], block: Any) -> dict[Any, Any]:
    return {key: work(block)}
