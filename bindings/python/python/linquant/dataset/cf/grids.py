"""Which of a variable's axes make a map, and which variables say where its cells lie."""

from __future__ import annotations

import posixpath
import re
from typing import TYPE_CHECKING, NamedTuple

from ..model.names import full_name

if TYPE_CHECKING:
    import xarray as xr

    from ..model.names import Groups

# A standard name, units or a name that tells the direction.
_SIGNS = {
    "X": re.compile(r"(grid_)?longitude|projection_x_coordinate|degrees?_?e(ast)?|r?lon|x"),
    "Y": re.compile(r"(grid_)?latitude|projection_y_coordinate|degrees?_?n(orth)?|r?lat|y"),
}
_PRESSURES = ("pa", "hpa", "mb", "mbar", "millibar", "millibars", "dbar")


class Grid(NamedTuple):
    """The axes that a slice spans, in stored order: two for a map, one for a series or points."""

    axes: tuple[int, ...]
    # The full names of what gives each cell's place eastwards and northwards, if no axis does.
    places: tuple[str, str] | None = None


class Grids:
    """Those of a dataset's variables. It reads no values."""

    def __init__(self, groups: Groups) -> None:
        self._groups = groups
        self._directed = {
            path: [
                (full_name(path, key), way, each.dims)
                for key, each in group.variables.items()
                if each.dtype.kind in "iuf" and (way := direction(str(key), each))
            ]
            for path, group in groups.items()
        }

    def of(self, name: str) -> Grid:
        path, own = posixpath.split(f"/{name}")
        variable = self._groups[path].variables[own]
        long = [axis for axis, length in enumerate(variable.shape) if length > 1]
        found = self._coordinates(path, name, variable)
        east, north = ([it[1:] for it in found if it[0] == way] for way in "XY")
        pairs = [(x, y, across, up) for x, across in east for y, up in north]
        for _, _, across, up in pairs:
            if len(across) == len(up) == 1 and across != up:
                return Grid(tuple(sorted(across + up)))
        for x, y, across, up in pairs:
            if across == up and 1 <= len(up) <= 2:
                return Grid(tuple(sorted(up)), (x, y))
        return Grid(tuple(long[-2:]))

    def _coordinates(
        self, path: str, name: str, variable: xr.Variable
    ) -> list[tuple[str, str, tuple[int, ...]]]:
        """The direction, name and axes of each that fits. Those that it lists come first."""
        sizes = dict(zip(variable.dims, variable.shape, strict=True))
        listed, found = str(variable.attrs.get("coordinates", "")).split(), []
        while True:
            for other, way, dims in self._directed.get(path, ()):
                shape = self._groups[path].variables[posixpath.basename(other)].shape
                if other != name and tuple(map(sizes.get, dims)) == shape:
                    axes = tuple(variable.dims.index(dim) for dim in dims if sizes[dim] > 1)
                    found.append((way, other, axes))
            if path == "/":
                return sorted(found, key=lambda it: posixpath.basename(it[1]) not in listed)
            path = posixpath.dirname(path)


def direction(name: str, variable: xr.Variable) -> str | None:
    """`X` for a coordinate that runs eastwards, `Y` for one that runs northwards."""
    attrs = variable.attrs
    if (axis := str(attrs.get("axis"))) in _SIGNS:
        return axis
    for sign in attrs.get("standard_name"), attrs.get("units"), posixpath.basename(name):
        for way, pattern in _SIGNS.items():
            if pattern.fullmatch(str(sign).strip().lower()):
                return way
    return None


def runs_down(variable: xr.Variable) -> bool:
    """Whether a coordinate grows downwards, as depth and pressure do."""
    positive, units = (str(variable.attrs.get(key)).lower() for key in ("positive", "units"))
    return positive == "down" or (positive != "up" and units in _PRESSURES)
