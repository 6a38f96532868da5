"""docs/format.md is enough to decode what linquant writes, and to predict its values."""

import functools
import hashlib
import json
import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from specified import sentinels
from specified.dtypes import DTYPES
from specified.encoding import expected
from specified.notation import Damaged
from specified.stream import Header, decode

import linquant
from linquant._sandbox import sandbox

ROOT = Path(__file__).parents[2]
FROZEN = ROOT / "tests/frozen"
MANIFEST = [
    entry | {key: f"{path.parent.name}/{entry[key]}" for key in ("file", "input")}
    for path in sorted(FROZEN.glob("v*/manifest.json"))
    for entry in json.loads(path.read_text(encoding="utf-8"))
]

VECTORS = [
    case
    for case in json.loads((ROOT / "host/conformance/vectors.json").read_bytes())["cases"]
    if re.search(
        "pointwise_error|valid_range|keep_extremes|tile_shape|sentinel|zero fill|transform",
        case["name"] + case["config"],
    )
    and "input" in case
    and "decoded" in case
]

every_entry = pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])


@functools.cache
def decoded(name):
    return decode((FROZEN / name).read_bytes())


def test_the_manifest_lists_every_stream():
    files = {entry["file"] for entry in MANIFEST}
    assert files
    assert files == {f"{path.parent.name}/{path.name}" for path in FROZEN.glob("v*/*.lq")}
    assert files >= {entry["input"] for entry in MANIFEST}


@every_entry
def test_a_frozen_file_decodes_as_listed(entry):
    header, numbers = decoded(entry["file"])
    assert header.dtype.name == entry["dtype"]
    assert header.shape == entry["shape"]
    assert hashlib.sha256(numbers.tobytes()).hexdigest() == entry["sha256"]


@pytest.mark.parametrize(
    "entry",
    [entry for entry in MANIFEST if entry["file"].startswith(("v1/", "v2/"))],
    ids=lambda entry: entry["file"],
)
@pytest.mark.release
def test_the_earlier_encoding_rules_give_the_frozen_values(entry):
    source, original = decoded(entry["input"])
    header, numbers = expected(
        source.dtype, source.shape, original, entry["config"], before_1_2=True
    )
    frozen_header, frozen_numbers = decoded(entry["file"])
    assert header == frozen_header
    np.testing.assert_array_equal(numbers, frozen_numbers, strict=True)


def vector_input(given):
    if isinstance(given, str):
        return bytes.fromhex(given)
    table = [bytes.fromhex(entry) for entry in given["table"]]
    i = np.arange(given["count"], dtype=np.int64)
    y, x = np.divmod(i, given["row"])
    entries = x * y // 256 + x // 3 + y + i * i % 1000003 % given["noise"]
    return b"".join(table[entry] for entry in entries % len(table))


def as_array(dtype, numbers):
    return numbers.view(ml_dtypes.bfloat16 if dtype.name == "bfloat16" else dtype.name)[..., 0]


def specified_values(dtype, shape, numbers, config):
    """The pages do not fix a transform's values, so those are decoded from linquant's stream."""
    if config.get("transform") and dtype.kind == "float":
        settings = {name: value for name, value in config.items() if name != "id"}
        return decode(linquant.encode(as_array(dtype, numbers), **settings))[1]
    return expected(dtype, shape, numbers, config)[1]


def test_the_pages_give_the_values_of_the_vectors_with_later_settings():
    assert VECTORS
    for case in VECTORS:
        dtype = next(dtype for dtype in DTYPES if dtype.name == case["dtype"])
        layout = Header(dtype, case["shape"], []).layout
        numbers = np.frombuffer(vector_input(case["input"]), dtype.storage).reshape(layout)
        values = specified_values(
            dtype, case["shape"], numbers, json.loads(case["config"])
        ).tobytes()
        if isinstance(case["decoded"], str):
            assert values.hex() == case["decoded"], case["name"]
        else:
            assert hashlib.sha256(values).hexdigest() == case["decoded"]["sha256"], case["name"]


