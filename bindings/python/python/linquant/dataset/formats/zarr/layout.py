"""Lays out raw groups as a Zarr store, in xarray's conventions. Nothing is written yet."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import json
import posixpath
import warnings
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from zarr.api import asynchronous
from zarr.errors import UnstableSpecificationWarning
from zarr.storage import MemoryStore

from .... import numcodecs as format_2
from .... import zarr as format_3
from ...._error import Error
from ...model import names
from ...plan import transforms
from . import fills, keys, nonfinite, notes, sharding, spare_notes
from .blocks import Contents, Encoder

if TYPE_CHECKING:
    import xarray as xr

    from ...plan import Plan
    from ...request import Request


@dataclasses.dataclass
class Layout:
    """A store's metadata, and how to encode its values."""

    root: dict[str, bytes] = dataclasses.field(default_factory=dict)  # The last makes it open.
    members: dict[str, bytes] = dataclasses.field(default_factory=dict)
    paths: list[str] = dataclasses.field(default_factory=list)  # Of the arrays.
    arrays: list[tuple[Encoder, xr.Variable]] = dataclasses.field(
        default_factory=list
    )  # Not empty.
    is_sealed: bool = False  # Whether it is to get a manifest.

    def levels(self) -> Iterator[dict[str, bytes]]:
        """The members' keys, the deepest first. In format 2, attributes precede their owner."""

        def rank(key: str) -> tuple[int, bool]:
            return -key.count("/"), key.endswith(("/.zarray", "/.zgroup"))

        for _, level in itertools.groupby(sorted(self.members, key=rank), rank):
            yield {key: self.members[key] for key in level}


def of(groups: names.Groups, plans: Mapping[str, Plan], request: Request, is_plain: bool) -> Layout:
    """What has no settings gets Zarr's default compressor.

    A plain store has neither consolidated metadata nor keys that Zarr does not know.
    """
    with warnings.catch_warnings():
        # Format 3 has yet to specify fixed-length text; xarray uses it.
        warnings.simplefilter("ignore", UnstableSpecificationWarning)
        return keys.waited_for(_lay_out(groups, plans, request, is_plain))


async def _lay_out(
    groups: names.Groups, plans: Mapping[str, Plan], request: Request, is_plain: bool
) -> Layout:
    """Each node is made in a store of its own, as Zarr would otherwise look at all its parents."""
    zarr_format: Literal[2, 3] = 2 if request.zarr_format == 2 else 3
    layout = Layout(paths=list(names.variables(groups)), is_sealed=request.bounds is not None)
    nodes: dict[str, Contents] = {}
    spare: dict[str, bytes] = {}
    for group_path, dataset in groups.items():
        inner, noted = group_path.strip("/"), {}
        for name, variable in dataset.variables.items():
            path = names.full_name(group_path, name)
            with _naming(path):
                _check_name(str(name))
                if f"/{path}" in groups:
                    raise Error("a group has its name", "unsupported")
                shapes = sharding.shapes(variable, request)
                nodes[path], twin, noted[name] = await _create(
                    variable, plans[path], zarr_format, *shapes
                )
            if variable.size:
                transformed = plans[path].settings if plans[path].transform else None
                axes = {dim: axis for axis, dim in enumerate(variable.dims)}
                unit, growing = shapes[1] or shapes[0], axes.get(request.along)
                layout.arrays.append((Encoder(path, twin, unit, transformed, growing), variable))
        with _naming(f"the group {group_path}"):
            if inner:
                _check_name(posixpath.basename(inner))
            attrs, nodes[inner] = _group_attributes(dataset, noted), {}
            if layout.is_sealed and not inner:
                attrs[notes.HIDDEN][notes.SEALED] = True
            await asynchronous.create_group(
                store=MemoryStore(nodes[inner]), zarr_format=zarr_format, attributes=attrs
            )
        if not is_plain:
            spare |= spare_notes.keyed(inner, layout.paths, attrs[notes.HIDDEN])
    documents = {
        posixpath.join(path, key): nodes[path][key].to_bytes()
        # Zarr needs a group's members to follow one another.
        for path in sorted(nodes, key=lambda it: (it.count("/"), *_folded(it)))
        for key in sorted(nodes[path])
    }
    layout.members = {key: content for key, content in documents.items() if "/" in key} | spare
    layout.root = {"zarr.json": documents["zarr.json"]} if is_plain else _root(documents)
    return layout


