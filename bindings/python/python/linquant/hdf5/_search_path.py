"""Puts the filter's folder on the search path of each HDF5 in this process.

Each wheel brings its own HDF5, which reads `HDF5_PLUGIN_PATH` only when it starts. Setting that
variable would also hide HDF5's default folder and netCDF4's own plugins. Ours goes first, since
some HDF5s give up at a folder that does not exist.
"""

import ctypes
import os
import warnings
from types import ModuleType

from .._folders import HDF5_PLUGINS


def add_to_h5py(h5py: ModuleType) -> None:
    h5py.h5pl.prepend(os.fsencode(HDF5_PLUGINS))


def add_to_netcdf4(netcdf4: ModuleType) -> None:
    if getattr(netcdf4, "__has_plugin_path__", False):
        netcdf4.set_plugin_path([HDF5_PLUGINS, *netcdf4.get_plugin_path()])
        return
    # Older releases have no such call. On Unix, a library's handle finds its HDF5's symbols too.
    prepend = getattr(ctypes.CDLL(netcdf4._netCDF4.__file__), "H5PLprepend", None)
    if prepend is None or prepend(os.fsencode(HDF5_PLUGINS)) < 0:
        warnings.warn(
            f"this netCDF4 reads linquant's filter only if HDF5_PLUGIN_PATH holds {HDF5_PLUGINS}",
            RuntimeWarning,
            stacklevel=1,
        )
