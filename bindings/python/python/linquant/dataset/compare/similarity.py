"""The data SSIM of Baker, Pinard and Hammerling."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SIDE, _SIGMA, _LEVELS, _CONSTANT = 11, 1.5, 255, 1e-8
_EDGE = _SIDE // 2
_KERNEL = np.exp(-0.5 * (np.arange(-_EDGE, _EDGE + 1) / _SIGMA) ** 2)
_KERNEL /= _KERNEL.sum()
_STRIP = 1 << 15  # Cells at a time, which stay in the cache.

SAME: dict[str, Any] = {"dssim": 1.0, "dssim_sample": None}
UNKNOWN: dict[str, Any] = {"dssim": None, "dssim_sample": None}


def figures(old: NDArray[np.float64], new: NDArray[np.float64], cells: int) -> dict[str, Any]:
    """As a report has it, with the planes' shape if they are not all `cells` of their variable."""
    found = dssim(old, new)
    is_sample = found is not None and old.size < cells
    return {"dssim": found, "dssim_sample": list(old.shape) if is_sample else None}


def dssim(old: NDArray[np.float64], new: NDArray[np.float64]) -> float | None:
    """Of two planes, without the cells that are not finite in either. None if no window fits."""
    valued = np.isfinite(old) & np.isfinite(new)
    if not valued[_EDGE:-_EDGE, _EDGE:-_EDGE].any():
        return None
    is_whole = valued.all()
    known = (old, new) if is_whole else (old[valued], new[valued])
    low, high = min(float(it.min()) for it in known), max(float(it.max()) for it in known)
    # Halves are exact, and their difference is finite.
    factor = 0.5 if max(-low, high) > 1e300 else 1.0
    low, span = low * factor, high * factor - low * factor
    if not span:
        return 1.0
    total, count, rows = 0.0, 0, max(_STRIP // old.shape[1], 3 * _SIDE)
    for start in range(0, len(old) - 2 * _EDGE, rows):
        strip = slice(start, start + rows + 2 * _EDGE)
        a, b = (np.rint((it[strip] * factor - low) / span * _LEVELS) / _LEVELS for it in (old, new))
        if (here := valued[strip]).all():
            means = [_blurred(each) for each in (a, b, a * a + b * b, a * b)]
        else:
            a, b = np.where(here, a, 0), np.where(here, b, 0)
            centres = here[_EDGE:-_EDGE, _EDGE:-_EDGE]
            weights = _blurred(here.astype("f8"))[centres]
            means = [_blurred(each)[centres] / weights for each in (a, b, a * a + b * b, a * b)]
        product, squares = means[0] * means[1], means[0] ** 2 + means[1] ** 2
        above = (2 * product + _CONSTANT) * (2 * (means[3] - product) + _CONSTANT)
        local = above / ((squares + _CONSTANT) * (means[2] - squares + _CONSTANT))
        total, count = total + float(local.sum()), count + local.size
    return min(total / count, 1.0)


def _blurred(plane: NDArray[np.float64]) -> NDArray[np.float64]:
    """The weighted mean of each window that fits."""
    down = np.einsum("ijk,k->ij", sliding_window_view(plane, _SIDE, axis=0), _KERNEL)
    across = np.correlate(down.ravel(), _KERNEL, "same").reshape(down.shape)
    return np.asarray(across[:, _EDGE:-_EDGE], "f8")
