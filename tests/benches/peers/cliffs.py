"""Awkward inputs should cost at most three times as much per value as an ordinary one."""

import re
from functools import partial

import fields
import numpy as np
import trials
from contenders import Contender, Setup, ours, value_range
from report import Report
from speeds import time_trials

import linquant

MOST = 3
CHUNKS = "64×64 chunks"


def awkward_arrays(array: np.ndarray) -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    flat = np.nan_to_num(array.ravel(), nan=np.nanmean(array), posinf=0, neginf=0)
    unit = ((flat - flat.min()) / value_range(flat)).astype("f8").reshape(array.shape)
    return {
        "float64": array.astype("f8"),
        "float16": (unit * 100).astype("f2"),
        "complex64": (unit + 1j * unit[::-1]).astype("c8"),
        "uint8": (unit * 255).astype("u1"),
        "int16": (unit * 30_000).astype("i2"),
        "int32": (unit * 1e9).astype("i4"),
        "int64": (unit * 1e18).astype("i8"),
        "30% NaN, as land": np.where(fields.land(array.shape, 0.3), np.nan, array),
        "30% NaN, scattered": np.where(random.random(array.shape) < 0.3, np.nan, array),
        "noise": random.normal(size=array.shape).astype(array.dtype),
        "a constant": np.full_like(array, 273.15),
        "odd row length": np.ascontiguousarray(array[..., : (array.shape[-1] - 2) | 1]),
        "last axis of 3": flat[: flat.size // 3 * 3].reshape(-1, 3),
        "last axis of 10": flat[: flat.size // 10 * 10].reshape(-1, 10),
        "one axis": flat,
        "Fortran order": np.asfortranarray(array),
    }


def in_chunks(array: np.ndarray, settings: dict) -> tuple[trials.Trial, int]:
    """One call for each chunk, through the codec that Zarr would call."""
    plane = np.resize(array, (array.size // 4096, 64, 64))
    if array.ndim > 1 and min(array.size // array.shape[-1], array.shape[-1]) >= 64:
        rows = array.reshape(-1, array.shape[-1])
        down, across = (length // 64 for length in rows.shape)
        cut = rows[: 64 * down, : 64 * across].reshape(down, 64, across, 64)
        plane = np.ascontiguousarray(cut.swapaxes(1, 2)).reshape(-1, 64, 64)
    codec, chunks = linquant.numcodecs.Linquant(**settings), list(plane)
    encode = partial(_each, codec.encode, chunks)
    checked = Setup(encode, lambda s: np.array(_each(codec.decode, s)), lambda s: sum(map(len, s)))
    trial = trials.run(checked, plane)
    return trial._replace(setup=Setup(encode, partial(_each, codec.decode))), plane.size


def _each(call, items: list) -> list:
    return [call(item) for item in items]


def whole(array: np.ndarray, settings: dict) -> tuple[trials.Trial, int]:
    """A trial, and its number of values. A complex number counts as two."""
    setup = ours(array, **settings)
    if array.dtype.kind == "c":
        array = array.view(array.real.dtype)
        setup = Setup(setup.encode, lambda s, decode=setup.decode: decode(s).view(array.dtype))
    return trials.run(setup, array), array.size


def compare(report: Report, codecs: list[Contender], array: np.ndarray, rounds: int, only: str):
    cases = {name: partial(whole, given) for name, given in awkward_arrays(array).items()}
    if array.size >= 4096:
        cases[CHUNKS] = partial(in_chunks, array)
    for packing in (codec.name.split()[1] for codec in codecs if codec.is_ours):
        mode = {"bits": 16} if packing == "plain" else {"rel_error": 1e-3}
        settings = {**mode, "packing": packing}
        runs = {"as it is": whole(array, settings)}
        runs |= {name: case(settings) for name, case in cases.items() if re.search(only, name)}
        for name, (trial, _) in runs.items():
            trials.check(f"linquant {packing}, {name},", trial, 1e-3)
        for bits in (5, 11, 13, 23):
            if re.search(only, name := f"bits={bits}"):
                trial, _ = runs[name] = whole(array, {"bits": bits, "packing": packing})
                trials.check(f"linquant {packing}, {name},", trial, trials.width_bound(array, bits))

        seconds = time_trials({name: trial for name, (trial, _) in runs.items()}, rounds)
        rows = []
        for name, (trial, count) in runs.items():
            times = [time / count for time in seconds[name]]
            usual = [time / array.size for time in seconds["as it is"]]
            costs = [time / base for time, base in zip(times, usual, strict=True)]
            figures = (*(1e9 * time for time in times), *costs, trial.bits_per_value)
            met = "yes" if max(costs) <= MOST else "NO"
            rows.append([name, *(f"{figure:.2f}" for figure in figures), met])
        note = f"Nanoseconds per value, and as a multiple of the first row; the goal is {MOST}."
        head = ["", "encode ns", "decode ns", "encode", "decode", "bits", "met"]
        report.table(f"Cliffs: {packing}, {mode}", note, head, rows)
