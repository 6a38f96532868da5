"""One slice of a variable: where its cells lie, which way is up, and its physical values."""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...cf import Meaning, grids
from ...parts import places
from ...run import scheduling

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ...model.lazy import Region
    from ...model.names import Groups

# Beyond these, every so many cells are shown.
_MOST_ALONG_A_SIDE, _MOST_IN_A_SERIES, _MOST_POINTS = 2048, 4096, 1 << 20


class Side(NamedTuple):
    """An axis of a plot."""

    label: str
    positions: NDArray[np.float64]  # Of the cells shown.
    is_reversed: bool = False  # Whether they grow downwards or leftwards.
    direction: str | None = None
    dates: places.Axis | None = None  # If it has these, the positions are indices into them.


@dataclasses.dataclass(frozen=True)
class Frame:
    """The slice of a variable through one cell."""

    kind: str  # "map", "points", "series" or "scalar".
    region: Region
    axes: tuple[int, ...]
    steps: tuple[int, ...]  # Along each of `axes`.
    where: str  # Such as "time 2020-01-01, level 500". It is empty if the slice is everything.
    x: Side | None = None
    y: Side | None = None
    is_transposed: bool = False  # Whether `x` is the first of `axes`.

    def read(self, variable: xr.Variable) -> NDArray[np.float64]:
        """The physical values of the cells shown, with NaN for missing ones."""
        return read(variable, self.region, self.axes, self.steps)

    def thinned(self, values: NDArray[Any]) -> NDArray[Any]:
        """The cells shown, given all those of `region`."""
        shape = [self.region[axis].stop for axis in self.axes]
        return values.reshape(shape)[tuple(slice(None, None, step) for step in self.steps)]

    def position(self, cell: tuple[int, ...]) -> tuple[float, ...]:
        """Where in the plot a cell of the slice lies, or the nearest that is shown."""
        at = [cell[axis] // step for axis, step in zip(self.axes, self.steps, strict=True)]
        at = at * 2 if self.kind == "points" else at if self.is_transposed else at[::-1]
        sides = zip((self.x, self.y), at, strict=False)
        return tuple(float(side.positions[index]) for side, index in sides if side)


class Frames:
    """The slices of an open dataset."""

    def __init__(self, groups: Groups) -> None:
        self._groups, self._grids = groups, grids.Grids(groups)

    def through(self, name: str, cell: tuple[int, ...] | None = None) -> Frame:
        """By default the first slice. The variable must not be empty."""
        variable, (axes, located) = places.variable(self._groups, name), self._grids.of(name)
        cell = cell or (0,) * variable.ndim
        region = tuple(
            slice(0, length) if axis in axes else slice(at, at + 1)
            for axis, (at, length) in enumerate(zip(cell, variable.shape, strict=True))
        )
        others = [axis for axis in range(variable.ndim) if axis not in axes]
        where = places.where(self._groups, name, region, axes=others) if others else ""
        kind = ("scalar", "points" if located else "series", "map")[len(axes)]
        most = {"points": _MOST_POINTS, "series": _MOST_IN_A_SERIES}.get(kind, _MOST_ALONG_A_SIDE)
        steps = tuple(math.ceil(variable.shape[axis] / most) for axis in axes)
        frame = functools.partial(Frame, kind, region, axes, steps, where)
        if kind == "scalar":
            return frame()
        if located and kind == "points":
            east, north = (self._places(each, variable, axes, steps) for each in located)
            return frame(Side(self._label(located[0]), east), Side(self._label(located[1]), north))
        sides = [self._side(name, axis, step) for axis, step in zip(axes, steps, strict=True)]
        if kind == "series":
            return frame(sides[0]._replace(is_reversed=False))
        if located:
            east, north = (self._places(each, variable, axes, steps) for each in located)
            return frame(*_upright(sides, east, north))
        first, last = sides
        is_transposed = first.direction == "X" or last.is_reversed
        is_transposed |= last.direction == "Y" and not first.is_reversed
        return frame(first, last, True) if is_transposed else frame(last, first)

    def _side(self, name: str, axis: int, step: int) -> Side:
        variable = places.variable(self._groups, name)
        dim, indices = (
            str(variable.dims[axis]),
            np.arange(0, variable.shape[axis], step, dtype="f8"),
        )
        by_index = Side(f"{dim} (index)", indices)
        found = places.coordinate(self._groups, places.group_of(name), dim)
        if found is None or found == name:
            return by_index
        coordinate = places.variable(self._groups, found)
        if coordinate.ndim != 1 or coordinate.dtype.kind not in "iufM":
            return by_index
        values, way = places.Axis.of(coordinate[::step]), grids.direction(found, coordinate)
        if values.clock:
            return Side(dim, np.arange(len(indices), dtype="f8"), dates=values)
        positions = values.values.astype("f8")
        if not (values.is_valid.all() and (abs(positions) < 1e30).all()):
            return by_index._replace(direction=way)
        if way == "X" and not _is_ordered(positions):
            positions = np.unwrap(positions, period=360)
        if not _is_ordered(positions):
            return by_index._replace(direction=way)
        return Side(self._label(found), positions, grids.runs_down(coordinate), way)

    def _places(
        self, name: str, of: xr.Variable, axes: tuple[int, ...], steps: tuple[int, ...]
    ) -> NDArray[np.float64]:
        variable = places.variable(self._groups, name)
        own = [variable.dims.index(of.dims[axis]) for axis in axes]
        region = tuple(slice(0, length) for length in variable.shape)
        is_swapped = own != sorted(own)
        values = read(variable, region, tuple(sorted(own)), steps[::-1] if is_swapped else steps)
        values[abs(values) > 1e30] = np.nan
        return values.T if is_swapped else values

    def _label(self, name: str) -> str:
        units = places.variable(self._groups, name).attrs.get("units")
        return name.rpartition("/")[2] + (f" ({units})" if str(units or "").strip() else "")


def read(
    variable: xr.Variable,
    region: Region,
    axes: tuple[int, ...],
    steps: tuple[int, ...],
    *,
    is_raw: bool = False,
) -> NDArray[Any]:
    """Every so many physical or raw values of a region that spans only `axes`, block by block."""
    part = variable[region]
    every = [dict(zip(axes, steps, strict=True)).get(axis, 1) for axis in range(part.ndim)]
    shape = [math.ceil(n / step) for n, step in zip(part.shape, every, strict=True)]
    values = np.empty(shape, variable.dtype if is_raw else "f8")

    def take(result: tuple[Region, NDArray[np.float64]]) -> None:
        values[result[0]] = result[1]

    work = functools.partial(_thinned, None if is_raw else Meaning.of(variable), every)
    scheduling.expect(part.nbytes)
    scheduling.consume(scheduling.each_block(part, work), take, "drawing")
    return values.reshape([values.shape[axis] for axis in axes])


def _thinned(
    meaning: Meaning | None, steps: list[int], region: Region, raw: NDArray[Any]
) -> tuple[Region, NDArray[np.float64]]:
    pairs = list(zip(region, steps, strict=True))
    kept = np.asarray(raw[tuple(slice(-cut.start % step, None, step) for cut, step in pairs)])
    place = tuple(slice(math.ceil(it.start / n), math.ceil(it.stop / n)) for it, n in pairs)
    return place, meaning.physical(kept.ravel()).reshape(kept.shape) if meaning else kept


def _is_ordered(positions: NDArray[np.float64]) -> bool:
    rises = np.diff(positions)
    return bool((rises > 0).all() or (rises < 0).all())


def _upright(
    sides: list[Side], east: NDArray[np.float64], north: NDArray[np.float64]
) -> tuple[Side, Side, bool]:
    """A curved grid is drawn cell by cell, turned so that north is as near the top as can be."""

    def trend(values: NDArray[np.float64], axis: int) -> float:
        rises = np.diff(values, axis=axis)
        rises = rises[np.isfinite(rises)]
        return float(np.median(rises)) if rises.size else 0.0

    up = int(abs(trend(north, 1)) > abs(trend(north, 0)))

    def turned(values: NDArray[np.float64], axis: int) -> Side:
        first, last = sides[axis].positions[[0, -1]]
        return sides[axis]._replace(is_reversed=bool(trend(values, axis) * (last - first) < 0))

    return turned(east, 1 - up), turned(north, up), bool(up)
