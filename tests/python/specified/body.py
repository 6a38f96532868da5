"""The page's "Bodies": the numbers of one tile."""

import itertools
import math
from dataclasses import replace

import numpy as np

from . import quantisers
from .codes import KINDS, read_codes
from .layout import read_mask, unmasked_layout
from .notation import Reader, TooNew, known, require
from .wavelet import planes_rows_columns, read_wavelet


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


def read_pieces(reader, header, lengths):
    numbers = np.zeros(planes_rows_columns(lengths), header.dtype.storage)
    sides, cuts = [reader.varint() for _ in range(3)], []
    require(math.prod(sides) <= 65536, "a piece has at most 65,536 numbers")
    for side, length in zip(sides, numbers.shape, strict=True):
        require(1 <= side <= length, "a piece's side is from 1 to the tile's")
        cuts.append([slice(start, start + side) for start in range(0, length, side)])
    plain_header = replace(header, transform=None)
    for piece in itertools.product(*cuts):
        block, body = numbers[piece], reader.take(reader.varint())
        block[...] = decode_body(body, plain_header, block.shape, reader.met).reshape(block.shape)
    require(reader.left == 0, "a body ends with its last piece")
    reader.met.add("pieces")
    return numbers.ravel()


def decode_body(body, header, lengths, met):
    dtype, layout = header.dtype, unmasked_layout(lengths)
    reader, count = Reader(body, met), layout.count
    flags = reader.bits(8)
    kind = known([*KINDS, "wavelet", "pieces"] if header.transform else KINDS, flags & 15, "kind")
    if flags & ~15 & ~{"raw": 0, "pieces": 0, "wavelet": 32}.get(kind, 48):
        raise TooNew(f"tile flags {flags}")
    if kind == "raw":
        require(reader.left == count * dtype.width // 8, "a raw body holds the tile's numbers")
        return np.frombuffer(body[1:], dtype.storage)
    if kind == "pieces":
        return read_pieces(reader, header, lengths)
    require(count <= 65536 or kind == "wavelet", "this kind has at most 65,536 numbers")

    W = 64 if flags & 16 else 32
    mask, exceptions = layout.mask, []
    if flags & 32:
        mask, exceptions = read_exceptions(reader, count, layout.row, dtype.width)
    if kind == "wavelet":
        reader.met.add("wavelet masked" if flags & 32 else "wavelet")
        numbers = read_wavelet(reader, header, lengths, *read_extremes(reader, dtype))
        numbers[mask] = exceptions
        return numbers
    quantiser = quantisers.for_tile(header, lambda: read_extremes(reader, dtype), reader.varint)
    codes = read_codes(reader, kind, replace(layout, mask=mask), W)
    require(reader.left == 0, "a body ends with its codes")
    if not quantisers.uses_levels(dtype, header.bits) and dtype.kind in ("int", "float"):
        codes = codes.view(f"i{W // 8}")

    numbers = quantisers.each(quantiser.decode, codes, dtype.storage)
    numbers[mask] = exceptions
    return numbers
