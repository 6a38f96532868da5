"""A policy's `valid_range`, which is in physical units, as limits on a variable's own numbers."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..cf import Field, Meaning
from ..cf.numbers import EVERYTHING, Interval


@dataclasses.dataclass(frozen=True, eq=False)
class _Narrowed(Meaning):
    within: Interval = EVERYTHING

    @cached_property
    def limits(self) -> Interval:
        low, high = super().limits
        return max(low, self.within[0]), min(high, self.within[1])


def narrowed(field: Field, valid_range: Interval | None) -> Field:
    """For planning: as if it declared these limits too, so that what lies outside is kept."""
    meaning = field.meaning
    if valid_range is None or meaning.dtype.kind not in "iuf" or not (meaning.packing or [0])[0]:
        return field
    own = {each.name: getattr(meaning, each.name) for each in dataclasses.fields(meaning)}
    return field._replace(meaning=_Narrowed(**own, within=_viewed(meaning, valid_range)))


def _viewed(meaning: Meaning, valid_range: Interval) -> Interval:
    """The numbers that are within it for every reader. Readers round, so they are tried."""
    dtype, (scale, _) = meaning.viewed_dtype, meaning.packing or (1, 0)
    bits = np.dtype(f"i{dtype.itemsize}")
    low, high = valid_range if scale > 0 else (-valid_range[1], -valid_range[0])

    def number(rank: int) -> float:
        # Floats of one sign are in the order of their bits.
        if dtype.kind != "f":
            return rank
        return math.copysign(np.array(abs(rank), bits).view(dtype).item(), rank)

    def rising(rank: int) -> list[float]:
        found = meaning.unpacked(np.array([number(rank)], dtype).astype(meaning.dtype))
        # An integer scale may overflow, and the bound is then not applied at all.
        floats = [each for each in found if each.dtype.kind == "f" or meaning.packing == (1, 0)]
        return [each.item() if scale > 0 else -each.item() for each in floats]

    if dtype.kind == "f":
        most = int(np.array(np.finfo(dtype).max, dtype).view(bits))
        least = -most
    else:
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    first = _first(least, most + 1, lambda rank: min(rising(rank)) >= low)
    last = _first(least, most + 1, lambda rank: max(rising(rank)) > high) - 1
    return (number(first), number(last)) if first <= last else (math.inf, -math.inf)


def _first(start: int, stop: int, holds: Callable[[int], bool]) -> int:
    """`bisect` cannot count to 2**64."""
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (start, middle) if holds(middle) else (middle + 1, stop)
    return start
