"""The record of what a variable has lost."""

from __future__ import annotations

import dataclasses
import math
import numbers
import sys
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error

if TYPE_CHECKING:
    from collections.abc import Mapping

# The error is at most the first, plus the second times the value.
_SUM = ("linquant_abs_error", "linquant_pointwise_error")
# The tighter form, where a run had both bounds: those two for each run in turn.
_RUNS = "linquant_error_bounds"
# The transform, if some run used one. Order is then not kept, nor do equal values stay equal.
TRANSFORM = "linquant_transform"
OF_LOSS = (*_SUM, _RUNS, TRANSFORM)
# The recommendation that gave the bound, or why none did. A lossless variable may have it too.
RECOMMENDATION = "linquant_recommendation"
ATTRIBUTES = (*OF_LOSS, RECOMMENDATION)
_LARGEST = Fraction(sys.float_info.max)


@dataclasses.dataclass(frozen=True)
class Loss:
    """What successive runs may have cost. It is false if that is nothing.

    Each run is an `abs_error` and a `pointwise_error`, of which the larger applies.
    """

    runs: tuple[tuple[float, float], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.runs)

    @classmethod
    def once(cls, abs_error: float = 0.0, pointwise_error: float = 0.0) -> Loss:
        """The loss of one run."""
        return cls(((abs_error, pointwise_error),) if abs_error or pointwise_error else ())

    @classmethod
    def summed(cls, abs_error: float, pointwise_error: float) -> Loss:
        """An error of at most `abs_error + pointwise_error * abs(x)`."""
        return cls.once(0.0, pointwise_error).then(cls.once(abs_error))

    @classmethod
    def of(cls, attrs: Mapping[Any, Any]) -> Loss:
        """The loss that a variable's attributes record."""
        absolute, share = (_size(attrs, key) for key in _SUM)
        sizes = _items(attrs.get(_RUNS, ()))
        if len(sizes) % 2 or not all(map(_is_size, sizes)):
            raise Error(f"the attribute {_RUNS} must be pairs of bounds, not {attrs[_RUNS]!r}")
        listed = cls(tuple(zip(map(float, sizes[::2]), map(float, sizes[1::2]), strict=True)))
        # A release that knows only the sum leaves the list behind as it adds to that.
        return listed if listed.total == (absolute, share) else cls.summed(absolute, share)

    @cached_property
    def total(self) -> tuple[float, float]:
        """The `E` and `P` for which no error is above `E + P * abs(x)`."""
        absolute = share = 0.0
        for run in self.runs:
            e1, p1, e2, p2 = map(Fraction, (absolute, share, *run))
            absolute, share = _rounded_up(e1 + e2 + p2 * e1), _rounded_up(p1 + p2 + p1 * p2)
        return absolute, share

    def attrs(self) -> dict[str, Any]:
        """The attributes that record it. A part that is zero has none."""
        attrs: dict[str, Any] = {k: v for k, v in zip(_SUM, self.total, strict=True) if v}
        if any(map(all, self.runs)):
            attrs[_RUNS] = np.ravel(self.runs).astype("f8")
        return attrs

    def then(self, later: Loss) -> Loss:
        """The loss against the original, once `later` has followed this one."""
        return Loss(self.runs + later.runs)

    def since(self, earlier: Loss) -> Loss:
        """The loss that followed `earlier`: `a.then(b).since(a)` is `b`, or a little more."""
        if self.runs[: len(earlier.runs)] == earlier.runs:
            return Loss(self.runs[len(earlier.runs) :])
        e, p, e1, p1 = map(Fraction, (*self.total, *earlier.total))
        most = max(p - p1, Fraction()) / (1 + p1)
        # `p` may have been rounded up, and too large a share would leave too little for the rest.
        below = Fraction(math.nextafter(p, 0)) if p1 else p
        least = max(below - p1, Fraction()) / (1 + p1)
        return Loss.summed(_rounded_up(max(e - e1 - least * e1, Fraction())), _rounded_up(most))

    def share_of(self, allowed: Loss) -> Fraction | float:
        """How much it may have used of what one run is allowed: above 1, it may exceed that."""
        absolute, share = map(Fraction, allowed.total)
        used = Fraction()
        for e, p in ((Fraction(e), Fraction(p)) for e, p in self.runs):
            if (e and not absolute) or (p and not share):
                return math.inf
            # A later run's share is of a value that has already moved.
            used += max(e and e / absolute, p and p / share + p * used)
        return used

    def left_of(self, allowed: Loss) -> Loss:
        """The most that may follow it, for both to stay within what one run is allowed."""
        if (spent := self.share_of(allowed)) >= 1:
            return Loss()
        used, (absolute, share) = Fraction(spent), map(Fraction, allowed.total)
        left = (1 - used) * absolute, (1 - used) * share / (1 + used * share)
        return Loss.once(*map(rounded_down, left))

    def __str__(self) -> str:
        absolute, share = self.total
        parts = [f"{absolute:.6g}"] * bool(absolute) + [f"{100 * share:.6g}%"] * bool(share)
        return (" or " if len(self.runs) == 1 else " + ").join(parts) or "lossless"


def transform_of(attrs: Mapping[Any, Any]) -> str | None:
    """The transform that a variable's attributes record."""
    return _text(attrs.get(TRANSFORM))


def recommendation_of(attrs: Mapping[Any, Any]) -> str | None:
    """What a variable's attributes record of `--recommended`."""
    return _text(attrs.get(RECOMMENDATION))


def _text(name: object) -> str | None:
    if isinstance(name, bytes):
        return name.decode(errors="replace")
    return None if name is None else str(name)


def rounded_down(exact: Fraction) -> float:
    """The greatest finite float that is not above a number, which is not negative."""
    nearest = float(min(exact, _LARGEST))
    return math.nextafter(nearest, 0) if nearest > exact else nearest


def _rounded_up(exact: Fraction) -> float:
    if exact > _LARGEST:
        raise Error("the losses add up to more than a float can record", "invalid-config")
    nearest = float(exact)
    return math.nextafter(nearest, math.inf) if nearest < exact else nearest


def _size(attrs: Mapping[Any, Any], key: str) -> float:
    match _items(attrs.get(key, 0)):
        case [part] if _is_size(part):
            return float(part)
    raise Error(f"the attribute {key} must be a finite number from 0 up, not {attrs[key]!r}")


def _items(value: Any) -> list[Any]:
    return list(np.asarray(value, dtype=object).ravel().tolist())


def _is_size(size: Any) -> bool:
    """Whether it is a finite number from 0 up."""
    if isinstance(size, bool) or not isinstance(size, numbers.Real):
        return False
    return 0 <= (size if isinstance(size, int) else float(size)) <= sys.float_info.max
