"""Reads Zarr formats 2 and 3, in xarray's conventions."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import posixpath
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
import zarr
from zarr.abc.store import Store
from zarr.storage import LocalStore, ZipStore

from ...._error import Error
from ...model import lazy, names
from ...run import remarks
from .. import protocols
from . import codecs, consolidated, fills, hierarchy, keys, nonfinite, notes, spare_notes

_MOST_CELLS_READ_AHEAD = 4096


@dataclasses.dataclass(frozen=True)
class Reader(protocols.Reader):
    store: Store
    label: str
    # Each array's bytes in memory, as `open` last found them.
    _plain: dict[str, int] = dataclasses.field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of_folder(cls, path: Path) -> Reader:
        # A worker may have another working directory.
        return cls(LocalStore(path.absolute(), read_only=True), str(path))

    @contextlib.contextmanager
    def open(self) -> Iterator[names.Groups]:
        members = hierarchy.members(self.store)
        hierarchy.require_whole(self.store, members)
        with hierarchy.naming_damage(self.store):
            consolidated.require_no_conflict(self.store, members)
        arrays = _arrays(members)
        self._plain.clear()
        self._plain.update(_plain_sizes(arrays))
        tiny = keys.waited_for(_tiny_values(arrays)) if lazy.reads_ahead() else {}
        found = {
            group.name: _dataset(group, arrays, tiny, self.label)
            for group in members.values()
            if isinstance(group, zarr.Group)
        }
        _update_dimensions(found)
        yield found

    def sizes(self) -> protocols.Sizes:
        plain = dict(self._plain) or _plain_sizes(_arrays(hierarchy.members(self.store)))
        if (found := sizes(self.store, plain)).total:
            return found
        remarks.add(f"{self.label} cannot be listed, so its sizes are those of its plain values")
        return protocols.Sizes(sum(plain.values()), plain)

    def codecs(self) -> dict[str, protocols.Codecs]:
        arrays = _arrays(hierarchy.members(self.store))
        return {name: codecs.of(array) for name, array in arrays.items()}

    def paths(self) -> list[Path]:
        if isinstance(self.store, LocalStore):
            return [self.store.root]
        return [self.store.path] if isinstance(self.store, ZipStore) else []

    def contradictions(self) -> list[str]:
        with hierarchy.naming_damage(self.store):
            found = consolidated.differences(self.store, hierarchy.members(self.store))
        return [each.text for each in found]


def sizes(store: Store, arrays: Collection[str]) -> protocols.Sizes:
    """Of a store with arrays at these paths. They are all 0 if it cannot be listed."""
    each_key = keys.sizes(store, arrays) or {}
    chunks = dict.fromkeys(arrays, 0)
    for key, size in each_key.items():
        owner, name = posixpath.split(key)
        if name not in keys.METADATA and not name.startswith(notes.HIDDEN):
            while owner and owner not in chunks:
                owner = posixpath.dirname(owner)
            if owner:
                chunks[owner] += size
    return protocols.Sizes(sum(each_key.values()), chunks)


def _arrays(members: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in members.items() if isinstance(each, zarr.Array)}


def _plain_sizes(arrays: dict[str, Any]) -> dict[str, int]:
    return {name: math.prod(each.shape) * each.dtype.itemsize for name, each in arrays.items()}


async def _tiny_values(arrays: dict[str, Any]) -> dict[str, Any]:
    """Read together, since one by one each would wait for a server."""
    keys.use_no_threads()
    found = {}

    async def read(name: str) -> None:
        found[name] = np.asarray(await arrays[name].async_array.getitem(...))

    cells = {name: math.prod(each.shape) for name, each in arrays.items()}
    # What fails is read again, and is then refused by name.
    with contextlib.suppress(Exception):
        await keys.each(read(name) for name in arrays if 0 < cells[name] <= _MOST_CELLS_READ_AHEAD)
    return found


def _dataset(
    group: zarr.Group, all_arrays: dict[str, Any], tiny: dict[str, Any], label: str
) -> xr.Dataset:
    attrs: dict[str, Any] = dict(group.attrs)
    if notes.HIDDEN not in attrs:
        attrs[notes.HIDDEN] = spare_notes.read(group.store, group.path, all_arrays)
    hidden = notes.checked(attrs.pop(notes.HIDDEN))
    noted = hidden.get("variables", {})
    arrays = {
        array.basename: array
        for name, array in all_arrays.items()
        if posixpath.dirname(name) == group.path
    }
    variables = {
        name: _variable(arrays[name], noted.get(name, {}), tiny, label)
        for name in noted | arrays
        if name in arrays
    }
    used = {str(dim): n for each in variables.values() for dim, n in each.sizes.items()}
    dimensions = dict(hidden.get("dimensions", used))
    attrs = _attributes(attrs, hidden, {})
    return lazy.dataset(variables, attrs, dimensions, set(hidden.get("unlimited", ())))


def _update_dimensions(found: dict[str, xr.Dataset]) -> None:
    """Arrays may have grown since the lengths were noted, in a dimension's group or below it."""
    for where, dataset in reversed(found.items()):  # Parents come last, and so have the last word.
        for dim, length in dataset.sizes.items():
            owner = where
            while dim not in found[owner].encoding["dimensions"] and owner != "/":
                owner = posixpath.dirname(owner)
            if dim in found[owner].encoding["dimensions"]:
                found[owner].encoding["dimensions"][dim] = length


def _attributes(
    values: dict[str, Any], noted: dict[str, Any], default_types: dict[str, str]
) -> dict[str, Any]:
    values = nonfinite.restored(values, noted.get("nonfinite", {}))
    return notes.from_json(values, default_types | noted.get("types", {}))


def _variable(array: Any, noted: dict[str, Any], tiny: dict[str, Any], label: str) -> xr.Variable:
    attrs = dict(array.attrs)
    dims = attrs.pop("_ARRAY_DIMENSIONS", None)
    dims = tuple(getattr(array.metadata, "dimension_names", None) or dims or ())
    if len(dims) != array.ndim or None in dims:
        raise Error(f"{array.path} does not name its dimensions", "unsupported")
    if array.dtype.kind == "T":
        dtype = np.dtype(object, metadata={"element_type": str})
    else:
        dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()

    encoding = fills.read(array, dtype, attrs, noted)
    attrs = _attributes(attrs, noted, {"_FillValue": dtype.name} if dtype.kind in "iuf" else {})
    if array.shards:
        encoding |= {"chunks": array.chunks, "shards": array.shards}
    if "enum" in noted:
        encoding["dtype"] = np.dtype(dtype, metadata=noted["enum"])
    read = tiny.get(array.path, array).__getitem__
    stored = lazy.Stored(f"{array.path} in {label}", array.shape, dtype, read)
    variable = lazy.variable(stored, dims, attrs, array.chunks)
    variable.encoding |= encoding
    return variable
