"""docs/wavelet.md is enough to decode format version 3, and to refuse it."""

import itertools
import math
from collections import Counter

import ml_dtypes
import numpy as np
import pytest
from forging import Forger, framed, sealed, unsealed, varint
from forging_wavelets import FLOAT64, FLOATS, extremes, header, mode, wavelet_body
from specified.dtypes import DTYPES
from specified.layout import unmasked_layout
from specified.wavelet import planes_rows_columns
from two_decoders import assert_all_decode_alike, by_the_component, by_the_pages, field, with_holes

import linquant

DAMAGED, TOO_NEW = "corrupt-stream", "unsupported"


def turbulence(*shape, slope=1.7):
    """Detail at every scale, which suits the wavelet. Its deviation is 1."""
    noise = np.fft.fftn(np.random.default_rng(shape).normal(size=shape))
    squares = sum(f**2 for f in np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij"))
    values = np.fft.ifftn(noise / (squares + 1e-3) ** slope).real
    return (values - values.mean()) / values.std()


def features_of(array, **config):
    stream = linquant.encode(array, transform="wavelet", **config)
    return assert_all_decode_alike({str(config): stream})


@pytest.mark.parametrize("dtype", ["f2", ml_dtypes.bfloat16, "f4", "f8"], ids=str)
@pytest.mark.parametrize("packing", ["fast", "smallest"])
def test_each_dtype_decodes_alike(dtype, packing):
    met = features_of(turbulence(61, 67).astype(dtype), abs_error=0.1, packing=packing)
    assert met >= {"wavelet", "known place in coefficients", "known place in corrections"}


@pytest.mark.parametrize("shape", [(64, 64), (9, 401), (397, 8), (1, 33, 1, 65)], ids=str)
def test_planes_of_any_shape_decode_alike(shape):
    assert "wavelet" in features_of(turbulence(*shape), rel_error=0.01)


@pytest.mark.parametrize("shape", [(2, 31, 37), (7, 23, 29), (3, 5, 17, 19)], ids=str)
def test_splits_across_planes_decode_alike(shape):
    met = features_of(turbulence(*shape), abs_error=0.05)
    assert met & {f"{n} splits" for n in range(1, 5)}


def test_fine_bounds_decode_alike():
    met = features_of(turbulence(61, 67), abs_error=1e-3, packing="plain")
    assert met >= {"low bits in coefficients", "escape in coefficients"}


@pytest.mark.parametrize(
    ("hole", "config"), [(np.nan, {}), (-9999, {}), (7, {"fill_value": 7})], ids=str
)
def test_exceptions_decode_alike(hole, config):
    array = with_holes(turbulence(3, 41, 43).astype("f4"), hole)
    assert "wavelet masked" in features_of(array, abs_error=0.05, **config)


@pytest.mark.parametrize("limits", [{"valid_range": [-1, 1.5]}, {"keep_extremes": True}], ids=str)
def test_limits_decode_alike(limits):
    met = features_of(turbulence(59, 71).clip(-1, 1.5), abs_error=0.05, **limits)
    assert met >= {"held at min", "held at max"}


def test_tiles_with_and_without_the_wavelet_decode_alike():
    met = features_of(turbulence(67, 64), abs_error=0.05, tile_shape=[32, 64], packing="fast")
    assert "wavelet" in met
    assert met & {"plain", "fast"}


def test_a_tile_in_pieces_decodes_alike():
    terraces = with_holes(np.indices((263, 257)).sum(axis=0) // 90 * 1e6 + 0.5)
    assert features_of(terraces, abs_error=0.01, keep_extremes=True) >= {"pieces"}


@pytest.mark.release
@pytest.mark.parametrize("shape", [(512, 512), (601, 523), (37, 89, 97), (9, 20011)], ids=str)
@pytest.mark.parametrize("bound", [0.05, 1e-3])
def test_the_largest_tiles_decode_alike(shape, bound):
    array = (turbulence(*shape) + field(*shape, noise=0)).astype("f4")
    assert "wavelet" in features_of(array, abs_error=bound, packing="plain")


SHAPES = [(2, 37), (41, 2), (9, 11), (16, 16), (3, 5, 7), (9, 2, 3), (17, 4, 4), (2, 3, 6, 10)]
LEAST_SHAPES = [(1,), (2,), (29,), (2, 2), (2, 3), (3, 2), (2, 2, 2), (5, 1, 3), (23, 1)]


def as_a_tile(body, shape, **settings):
    """Only one of several tiles may have a single axis, or be longer than its numbers."""
    return framed(header((2, *shape, 2), sides=(1, *shape, 1), **settings), [body] * 4)


def forged(seeds):
    shapes = SHAPES + LEAST_SHAPES
    for seed in seeds:
        shape, dtype = shapes[seed % len(shapes)], FLOATS[seed % 4]
        bound, body = wavelet_body(Forger(seed), shape, dtype)
        yield seed, as_a_tile(body, shape, bound=bound, dtype=dtype)


@pytest.mark.parametrize(
    "seeds", [range(204), pytest.param(range(204, 1000), marks=pytest.mark.release)], ids=str
)
def test_random_bits_are_decoded_alike_or_refused_by_both(seeds):
    met, outcomes = set(), Counter()
    for seed, stream in forged(seeds):
        outcome = by_the_pages(stream, found := set())
        assert outcome == by_the_component(stream), f"seed {seed}: {stream.hex()}"
        outcomes[outcome if isinstance(outcome, str) else "decoded"] += 1
        met |= set() if isinstance(outcome, str) else found
    assert outcomes["decoded"] > len(seeds) / 3
    assert outcomes[DAMAGED] > len(seeds) / 20
    assert met >= {
        *(f"{n} splits" for n in range(6)),
        *(
            f"{feature} in {model}"
            for feature in ("escape", "longest escape", "known place", "unused band")
            for model in ("coefficients", "corrections")
        ),
        *("wavelet masked", "low bits in coefficients", "held at min", "held at max"),
    }


@pytest.mark.release
def test_altered_bodies_are_decoded_alike_or_refused_by_both():
    array = with_holes(turbulence(3, 17, 19).astype("f4"))
    stream = linquant.encode(array, abs_error=0.05, transform="wavelet")
    assert "wavelet masked" in assert_all_decode_alike({"unaltered": stream})
    start, body = unsealed(stream)
    outcomes = Counter()
    for at, bit in [*((0, bit) for bit in range(8)), *((at, at % 8) for at in range(len(body)))]:
        stream = sealed(start, body[:at] + bytes([body[at] ^ 1 << bit]) + body[at + 1 :])
        outcome = by_the_pages(stream)
        assert outcome == by_the_component(stream), f"byte {at}, bit {bit}"
        outcomes[outcome if isinstance(outcome, str) else "decoded"] += 1
    assert set(outcomes) == {"decoded", DAMAGED, TOO_NEW}


def wavelet(shape=(4, 8), flags=10, ends=(0.0, 9.0), rest=b"\xff" * 8, **settings):
    """Bits that start with ones leave every band unused."""
    dtype = settings.get("dtype", FLOAT64)
    body = bytes([flags]) + extremes(*ends, dtype) + b"\x40" + rest
    return sealed(header(shape, **settings), body)


ZEROS = b"\1\0\0"  # A plain body of width 0.


def pieces(sides, bodies, shape=(4, 8), flags=11, after=b""):
    body = b"".join([*map(varint, sides), *(varint(len(body)) + body for body in bodies)])
    return sealed(header(shape), bytes([flags]) + body + after)


def plain(shape=(4, 8), **settings):
    return sealed(header(shape, **settings), ZEROS)


WHOLE = (1, 4, 8)
# For each rule: a stream that just keeps it, one that just breaks it, and the refusal.
RULES = {
    "transform": (plain(), plain(transform=1), TOO_NEW),
    "floats": (plain(), plain(dtype=DTYPES[5]), DAMAGED),
    "real floats": (plain(), plain(dtype=DTYPES[14]), DAMAGED),
    "two axes": (plain((2, 1, 2)), plain((1, 4, 1)), DAMAGED),
    "a bound": (plain(bound=5e-324), plain(bound=0), DAMAGED),
    "a share": (plain(mode_bytes=mode(1, 0.1, 0)), plain(mode_bytes=mode(1, 0, 1)), DAMAGED),
    "not pointwise": (plain(), plain(mode_bytes=mode(3, 0.1, 1)), DAMAGED),
    "not bits": (plain(), plain(mode_bytes=b"\2\x40"), DAMAGED),
    "largest plain tile": (plain((256, 256)), plain((256, 257)), DAMAGED),
    "largest tile": (wavelet((512, 512)), wavelet((512, 513)), DAMAGED),
    "kind": (wavelet(), wavelet(flags=12), TOO_NEW),
    "wavelet's flags": (wavelet(), wavelet(flags=26), TOO_NEW),
    "wavelet's bound": (
        wavelet(mode_bytes=mode(1, 0.1, 1), ends=(1.0, 1.0)),
        wavelet(mode_bytes=mode(1, 0.1, 0), ends=(1.0, 1.0)),
        DAMAGED,
    ),
    "order": (wavelet(ends=(-0.0, 0.0)), wavelet(ends=(0.0, -0.0)), DAMAGED),
    "span": (wavelet(ends=(0, 2**20)), wavelet(ends=(0, math.nextafter(2**20, 2**21))), DAMAGED),
    "finite span": (
        wavelet(ends=(-8e307, 8e307), bound=1e308),
        wavelet(ends=(-9e307, 9e307), bound=1e308),
        DAMAGED,
    ),
    "splits": (wavelet((4, 2, 2), rest=b"\2\2"), wavelet((4, 2, 2), rest=b"\2\3"), DAMAGED),
    "every split": (wavelet((4, 2, 2), rest=b"\0\0"), wavelet((4, 2, 2), rest=b"\0"), DAMAGED),
    "bytes left": (wavelet(), wavelet(rest=b"\xff" * 9), DAMAGED),
    "pieces' width": (pieces(WHOLE, [ZEROS]), pieces(WHOLE, [ZEROS], flags=27), TOO_NEW),
    "pieces' exceptions": (pieces(WHOLE, [ZEROS]), pieces(WHOLE, [ZEROS], flags=43), TOO_NEW),
    "least side": (pieces((1, 1, 8), [ZEROS] * 4), pieces((1, 0, 8), [ZEROS] * 4), DAMAGED),
    "greatest side": (pieces(WHOLE, [ZEROS]), pieces((1, 5, 8), [ZEROS]), DAMAGED),
    "largest piece": (
        pieces((1, 256, 256), [ZEROS] * 2, (256, 257)),
        pieces((1, 256, 257), [ZEROS], (256, 257)),
        DAMAGED,
    ),
    "every piece": (pieces((1, 3, 5), [ZEROS] * 4), pieces((1, 3, 5), [ZEROS] * 3), DAMAGED),
    "last piece": (pieces(WHOLE, [ZEROS]), pieces(WHOLE, [ZEROS], after=b"\0"), DAMAGED),
    "empty piece": (pieces(WHOLE, [ZEROS]), pieces(WHOLE, [b""]), DAMAGED),
    "wavelet in a piece": (
        pieces(WHOLE, [ZEROS]),
        pieces(WHOLE, [unsealed(wavelet())[1]]),
        TOO_NEW,
    ),
    "pieces in a piece": (
        pieces(WHOLE, [ZEROS]),
        pieces(WHOLE, [b"\x0b\1\4\x08\3" + ZEROS]),
        TOO_NEW,
    ),
}


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_has_its_edge_where_the_page_says(rule):
    kept, broken, refusal = RULES[rule]
    assert_all_decode_alike({"kept": kept})
    assert by_the_pages(broken) == by_the_component(broken) == refusal


def test_pieces_of_any_shape_and_kind_decode_alike():
    for seed, shape in enumerate(SHAPES * 4):
        forger, lengths, bodies = Forger(seed), planes_rows_columns(shape), []
        sides = [forger.rng.randint((n + 2) // 3, n) for n in lengths]
        cuts = [
            [min(s, n - at) for at in range(0, n, s)] for s, n in zip(sides, lengths, strict=True)
        ]
        for block in itertools.product(*cuts):
            bodies.append(forger.part("table", unmasked_layout(block), 32))
        body = unsealed(pieces(sides, bodies, shape))[1]
        stream = as_a_tile(body, shape)
        assert "pieces" in assert_all_decode_alike({seed: stream})
