"""A netCDF-4 file's manifest: in an HDF5 dataset to which no path leads.

So no reader shows it and no tool copies it, but it outlasts an edit. `_NCProperties`, which
libnetcdf hides and writes anew for each copy, says where its bytes are.
"""

from __future__ import annotations

import contextlib
import functools
import math
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ... import hdf5 as _registered  # noqa: F401 (a coordinate may have our filter)
from ..formats.netcdf import hdf5_names, heaps
from ..formats.netcdf.disk import Hdf5File
from ..formats.netcdf.hdf5_values import LOCK
from ..model import digests
from . import holders, pages, record
from .record import Grid, Index, Node, Nodes, fact

_PROPERTIES = "_NCProperties"
_PLACE = re.compile(rb",manifest=(\d+)\+(\d+)")
# libnetcdf may add or renumber these in a file that it opens to write.
_UNSEEN = {_PROPERTIES, "REFERENCE_LIST", "_Netcdf4Coordinates", "_Netcdf4Dimid"}
_DAMAGE = (OSError, RuntimeError, KeyError, ValueError, TypeError)
_UNREADABLE = b"unreadable"


def seal(path: Path) -> None:
    """Adds a manifest to a file that has just been written."""
    with opened(path) as holder:
        nodes = {name: node for name, node in holder.nodes().items() if node}
        for name, node in nodes.items():
            if node.grid:
                digest = functools.partial(_required, holder.objects[name], node.grid)
                with LOCK:
                    node.pages = pages.all_written(name, node, digest)
    text = np.frombuffer(record.packed(nodes).encode(), np.uint8)
    with LOCK, Hdf5File(path) as disk:
        with h5py.File(disk, "r+", libver=("v108", "v110")) as file:
            # HDF5 frees what has no link, and this group's only link is its own.
            group = file.create_group(None)
            group["self"] = group
            offset = group.create_dataset("manifest", data=text).id.get_offset()
            place = f",manifest={offset}+{text.size}".encode()
            file.attrs.modify(_PROPERTIES, np.bytes_(file.attrs[_PROPERTIES] + place))
        disk.check()


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Holder]:
    stack = contextlib.ExitStack()
    try:
        with LOCK:
            file = stack.enter_context(heaps.watched(stack.enter_context(h5py.File(path, "r"))))
        yield Holder(path, file)
    finally:
        with LOCK:
            stack.close()


class Holder(holders.Holder):
    def __init__(self, path: Path, file: h5py.File) -> None:
        self._path, self._file = path, file

    @functools.cached_property
    def objects(self) -> dict[str, Any]:
        """By netCDF's full name. One that cannot be opened is None."""
        found: dict[str, Any] = {"": self._file["/"]}
        pending, seen = [""], {found[""].id}
        with LOCK:
            for above in pending:
                try:
                    links = list(found[above])
                except _DAMAGE:
                    found[above], links = None, []
                for link in links:
                    path = posixpath.join(above, str(link))
                    if str(link).startswith(hdf5_names.PREFIX):
                        path = posixpath.join(above, link.removeprefix(hdf5_names.PREFIX))
                    elif hdf5_names.PREFIX + str(link) in found[above]:
                        path += " (dimension)"
                    found[path] = None
                    with contextlib.suppress(*_DAMAGE):
                        found[path] = member = found[above][link]
                        if isinstance(member, h5py.Group) and member.id not in seen:
                            seen.add(member.id)
                            pending.append(path)
        return found

    def claim(self) -> holders.Claim:
        with LOCK:
            maker = self._file.attrs.get(_PROPERTIES, b"")
        maker = maker if isinstance(maker, bytes) else b""
        if not (place := _PLACE.search(maker)):
            return holders.Claim(is_ours=b",linquant=" in maker)
        size = self._path.stat().st_size
        with self._path.open("rb") as file:
            file.seek(min(int(place[1]), size))
            return holders.Claim(file.read(min(int(place[2]), size)).decode("latin-1"), True, True)

    def nodes(self) -> Mapping[str, Node | None]:
        return self._nodes

    @functools.cached_property
    def _nodes(self) -> dict[str, Node | None]:
        found: dict[str, Node | None] = dict.fromkeys(self.objects)
        there = {path: each for path, each in self.objects.items() if each is not None}
        with LOCK:
            paths = {each.id: path for path, each in there.items()}
            for path, each in there.items():
                with contextlib.suppress(*_DAMAGE):
                    found[path] = _node(path, each, paths)
        return found

    def census(self, nodes: Nodes) -> dict[str, tuple[list[Index], list[str]]]:
        found: dict[str, tuple[list[Index], list[str]]] = {}
        for path, node in nodes.items():
            if grid := node.grid:
                stored, absent = self.objects.get(path), list(grid.indexes())
                if isinstance(stored, h5py.Dataset):
                    with LOCK:
                        absent = _absent(stored, grid)
                found[path] = absent, []
        return found

    def read(self, wanted: holders.Wanted, take: holders.Take) -> None:
        for path, grid, indexes in wanted:
            stored = self.objects[path]
            for index in indexes:
                with LOCK:
                    digest = _digest(stored, grid, index)
                take(path, index, digest)

    def variable(self, path: str) -> tuple[Any, dict[str, Any]]:
        stored = self.objects[path]
        with LOCK:
            attrs = {name: stored.attrs[name] for name in stored.attrs if name not in _UNSEEN}
            return stored[...], attrs


