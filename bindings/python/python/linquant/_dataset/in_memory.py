"""From a dataset that xarray has decoded back to the numbers that it would store."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray import conventions

from .._error import Error

_PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")
_CHARS = ("dtype", "_Encoding", "char_dim_name", "_FillValue")


def cf_encoding(variable: xr.Variable, *, has_chars: bool = False) -> dict[str, Any]:
    """The part of an encoding that says what the numbers mean, and not how they are compressed.

    `has_chars` says that the format holds text as arrays of characters.
    """
    source = variable.encoding
    keys: tuple[str, ...] = conventions.CF_RELATED_DATA
    if _is_text(variable):
        keys += _CHARS if has_chars and source.get("dtype") == "S1" else ()
    else:
        keys += ("dtype", "units", "calendar", *_PACKING)
    kept = {key: source[key] for key in keys if key in source}
    if "dtype" in kept and not np.dtype(kept["dtype"]).isnative:
        kept["dtype"] = np.dtype(kept["dtype"]).newbyteorder("=")
    # xarray reads many fills as NaN, but refuses to write more than one.
    fill = kept.get("_FillValue")
    if kept.get("missing_value") is not None:
        fills = np.ravel(kept["missing_value"])
        if fill is None or fill != fill:
            kept |= {"missing_value": fills[0], "_FillValue": None}
        elif not np.array_equal(fills, np.ravel(fill)):
            del kept["missing_value"]
    return kept


def raw(dataset: xr.Dataset) -> xr.Dataset:
    """What xarray would store, given `cf_encoding`. Dask arrays stay lazy."""
    if not isinstance(dataset, xr.Dataset):
        raise Error(f"expected an xarray.Dataset, not a {type(dataset).__name__}")
    stored = {name: _encoded(name, each) for name, each in dataset.variables.items()}
    return _like(dataset, stored)


def comparable(
    original: xr.Dataset, copy: xr.Dataset, lossy: Collection[str]
) -> tuple[xr.Dataset, xr.Dataset]:
    """Both as `raw` gives them, but for what xarray is free to choose as it writes."""
    if not isinstance(copy, xr.Dataset):
        raise Error(f"expected an xarray.Dataset, not a {type(copy).__name__}")
    # A time with a bound is compared in the units that the bound was given in.
    units = {
        name: _encoded(name, each).attrs["units"]
        for name, each in original.variables.items()
        if str(name) in lossy and _is_time(each)
    }

    def stored(name: Hashable, variable: xr.Variable) -> xr.Variable:
        if _is_time(variable) and name in units:
            return _encoded(name, variable, {"units": units[name], "dtype": "float64"})
        if _is_time(variable) or _is_text(variable):
            return variable
        encoded = _encoded(name, variable)
        fill = encoded.attrs.get("_FillValue")
        if fill is None or fill != fill:
            encoded.attrs.pop("_FillValue", None)
        return encoded

    before, after = (
        _like(each, {name: stored(name, variable) for name, variable in each.variables.items()})
        for each in (original, copy)
    )
    return before, after


def unpacked(
    original: xr.Dataset, before: xr.Dataset, after: xr.Dataset
) -> tuple[xr.Dataset, xr.Dataset]:
    """The variables that storing converts: as they are in memory, and as `after` unpacks.

    `after` is unpacked with the attributes of `before`, since Zarr widens a float32 scale.
    """
    old, new = {}, {}
    for name, variable in original.variables.items():
        stored = before.variables[name]
        is_scaled = variable.encoding.keys() & {"scale_factor", "add_offset"}
        if variable.dtype.kind in "iuf" and (is_scaled or stored.dtype != variable.dtype):
            attrs = {key: stored.attrs[key] for key in _PACKING if key in stored.attrs}
            packed = xr.Variable(variable.dims, after.variables[name].data, attrs)
            decoded = conventions.decode_cf_variable(name, packed)
            common = np.promote_types(variable.dtype, decoded.dtype)
            old[name] = xr.Variable(variable.dims, variable.data.astype(common, copy=False))
            new[name] = xr.Variable(variable.dims, decoded.data.astype(common, copy=False))
    return xr.Dataset(old), xr.Dataset(new)


def _encoded(
    name: Hashable, variable: xr.Variable, encoding: dict[str, Any] | None = None
) -> xr.Variable:
    # Only netCDF turns bool into integers.
    if _is_text(variable) or variable.dtype.kind == "b":
        return variable
    variable = variable.to_base_variable().copy(deep=False)
    variable.encoding = encoding or cf_encoding(variable)
    try:
        encoded: xr.Variable = conventions.encode_cf_variable(variable, name=name)
    except (ValueError, TypeError, NotImplementedError) as error:
        raise Error(f"{name}: xarray cannot store it: {error}") from error
    return encoded


def _like(dataset: xr.Dataset, variables: Mapping[Hashable, xr.Variable]) -> xr.Dataset:
    coords = xr.Coordinates({name: variables[name] for name in dataset.coords}, indexes={})
    result = xr.Dataset({name: variables[name] for name in dataset}, coords, dataset.attrs)
    result.encoding = dict(dataset.encoding)
    return result


def _is_time(variable: xr.Variable) -> bool:
    if variable.dtype.kind != "O" or not variable.size:
        return variable.dtype.kind in "Mm"
    return hasattr(variable[(0,) * variable.ndim].values.item(), "calendar")


def _is_text(variable: xr.Variable) -> bool:
    return variable.dtype.kind in "OSTU" and not _is_time(variable)
