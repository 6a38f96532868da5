"""Zarr's metadata as a manifest's nodes. It is taken as JSON, which no release of Zarr changes."""

from __future__ import annotations

import contextlib
import json
import posixpath
from collections.abc import Iterator, Mapping
from typing import Any

from ..formats.zarr import notes
from .record import Grid, Node, compact, fact

CONSOLIDATED = "consolidated_metadata"
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ZeroDivisionError)


def parsed(contents: Mapping[str, bytes]) -> dict[str, Any]:
    """A key that is not JSON gets None."""
    found: dict[str, Any] = dict.fromkeys(contents)
    for key, content in contents.items():
        with contextlib.suppress(ValueError):
            found[key] = json.loads(content)
    return found


def attributes(documents: Mapping[str, Any], path: str) -> dict[str, Any]:
    if (key := posixpath.join(path, "zarr.json")) in documents:
        found = documents[key].get("attributes", {})
    else:
        found = documents.get(posixpath.join(path, ".zattrs"), {})
    if not isinstance(found, dict):
        raise TypeError("attributes are an object")
    return found


def hidden(documents: Mapping[str, Any], path: str = "") -> dict[str, Any]:
    """A group's notes, which are empty if they cannot be read."""
    with contextlib.suppress(*_MALFORMED):
        if isinstance(found := attributes(documents, path)[notes.HIDDEN], dict):
            return found
    return {}


def nodes(documents: Mapping[str, Any]) -> dict[str, Node | None]:
    """One whose metadata is malformed is None."""
    found: dict[str, Node | None] = {}
    for key in documents:
        path, name = posixpath.split(key)
        if name in ("zarr.json", ".zarray", ".zgroup"):
            found[path] = None
            with contextlib.suppress(*_MALFORMED):
                found[path] = _node(documents[key], attributes(documents, path))
    return found


def copies(documents: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Node | None]]]:
    """Each group with consolidated metadata, and the nodes in that. A malformed one has none."""
    for key, document in documents.items():
        top, name = posixpath.split(key)
        listed: dict[str, Any] = {}
        try:
            if name == ".zmetadata":
                listed = dict(document["metadata"])
            elif isinstance(document, dict) and name == "zarr.json" and document.get(CONSOLIDATED):
                members = document[CONSOLIDATED]["metadata"].items()
                listed = {name: document} | {f"{path}/{name}": it for path, it in members}
            else:
                continue
        except _MALFORMED:
            pass
        yield top, nodes({posixpath.join(top, inner): it for inner, it in listed.items()})


def _node(document: dict[str, Any], attrs: dict[str, Any]) -> Node:
    if isinstance(noted := attrs.get(notes.HIDDEN), dict):
        attrs = attrs | {notes.HIDDEN: {k: v for k, v in noted.items() if k != notes.MANIFEST}}
    # Libraries differ in whether they spell out what is empty.
    metadata = {
        key: fact(value)
        for key, value in document.items()
        if key not in ("attributes", CONSOLIDATED) and value not in (None, [], {})
    }
    grid = _grid(document, attrs) if "shape" in document else None
    return Node({name: fact(value) for name, value in attrs.items()}, metadata, grid)


def _grid(document: dict[str, Any], attrs: dict[str, Any]) -> Grid:
    if "chunks" in document:
        unit, dtype = document["chunks"], document["dtype"]
        dims, keys = attrs.get("_ARRAY_DIMENSIONS"), document.get("dimension_separator") or "."
    else:
        unit, dtype = document["chunk_grid"]["configuration"]["chunk_shape"], document["data_type"]
        dims, encoding = document.get("dimension_names"), document["chunk_key_encoding"]
        start, usual = ("c", "/") if encoding["name"] == "default" else ("", ".")
        keys = start + encoding.get("configuration", {}).get("separator", usual)
    shape = tuple(map(int, document["shape"]))
    if len(dims or ()) != len(shape):
        dims = [f"axis {axis}" for axis in range(len(shape))]
    if len(unit) != len(shape):
        raise ValueError("the chunks have other axes")
    sides = tuple(max(int(side), 1) for side in unit)
    dtype = dtype if isinstance(dtype, str) else compact(dtype)
    return Grid(shape, sides, tuple(map(str, dims or ())), dtype, keys)
