"""The digests of a block of a variable's chunks. An append rewrites only the pages at its end."""

from __future__ import annotations

import base64
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from ..model import digests
from .record import Grid, Index, Node, compact

Sums: TypeAlias = dict[Index, bytes]
# For a chunk that did not match when an append rewrote it, so that it goes on not matching.
DOUBTED = bytes(digests.BYTES)
EMPTY = digests.of(b"")
_MOST_CHUNKS = 1024


def sides(grid: Grid) -> Index:
    """The first axis, which is the likeliest to grow, gets the room that the others leave."""
    room, found = _MOST_CHUNKS, list[int]()
    for count in reversed(grid.counts[1:]):
        found.insert(0, min(max(count, 1), room))
        room //= found[0]
    return (room, *found) if grid.shape else ()


def of(node: Node) -> Iterator[Index]:
    assert node.grid is not None
    axes = zip(node.grid.counts, node.page, strict=True)
    return itertools.product(*(range(-(-count // side)) for count, side in axes))


def holding(node: Node, chunk: Index) -> Index:
    return tuple(at // side for at, side in zip(chunk, node.page, strict=True))


def name(page: Index) -> str:
    return ".".join(map(str, page)) or "0"


def chunks(node: Node, page: Index) -> list[Index]:
    assert node.grid is not None
    axes = zip(page, node.page, node.grid.counts, strict=True)
    return list(itertools.product(*(range(at * n, min(at * n + n, end)) for at, n, end in axes)))


def all_written(path: str, node: Node, digest: Callable[[Index], bytes]) -> dict[str, str]:
    """The text of each page of a new variable, by its name."""
    assert node.grid is not None
    node.page = sides(node.grid)
    return {
        name(page): written(path, node, page, {at: digest(at) for at in chunks(node, page)})
        for page in of(node)
    }


def written(path: str, node: Node, page: Index, sums: Mapping[Index, bytes]) -> str:
    body = b"".join(sums.get(at, DOUBTED) for at in chunks(node, page))
    return base64.b64encode(_check(path, node, page, body) + body).decode()


def read(path: str, node: Node, page: Index, text: str | bytes | None) -> Sums | None:
    """None if it is absent or damaged, or is another variable's, or is from before an append."""
    try:
        content = base64.b64decode(text or "", validate=True)
    except ValueError:
        return None
    size = digests.BYTES
    if content[:size] != _check(path, node, page, content[size:]):
        return None
    starts = range(size, len(content), size)
    return {at: content[n : n + size] for at, n in zip(chunks(node, page), starts, strict=False)}


def _check(path: str, node: Node, page: Index, body: bytes) -> bytes:
    grid = node.grid
    assert grid is not None
    axes = zip(page, node.page, grid.unit, grid.shape, strict=True)
    ends = [min((at + 1) * n * side, length) for at, n, side, length in axes]
    return digests.of(compact([path, grid.dtype, page, ends]).encode() + body)
