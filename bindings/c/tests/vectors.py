"""Runs the conformance vectors through the C library. Usage: vectors.py PREFIX VECTORS"""

import ctypes
import hashlib
import json
import math
import re
import sys
from ctypes import byref, c_int, c_size_t, c_uint32, c_uint64
from pathlib import Path

prefix, vectors = map(Path, sys.argv[1:])
library = ctypes.CDLL(str(prefix / "lib" / "liblinquant.so"))
library.linquant_last_error.restype = ctypes.c_char_p
header = (prefix / "include" / "linquant.h").read_text()
CONSTANTS = {
    name.lower().replace("_", "-"): int(value)
    for name, value in re.findall(r"LINQUANT_(\w+) = (\d+),", header)
}


class Type(ctypes.Structure):
    _fields_ = (
        ("dtype", c_int),
        ("ndim", c_int),
        ("shape", c_uint64 * 32),
        ("width", c_uint32),
        ("swap_unit", c_uint32),
    )


class Failure(Exception):
    pass


def call(name, *arguments):
    if status := getattr(library, f"linquant_{name}")(None, *arguments):
        raise Failure(status, library.linquant_last_error())


def type_of(case):
    dtype, shape = case["dtype"], tuple(case["shape"])
    if isinstance(dtype, dict):
        return Type(CONSTANTS["opaque"], len(shape), shape, **dtype)
    return Type(CONSTANTS[dtype], len(shape), shape)


def room_for(dtype, shape):
    if isinstance(dtype, dict):
        bits = 8 * dtype["width"]
    else:
        bits = {"bool": 8, "bitmask": 1}.get(dtype) or int(re.search(r"\d+", dtype)[0])
    return ctypes.create_string_buffer((math.prod(shape) * bits + 7) // 8)


def bytes_of(written):
    if isinstance(written, str):
        return bytes.fromhex(written)
    table = [bytes.fromhex(entry) for entry in written["table"]]

    def entry(i):
        y, x = divmod(i, written["row"])
        return table[(x * y // 256 + x // 3 + y + i * i % 1000003 % written["noise"]) % len(table)]

    return b"".join(map(entry, range(written["count"])))


def sized(buffer):
    return buffer, c_size_t(len(buffer))


def encode(case):
    config, data, size = case["config"].encode(), bytes_of(case["input"]), c_size_t()
    call("max_encoded_size", config, byref(type_of(case)), byref(size))
    stream = ctypes.create_string_buffer(size.value)
    call("encode", config, byref(type_of(case)), *sized(data), None, *sized(stream), byref(size))
    return stream.raw[: size.value]


def decode(case, stream, region=None):
    config = None if case["codec"] == "linquant" else case["config"].encode()
    whole = type_of(case)
    if case["codec"] in ("linquant", "linear-quantize.rs"):
        found = Type()
        call("info", config, *sized(stream), byref(found), None, None, None)
        assert "decode_error" in case or bytes(found) == bytes(whole), "the type differs"
        whole = found
    if region is None:
        data = room_for(case["dtype"], whole.shape[: whole.ndim])
        call("decode", config, byref(whole), *sized(stream), *sized(data), None)
        return data.raw
    # A range that runs backwards has a count that wraps, as it would in C.
    indices = c_uint64 * len(region)
    start = indices(*(start for start, _ in region))
    count = indices(*(end - start for start, end in region))
    data = room_for(case["dtype"], list(map(min, count, case["shape"])))
    call("decode_region", config, byref(whole), *sized(stream), start, count, *sized(data), None)
    return data.raw


def expect(expected, error, step, *arguments):
    try:
        found = step(*arguments)
    except Failure as failure:
        if failure.args[0] != CONSTANTS.get(error):
            raise
        return None
    assert error is None, f"expected {error}"
    digest = {"length": len(found), "sha256": hashlib.sha256(found).hexdigest()}
    assert expected in (found.hex(), digest), f"{step.__name__} gave other bytes"
    return found


def run(case):
    if "input" in case:
        stream = expect(case.get("encoded"), case.get("encode_error"), encode, case)
        if stream is None:
            return
    else:
        stream = bytes_of(case["encoded"])
    expect(case.get("decoded"), case.get("decode_error"), decode, case, stream)
    for part in case.get("regions", ()):
        # C cannot give a region another number of axes than its array has.
        if len(part["region"]) == len(case["shape"]):
            expect(part.get("decoded"), part.get("error"), decode, case, stream, part["region"])


cases, failed = json.loads(vectors.read_text())["cases"], 0
for case in cases:
    try:
        run(case)
    except Exception as cause:
        failed += 1
        print(f"{case['name']}: {cause!r}")
print(f"{len(cases) - failed} vectors passed, {failed} failed")
sys.exit(1 if failed or not cases else 0)
