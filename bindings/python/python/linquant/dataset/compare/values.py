"""Counts the cells in which a variable and its copy differ, block by block."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import xarray as xr

from ..cf import Meaning
from ..cf.numbers import Interval, outside
from ..model import chunking, differences, lazy
from ..model.loss import Loss
from ..run import scheduling

# A block is compared in pieces, so that the float64 temporaries stay in the cache.
_PIECE = 1 << 16


class Tally(NamedTuple):
    found: int = 0  # Cells that are no longer missing.
    hidden: int = 0  # Cells that are newly missing.
    wrong: int = 0
    largest: float = 0.0  # Of the errors.
    strayed: int = 0  # Cells that left the limits, or changed outside them.

    def plus(self, other: Tally) -> Tally:
        return Tally(
            self.found + other.found,
            self.hidden + other.hidden,
            self.wrong + other.wrong,
            max(self.largest, other.largest),
            self.strayed + other.strayed,
        )


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Compares blocks of one variable."""

    name: str
    meaning: Meaning
    loss: Loss
    limits: Interval | None = None  # In physical units.
    recoded: Meaning | None = None  # The copy's, if its stored numbers stand for other values.

    @property
    def is_numeric(self) -> bool:
        return self.meaning.dtype.kind in "iufc"

    def tally(self, _: object, old: np.ndarray, new: np.ndarray) -> tuple[str, Tally]:
        total = Tally()
        old, new = old.ravel(), new.ravel()
        for start in range(0, old.size, _PIECE):
            was, now = old[start : start + _PIECE], new[start : start + _PIECE]
            changed = np.ones(was.shape, bool) if self.recoded else differences.changed(was, now)
            if not self.is_numeric:
                total = total.plus(Tally(wrong=int(np.count_nonzero(changed))))
            elif changed.all():
                total = total.plus(self._tally_changed(was, now))
            elif changed.any():
                total = total.plus(self._tally_changed(was[changed], now[changed]))
        return self.name, total

    def tally_in_parts(
        self, copy: xr.Variable, region: lazy.Region, old: np.ndarray
    ) -> tuple[str, Tally]:
        """Beside one huge chunk of the original, only a block of the copy is held."""
        total = Tally()
        for part in lazy.regions(old.shape, chunking.reading_shape(copy)):
            pairs = zip(region, part, strict=True)
            where = tuple(slice(at.start + it.start, at.start + it.stop) for at, it in pairs)
            total = total.plus(self.tally(where, old[part], lazy.reading(copy, where)())[1])
        return self.name, total

    def _tally_changed(self, old: np.ndarray, new: np.ndarray) -> Tally:
        theirs = self.recoded or self.meaning
        was, now = np.array(self.meaning.missing(old)), np.array(theirs.missing(new))
        found, hidden = (was & ~now).any(axis=0), (now & ~was).any(axis=0)
        # A cell has a value if any reader shows one.
        valued = ~(was.all(axis=0) | found | hidden)
        if not valued.all():
            old, new = old[valued], new[valued]
        # With no loss, stored numbers may not change even if they unpack alike.
        wrong, largest = np.full(old.shape, not (self.loss or self.recoded)), 0.0
        strayed = np.zeros(old.shape, bool)
        readings = zip(self.meaning.unpacked(old), theirs.unpacked(new), strict=True)
        # Readers that unpack nothing all give the very same array.
        distinct = {(id(pair[0]), id(pair[1])): pair for pair in readings}
        for original, decoded in distinct.values():
            if self.recoded:
                original, decoded = original.astype("f8"), decoded.astype("f8")
            beyond, error = differences.beyond(original, decoded, self.loss)
            wrong |= beyond
            largest = max(largest, error)
            if self.limits:
                is_out = outside(original, self.limits) | outside(decoded, self.limits)
                strayed |= is_out & (original != decoded)
        counts = int(found.sum()), int(hidden.sum()), int(wrong.sum())
        return Tally(*counts, largest, int(strayed.sum()))


def work(
    comparison: Comparison, old: xr.Variable, new: xr.Variable
) -> tuple[int, Iterator[scheduling.Task]]:
    """The bytes that the tasks count as progress, and the tasks."""
    if old.chunks is None and new.chunks is None:
        shape = chunking.reading_shape(old, new)
        if math.prod(shape) * old.dtype.itemsize > chunking.BLOCK_BYTES:
            in_parts = functools.partial(comparison.tally_in_parts, new)
            return old.nbytes, scheduling.each_block(old, in_parts, shape)
    return old.nbytes + new.nbytes, scheduling.each_block(old, comparison.tally, beside=new)
