"""Random streams that keep the format's rules, with terms and nestings that no encoder picks."""

import random
import struct
import sys
from dataclasses import replace

import numpy as np
from specified.codes import KINDS
from specified.fitted import Frame, read_levels
from specified.layout import unmasked_layout
from specified.notation import Reader, check, hash64
from specified.stream import read_header


def int64_header(shape):
    """Lossless `int64`, which shows every bit of a code."""
    return b"\x89LQ\1\5" + bytes([len(shape), *shape, 0, 0, *bytes(8), 3, 0])


def sealed(header, body):
    """A stream of one tile."""
    return header + body + check(hash64(body, hash64(header, 0)))


def framed(header, bodies):
    """A stream of several tiles."""
    seed = h = hash64(header, 0)
    stream, index = header + check(seed), b""
    for t, body in enumerate(bodies):
        tile_check = check(hash64(body, seed + t))
        stream += struct.pack("<I", len(body)) + body + tile_check
        index += struct.pack("<I", len(stream))
        h = hash64(tile_check, h)
    return stream + index + check(h)


def unsealed(stream):
    reader = Reader(stream)
    read_header(reader)
    return stream[: reader.offset], stream[reader.offset : -4]


def varint(n):
    return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)


def zigzag(n):
    return 2 * n if n >= 0 else -2 * n - 1


def gamma(n):
    k = n.bit_length() - 1
    return [(0, k), (1, 1), (n - 2**k, k)]


def bit_string(fields):
    """Each field is a number and its width."""
    total = length = 0
    for number, width in fields:
        total |= number << length
        length += width
    return total.to_bytes((length + 7) // 8, "little")


def term(x):
    return varint(int.from_bytes(struct.pack("<d", x), "big"))


class InventedTokens:
    """Stands in for the reader of tokens, and then writes the bytes that would give them."""

    def __init__(self, rng):
        self.rng, self.sets, self.taken = rng, rng.randint(1, 4), []
        self.choices = rng.choice([range(16), [0] * 20 + [1, 2, 14, 15]])

    def next(self, cell, starts):
        token = self.rng.choice(self.choices)
        self.taken.append(
            (cell % (4 * self.sets), starts[token], starts[token + 1] - starts[token])
        )
        return token

    def to_bytes(self):
        states, words = [2**16] * 4 * self.sets, []
        for i, start, size in reversed(self.taken):
            if states[i] >= size * 2**17:
                states[i], word = divmod(states[i], 2**16)
                words.append(word)
            states[i] = states[i] // size * 2**15 + states[i] % size + start
        start = struct.pack(f"<B{len(states)}I", self.sets, *states)
        return start + varint(len(words)) + struct.pack(f"<{len(words)}H", *words[::-1])


class InventedBits(Reader):
    """Stands in for the reader of low bits, and keeps them."""

    def __init__(self, rng):
        super().__init__(b"")
        self.rng, self.fields = rng, []

    def bits(self, n):
        self.fields.append((self.rng.getrandbits(n), n))
        return self.fields[-1][0]

    def gamma(self, width):
        n = max(self.rng.getrandbits(self.rng.choice([2, 8, width])), 1)
        self.fields += gamma(n)
        return n


class Forger:
    """Has a method for each kind that it writes, which returns the bytes of that kind."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def stream(self, shape):
        while True:
            layout, exceptions = unmasked_layout(shape), b""
            if self.rng.random() < 0.4:
                mask, exceptions = self.mask(layout)
                layout = replace(layout, mask=mask)
                exceptions += bit_string([*gamma(1), (77, 64), *gamma(int(mask.sum()))])
            kind, W = self.rng.randrange(4, 10), self.rng.choice([32, 64])
            flags = kind + 16 * (W == 64) + 32 * bool(exceptions)
            body = bytes([flags]) + exceptions + getattr(self, KINDS[kind])(layout, W)
            if len(body) <= 8 * layout.count + 1:
                return sealed(int64_header(shape), body)

    def number(self, W):
        """A varint of any size up to `W` bits."""
        return varint(self.rng.getrandbits(self.rng.choice([3, W // 2, W])))

    def mask(self, layout):
        mask = np.array([self.rng.random() < 0.3 for _ in range(layout.count)])
        mask[self.rng.randrange(layout.count)] = True
        return mask, b"\0" + np.packbits(mask, bitorder="little").tobytes()

    def part(self, within, layout, W):
        kind = self.rng.choice([1, 1, 1, 1, 4, *range(KINDS.index(within) + 1, 10)])
        W = self.rng.choice([32, W])
        return bytes([kind + 16 * (W == 64)]) + getattr(self, KINDS[kind])(layout, W)

    def plain(self, layout, W):
        width = self.rng.choice([0, 3, 9, W])
        return self.number(W) + bytes([width]) + self.each_unmasked(layout, width)

    def each_unmasked(self, layout, width):
        return bit_string((self.rng.getrandbits(width), width) for m in layout.mask if not m)

    def fitted(self, layout, W):
        rng, frame = self.rng, Frame(layout)
        dropped = rng.choice([0, 0, 3, W - 1])
        top = rng.choice([0, 5, 1000, 2**24 + 1, 2**30 - 1, rng.getrandbits(30)])
        usual = rng.choice([0, top, rng.randint(0, top)])
        limit = rng.choice([1, 20, 2**15])
        sets, fields = [], []
        for size in frame.set_sizes:
            numbers = [rng.randrange(-limit, limit) for _ in range(size - 1)]
            sets.append([256 - sum(numbers), *numbers])
            for z in map(zigzag, numbers):
                fields += [*gamma(z // 64 + 1), (z % 64, 6)]
        tokens, low = InventedTokens(rng), InventedBits(rng)
        read_levels(low, frame, layout.mask, sets, top, usual, tokens)
        start = self.number(W) + bytes([dropped]) + varint(top) + varint(usual)
        middle = bit_string(fields) + tokens.to_bytes() + bit_string(low.fields)
        return start + middle + self.each_unmasked(layout, dropped)

    def table(self, layout, W):
        n = self.rng.randint(1, layout.count)
        entries = self.part("table", unmasked_layout([n]), W)
        return varint(n) + entries + self.part("table", layout, W)

    def common(self, layout, W):
        mask, written = self.mask(layout)
        rest = replace(layout, mask=mask | layout.mask)
        return self.number(W) + written + self.part("common", rest, W)

    def lattice(self, layout, W):
        rng = self.rng
        form, corrected = rng.choice([0, 1, 2, 3] if W == 32 else [0, 1, 3]), rng.randrange(2)
        if form == 0:
            terms = self.number(W) + self.number(W)
        elif form == 1:
            terms = bytes([rng.randrange(W)])
        else:
            sizes = [1, 1, 0.5, 100, 0.0137, 1e-42, 1e35, sys.float_info.min, sys.float_info.max]
            offset = rng.choice([0.0, -0.0, 0.5, -273.15, 5e-324, -1e300])
            terms = term(rng.choice(sizes)) + term(offset) + term(rng.choice(sizes))
        parts = b"".join(self.part("lattice", layout, W) for _ in range(1 + corrected))
        return bytes([form + 128 * corrected]) + terms + parts

    def split(self, layout, W):
        shift = bytes([self.rng.choice([0, W - 1, self.rng.randrange(W)])])
        return shift + self.part("split", layout, W) + self.part("split", layout, W)

    def trend(self, layout, W):
        return self.number(W) + self.part("trend", layout, W)
