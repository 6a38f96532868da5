"""The page's "Streams": the header, the tiles and the checks."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from .body import decode_body
from .dtypes import DTYPES, Dtype
from .notation import Reader, TooNew, ceil_div, check, hash64, known, require


@dataclass
class Header:
    dtype: Dtype
    shape: list
    tile_shape: list
    share: float | None = None
    bound: float | None = None
    bits: int | None = None
    packing: str = ""
    fills: bytes = b""
    pointwise: float | None = None
    low: float | None = None
    high: float | None = None
    keep_extremes: bool = False
    transform: str | None = None

    @property
    def version(self):
        """The lowest that holds these settings."""
        if self.transform:
            return 3
        return 2 if self.keep_extremes or {self.pointwise, self.low, self.high} != {None} else 1

    @property
    def capacity(self):
        """The most numbers that a tile has."""
        return 262144 if self.transform else 65536

    @property
    def layout(self):
        """The shape of the array's numbers. The last axis holds the parts of an element."""
        if self.dtype.name == "bitmask":
            return [ceil_div(math.prod(self.shape), 8), 1]
        return [*self.shape, self.dtype.parts]

    def tiles(self):
        """Each tile's slices of `layout`, in order."""
        lengths, sides = self.layout[:-1], self.tile_shape
        if 0 in lengths:
            return []
        if not sides:
            return [(...,)]
        if self.dtype.name == "bitmask":
            require(len(sides) == 1 and sides[0] % 8 == 0, "a run is a multiple of 8")
            sides = [sides[0] // 8]
        require(len(sides) == len(lengths), "a tile shape has one side for each axis")
        cuts = []
        for side, length in zip(sides, lengths, strict=True):
            require(1 <= side <= length, "a side is from 1 to its axis's length")
            cuts.append([slice(start, start + side) for start in range(0, length, side)])
        return list(itertools.product(*cuts))


def read_float(reader):
    x = reader.f64()
    require(math.isfinite(x) and math.copysign(1, x) > 0, "floats are finite, with a clear sign")
    return x


def read_flag(reader):
    flag = reader.bits(8)
    require(flag <= 1, "a flag is 0 or 1")
    return flag == 1


def read_limit(reader, dtype):
    if not read_flag(reader):
        return None
    bits = reader.varint()
    require(dtype.kind != "bool", "bool and bitmask have no limits")
    require(bits < 2**dtype.width and dtype.is_finite(bits), "a limit is a finite number")
    require(dtype.kind != "float" or bits != dtype.sign, "a limit is not -0")
    return dtype.value(bits)


def read_transform(reader, header):
    transform = known(["wavelet"], reader.varint(), "transform")
    dtype, shape = header.dtype, header.shape
    require(dtype.kind == "float" and dtype.parts == 1, "a transform is for real floats")
    require(sum(n > 1 for n in shape) >= 2 and 0 not in shape, "a transform needs two axes")
    error = header.bound if header.share is None else header.share
    require(error and header.pointwise is None, "a transform needs mode 0 or 1, and an error")
    return transform


def read_header(reader):
    require(reader.take(3) == b"\x89LQ", "not a linquant stream")
    if (version := reader.bits(8)) not in (1, 2, 3):
        raise TooNew(f"version {version}")
    header = Header(known(DTYPES, reader.varint(), "dtype"), reader.varints(), reader.varints())
    require(len(header.shape) <= 32, "at most 32 axes")
    mode = known(["abs_error", "rel_error", "bits", "pointwise_error"], reader.varint(), "mode")
    if mode == "rel_error":
        header.share = read_float(reader)
    if mode == "pointwise_error":
        header.pointwise = read_float(reader)
        require(header.pointwise < 1, "P is below 1")
    if mode == "bits":
        header.bits = reader.bits(8)
        require(1 <= header.bits <= 64, "N is from 1 to 64")
    else:
        header.bound = read_float(reader)
    header.packing = known(["plain", "fast", "small", "smallest"], reader.varint(), "packing")
    header.fills = reader.take(reader.varint())
    fills, spare = divmod(len(header.fills), header.dtype.parts * header.dtype.width // 8)
    require(fills <= 4 and spare == 0, "up to four whole fills")
    if version >= 2:
        low, high = read_limit(reader, header.dtype), read_limit(reader, header.dtype)
        require(None in (low, high) or low <= high, "the limits are in order")
        header.low, header.high, header.keep_extremes = low, high, read_flag(reader)
    if version == 3:
        header.transform = read_transform(reader, header)
    require(version == header.version, "a stream has the lowest version that holds it")
    return header


def read_body(reader, length, seed, t):
    body, tile_check = reader.take(length), reader.take(4)
    require(tile_check == check(hash64(body, seed + t)), "wrong tile check")
    return body, tile_check


def read_bodies(reader, header, tiles):
    """Verifies every check, the index and the seal. `reader` is at the end of the header."""
    seed = hash64(reader.data[: reader.offset], 0)
    require(tiles > 1 or not header.tile_shape, "a tile shape for at most one tile")
    raw_bytes = math.prod(header.layout) * header.dtype.width // 8
    if tiles == 1:
        require(reader.left - 4 <= raw_bytes + 1, "a body is too long")
        return [read_body(reader, reader.left - 4, seed, 0)[0]]
    require(reader.take(4) == check(seed), "wrong header check")
    if tiles == 0:
        return []
    bodies, ends, h = [], [], seed
    for t in range(tiles):
        length = reader.bits(32)
        require(length <= 8 * header.capacity + 1, "a body is too long")
        body, tile_check = read_body(reader, length, seed, t)
        bodies.append(body)
        ends.append(reader.offset)
        h = hash64(tile_check, h)
    require([reader.bits(32 if raw_bytes < 2**31 else 64) for _ in ends] == ends, "wrong index")
    require(reader.take(4) == check(h), "wrong seal")
    return bodies


def decode(stream, met=None):
    """The header, and the bits of the numbers in the shape `header.layout`."""
    reader = Reader(stream)
    header = read_header(reader)
    tiles = header.tiles()
    bodies = read_bodies(reader, header, len(tiles))
    require(reader.left == 0, "nothing follows a stream")
    numbers = np.zeros(header.layout, header.dtype.storage)
    for tile, body in zip(tiles, bodies, strict=True):
        block = numbers[tile]
        require(block.size <= header.capacity, "a tile has too many numbers")
        block[...] = decode_body(body, header, block.shape, met).reshape(block.shape)
    return header, numbers
