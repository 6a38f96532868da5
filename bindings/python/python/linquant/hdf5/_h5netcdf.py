"""Lets xarray save what it has opened with the engine `h5netcdf`.

h5py calls any plugin's compression "unknown". xarray notes that in the encoding, and then no engine
can write it. With our filter hidden, a copy is plain, as it is from the engine `netcdf4`.
"""

from __future__ import annotations

from typing import Any

import h5netcdf
import h5py

from .._core import HDF5_FILTER_ID


def hide_filter() -> None:
    """h5netcdf has no setting for this. A version that lacks a name used here is left as it is."""
    theirs = getattr(h5netcdf.Variable, "compression", None)
    if theirs is None:
        return

    def compression(variable: Any) -> Any:
        found = theirs.__get__(variable, type(variable))
        return None if found == "unknown" and _has_filter(variable) else found

    h5netcdf.Variable.compression = property(compression)


def _has_filter(variable: Any) -> bool:
    # No public name leads from a variable to its dataset.
    dataset = getattr(variable, "_h5ds", None)
    if not isinstance(dataset, h5py.Dataset):
        return False
    return dataset.id.get_create_plist().get_filter_by_id(HDF5_FILTER_ID) is not None
