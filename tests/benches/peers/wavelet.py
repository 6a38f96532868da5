"""`transform="wavelet"` against SZ3 and SPERR: size, the kind of error, speed, and region reads."""

from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import contenders
import numpy as np
import trials
from contenders import Contender, value_range
from report import Report
from sizes import SHARES
from speeds import Seconds, time_trials
from timing import best_seconds

import linquant

WAVELET, SMALLEST, SZ3, SPERR = "linquant wavelet", "linquant smallest", "SZ3", "SPERR"
# At each share, the most that the archive's fields may take of the better peer's size.
MOST_OF_THE_BETTER_PEER = dict(zip(SHARES, (0.82, 0.83, 0.73), strict=True))
MOST_IN_ANY_CASE, MOST_OF_SMALLEST = 1.10, 1.01
LEAST_SPEED = Seconds(encode=1.5, decode=2)
REGION_SIDE = 32


class Result(NamedTuple):
    trial: trials.Trial
    mean_error: float
    spectrum_error: float


# By the array's name and the share, and then by the codec's name.
Results = dict[tuple[str, float], dict[str, Result]]


def compare(
    report: Report, arrays: dict[str, np.ndarray], archive: dict[str, np.ndarray], rounds: int
) -> None:
    """The means and the speeds are those of `archive`, or of `arrays` if that is empty."""
    codecs = [Contender(WAVELET, _with_wavelet)]
    codecs += [each for each in contenders.ALL if each.name in (SMALLEST, SZ3, SPERR)]
    fields, averaged = arrays | archive, archive or arrays
    results: Results = {}
    for name, array in fields.items():
        spectrum = power_spectrum(array, np.isfinite(array))
        for share in SHARES:
            results[name, share] = {it.name: _result(it, array, share, spectrum) for it in codecs}
    _sizes(report, results)
    _errors(report, results, list(averaged))
    speed_goals = _speeds(report, results, averaged, rounds)
    _regions(report, results, *max(averaged.items(), key=lambda item: item[1].size), rounds)
    _size_goals(report, results, list(averaged))
    report.goals("Wavelet: goals for speed", speed_goals)


def power_spectrum(array: np.ndarray, finite: np.ndarray) -> np.ndarray:
    """The power along the last axis, in octaves of the wavenumber. A missing cell adds none."""
    anomaly = np.where(finite, array - array[finite].mean(dtype="f8"), 0)
    rows = anomaly.reshape(-1, array.shape[-1]) * np.hanning(array.shape[-1] + 2)[1:-1]
    power = (np.abs(np.fft.rfft(rows)) ** 2).sum(axis=0)
    return np.add.reduceat(power, [0, *2 ** np.arange((len(power) - 1).bit_length())])


def _with_wavelet(array: np.ndarray, share: float) -> list[contenders.Setup]:
    return [contenders.ours(array, rel_error=share, packing="smallest", transform="wavelet")]


def _result(codec: Contender, array: np.ndarray, share: float, spectrum: np.ndarray) -> Result:
    trial = trials.within(codec, array, share)
    decoded, finite = trial.decode().reshape(array.shape), np.isfinite(array)
    mean_error = np.abs(decoded[finite].astype("f8") - array[finite]).mean()
    has_power = spectrum > 0
    decibels = 10 * np.log10(power_spectrum(decoded, finite)[has_power] / spectrum[has_power])
    return Result(trial, mean_error / (share * value_range(array)), np.abs(decibels).mean())


def _over(case: dict[str, Result], *others: str) -> float:
    """The wavelet's size, over that of the smallest of some other codecs."""
    return case[WAVELET].trial.bits_per_value / min(case[it].trial.bits_per_value for it in others)


def _sizes(report: Report, results: Results) -> None:
    names = WAVELET, SMALLEST, SZ3, SPERR
    for share in SHARES:
        rows = [
            [name, *(f"{case[it].trial.bits_per_value:.3f}" for it in names),
             f"{_over(case, SZ3, SPERR):.2f}"]
            for (name, at), case in results.items() if at == share
        ]  # fmt: skip
        note = "Bits per value. The last column is the wavelet's size over the better peer's."
        report.table(f"Wavelet: size at rel_error {share:g}", note, ["", *names, "ratio"], rows)


