"""The page's kinds: bytes to codes. NumPy's unsigned arrays wrap as the page asks."""

import numpy as np

from . import maps
from .fitted import read_fitted
from .notation import TooNew, ceil_div, require, unzigzag
from .small import read_small

KINDS = ["raw", "plain", "fast", "small", "fitted", *maps.READERS]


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


def read_above_base(reader, kind, layout, W):
    x, mask = np.zeros(layout.count, f"u{W // 8}"), layout.mask
    unmasked = int((~mask).sum())
    if kind == "fitted":
        x[:] = read_fitted(reader, layout, W)
        return x
    if kind == "plain":
        x[~mask] = read_plain(reader, unmasked, W)
        return x
    sums = read_predictor(reader, layout.strides)
    if kind == "fast":
        x[~mask] = read_fast(reader, unmasked, W)
    else:
        x[:] = read_small(reader, mask, layout.row, W)
    x = unzigzag(x)
    for stride in sums:
        x = running_sum(x, stride)
    return x


def read_codes(reader, kind, layout, W):
    """The unsigned codes of all positions."""
    reader.met |= {f"{kind} {W}", f"{kind} masked" if layout.mask.any() else kind}
    if kind not in maps.READERS:
        base = reader.signed(W)
        return read_above_base(reader, kind, layout, W) + base

    def read_part(part_layout):
        byte = reader.bits(8)
        if byte >> 5 or not 1 <= byte & 15 < len(KINDS):
            raise TooNew(f"part {byte}")
        part, width = KINDS[byte & 15], 64 if byte & 16 else 32
        require(part not in maps.READERS or byte & 15 > KINDS.index(kind), "maps nest in order")
        require(width <= W, "a part is no wider than its map")
        reader.met |= {f"{part} in a map", f"part of {width} in {W}"}
        codes = read_codes(reader, part, part_layout, width)
        return codes.view(f"i{width // 8}").astype(f"u{W // 8}")

    return maps.READERS[kind](reader, layout, W, read_part)
