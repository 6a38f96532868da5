"""Cuts a dataset's dimensions down to the cells whose coordinates were selected."""

from __future__ import annotations

import dataclasses
import posixpath
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error
from ..model import lazy, names
from ..run import remarks
from . import matching, places, views

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ..model.names import Groups
    from ..request import Selection

IS_CUT = "is_cut"  # In a variable's encoding.
# Attributes whose variable counts or points at cells along the dimensions that they name.
_POINTERS = ("compress", "sample_dimension", "instance_dimension")
# The attributes of a group that state its extent, in the conventions for data discovery.
_TIME_EXTENT = re.compile(r"time_coverage_(start|end|duration)")
_SPACE_EXTENT = re.compile(r"geospatial_(bounds|(lat|lon|vertical)_(min|max))")


@dataclasses.dataclass(frozen=True)
class Cuts:
    """Which cells are taken along each dimension that loses any, by its group and its name."""

    whole: Groups
    masks: dict[tuple[str, str], NDArray[np.bool_]] = dataclasses.field(default_factory=dict)
    outdated: set[re.Pattern[str]] = dataclasses.field(default_factory=set)

    @classmethod
    def of(cls, whole: Groups, select: Selection, require: Callable[[str], None]) -> Cuts:
        """`require` refuses a coordinate that has lost values."""
        if not isinstance(select, Mapping):
            raise Error(f"select must map coordinates to values, not {select!r}", "invalid-config")
        cuts = cls(whole)
        for key, wanted in select.items():
            for name in _coordinates(whole, str(key)):
                require(name)
                axis = places.Axis.of(places.variable(whole, name))
                try:
                    cuts._add(name, axis, wanted)
                except Error as error:
                    raise Error(f"cannot select by {name}: {error}", error.kind) from error
        return cuts

    def spans(self, name: str, variable: xr.Variable) -> views.Spans:
        if not self.masks:
            return views.whole(variable)
        path, found = places.group_of(name), []
        for dim, length in zip(variable.dims, variable.shape, strict=True):
            mask = self._mask(path, str(dim), length)
            edges = [0, length] if mask is None else np.flatnonzero(np.diff(np.r_[0, mask, 0]))
            found.append(tuple(map(slice, map(int, edges[::2]), map(int, edges[1::2]))))
        return tuple(found)

    def applied(self, groups: Groups, holes: Mapping[str, views.Holes]) -> Groups:
        found = {}
        for path, dataset in groups.items():
            variables = {}
            for key, variable in dataset.variables.items():
                name = names.full_name(path, key)
                variables[str(key)] = self._view(name, variable, holes.get(name))
            lengths = {
                dim: n if (mask := self._mask(path, dim, n)) is None else int(mask.sum())
                for dim, n in dataset.encoding.get("dimensions", dataset.sizes).items()
            }
            attrs = {
                key: value
                for key, value in dataset.attrs.items()
                if not any(each.fullmatch(str(key)) for each in self.outdated)
            }
            unlimited = set(dataset.encoding.get("unlimited_dims", ()))
            found[path] = lazy.dataset(variables, attrs, lengths, unlimited)
            found[path].encoding = dataset.encoding | found[path].encoding
        return found

    def _add(self, name: str, axis: places.Axis, wanted: object) -> None:
        variable = places.variable(self.whole, name)
        dims = variable.dims[:-1] if variable.dtype == "S1" else variable.dims
        if len(dims) > 1:
            message = f"it lies along {' and '.join(map(str, dims))}, and only one axis can be cut"
            raise Error(message, "invalid-config")
        units = str(variable.attrs.get("units", ""))
        is_longitude = bool(re.fullmatch(r"degrees?_?(east|E)", units))
        mask = matching.cells(axis, wanted, is_longitude)
        if is_longitude and re.search(r"-\d", str(wanted)) and axis.values.min() >= 0:
            remarks.add(f"{name} has no negative values, and a range does not wrap around")
        if not dims or mask.all():
            return
        key = next(places.upwards(places.group_of(name), str(dims[0])))
        self.masks[key] = mask = mask & self.masks.get(key, True)
        if not mask.any():
            raise Error(f"nothing along {dims[0]} matches every selection", "invalid-config")
        self.outdated.add(_TIME_EXTENT if axis.clock else _SPACE_EXTENT)

    def _mask(self, path: str, dim: str, length: int) -> NDArray[np.bool_] | None:
        for at, own in places.upwards(path, dim):
            if (mask := self.masks.get((at, own))) is not None:
                return mask if len(mask) == length else None
            if own in self.whole[at].variables:
                break
        return None

    def _view(self, name: str, variable: xr.Variable, holes: views.Holes | None) -> xr.Variable:
        spans = self.spans(name, variable)
        is_cut = spans != views.whole(variable)
        self._require_no_pointer(name, variable, is_cut)
        if not (is_cut or holes):
            return variable
        view = views.of(name, variable, spans, holes)
        view.attrs.pop("actual_range", None)
        view.encoding[IS_CUT] = is_cut
        if holes and not holes.is_declared:
            view.attrs["_FillValue"] = holes.fill
        return view

    def _require_no_pointer(self, name: str, variable: xr.Variable, is_cut: bool) -> None:
        attrs: Mapping[Any, Any] = variable.attrs
        cut = {dim for _, dim in self.masks}
        named = {dim for key in _POINTERS for dim in str(attrs.get(key, "")).split()}
        is_mesh = attrs.get("cf_role") == "mesh_topology" and _SPACE_EXTENT in self.outdated
        if (
            named & cut
            or (is_cut and "sample_dimension" in attrs)
            or (is_mesh and self._nodes(name))
        ):
            message = f"{name} refers to cells by their place, which the selection would change"
            raise Error(message, "unsupported")

    def _nodes(self, mesh: str) -> bool:
        """Whether any nodes of a mesh are cut away."""
        path, known = places.group_of(mesh), names.variables(self.whole)
        listed = str(known[mesh].attrs.get("node_coordinates", "")).split()
        nodes = [name for each in listed if (name := names.full_name(path, each)) in known]
        return any(self.spans(name, known[name]) != views.whole(known[name]) for name in nodes)


def _coordinates(groups: Groups, key: str) -> list[str]:
    """A bare name stands for that variable in every group."""
    known = names.variables(groups)
    found = [
        name
        for name in known
        if (name == key.removeprefix("/") if "/" in key else posixpath.basename(name) == key)
    ]
    if not found:
        axes = [name for name, each in known.items() if each.dims == (posixpath.basename(name),)]
        message = (
            f"there is no coordinate {key} to select by; there are: {', '.join(axes) or 'none'}"
        )
        raise Error(message, "invalid-config")
    return found
