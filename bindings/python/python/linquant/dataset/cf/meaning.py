"""What stored numbers mean to their readers: which are missing, and what the rest stand for."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .numbers import Interval, among, holds, netcdf_fill, outside

if TYPE_CHECKING:
    from collections.abc import Mapping

    import xarray as xr
    from numpy.typing import NDArray

FILLS = ("_FillValue", "missing_value")
LIMITS = ("valid_range", "valid_min", "valid_max")
PACKING = ("scale_factor", "add_offset")


@dataclasses.dataclass(frozen=True, eq=False)
class Meaning:
    """That of one variable. Each answer is worked out once.

    Readers disagree, so `missing` and `unpacked` give one answer for each, in a fixed order. A
    number is *stored* as the dtype has it, and *viewed* once `_Unsigned` has been applied.
    """

    dtype: np.dtype[Any]
    attrs: Mapping[Any, Any]
    own_fill: Any = None  # The container's, if it says more than the attributes.

    @classmethod
    def of(cls, variable: xr.Variable) -> Meaning:
        return cls(variable.dtype, dict(variable.attrs), variable.encoding.get("own_fill"))

    def missing(self, raw: NDArray[Any]) -> list[NDArray[np.bool_]]:
        """The missing cells of a block: to xarray, to netCDF4, and by anything that is declared."""
        if raw.dtype.kind not in "iuf":
            return [np.isnan(raw) if raw.dtype.kind in "cmM" else np.zeros(raw.shape, bool)] * 3
        values = self.viewed(raw)
        nan = np.isnan(values)
        with np.errstate(over="ignore"):
            floats = (raw if self._xarray_ignores_sign else values).astype(self.xarray_dtype)
        to_xarray = nan | among(floats, self._xarray_fills)
        to_netcdf4 = (
            nan | among(values, self._netcdf4_fills) | outside(values, self._netcdf4_limits)
        )
        to_any = to_xarray | among(raw, self.fills) | outside(values, self.limits)
        return [np.asarray(mask) for mask in (to_xarray, to_netcdf4, to_any)]

    def unpacked(self, raw: NDArray[Any]) -> list[NDArray[Any]]:
        """A block's physical values, unmasked: to xarray, to netCDF4, and to xarray from Zarr."""
        if raw.dtype.kind not in "iuf":
            return [raw] * 3
        values = self.viewed(raw)
        scale, offset = self._typed_packing
        if scale is None and offset is None:
            return [values.astype(self.xarray_dtype, copy=False), values, values]
        with np.errstate(all="ignore"):
            by_netcdf4 = values
            if self.packing != (1, 0):
                by_netcdf4 = by_netcdf4 if scale is None else by_netcdf4 * scale
                by_netcdf4 = by_netcdf4 if offset is None else by_netcdf4 + offset
            elif scale is not None and offset is not None:
                by_netcdf4 = values.astype(scale.dtype)
            by_xarray, from_zarr = values.astype(self.xarray_dtype), values.astype("f8")
            for each in by_xarray, from_zarr:
                if scale is not None:
                    each *= scale
                if offset is not None:
                    each += offset
        return [by_xarray, np.asarray(by_netcdf4), from_zarr]

    def physical(self, raw: NDArray[Any]) -> NDArray[np.float64]:
        """A block of real numbers in float64, with NaN where any reader sees a missing cell."""
        values = np.asarray(self.unpacked(raw)[2], "f8")
        return np.where(np.any(self.missing(raw), axis=0), np.nan, values)

    def viewed(self, raw: NDArray[Any]) -> NDArray[Any]:
        """Stored numbers, with the sign that `_Unsigned` gives them."""
        return raw.astype(self.viewed_dtype, copy=False)

    def stored(self, key: str) -> float | None:
        """An attribute as a stored number, or None if it is not one number that can be stored."""
        numbers = self._numbers(key)
        return self._as_stored(numbers[0]) if len(numbers) == 1 else None

    def is_physical(self, key: str) -> bool:
        """Whether a limit is a float on packed integers, and so has the unpacked values' type."""
        return (
            self.dtype.kind != "f" and self.packing != (1, 0) and self._flat(key).dtype.kind == "f"
        )

    @cached_property
    def packing(self) -> tuple[float, float] | None:
        """Its scale and offset: (1, 0) if it has none, or None if they are not finite numbers."""
        scale, offset = self._typed_packing
        if sum(key in self.attrs for key in PACKING) > (scale is not None) + (offset is not None):
            return None
        return 1 if scale is None else scale.item(), 0 if offset is None else offset.item()

    @property
    def has_whole_steps(self) -> bool:
        """Whether it is unpacked, or packed so that it counts in ones, and whole stays whole."""
        scale, offset = self.packing or (0, 0)
        return abs(scale) == 1 and offset == math.floor(offset)

    @cached_property
    def fills(self) -> list[float]:
        """Each finite stored number that is declared missing, or that its format takes to be."""
        declared = [number for key in FILLS for number in self._numbers(key, text=True)]
        declared += [] if self.own_fill is None else [self.own_fill.item()]
        stored = map(self._as_stored, declared + self._default_fill)
        return list(dict.fromkeys(it for it in stored if it is not None and math.isfinite(it)))

    @cached_property
    def limits(self) -> Interval:
        """The viewed numbers that each of `valid_range`, `valid_min` and `valid_max` allows."""
        intervals = [self._netcdf4_limits]
        for key in LIMITS:
            numbers = self._numbers(key)
            if len(numbers) != 1 + (key == "valid_range") or any(map(math.isnan, numbers)):
                continue
            ends = numbers if self.is_physical(key) else self._honoured(key) or numbers
            low = -math.inf if key == "valid_max" else ends[0]
            high = math.inf if key == "valid_min" else ends[-1]
            if self.is_physical(key) and self.packing and self.packing[0]:
                low, high = _packed_interval(low, high, *self.packing)
            intervals.append((low, high))
        return max(low for low, _ in intervals), min(high for _, high in intervals)

    @cached_property
    def doubted_limits(self) -> Interval | None:
        """Physical limits as netCDF4 takes them if they are whole numbers: as packed steps."""
        literal = _interval(*map(self._honoured, LIMITS))
        return None if literal == self._netcdf4_limits else literal

    @cached_property
    def viewed_dtype(self) -> np.dtype[Any]:
        """The dtype, with the sign that `_Unsigned` gives it."""
        flips = {("i", "true"): "u", ("i", "True"): "u", ("u", "false"): "i"}
        kind = flips.get((self.dtype.kind, str(self.attrs.get("_Unsigned"))), self.dtype.kind)
        return np.dtype(f"{kind}{self.dtype.itemsize}")

    @cached_property
    def xarray_dtype(self) -> np.dtype[Any]:
        """The dtype in which xarray masks and unpacks."""
        dtype = self.viewed_dtype
        scale, offset = self._typed_packing
        if offset is not None:
            is_single = scale is not None and scale.dtype == offset.dtype == np.float32
            is_wide = dtype.kind in "iu" and dtype.itemsize == 4
            return np.dtype("f4" if is_single and not is_wide else "f8")
        if scale is not None:
            return np.dtype(scale.dtype if scale.dtype.kind == "f" else "f8")
        if dtype.kind in "iu" and self._xarray_fills:
            return np.dtype("f4" if dtype.itemsize <= 2 else "f8")
        return dtype

    @cached_property
    def reader_dtypes(self) -> list[np.dtype[Any]]:
        """Each dtype that a reader's values pass through."""
        dtypes = [each.dtype for each in self.unpacked(np.zeros(1, self.dtype))]
        scale, _ = self._typed_packing
        if scale is not None and scale != 1:
            # netCDF4's product rounds or overflows before a wider offset is added.
            dtypes.append(np.result_type(self.viewed_dtype, scale))
        return dtypes

    @cached_property
    def _typed_packing(self) -> list[Any]:
        """`scale_factor` and `add_offset` as NumPy's scalars, or None where there is no number."""
        return [
            each[0]
            if each.size == 1 and each.dtype.kind in "iuf" and np.isfinite(each[0])
            else None
            for each in map(self._flat, PACKING)
        ]

    @property
    def _xarray_ignores_sign(self) -> bool:
        return str(self.attrs.get("_Unsigned")) == "True"

    @cached_property
    def _xarray_fills(self) -> list[float]:
        own = self._numbers("_FillValue")
        if not self._xarray_ignores_sign:
            own = self._honoured("_FillValue") or own
        return [each for each in own + self._numbers("missing_value") if not math.isnan(each)]

    @cached_property
    def _netcdf4_fills(self) -> list[float]:
        return self._honoured("_FillValue") + self._default_fill + self._honoured("missing_value")

    @cached_property
    def _netcdf4_limits(self) -> Interval:
        return _interval(*([] if self.is_physical(key) else self._honoured(key) for key in LIMITS))

    @property
    def _default_fill(self) -> list[float]:
        fill = netcdf_fill(self.dtype)
        return [] if fill is None or self._honoured("_FillValue") else [self.viewed(fill).item()]

    def _honoured(self, key: str) -> list[float]:
        """An attribute's numbers, viewed. netCDF4 ignores them unless the dtype holds them all."""
        numbers = self._numbers(key)
        if not all(holds(self.dtype, number) for number in numbers):
            return []
        return list(self.viewed(np.array(numbers, self.dtype)).tolist())

    def _as_stored(self, number: float) -> float | None:
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                return float(self.dtype.type(number))
        for dtype in (self.dtype, self.viewed_dtype):
            if holds(dtype, number):
                return int(np.array(int(number), dtype).astype(self.dtype))
        return None

    def _numbers(self, key: str, *, text: bool = False) -> list[float]:
        array = self._flat(key)
        if array.dtype.kind in "iuf":
            return list(array.tolist())
        if text and array.dtype.kind in "SU":
            with contextlib.suppress(ValueError):
                return [float(each) for each in array]
        return []

    def _flat(self, key: str) -> NDArray[Any]:
        try:
            return np.ravel(self.attrs.get(key, ()))
        except ValueError:  # Zarr's JSON can hold ragged lists.
            return np.empty(0)


def _interval(both: list[float], lows: list[float], highs: list[float]) -> Interval:
    """As netCDF4 combines `valid_range`, `valid_min` and `valid_max`."""
    if len(both) != 2:
        both = [lows[0] if lows else -math.inf, highs[0] if highs else math.inf]
    low, high = both
    return -math.inf if math.isnan(low) else low, math.inf if math.isnan(high) else high


def _packed_interval(low: float, high: float, scale: float, offset: float) -> Interval:
    def packed(end: float) -> Any:
        if math.isinf(end):
            return end if scale > 0 else -end
        return (Fraction(end) - Fraction(offset)) / Fraction(scale)

    first, last = (packed(low), packed(high)) if scale > 0 else (packed(high), packed(low))
    return (
        first if isinstance(first, float) else math.ceil(first),
        last if isinstance(last, float) else math.floor(last),
    )