def test_the_examples_decode_to_their_values():
    page = (ROOT / "docs/format.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`\{.*) \|$", page, re.MULTILINE)
    assert rows
    for row in rows:
        config, dtype, shape, values, stream = row.replace("`", "").split(" | ")
        header, numbers = decode(bytes.fromhex(stream))
        assert (header.dtype.name, header.shape) == (dtype, json.loads(shape))
        assert [header.dtype.value(x) for x in numbers.ravel().tolist()] == json.loads(values)
        assert expected(header.dtype, header.shape, numbers, json.loads(config))[0] == header


@pytest.mark.parametrize(
    ("name", "offset", "complaint"),
    [
        ("empty.bits.lq", -1, "header check"),
        ("no-axes.input.lq", -1, "tile check"),
        # Two tiles, so the stream ends with a tile check, two offsets and the seal.
        ("tiles-of-rows.bits.lq", -13, "tile check"),
        ("tiles-of-rows.bits.lq", -5, "index"),
        ("tiles-of-rows.bits.lq", -1, "seal"),
    ],
)
def test_each_check_is_verified(name, offset, complaint):
    stream = bytearray((FROZEN / "v1" / name).read_bytes())
    stream[offset] ^= 1
    with pytest.raises(Damaged, match=complaint):
        decode(bytes(stream))


PACKINGS = ["plain", "fast", "small"]
# NumPy has no bitmask, so that is left to the conformance vectors.
every_dtype = pytest.mark.parametrize(
    "dtype", [dtype for dtype in DTYPES if dtype.name != "bitmask"], ids=lambda dtype: dtype.name
)
# They lie on both sides of where the working precision changes and the grid gives way.
SHARES = [0, 5e-324, 1e-14, 1.4e-14, 1e-9, 1e-7, 2e-7, 8e-5, 1e-4, 2**-10, 0.01, 0.3, 1 - 2**-53]


def all_sizes(dtype):
    """Numbers from every part of the dtype's range, with its ends, zeros, NaN and infinity."""
    rng = np.random.default_rng(dtype.width)
    if dtype.kind == "bool":
        return rng.integers(0, 2, (8, 12, 1), dtype.storage)
    numbers = rng.integers(0, 2**dtype.width, 96, dtype.storage)
    numbers[:48] >>= rng.integers(0, dtype.width, 48, dtype.storage)
    if dtype.kind != "uint":
        numbers[:16] = numbers[:16] | dtype.sign if dtype.kind == "float" else -numbers[:16]
    ends = [0, 1, dtype.sign, dtype.sign + 1, dtype.least, dtype.greatest, dtype.greatest - 1]
    ends += [2**dtype.F - 1, 2**dtype.F, dtype.infinity, 2**dtype.width - 1]
    numbers[-len(ends) :] = ends
    return numbers.reshape(8, -1, dtype.parts)


def wave(dtype):
    """Smooth numbers, which no encoder stores raw. Some tiles are far from zero; some cross it."""
    values = 20 + 100 * np.sin(np.arange(96) / 16)
    values[[40, 41, 70]] = 0, -0.0, 7
    if dtype.kind != "float":
        values = values > 0 if dtype.kind == "bool" else values + 90 * (dtype.kind == "uint")
        values = values.astype(int)
    numbers = np.array([dtype.bits(value) for value in values.tolist()], dtype.storage)
    return numbers.reshape(8, -1, dtype.parts)


def assert_as_specified(dtype, numbers, packings, **config):
    """The page's encoding, the page's decoder and linquant's decoder agree on linquant's stream."""
    array = as_array(dtype, numbers)
    header, values = expected(dtype, list(array.shape), numbers, config)
    for header.packing in packings:
        stream = linquant.encode(array, packing=header.packing, **config)
        found_header, found = decode(stream)
        assert found_header == header, config
        np.testing.assert_array_equal(found, values, str(config), strict=True)
        assert linquant.decode(stream).tobytes() == values.tobytes(), config


def in_runs(numbers):
    """Repeats each element, so that even codes as wide as the numbers beat a raw body."""
    return numbers.repeat(4, axis=1)


