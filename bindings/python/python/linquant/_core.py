"""Becomes the native module, which is the HDF5 filter too and so lies in the folder of plugins."""

import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType

from ._folders import HDF5_PLUGINS


def _load() -> ModuleType:
    spec = importlib.machinery.PathFinder.find_spec("linquant.liblinquant", [HDF5_PLUGINS])
    if spec is None or spec.loader is None:
        raise ImportError(f"linquant's library is not in {HDF5_PLUGINS}: install it with pip")
    try:
        module = importlib.util.module_from_spec(spec)
    except SystemError as error:
        raise ImportError(
            "HDF5 loaded linquant's filter before this program started Python: import linquant"
            " first, or give HDF5_PLUGIN_PATH a copy of the filter"
        ) from error
    spec.loader.exec_module(module)
    return module


if hasattr(os, "RTLD_DEEPBIND"):
    # With this flag the library would prefer its own stand-ins to Python's symbols.
    _flags = sys.getdlopenflags()
    sys.setdlopenflags(_flags & ~os.RTLD_DEEPBIND)
    try:
        sys.modules[__name__] = _load()
    finally:
        sys.setdlopenflags(_flags)
else:
    sys.modules[__name__] = _load()
