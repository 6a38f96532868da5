"""Reads netCDF-3 and netCDF-4.

Attributes and values come from our own listing of the file, which is made first. libnetcdf gives
the dimensions and the order of things, and must agree with the listing on all else.
"""

from __future__ import annotations

import contextlib
import functools
import mmap
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import h5py
import netCDF4
import numpy as np
import xarray as xr
from xarray.backends import CachingFileManager

from ...._error import Error
from ...model import lazy, names, notice
from .. import protocols
from . import classic, codecs, hdf5_listing, heaps, listing
from .hdf5_values import LOCK

_Dimensions: TypeAlias = dict[str, dict[str, listing.Dimension]]  # By group, and then by name.

_DAMAGED = "the list of its variables and attributes is damaged"
_FAILED_CHECKSUM = "incorrect metadata checksum"
# All that libnetcdf says of whatever HDF5 refuses.
_FROM_HDF5 = re.compile("HDF error|Can't open HDF5 attribute|Problem with HDF5 dimscales")


class Reader(protocols.Reader):
    def __init__(self, path: Path) -> None:
        self.label = str(path)
        self._path = path.absolute()  # A worker may have another working directory.
        self._sizes: protocols.Sizes | None = None

    @contextlib.contextmanager
    def open(self) -> Iterator[names.Groups]:
        with _listed(self._path) as listed:
            self._sizes = self._measured(listed)
            with LOCK, _by_libnetcdf(self._path) as file:
                found = {group.path: group for group in _walk(file)}
                listing.compare_names("group", listed, found, "the file")
                known = {at: _dimensions(group) for at, group in found.items()}
                described = {
                    at: _describe(group, known, listed[at], self._path)
                    for at, group in found.items()
                }
                is_classic_model = file.data_model == "NETCDF4_CLASSIC"
            groups = {at: build() for at, build in described.items()}
            groups["/"].attrs = notice.without(groups["/"].attrs)
            if is_classic_model:
                groups["/"].encoding["is_classic_model"] = True
            yield groups

    def sizes(self) -> protocols.Sizes:
        """Text of varying length counts only as its pointers."""
        if self._sizes is not None:
            return self._sizes
        if (root := classic.root(self._path)) is not None:
            return self._measured({"/": root})
        with LOCK, h5py.File(self._path) as file:
            return protocols.Sizes(self._path.stat().st_size, hdf5_listing.sizes(file))

    def codecs(self) -> dict[str, protocols.Codecs]:
        if not h5py.is_hdf5(self._path):
            return dict.fromkeys(self.sizes().variables, protocols.Codecs(()))
        with LOCK, h5py.File(self._path) as file:
            return {name: codecs.of(node) for name, node in hdf5_listing.variables(file).items()}

    def paths(self) -> list[Path]:
        return [self._path]

    def _measured(self, listed: dict[str, listing.Group]) -> protocols.Sizes:
        sizes = {
            names.full_name(at, name): array.nbytes
            for at, group in listed.items()
            for name, array in group.arrays.items()
        }
        return protocols.Sizes(self._path.stat().st_size, sizes)


@contextlib.contextmanager
def _listed(path: Path) -> Iterator[dict[str, listing.Group]]:
    if (root := classic.root(path)) is not None:
        yield {"/": root}
        return
    if not h5py.is_hdf5(path):
        raise Error("it is neither netCDF nor a Zarr store")
    manager = CachingFileManager(h5py.File, str(path), mode="r")
    try:
        yield _hdf5_groups(path, manager)
    finally:
        with LOCK:
            manager.close()


def _hdf5_groups(path: Path, manager: CachingFileManager[Any]) -> dict[str, listing.Group]:
    try:
        with LOCK:
            heaps.require_sound(path)
            return hdf5_listing.groups(manager)
    except (Error, OSError, RuntimeError, KeyError) as error:
        if _FAILED_CHECKSUM not in str(error):
            raise
        raise Error(f"{_DAMAGED}: a checksum fails", "corrupt-stream") from error


@contextlib.contextmanager
def _by_libnetcdf(path: Path) -> Iterator[netCDF4.Dataset]:
    """Opened by name, a netCDF-4 file can give an HDF error while the caller has it open too."""
    image = None
    # Under `ulimit -v` there may be no room to map it.
    with contextlib.suppress(OSError), path.open("rb") as file:
        if h5py.is_hdf5(path):
            image = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    try:
        with netCDF4.Dataset(path, memory=image) as opened:
            yield opened
    except (OSError, RuntimeError, AttributeError) as error:
        if not _FROM_HDF5.search(str(error)):
            raise
        raise Error(f"{_DAMAGED}: netCDF cannot follow it", "corrupt-stream") from error


def _walk(file: Any) -> list[Any]:
    found = [file]
    for group in found:
        found.extend(group.groups.values())
    return found


def _dimensions(group: Any) -> dict[str, listing.Dimension]:
    own = group.dimensions.items()
    return {name: listing.Dimension(name, len(each), each.isunlimited()) for name, each in own}


def _describe(group: Any, known: _Dimensions, listed: listing.Group, path: Path) -> Any:
    """A function that builds the group, and takes the lock itself."""
    at = group.path
    listing.compare_names("variable", listed.arrays, group.variables, f"group {at}")
    attrs = _attributes(listed.attrs, group, f"group {at}") | listed.types
    dimensions = {name: each.length for name, each in known[at].items()}
    unlimited = {name for name, each in known[at].items() if each.is_unlimited}
    parts = {}
    for name, variable in group.variables.items():
        array, full_name = listed.arrays[name], names.full_name(at, name)
        axes = _axes(known, array, variable, full_name)
        listing.compare_layout(array, variable, [each for _, each in axes], full_name)
        unlimited |= {dim for dim, each in axes if each.is_unlimited}
        shape = tuple(each.length for _, each in axes)
        dtype = array.dtype if array.dtype.hasobject else np.dtype(array.dtype.str)
        read = functools.partial(array.read, shape)
        stored = lazy.Stored(f"{full_name} in {path}", shape, dtype, read)
        own = _attributes(array.attrs, variable, full_name)
        parts[name] = (stored, tuple(dim for dim, _ in axes), own, array.chunks)

    def build() -> xr.Dataset:
        variables = {name: lazy.variable(*each) for name, each in parts.items()}
        for name, array in listed.arrays.items():
            if "enum" in (array.dtype.metadata or ()):
                variables[name].encoding["dtype"] = array.dtype
            if array.own_fill is not None:
                variables[name].encoding["own_fill"] = array.own_fill
        return lazy.dataset(variables, attrs, dimensions, unlimited)

    return build


def _attributes(listed: dict[str, Any], owner: Any, label: str) -> dict[str, Any]:
    listing.compare_attributes(listed, owner, label)
    return {name: listed[name] for name in owner.ncattrs()}


def _axes(
    known: _Dimensions, array: listing.Array, variable: Any, label: str
) -> list[tuple[str, listing.Dimension]]:
    """Each dimension with its name, which is its path if a nearer one hides it, as in CDL."""
    axes = []
    for axis, nearest in enumerate(variable.get_dims()):
        visible = posixpath.join(nearest.group().path, nearest.name)
        path = array.dimensions.get(axis, visible)
        at, name = posixpath.split(path)
        if name != nearest.name:
            raise Error(f"netCDF puts {label} on {nearest.name}, not on {path}", "unsupported")
        axes.append((name if path == visible else path, known[at][name]))
    return axes