@every_dtype
def test_the_geometric_grid_is_as_specified(dtype):
    for share in SHARES:
        assert_as_specified(dtype, wave(dtype), PACKINGS, pointwise_error=share)
        assert_as_specified(dtype, in_runs(all_sizes(dtype)), ["small"], pointwise_error=share)


@every_dtype
@pytest.mark.parametrize(
    "mode",
    [
        {"abs_error": 2.6},
        {"abs_error": 700},
        {"rel_error": 0.02},
        {"bits": 5},
        {"pointwise_error": 0.6},
        {"abs_error": 2.6, "keep_extremes": True},
    ],
    ids=str,
)
@pytest.mark.release
def test_sentinels_and_zeros_are_as_specified(dtype, mode):
    rng = np.random.default_rng(dtype.width)
    numbers = np.concatenate([wave(dtype)] * 6)
    # Each row is a tile, with a few sentinels and their neighbours; the last holds nothing else.
    listed = np.array(sorted(sentinels.listed(dtype)) or [0], dtype.storage)
    for row in numbers.reshape(48, -1):
        row[:3] = rng.choice(listed, 3) ^ (rng.random(3) < 0.1)
    numbers[-1] = rng.choice(listed, numbers[-1].shape)
    zero = False if dtype.kind == "bool" else [[0, 0]] if dtype.parts == 2 else 0
    for settings in (
        {},
        {"tile_shape": [1, 12]},
        {"tile_shape": [1, 12], "fill_value": zero},
        {"tile_shape": [1, 12], "valid_range": [-1000, None]},
        {"tile_shape": [1, 12], "valid_range": [-1000, 1e21]},
    ):
        assert_as_specified(dtype, numbers, ["fast"], **mode, **settings)


@every_dtype
def test_the_sentinels_are_those_of_the_page(dtype):
    found = [int.from_bytes(number, "little") for number in sandbox().sentinels(dtype.name)]
    assert found == sorted(sentinels.listed(dtype), key=dtype.value)


@every_dtype
def test_the_inner_grid_is_as_specified(dtype):
    least, greatest = dtype.value(1), float(dtype.value(dtype.greatest))
    for share in (1e-7, 0.01, 0.9):
        for bound in (least / 2, 5 * least, 0.3, 2, greatest / 300, greatest / 2):
            for numbers in (wave(dtype), all_sizes(dtype)):
                assert_as_specified(
                    dtype, numbers, ["fast"], pointwise_error=share, abs_error=bound
                )


@every_dtype
@pytest.mark.parametrize(
    "mode",
    [
        {"abs_error": 0},
        {"abs_error": 2.6},
        {"rel_error": 0.02},
        {"bits": 5},
        {"pointwise_error": 0.13},
        {"pointwise_error": 0.07, "abs_error": 1.5},
    ],
    ids=str,
)
def test_limits_and_tile_shapes_are_as_specified(dtype, mode):
    smooth = wave(dtype)
    # Limits that the array holds, because those take another code.
    held = sorted(dtype.value(bits) for bits in smooth.ravel().tolist())
    fill = True if dtype.kind == "bool" else [[100, 0]] if dtype.parts == 2 else [0, 100]
    together = {"valid_range": [-50.3, 110.3], "keep_extremes": True, "tile_shape": [3, 100]}
    assert_as_specified(dtype, smooth, PACKINGS, **mode, **together, fill_value=fill)
    for settings in (
        {"valid_range": [held[10], held[-10]]},
        {"valid_range": [held[55], None]},
        {"valid_range": [None, -0.0]},
        {"keep_extremes": True, "tile_shape": [2, 12]},
        {"tile_shape": [100, 5]},
        {"valid_range": [None, None], "keep_extremes": False, "tile_shape": [8, 100]},
    ):
        assert_as_specified(dtype, smooth, ["plain"], **mode, **settings)
    for settings in (
        {"valid_range": [-1e300, 1e300]},
        {"valid_range": [1e-42, 2**53 + 3]},
        {"keep_extremes": True},
    ):
        assert_as_specified(dtype, all_sizes(dtype), ["fast"], **mode, **settings)
