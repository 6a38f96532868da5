"""Importing this lets VirtualiZarr's `HDFParser` map netCDF files that have our filter.

Each HDF5 chunk is a stream that our Zarr codec reads. So the virtual store names that codec, and
its readers need only that linquant is installed.
"""

from __future__ import annotations

from typing import Any

from virtualizarr.parsers import HDFParser as _HDFParser

from ._error import Error
from .hdf5 import FILTER_ID as _FILTER_ID
from .numcodecs import Linquant as _Linquant

__all__ = ["HDFParser"]

# VirtualiZarr knows only the filters of hdf5plugin, and neither has a public way to add one.
try:
    from virtualizarr.parsers.hdf import filters as _filters
    from virtualizarr.parsers.hdf import hdf as _hdf

    _their_filter_to_codec = _filters._filter_to_codec
    _their_codecs_from_dataset = vars(_hdf)["codecs_from_dataset"]
except (ImportError, AttributeError, KeyError) as _cause:
    _message = "linquant cannot add its filter to this version of VirtualiZarr: 2.5.1 works"
    raise ImportError(_message) from _cause


class HDFParser(_HDFParser):
    """VirtualiZarr's own, which makes a worker process import this module as it is unpickled."""


def _filter_to_codec(filter_id: str, filter_properties: Any = None) -> Any:
    if filter_id != str(_FILTER_ID):
        return _their_filter_to_codec(filter_id, filter_properties)
    # A stream describes itself, and only arrays whose codecs are equal can be joined.
    return _Linquant(abs_error=0)


def _codecs_from_dataset(dataset: Any) -> Any:
    codecs = _their_codecs_from_dataset(dataset)
    # Zarr would swap the bytes of numbers that the codec has already put in order.
    if dataset.dtype.str[0] == ">" and any(isinstance(each, _Linquant) for each in codecs):
        cure = "`linquant dataset shrink` writes a copy that can be"
        raise Error(f"{dataset.name} is big-endian, and cannot be mapped: {cure}", "unsupported")
    return codecs


_filters._filter_to_codec = _filter_to_codec
vars(_hdf)["codecs_from_dataset"] = _codecs_from_dataset
