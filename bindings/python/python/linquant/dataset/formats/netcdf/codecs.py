"""A variable's filters, as HDF5 lists them."""

from __future__ import annotations

import h5py

from .... import hdf5
from ..protocols import Codecs

_NAMES = {1: "deflate", 2: "shuffle", 3: "fletcher32", 4: "szip", 307: "bzip2"}
_NAMES |= {32001: "blosc", 32015: "zstd", hdf5.FILTER_ID: "linquant"}
# By bits 8 to 11 of our filter's first parameter.
_PACKINGS = dict(enumerate(("plain", "fast", "small", "smallest")))


def of(node: h5py.Dataset) -> Codecs:
    properties = node.id.get_create_plist()
    filters = map(properties.get_filter, range(properties.get_nfilters()))
    words = {number: parameters for number, _, parameters, _ in filters}
    names = tuple(_NAMES.get(number, f"filter {number}") for number in words)
    if (ours := words.get(hdf5.FILTER_ID)) is None:
        return Codecs(names)
    return Codecs(names, {"packing": _PACKINGS.get(ours[0] >> 8 & 15) if ours else None})
