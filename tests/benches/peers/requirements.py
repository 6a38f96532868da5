"""A pointwise bound against bit rounding, and what limits and tile shapes cost."""

import sys
from statistics import geometric_mean
from typing import Any

import numpy as np
import trials
from contenders import Setup, bit_round, ours, value_range
from numcodecs import Blosc
from report import Report
from speeds import Seconds, time_trials

SHARE = 0.01
# The fewest mantissa bits that keep that share.
KEPT_BITS = 6
PREFERRED = "vorticity3d"
# The most that a setting may take, as a multiple of the time of `abs_error` alone.
MOST = 1.5

Arrays = dict[str, np.ndarray]


def _pointwise(name: str, setup: Setup, array: np.ndarray) -> trials.Trial:
    trial, finite = trials.run(setup, array), np.isfinite(array)
    original, decoded = array[finite].astype("f8"), trial.decode().reshape(array.shape)[finite]
    if (np.abs(decoded - original) > SHARE * np.abs(original)).any():
        fault = f"{name} broke its bound of {SHARE:g} of each value"
        if name.startswith("linquant"):
            raise SystemExit(fault)
        print(fault, file=sys.stderr)
    return trial


def _limits(array: np.ndarray) -> dict[str, dict[str, Any]]:
    finite = array[np.isfinite(array)]
    return {
        "valid_range": {"valid_range": (finite.min(), finite.max())},
        "keep_extremes": {"keep_extremes": True},
    }


def _setups(array: np.ndarray) -> dict[str, list[Setup]]:
    setups = {}
    for packing in ("fast", "small", "smallest"):
        name, settings = f"linquant {packing}", {"pointwise_error": SHARE, "packing": packing}
        setups[name] = [ours(array, **settings)]
        for limit, more in _limits(array).items():
            setups[f"{name}, {limit}"] = [ours(array, **settings, **more)]
    shuffles = (Blosc.SHUFFLE, Blosc.BITSHUFFLE)
    setups[f"BitRound({KEPT_BITS}), Blosc zstd"] = [
        bit_round(array, KEPT_BITS, "zstd", s) for s in shuffles
    ]
    return setups


def _sizes(report: Report, arrays: Arrays) -> None:
    bits: dict[str, list[float]] = {}
    for array in arrays.values():
        for name, setups in _setups(array).items():
            least = min(_pointwise(name, setup, array).bits_per_value for setup in setups)
            bits.setdefault(name, []).append(least)
    rows = [
        [name, *(f"{value:.3f}" for value in (*each, geometric_mean(each)))]
        for name, each in bits.items()
    ]
    note = "Bits per value, whole stream. Blosc gets the better of its two shuffles for each array."
    report.table(f"Size at pointwise_error {SHARE:g}", note, ["", *arrays, "mean"], rows)


def _speed(report: Report, name: str, array: np.ndarray, rounds: int) -> None:
    own, rival = "linquant fast", f"BitRound({KEPT_BITS}), Blosc lz4"
    setups = {
        own: ours(array, pointwise_error=SHARE),
        rival: bit_round(array, KEPT_BITS, "lz4", Blosc.SHUFFLE),
    }
    runs = {key: _pointwise(key, setup, array) for key, setup in setups.items()}
    seconds = time_trials(runs, rounds)
    rows = [
        [
            key,
            *(f"{array.nbytes / 1e6 / t:,.0f}" for t in seconds[key]),
            f"{run.bits_per_value:.3f}",
        ]
        for key, run in runs.items()
    ]
    note = f"MB/s of {name}, best run, one thread."
    report.table(
        f"Speed at pointwise_error {SHARE:g}", note, ["", "encode", "decode", "bits"], rows
    )
    ways = zip(Seconds._fields, seconds[rival], seconds[own], (2, 1), strict=True)
    goals = [(f"{own} against {rival}: {way}", slow / t, goal) for way, slow, t, goal in ways]
    report.goals("Against bit rounding", goals)


def _prices(report: Report, name: str, array: np.ndarray, rounds: int) -> None:
    bound = {"abs_error": 1e-3 * value_range(array)}
    squares = (*[1] * (array.ndim - 2), 256, 256)[-array.ndim :]
    cases = {
        "abs_error alone": bound,
        f"pointwise_error {SHARE:g}": {"pointwise_error": SHARE},
        "pointwise_error and abs_error": {"pointwise_error": SHARE, **bound},
        **{limit: bound | more for limit, more in _limits(array).items()},
        f"tile_shape {squares}": {**bound, "tile_shape": squares},
    }
    for packing in ("fast", "small"):
        runs = {}
        for key, settings in cases.items():
            runs[key] = trials.run(ours(array, **settings, packing=packing), array)
            if "pointwise_error" not in settings:
                trials.check(f"linquant {packing}, {key},", runs[key], 1e-3)
        seconds, rows = time_trials(runs, rounds), []
        for key, run in runs.items():
            costs = np.divide(seconds[key], seconds["abs_error alone"])
            figures = (f"{figure:.2f}" for figure in (*costs, run.bits_per_value))
            rows.append([key, *figures, "yes" if costs.max() <= MOST else "NO"])
        note = f"Time on {name}, over that of abs_error at 0.1% of the range; the goal is {MOST}."
        head = ["", "encode", "decode", "bits", "met"]
        report.table(f"The price of each setting: {packing}", note, head, rows)


def compare(report: Report, arrays: Arrays, largest: str, rounds: int) -> None:
    name = PREFERRED if PREFERRED in arrays else largest
    _sizes(report, arrays)
    _speed(report, name, arrays[name], rounds)
    _prices(report, name, arrays[name], rounds)
