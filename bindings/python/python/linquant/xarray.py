"""Bounds in physical units for an xarray dataset, by the rules of `linquant dataset`."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr

from ._dataset import checking, in_memory, plan
from ._error import Error, SettingWarning

if TYPE_CHECKING:
    from . import _config
    from ._dataset.bounds import Bounds

__all__ = ["check", "encoding"]


def encoding(
    dataset: xr.Dataset,
    bounds: Bounds,
    *,
    format: Literal["zarr3", "zarr2", "netcdf"] = "zarr3",
    packing: _config.Packing | None = None,
    keep_extremes: bool = True,
) -> dict[Hashable, dict[str, Any]]:
    """The `encoding` argument of `to_zarr`, or of `to_netcdf` with the engine `h5netcdf`.

    Each variable keeps its stored dtype, CF packing, fill and time units, but never the codec or
    bound that it was read with. The dataset is not changed, so no loss goes on record.

    Args:
        dataset: As xarray opens it, in memory or backed by Dask.
        bounds: For each name or pattern, `abs_error`, `pointwise_error` or `rel_error`, in the
            variable's physical units. What has no bound is lossless.
        format: What will be written.
        packing: As in `linquant.encode`.
        keep_extremes: As in `linquant.encode`. Turn it off for accumulations.

    Raises:
        Error: A bound is wrong, or matches no variable.

    Warns:
        SettingWarning: A bound cannot be applied, so its variable stays lossless; or a variable
            has a record of loss, which the copy will understate.
    """
    if format not in _STORAGE:
        raise Error(f"format must be one of {list(_STORAGE)}, not {format!r}", "invalid-config")
    raw = in_memory.raw(dataset)
    plans = plan.plan({"/": raw}, bounds, packing=packing, keep_extremes=keep_extremes)
    encodings = {}
    for name, variable in dataset.variables.items():
        chosen = plans[str(name)]
        _warn(name, variable, chosen)
        encodings[name] = in_memory.cf_encoding(variable, has_chars=format == "netcdf")
        if chosen.settings is not None:
            stored = raw.variables[name]
            encodings[name] |= _STORAGE[format](chosen.settings, stored, _chunks(variable))
    return encodings


def check(original: xr.Dataset, copy: xr.Dataset, bounds: Bounds) -> None:
    """Checks that `copy` is `original`, within the `bounds` that `encoding` was given.

    Open both in the same way. Datasets backed by Dask are compared block by block.

    Raises:
        Error: A variable, attribute, missing cell or value differs. The message names each.
    """
    raw = in_memory.raw(original)
    allowed = {name: each.added for name, each in plan.plan({"/": raw}, bounds).items()}
    lossy = {name for name, loss in allowed.items() if loss}
    before, after = in_memory.comparable(original, copy, lossy)
    faults = checking.check({"/": before}, {"/": after}, allowed).faults
    faults += [
        f"{name}: it is a coordinate in only one of the two"
        for name in original.variables
        if name in copy.variables and (name in original.coords) != (name in copy.coords)
    ]
    if not faults:
        # Packing rounds or overflows both sides alike, so stored numbers cannot show its harm.
        before, after = in_memory.unpacked(original, before, after)
        faults = [
            f"{fault}, counting what the dtype and scale_factor in its encoding lose"
            for fault in checking.check({"/": before}, {"/": after}, allowed).faults
        ]
    if faults:
        raise Error("\n".join(faults))


def _warn(name: Hashable, variable: xr.Variable, chosen: plan.Plan) -> None:
    if chosen.note:
        warnings.warn(f"{name} stays lossless: {chosen.note}", SettingWarning, stacklevel=3)
    if chosen.added and variable.attrs.keys() & chosen.attrs.keys():
        message = f"{name} records an earlier loss; the copy's attributes should be {chosen.attrs}"
        warnings.warn(message, SettingWarning, stacklevel=3)


def _chunks(variable: xr.Variable) -> tuple[int, ...] | None:
    """Dask's chunks, so that one task writes each; or else those of the source, if they fit."""
    if variable.chunks:
        sides = [max(lengths) for lengths in variable.chunks]
    else:
        sides = variable.encoding.get("chunks") or variable.encoding.get("chunksizes") or []
    if np.ndim(sides) != 1 or len(sides) != variable.ndim or not (variable.ndim and variable.size):
        return None
    return tuple(map(min, sides, variable.shape))


def _zarr3(
    settings: Mapping[str, Any], stored: xr.Variable, chunks: tuple[int, ...] | None
) -> dict[str, Any]:
    from .zarr import Linquant

    storage = {"serializer": Linquant(**settings), "compressors": None, "chunks": chunks}
    # Zarr pads edge chunks with its own fill, which the codec counts among its four.
    if "_FillValue" in stored.attrs:
        storage["fill_value"] = stored.attrs["_FillValue"]
    return storage


def _zarr2(
    settings: Mapping[str, Any], stored: xr.Variable, chunks: tuple[int, ...] | None
) -> dict[str, Any]:
    from .numcodecs import Linquant

    return {"compressors": (Linquant(**settings),), "filters": None, "chunks": chunks}


def _netcdf(
    settings: Mapping[str, Any], stored: xr.Variable, chunks: tuple[int, ...] | None
) -> dict[str, Any]:
    from .hdf5 import Linquant

    # HDF5 filters only chunks, which scalars and empty arrays lack.
    if not (stored.ndim and stored.size):
        return {}
    return {**Linquant(**{"keep_extremes": False, **settings}), "chunksizes": chunks}


_STORAGE = {"zarr3": _zarr3, "zarr2": _zarr2, "netcdf": _netcdf}
