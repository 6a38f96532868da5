"""How a slice's variance, and that of its error, is spread over scales."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .maps import unit_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

_SHORTEST_SIDE, _MOST_BANDS = 8, 80


class Spectra(NamedTuple):
    wavelengths: NDArray[np.float64]  # In cells, from the longest down.
    # The decimal logarithm of each band's mean power. White noise has its variance in every band.
    original: NDArray[np.float64]
    copy: NDArray[np.float64]
    error: NDArray[np.float64]

    @property
    def crossing(self) -> float | None:
        """The wavelength at and below which the error has more power than the original."""
        clear = np.flatnonzero(~(self.error > self.original))
        first = clear[-1] + 1 if clear.size else 0
        return float(self.wavelengths[first]) if first < len(self.wavelengths) else None


def of(old: NDArray[np.float64], new: NDArray[np.float64]) -> Spectra | None:
    """Of a series, or of a plane over all directions. Gaps take the mean; a Hann window applies."""
    valued = np.isfinite(old) & np.isfinite(new)
    if min(old.shape) < _SHORTEST_SIDE or not valued.any():
        return None
    unit = max(unit_of(each[valued]) for each in (old, new))
    taper = functools.reduce(np.multiply.outer, [np.hanning(n + 2)[1:-1] for n in old.shape])
    waves = []
    for each in old, new:
        values = np.where(valued, each / unit, 0)
        values -= values.sum() / np.count_nonzero(valued)
        waves.append(np.fft.rfftn(values * (taper * valued)).ravel())
    along = [*map(np.fft.fftfreq, old.shape[:-1]), np.fft.rfftfreq(old.shape[-1])]
    frequency = np.sqrt(functools.reduce(np.add.outer, [each**2 for each in along])).ravel()
    # Whole numbers of waves along the shorter side, in bands that widen towards the finest.
    side = min(old.shape)
    starts = np.unique(np.geomspace(1, side // 2 + 1, _MOST_BANDS).round())
    of_ring = np.searchsorted(starts, np.arange(side + 1), "right")
    bands = of_ring[np.rint(frequency * side).astype(np.intp)]

    def means(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(np.bincount(bands, values)[1 : len(starts)] / counts, "f8")

    counts, weight = np.bincount(bands)[1 : len(starts)], np.sum((taper * valued) ** 2)
    powers = (means(it.real**2 + it.imag**2) / weight for it in (*waves, waves[1] - waves[0]))
    with np.errstate(divide="ignore"):
        return Spectra(1 / means(frequency), *(np.log10(it) + 2 * np.log10(unit) for it in powers))
