"""Which of a file's bytes are values, so that a listing can do without them."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import h5py

from . import classic, hdf5_listing
from .hdf5_values import LOCK


def of_values(file: Any) -> list[tuple[int, int]]:
    """Each start and size, found from the metadata alone. There are none if that is in doubt."""
    try:
        if (found := classic.extents(file, Path())) is not None:
            return [(each.start, each.end - each.start) for each in found.values() if each.nbytes]
        with LOCK, h5py.File(file, "r") as opened:
            # Releases of HDF5 differ on whether an address counts a user block.
            nodes = {} if opened.userblock_size else hdf5_listing.variables(opened)
            return [extent for node in nodes.values() for extent in _extents(node)]
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError):
        return []  # The reader will say what is wrong.


def _extents(node: h5py.Dataset) -> list[tuple[int, int]]:
    if node.dtype.kind == "O":
        return []  # Its layout comes with its fill, from a heap that is not checked yet.
    if node.chunks is None:
        start = node.id.get_offset()
        return [] if start is None else [(start, node.id.get_storage_size())]
    found: list[tuple[int, int]] = []
    node.id.chunk_iter(lambda chunk: found.append((chunk.byte_offset, chunk.size)))
    return found
