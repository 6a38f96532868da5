"""docs/maps.md and docs/fitted.md are enough to decode the kinds from 4 up, and to refuse them."""

import functools
import json
import math
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from forging import Forger, int64_header, sealed, term, unsealed
from specified.codes import KINDS
from specified.fitted import ORDERS
from specified.stream import decode
from two_decoders import assert_all_decode_alike, by_the_component, by_the_pages, field, with_holes

import linquant

LOSSLESS = {"abs_error": 0}
LATER_KINDS = KINDS[4:]


def inputs():
    """Each array with its config."""
    rng = np.random.default_rng(0)
    fine = {"abs_error": 1e-3}
    for shape in [(40, 40), (4, 12, 20), (20, 24, 3), (40, 2, 24), (3, 60, 8), (2001,), (3, 500)]:
        yield f"waves {shape}", field(*shape).astype("f4"), fine
        yield f"waves with holes {shape}", with_holes(field(*shape)), {"abs_error": 0.02}
    yield "four axes", field(2, 3, 8, 20), fine
    yield "long enough for the widest gap between sharings", field(170, 200), {"abs_error": 0.01}
    yield "rain", np.maximum(field(40, 40, noise=0.1), 0), fine
    yield "spikes", field(40, 40) + 30 * (rng.random((40, 40)) < 0.005), fine
    yield "wide int32", (field(30, 40) * 2e9).astype("i4"), LOSSLESS
    yield "wide int64", (field(30, 40) * 1e15).astype("i8"), LOSSLESS

    for dtype in ("f4", "f8"):
        smooth = (280 + 30 * field(24, 32)).astype(dtype)
        uneven = rng.normal(0, 100, 20).astype(dtype)
        arrays = {
            "few values": rng.choice(uneven, (24, 32)),
            "zeros": np.where(field(24, 32) > 0, smooth, 0),
            "decimals": np.round(smooth.astype("f8"), 2).astype(dtype),
            "packed": (np.round(field(24, 32) * 3e3).astype(dtype) * 0.0137 + 271.3).astype(dtype),
            "narrower": (100 * field(24, 32)).astype("f2" if dtype == "f4" else "f4").astype(dtype),
            "weights": rng.normal(0, 0.02, (48, 64)).astype(dtype),
        }
        for name, array in arrays.items():
            yield f"{name} {dtype}", array, LOSSLESS
            yield f"{name} with holes {dtype}", with_holes(array), LOSSLESS
    yield "decimals on a grid", np.round(30 * field(32, 40), 1).astype("f4"), fine
    for dtype, step in (("i4", 1000), ("i8", 10**12)):
        multiples = (field(24, 32) * 3000).astype(dtype) * step + 7
        clock = np.arange(1000, dtype=dtype) * step + rng.integers(0, 50, 1000, dtype)
        for name, array in {"multiples": multiples, "clock": clock}.items():
            yield f"{name} {dtype}", array, LOSSLESS
            yield f"{name} with holes {dtype}", with_holes(array, -9), LOSSLESS | {"fill_value": -9}


def written():
    """Each stream, by name."""
    return {
        f"{name}, {packing}": linquant.encode(array, packing=packing, **config)
        for name, array, config in inputs()
        for packing in ("fast", "smallest")
    }


# What both the encoder and the forger must reach.
FEATURES = {
    *(f"{kind} {how}" for kind in LATER_KINDS for how in (32, 64, "masked")),
    *(f"order {order}" for order in ORDERS),
    *(f"token {token}" for token in range(16)),
    *(f"form {form} in 32" for form in range(4)),
    *(f"form {form} in 64" for form in (0, 1, 3)),
    *("signal", "later planes", "dropped bits of 32", "dropped bits of 64"),
    *("part of 32 in 32", "part of 32 in 64", "part of 64 in 64", "fitted in a map"),
}


def test_what_the_encoder_writes_decodes_alike():
    streams = written()
    assert not FEATURES - assert_all_decode_alike(streams)
    assert decode(streams["rain, smallest"])[0].packing == "smallest"


@functools.cache
def forged():
    shapes = [(1,), (7,), (50,), (5, 9), (4, 16), (2, 4, 17), (4, 16, 2), (5, 2, 16), (2, 16, 4)]
    return {f"seed {seed}": Forger(seed).stream(shapes[seed % len(shapes)]) for seed in range(450)}


