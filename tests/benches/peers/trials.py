"""Runs a codec on an array, and measures its size and its error."""

import sys
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

import numcodecs
import numpy as np
from contenders import Contender, Setup, value_range
from scipy import ndimage

# Most peers round after they quantise, which takes them a hair over the bound.
PEERS_ALLOWANCE = 1.01
SMOOTHING_PASSES = 30


class Trial(NamedTuple):
    setup: Setup
    stream: Any
    bits_per_value: float
    error: float
    """The largest error, as a share of the range."""

    def decode(self) -> np.ndarray:
        return self.setup.decode(self.stream)


def run(setup: Setup, array: np.ndarray, mask_bytes: int = 0) -> Trial:
    stream = setup.encode()
    decoded = setup.decode(stream).reshape(array.shape)
    finite = np.isfinite(array)
    if not mask_bytes and not np.array_equal(decoded[~finite], array[~finite], equal_nan=True):
        raise SystemExit("a codec lost a missing value")
    error = np.abs(decoded[finite].astype("f8") - array[finite]).max() / (value_range(array) or 1)
    bits_per_value = 8 * (setup.size(stream) + mask_bytes) / array.size
    return Trial(setup, stream, bits_per_value, float(np.nan_to_num(error, nan=np.inf)))


def inputs(codec: Contender, array: np.ndarray) -> Iterable[tuple[np.ndarray, int]]:
    """What to give a codec, with the size of the mask that goes beside it.

    Most peers hold no NaN. They get each of four fills that widen no range, and a packed mask.
    """
    finite = np.isfinite(array)
    if codec.is_ours or finite.all():
        return [(array, 0)]
    mask = np.packbits(finite)
    mask_bytes = min(len(numcodecs.Zstd(level=19).encode(mask)), len(zlib.compress(mask, 9)))
    level = np.where(finite, array, array[finite].mean())
    last_finite = np.maximum.accumulate(np.where(finite.ravel(), np.arange(array.size), 0))
    nearest = ndimage.distance_transform_edt(~finite, return_distances=False, return_indices=True)
    smooth = spread = array[tuple(nearest)]
    for _ in range(SMOOTHING_PASSES):
        smooth = np.where(finite, array, ndimage.uniform_filter(smooth, 3))
    fills = level, level.ravel()[last_finite].reshape(array.shape), spread, smooth
    return [(filled, mask_bytes) for filled in fills]


def within(codec: Contender, array: np.ndarray, share: float) -> Trial:
    """The smallest of a codec's setups that keeps the bound; if none does, the closest."""
    trials = [
        run(setup, array, mask_bytes)
        for given, mask_bytes in inputs(codec, array)
        for setup in codec.within(given, share)
    ]
    allowed = share if codec.is_ours else share * PEERS_ALLOWANCE
    best = min(trials, key=lambda trial: (max(trial.error, allowed), trial.bits_per_value))
    check(codec.name, best, allowed)
    return best


def width_bound(array: np.ndarray, bits: int, is_ours: bool = True) -> float:
    """Half a step and some rounding. Peers get a whole step: GRIB rounds its own up."""
    rounding = 0.0
    if array.dtype.kind == "f":
        rounding = 4 * float(np.spacing(np.abs(array[np.isfinite(array)]).max()))
    return (0.5 if is_ours else 1) / (2**bits - 1) + rounding / (value_range(array) or 1)


def check(name: str, trial: Trial, allowed: float) -> None:
    """A broken bound stops the run if it is linquant's, and is reported if it is a peer's."""
    if trial.error > allowed:
        fault = f"{name} broke its bound: {trial.error:.4g} of the range, not {allowed:.4g}"
        if name.startswith("linquant"):
            raise SystemExit(fault)
        print(fault, file=sys.stderr)
