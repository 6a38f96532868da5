"""A Zarr store's manifest: in the root's notes, with its pages in their arrays' folders."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import json
import math
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any

import zarr

from ..._error import Error
from ..formats.remote.stores import Web
from ..formats.zarr import documents, keys, notes, spare_notes
from ..model import digests, names
from ..run import scheduling
from . import holders, pages, record, zarr_nodes

if TYPE_CHECKING:
    from zarr.abc.store import Store

    from ..formats.zarr.layout import Layout
    from .record import Grid, Index, Node, Nodes

PAGE = f"{notes.HIDDEN}.sums."
_CHUNK = re.compile(r"c|(c[./])?\d+([./]\d+)*")
# A variable with no more chunks is not worth a key of its own.
_MOST_CHUNKS_IN_THE_ROOT = 16
_MOST_KEYS_TO_A_TASK, _MOST_CELLS_TO_A_TASK = 64, 1 << 23


def page_key(path: str, name: str) -> str:
    return f"{path}/{PAGE}{name}"


def is_page(key: str) -> bool:
    return posixpath.basename(key).startswith(PAGE)


def sealed(
    layout: Layout, written: Mapping[str, bytes], store: Store, kept: Set[str], prefix: str = ""
) -> Layout:
    """The layout with its manifest, if it is to have one.

    `written` has the digest of each new key. Those that are `kept` are read, under `prefix`.
    """
    if not layout.is_sealed:
        return layout
    sums = dict(written)
    described = {key: it for key, it in (layout.root | layout.members).items() if _is_metadata(key)}
    found = zarr_nodes.parsed(described)
    nodes = {path: node for path, node in zarr_nodes.nodes(found).items() if node}
    grids = {path: node.grid for path, node in nodes.items() if node.grid}

    def take(path: str, index: Index, digest: bytes | None) -> None:
        path = path.removeprefix(prefix)
        if digest is None:
            raise Error(f"a chunk of {path} has vanished", "io")
        sums[f"{path}/{grids[path].key(index)}"] = digest

    if kept:
        wanted = (
            (prefix + path, grid, [at for at in grid.indexes() if f"{path}/{grid.key(at)}" in kept])
            for path, grid in grids.items()
        )
        read(store, wanted, take, "resuming")
    members = dict(layout.members)
    for path, grid in grids.items():
        texts = pages.all_written(path, nodes[path], functools.partial(_sum, sums, path, grid))
        if keys.is_icechunk(store) or nodes[path].chunk_count <= _MOST_CHUNKS_IN_THE_ROOT:
            nodes[path].pages = texts
        else:
            members |= {page_key(path, name): text.encode() for name, text in texts.items()}
    if any(zarr_nodes.copies(found)):
        nodes[""].metadata[zarr_nodes.CONSOLIDATED] = ""
    zarr_nodes.hidden(found)[notes.MANIFEST] = record.packed(nodes)
    if ".zmetadata" in found:
        found[".zmetadata"]["metadata"][".zattrs"] = found[".zattrs"]
    root = {key: json.dumps(found[key], indent=2).encode() for key in layout.root}
    return dataclasses.replace(layout, root=root, members=members)


def read(store: Store, wanted: holders.Wanted, take: holders.Take, label: str) -> None:
    def tasks() -> Iterator[scheduling.Task]:
        for path, grid, indexes in wanted:
            most = min(_MOST_CELLS_TO_A_TASK // math.prod(grid.unit), _MOST_KEYS_TO_A_TASK)
            pending = iter(indexes)
            while some := list(itertools.islice(pending, max(most, 1))):
                yield functools.partial(_digests, store, path, grid, some)

    def taken(found: list[tuple[str, Index, bytes | None]]) -> None:
        for each in found:
            take(*each)

    # A worker would read only its own copy of a store in memory.
    is_copied = scheduling.current().client and isinstance(store, zarr.storage.MemoryStore)
    with scheduling.alone() if is_copied else contextlib.nullcontext():
        scheduling.consume(tasks(), taken, label)


class Holder(holders.Holder):
    def __init__(self, store: Store) -> None:
        self._store = store

    @functools.cached_property
    def _documents(self) -> dict[str, Any]:
        return zarr_nodes.parsed(keys.waited_for(documents.below(self._store)))

    @functools.cached_property
    def _nodes(self) -> dict[str, Node | None]:
        return zarr_nodes.nodes(self._documents)

    def claim(self) -> holders.Claim:
        for key in ("zarr.json", ".zattrs"):
            if (content := keys.first(self._store, [key])) is not None:
                noted = zarr_nodes.hidden(zarr_nodes.parsed({key: content}))
                if notes.MANIFEST in noted or notes.SEALED in noted:
                    return holders.Claim(noted.get(notes.MANIFEST), True, True)
        arrays = [path for path, node in self._nodes.items() if node and node.grid]
        spare = spare_notes.read(self._store, "", arrays)
        is_sealed = isinstance(spare, dict) and notes.SEALED in spare
        return holders.Claim(None, is_sealed, bool(zarr_nodes.hidden(self._documents)))

    def nodes(self) -> Mapping[str, Node | None]:
        return self._nodes

    def copies(self) -> Iterable[tuple[str, Mapping[str, Node | None]]]:
        return zarr_nodes.copies(self._documents)

    def named(self) -> Iterator[str]:
        for path in self._nodes:
            listed = zarr_nodes.hidden(self._documents, path).get("variables")
            for name in listed if isinstance(listed, dict) else ():
                yield names.full_name(path, name)

    def is_growing(self) -> bool:
        store = self._store
        return not keys.is_icechunk(store) and keys.first(store, [notes.JOURNAL]) is not None

    def page(self, path: str, node: Node, name: str) -> str | bytes | None:
        return stored_page(self._store, path, node, name)

    def census(self, nodes: Nodes) -> dict[str, tuple[list[Index], list[str]]]:
        grids = {path: node.grid for path, node in nodes.items() if node.grid}
        counted = keys.waited_for(keys.each(itertools.starmap(self._counted, grids.items())))
        return dict(zip(grids, counted, strict=True))

    async def _counted(self, path: str, grid: Grid) -> tuple[list[Index], list[str]]:
        store, prefix = self._store, f"{path}/"
        if isinstance(store, Web):
            there = await keys.each(store.exists(prefix + grid.key(at)) for at in grid.indexes())
            return [at for at, it in zip(grid.indexes(), there, strict=True) if not it], []
        left = {key.removeprefix(prefix) for key in await keys.listed(store, prefix)}
        absent = []
        for index in grid.indexes():
            if (key := grid.key(index)) not in left:
                absent.append(index)
            left.discard(key)
        if "sharding_indexed" in str(self._documents.get(f"{prefix}zarr.json", {}).get("codecs")):
            # Zarr reads an empty shard as an absent one.
            held = sorted({*grid.indexes()} - {*absent})
            sizes = await keys.each(store.getsize(prefix + grid.key(at)) for at in held)
            absent = sorted(absent + [at for at, size in zip(held, sizes, strict=True) if not size])
        return absent, sorted(filter(_CHUNK.fullmatch, left))

    def read(self, wanted: holders.Wanted, take: holders.Take) -> None:
        read(self._store, wanted, take, "checking")

    def variable(self, path: str) -> tuple[Any, dict[str, Any]]:
        array = zarr.open_array(self._store, path=path, mode="r")
        return array[...], dict(array.attrs)


def stored_page(store: Store, path: str, node: Node, name: str) -> str | bytes | None:
    """One under a key is newer than one in the root."""
    content = None if keys.is_icechunk(store) else keys.first(store, [page_key(path, name)])
    return node.pages.get(name) if content is None else content


def _is_metadata(key: str) -> bool:
    return posixpath.basename(key) in keys.METADATA


def _sum(sums: Mapping[str, bytes], path: str, grid: Grid, index: Index) -> bytes:
    return sums[f"{path}/{grid.key(index)}"]


def _digests(
    store: Store, path: str, grid: Grid, indexes: list[Index]
) -> list[tuple[str, Index, bytes | None]]:
    async def digest(index: Index) -> tuple[str, Index, bytes | None]:
        keys.use_no_threads()
        content = await keys.get(store, f"{path}/{grid.key(index)}")
        return path, index, None if content is None else digests.of(content)

    return scheduling.awaited(keys.each(map(digest, indexes)))
