"""The page's "Notation": bytes, bit strings and hashes."""

import struct

import xxhash


class Damaged(Exception):
    """The stream breaks a rule of the page."""


class TooNew(Exception):
    """The stream needs a newer linquant."""


def require(condition, rule):
    if not condition:
        raise Damaged(rule)


def known(choices, number, what):
    if number >= len(choices):
        raise TooNew(f"{what} {number}")
    return choices[number]


def ceil_div(a, b):
    return -(-a // b)


def unzigzag(z):
    return (z >> 1) ^ -(z & 1)


def signed(value, width):
    """The low `width` bits of `value`, as two's complement."""
    half = 1 << (width - 1)
    return (value + half) % (2 * half) - half


def hash64(data, seed):
    return xxhash.xxh3_64_intdigest(data, seed % 2**64)


def check(h):
    return (h % 2**32).to_bytes(4, "little")


class Reader:
    """Reads bit strings and bytes. Call `align` at the end of each bit string.

    `met` gathers the names of the features that were read, so that a test knows what it reached.
    """

    def __init__(self, data, met=None):
        self.met = set() if met is None else met
        self.data = data
        self.bit = 0

    @property
    def offset(self):
        return self.bit // 8

    @property
    def left(self):
        return len(self.data) - self.offset

    def bits(self, n):
        start, end = self.bit, self.bit + n
        require(end <= 8 * len(self.data), "cut short")
        self.bit = end
        window = int.from_bytes(self.data[start // 8 : (end + 7) // 8], "little")
        return (window >> start % 8) & ((1 << n) - 1)

    def zeros(self, limit):
        """Counts zero bits up to a one bit, which it reads too."""
        k = 0
        while not self.bits(1):
            k += 1
            require(k <= limit, "too many zero bits")
        return k

    def gamma(self, width=24):
        k = self.zeros(width - 1)
        return 2**k + self.bits(k)

    def align(self):
        self.bit += -self.bit % 8

    def take(self, n):
        require(0 <= n <= self.left, "cut short")
        self.bit += 8 * n
        return self.data[self.offset - n : self.offset]

    def f64(self):
        return struct.unpack("<d", self.take(8))[0]

    def varint(self):
        value = 0
        for i in range(10):
            byte = self.bits(8)
            value |= (byte % 128) << 7 * i
            if byte < 128:
                require(value < 2**64, "a varint is below 2^64")
                return value
        raise Damaged("a varint has at most 10 bytes")

    def signed(self, W):
        return unzigzag(self.varint()) % 2**W

    def varints(self):
        return [self.varint() for _ in range(self.varint())]
