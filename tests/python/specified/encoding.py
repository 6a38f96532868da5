"""The page's "Encoding": the header and the values that an input and a config must give."""

import math
import sys
from fractions import Fraction

import numpy as np

from . import quantisers
from .notation import ceil_div
from .stream import Header

LARGEST = sys.float_info.max


def fill_bits(dtype, config):
    """One row of numbers for each fill. Only fills that are spelled as numbers are supported."""
    values = np.array(config.get("fill_value", []), object).ravel()
    return np.array([dtype.bits(v) for v in values], dtype.storage).reshape(-1, dtype.parts)


def matches(numbers, fills):
    """Marks every part of each element that is one of the fills."""
    found = np.zeros(numbers.shape, bool)
    for fill in fills:
        found |= (numbers == fill).all(axis=-1, keepdims=True)
    return found


def find_missing(dtype, numbers, fills):
    if dtype.kind == "bool":
        return np.zeros(numbers.shape, bool)
    finite = quantisers.each(dtype.is_finite, numbers.ravel(), bool).reshape(numbers.shape)
    return ~finite | matches(numbers, fills)


def extremes(dtype, numbers):
    values = [dtype.value(bits) for bits in np.unique(numbers).tolist()]
    return min(values, default=0), max(values, default=0)


def round_down(exact):
    x = float(min(exact, LARGEST))
    return Fraction(math.nextafter(x, 0) if x > exact else x)


def relative_bound(dtype, present, share):
    if dtype.kind == "bool":
        return 0.0
    low, high = map(Fraction, extremes(dtype, present))
    scale = 2 if high - low > LARGEST else 1
    product = round_down(Fraction(share) * round_down((high - low) / scale))
    return float(min(product * scale, LARGEST))


def tile_shape(dtype, shape):
    def size(a):
        return math.prod(shape[a:])

    def outer(a):
        return max((i for i in range(a) if shape[i] > 1), default=None)

    def part(n, limit):
        return ceil_div(n, ceil_div(n, limit))

    capacity = 2**19 if dtype.name == "bitmask" else 65536 // dtype.parts
    if size(0) <= capacity:
        return []
    if dtype.name == "bitmask":
        return [capacity]

    r = max(a for a in range(len(shape)) if size(a) >= 32)
    stacked = None
    if size(r) > capacity // 16:
        stacked, depth = outer(r), 16
    elif size(r) <= 512 and size(outer(r)) > capacity // 4:
        stacked, depth = outer(outer(r)), 4

    sides, room = [1] * len(shape), capacity
    if stacked is not None:
        limit = 2**21 // dtype.parts // size(stacked + 1)
        sides[stacked] = part(shape[stacked], min(max(limit, 1), depth))
        room //= sides[stacked]
    for a in reversed(range(0 if stacked is None else stacked + 1, len(shape))):
        sides[a] = part(shape[a], room)
        room = room // sides[a] if sides[a] == shape[a] else 1
    return sides


def quantise(header, present):
    """What the numbers of one tile that are not missing decode to, before collisions."""
    dtype = header.dtype
    if quantisers.uses_levels(dtype, header.bits):
        quantiser = quantisers.levels(dtype, header.bits, *extremes(dtype, present))
    else:
        quantiser = quantisers.grid(dtype, header.bound)
    return quantisers.each(lambda x: quantiser.decode(quantiser.encode(x)), present, dtype.storage)


def expected(dtype, shape, numbers, config):
    """What `stream.decode` must return for `numbers` once they are encoded with `config`."""
    fills = fill_bits(dtype, config)
    header = Header(
        dtype,
        shape,
        tile_shape(dtype, shape),
        share=config.get("rel_error"),
        bound=config.get("abs_error"),
        bits=config.get("bits"),
        packing=config.get("packing", "plain" if "bits" in config else "fast"),
        fills=fills.tobytes(),
    )
    if header.share is not None:
        present = numbers[~find_missing(dtype, numbers, fills)]
        header.bound = relative_bound(dtype, present, header.share)
    if header.bits is None:
        fills = fills[fills.any(axis=1)]

    kept = ~find_missing(dtype, numbers, fills)
    values = numbers.copy()
    for tile in header.tiles():
        values[tile][kept[tile]] = quantise(header, numbers[tile][kept[tile]])

    magnitudes = fills % dtype.sign if dtype.kind == "float" else fills
    collisions = matches(values, fills[magnitudes.any(axis=1)])
    return header, np.where(collisions, numbers, values)
