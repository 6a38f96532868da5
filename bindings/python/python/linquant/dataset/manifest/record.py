"""A manifest's text, and what it says of each group and variable. See docs/auditing.md."""

from __future__ import annotations

import base64
import dataclasses
import itertools
import json
import math
import re
import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias

from ..._error import Error
from ..model import digests

VERSION = 1
Index: TypeAlias = tuple[int, ...]
_MOST_BYTES = 1 << 30


@dataclasses.dataclass(frozen=True)
class Grid:
    """How a variable is cut into what is stored in one piece: chunks, or else shards."""

    shape: Index
    unit: Index
    dims: tuple[str, ...]
    dtype: str
    keys: str = ""  # In Zarr, a key's start and its separator: `c/`, `c.`, `.` or `/`.

    @property
    def counts(self) -> Index:
        return tuple(-(-n // side) for n, side in zip(self.shape, self.unit, strict=True))

    def indexes(self) -> Iterator[Index]:
        return itertools.product(*map(range, self.counts))

    def touched(self, region: tuple[slice, ...]) -> Iterator[Index]:
        axes = zip(region, self.unit, strict=True)
        return itertools.product(*(range(cut.start // n, -(-cut.stop // n)) for cut, n in axes))

    def holds(self, index: Index) -> bool:
        counts = self.counts
        return len(index) == len(counts) and all(map(int.__lt__, index, counts))

    def region(self, index: Index) -> tuple[slice, ...]:
        axes = zip(index, self.unit, self.shape, strict=True)
        return tuple(slice(at * side, min(at * side + side, n)) for at, side, n in axes)

    def key(self, index: Index) -> str:
        parts = [*self.keys[:-1], *map(str, index)]
        return (self.keys[-1:] or ".").join(parts) or "0"

    def index(self, key: str) -> Index:
        return tuple(map(int, re.findall(r"\d+", key)))[: len(self.shape)]

    def is_cut_like(self, other: Grid) -> bool:
        """Whether an index means the same cells and the same key in both."""
        return (self.unit, self.keys) == (other.unit, other.keys)


@dataclasses.dataclass
class Node:
    """A group, or with a grid a variable. Attributes and metadata are `fact`s, by name."""

    attrs: dict[str, str]
    metadata: dict[str, str]
    grid: Grid | None = None
    page: Index = ()  # How many chunks a page lists along each axis.
    pages: dict[str, str] = dataclasses.field(default_factory=dict)  # Those with no key.

    @property
    def noun(self) -> str:
        return "group" if self.grid is None else "variable"

    @property
    def chunk_count(self) -> int:
        return 0 if self.grid is None else math.prod(self.grid.counts)


Nodes: TypeAlias = dict[str, Node]  # By full name. The root's is empty.


def fact(value: Any) -> str:
    """What is kept of a JSON value."""
    return digests.of(compact(value).encode())[:4].hex()


def compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def packed(nodes: Nodes) -> str:
    plain = {
        path: vars(node) | {"grid": node.grid and vars(node.grid)} for path, node in nodes.items()
    }
    return f"{VERSION}:{base64.b64encode(zlib.compress(compact(plain).encode())).decode()}"


def unpacked(text: Any) -> Nodes | None:
    """None if it is damaged."""
    version, _, rest = str(text).partition(":")
    try:
        inflater = zlib.decompressobj()
        content = inflater.decompress(base64.b64decode(rest, validate=True), _MOST_BYTES)
        if version == str(VERSION) and inflater.eof:
            return {path: _node(**each) for path, each in json.loads(content).items()}
    except (ValueError, LookupError, TypeError, AttributeError, zlib.error):
        pass
    if version.isdecimal() and version != str(VERSION) and rest:
        message = f"its manifest has version {version:.9}, which needs a later linquant"
        raise Error(message, "unsupported")
    return None


def _node(grid: dict[str, Any] | None, page: list[int], **others: Any) -> Node:
    if grid is None:
        return Node(**others)
    shape, unit, dims = (tuple(grid[key]) for key in ("shape", "unit", "dims"))
    cut = Grid(shape, unit, dims, grid["dtype"], grid["keys"])
    if min((*cut.unit, *page), default=1) < 1 or not len(cut.counts) == len(page) == len(cut.dims):
        raise ValueError("no grid")
    return Node(grid=cut, page=tuple(page), **others)
