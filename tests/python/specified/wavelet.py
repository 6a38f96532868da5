"""docs/wavelet.md: from the `parts` of a wavelet body to its numbers."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy import float32

from .bands import Bits, Model, sizes
from .notation import ceil_div, require
from .quantisers import each

LIFTS = [-0.44350687, -0.8829111, 0.052980117, 1.5861343]


def planes_rows_columns(lengths):
    *others, H, W = [1, 1, *(length for length in lengths if length != 1)]
    return math.prod(others), H, W


@dataclass
class Level:
    cells: np.ndarray  # A view of the level's rows and columns, in every plane.
    splits: int

    @property
    def bands(self):
        cells, lw = self.cells, ceil_div(self.cells.shape[2], 2)
        if cells.shape[1:] == (1, 1):
            return [cells]
        return [cells[:, ::2, lw:], cells[:, 1::2, :lw], cells[:, 1::2, lw:]]

    @property
    def planes(self):
        """In the order of the coefficients."""
        D = len(self.cells)
        odd = (range(2**s, D, 2 ** (s + 1)) for s in reversed(range(self.splits)))
        return itertools.chain(range(0, D, 2**self.splits), *odd)


def read_levels(reader, cells):
    """The levels, finest first."""
    D, levels = len(cells), []
    while True:
        splits = reader.bits(8) if D > 1 else 0
        require(splits <= (D - 1).bit_length(), "too many splits")
        reader.met.add(f"{splits} splits")
        levels.append(Level(cells, splits))
        if cells.shape[1:] == (1, 1):
            return levels
        cells = cells[:, ::2, : ceil_div(cells.shape[2], 2)]


def spread(codes, h, w):
    """At the first `h` rows and `w` columns, which may reach outside the band."""
    around, inside = np.zeros((h + 2, w + 2), np.int64), sizes(codes[: h + 1, : w + 1])
    around[1 : 1 + inside.shape[0], 1 : 1 + inside.shape[1]] = inside
    nine = sum(around[y : y + h, x : x + w] for y in range(3) for x in range(3))
    return nine + 4 * around[1:-1, 1:-1]


def read_coefficients(model, levels, step):
    coarser = {}
    for level in reversed(levels):
        found, before = {}, None
        for plane in level.planes:
            for number, band in enumerate(level.bands):
                h, w = band.shape[1:]
                if h * w == 0:
                    continue
                hints = np.zeros((h, w), np.int64)
                if coarser:
                    parent = spread(coarser[plane, number], h, w)
                    hints += parent.repeat(2, 0).repeat(2, 1)[:h, :w] * (8, 6, 5)[number] // 8
                for earlier in range(number):
                    if (plane, earlier) in found:
                        hints += spread(found[plane, earlier], h, w) * (0, 8, 4)[number] // 8
                if before is not None:
                    hints += spread(found[before, number], h, w) * 15 // 8
                found[plane, number] = codes = model.read_band(number, hints)
                band[plane] += codes.astype(float32) * step
            before = plane
        coarser = found if min(level.cells.shape[1:]) > 1 else {}


def join(cells, axis):
    c = np.moveaxis(cells, axis, 0)
    c[::2] *= float32(0.86986446)
    c[1::2] *= float32(1.1496044)
    last = len(c) - 1
    for turn, weight in enumerate(LIFTS):
        i = np.arange(turn % 2, len(c), 2)
        c[i] += float32(weight) * (c[abs(i - 1)] + c[last - abs(last - i - 1)])


def undo_transform(levels):
    for level in levels:
        for s in reversed(range(level.splits)):
            for band in level.bands:
                join(band[:: 2**s], 0)
    for level in reversed(levels):
        cells, (_, h, w) = level.cells, level.cells.shape
        if h > 1:
            join(cells, 1)
        if w > 1:
            cells[..., [*range(0, w, 2), *range(1, w, 2)]] = cells.copy()
            join(cells, 2)


def add_corrections(model, cells):
    for plane in cells:
        codes = model.read_band(0, np.zeros(plane.shape, np.int64))
        amounts = (np.abs(codes).astype(float32) - float32(0.25)) * float32(2)
        plane += np.sign(codes).astype(float32) * amounts


def read_wavelet(reader, header, lengths, low, high):
    """The numbers of all positions. `low` and `high` are the body's `min` and `max`."""
    dtype, E, met = header.dtype, header.bound, reader.met
    low, high = low + 0.0, high + 0.0  # The sum turns -0 into +0.
    require(E > 0, "a wavelet body has a bound above 0")
    span = (high - low) / E
    require(span <= 2**20, "the span is at most 2^20")
    step = float32(reader.bits(8) / 32)
    cells = np.zeros(planes_rows_columns(lengths), float32)
    levels = read_levels(reader, cells)
    bits = Bits(reader.take(reader.left))

    read_coefficients(Model("coefficients", bits, met), levels, step)
    undo_transform(levels)
    np.clip(cells, 0, float32(span * (1 + 2**-20)), out=cells)
    add_corrections(Model("corrections", bits, met), cells)
    bits.finish()

    def number(cell):
        value = low + cell * E
        if not low <= value <= high:
            met.add("held at min" if value < low else "held at max")
        return dtype.narrow(min(max(value, low), high))

    return each(number, cells.ravel(), dtype.storage)
