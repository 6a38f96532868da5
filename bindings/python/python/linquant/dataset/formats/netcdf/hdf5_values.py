"""Reads netCDF-4's values with h5py. libnetcdf scrambles a variable that is short of its axes."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

from ...._error import Error
from ...cf.numbers import netcdf_fill
from ...model import lazy
from . import attributes, hdf5_filters, heaps

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ...model.lazy import Region

# libnetcdf and HDF5 serve one thread at a time, and a lazy source reads through xarray, which
# has no public name for its lock.
LOCK: Any = NETCDF4_PYTHON_LOCK
# HDF5 takes several KiB for each chunk that one call touches.
_MOST_CHUNKS_IN_A_CALL = 1024


@dataclasses.dataclass(frozen=True)
class Values:
    """One dataset in the file that `manager` opens. It pickles."""

    manager: Any
    path: str
    dtype: np.dtype[Any]  # As stored.
    shape: tuple[int, ...]
    chunks: tuple[int, ...]
    filters: hdf5_filters.Filters
    fill: Any  # For the cells beyond `shape`.
    encoding: str | None  # If it holds strings.

    @classmethod
    def of(
        cls,
        manager: Any,
        path: str,
        node: h5py.Dataset,
        properties: h5py.h5p.PropDCID,
        dtype: np.dtype[Any],
        attrs: Mapping[str, Any],
    ) -> Values:
        fill = netcdf_fill(dtype) if dtype.kind in "iuf" else ""
        if np.size(declared := attrs.get("_FillValue", ())) == 1:
            fill = declared
        elif properties.fill_value_defined() == h5py.h5d.FILL_VALUE_USER_DEFINED:
            fill = node.fillvalue
        encoding = attributes.encoding(attrs) if dtype.kind == "O" else None
        # h5py takes the enumerated type of FALSE and TRUE for bool.
        stored = dtype if node.dtype.kind == "b" else node.dtype
        chunks = properties.get_chunk() if properties.get_layout() == h5py.h5d.CHUNKED else ()
        filters = hdf5_filters.to_undo(properties, node.dtype)
        return cls(manager, path, stored, node.shape, chunks, filters, fill, encoding)

    def read(self, lengths: tuple[int, ...], region: Region) -> Any:
        """A region of the variable, whose dimensions have these lengths."""
        wanted: list[Any] = [range(n)[each] for n, each in zip(lengths, region, strict=True)]
        spans = [range(each, each + 1) if isinstance(each, int) else each for each in wanted]
        box = [range(min(s[0], s[-1]), max(s[0], s[-1]) + 1) if s else range(0) for s in spans]
        steps: Any = [
            0 if isinstance(each, int) else slice(None, None, each.step) for each in wanted
        ]
        values = self._box(box)[(*steps, ...)]
        if self.encoding is None:
            return values
        text = [
            each if isinstance(each, str) else each.decode(self.encoding) for each in values.flat
        ]
        return np.array(text, object).reshape(values.shape)

    def _box(self, box: list[range]) -> NDArray[Any]:
        held = [range(s.start, min(s.stop, n)) for s, n in zip(box, self.shape, strict=True)]
        values = np.zeros([len(span) for span in held], self.dtype)
        if values.size and self.filters:
            values = self._read_chunks(held, values)
        elif values.size:
            try:
                with LOCK:
                    self._read_plainly(held, values)
            except OSError:
                self._name_damage(held)
                raise
        if values.shape == tuple(map(len, box)):
            return values
        dtype = object if self.encoding else self.dtype
        filled = np.full([len(span) for span in box], self.fill, dtype)
        filled[tuple(map(slice, values.shape))] = values
        return filled

    def _read_plainly(self, box: list[range], values: NDArray[Any]) -> None:
        if self.encoding is None:
            self._read_node(self._node(), box, values)
            return
        with heaps.watched(self.manager.acquire()) as file:
            self._read_node(h5py.h5d.open(file.id, self.path.encode()), box, values)

    def _read_node(self, node: h5py.h5d.DatasetID, box: list[range], values: NDArray[Any]) -> None:
        if not box:
            node.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
            return
        in_file, in_memory = node.get_space(), h5py.h5s.create_simple(values.shape)
        for part in self._slabs(box):
            counts = tuple(map(len, part))
            in_file.select_hyperslab(tuple(span.start for span in part), counts)
            offsets = (inner.start - outer.start for inner, outer in zip(part, box, strict=True))
            in_memory.select_hyperslab(tuple(offsets), counts)
            node.read(in_memory, in_file, values)

    def _node(self) -> h5py.h5d.DatasetID:
        """h5py's higher level costs more than the reading of a small variable."""
        return h5py.h5d.open(self.manager.acquire().id, self.path.encode())

    def _slabs(self, box: list[range]) -> Iterator[list[range]]:
        """The box, cut between chunks into pieces that touch few of them."""
        if not self.chunks:
            yield box
            return
        axes = list(zip(box, self.chunks, strict=True))
        grid = [range(span.start // n, -(-span.stop // n)) for span, n in axes]
        counts: list[int] = []
        for places in reversed(grid):
            counts.insert(0, min(len(places), _MOST_CHUNKS_IN_A_CALL // math.prod(counts)))
        for region in lazy.regions(tuple(map(len, grid)), tuple(counts)):
            spans = (places[each] for places, each in zip(grid, region, strict=True))
            yield [
                range(max(span.start, held.start * n), min(span.stop, held.stop * n))
                for (span, n), held in zip(axes, spans, strict=True)
            ]

    def _read_chunks(self, box: list[range], values: NDArray[Any]) -> NDArray[Any]:
        """Fills `values`; or spares that copy, if the box is one chunk."""
        sides = list(zip(box, self.chunks, strict=True))
        for corner in self._corners(box):
            part = [
                range(max(span.start, start), min(span.stop, start + n))
                for start, (span, n) in zip(corner, sides, strict=True)
            ]
            target = values[_within(part, [span.start for span in box])]
            with LOCK:
                try:
                    skipped, data = self._node().read_direct_chunk(corner)
                except (OSError, RuntimeError):
                    # It was never written, and HDF5 fills it; or HDF5 tells what is wrong.
                    self._read_plainly(part, unwritten := np.zeros(target.shape, self.dtype))
                    target[...] = unwritten
                    continue
            chunk = self._undone(corner, data, self.filters, skipped)
            if part == box and values.shape == self.chunks and chunk.flags.writeable:
                return chunk.reshape(self.chunks)
            target[...] = chunk.reshape(self.chunks)[_within(part, corner)]
        return values

    def _corners(self, box: list[range]) -> Iterator[tuple[int, ...]]:
        """Those of the chunks that it touches."""
        sides = zip(box, self.chunks, strict=True)
        return itertools.product(*(range(s.start - s.start % n, s.stop, n) for s, n in sides))

    def _undone(
        self, corner: tuple[int, ...], data: bytes, filters: hdf5_filters.Filters, skipped: int
    ) -> NDArray[Any]:
        try:
            return hdf5_filters.undone(data, filters, skipped, self.dtype, math.prod(self.chunks))
        except Error as error:
            raise Error(f"the chunk at {list(corner)}: {error}", error.kind) from error

    def _name_damage(self, box: list[range]) -> None:
        """Raises for the first chunk that is damaged. HDF5 tells neither which, nor always why."""
        with LOCK:
            filters = hdf5_filters.known(self._node().get_create_plist(), self.dtype)
        for corner in self._corners(box) if filters else ():
            try:
                with LOCK:
                    skipped, data = self._node().read_direct_chunk(corner)
            except (OSError, RuntimeError):
                continue  # It was never written.
            self._undone(corner, data, filters, skipped)


def _within(box: list[range], origin: Any) -> Region:
    return tuple(slice(s.start - at, s.stop - at) for s, at in zip(box, origin, strict=True))
