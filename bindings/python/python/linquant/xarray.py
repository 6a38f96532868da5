"""Bounds in physical units for an xarray dataset, by the rules of `linquant dataset`."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr

from ._error import Error, SettingWarning
from .dataset import plan
from .dataset.cf import understand
from .dataset.compare import checking, policy
from .dataset.formats.xarray import in_memory, spending, stamps
from .dataset.model import chunking, notice
from .dataset.plan.bounds import parsed
from .dataset.plan.settings import WHOLE_NUMBERS

if TYPE_CHECKING:
    from ._settings import config as _config
    from .dataset.plan.bounds import Bounds

__all__ = ["check", "encoding"]


def encoding(
    dataset: xr.Dataset,
    bounds: Bounds,
    *,
    format: Literal["zarr3", "zarr2", "netcdf"] = "zarr3",
    packing: _config.Packing | None = None,
    transform: None = None,
    keep_extremes: bool = True,
    lasting: bool = False,
) -> dict[Hashable, dict[str, Any]]:
    """The `encoding` argument of `to_zarr`, or of `to_netcdf` with the engine `h5netcdf`.

    The bounds apply to this dataset's values, which are read to find their limits. A Zarr store
    is left lossless for later writes. Each variable keeps its fill and time units, and its dtype
    and CF packing while its values fit them, but never the codec that it was read with.

    An encoding cannot set attributes, so this puts the record of loss on `dataset`'s variables:
    write that dataset, or one made from it afterwards. Its values are not changed.

    Args:
        dataset: As xarray opens it, in memory or backed by Dask.
        bounds: For each name or pattern, `abs_error`, `pointwise_error` or `rel_error`, in the
            variable's physical units. What has no bound is lossless. As in a policy file, an
            entry may also set `valid_range`, `keep_extremes`, `packing`, `chunks` and `optional`.
        format: What will be written. A netCDF file's filter keeps the bound for later writes.
        packing: As in `linquant.encode`.
        transform: Refused, here and in an entry: only `linquant.dataset.shrink` applies one.
        keep_extremes: Nothing decodes beyond a variable's least and greatest values.
        lasting: Store the bounds for later writes, as in a template that other jobs fill by
            region. `keep_extremes` then holds for each tile, as in `linquant.encode`.

    Raises:
        Error: A bound is wrong, or matches no variable.

    Warns:
        SettingWarning: A bound cannot be applied, so its variable stays lossless.
    """
    if format not in _STORAGE:
        raise Error(f"format must be one of {list(_STORAGE)}, not {format!r}", "invalid-config")
    if transform is not None or any(entry.transform for entry in parsed(bounds).values()):
        raise Error(
            "an encoding takes no transform, as xarray may write a chunk twice and would lose more "
            "each time: use linquant.dataset.shrink, which takes a Dataset too",
            "invalid-config",
        )
    (source,) = in_memory.storable(dataset)
    raw = in_memory.raw(source)
    plans = plan.plan(
        understand({"/": raw}),
        bounds,
        packing=packing,
        keep_extremes=keep_extremes,
        lasting=lasting,
    )
    encodings = stamps.Encodings()
    for name, variable in source.variables.items():
        chosen = plans[str(name)]
        _warn(name, chosen)
        encodings[name] = in_memory.cf_encoding(variable, has_chars=format == "netcdf")
        if chosen.settings is not None:
            chunks = _chunks(variable, chosen.chunks)
            encodings[name] |= _STORAGE[format](chosen, raw.variables[name], chunks)
    # Nothing can fail from here on, so a refusal leaves the dataset as it was.
    for name, variable in dataset.variables.items():
        chosen = plans[str(name)]
        stamps.stamp(variable, chosen, source.variables[name].attrs)
        if chosen.added:
            encodings.losses[name] = variable, chosen.added
    return encodings


def check(original: xr.Dataset, copy: xr.Dataset, bounds: Bounds | None = None) -> None:
    """Checks that `copy` is `original`, within `bounds`, or else the loss that it records as added.

    Open both in the same way. Datasets backed by Dask are compared block by block.

    Raises:
        Error: A variable, attribute, missing cell or value differs. The message names each.
    """
    original, copy = in_memory.storable(original, copy)
    allowed = limits = None
    if bounds is not None:
        allowed, limits, _ = policy.allowed(understand({"/": in_memory.raw(original)}), bounds)
    before, after = in_memory.comparable(original, copy, allowed)
    before.attrs, after.attrs = notice.without(before.attrs), notice.without(after.attrs)
    faults = checking.check({"/": before}, {"/": after}, allowed, limits).faults
    faults += [
        f"{name}: it is a coordinate in only one of the two"
        for name in original.variables
        if name in copy.variables and (name in original.coords) != (name in copy.coords)
    ]
    if faults:
        raise Error("\n".join(faults))


def _warn(name: Hashable, chosen: plan.Plan) -> None:
    note = chosen.note
    if chosen.passed_over == WHOLE_NUMBERS:
        note = "it holds whole numbers, which a pattern passes over; name it"
    if note:
        warnings.warn(f"{name} stays lossless: {note}", SettingWarning, stacklevel=3)


def _chunks(variable: xr.Variable, asked: Mapping[str, int]) -> tuple[int, ...] | None:
    """The lengths that are asked for, and along the other axes those that it has."""
    own = _own_chunks(variable)
    if asked.keys().isdisjoint(variable.dims) or not variable.size:
        return own
    kept = dict(zip(map(str, variable.dims), own, strict=True)) if own else {}
    return chunking.chunk_shape(variable, {**kept, **asked})


def _own_chunks(variable: xr.Variable) -> tuple[int, ...] | None:
    """Dask's chunks, so that one task writes each; or else those of the source, if they fit."""
    if variable.chunks:
        sides = [max(lengths) for lengths in variable.chunks]
    else:
        sides = variable.encoding.get("chunks") or variable.encoding.get("chunksizes") or []
    if np.ndim(sides) != 1 or len(sides) != variable.ndim or not (variable.ndim and variable.size):
        return None
    return tuple(map(min, sides, variable.shape))


