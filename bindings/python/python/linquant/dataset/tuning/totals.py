"""What each format adds to the codec's streams, so that a total is that of a whole file."""

from __future__ import annotations

import dataclasses
import functools
import math
import tempfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py

from ..._error import Error
from ..formats.netcdf import header, writing
from ..formats.netcdf.hdf5_values import LOCK
from ..formats.zarr import layout
from ..model import chunking, names
from ..request import Request
from ..run import remarks
from . import sample
from .sample import Sample

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ..plan import Plan

# Typical bytes of what only writing tells: `history` and the manifest, and HDF5's indexes.
_ZARR_BYTES, _ZARR_VARIABLE_BYTES, _ZARR_CHUNK_BYTES = 500, 50, 12
_NETCDF_BYTES, _NETCDF_VARIABLE_BYTES, _NETCDF_CHUNK_BYTES = 500, 50, 70
# HDF5 keeps a pointer to each string and a header before it, in heaps of at least this size.
_STRING_BYTES, _HEAP_BYTES = 36, 4096


@dataclasses.dataclass(frozen=True)
class Container:
    overhead: int
    own: dict[str, int]  # The variables that it stores without the codec.

    def total(self, sizes: Mapping[str, int]) -> int:
        return self.overhead + sum({**sizes, **self.own}.values())


def containers(groups: names.Groups, plans: Mapping[str, Plan]) -> dict[str, Container | None]:
    """Lays out each format, with no values. None, with a note, if it cannot hold the dataset."""
    groups = {path: group.copy() for path, group in groups.items()}
    for name, variable in names.variables(groups).items():
        variable.attrs = plans[name].recorded(variable.attrs)
    found: dict[str, Container | None] = {}
    for key, label, lay_out in ("zarr", "Zarr", _zarr), ("netcdf", "netCDF", _netcdf):
        try:
            with remarks.gathered():  # They would speak of a copy that is not made.
                found[key] = lay_out(groups, plans)
        except Error as error:
            found[key] = None
            remarks.add(f"there is no total for {label}: {error}")
    return found


def _zarr(groups: names.Groups, plans: Mapping[str, Plan]) -> Container:
    laid_out = layout.of(groups, plans, Request({}), is_plain=False)
    overhead = _ZARR_BYTES + sum(map(len, (laid_out.root | laid_out.members).values()))
    jobs = {}
    for encoder, variable in laid_out.arrays:
        overhead += _ZARR_VARIABLE_BYTES + _ZARR_CHUNK_BYTES * _chunk_count(variable, encoder.unit)
        if plans[encoder.path].settings is None:
            jobs[encoder.path] = Sample.of(variable, chunking.chunk_shape(variable, {})), _deflated
    return Container(overhead, _sizes(jobs))


def _netcdf(groups: names.Groups, plans: Mapping[str, Plan]) -> Container:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "header.nc")
        stored = [it for it in header.write(groups, plans, path, {}) if it[0].size]
        # One byte in the first chunk makes HDF5 lay out a variable's index.
        with LOCK, h5py.File(path, "r+") as file:
            for variable, storage in stored:
                if (node := file[storage.path]).chunks:
                    node.id.write_direct_chunk((0,) * variable.ndim, b"0")
        overhead = _NETCDF_BYTES + path.stat().st_size
    overhead += _HEAP_BYTES * any(storage.encoding for _, storage in stored)
    known = {id(variable): name for name, variable in names.variables(groups).items()}
    jobs: dict[str, tuple[Sample, Any]] = {}
    for variable, storage in stored:
        chunks = _chunk_count(variable, storage.chunk_shape)
        overhead += _NETCDF_VARIABLE_BYTES + _NETCDF_CHUNK_BYTES * (chunks - 1)
        if storage.settings is None:
            work = functools.partial(_in_netcdf, storage)
            jobs[known[id(variable)]] = Sample.of(variable, storage.chunk_shape), work
    return Container(overhead, _sizes(jobs))


def _chunk_count(variable: xr.Variable, sides: tuple[int, ...]) -> int:
    return math.prod(-(-n // side) for n, side in zip(variable.shape, sides, strict=True))


def _sizes(jobs: Mapping[str, tuple[Sample, Any]]) -> dict[str, int]:
    found = zip(jobs.items(), sample.each(list(jobs.values()), "sampling"), strict=True)
    return {name: round(taken.total(parts)) for (name, (taken, _)), parts in found}


def _in_netcdf(storage: header.Storage, block: NDArray[Any]) -> int:
    if storage.encoding is not None:
        return len(_text(block)) + _STRING_BYTES * block.size
    values = block.astype(storage.dtype, copy=False)
    return len(writing.compressed(values, storage)) if storage.is_compressed else values.nbytes


def _deflated(block: NDArray[Any]) -> int:
    """Close to what Zarr's default compressor makes of it."""
    return len(zlib.compress(_text(block) if block.dtype.kind in "OT" else block.tobytes(), 1))


def _text(block: NDArray[Any]) -> bytes:
    return "\0".join(map(str, block.flat)).encode(errors="replace")
