"""Lets xarray save what it has opened with the engine `h5netcdf`.

h5py calls any plugin's compression "unknown". xarray notes that in the encoding, and then no engine
can write it. With our filter hidden, a copy is plain, as it is from the engine `netcdf4`.
"""

from __future__ import annotations

from typing import Any

import h5netcdf

from .._core import HDF5_FILTER_ID


def hide_filter() -> None:
    """h5netcdf has no setting for this, nor a public name for a variable's dataset."""
    h5netcdf.Variable.compression = property(_compression)


def _compression(variable: Any) -> Any:
    dataset = variable._h5ds
    if dataset.compression != "unknown":
        return dataset.compression
    is_ours = dataset.id.get_create_plist().get_filter_by_id(HDF5_FILTER_ID) is not None
    return None if is_ours else dataset.compression
