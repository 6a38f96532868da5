"""Keeps a store's manifest current through an append.

It changes only what the append changes, and only where that matched: earlier damage still shows.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import zarr

from ..._error import Error
from ..formats.zarr import documents, keys, notes
from ..run import remarks
from . import in_zarr, pages, record, zarr_nodes

if TYPE_CHECKING:
    from zarr.abc.store import Store

    from .record import Grid, Index, Node, Nodes


class Growth:
    """Made before any chunk is written. `edges` are the sound chunks that will be written over."""

    def __init__(
        self,
        store: Store,
        before: Mapping[str, bytes],
        along: str,
        grown: Collection[str],
        rewritten: Collection[str],
    ) -> None:
        found = zarr_nodes.parsed(before)
        self._store, self._before = store, zarr_nodes.nodes(found)
        self._nodes = record.unpacked(zarr_nodes.hidden(found).get(notes.MANIFEST)) or {}
        self._rewritten = rewritten
        self._sums: dict[str, pages.Sums] = {}
        self._doubted: dict[str, list[Index]] = {}
        self.edges: dict[str, list[Index]] = {}
        wanted = []
        for path in grown:
            node, now = self._nodes.get(path), self._before.get(path)
            if node and now and (grid := node.grid) and grid == now.grid:
                axis = grid.dims.index(along)
                last = range(grid.shape[axis] // grid.unit[axis], grid.counts[axis])
                at_risk = list(grid.indexes()) if path in rewritten else _across(grid, axis, last)
                # A whole last chunk is not written again, but its page may be.
                ends = _across(grid, axis, range(grid.counts[axis])[-1:])
                self._sums[path] = _listed(store, path, node, [*at_risk, *ends])
                self._doubted[path], self.edges[path] = [], []
                wanted.append((path, grid, at_risk))
            elif self._nodes:
                remarks.add(f"{path} no longer matches the manifest, and `check` will say so")
        in_zarr.read(store, wanted, self._verify, "checking")

    def _verify(self, path: str, index: Index, digest: bytes | None) -> None:
        if digest is None:
            key = _grid(self._nodes[path]).key(index)
            message = f"the chunk {key} of {path} is lost, and an append would hide that"
            raise Error(f"{message}: restore it, or `expand --salvage`", "corrupt-stream")
        if digest != self._sums[path].get(index):
            self._doubted[path].append(index)
            remarks.add(f"{path} was changed or damaged before this append; `check` says where")
        elif path not in self._rewritten:
            self.edges[path].append(index)

    def finished(
        self, after: Mapping[str, Any], written: Mapping[str, Mapping[str, bytes]]
    ) -> tuple[str | None, dict[str, str]]:
        """The new manifest, and the pages to store by their keys.

        `after` is the new metadata, and `written` has each array's new digests by key.
        """
        if not self._nodes:
            return None, {}
        stored: dict[str, str] = {}
        for path, new in zarr_nodes.nodes(after).items():
            node, old = self._nodes.get(path), self._before.get(path)
            if not (node and old and new):
                continue
            _follow(node.attrs, old.attrs, new.attrs)
            _follow(node.metadata, old.metadata, new.metadata)
            if path in self._sums:
                texts = self._pages(path, node, _grid(new), written.get(path, {}))
                if keys.is_icechunk(self._store):
                    node.pages |= texts
                else:
                    stored |= {in_zarr.page_key(path, name): it for name, it in texts.items()}
                    node.pages = {k: v for k, v in node.pages.items() if k not in texts}
        return record.packed(self._nodes), stored

    def _pages(
        self, path: str, node: Node, grid: Grid, written: Mapping[str, bytes]
    ) -> dict[str, str]:
        old, new = _grid(node), {grid.index(key): digest for key, digest in written.items()}
        for index in self._doubted[path]:
            corner = zip(old.region(index), grid.unit, strict=True)
            new[tuple(cut.start // side for cut, side in corner)] = pages.DOUBTED
        node.grid, sums = grid, self._sums[path] | new
        touched = {pages.holding(node, index) for index in new}
        return {pages.name(page): pages.written(path, node, page, sums) for page in touched}


def undone(store: Store, edges: Mapping[str, list[list[int]]]) -> dict[str, str]:
    """The pages to store after an append that did not finish.

    It may have written over these chunks, which then hold their old values in other bytes.
    """
    if not any(edges.values()):
        return {}
    found = zarr_nodes.parsed(keys.waited_for(documents.below(store)))
    nodes: Nodes = record.unpacked(zarr_nodes.hidden(found).get(notes.MANIFEST)) or {}
    stored = {}
    for path in edges.keys() & nodes.keys():
        node = nodes[path]
        indexes = [index for index in map(tuple, edges[path]) if _grid(node).holds(index)]
        sums = _listed(store, path, node, indexes)
        changed = _changed(store, path, _grid(node), {at: sums.get(at) for at in indexes})
        for page in {pages.holding(node, index) for index in changed}:
            key = in_zarr.page_key(path, pages.name(page))
            stored[key] = pages.written(path, node, page, sums | changed)
    return stored


def _changed(store: Store, path: str, grid: Grid, sums: Mapping[Index, bytes | None]) -> pages.Sums:
    """The digests of those that differ, and still decode."""
    now: dict[Index, bytes | None] = {}
    in_zarr.read(store, [(path, grid, list(sums))], lambda _, at, it: now.update({at: it}), "")
    array, found = zarr.open_array(store, path=path, mode="r"), {}
    for index, digest in now.items():
        if digest not in (None, sums[index], pages.EMPTY):
            try:
                array[grid.region(index)]
            except (ValueError, RuntimeError):
                continue
            found[index] = digest or b""
    return found


def _grid(node: Node) -> Grid:
    return node.grid or record.Grid((), (), (), "")


def _across(grid: Grid, axis: int, span: range) -> list[Index]:
    spans = [span if at == axis else range(count) for at, count in enumerate(grid.counts)]
    return list(itertools.product(*spans))


def _listed(store: Store, path: str, node: Node, indexes: list[Index]) -> pages.Sums:
    """All that the pages of these chunks list."""
    sums: pages.Sums = {}
    for page in {pages.holding(node, index) for index in indexes}:
        text = in_zarr.stored_page(store, path, node, pages.name(page))
        sums |= pages.read(path, node, page, text) or {}
    return sums


def _follow(listed: dict[str, str], old: Mapping[str, str], new: Mapping[str, str]) -> None:
    for name in old.keys() | new.keys():
        if listed.get(name) == old.get(name):
            listed.pop(name, None)
            listed.update({name: new[name]} if name in new else {})
