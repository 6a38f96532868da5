"""Data that was rounded before it reached a codec, or that has few distinct values."""

from typing import NamedTuple

import numpy as np

# An array that no one has rounded yet. Without it, the one with the most distinct values serves.
PREFERRED = "tas_eur11"


class Input(NamedTuple):
    array: np.ndarray
    abs_error: float = 0


def derive(arrays: dict[str, np.ndarray]) -> dict[str, Input]:
    """One input of each kind, made from the largest, the finest and the sparsest of the arrays."""
    random = np.random.default_rng(0)
    largest = _filled(max(arrays.values(), key=np.size))
    finest = max(arrays.values(), key=lambda array: np.unique(array).size)
    fine = _filled(arrays.get(PREFERRED, finest))
    sparse = _filled(max(arrays.values(), key=lambda array: np.mean(array == 0)))

    grib_step = 2 ** np.ceil(np.log2(np.ptp(largest) / 4095))
    grib = _to_steps(largest, grib_step, largest.min()).astype("f4")
    decimals = 2 - int(np.floor(np.log10(np.ptp(fine))))
    mantissa, exponent = np.frexp(fine)
    seconds = 1_600_000_000 + random.integers(9, 12, largest.size // 2).cumsum()
    return {
        "12-bit GRIB, as float32": Input(grib),
        "the same, within 1/30 of its step": Input(grib, grib_step / 30),
        "the same, as float64": Input(grib.astype("f8")),
        "unpacked int16, as float64": Input(_to_steps(fine, np.ptp(fine) / 65534, fine.mean())),
        "one decimal": Input(np.round(fine * 10.0 ** (decimals - 1), 1)),
        "12 bits of mantissa": Input(np.ldexp(_to_steps(mantissa, 2**-13), exponent).astype("f4")),
        "a sparse field, in hundredths": Input(np.round(sparse, 2).astype("f4")),
        "a mask of 0.0 and 1.0": Input((fine > np.median(fine)).astype("f4")),
        "four distinct floats": Input(random.choice(np.float32([-1, 0.3, 42, 5e8]), fine.shape)),
        "whole seconds, in nanoseconds": Input(seconds * 10**9),
    }


def _filled(array: np.ndarray) -> np.ndarray:
    finite = np.isfinite(array)
    return np.where(finite, array, array[finite].mean()).astype("f8")


def _to_steps(array: np.ndarray, step: float, offset: float = 0) -> np.ndarray:
    return np.rint((array - offset) / step) * step + offset
