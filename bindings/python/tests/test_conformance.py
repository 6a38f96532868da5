"""The conformance vectors, through the public functions and classes."""

import hashlib
import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import linquant
from linquant.numcodecs import LinearQuantize, Linquant

VECTORS = Path(__file__).parents[3] / "host" / "conformance" / "vectors.json"
CODECS = {"linquant": Linquant, "linear-quantize.rs": LinearQuantize}


def input_bytes(spelled):
    if isinstance(spelled, str):
        return bytes.fromhex(spelled)
    i = np.arange(spelled["count"], dtype=np.int64)
    y, x = np.divmod(i, spelled["row"])
    table = np.array([list(bytes.fromhex(entry)) for entry in spelled["table"]], np.uint8)
    picks = x * y // 256 + x // 3 + y + i * i % 1000003 % spelled["noise"]
    return table[picks % len(table)].tobytes()


def numpy_dtype(name):
    return np.dtype({"bfloat16": ml_dtypes.bfloat16, "bitmask": bool}.get(name, name))


def is_expressible(case):
    """Python has no call that takes JSON text, bitmasks or a wrong number of bytes."""
    if case["codec"] not in CODECS or not isinstance(case["dtype"], str):
        return False
    try:
        config = json.loads(case["config"])
    except ValueError:
        return False
    if "input" not in case:
        return isinstance(config, dict)
    length = np.prod(case["shape"], dtype=object) * numpy_dtype(case["dtype"]).itemsize
    return (
        isinstance(config, dict)
        and case["dtype"] != "bitmask"
        and len(input_bytes(case["input"])) == length
    )


CASES = [case for case in json.loads(VECTORS.read_text())["cases"] if is_expressible(case)]


def assert_bytes(actual, expected):
    if isinstance(expected, str):
        assert actual.hex() == expected
    else:
        assert {"length": len(actual), "sha256": hashlib.sha256(actual).hexdigest()} == expected


def outcome(call, *arguments):
    try:
        return call(*arguments), None
    except linquant.Error as error:
        return None, error.kind


def stored_bytes(array, dtype):
    return (np.packbits(array) if dtype == "bitmask" else array).tobytes()


def test_the_vectors_cover_both_codecs_and_every_dtype():
    assert {case["codec"] for case in CASES} == CODECS.keys()
    assert len({case["dtype"] for case in CASES} - {"bitmask"}) == 15


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_vector(case):
    def codec():
        return CODECS[case["codec"]].from_config(json.loads(case["config"]))

    def encode(values):
        settings = codec().get_config()
        # The numcodecs class takes these for the bytes of other values, and refuses a transform.
        is_flat = (values.dtype, values.ndim) == (np.uint8, 1)
        if case["codec"] == "linquant" and (is_flat or "transform" in settings):
            return linquant.encode(values, **{k: v for k, v in settings.items() if k != "id"})
        return bytes(codec().encode(values))

    if "input" in case:
        values = np.frombuffer(input_bytes(case["input"]), numpy_dtype(case["dtype"]))
        stream, error = outcome(encode, values.reshape(case["shape"]))
        assert error == case.get("encode_error")
        if error:
            return
        assert_bytes(stream, case["encoded"])
    else:
        stream = bytes.fromhex(case["encoded"])

    is_default = case["codec"] == "linquant"
    decoded, error = outcome(lambda: (linquant if is_default else codec()).decode(stream))
    assert error == case.get("decode_error")
    if error:
        return
    assert (decoded.dtype, decoded.shape) == (numpy_dtype(case["dtype"]), tuple(case["shape"]))
    assert_bytes(stored_bytes(decoded, case["dtype"]), case["decoded"])

    # Slices are clipped to the array, as in NumPy, so no region of them is an error.
    for part in case.get("regions", []) if is_default else []:
        if "decoded" in part:
            region = linquant.decode(stream, tuple(slice(*span) for span in part["region"]))
            assert_bytes(stored_bytes(region, case["dtype"]), part["decoded"])
