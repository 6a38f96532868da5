"""Holds a dataset to its manifest. No chunk is decoded."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..manifest import pages
from ..manifest.zarr_nodes import CONSOLIDATED
from ..model import lazy
from ..run import scheduling

if TYPE_CHECKING:
    from ..manifest.holders import Holder, Wanted
    from ..manifest.record import Grid, Index, Node, Nodes
    from .findings import Findings


def check(holder: Holder, listed: Nodes, found: Findings) -> None:
    now = holder.nodes()
    own = set(_differences(listed, now))
    for path, what in sorted(own):
        found.fault(path, what)
    copies = dict(holder.copies())
    if "" in listed and CONSOLIDATED in listed[""].metadata:
        copies.setdefault("", {})
    for top, copy in copies.items():
        if not copy:
            found.fault(top, "its consolidated metadata is lost or cannot be read")
            continue
        below = {at: it for at, it in listed.items() if not top or f"{at}/".startswith(f"{top}/")}
        for path, what in sorted(set(_differences(below, copy)) - own):
            found.fault(path, f"in the consolidated metadata, {what}")
    there = {
        path: node
        for path, node in listed.items()
        if node.grid and (other := now.get(path)) and other.grid
        if other.grid.is_cut_like(node.grid)
    }
    _check_chunks(holder, there, found)
    found.locate(holder, listed)


def _differences(listed: Nodes, now: Mapping[str, Node | None]) -> Iterator[tuple[str, str]]:
    for path in listed.keys() | now.keys():
        old, new = listed.get(path), now.get(path)
        if path in now and new is None:
            yield path, "its metadata cannot be read"
        elif old is None and new:
            yield path, f"the {new.noun} was added"
        elif old and new is None:
            yield path, f"the {old.noun} is lost"
        elif old and new:
            for name, change in _changes(old.attrs, new.attrs):
                yield path, f"the attribute {name} {change}"
            for name, change in _changes(old.metadata, new.metadata):
                if name == "shape" and old.grid and new.grid:
                    yield path, f"its shape is {[*new.grid.shape]}, and was {[*old.grid.shape]}"
                elif name != CONSOLIDATED:
                    yield path, f"the {name} of its metadata {change}"


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name in old.keys() | new.keys():
        if name not in old or name not in new:
            yield name, "is lost" if name in old else "was added"
        elif old[name] != new[name]:
            yield name, "differs"


def _check_chunks(holder: Holder, nodes: Nodes, found: Findings) -> None:
    awaited: dict[tuple[str, Index], bytes | None] = {}

    def wanted() -> Wanted:
        for path, node in nodes.items():
            assert node.grid is not None
            found.variables[path] = {"chunks": node.chunk_count}
            for page in pages.of(node):
                name, chunks = pages.name(page), pages.chunks(node, page)
                sums = pages.read(path, node, page, holder.page(path, node, name))
                if sums is None:
                    ends = " to ".join(dict.fromkeys(map(node.grid.key, (chunks[0], chunks[-1]))))
                    found.fault(path, f"the manifest's page for the chunks {ends} is lost or wrong")
                awaited.update({(path, at): (sums or {}).get(at) for at in chunks})
                yield path, node.grid, chunks

    def take(path: str, index: Index, digest: bytes | None) -> None:
        expected, grid = awaited.pop((path, index)), nodes[path].grid
        scheduling.advance(_plain_bytes(grid, grid.region(index)) if grid else 0)
        faults = {None: "is lost", pages.EMPTY: "is empty"}
        if grid and (digest in faults or expected not in (None, digest)):
            found.chunk(path, grid, index, faults.get(digest, "differs"))

    grids = (node.grid for node in nodes.values() if node.grid)
    scheduling.expect(sum(_plain_bytes(it, tuple(slice(0, n) for n in it.shape)) for it in grids))
    holder.read(wanted(), take)
    for path, (_, strays) in holder.census(nodes).items():
        if strays:
            more = f", and {len(strays) - 1} more" * (len(strays) > 1)
            found.fault(path, f"the manifest does not list the chunk {strays[0]}{more}")


def _plain_bytes(grid: Grid, region: lazy.Region) -> int:
    """For the progress bar. Text counts as its pointers."""
    try:
        return lazy.region_bytes(region, np.dtype(grid.dtype))
    except (TypeError, ValueError, SyntaxError):
        return lazy.region_bytes(region, np.dtype(object))
