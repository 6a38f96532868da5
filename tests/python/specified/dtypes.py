"""Dtypes. A number is held as its bits throughout, so that NaNs and signed zeros survive."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from .notation import signed


def floor_log2(x):
    x = Fraction(x)
    e = x.numerator.bit_length() - x.denominator.bit_length()
    return e if Fraction(2) ** e <= x else e - 1


@dataclass(frozen=True)
class Dtype:
    name: str
    kind: str
    width: int  # Of one number, in bits.
    F: int = 0
    B: int = 0
    parts: int = 1

    @property
    def storage(self):
        return np.dtype(f"<u{self.width // 8}")

    @property
    def sign(self):
        return 1 << (self.width - 1)

    @property
    def infinity(self):
        return (2 * self.B + 1) << self.F

    @property
    def greatest(self):
        """The bits of the greatest finite number."""
        if self.kind == "float":
            return self.infinity - 1
        return self.sign - 1 if self.kind == "int" else 2 * self.sign - 1

    @property
    def least(self):
        if self.kind == "float":
            return self.sign | self.greatest
        return self.sign if self.kind == "int" else 0

    def is_finite(self, bits):
        return self.kind != "float" or bits % self.sign < self.infinity

    def value(self, bits):
        """The int or float that a finite number stands for."""
        if self.kind != "float":
            return signed(bits, self.width) if self.kind == "int" else bits
        exponent, fraction = divmod(bits % self.sign, 2**self.F)
        if exponent:
            fraction += 2**self.F
        size = math.ldexp(fraction, max(exponent, 1) - self.B - self.F)
        return -size if bits & self.sign else size

    def bits(self, value):
        """The number for `value`. A float is rounded once, to nearest even."""
        if self.kind != "float":
            return value % 2**self.width
        sign = self.sign if math.copysign(1, value) < 0 else 0
        if value == 0:
            return sign
        size = abs(Fraction(value))
        e = max(floor_log2(size), 1 - self.B)
        magnitude = ((e + self.B - 1) << self.F) + round(size / Fraction(2) ** (e - self.F))
        return sign | min(magnitude, self.infinity)

    def narrow(self, x):
        return self.bits(float(np.float32(x) if self.width == 16 else x))


DTYPES = [
    Dtype("bool", "bool", 8),
    Dtype("bitmask", "bool", 8),
    *(
        Dtype(f"{kind}{width}", kind, width)
        for kind in ("int", "uint")
        for width in (8, 16, 32, 64)
    ),
    Dtype("float16", "float", 16, 10, 15),
    Dtype("bfloat16", "float", 16, 7, 127),
    Dtype("float32", "float", 32, 23, 127),
    Dtype("float64", "float", 64, 52, 1023),
    Dtype("complex64", "float", 32, 23, 127, parts=2),
    Dtype("complex128", "float", 64, 52, 1023, parts=2),
]