def _folded(path: str) -> tuple[str, str]:
    parent, name = posixpath.split(path)
    return parent, name.casefold()


def _root(documents: dict[str, bytes]) -> dict[str, bytes]:
    """With consolidated metadata, which Zarr makes only of a store that already opens."""
    listed = {key: json.loads(content) for key, content in documents.items()}
    if "zarr.json" not in documents:
        whole = json.dumps({"metadata": listed, "zarr_consolidated_format": 1}).encode()
        return {
            ".zattrs": documents[".zattrs"],
            ".zmetadata": whole,
            ".zgroup": documents[".zgroup"],
        }

    def holding(group: dict[str, Any], members: dict[str, Any]) -> dict[str, Any]:
        inline = {"kind": "inline", "must_understand": False, "metadata": members}
        return group | {"consolidated_metadata": inline}

    root = listed.pop("zarr.json")
    members = {
        posixpath.dirname(key): holding(node, {}) if node["node_type"] == "group" else node
        for key, node in listed.items()
    }
    return {"zarr.json": json.dumps(holding(root, members), indent=2).encode()}


@contextlib.contextmanager
def _naming(label: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError) as error:
        kind = error.kind if isinstance(error, Error) else "unsupported"
        raise Error(f"cannot write {label} to Zarr: {error}", kind) from error


def _check_name(name: str) -> None:
    if not name.strip(".") or name in keys.METADATA or "/" in name or "\\" in name:
        raise Error("Zarr would take its name for a path or for metadata", "unsupported")


def _attributes(attrs: Mapping[Any, Any], reserved: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """As strict JSON, and the notes that bring them back."""
    if reserved in attrs:
        raise Error(f"its attribute {reserved} has a name that is reserved", "unsupported")
    values, types = notes.to_json(attrs)
    values, originals = nonfinite.replaced(values)
    return values, {"types": types, "nonfinite": originals}


def _group_attributes(dataset: xr.Dataset, variables: dict[Any, Any]) -> dict[str, Any]:
    attrs, noted = _attributes(dataset.attrs, notes.HIDDEN)
    attrs[notes.HIDDEN] = {
        "dimensions": dict(dataset.encoding.get("dimensions", dataset.sizes)),
        "unlimited": sorted(dataset.encoding.get("unlimited_dims", ())),
        **noted,
        "variables": variables,
    }
    return attrs


async def _create(
    variable: xr.Variable,
    plan: Plan,
    zarr_format: Literal[2, 3],
    chunks: tuple[int, ...],
    shards: tuple[int, ...] | None,
) -> tuple[Contents, Any, dict[str, Any]]:
    """The array's keys, the metadata to encode it by, and what the hidden attribute must say."""
    attrs, noted = _attributes(variable.attrs, "_ARRAY_DIMENSIONS")
    if (enum := getattr(variable.encoding.get("dtype"), "metadata", None)) and "enum" in enum:
        members = {label: int(number) for label, number in enum["enum"].items()}
        noted["enum"] = {"enum": members, "enum_name": enum["enum_name"]}

    layout: dict[str, Any] = {
        "shape": variable.shape,
        "chunks": chunks,
        "zarr_format": zarr_format,
        "dtype": str if variable.dtype.kind in "OT" else variable.dtype.newbyteorder("="),
        "fill_value": fills.write(variable, zarr_format, attrs, noted),
    }
    if zarr_format == 2:
        attrs["_ARRAY_DIMENSIONS"] = list(variable.dims)
        layout["order"] = "C"
    else:
        layout |= {"shards": shards, "dimension_names": variable.dims}

    settings, stored = plan.settings and transforms.without(plan.settings), plan.stored
    contents: Contents = {}
    twin = await asynchronous.create_array(
        MemoryStore(contents), attributes=attrs, **layout, **_codecs(stored, zarr_format)
    )
    if settings != stored:
        # The bound is in no metadata but this twin's, so no later write inherits it.
        twin = await asynchronous.create_array(
            MemoryStore(), **layout, **_codecs(settings, zarr_format)
        )
    if not noted["nonfinite"]:
        del noted["nonfinite"]
    return contents, twin.metadata, noted


def _codecs(settings: dict[str, Any] | None, zarr_format: int) -> dict[str, Any]:
    if settings is None:
        return {}
    if zarr_format == 2:
        return {"compressors": format_2.Linquant(**settings), "filters": None}
    return {"serializer": format_3.Linquant(**settings), "compressors": None}