def _zarr3(chosen: plan.Plan, raw: xr.Variable, chunks: tuple[int, ...] | None) -> dict[str, Any]:
    storage = {"serializer": spending.serializer(chosen), "compressors": None, "chunks": chunks}
    # It pads the chunks at the edges, and is what an unwritten one reads as.
    fill = _fill(chosen) if chosen.meaning.own_fill is None else chosen.meaning.own_fill
    return storage if fill is None else storage | {"fill_value": fill}


def _zarr2(chosen: plan.Plan, raw: xr.Variable, chunks: tuple[int, ...] | None) -> dict[str, Any]:
    storage = {"compressors": (spending.compressor(chosen),), "filters": None, "chunks": chunks}
    # Only `_FillValue` becomes the array's fill. With none, an unwritten chunk reads as zeros.
    fill = None if "_FillValue" in raw.attrs else _fill(chosen)
    return storage if fill is None else storage | {"_FillValue": fill}


def _netcdf(chosen: plan.Plan, raw: xr.Variable, chunks: tuple[int, ...] | None) -> dict[str, Any]:
    from .hdf5 import Linquant

    # HDF5 filters only chunks, which scalars and empty arrays lack.
    if not (raw.ndim and raw.size):
        return {}
    settings: dict[str, Any] = {"keep_extremes": False, **(chosen.settings or {})}
    return {**Linquant(**settings), "chunksizes": chunks}


def _fill(chosen: plan.Plan) -> Any:
    """The stored number that xarray reads as missing, if there is one."""
    meaning = chosen.meaning
    if meaning.dtype.kind not in "iuf":
        return meaning.attrs.get("_FillValue")
    numbers = map(meaning.stored, ("_FillValue", "missing_value"))
    return next((meaning.dtype.type(each) for each in numbers if each is not None), None)


_STORAGE = {"zarr3": _zarr3, "zarr2": _zarr2, "netcdf": _netcdf}