def _node(path: str, stored: Any, paths: Mapping[Any, str]) -> Node:
    manager = stored.attrs
    listed = [name for name in manager if name not in _UNSEEN]
    attrs = {name: fact(_plain(manager[name])) for name in listed if name != "DIMENSION_LIST"}
    if isinstance(stored, h5py.Group):
        return Node(attrs, {})
    dtype = stored.dtype
    metadata: dict[str, Any] = {"dtype": [dtype.str, h5py.check_enum_dtype(dtype)]}
    if isinstance(stored, h5py.Datatype):
        return Node(attrs, {"dtype": fact(metadata["dtype"])})
    shape, properties = stored.shape, stored.id.get_create_plist()
    metadata |= {"shape": shape, "maxshape": stored.maxshape}
    is_scale = "NAME" in attrs and "CLASS" in attrs
    if is_scale and bytes(manager["NAME"]).startswith(hdf5_names.BARE_DIMENSION.encode()):
        return Node(attrs, {key: fact(value) for key, value in metadata.items()})
    scales = [path] * is_scale
    if "DIMENSION_LIST" in listed:
        attached = (each[-1] for each in manager["DIMENSION_LIST"] if len(each))
        scales = [paths.get(h5py.h5r.dereference(each, stored.id), "") for each in attached]
    filters = [properties.get_filter(n)[:3] for n in range(properties.get_nfilters())]
    chunks = stored.chunks
    metadata |= {"dimensions": scales, "chunks": chunks, "filters": filters}
    metadata["fill value"] = _plain(stored.fillvalue)
    dims = [posixpath.basename(each).removesuffix(" (dimension)") for each in scales]
    dims += [f"axis {axis}" for axis in range(len(dims), len(shape))]
    grid = Grid(shape, chunks or tuple(max(n, 1) for n in shape), tuple(dims), dtype.str)
    return Node(attrs, {key: fact(value) for key, value in metadata.items()}, grid)


def _plain(value: Any) -> list[Any]:
    """As JSON: its type, and its bytes."""
    if isinstance(value, h5py.Empty):
        return [value.dtype.str, ""]
    array = np.asarray(value, object if isinstance(value, str) else None)
    if not array.dtype.hasobject:
        return [array.dtype.str, array.tobytes().hex()]
    texts = (it if isinstance(it, bytes) else _encoded(str(it)) for it in array.flat)
    return ["string", *(each.hex() for each in texts)]


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _absent(stored: h5py.Dataset, grid: Grid) -> list[Index]:
    if stored.chunks is None:
        return [] if stored.id.get_storage_size() else list(grid.indexes())
    with contextlib.suppress(*_DAMAGE):
        if stored.shape == grid.shape and stored.id.get_num_chunks() == math.prod(grid.counts):
            return []
    return [index for index in grid.indexes() if _chunk(stored, grid, index) is None]


def _chunk(stored: h5py.Dataset, grid: Grid, index: Index) -> bytes | None:
    """Looked up as a reader would, so that a damaged index shows."""
    try:
        corner = tuple(at * side for at, side in zip(index, grid.unit, strict=True))
        skipped, content = stored.id.read_direct_chunk(corner)
    except _DAMAGE:
        return None
    return bytes(content + skipped.to_bytes(4, "little") if skipped else content)


def _digest(stored: h5py.Dataset, grid: Grid, index: Index) -> bytes | None:
    if stored.chunks is not None and grid.dtype != "|O":
        content = _chunk(stored, grid, index)
        return None if content is None else digests.of(content)
    try:
        values = stored[(*grid.region(index), ...)]
    except _DAMAGE:
        return _UNREADABLE
    # A chunk of strings holds only pointers to them.
    is_text = values.dtype.hasobject
    return digests.of(record.compact(_plain(values)).encode() if is_text else values.tobytes())


def _required(stored: h5py.Dataset, grid: Grid, index: Index) -> bytes:
    digest = _digest(stored, grid, index)
    if digest is None or digest == _UNREADABLE:
        raise OSError(f"a chunk of {stored.name[1:]} does not read back")
    return digest
