"""The statistics of a copy's error, which add up over pieces in any order."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ..model.loss import Loss

# A histogram has so many bins from zero to the bound, and to its end. The last takes all beyond.
BINS_TO_BOUND, BINS_TO_END = 20, 25


class Sums(NamedTuple):
    """As fractions, which neither overflow nor depend on the order in which tasks end."""

    cells: int = 0
    missing: int = 0  # In the original.
    compared: int = 0  # Cells that have a finite value in both. The rest are sums over those.
    nonzero: int = 0
    became_zero: int = 0
    values: Fraction = Fraction()
    errors: Fraction = Fraction()
    sizes: Fraction = Fraction()  # Of the errors.
    squares: Fraction = Fraction()


class Measures(NamedTuple):
    sums: Sums = Sums()
    low: float = math.inf  # Of the original.
    high: float = -math.inf
    largest: float = 0.0  # Of the errors that were summed.

    def plus(self, other: Measures) -> Measures:
        # Adding fractions is slow, even where one is zero.
        pairs: Iterable[tuple[Any, Any]] = zip(self.sums, other.sums, strict=True)
        return Measures(
            Sums(*(a + b if a and b else a or b for a, b in pairs)),
            min(self.low, other.low),
            max(self.high, other.high),
            max(self.largest, other.largest),
        )

    def figures(self) -> dict[str, Any]:
        """As a report has them. One that means nothing is None."""
        sums, count = self.sums, self.sums.compared
        counts = {key: getattr(sums, key) for key in Sums._fields[:5]}
        keys = "range", "mean", "mean_error", "rms_error", "bias", "total_change", "psnr"
        if not count:
            return counts | dict.fromkeys(keys)
        share = sums.squares and sums.squares / count / Fraction(self.largest) ** 2
        psnr = change = None
        if share and (span := Fraction(self.high) - Fraction(self.low)):
            ratio = span**2 * count / sums.squares
            psnr = 10 * (math.log10(ratio.numerator) - math.log10(ratio.denominator))
        # A total of both signs can be near zero by chance.
        if sums.values and not self.low < 0 < self.high:
            change = _rounded(sums.errors / sums.values)
        values = (
            [self.low, self.high],
            _rounded(sums.values / count),
            _rounded(sums.sizes / count),
            math.sqrt(share) * self.largest,
            _rounded(sums.errors / count),
            change,
            psnr,
        )
        return counts | dict(zip(keys, values, strict=True))


def errors(old: NDArray[Any], new: NDArray[Any]) -> NDArray[np.float64]:
    """The copy less the original."""
    if old.dtype == new.dtype and old.dtype.kind in "iu" and old.dtype.itemsize == 8:
        # float64 holds their difference better than it holds them.
        sizes = (np.maximum(old, new) - np.minimum(old, new)).view("u8").astype("f8")
        return np.asarray(np.where(new < old, -sizes, sizes), "f8")
    with np.errstate(all="ignore"):
        return np.asarray(np.subtract(new, old, dtype="f8"))


def of(
    old: NDArray[Any], new: NDArray[Any], apart: NDArray[np.float64] | None
) -> tuple[Measures, int]:
    """Of physical values that are finite, as are their errors `apart`; and the worst one's place.

    There is at least one. Where nothing changed, `apart` is None.
    """
    low, high = float(old.min()), float(old.max())
    is_zero = old == 0 if low <= 0 <= high else None
    nonzero = old.size - (0 if is_zero is None else int(np.count_nonzero(is_zero)))
    scaled, unit = _scaled(old, max(-low, high))
    sums = Sums(
        0, 0, old.size, nonzero, 0, Fraction(float(np.einsum("i->", scaled, dtype="f8"))) * unit
    )
    if apart is None:
        return Measures(sums, low, high), 0
    sizes = abs(apart)
    largest = float(sizes[worst := int(sizes.argmax())])
    (apart, unit), (sizes, _) = _scaled(apart, largest), _scaled(sizes, largest)
    zeros = new == 0 if is_zero is None else (new == 0) & ~is_zero
    # `einsum` is faster than `sum`, and `dot` would start threads of its own.
    sums = sums._replace(
        became_zero=int(np.count_nonzero(zeros)),
        errors=Fraction(np.einsum("i->", apart)) * unit,
        sizes=Fraction(np.einsum("i->", sizes)) * unit,
        squares=Fraction(np.einsum("i,i->", apart, apart)) * unit**2,
    )
    return Measures(sums, low, high, largest), worst


def histogram(old: NDArray[Any], apart: NDArray[np.float64], loss: Loss) -> NDArray[np.int64]:
    """The errors that are not zero, as shares of what each value is allowed, from least up."""
    allowed: Any
    allowed, share = loss.total
    with np.errstate(all="ignore"):
        if share:
            own = share * np.abs(old, dtype="f8")
            allowed = np.maximum(allowed, own) if len(loss.runs) == 1 else allowed + own
        # An error at the bound itself belongs inside it.
        steps = apart / allowed
        steps *= BINS_TO_BOUND * (1 - 1e-12)
    if share:
        steps[apart == 0] = 0
    np.clip(steps, 0.5 - BINS_TO_END, BINS_TO_END - 0.5, out=steps)
    bins = np.floor(steps, out=steps).astype(np.intp)
    bins += BINS_TO_END
    counts = np.bincount(bins, minlength=2 * BINS_TO_END)
    counts[BINS_TO_END] -= np.count_nonzero(apart == 0)
    return counts


def _scaled(values: NDArray[Any], most: float) -> tuple[NDArray[Any], Fraction]:
    """So that neither a sum nor a square leaves the range of float64."""
    if not most or 1e-100 < most < 1e100:
        return values, Fraction(1)
    return values / most, Fraction(most)


def _rounded(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf
