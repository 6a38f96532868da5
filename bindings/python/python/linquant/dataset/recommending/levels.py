"""The kind of level that a variable is on."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import units
from .doubt import DoubtError
from .parameters import text

if TYPE_CHECKING:
    import xarray as xr

    from ..cf import Field

SINGLE, PRESSURE = "single", "pressure"
_OF_OCEANS = ("dbar", "decibar", "decibars")
_GRIB_PRESSURE = ("isobaricInhPa", "isobaricInPa")
# The surface, what lies just above or below it, and whole columns.
_GRIB_SINGLE = re.compile(
    r"surface|meanSea|heightAbove(Ground|Sea)|nominalTop|entire(Atmosphere|Lake)"
    r"|atmosphere(SingleLayer)?|(low|medium|middle|high)CloudLayer|cloudBase"
    r"|depthBelowLand(Layer)?|(soil|snow|seaIce)Layer|lakeBottom|mixingLayer"
    r"|ice(Top|Layer)OnWater|mostUnstableParcel"
)
_VERTICAL_NAME = re.compile(
    r"(.*_)?(p?lev(el)?s?|layers?|height|altitude|depth|pressure|isobaric.*|hybrid|sigma|eta|z)\d*"
    r"|bottom_top.*",
    re.IGNORECASE,
)


def of(name: str, fields: Mapping[str, Field]) -> str | None:
    """None if nothing tells. Doubts any other kind than those of the entries."""
    variable = fields[name].variable
    stated, kinds = text(variable.attrs, "GRIB_typeOfLevel"), set()
    if stated:
        if stated not in _GRIB_PRESSURE and not _GRIB_SINGLE.fullmatch(stated):
            raise DoubtError(f"no entry is for its kind of level, {stated}")
        kinds.add(PRESSURE if stated in _GRIB_PRESSURE else SINGLE)
    listed = (text(variable.attrs, "coordinates") or "").split()
    for axis in dict.fromkeys([*map(str, variable.dims), *listed]):
        coordinate = _nearest(name, axis, fields)
        if coordinate is None and axis not in variable.dims:
            continue
        # xarray gives a scalar coordinate to every variable, whichever it came with.
        if stated and coordinate is not None and not coordinate.ndim:
            continue
        if kind := _kind(axis, coordinate):
            kinds.add(kind)
    if len(kinds) > 1:
        raise DoubtError("its attributes and coordinates conflict on its kind of level")
    return min(kinds, default=None)


def _kind(axis: str, coordinate: xr.Variable | None) -> str | None:
    attrs = {} if coordinate is None else coordinate.attrs
    standard_name = text(attrs, "standard_name")
    is_derived = "formula_terms" in attrs or "hybrid" in (text(attrs, "long_name") or "").lower()
    is_pressure = units.is_pressure(unit := text(attrs, "units") or "1")
    if coordinate is not None and coordinate.ndim <= 1 and not is_derived:
        if is_pressure and standard_name in (None, "air_pressure") and unit not in _OF_OCEANS:
            return PRESSURE
        if coordinate.size == 1 and (standard_name or axis) in ("height", "depth"):
            return SINGLE
    is_vertical = text(attrs, "axis") == "Z" or "positive" in attrs
    if is_vertical or is_pressure or is_derived or _VERTICAL_NAME.fullmatch(axis):
        raise DoubtError(f"its axis {axis} is neither of air pressure nor a single level")
    return None


def _nearest(name: str, axis: str, fields: Mapping[str, Field]) -> xr.Variable | None:
    """In the variable's own group, or else in the nearest above."""
    groups = name.split("/")[:-1]
    for depth in range(len(groups), -1, -1):
        if found := fields.get("/".join([*groups[:depth], axis.lstrip("/")])):
            return found.variable
    return None
