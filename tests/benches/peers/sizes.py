"""Size at three error bounds."""

from statistics import geometric_mean

import numpy as np
import trials
from contenders import Contender
from report import Report

SHARES = (1e-2, 1e-3, 1e-4)
# The most bits at each share, for the twelve fields of docs/performance.md.
GOALS = {
    "linquant fast": (1.25, 2.53, 4.36),
    "linquant small": (0.57, 1.65, 3.35),
    "linquant smallest": (0.44, 1.43, 3.12),
}
GOALS_NOTE = "Mean bits per value. The goals are for the twelve fields of docs/performance.md."


def compare(report: Report, codecs: list[Contender], arrays: dict[str, np.ndarray]) -> dict:
    """Returns each codec's mean bits per value at 1e-3."""
    means: dict[float, dict[str, float]] = {share: {} for share in SHARES}
    for share in SHARES:
        rows = []
        for codec in codecs:
            results = [trials.within(codec, array, share) for array in arrays.values()]
            bits = [result.bits_per_value for result in results]
            means[share][codec.name] = mean = geometric_mean(bits)
            worst = max(result.error for result in results) / share
            rows.append([codec.name, *(f"{value:.3f}" for value in (*bits, mean, worst))])
        note = "Bits per value, whole stream. The last column is the worst error over the bound."
        report.table(f"Size at rel_error {share:g}", note, ["", *arrays, "mean", "error"], rows)
    rows = [[c.name, *(f"{means[share][c.name]:.3f}" for share in SHARES)] for c in codecs]
    note = "Bits per value, as the geometric mean over the arrays, by rel_error."
    report.table("Size", note, ["", *(f"{share:g}" for share in SHARES)], rows)
    goals = [
        (f"{codec.name} at {share:g}", means[share][codec.name], most)
        for codec in codecs
        if codec.name in GOALS
        for share, most in zip(SHARES, GOALS[codec.name], strict=True)
    ]
    report.ceilings("Goals for size", GOALS_NOTE, goals)
    return means[1e-3]
