"""A store's metadata, read without a look at its chunks, and changed in memory."""

from __future__ import annotations

import copy
import dataclasses
import json
import posixpath
import re
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
import zarr
from zarr.errors import UnstableSpecificationWarning
from zarr.storage import MemoryStore, StorePath

from ... import numcodecs as format_2
from ... import zarr as format_3
from ..._error import Error
from ..formats.joined import codings, parts, reading, steps
from ..formats.zarr import consolidated, fills, hierarchy, keys, notes, spare_notes
from ..formats.zarr import documents as metadata_keys
from ..formats.zarr import reading as zarr_reading
from ..model import lazy
from ..plan import history
from . import exact, journal
from .writing import Place

if TYPE_CHECKING:
    from zarr.abc.store import Store

    from ..formats.joined.pieces import Piece
    from ..request import Request
    from .additions import Addition

_LEAST_NEW_CHUNK = 1024
_LAST_APPEND = re.compile(r"\n?[^\n]*: linquant dataset shrink [^\n]* --append [^\n]*\Z")


def require_group(store: Store, label: str) -> None:
    if keys.first(store, ["zarr.json", ".zgroup"]) is None:
        raise Error(f"cannot append to {label}: it is not a Zarr store", "invalid-config")


class Catalogue:
    """`documents` are the JSON of each metadata key, and `part` describes the store as it was."""

    def __init__(self, store: Store, label: str, along: str) -> None:
        self.label, self._store, self._along = label, store, along
        self.before = keys.waited_for(metadata_keys.below(store))
        self.zarr_format = 3 if "zarr.json" in self.before else 2
        self.grown: list[str] = []
        self.rewritten: list[str] = []
        self._changed: set[str] = set()
        try:
            self.documents = {key: json.loads(text) for key, text in self.before.items()}
            held = _in_memory(self.before)
            members = hierarchy.members(held)
            consolidated.require_no_conflict(held, members)
            self._arrays = {k: v for k, v in members.items() if isinstance(v, zarr.Array)}
            with zarr_reading.Reader(self._emptied(members), label).open() as self.groups:
                empty = parts.Describer(along).part(label, self.groups)
        except (ValueError, LookupError, TypeError) as error:
            kind = error.kind if isinstance(error, Error) else "corrupt-stream"
            raise Error(f"cannot read {label}: {error}", kind) from error
        pieces = {name: self._filled(name, each) for name, each in empty.pieces.items()}
        self.part = dataclasses.replace(empty, pieces=pieces)

    def packings(self) -> dict[str, str]:
        """The packing that each array's codec names."""
        found = {name: exact.settings(each.metadata) or {} for name, each in self._arrays.items()}
        return {name: each["packing"] for name, each in found.items() if "packing" in each}

    def grow(self, addition: Addition, *, in_place: bool) -> Place:
        """Describes an array as it will be. One that is written anew gets other keys, if it can."""
        column, name = addition.column, addition.column.name
        shape, axis = list(addition.stored.shape), column.dims.index(self._along)
        shape[axis] += column.shape[axis]
        self.grown.append(name)
        prefix = name
        if addition.old is not None:
            self.rewritten.append(name)
            self._lay_out_anew(addition, shape, in_place)
            if self.zarr_format == 2 and len(shape) == 1:
                prefix = f"{name}/{journal.STAGED}"
        layout = self._edited(name, ".zarray")
        layout["shape"] = shape
        if "actual_range" in addition.stored.attrs:
            pieces = [addition.stored, *filter(None, column.pieces)]
            covering = notes.to_json(steps.actual_range(pieces, column.coding))[0]
            del self._attributes(name)["actual_range"]
            self._attributes(name).update(
                covering if np.isfinite([*covering.values()]).all() else {}
            )
        return Place(self._store, prefix, layout)

    def record(self, source: str, given: list[parts.Part], request: Request) -> None:
        """Notes the command in `history`, in place of the append before, to keep it short."""
        attrs = self._attributes("")
        earlier = attrs.get("history", "")
        if isinstance(earlier, list):
            earlier = earlier[:-1] if earlier and _LAST_APPEND.match(str(earlier[-1])) else earlier
        else:
            earlier = _LAST_APPEND.sub("", str(earlier))
        root = xr.Dataset(attrs={"history": earlier})
        ends = [source, self.label, "--append", self._along]
        history.record(root, ends, {}, request.keep_extremes)
        attrs["history"] = root.attrs["history"]
        end = max(parts.text(each.groups["/"].attrs.get(reading.END)) for each in given)
        if end and reading.END in attrs:
            attrs[reading.END] = end

    def seal(self, manifest: str | None) -> None:
        if manifest is not None:
            self._attributes("")[notes.HIDDEN][notes.MANIFEST] = manifest

    def changes(self) -> dict[str, str]:
        """The new text of each key that changes. Consolidated metadata is last, and the root's."""
        for key, document in list(self.documents.items()):
            top, name = posixpath.split(key)
            listed = document if name == ".zmetadata" else None
            if name == "zarr.json":
                listed = document.get("consolidated_metadata")
            prefix = f"{top}/" if top else ""
            for inner in sorted(self._changed) if listed else ():
                if listed and inner.startswith(prefix) and inner != key:
                    _relist(listed["metadata"], inner.removeprefix(prefix), self.documents[inner])
                    self._changed.add(key)
        order = sorted(
            self._changed,
            key=lambda key: (key.endswith(".zmetadata"), -key.count("/"), key.endswith(".zarray")),
        )
        return {key: json.dumps(self.documents[key], indent=2) for key in order}

    def _edited(self, path: str, name_in_format_2: str) -> dict[str, Any]:
        key = posixpath.join(path, name_in_format_2 if self.zarr_format == 2 else "zarr.json")
        self._changed.add(key)
        document: dict[str, Any] = self.documents.setdefault(key, {})
        return document

    def _attributes(self, path: str) -> dict[str, Any]:
        document = self._edited(path, ".zattrs")
        return document if self.zarr_format == 2 else document.setdefault("attributes", {})

    def _emptied(self, members: dict[str, Any]) -> MemoryStore:
        """A store of arrays with no cells, which the reader describes without reading any."""
        documents = {k: v for k, v in self.documents.items() if not k.endswith(".zmetadata")}
        documents = copy.deepcopy(documents)
        for path, member in members.items():
            in_format_2 = ".zarray" if path in self._arrays else ".zattrs"
            key = posixpath.join(path, in_format_2 if self.zarr_format == 2 else "zarr.json")
            document = documents.setdefault(key, {})
            if path in self._arrays:
                document["shape"] = [0] * member.ndim
                continue
            document.pop("consolidated_metadata", None)
            attrs = document if self.zarr_format == 2 else document.setdefault("attributes", {})
            if notes.HIDDEN not in attrs and not keys.is_icechunk(self._store):
                attrs[notes.HIDDEN] = spare_notes.read(self._store, path, self._arrays)
        return _in_memory({key: json.dumps(each).encode() for key, each in documents.items()})

    def _filled(self, name: str, empty: Piece) -> Piece:
        array: Any = zarr.Array(
            zarr.AsyncArray(self._arrays[name].metadata, StorePath(self._store, name))
        )
        label, coding = f"{name} in {self.label}", empty.coding
        source = lazy.Stored(label, array.shape, coding.dtype, array.__getitem__)
        preferred = {"preferred_chunks": dict(zip(empty.dims, array.chunks, strict=True))}
        return dataclasses.replace(
            empty,
            shape=array.shape,
            coding=dataclasses.replace(coding, is_as_in_zarr=True),
            encoding={**empty.encoding, **preferred},
            source=source,
        )

    def _lay_out_anew(self, addition: Addition, shape: list[int], in_place: bool) -> None:
        name, coding = addition.column.name, addition.column.coding
        array: Any = self._arrays[name]
        attrs = self._attributes(name)
        for key in {*codings.KEYS} - coding.limits.keys():
            attrs.pop(key, None)
        if coding.clock and "units" in attrs:
            attrs["units"] = coding.clock.units
        empty = xr.Variable("cell", np.zeros(0, coding.dtype), dict(coding.attrs))
        layout: dict[str, Any] = {
            "fill_value": fills.write(empty, self.zarr_format, attrs, {"nonfinite": {}}),
            "chunks": array.chunks,
        }
        is_ours = exact.settings(array.metadata) is not None
        lossless: dict[str, Any] = {"abs_error": 0, "packing": addition.packing}
        if self.zarr_format == 2:
            separator = "/" if array.metadata.dimension_separator == "." else "."
            layout |= {"compressors": format_2.Linquant(**lossless)} if is_ours else {}
            layout |= {"chunk_key_encoding": {"name": "v2", "separator": separator}, "order": "C"}
            if len(shape) == 1:
                # Its keys must stay the same, so neither's chunks may be readable as the other's.
                layout["chunks"] = (max(2 * array.chunks[0], _LEAST_NEW_CHUNK),)
        else:
            is_nested = array.metadata.encode_chunk_key((0,)) == "c/0"
            separator = "." if is_nested and not in_place else "/"
            layout |= {"chunk_key_encoding": {"name": "default", "separator": separator}}
            layout |= {"shards": array.shards, "dimension_names": addition.column.dims}
            if is_ours:
                layout |= {"serializer": format_3.Linquant(**lossless), "compressors": None}
        made: dict[str, Any] = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UnstableSpecificationWarning)
            options: Any = {"dtype": coding.dtype, "zarr_format": self.zarr_format, **layout}
            zarr.create_array(MemoryStore(made), shape=shape, **options)
        new = json.loads(made[".zarray" if self.zarr_format == 2 else "zarr.json"].to_bytes())
        document = self._edited(name, ".zarray")
        document.clear()
        document |= new | ({} if self.zarr_format == 2 else {"attributes": attrs})
        self._forget_coding(name)

    def _forget_coding(self, name: str) -> None:
        """Takes from the group's notes what they say of the array's earlier numbers."""
        group, base = posixpath.split(name)
        noted = self._attributes(group).get(notes.HIDDEN, {}).get("variables", {}).get(base, {})
        for key in ("fill", "own_fill", "enum"):
            noted.pop(key, None)
        gone = {*codings.KEYS} - self._attributes(name).keys() | {"_FillValue"}
        for kind in noted.keys() & {"types", "nonfinite"}:
            noted[kind] = {key: each for key, each in noted[kind].items() if key not in gone}


def _in_memory(contents: dict[str, bytes]) -> MemoryStore:
    return MemoryStore({key: keys.buffer(each) for key, each in contents.items()}, read_only=True)


def _relist(listed: dict[str, Any], key: str, document: dict[str, Any]) -> None:
    """Brings one entry of consolidated metadata up to date, if it is listed."""
    path, name = posixpath.split(key)
    if name == "zarr.json" and document["node_type"] == "group" and path in listed:
        listed[path]["attributes"] = document["attributes"]
    elif name == "zarr.json" and path in listed:
        listed[path] = document
    elif name != ".zmetadata" and any(
        posixpath.join(path, each) in listed for each in (".zarray", ".zgroup")
    ):
        listed[key] = document
