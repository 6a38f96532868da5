"""docs/format.md is enough to decode the frozen files, and to predict their values."""

import functools
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from specified.encoding import expected
from specified.notation import Damaged
from specified.stream import decode

ROOT = Path(__file__).parents[2]
FROZEN = ROOT / "tests/frozen/v1"
MANIFEST = json.loads((FROZEN / "manifest.json").read_text(encoding="utf-8"))

every_entry = pytest.mark.parametrize("entry", MANIFEST, ids=lambda entry: entry["file"])


@functools.cache
def decoded(name):
    return decode((FROZEN / name).read_bytes())


def test_the_manifest_lists_every_stream():
    files = {entry["file"] for entry in MANIFEST}
    assert files
    assert files == {path.name for path in FROZEN.glob("*.lq")}
    assert files >= {entry["input"] for entry in MANIFEST}


@every_entry
def test_a_frozen_file_decodes_as_listed(entry):
    header, numbers = decoded(entry["file"])
    assert header.dtype.name == entry["dtype"]
    assert header.shape == entry["shape"]
    assert hashlib.sha256(numbers.tobytes()).hexdigest() == entry["sha256"]


@every_entry
def test_the_encoding_rules_give_the_frozen_values(entry):
    source, original = decoded(entry["input"])
    header, numbers = expected(source.dtype, source.shape, original, entry["config"])
    frozen_header, frozen_numbers = decoded(entry["file"])
    assert header == frozen_header
    np.testing.assert_array_equal(numbers, frozen_numbers, strict=True)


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
    stream = bytearray((FROZEN / name).read_bytes())
    stream[offset] ^= 1
    with pytest.raises(Damaged, match=complaint):
        decode(bytes(stream))
