"""Streams of format version 3, with steps, splits, codes and shapes that no encoder picks."""

import math
import struct

import numpy as np
from forging import bit_string, gamma, varint
from specified.bands import Bits, Model
from specified.dtypes import DTYPES
from specified.layout import unmasked_layout
from specified.notation import Reader
from specified.wavelet import add_corrections, planes_rows_columns, read_coefficients, read_levels

FLOATS = DTYPES[10:14]
FLOAT64 = FLOATS[-1]


def mode(number, *floats):
    return bytes([number]) + struct.pack(f"<{len(floats)}d", *floats)


def header(shape, bound=1.0, dtype=FLOAT64, mode_bytes=None, transform=0, sides=()):
    numbers = [DTYPES.index(dtype), len(shape), *shape, len(sides), *sides]
    rest = (mode_bytes or mode(0, bound)) + bytes([1, 0, 0, 0, 0, transform])
    return b"\x89LQ\3" + b"".join(map(varint, numbers)) + rest


def extremes(low, high, dtype=FLOAT64):
    return np.array([dtype.bits(low), dtype.bits(high)], dtype.storage).tobytes()


class InventedBits(Bits):
    """Stands in for the range decoder, and ignores the chances, so that rare codes are common."""

    def __init__(self, rng):
        super().__init__(b"")
        self.rng, self.ones, self.taken = rng, rng.choice([0.3, 0.6, 0.75, 0.85, 0.95]), 0

    def bit(self, chance):
        ones, reached = self.range // 2**16 * chance, self.reached
        self.offset = 0 if self.rng.random() < self.ones else ones
        self.taken += self.offset
        bit = super().bit(chance)
        self.taken <<= 8 * (self.reached - reached)
        return bit

    def to_bytes(self):
        return self.taken.to_bytes(self.reached, "big")


def invented_bits(rng, lengths, splits):
    bits, cells = InventedBits(rng), np.zeros(lengths, np.float32)
    read_coefficients(Model("coefficients", bits, set()), read_levels(Reader(splits), cells), 0)
    # Large corrections push every cell to an end, which would hide the transform.
    bits.ones = rng.choice([0, 0, 0.3, bits.ones])
    add_corrections(Model("corrections", bits, set()), cells)
    return bits.to_bytes()


def wavelet_body(forger, shape, dtype):
    """A bound, and a body whose bits are invented or are any bytes at all."""
    rng, count, body = forger.rng, math.prod(shape), b"\x0a"
    if count > 20 and rng.random() < 0.3:
        mask, written = forger.mask(unmasked_layout(shape))
        values = bit_string([*gamma(1), (77, dtype.width), *gamma(int(mask.sum()))])
        body = b"\x2a" + written + values
    ends = [0.0, -0.0, 1.0, -2.7, 300.0, dtype.value(900), dtype.value(dtype.greatest)]
    low, high = sorted(dtype.value(dtype.bits(x)) for x in rng.sample(ends, 2))
    bound = (high - low) / rng.choice([3.3, 50, 1e3, 1e6, 2**20]) or 1.0
    body += extremes(low, high, dtype) + bytes([rng.choice([0, 255, *rng.randbytes(6)])])
    D, H, W = planes_rows_columns(shape)
    levels = (max(H, W) - 1).bit_length() + 1 if D > 1 else 0
    splits = bytes(rng.randint(0, (D - 1).bit_length()) for _ in range(levels))
    if rng.random() < 0.5:
        return bound, body + splits + invented_bits(rng, (D, H, W), splits)
    return bound, body + splits + rng.randbytes(int(count * rng.random() ** 2) + rng.randrange(9))
