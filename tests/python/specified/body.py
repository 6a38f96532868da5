"""The page's "Bodies": the numbers of one tile."""

from dataclasses import replace

import numpy as np

from . import quantisers
from .codes import KINDS, read_codes
from .layout import read_mask, unmasked_layout
from .notation import Reader, TooNew, known, require


def read_exceptions(reader, count, row, width):
    mask = read_mask(reader, count, row)
    reader.align()
    values, palette, masked = [], [], int(mask.sum())
    while len(values) < masked:
        g = reader.gamma()
        if g == 1:
            value = reader.bits(width)
            if len(palette) < 16:
                palette.append(value)
        else:
            require(g - 2 < len(palette), "no such palette entry")
            value = palette[g - 2]
        run = reader.gamma()
        require(len(values) + run <= masked, "runs cover the masked positions exactly")
        values += [value] * run
    reader.align()
    return mask, values


def read_extremes(reader, dtype):
    ends = reader.bits(dtype.width), reader.bits(dtype.width)
    require(all(map(dtype.is_finite, ends)), "min and max are finite")
    low, high = map(dtype.value, ends)
    require(ends != (0, dtype.sign) or dtype.kind != "float", "-0 is below +0")
    require(low <= high, "min and max are in order")
    return low, high


def decode_body(body, header, lengths, met):
    dtype, layout = header.dtype, unmasked_layout(lengths)
    reader, count = Reader(body, met), layout.count
    flags = reader.bits(8)
    kind = known(KINDS, flags & 15, "kind")
    if flags >> 6 or (kind == "raw" and flags):
        raise TooNew(f"tile flags {flags}")
    if kind == "raw":
        require(reader.left == count * dtype.width // 8, "a raw body holds the tile's numbers")
        return np.frombuffer(body[1:], dtype.storage)

    W = 64 if flags & 16 else 32
    mask, exceptions = layout.mask, []
    if flags & 32:
        mask, exceptions = read_exceptions(reader, count, layout.row, dtype.width)
    quantiser = quantisers.for_tile(header, lambda: read_extremes(reader, dtype), reader.varint)
    codes = read_codes(reader, kind, replace(layout, mask=mask), W)
    require(reader.left == 0, "a body ends with its codes")
    if not quantisers.uses_levels(dtype, header.bits) and dtype.kind in ("int", "float"):
        codes = codes.view(f"i{W // 8}")

    numbers = quantisers.each(quantiser.decode, codes, dtype.storage)
    numbers[mask] = exceptions
    return numbers
