"""Speed on one array, and linquant's goals against its nearest rivals."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import trials
from contenders import Contender
from report import Report
from timing import best_seconds

BOUNDED, FIXED = "rel_error 0.001", "16 bits"

# Ours, the rival, the setting, and the least ratios: to encode, to decode, and of size.
GOALS = [
    ("linquant plain", "ecCodes simple", FIXED, (4, 4, None)),
    ("linquant plain", "FixedScaleOffset", FIXED, (1.2, 1.7, None)),
    ("linquant fast", "omfiles, one chunk", BOUNDED, (4, 1.6, 1)),
    ("linquant fast", "omfiles, 64×64", BOUNDED, (3, 1.5, 1)),
    ("linquant small", "SZ3", BOUNDED, (2.5, 2.2, 1)),
    ("linquant smallest", "SZ3", BOUNDED, (1, 0.7, 1)),
    ("linquant smallest", "SPERR", BOUNDED, (5, 5, 1)),
]


class Seconds(NamedTuple):
    encode: float
    decode: float


def time_trials(runs: dict[Hashable, trials.Trial], rounds: int) -> dict[Hashable, Seconds]:
    calls = {(key, "encode"): trial.setup.encode for key, trial in runs.items()}
    calls |= {(key, "decode"): trial.decode for key, trial in runs.items()}
    best = best_seconds(calls, rounds)
    return {key: Seconds(best[key, "encode"], best[key, "decode"]) for key in runs}


def prepare(codecs: list[Contender], array: np.ndarray) -> dict[Hashable, trials.Trial]:
    """A checked trial for each codec's name and setting."""
    runs = {(codec.name, BOUNDED): trials.within(codec, array, 1e-3) for codec in codecs}
    for codec in codecs:
        if codec.at_width:
            (given, mask_bytes), *_ = trials.inputs(codec, array)
            runs[codec.name, FIXED] = trial = trials.run(
                codec.at_width(given, 16), array, mask_bytes
            )
            trials.check(codec.name, trial, trials.width_bound(array, 16, codec.is_ours))
    return runs


def compare(report: Report, codecs: list[Contender], array: np.ndarray, rounds: int) -> dict:
    """Returns each codec's MB/s to encode and to decode, at 1e-3."""
    runs = prepare(codecs, array)
    seconds = time_trials(runs, rounds)
    rates = {key: [array.nbytes / 1e6 / time for time in seconds[key]] for key in runs}

    for setting in (BOUNDED, FIXED):
        rows = [
            [key[0], *(f"{rate:,.0f}" for rate in rates[key]), f"{run.bits_per_value:.3f}",
             f"{run.error:.2e}"]
            for key, run in runs.items() if key[1] == setting
        ]  # fmt: skip
        note = "MB/s of array data, best run, one thread. The error is a share of the range."
        report.table(f"Speed at {setting}", note, ["", "encode", "decode", "bits", "error"], rows)

    goals = []
    for ours, rival, setting, least in GOALS:
        if (ours, setting) in runs and (rival, setting) in runs:
            costs = [
                (*seconds[name, setting], runs[name, setting].bits_per_value)
                for name in (rival, ours)
            ]
            for what, theirs, own, goal in zip(
                ("encode", "decode", "size"), *costs, least, strict=True
            ):
                if goal:
                    goals.append((f"{ours} against {rival}: {what}", theirs / own, goal))
    report.goals("Against the nearest rivals", goals)
    return {name: rate for (name, setting), rate in rates.items() if setting == BOUNDED}
