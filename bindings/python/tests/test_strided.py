"""Regions with steps."""

import itertools
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import linquant


def as_stream(values):
    """A bool array becomes a bitmask, whose tiles are runs and not blocks."""
    if values.dtype != bool:
        return linquant.encode(values, abs_error=0)
    raw = ["--dtype", "bitmask", "--shape", ",".join(map(str, values.shape)), "--abs-error", "0"]
    command = [sys.executable, "-m", "linquant", "encode", "-", "-", *raw]
    packed = np.packbits(values).tobytes()
    return subprocess.run(command, input=packed, capture_output=True, check=True).stdout


def tile_numbers(stream):
    """The tile of each element, as the format's page defines it."""
    info = linquant.info(stream)
    shape, sides = info["shape"], info["details"]["tile_shape"]
    if info["dtype"] == "bitmask":
        return np.arange(np.prod(shape)).reshape(shape) // sides[0]
    axes = [np.arange(length) // side for length, side in zip(shape, sides, strict=True)]
    return np.ravel_multi_index(np.ix_(*axes), [axis[-1] + 1 for axis in axes])


def damage_all_but(stream, kept, count):
    """Flips a bit in the check that ends each other tile's frame."""
    ends = struct.unpack_from(f"<{count}I", stream, len(stream) - 4 - 4 * count)
    damaged = bytearray(stream)
    for tile in set(range(count)) - set(kept):
        damaged[ends[tile] - 1] ^= 1
    return damaged


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((2_000_003,), "i2"), ((150, 20_001), "u1"), ((9, 70, 5000), "c8"), ((5, 3, 300_001), "?")],
    ids=str,
)
def test_it_gives_what_indexing_does_from_only_the_tiles_that_hold_it(shape, dtype):
    random = np.random.default_rng(4)
    values = random.integers(0, 2 if dtype == "?" else 200, shape).astype(dtype)
    stream = as_stream(values)
    tiles = tile_numbers(stream)
    count, passed_over = tiles.max() + 1, 0
    for _ in range(25):
        region = []
        for length in shape:
            step = int(length ** random.random()) * random.choice([-1, 1])
            start = random.integers(length)
            choices = [np.s_[::step], np.s_[start::step], np.s_[:: length - 1], start]
            region.append(choices[random.integers(4)])
        region = tuple(region)
        kept = np.unique(tiles[region])
        passed_over += len(kept) <= kept[-1] - kept[0]
        damaged = damage_all_but(stream, kept, count)
        expected = np.asarray(values[region])
        np.testing.assert_array_equal(linquant.decode(damaged, region), expected, strict=True)
        out = np.zeros(expected.shape, expected.dtype.newbyteorder(), order="F")
        assert linquant.decode(damaged, region, out) is out
        np.testing.assert_array_equal(out, expected)
    assert passed_over
    with pytest.raises(linquant.Error):
        linquant.decode(damage_all_but(stream, range(1, count), count), np.s_[::2])


def test_memory_is_that_of_the_result_and_a_few_tiles():
    row = np.arange(16384, dtype="f4")
    values = np.broadcast_to(row, (4096, 16384))
    stream = linquant.encode(values, abs_error=0)
    for steps in itertools.product([2000, -7], [5000, 9]):
        region = tuple(np.s_[::step] for step in steps)
        tracemalloc.start()
        result = linquant.decode(stream, region)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < result.nbytes + (5 << 20)
        np.testing.assert_array_equal(result, values[region], strict=True)


def test_a_wrong_out_is_refused():
    stream = linquant.encode(np.arange(6.0), bits=8)
    with pytest.raises(linquant.Error, match=r"shape \(3,\)"):
        linquant.decode(stream, np.s_[::2], np.zeros(6))
