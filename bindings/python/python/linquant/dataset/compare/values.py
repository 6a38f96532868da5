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
from . import evidence
from .evidence import Detail, Evidence, Piece

# A block is compared in pieces, so that the float64 temporaries stay in the cache.
_PIECE = 1 << 16


class Tally(NamedTuple):
    found: int = 0  # Cells that are no longer missing.
    hidden: int = 0  # Cells that are newly missing.
    wrong: int = 0
    largest: float = 0.0  # Of the errors.
    strayed: int = 0  # Cells that left the limits, or changed outside them.
    seen: Evidence = Evidence()

    def plus(self, other: Tally) -> Tally:
        return Tally(
            self.found + other.found,
            self.hidden + other.hidden,
            self.wrong + other.wrong,
            max(self.largest, other.largest),
            self.strayed + other.strayed,
            self.seen.plus(other.seen),
        )


@dataclasses.dataclass(frozen=True)
class Comparison:
    """Compares blocks of one variable."""

    name: str
    meaning: Meaning
    loss: Loss
    limits: Interval | None = None  # In physical units.
    recoded: Meaning | None = None  # The copy's, if its stored numbers stand for other values.
    detail: Detail | None = None  # With none, only the verdict is found.
    plane: tuple[int, ...] = ()  # The two axes of the slice whose data SSIM is wanted.

    @property
    def is_numeric(self) -> bool:
        return self.meaning.dtype.kind in "iufc"

    def tally(self, region: lazy.Region, old: np.ndarray, new: np.ndarray) -> tuple[str, Tally]:
        total, was, now = Tally(), old.ravel(), new.ravel()
        for start in range(0, old.size, _PIECE):
            tally, piece = self._tally_piece(
                was[start : start + _PIECE], now[start : start + _PIECE]
            )
            if self.detail and piece:
                binned_by = self.loss if self.detail.histograms else None
                tally = tally._replace(seen=piece.evidence(start, region, binned_by))
            total = total.plus(tally)
        if self.plane and total.seen.cells and total.seen.cells[0].error:
            window = evidence.window(total.seen.cells[0], self.plane, region, old, new)
            total = total._replace(seen=dataclasses.replace(total.seen, window=window))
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

    def _tally_piece(self, old: np.ndarray, new: np.ndarray) -> tuple[Tally, Piece | None]:
        changed = np.ones(old.shape, bool) if self.recoded else differences.changed(old, new)
        if not (self.detail or changed.any()):
            return Tally(), None
        theirs, was = self.recoded or self.meaning, np.array(self.meaning.missing(old))
        before, was_missing = self.meaning.unpacked(old), np.asarray(was.any(axis=0))
        if not changed.any():
            return Tally(), Piece(before[2], before[2], was_missing, was_missing, None)
        now, after = np.array(theirs.missing(new)), theirs.unpacked(new)
        if self.is_numeric:
            found, hidden = (was & ~now).any(axis=0), (now & ~was).any(axis=0)
            fails = np.asarray(found | hidden)
            # A cell has a value if any reader shows one.
            judged = changed & ~(was.all(axis=0) | fails)
            wrong, strayed, largest = self._judge(before, after, judged)
            if wrong.any() or strayed.any():
                fails[judged] = wrong | strayed
            counts = [int(np.count_nonzero(each)) for each in (found, hidden, wrong, strayed)]
            tally = Tally(counts[0], counts[1], counts[2], largest, counts[3])
        else:
            tally, fails = Tally(wrong=int(np.count_nonzero(changed))), changed
        failing = fails if fails.any() else None
        return tally, Piece(before[2], after[2], was_missing, np.asarray(now.any(axis=0)), failing)

    def _judge(
        self, before: list[np.ndarray], after: list[np.ndarray], judged: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Which judged cells are wrong to some reader, which strayed; and the largest error."""
        count = int(np.count_nonzero(judged))
        # With no loss, stored numbers may not change even if they unpack alike.
        wrong, largest = np.full(count, not (self.loss or self.recoded)), 0.0
        strayed = np.zeros(count, bool)
        # Readers that unpack nothing all give the very same array.
        distinct = {(id(pair[0]), id(pair[1])): pair for pair in zip(before, after, strict=True)}
        for original, decoded in distinct.values():
            if count < judged.size:
                original, decoded = original[judged], decoded[judged]
            if self.recoded:
                original, decoded = original.astype("f8"), decoded.astype("f8")
            beyond, error = differences.beyond(original, decoded, self.loss)
            wrong |= beyond
            largest = max(largest, error)
            if self.limits:
                is_out = outside(original, self.limits) | outside(decoded, self.limits)
                strayed |= is_out & (original != decoded)
        return wrong, strayed, largest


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
