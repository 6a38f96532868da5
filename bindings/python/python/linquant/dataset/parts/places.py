"""Where cells lie: the coordinate of a dimension, its values, and a region in their words."""

from __future__ import annotations

import dataclasses
import posixpath
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Any

import cftime
import numpy as np

from ..._error import Error
from ..cf import Meaning
from ..formats.joined import clocks
from ..model import names

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ..model.lazy import Region
    from ..model.names import Groups

_SECOND = 10**9
_DAY = 86400 * _SECOND


@dataclasses.dataclass(frozen=True)
class Axis:
    """A coordinate's physical values, flat. Those of a time are numbers on its `clock`."""

    values: NDArray[Any]
    is_valid: NDArray[np.bool_]
    clock: clocks.Clock | None = None

    @classmethod
    def of(cls, variable: xr.Variable) -> Axis:
        raw = np.asarray(variable.values)
        if raw.dtype == "S1" and raw.ndim:
            raw = np.array([row.tobytes() for row in raw.reshape(-1, raw.shape[-1])])
        raw = raw.ravel()
        if raw.dtype.kind in "SUOT":
            texts = [it.decode(errors="replace") if isinstance(it, bytes) else it for it in raw]
            return cls(np.array([str(it).strip() for it in texts], str), np.ones(raw.shape, bool))
        if raw.dtype.kind == "M":
            clock = clocks.of("microseconds since 1970-01-01", "proleptic_gregorian")
            return cls(raw.astype("M8[us]").view("i8"), ~np.isnat(raw), clock)
        meaning, attrs = Meaning.of(variable), variable.attrs
        calendar = clocks.calendar(str(attrs.get("calendar", "")).strip())
        clock = clocks.of(str(attrs.get("units", "")).strip(), calendar)
        return cls(meaning.unpacked(raw)[1], ~meaning.missing(raw)[0], clock)

    def shown(self, index: int) -> str:
        value = self.values[index]
        if not self.is_valid[index]:
            return "missing"
        if self.clock is None or not np.isfinite(value):
            return str(value).removesuffix(".0") if self.values.dtype.kind == "f" else str(value)
        day, rest = divmod(self.clock.instant(value.item()) + _SECOND // 2, _DAY)
        try:
            date = cftime.datetime.fromordinal(day, calendar=self.clock.calendar)
        except (OverflowError, ValueError):
            return str(value)
        minutes, seconds = divmod(rest // _SECOND, 60)
        time = f"T{minutes // 60:02}:{minutes % 60:02}" + f":{seconds:02}" * bool(seconds)
        return f"{date.year:04}-{date.month:02}-{date.day:02}{time * bool(minutes or seconds)}"


def group_of(name: str) -> str:
    """The path of a variable's group."""
    return "/" + posixpath.dirname(name)


def upwards(path: str, dim: str) -> Iterator[tuple[str, str]]:
    """Each group that could define a dimension that is used at `path`, and its name there."""
    if "/" in dim:
        path, dim = posixpath.split(dim)
    yield path, dim
    while path != "/":
        path = posixpath.dirname(path)
        yield path, dim


def coordinate(groups: Groups, path: str, dim: str) -> str | None:
    """The full name of the nearest variable that has the dimension's name, and lies along it."""
    for at, own in upwards(path, dim):
        if at in groups and (found := groups[at].variables.get(own)) is not None:
            is_same = found.dims[:1] == (own,)
            is_same = is_same and groups[path].sizes.get(dim, len(found)) == len(found)
            return names.full_name(at, own) if is_same else None
    return None


def variable(groups: Groups, name: str) -> xr.Variable:
    return groups[group_of(name)].variables[posixpath.basename(name)]


def where(
    groups: Groups,
    name: str,
    region: Region,
    doubted: Container[str] = (),
    axes: Container[int] | None = None,
) -> str:
    """Such as `time 2020-01-01 to 2020-01-31, x index 0 to 9`, along these `axes` or all.

    An axis whose coordinate is `doubted`, or cannot be read, goes by index.
    """
    words = []
    dims = map(str, variable(groups, name).dims)
    for number, (dim, cut) in enumerate(zip(dims, region, strict=True)):
        if axes is not None and number not in axes:
            continue
        ends = [cut.start, cut.stop - 1]
        shown = "index " + " to ".join(map(str, dict.fromkeys(ends)))
        found = coordinate(groups, group_of(name), dim)
        if found is not None and found != name and found not in doubted:
            try:
                axis = Axis.of(variable(groups, found)[cut])
                shown = " to ".join(dict.fromkeys([axis.shown(0), axis.shown(-1)]))
            except Error:
                pass
        words.append(f"{dim} {shown}")
    return ", ".join(words) or "its one value"
