"""The goals for speed, in one table."""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import chunks
import cliffs
import contenders
import numpy as np
import speeds
import trials
from contenders import Setup, value_range
from report import Report

import linquant

RIVALS = ("omfiles, one chunk", "FixedScaleOffset", "SZ3")
PACKINGS = ("plain", "fast", "small", "smallest")
THREADED_BYTES = 64 << 20
TWO_THREADS = (1.8, 1.7)
SHRINK = 5
# There are some 130 awkward trials.
MOST_CLIFF_ROUNDS = 3


def row(name: str, figures: list[float], goals: tuple, at_most: bool = False) -> list[str]:
    pairs = zip(figures, goals, strict=True)
    met = ["yes" if (it <= goal if at_most else it >= goal) else "NO" for it, goal in pairs]
    wanted = f"at most {goals[0]:g}" if at_most else " / ".join(f"{goal:g}" for goal in goals)
    return [name, " / ".join(f"{it:.2f}" for it in figures), wanted, " / ".join(met)]


def _in_chunks(array: np.ndarray, rounds: int) -> list[list[str]]:
    ratios = chunks.measure(array, rounds).against_whole
    return [
        row(f"64×64 chunks over the whole array, {packing}", pair, (chunks.MOST,) * 2, True)
        for packing, pair in ratios.items()
    ]


def _over_rivals(array: np.ndarray, rounds: int) -> list[list[str]]:
    codecs = [codec for codec in contenders.ALL if codec.is_ours or codec.name in RIVALS]
    runs = speeds.prepare(codecs, array)
    seconds = speeds.time_trials(runs, rounds)
    rows = []
    for ours, rival, setting, least in speeds.GOALS:
        if rival in RIVALS:
            pairs = zip(seconds[rival, setting], seconds[ours, setting], strict=True)
            name = f"{ours}, at {runs[ours, setting].bits_per_value:.3f} bits, over {rival}"
            rows.append(row(name, [theirs / own for theirs, own in pairs], least[:2]))
    return rows


def _slowest_inputs(array: np.ndarray, rounds: int) -> list[list[str]]:
    """A narrow dtype has more values in a byte, and so its own row."""
    awkward, demanding = cliffs.awkward_arrays(array), cliffs.demanding_cases(array)
    wide, narrow = {}, {}
    for packing in PACKINGS:
        settings = cliffs.usual_settings(packing)
        cases = {"as it is": array, **awkward}
        runs = {name: cliffs.whole(given, settings)[0] for name, given in cases.items()}
        for name, trial in runs.items():
            trials.check(f"linquant {packing}, {name},", trial, 1e-3)
        for name, (given, own) in demanding.items():
            cases[name], runs[name] = given, cliffs.demanding_trial(name, given, own, packing)
        seconds = speeds.time_trials(runs, min(rounds, MOST_CLIFF_ROUNDS))
        for name, given in cases.items():
            pairs = zip(("encode", "decode"), seconds[name], seconds["as it is"], strict=True)
            for way, own, usual in pairs:
                costs = wide if given.itemsize >= array.itemsize else narrow
                costs[f"{name}, {packing}, {way}"] = own / given.nbytes / (usual / array.nbytes)
    return [
        row(f"{title}, per byte: {max(costs, key=costs.get)}", [max(costs.values())],
            (cliffs.MOST,), True)
        for title, costs in (("The slowest input", wide), ("The slowest narrower dtype", narrow))
    ]  # fmt: skip


def _two_threads(array: np.ndarray, rounds: int) -> list[list[str]]:
    copies = -(-THREADED_BYTES // array.nbytes)
    large = np.concatenate([np.roll(array, shift, axis=-1) for shift in range(copies)])
    rows = []
    for packing in PACKINGS[:3]:
        mode = {"bits": 16} if packing == "plain" else {"abs_error": 1e-3 * value_range(array)}
        encode = partial(linquant.encode, large, **mode, packing=packing)
        runs = {}
        for count in (1, 2):
            setup = Setup(partial(encode, threads=count), partial(linquant.decode, threads=count))
            runs[count] = trials.run(setup, large)
        trials.check(f"linquant {packing}, on two threads,", runs[2], 1e-3 * (1 + 1e-9))
        seconds = speeds.time_trials(runs, rounds)
        gains = [one / two for one, two in zip(seconds[1], seconds[2], strict=True)]
        rows.append(row(f"Two threads over one, on 64 MiB, {packing}", gains, TWO_THREADS))
    return rows


def _shrink(array: np.ndarray, _rounds: int) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(plane := Path(folder, "plane.npy"), array.reshape(-1, array.shape[-1]))
        script = Path(__file__).parents[1] / "datasets.py"
        ratio = float(subprocess.check_output([sys.executable, script, "--ratio", plane]))
    return [row("shrink of 1 GiB over xarray's to_zarr", [ratio], (SHRINK,))]


GROUPS = {
    "chunks": _in_chunks,
    "rivals": _over_rivals,
    "inputs": _slowest_inputs,
    "threads": _two_threads,
    "shrink": _shrink,
}


def compare(report: Report, array: np.ndarray, rounds: int, only: str) -> None:
    chosen = [measure for name, measure in GROUPS.items() if re.search(only, name)]
    rows = [line for measure in chosen for line in measure(array, rounds)]
    note = "Ratios, encode / decode: of time where the goal is a ceiling, and otherwise of speed."
    report.table("Goals", note, ["", "measured", "goal", "met"], rows)
