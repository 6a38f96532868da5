"""What can be checked with no manifest: that it agrees with itself, and that all of it decodes."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ..._error import Error
from .. import formats
from ..manifest.record import Grid
from ..model import chunking, lazy, names
from ..run import remarks, scheduling

if TYPE_CHECKING:
    import xarray as xr

    from ..formats.protocols import Reader
    from ..manifest.holders import Holder
    from ..manifest.record import Index, Nodes
    from .findings import Findings


def check(reader: Reader, holder: Holder | None, found: Findings) -> None:
    nodes: Nodes = {}
    lost: set[tuple[str, Index]] = set()
    try:
        with formats.naming(reader):
            if holder is not None:
                nodes = {path: node for path, node in holder.nodes().items() if node}
                lost = _check_presence(holder, nodes, found)
            for each in reader.contradictions():
                path, _, what = each.partition(": ")
                found.fault(path, what)
        with lazy.unread(), formats.opened(reader) as groups:
            _decode(names.variables(groups), nodes, lost, found)
    except Error as error:
        # A lost part of a store makes its reader refuse the whole.
        if not (error.kind == "unsupported" and found.failures()):
            found.unreadable(error)
    found.locate(holder, nodes)


def _check_presence(holder: Holder, nodes: Nodes, found: Findings) -> set[tuple[str, Index]]:
    for path, node in holder.nodes().items():
        if node is None:
            found.fault(path, "its metadata cannot be read")
    for path in sorted({*holder.named()} - holder.nodes().keys()):
        found.fault(path, "the variable is lost")
    is_ours, lost = holder.claim().is_ours, set()
    for path, (absent, _) in holder.census(nodes).items():
        if absent and not is_ours:
            remarks.add(
                f"{path} lacks {len(absent)} of its chunks: they are lost, or hold only fills"
            )
        elif grid := nodes[path].grid:
            for index in absent:
                found.chunk(path, grid, index, "is lost")
                lost.add((path, index))
    return lost


def _decode(
    variables: dict[str, xr.Variable], nodes: Nodes, lost: set[tuple[str, Index]], found: Findings
) -> None:
    grids = {}
    for path, variable in variables.items():
        whole = tuple(max(length, 1) for length in variable.shape)
        unit, dims = lazy.stored_chunks(variable) or whole, tuple(map(str, variable.dims))
        grid = nodes[path].grid if path in nodes else None
        is_fit = grid is not None and grid.shape == variable.shape
        grids[path] = grid if grid and is_fit else Grid(variable.shape, unit, dims, "")
        found.variables[path] = {"chunks": math.prod(grids[path].counts)}

    def tasks() -> Iterator[scheduling.Task]:
        for path, variable in variables.items():
            if (stored := lazy.origin(variable)) is None:
                yield from scheduling.each_block(variable, _sound)
                continue
            grid, sides = grids[path], chunking.reading_shape(variable)
            for region in lazy.regions(variable.shape, sides):
                yield functools.partial(_undecodable, path, grid, stored, region)

    def take(damaged: list[tuple[str, Index]]) -> None:
        for path, index in sorted({*damaged} - lost):
            lost.add((path, index))
            found.chunk(path, grids[path], index, "does not decode")

    scheduling.consume(tasks(), take, "checking")


def _sound(*_: Any) -> list[tuple[str, Index]]:
    return []


def _undecodable(
    path: str, grid: Grid, stored: lazy.Stored, block: lazy.Region
) -> list[tuple[str, Index]]:
    if _decodes(stored.reading(block)):
        return []
    found = []
    for index in grid.touched(block):
        pairs = zip(grid.region(index), block, strict=True)
        shared = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in pairs)
        if not _decodes(stored.reading(shared)):
            found.append((path, index))
    return found or [(path, next(grid.touched(block)))]


def _decodes(read: Callable[[], Any]) -> bool:
    try:
        read()
    except Error as error:
        if not lazy.is_damage(error):
            raise
        return False
    return True
