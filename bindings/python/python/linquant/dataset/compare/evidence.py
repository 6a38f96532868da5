"""What a comparison finds beyond its verdict: statistics, and the cells that fared worst."""

from __future__ import annotations

import dataclasses
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import measures
from .measures import Measures

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..model.lazy import Region
    from ..model.loss import Loss

MOST_FAILURES = 5
_MOST_IN_A_WINDOW = 1 << 21


class Detail(NamedTuple):
    """What to gather besides the statistics of all cells."""

    ssim: bool = True
    histograms: bool = False


class Cell(NamedTuple):
    fails: bool
    error: float  # Its size, which is infinite where there is no number for it.
    place: tuple[int, ...]
    original: Any  # A number, text, or None if it is missing.
    copy: Any

    @property
    def rank(self) -> tuple[bool, float, tuple[int, ...]]:
        """The worst is the least."""
        return not self.fails, -self.error, self.place


class Window(NamedTuple):
    """Stored numbers of the slice through a cell, as far as they were at hand."""

    old: NDArray[Any]
    new: NDArray[Any]


@dataclasses.dataclass(frozen=True)
class Evidence:
    measures: Measures = Measures()  # noqa: RUF009 (It is a tuple.)
    cells: tuple[Cell, ...] = ()  # The worst few that fail, or else the worst one.
    histogram: NDArray[np.int64] | None = None
    window: Window | None = None  # Through the first of `cells`.

    def plus(self, other: Evidence) -> Evidence:
        cells = sorted(self.cells + other.cells, key=lambda each: each.rank)
        kept = [each for each in cells if each.fails][:MOST_FAILURES] or cells[:1]
        counts = [each for each in (self.histogram, other.histogram) if each is not None]
        return Evidence(
            self.measures.plus(other.measures),
            tuple(kept),
            np.sum(counts, axis=0) if counts else None,
            self.window if self.cells[:1] == tuple(kept[:1]) else other.window,
        )


class Piece(NamedTuple):
    """Flat cells of a variable and its copy, in physical units."""

    old: NDArray[Any]
    new: NDArray[Any]  # The very same array, if nothing changed.
    was_missing: NDArray[np.bool_]
    is_missing: NDArray[np.bool_]
    fails: NDArray[np.bool_] | None

    def evidence(self, start: int, region: Region, binned_by: Loss | None) -> Evidence:
        """It begins at `start` in the block that is `region`."""
        counts = measures.Sums(self.old.size, int(np.count_nonzero(self.was_missing)))
        found, counted, chosen = Measures(counts), None, []
        is_real = self.old.dtype.kind in "iuf"
        apart = (
            measures.errors(self.old, self.new) if is_real and self.new is not self.old else None
        )
        usable = ~(self.was_missing | self.is_missing)
        if is_real:
            usable &= np.isfinite(self.old if apart is None else apart)
        if is_real and usable.any():
            kept: Any = slice(None) if usable.all() else np.flatnonzero(usable)
            old, errors = self.old[kept], None if apart is None else apart[kept]
            summed, worst = measures.of(old, old if apart is None else self.new[kept], errors)
            found = found.plus(summed)
            chosen = [(worst if isinstance(kept, slice) else int(kept[worst]), summed.largest)]
            if binned_by and errors is not None:
                counted = measures.histogram(old, errors, binned_by)
        if self.fails is not None:
            at = np.flatnonzero(self.fails)
            sizes = np.where(usable[at] & is_real, 0 if apart is None else abs(apart[at]), np.inf)
            order = np.argsort(-sizes, kind="stable")[:MOST_FAILURES]
            chosen = list(zip(at[order].tolist(), sizes[order].tolist(), strict=True))
        cells = (self._cell(at, size, _place(start + at, region)) for at, size in chosen)
        return Evidence(found, tuple(cells), counted)

    def _cell(self, at: int, error: float, place: tuple[int, ...]) -> Cell:
        sides = (self.old, self.was_missing), (self.new, self.is_missing)
        old, new = (None if missing[at] else _plain(values[at]) for values, missing in sides)
        return Cell(self.fails is not None, error, place, old, new)


def around(place: tuple[int, ...], axes: tuple[int, ...], region: Region) -> Region:
    """The slice along `axes` through a cell, within a region, and cut down if it is huge."""
    cuts, room = [slice(at, at + 1) for at in place], _MOST_IN_A_WINDOW
    lengths = {axis: region[axis].stop - region[axis].start for axis in axes}
    is_huge = math.prod(lengths.values()) > room
    for left, axis in zip(
        range(len(axes), 0, -1), sorted(axes, key=lengths.__getitem__), strict=True
    ):
        side = min(lengths[axis], int(room ** (1 / left))) if is_huge else lengths[axis]
        start = min(max(place[axis] - side // 2, region[axis].start), region[axis].stop - side)
        cuts[axis], room = slice(start, start + side), room // side
    return tuple(cuts)


def window(
    cell: Cell, axes: tuple[int, ...], region: Region, old: NDArray[Any], new: NDArray[Any]
) -> Window:
    """From the blocks of `region`, which it does not keep alive."""
    pairs = zip(around(cell.place, axes, region), region, strict=True)
    own = tuple(slice(cut.start - at.start, cut.stop - at.start) for cut, at in pairs)
    shape = [own[axis].stop - own[axis].start for axis in axes]
    return Window(old[own].copy().reshape(shape), new[own].copy().reshape(shape))


def _place(at: int, region: Region) -> tuple[int, ...]:
    place = []
    for cut in reversed(region):
        at, within = divmod(at, cut.stop - cut.start)
        place.append(cut.start + within)
    return tuple(reversed(place))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic) and value.dtype.kind in "iuf":
        return value.item()
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value))[:200]
