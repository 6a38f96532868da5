"""The page's "Bodies": the numbers of one tile."""

import math

import numpy as np

from . import quantisers
from .notation import Reader, TooNew, ceil_div, known, require, unzigzag
from .small import read_small


def strides_and_row(lengths):
    axes = [length for length in lengths if length != 1]
    strides = [math.prod(axes[len(axes) - i :]) for i in range(min(len(axes), 3))]
    largest = max(strides, default=1)
    return strides, next((s for s in strides if s >= 18), ceil_div(64, largest) * largest)


def read_mask(reader, count, row):
    n = reader.varint()
    if n == 0:
        return np.array([reader.bits(1) for _ in range(count)], bool)
    mask, edges = np.zeros(count, bool), []
    # Edges rise, so the earliest candidate of each parity only moves forward.
    earliest = [0, 1]
    for i in range(n):
        first = edges[-1] + 1 if edges else 0
        j = earliest[i % 2]
        while j < i and edges[j] + row < first:
            j += 2
        earliest[i % 2] = j
        if j < i and reader.bits(1):
            edge = edges[j] + row + unzigzag(reader.gamma() - 1)
        else:
            edge = first + reader.gamma() - 1
        require(first <= edge < count, "edges rise, and are below the count")
        edges.append(edge)
        mask[edge:] = i % 2 == 0
    return mask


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


def read_plain(reader, count, W):
    width = reader.bits(8)
    require(width <= W, "a width is at most W")
    offsets = [reader.bits(width) for _ in range(count)]
    reader.align()
    return offsets


def read_fast(reader, count, W):
    groups = [reader.bits(1) for _ in range(ceil_div(count, 128))]
    reader.align()
    residuals = []
    for present in groups:
        if not present:
            residuals += [0] * 128
            continue
        for short in [reader.bits(4) for _ in range(8)]:
            width = reader.bits(8) if short == 15 else short
            require(width <= W, "a width is at most W")
            residuals += [reader.bits(width) for _ in range(16)]
    return residuals[:count]


def read_predictor(reader, strides):
    """Each stride, as many times as its order."""
    byte = reader.bits(8)
    orders = [byte >> 2 * i & 3 for i in range(3)]
    if byte >> 6 or 3 in orders:
        raise TooNew(f"predictor {byte}")
    require(not any(orders[len(strides) :]), "an order for a stride that the tile lacks")
    return [s for s, order in zip(strides, orders, strict=False) for _ in range(order)]


def running_sum(x, stride):
    rows = np.pad(x, (0, -len(x) % stride)).reshape(-1, stride)
    return rows.cumsum(axis=0, dtype=x.dtype).ravel()[: len(x)]


def read_codes(reader, kind, mask, strides, row, W):
    """The unsigned codes of all positions. NumPy's unsigned arrays wrap as the page asks."""
    x = np.zeros(len(mask), f"u{W // 8}")
    base = x.dtype.type(unzigzag(reader.varint()) % 2**W)
    unmasked = int((~mask).sum())
    if kind == "plain":
        x[~mask] = read_plain(reader, unmasked, W)
        return x + base
    sums = read_predictor(reader, strides)
    if kind == "fast":
        x[~mask] = read_fast(reader, unmasked, W)
    else:
        x[:] = read_small(reader, mask, row, W)
    x = unzigzag(x)
    for stride in sums:
        x = running_sum(x, stride)
    return x + base


def read_extremes(reader, dtype):
    ends = reader.bits(dtype.width), reader.bits(dtype.width)
    require(all(map(dtype.is_finite, ends)), "min and max are finite")
    low, high = map(dtype.value, ends)
    require(ends != (0, dtype.sign) or dtype.kind != "float", "-0 is below +0")
    require(low <= high, "min and max are in order")
    return low, high


def decode_body(body, header, lengths):
    dtype, count = header.dtype, math.prod(lengths)
    reader = Reader(body)
    flags = reader.bits(8)
    kind = known(["raw", "plain", "fast", "small"], flags & 15, "kind")
    if flags >> 6:
        raise TooNew(f"tile flags {flags}")
    if kind == "raw":
        require(flags == 0, "a raw body has no other flag")
        require(reader.left == count * dtype.width // 8, "a raw body holds the tile's numbers")
        return np.frombuffer(body[1:], dtype.storage)

    W = 64 if flags & 16 else 32
    strides, row = strides_and_row(lengths)
    mask, exceptions = np.zeros(count, bool), []
    if flags & 32:
        mask, exceptions = read_exceptions(reader, count, row, dtype.width)
    quantiser = quantisers.for_tile(header, lambda: read_extremes(reader, dtype), reader.varint)
    codes = read_codes(reader, kind, mask, strides, row, W)
    require(reader.left == 0, "a body ends with its codes")
    if not quantisers.uses_levels(dtype, header.bits) and dtype.kind in ("int", "float"):
        codes = codes.view(f"i{W // 8}")

    numbers = quantisers.each(quantiser.decode, codes, dtype.storage)
    numbers[mask] = exceptions
    return numbers
