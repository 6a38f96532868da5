"""An entry's requirements as bounds on each value, in a variable's own units."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..cf.numbers import EVERYTHING, Interval
from ..model.loss import rounded_down
from .doubt import DoubtError

if TYPE_CHECKING:
    from .units import Conversion

# A bound on each value holds for their mean too.
_BOUNDS = {
    f"{over}-{kind}-error-bound": key
    for over in ("max-pointwise", "mean")
    for kind, key in (("absolute", "absolute"), ("relative", "share"), ("range-relative", "span"))
}
# Readers round as they unpack, and so differ a little on a variable's extremes.
_MARGIN = 1 - Fraction(1, 2**20)


@dataclasses.dataclass(frozen=True)
class Needs:
    """All of these must hold. A bound that is not asked for is infinite."""

    absolute: float = math.inf
    share: float = math.inf  # Of a value's distance from `zero`.
    span: float = math.inf  # A share of the range.
    limits: Interval = EVERYTHING
    zero: float = 0.0  # That of the entry's units.

    @classmethod
    def of(cls, requirements: Iterable[Mapping[str, Any]]) -> Needs:
        """In the entry's units. Doubts what allows no loss, and what no setting states."""
        bounds: dict[str, Any] = {}
        low, high = EVERYTHING
        leaves = list(_leaves(requirements))
        if any(
            it["kind"] == "lossless" or (it["kind"] in _BOUNDS and not it["value"]) for it in leaves
        ):
            raise DoubtError("the entry allows no loss")
        for leaf in leaves:
            if key := _BOUNDS.get(leaf["kind"]):
                bounds[key] = min(float(leaf["value"]), bounds.get(key, math.inf))
            elif leaf["kind"] == "data-limits":
                low, high = max(low, leaf.get("minimum", low)), min(high, leaf.get("maximum", high))
            else:
                raise DoubtError(f"no setting states the entry's {leaf['kind']}")
        if not bounds:
            raise DoubtError("the entry gives no bound")
        return cls(**bounds, limits=(low, high))

    def converted(self, by: Conversion) -> Needs:
        """A bound takes the scale alone, a limit the offset too, and a share neither."""
        low, high = (
            end if math.isinf(end) else float(Fraction(end) * by.scale + by.offset)
            for end in self.limits
        )
        absolute = _times(self.absolute, by.scale)
        return Needs(absolute, self.share, self.span, (low, high), float(by.offset))

    @property
    def is_only_relative(self) -> bool:
        return math.isinf(self.absolute) and math.isinf(self.span)

    @property
    def is_only_absolute(self) -> bool:
        return math.isinf(self.share) and math.isinf(self.span)

    def sufficient(self, ends: Interval) -> tuple[float, float]:
        """An `abs_error` and a `pointwise_error`, either of which meets all, between these ends."""
        low, high = map(Fraction, ends)
        absolute = min(self.absolute, _times(self.span, (high - low) * _MARGIN))
        if math.isinf(self.share):
            return absolute, 0.0
        nearest = max(low - Fraction(self.zero), Fraction(self.zero) - high, Fraction())
        largest = max(abs(low), abs(high))
        share = min(self.share, _times(absolute, _MARGIN / largest)) if largest else self.share
        return min(absolute, _times(self.share, nearest * _MARGIN)), 0.0 if self.zero else share


def _times(bound: float, factor: Fraction) -> float:
    return bound if math.isinf(bound) else rounded_down(Fraction(bound) * factor)


def _leaves(requirements: Iterable[Mapping[str, Any]]) -> Iterator[Mapping[str, Any]]:
    for each in requirements:
        if each["kind"] == "all":
            yield from _leaves(each["requirements"])
        elif each["kind"] == "any":
            yield from _leaves([_first_usable(each["requirements"])])
        else:
            yield each


def _first_usable(choices: list[Mapping[str, Any]]) -> Mapping[str, Any]:
    for choice in choices:
        with contextlib.suppress(DoubtError):
            Needs.of([choice])
            return choice
    return choices[0] if choices else {"kind": "lossless"}
