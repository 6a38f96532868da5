"""The filter for HDF5 and netCDF-4.

Importing this lets h5py, h5netcdf and netCDF4 read it, and imports those that are installed. Other
processes need `HDF5_PLUGIN_PATH` to hold `PLUGIN_PATH`.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from importlib.util import find_spec
from typing import Any, Final

from .. import _core, _folders, _sandbox
from .._settings import config as _config

__all__ = ["FILTER_ID", "PLUGIN_PATH", "Linquant"]

FILTER_ID: Final = _core.HDF5_FILTER_ID
"""The number by which HDF5 knows the filter."""

PLUGIN_PATH: Final = _folders.HDF5_PLUGINS
"""The folder that holds the filter, for `HDF5_PLUGIN_PATH`."""


class Linquant(Mapping[str, Any]):
    """The filter, as keyword arguments of h5py's `create_dataset` or as xarray's encoding.

    The settings are those of `linquant.encode`, but `keep_extremes` is on unless turned off. The
    dataset's own fill value is kept without being named here.

    Raises:
        Error: The settings are wrong. `rel_error`, `bits` and `transform` always are, since values
            would drift whenever HDF5 rewrote a chunk.
    """

    def __init__(
        self,
        *,
        abs_error: _config.Bound | None = None,
        rel_error: None = None,
        pointwise_error: _config.Bound | None = None,
        bits: None = None,
        packing: _config.Packing | None = None,
        transform: None = None,
        fill_value: _config.FillValue | None = None,
        valid_range: _config.ValidRange | None = None,
        keep_extremes: _config.Flag = True,
    ) -> None:
        self._settings = _config.settings(
            abs_error=abs_error,
            rel_error=rel_error,
            pointwise_error=pointwise_error,
            bits=bits,
            packing=packing,
            transform=transform,
            fill_value=fill_value,
            valid_range=valid_range,
        ) | {"keep_extremes": _config.plain(keep_extremes)}
        words = _sandbox.sandbox().hdf5_parameters(_config.to_json(self._settings))
        self._arguments = {"compression": FILTER_ID, "compression_opts": tuple(words)}

    def __getitem__(self, key: str) -> Any:
        return self._arguments[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arguments)

    def __len__(self) -> int:
        return len(self._arguments)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._settings.items())
        return f"Linquant({settings})"


if os.name == "nt" and not any(name.endswith(".dll") for name in os.listdir(PLUGIN_PATH)):
    raise ImportError(f"HDF5 on Windows needs the C library: copy linquant.dll to {PLUGIN_PATH}")

# Each wheel brings its own HDF5. Setting `HDF5_PLUGIN_PATH` would come too late for one that has
# started, and would hide netCDF4's plugins. Ours goes first: HDF5 may stop at a missing folder.
if find_spec("h5py"):
    import h5py

    h5py.h5pl.prepend(os.fsencode(PLUGIN_PATH))
    if find_spec("h5netcdf"):
        from . import _h5netcdf

        _h5netcdf.hide_filter()
if find_spec("netCDF4"):
    import netCDF4

    # It depends on the libnetcdf that it was built with.
    if hasattr(netCDF4, "set_plugin_path") and netCDF4.__has_plugin_path__:
        netCDF4.set_plugin_path([PLUGIN_PATH, *netCDF4.get_plugin_path()])
