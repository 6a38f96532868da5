"""Size against lossless pcodec: on the arrays, on rounded data, and on a network's weights."""

from statistics import geometric_mean

import ml_dtypes
import numpy as np
import rounded
import trials
from contenders import Setup, lossless_pcodec, ours, value_range
from report import Report
from sizes import GOALS_NOTE

# Each packing's most bits, for the twelve fields of docs/performance.md.
GOALS = {"fast": 10.8, "small": 9.4, "smallest": 9.1}

Bits = dict[str, float]


def exact_bits(setup: Setup, array: np.ndarray) -> float:
    stream = setup.encode()
    if setup.decode(stream).tobytes() != array.tobytes():
        raise SystemExit("a lossless codec changed a value")
    return 8 * setup.size(stream) / array.size


def _bits(array: np.ndarray, abs_error: float = 0) -> Bits:
    bits = {}
    for packing in GOALS:
        setup = ours(array, abs_error=abs_error, packing=packing)
        if abs_error:
            trial = trials.run(setup, array)
            trials.check(f"linquant {packing}", trial, abs_error / value_range(array))
            bits[packing] = trial.bits_per_value
        else:
            bits[packing] = exact_bits(setup, array)
    # pcodec has no bfloat16, and takes any 16 bits as a float16.
    given = array.view("f2") if array.dtype == ml_dtypes.bfloat16 else array
    return bits | {"pcodec": exact_bits(lossless_pcodec(given), given)}


def _table(report: Report, title: str, sizes: dict[str, Bits]) -> Bits:
    """Returns each codec's mean."""
    codecs = [*GOALS, "pcodec"]
    mean = {codec: geometric_mean(bits[codec] for bits in sizes.values()) for codec in codecs}
    rows = [
        [name, *(f"{bits[codec]:.3f}" for codec in codecs)]
        for name, bits in (*sizes.items(), ("geometric mean", mean))
    ]
    report.table(title, "Bits per value, whole stream.", ["", *codecs], rows)
    return mean


def compare(report: Report, arrays: dict[str, np.ndarray]) -> None:
    mean = _table(report, "Lossless", {name: _bits(array) for name, array in arrays.items()})
    goals = [(f"linquant {packing}", mean[packing], most) for packing, most in GOALS.items()]
    report.ceilings("Goals for lossless size", GOALS_NOTE, goals)

    sizes = {name: _bits(*given) for name, given in rounded.derive(arrays).items()}
    mean = _table(report, "Rounded data", sizes)
    goals = [("small over pcodec: the mean", mean["small"] / mean["pcodec"], 1)]
    goals += [(f"small over pcodec: {n}", b["small"] / b["pcodec"], 1.05) for n, b in sizes.items()]
    goals += [(f"fast less small: {n}", b["fast"] - b["small"], 1.5) for n, b in sizes.items()]
    report.ceilings("Goals for rounded data", "Ratios of size, then bits per value.", goals)

    weights = np.random.default_rng(0).normal(0, 0.02, (512, 1024))
    single, brain = (_bits(weights.astype(dtype)) for dtype in ("f4", ml_dtypes.bfloat16))
    _table(report, "Normally distributed weights", {"float32": single, "bfloat16": brain})
    goals = [
        ("small over pcodec: float32", single["small"] / single["pcodec"], 1.02),
        ("small: bfloat16", brain["small"], 11.2),
    ]
    report.ceilings("Goals for weights", "A ratio of size, then bits per value.", goals)
