"""Awkward inputs should cost at most three times as much as an ordinary one."""

import re
from functools import partial

import fields
import numpy as np
import trials
from contenders import Contender, Setup, ours, value_range
from report import Report
from speeds import time_trials

MOST = 3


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


def demanding_cases(array: np.ndarray) -> dict[str, tuple[np.ndarray, dict]]:
    """Long codes, coarse floats, sentinels and tangled layouts, each with its own setting."""
    random, span = np.random.default_rng(2), value_range(array)
    fine = array + random.normal(0, 1e-4 * span, array.shape)
    largest = float(np.nanmax(np.abs(fine)))
    ticks = (np.nan_to_num(fine) * (3e17 / largest)).astype("i8")
    hours = np.stack([np.roll(array, hour, axis=-1) for hour in range(24)])
    sentinels = np.where(random.random(array.shape) < 0.1, np.float32(1e20), array)
    usual = {"abs_error": 1e-3 * span}
    return {
        "int64 at 40 bits": (ticks, {"bits": 40}),
        "int64 at 32 bits": (ticks, {"bits": 32}),
        "int64 at a bound of 1e6": (ticks, {"abs_error": 1e6}),
        "int32 at 20 bits": ((ticks // 10**9).astype("i4"), {"bits": 20}),
        "int32 at 28 bits": ((ticks // (15 * 10**7)).astype("i4"), {"bits": 28}),
        "float64 within some 20 floats": (fine, {"abs_error": 3.2e-15 * largest}),
        "float64 at 60 bits": (fine, {"bits": 60}),
        "float16 within a float": ((fine * (310 / largest)).astype("f2"), {"abs_error": 0.3}),
        "an undeclared 1e20, scattered": (sentinels, usual),
        "Fortran order, three axes": (np.asfortranarray(hours), usual),
        "Fortran order, 20 axes of 2": (np.asfortranarray(np.resize(array, (2,) * 20)), usual),
    }


def whole(array: np.ndarray, settings: dict) -> tuple[trials.Trial, int]:
    """A trial, and its number of values. A complex number counts as two."""
    setup = ours(array, **settings)
    if array.dtype.kind == "c":
        array = array.view(array.real.dtype)
        setup = Setup(setup.encode, lambda s, decode=setup.decode: decode(s).view(array.dtype))
    return trials.run(setup, array), array.size


def usual_settings(packing: str) -> dict:
    return {**({"bits": 16} if packing == "plain" else {"rel_error": 1e-3}), "packing": packing}


def demanding_trial(name: str, array: np.ndarray, settings: dict, packing: str) -> trials.Trial:
    trial = trials.run(ours(array, **settings, packing=packing), array)
    trials.check(f"linquant {packing}, {name},", trial, _allowed(array, settings))
    return trial


def compare(report: Report, codecs: list[Contender], array: np.ndarray, rounds: int, only: str):
    cases = {name: partial(whole, given) for name, given in awkward_arrays(array).items()}
    demanding = {name: it for name, it in demanding_cases(array).items() if re.search(only, name)}
    for packing in (codec.name.split()[1] for codec in codecs if codec.is_ours):
        settings = usual_settings(packing)
        runs = {"as it is": whole(array, settings)}
        runs |= {name: case(settings) for name, case in cases.items() if re.search(only, name)}
        for name, (trial, _) in runs.items():
            trials.check(f"linquant {packing}, {name},", trial, 1e-3)
        for bits in (5, 11, 13, 23):
            if re.search(only, name := f"bits={bits}"):
                trial, _ = runs[name] = whole(array, {"bits": bits, "packing": packing})
                trials.check(f"linquant {packing}, {name},", trial, trials.width_bound(array, bits))

        _table(report, f"Cliffs: {settings}", "value", runs, rounds)

        runs = {"as it is": (runs["as it is"][0], array.nbytes)}
        for name, (given, own) in demanding.items():
            runs[name] = demanding_trial(name, given, own, packing), given.nbytes
        _table(report, f"Demanding inputs: {packing}", "byte", runs, rounds)


def _allowed(array: np.ndarray, settings: dict) -> float:
    """As a share of the range. Errors are measured in float64, which rounds long integers."""
    rounding = np.spacing(float(np.abs(array).max())) if array.dtype == "i8" else 0
    if "bits" in settings:
        return trials.width_bound(array, settings["bits"]) + (1 + rounding) / value_range(array)
    return (settings["abs_error"] + rounding) / value_range(array)


def _table(report: Report, title: str, unit: str, runs: dict, rounds: int) -> None:
    """`runs` has each trial with its number of units."""
    seconds = time_trials({name: trial for name, (trial, _) in runs.items()}, rounds)
    usual = [time / runs["as it is"][1] for time in seconds["as it is"]]
    rows = []
    for name, (trial, count) in runs.items():
        times = [time / count for time in seconds[name]]
        costs = [time / base for time, base in zip(times, usual, strict=True)]
        figures = (*(1e9 * time for time in times), *costs, trial.bits_per_value)
        met = "yes" if max(costs) <= MOST else "NO"
        rows.append([name, *(f"{figure:.2f}" for figure in figures), met])
    note = f"Nanoseconds per {unit}, and as a multiple of the first row; the goal is {MOST}."
    head = ["", "encode ns", "decode ns", "encode", "decode", "bits", "met"]
    report.table(title, note, head, rows)
