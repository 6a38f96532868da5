"""What `shrink` records so that a dataset can be checked alone. docs/auditing.md has the format."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import h5py

from ..._error import Error
from .. import formats
from ..formats.netcdf import reading as netcdf_reading
from ..formats.remote import files
from ..formats.zarr import reading as zarr_reading
from ..run import remarks
from . import in_netcdf, in_zarr, record

if TYPE_CHECKING:
    from ..formats.protocols import Reader
    from ..model.lazy import Region
    from .holders import Holder


@contextlib.contextmanager
def held(reader: Reader) -> Iterator[Holder | None]:
    """None for a format that holds no manifest. A remote file must have been fetched."""
    if isinstance(reader, files.Reader):
        reader = reader.fetched
    if isinstance(reader, zarr_reading.Reader):
        yield in_zarr.Holder(reader.store)
    elif isinstance(reader, netcdf_reading.Reader) and h5py.is_hdf5(reader.paths()[0]):
        with in_netcdf.opened(reader.paths()[0]) as holder:
            yield holder
    else:
        yield None


def exists(reader: Reader) -> bool:
    """Whether it has one that can be read. Call this within `formats.opened`."""
    with formats.naming(reader), held(reader) as holder:
        return bool(holder and _listed(holder))


class Absent(NamedTuple):
    chunks: dict[str, list[Region]]  # By the variable.
    variables: dict[str, record.Grid]  # Those that are gone whole.


def absent(reader: Reader) -> Absent:
    """What the manifest lists and the dataset lacks.

    Call this within `formats.opened`. It reads no chunk. A group that is gone gets a note.
    It passes over one that was cut anew, and over a join: ask of each of `formats.inputs`.
    """
    with formats.naming(reader), held(reader) as holder:
        if holder is None or not (listed := _listed(holder)):
            return Absent({}, {})
        gone = {}
        for path in sorted(listed.keys() - holder.nodes().keys()):
            if grid := listed[path].grid:
                gone[path] = grid
            else:
                remarks.add(f"{reader.label} has lost the group {path}")
        now = {
            path: node
            for path, node in holder.nodes().items()
            if node and node.grid and (then := listed.get(path)) and then.grid
            if then.grid.is_cut_like(node.grid) and then.grid.dtype == node.grid.dtype
        }
        found = {}
        for path, (lacking, _) in holder.census(now).items():
            old, new = listed[path].grid, now[path].grid
            if old and new and (regions := [new.region(at) for at in lacking if old.holds(at)]):
                found[path] = regions
        return Absent(found, gone)


def _listed(holder: Holder) -> record.Nodes | None:
    try:
        return record.unpacked(holder.claim().text)
    except Error as error:
        # A manifest never stands between a reader and whole values.
        if error.kind == "io":
            raise
        return None