@pytest.mark.release
def test_what_no_encoder_writes_decodes_alike():
    met = assert_all_decode_alike(forged())
    forms = {f"form {form} {how}" for form in range(4) for how in ("exact", "corrected")}
    nested = {f"{kind} in a map" for kind in LATER_KINDS if kind != "table"}
    sets = {f"{n} sets" for n in range(1, 5)}
    assert not (FEATURES | forms | nested | sets) - met


@pytest.mark.release
def test_altered_bodies_are_decoded_alike_or_refused_by_both():
    rng = np.random.default_rng(0)
    outcomes = Counter()
    for name, stream in forged().items():
        header, body = unsealed(stream)
        for _ in range(3):
            altered = bytearray(body)
            # The fields that have rules are mostly near the start.
            at = int(len(body) * rng.random() ** 3)
            altered[at] ^= 1 << int(rng.integers(8))
            stream = sealed(header, bytes(altered))
            outcome = by_the_pages(stream)
            assert outcome == by_the_component(stream), f"{name}, byte {at}: {stream.hex()}"
            outcomes[outcome if isinstance(outcome, str) else "decoded"] += 1
    assert min(outcomes[name] for name in ("decoded", "corrupt-stream", "unsupported")) >= 100


ZEROS = "01 00 00"  # A plain part of width 0.
ONE, SUBNORMAL, INFINITY = (term(x).hex() for x in (1, 1e-310, math.inf))


@pytest.mark.parametrize(
    ("body", "kept", "broken", "refusal"),
    [
        (f"05 {{}} {ZEROS} {ZEROS}", "01", "00", "corrupt-stream"),
        (f"05 {{}} {ZEROS} {ZEROS}", "08", "09", "corrupt-stream"),
        (f"07 01 {{}} {ZEROS}", "1f", "20", "corrupt-stream"),
        (f"18 {{}} {ZEROS} {ZEROS}", "3f", "40", "corrupt-stream"),
        (f"{{}} 02 {ONE} 00 {ONE} {ZEROS}", "07", "17", "corrupt-stream"),
        (f"07 {{}} {ONE} 00 {ONE} {ZEROS}", "03", "04", "unsupported"),
        (f"07 03 {{}} 00 {ONE} {ZEROS}", ONE, SUBNORMAL, "corrupt-stream"),
        (f"07 03 {ONE} {{}} {ONE} {ZEROS}", SUBNORMAL, INFINITY, "corrupt-stream"),
        (f"07 03 {ONE} 00 {{}} {ZEROS}", ONE, "00", "corrupt-stream"),
        (f"07 01 00 {{}} 00 {ZEROS}", "09", "07 01", "corrupt-stream"),
        ("{} 02 11 00 00", "19", "09", "corrupt-stream"),
        ("09 02 {} 00 00", "01", "21", "unsupported"),
        ("09 02 {} 00 00", "01", "00", "unsupported"),
        (f"09 {'ff' * 9} {{}} {ZEROS}", "01", "02", "corrupt-stream"),
        (f"{{}} {'00' * 64}", "00", "10", "unsupported"),
        (f"19 {{}} 11 00 3c {'00' * 60}", "02", "8200", "corrupt-stream"),
    ],
    ids=lambda text: text[:24],
)
def test_each_rule_has_its_edge_where_the_page_says(body, kept, broken, refusal):
    good, bad = (sealed(int64_header([8]), bytes.fromhex(body.format(x))) for x in (kept, broken))
    assert_all_decode_alike({"kept": good})
    assert by_the_pages(bad) == by_the_component(bad) == refusal


def examples():
    page = (Path(__file__).parents[2] / "docs/maps.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (\w+) \| `(\[.*\])` \| (`894c51.*) \|$", page, re.MULTILINE)
    assert rows
    return rows


@pytest.mark.parametrize(("dtype", "values", "digits"), examples(), ids=lambda text: text[:8])
def test_the_examples_decode_to_their_values(dtype, values, digits):
    stream, array = bytes.fromhex(digits.replace("`", "")), np.array(json.loads(values), dtype)
    np.testing.assert_array_equal(linquant.decode(stream), array, strict=True)
    assert decode(stream)[1].tobytes() == array.tobytes()
