"""The "Bits", "Models" and "A band" of docs/wavelet.md: bytes to signed codes."""

import functools
from bisect import bisect_right
from collections import defaultdict

import numpy as np

from .notation import require

LEAST = [(2 + k % 2) * 2 ** (k // 2 + 2) for k in range(32)]


class Bits:
    """The range decoder. Odds are a list of `q` and `weight`."""

    def __init__(self, data):
        self.data, self.reached = data, 8
        self.offset, self.range = int.from_bytes(data[:8].ljust(8, b"\0"), "big"), 2**64 - 1

    def bit(self, chance):
        ones = self.range // 2**16 * chance
        if bit := self.offset < ones:
            self.range = ones
        else:
            self.offset -= ones
            self.range -= ones
        if self.range < 2**32:
            word = self.data[self.reached : self.reached + 4].ljust(4, b"\0")
            self.reached += 4
            self.range *= 2**32
            self.offset = (self.offset * 2**32 + int.from_bytes(word, "big")) % 2**64
        return bit

    def plain(self, n):
        number = 0
        for _ in range(n):
            number = 2 * number + self.bit(32768)
        return number

    def under(self, odds):
        q, weight = odds
        bit, r = self.bit(q // 2**16 | 1), 2 ** (weight.bit_length() - 1)
        odds[:] = q + (2**32 - 1 - q) // r if bit else q - q // r, min(weight + 1, 128)
        return bit

    def finish(self):
        require(self.reached >= len(self.data), "a byte that no word has reached")


@functools.cache
def class_of(total):
    return bisect_right(LEAST, total + 8) - 1


def even_odds():
    return [32768 * 2**16, 4]


def sizes(codes):
    return np.minimum(np.abs(codes), 255)


class Model:
    def __init__(self, name, bits, met):
        self.name, self.bits, self.met = name, bits, met
        if name == "coefficients":
            self.quiet, first, later = 64, 140, 140
            self.low = [max(k // 2 - 5, 0) for k in range(len(LEAST))]
        else:
            self.quiet, first, later = 3072, 3000, 20000
            self.low = [0] * len(LEAST)
        classes = range(len(LEAST))
        self.any = [self.prior(k, first) for k in classes]
        self.above = [[self.prior(k, n) for n in [first] + 7 * [later]] for k in classes]
        self.escape = [even_odds() for _ in range(29)]
        self.used, self.sign = even_odds(), defaultdict(even_odds)

    def prior(self, k, n):
        usual = (LEAST[k] + LEAST[k] // 4 - 7) // 2 ** self.low[k]
        return [65536 * usual // (usual + n) * 2**16, 8]

    def note(self, feature):
        self.met.add(f"{feature} in {self.name}")

    def read_magnitude(self, k, known):
        bits, u = self.bits, int(known)
        while u < 8 and bits.under(self.above[k][u]):
            u += 1
        if u == 8:
            n = 0
            while n < 29 - self.low[k] and bits.under(self.escape[n]):
                n += 1
            u += 2**n + bits.plain(n) - 1
            self.note("longest escape" if n == 29 - self.low[k] else "escape")
        if self.low[k]:
            self.note("low bits")
        return u * 2 ** self.low[k] + bits.plain(self.low[k])

    def find_known(self, bases, left):
        """The known place of a quiet group, or None if its codes are 0."""
        total = left + sum(bases)
        if not self.bits.under(self.any[class_of(total)]):
            return None
        self.note("known place")
        rest = total + len(bases)
        for i, base in enumerate(bases[:-1]):
            own = base + 1 + (left if i == 0 else 0)
            if self.bits.bit(own * 65536 // rest):
                return i
            rest -= own
        return len(bases) - 1

    def read_row(self, number, bases, signs_above):
        # The two zeros at the end are the codes at -1 and -2.
        row = [0] * (len(bases) + 2)

        def left(x):
            return 56 * min(abs(row[x - 1]), 255) + 8 * min(abs(row[x - 2]), 255)

        for start in range(0, len(bases), 8):
            group, known = bases[start : start + 8], None
            if left(start) + sum(group) < self.quiet:
                known = self.find_known(group, left(start))
                if known is None:
                    continue
            for i in range(known or 0, len(group)):
                x = start + i
                if m := self.read_magnitude(class_of(bases[x] + left(x)), i == known):
                    odds = self.sign[number, (row[x - 1] > 0) - (row[x - 1] < 0), signs_above[x]]
                    row[x] = -m if self.bits.under(odds) else m
        return row[:-2]

    def read_band(self, number, hints):
        """The codes of a band that has cells."""
        if not self.bits.under(self.used):
            self.note("unused band")
            return np.zeros_like(hints)
        codes = np.pad(np.zeros_like(hints), ((2, 0), (1, 1)))
        for y, hint in enumerate(hints):
            far, near = sizes(codes[y : y + 2])
            bases = hint + 28 * near[1:-1] + 8 * (near[:-2] + near[2:]) + 6 * far[1:-1]
            signs_above = np.sign(codes[y + 1, 1:-1]).tolist()
            codes[y + 2, 1:-1] = self.read_row(number, bases.tolist(), signs_above)
        return codes[2:, 1:-1]
