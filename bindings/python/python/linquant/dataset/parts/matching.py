"""Which of a coordinate's values a selection means."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error
from ..formats.joined import clocks

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .places import Axis

_DATE = (
    r"(-?\d{1,5})(?:-(\d\d?)(?:-(\d\d?)"
    r"(?:[T ]([01]?\d|2[0-3])(?::([0-5]\d)(?::([0-5]\d)(?:\.(\d{1,9}))?)?)?Z?)?)?)?"
)
_DATES = re.compile(rf"(?P<first>{_DATE})?\s*:\s*(?P<last>{_DATE})?")
_SECOND = 10**9
# An axis that was computed in binary64 is this many last places off the decimals that it means.
_ROUNDINGS = 4


def cells(axis: Axis, wanted: object, is_longitude: bool) -> NDArray[np.bool_]:
    """Those that a value, a range with both its ends, or a list of such means. Each must match."""
    if isinstance(wanted, list | np.ndarray) and np.ndim(wanted) == 1 and len(wanted):
        return np.asarray(np.any([cells(axis, each, is_longitude) for each in wanted], axis=0))
    first, last = _ends(axis, wanted)
    if axis.values.dtype.kind == "U":
        found = _labels(axis.values, first, last)
    elif axis.clock is not None:
        found = _times(axis.values, axis.clock, first, last)
    elif axis.values.dtype.kind in "iuf":
        found = _numbers(axis.values, first, last, is_longitude)
    else:
        raise _invalid(f"values of dtype {axis.values.dtype} cannot be selected")
    if not (found := found & axis.is_valid).any():
        asked = first if first == last else f"{_text(first)}:{_text(last)}"
        raise _invalid(f"nothing matches {asked}; {_offered(axis)}")
    return found


def _ends(axis: Axis, wanted: Any) -> tuple[Any, Any]:
    if isinstance(wanted, slice):
        if wanted.step is not None:
            raise _invalid("a range takes no step")
        return wanted.start, wanted.stop
    if wanted is None or np.ndim(wanted):
        raise _invalid(f"give a value, a slice or a list of values, not {wanted!r}")
    if not isinstance(wanted, str) or ":" not in wanted:
        return wanted, wanted
    if axis.clock is not None:
        if re.fullmatch(_DATE, wanted) or not (both := _DATES.fullmatch(wanted)):
            return wanted, wanted
        return both["first"], both["last"]
    if axis.values.dtype.kind == "U" and wanted in axis.values:
        return wanted, wanted
    first, _, last = wanted.partition(":")
    return first.strip() or None, last.strip() or None


def _labels(values: NDArray[Any], first: Any, last: Any) -> NDArray[np.bool_]:
    """A range of text runs from the one's place to the other's."""
    found = np.zeros(values.shape, bool)
    at = [
        np.array([default]) if end is None else np.flatnonzero(values == str(end))
        for end, default in ((first, 0), (last, len(values) - 1))
    ]
    if first is not None and first == last:
        found[at[0]] = True
    elif all(map(len, at)):
        found[min(map(min, at)) : max(map(max, at)) + 1] = True
    return found


def _numbers(values: NDArray[Any], first: Any, last: Any, is_longitude: bool) -> NDArray[np.bool_]:
    low = -math.inf if first is None else _number(first)
    high = math.inf if last is None else _number(last)
    if low > high and is_longitude and values.size and values[0] < values[-1]:
        raise _invalid("a range of longitudes does not wrap around: give the lesser first")
    return _from(values, min(low, high)) & _up_to(values, max(low, high))


def _number(given: Any) -> Fraction:
    try:
        text = str(given)
        return Fraction(int(text) if re.fullmatch(r"[+-]?\d+", text) else float(text))
    except (ValueError, OverflowError):
        raise _invalid(f"{given!r} is not a finite number, and this is no axis of dates") from None


def _times(values: NDArray[Any], clock: clocks.Clock, first: Any, last: Any) -> NDArray[np.bool_]:
    periods = [None if end is None else _period(end, clock) for end in (first, last)]
    opening, closing = periods
    if opening and closing and opening[0] >= closing[1]:
        opening, closing = closing, opening
    found = np.ones(values.shape, bool)
    if opening:
        found &= _from(values, clock.number(opening[0]))
    if closing:
        # A coarse float may not tell a period's start from its end.
        start, end = map(clock.number, closing)
        found &= ~_from(values, end) | _up_to(values, start)
    return found


def _period(given: Any, clock: clocks.Clock) -> tuple[int, int]:
    """The instant at which a year, a month or a finer date starts, and that of the next."""
    found = None if isinstance(given, int | float | np.number) else re.fullmatch(_DATE, str(given))
    if found is None:
        raise _invalid(f"{given!r} is not a date, such as '2020-01' or '2020-01-31T06:00'")
    *fields, digits = found.groups()
    year, *rest = (int(each) for each in fields if each is not None)
    month, day, hour, minute, second = *rest, *(1, 1, 0, 0, 0)[len(rest) :]

    def midnight(*date: int) -> int | None:
        since = clocks.of("days since {}-{}-{}".format(*date), clock.calendar)
        return None if since is None else since.epoch

    if (start := midnight(year, month, day)) is None:
        raise _invalid(f"the calendar {clock.calendar} has no {given}")
    if len(rest) < 2:
        after = (year, month + 1) if rest and month < 12 else (year + 1, 1)
        return start, midnight(*after, 1) or start
    start += (3600 * hour + 60 * minute + second) * _SECOND + int((digits or "").ljust(9, "0"))
    length = (86400, 3600, 60, 1)[len(rest) - 2] * _SECOND // 10 ** len(digits or "")
    # One of Python's times is an instant, however many zeros it ends in.
    is_instant = hasattr(given, "microsecond")
    return start, start + (1 if is_instant else length)


def _from(values: NDArray[Any], end: float | Fraction) -> NDArray[np.bool_]:
    if values.dtype.kind == "f":
        return np.asarray(values >= _rounded(values, end, -1))
    return np.asarray(values >= (end if math.isinf(end) else math.ceil(end)))


def _up_to(values: NDArray[Any], end: float | Fraction) -> NDArray[np.bool_]:
    if values.dtype.kind == "f":
        return np.asarray(values <= _rounded(values, end, 1))
    return np.asarray(values <= (end if math.isinf(end) else math.floor(end)))


def _rounded(values: NDArray[Any], end: float | Fraction, side: int) -> Any:
    """As the axis would hold it, so that 0.1 is found among float32s."""
    if values.dtype.itemsize < 8:
        with np.errstate(over="ignore"):
            return values.dtype.type(float(end))
    # Near zero, an even axis has the error of its ends. One that spans decades has not.
    finite = np.unique(values[np.isfinite(values)])
    doubt = _ROUNDINGS * math.ulp(np.abs(finite).max(initial=0))
    return float(end) + side * min(doubt, np.diff(finite).min(initial=math.inf) / 1024)


def _offered(axis: Axis) -> str:
    valid = np.flatnonzero(axis.is_valid).tolist()
    if len(valid) <= 12:
        return f"it has {', '.join(map(axis.shown, valid)) or 'no values'}"
    start = ", ".join(map(axis.shown, valid[:3]))
    return f"it has {len(valid)} values: {start}, and so on to {axis.shown(valid[-1])}"


def _text(end: object) -> str:
    return "" if end is None else str(end)


def _invalid(message: str) -> Error:
    return Error(message, "invalid-config")
