"""The page's "Geometric grid"."""

import math
from fractions import Fraction

import numpy as np

from .dtypes import floor_log2


class Binades:
    """How a dtype's magnitudes fall into binades."""

    def __init__(self, dtype):
        self.dtype = dtype
        self.u = 1 - dtype.B - dtype.F if dtype.kind == "float" else 0

    def f(self, b):
        return min(b, self.dtype.F) if self.dtype.kind == "float" else b

    def start(self, b):
        return (b - self.f(b) + 1) << self.f(b)

    def of(self, magnitude):
        return floor_log2(self.dtype.value(magnitude) if self.u else magnitude) - self.u


class GeometricGrid:
    """`inner` is None if the inner grid is exact. Set `gap` to decode a tile that has one."""

    def __init__(self, binades, inner, b0, n, real):
        self.dtype, self.binades, self.inner, self.b0, self.n = binades.dtype, binades, inner, b0, n
        self.real, self.gap = real, 0
        start = binades.start(b0)
        self.first = self.inner_place(start)
        self.first += self.inner_magnitude(self.first) < start

    def inner_place(self, a):
        return self.inner.encode(a) if self.inner else a

    def inner_magnitude(self, place):
        return self.inner.decode(place) if self.inner else place

    def place(self, a):
        binades, real, n = self.binades, self.real, self.n
        if a < binades.start(self.b0):
            return self.inner_place(a)
        b = binades.of(a)
        y = 1 + math.floor(Fraction(a - binades.start(b), 2 ** binades.f(b)) * 2**52) / 2**52
        j = round(float(real(3.5 * n) - real(8.75 * n) / (real(y) + real(1.5))))
        return self.first + (b - self.b0) * n + j

    def magnitude(self, place):
        binades, real, n = self.binades, self.real, self.n
        if place < self.first:
            return self.inner_magnitude(place)
        above, j = divmod(place - self.first, n)
        b = self.b0 + above
        if b > binades.of(self.dtype.greatest) + 1:
            return math.inf
        y = float(real(8.75 * n) / (real(3.5 * n) - real(j)) - real(1.5))
        return binades.start(b) + round((y - 1) * 2 ** binades.f(b))

    def encode(self, bits):
        value = self.dtype.value(bits)
        place = self.place(bits % self.dtype.sign if self.dtype.kind == "float" else abs(value))
        size = place and place - self.gap
        return -size if value < 0 else size

    def decode(self, code):
        dtype = self.dtype
        if code == 0:
            return 0
        a = self.magnitude(abs(code) + self.gap)
        if code > 0:
            return min(a, dtype.greatest)
        if dtype.kind == "float":
            return dtype.sign | min(a, dtype.greatest)
        return dtype.bits(-min(a, dtype.sign))


def geometric_grid(dtype, share, bound, inner):
    """None if the quantiser is the inner grid alone."""
    if share == 0 or math.isinf(x := 1.5 * (bound / share)):
        return None
    binades = Binades(dtype)
    guard = 2 if dtype.kind != "float" else 4 if dtype.width == 16 else 9
    b0 = binades.f(guard - 1 - floor_log2(share))
    if x > 0:
        b0 = max(b0, floor_log2(x) - binades.u)
    if b0 > binades.of(dtype.greatest):
        return None

    def points(w):
        p = (share - 2.0 ** (-1 - binades.f(b0))) - 2.0 ** (4 - w)
        return math.ceil((2 + p) / (5.6 * p)) if p > 0 else math.inf

    single = dtype.kind == "float" and dtype.width <= 32 and points(23) <= 4096
    n = points(23 if single else 52)
    if n > 2**45 or 8 * n > 5 * 2 ** binades.f(b0):
        return None
    return GeometricGrid(binades, inner, b0, n, np.float32 if single else float)
