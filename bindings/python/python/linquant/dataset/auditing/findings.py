"""What is wrong with a dataset, and where."""

from __future__ import annotations

import collections
import contextlib
from typing import TYPE_CHECKING, Any

import xarray as xr

from ..._error import Error
from ..model import names
from ..parts import places

if TYPE_CHECKING:
    from ..manifest.holders import Holder
    from ..manifest.record import Grid, Index, Nodes

_MOST_LINES = 20  # For one variable's chunks. The report has them all.
_VERDICT = "changed or damaged"


class Findings:
    def __init__(self, prefix: str = "") -> None:
        self.variables: dict[str, dict[str, int]] = {}
        self.chunks: list[dict[str, Any]] = []
        self._prefix = prefix
        self._lines: list[str] = []
        self._pending: list[tuple[str, Index, Grid, str]] = []
        self._doubted: set[str] = set()

    def failures(self) -> list[str]:
        return list(dict.fromkeys(self._lines))

    def add(self, other: Findings) -> None:
        self._lines += other._lines
        self.chunks += other.chunks
        for name, each in other.variables.items():
            self.variables.setdefault(name, {"chunks": 0})["chunks"] += each["chunks"]

    def refuse(self, message: str) -> None:
        self._lines.append(self._prefix + message)

    def fault(self, path: str, what: str) -> None:
        self._doubted.add(path)
        self.refuse(f"{path or 'group /'}: {_VERDICT}: {what}")

    def unreadable(self, error: Error) -> None:
        """Only damage is a finding: a file that is not there, or a lost server, is an error."""
        cause = error.__cause__
        is_system = isinstance(cause, OSError) and cause.errno is not None
        if is_system or error.kind in ("io", "unsupported", "invalid-config", "component-fault"):
            raise error
        self.refuse(f"{_VERDICT}: {error}")

    def chunk(self, path: str, grid: Grid, index: Index, what: str) -> None:
        """It counts once `locate` is called, when it is known which coordinates to trust."""
        self._doubted.add(path)
        self._pending.append((path, index, grid, what))

    def locate(self, holder: Holder | None, nodes: Nodes) -> None:
        axes: dict[tuple[str, str], places.Axis | None] = {}
        counts = collections.Counter[str]()
        for path, index, grid, what in sorted(self._pending, key=lambda each: each[:2]):
            words, region = [], grid.region(index)
            for dim, cut, length in zip(grid.dims, region, grid.shape, strict=True):
                if (place := (places.group_of(path), dim)) not in axes:
                    axes[place] = self._axis(holder, nodes, *place) if holder else None
                ends = [cut.start, cut.stop - 1]
                if (axis := axes[place]) and len(axis.values) == length:
                    words.append(f"{dim} {' to '.join(dict.fromkeys(map(axis.shown, ends)))}")
                else:
                    words.append(f"{dim} index {' to '.join(map(str, dict.fromkeys(ends)))}")
            key, where = grid.key(index), ", ".join(words) or "its one value"
            cells = [[cut.start, cut.stop] for cut in region]
            self.chunks.append(
                {"variable": path, "chunk": key, "fault": what, "where": where, "region": cells}
            )
            counts[path] += 1
            if counts[path] <= _MOST_LINES:
                self.fault(path, f"the chunk {key} {what}, at {where}")
        for path, count in counts.items():
            if count > _MOST_LINES:
                self.fault(path, f"{count - _MOST_LINES} more chunks, which --json lists")
        self._pending.clear()

    def _axis(self, holder: Holder, nodes: Nodes, group: str, dim: str) -> places.Axis | None:
        for at, own in places.upwards(group, dim):
            node = nodes.get(path := names.full_name(at, own))
            if node and node.grid and node.grid.dims == (own,) and path not in self._doubted:
                # A fault is told by index rather than not at all.
                with contextlib.suppress(Exception):
                    values, attrs = holder.variable(path)
                    return places.Axis.of(xr.Variable(own, values, _meaning(attrs)))
            if node:
                break
        return None


def _meaning(attrs: dict[str, Any]) -> dict[str, Any]:
    """Those that turn a coordinate's numbers into what it shows."""
    found = {key: attrs[key] for key in attrs.keys() & {"scale_factor", "add_offset"}}
    for key in attrs.keys() & {"units", "calendar", "_Unsigned"}:
        found[key] = attrs[key].decode() if isinstance(attrs[key], bytes) else attrs[key]
    return found
