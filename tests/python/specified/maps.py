"""docs/maps.md. Each reader is given `read_part`, which reads the next part with some layout."""

import math
import struct
import sys
from dataclasses import replace

import numpy as np

from .layout import read_mask, unmasked_layout
from .notation import TooNew, require


def read_shift(reader, W):
    s = reader.bits(8)
    require(s < W, "a shift is below W")
    return s


def read_table(reader, layout, W, read_part):
    n = reader.varint()
    require(1 <= n <= layout.count, "a table has from 1 to count entries")
    power = 2 ** (n - 1).bit_length()
    entries = np.pad(read_part(unmasked_layout([n])), (0, power - n))
    return entries[read_part(layout) % power]


def read_common(reader, layout, W, read_part):
    common = reader.signed(W)
    mask = read_mask(reader, layout.count, layout.row)
    reader.align()
    codes = read_part(replace(layout, mask=mask | layout.mask))
    codes[mask] = common
    return codes


def read_term(reader):
    return struct.unpack("<d", reader.varint().to_bytes(8, "big"))[0]


def read_line(reader):
    """The function from indices to `x`."""
    scale, offset, divisor = (read_term(reader) for _ in range(3))
    require(math.isfinite(offset), "the offset is finite")
    for term in (scale, divisor):
        require(sys.float_info.min <= term < math.inf, "scale and divisor are positive and normal")
    return lambda k: (k.astype(np.uint32).view(np.int32) * scale + offset) / divisor


def exact_codes(x, W):
    bits = x.astype(f"f{W // 8}").view(f"u{W // 8}")
    magnitudes = bits % 2 ** (W - 1)
    return np.where(bits == magnitudes, magnitudes, ~magnitudes)


def read_form(reader, form, W):
    """The function from indices to points."""
    if form == 0:
        origin, factor = reader.signed(W), reader.varint() % 2**W
        return lambda k: origin + k * factor
    if form == 1:
        s = read_shift(reader, W)
        return lambda k: k * 2**s + (k >> W - 1) * (2**s - 1)
    if form == 2:
        require(W == 32, "form 2 has codes of 32 bits")
        x = read_line(reader)
        return lambda k: (x(k) + 3 * 2.0**51).view(np.uint64).astype(np.uint32)
    if form == 3:
        x = read_line(reader)
        return lambda k: exact_codes(x(k), W)
    raise TooNew(f"lattice {form}")


def read_lattice(reader, layout, W, read_part):
    form, corrected = reader.bits(7), reader.bits(1)
    points = read_form(reader, form, W)
    reader.met |= {f"form {form} {'corrected' if corrected else 'exact'}", f"form {form} in {W}"}
    corrections = read_part(layout) if corrected else 0
    indices = read_part(layout)
    with np.errstate(over="ignore", under="ignore"):
        return points(indices) + corrections


def read_split(reader, layout, W, read_part):
    s = read_shift(reader, W)
    low, high = read_part(layout), read_part(layout)
    codes = high * 2**s + low % 2**s
    return np.where(low >> s & 1, ~codes, codes)


def read_trend(reader, layout, W, read_part):
    step = reader.signed(W)
    return read_part(layout) + np.arange(layout.count, dtype=f"u{W // 8}") * step


# In order of kind.
READERS = {
    "table": read_table,
    "common": read_common,
    "lattice": read_lattice,
    "split": read_split,
    "trend": read_trend,
}
