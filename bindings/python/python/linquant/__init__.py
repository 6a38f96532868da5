"""Shrinks numeric arrays within an error that you choose.

`encode`, `decode`, `info`, `compare` and `tune` work on whole arrays, and `linquant.dataset` on
netCDF files, Zarr stores and xarray's datasets. `linquant.zarr` and `linquant.numcodecs`
hold the codecs for Zarr formats 3 and 2, and `linquant.hdf5` the filter for
HDF5 and netCDF. Every call may be made from many threads at once, and releases the GIL while it
works.
"""

import importlib
import os
import threading
from typing import TYPE_CHECKING

from . import _core
from ._error import Error, SettingWarning

if TYPE_CHECKING:
    from . import dataset as dataset
    from . import hdf5 as hdf5
    from . import numcodecs as numcodecs
    from . import virtualizarr as virtualizarr
    from . import xarray as xarray
    from . import zarr as zarr
    from ._array.measuring import compare, tune
    from ._calls import decode, encode, info
else:
    # A child that was forked in the middle of another thread's import would wait for it for ever.
    _importing = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=_importing.acquire,
            after_in_parent=_importing.release,
            after_in_child=_importing.release,
        )

    # Each is imported when first named: the command needs no NumPy, and the rest is optional.
    def __getattr__(name: str) -> object:
        if name in ("dataset", "hdf5", "numcodecs", "virtualizarr", "xarray", "zarr"):
            return importlib.import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = "_array.measuring" if name in ("compare", "tune") else "_calls"
        with _importing:
            globals()[name] = call = getattr(importlib.import_module(f"{__name__}.{home}"), name)
        return call

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = ["Error", "SettingWarning", "compare", "decode", "encode", "info", "tune"]
__version__ = _core.VERSION
