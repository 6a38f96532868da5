"""The global attribute that tells whoever receives a netCDF file what to install.

It describes the file and not the data. So readers leave it out, and only a file with our filter
gets it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

NAME = "linquant_install"
TEXT = (
    "Variables with HDF5 filter 52305 need the Python package linquant. Install it, then run"
    " export HDF5_PLUGIN_PATH=$(linquant hdf5 path), or in Python import linquant.hdf5"
)


def without(attrs: Mapping[Any, Any]) -> dict[Any, Any]:
    """A root's other attributes. Under that name, any text but ours is somebody's data."""
    is_ours = isinstance(text := attrs.get(NAME), str) and text == TEXT
    return {key: value for key, value in attrs.items() if key != NAME or not is_ours}