def _errors(report: Report, results: Results, names: list[str]) -> None:
    notes = {
        "mean_error": "The mean absolute error, over the bound.",
        "spectrum_error": "The change of power along the last axis, in dB, over its octaves.",
    }
    for measure, note in notes.items():
        rows = [[codec] for codec in (WAVELET, SMALLEST, SZ3, SPERR)]
        for row in rows:
            for share in SHARES:
                found = [getattr(results[name, share][row[0]], measure) for name in names]
                row.append(f"{np.mean(found):.3g}")
        title, head = f"Wavelet: {measure.replace('_', ' ')}", [f"{it:g}" for it in SHARES]
        report.table(title, f"{note} The mean of {', '.join(names)}.", ["", *head], rows)


def _speeds(
    report: Report, results: Results, arrays: dict[str, np.ndarray], rounds: int
) -> list[tuple[str, float, float]]:
    rows, goals = [], []
    for share in SHARES:
        ratios = []
        for name, array in arrays.items():
            runs = {codec: results[name, share][codec].trial for codec in (WAVELET, SPERR)}
            # Each call is long, so few turns will do.
            seconds = time_trials(runs, -(-rounds // 4))
            ours, theirs = seconds[WAVELET], seconds[SPERR]
            ratios.append([other / own for own, other in zip(ours, theirs, strict=True)])
            times = (f"{1e9 * each / array.size:.1f}" for each in (*ours, *theirs))
            rows.append([f"{name} at {share:g}", *times, *(f"{it:.2f}" for it in ratios[-1])])
        means = map(geometric_mean, zip(*ratios, strict=True))
        goals += [
            (f"against SPERR at {share:g}: {what}", mean, least)
            for what, mean, least in zip(Seconds._fields, means, LEAST_SPEED, strict=True)
        ]
    head = [f"{who}{what}" for who in ("", "SPERR's ", "ratio to ") for what in Seconds._fields]
    note = "Nanoseconds per value, best run, one thread. The goals are for the geometric means."
    report.table("Wavelet: speed", note, ["", *head], rows)
    return goals


def _regions(report: Report, results: Results, name: str, array: np.ndarray, rounds: int) -> None:
    region = tuple(slice(n // 3, n // 3 + REGION_SIDE) for n in array.shape)
    rows = []
    for share in SHARES:
        for codec in (WAVELET, SMALLEST):
            whole = results[name, share][codec].trial
            part = partial(linquant.decode, whole.stream, region, threads=1)
            if part().tobytes() != whole.decode()[region].tobytes():
                raise SystemExit(f"{codec} read a region wrongly")
            seconds = best_seconds({"region": part, "whole": whole.decode}, rounds)
            times = (f"{1e3 * each:.2f}" for each in seconds.values())
            ratio = seconds["region"] / seconds["whole"]
            rows.append([f"{codec} at {share:g}", *times, f"{ratio:.2f}"])
    note = f"Milliseconds to read {REGION_SIDE} cells a side of {name}, and all of it. One thread."
    report.table("Wavelet: a small region", note, ["", "region", "whole", "ratio"], rows)


def _size_goals(report: Report, results: Results, averaged: list[str]) -> None:
    goals = [
        (
            f"the mean over the better peer at {share:g}",
            geometric_mean(_over(results[name, share], SZ3, SPERR) for name in averaged),
            most,
        )
        for share, most in MOST_OF_THE_BETTER_PEER.items()
    ]
    for label, others, most in (
        ("the better peer", (SZ3, SPERR), MOST_IN_ANY_CASE),
        ("smallest alone", (SMALLEST,), MOST_OF_SMALLEST),
    ):
        worst, (name, share) = max((_over(case, *others), key) for key, case in results.items())
        goals.append((f"the worst over {label}: {name} at {share:g}", worst, most))
    note = "Ratios of size. The goals are for the fields of docs/performance.md."
    report.ceilings("Wavelet: goals for size", note, goals)
