"""Fill values that come from an array, and not from the user: a mask, or Zarr's own."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import dtype_name
from ._config import Config, plain
from ._error import Error

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_FILLS = 4


def _declared(config: Config, dtype: np.dtype[Any]) -> list[Any]:
    """The config's fill values, always as a list."""
    fills = config.get("fill_value", [])
    if not isinstance(fills, list):
        return [fills]
    is_one_complex = (
        dtype.kind == "c" and len(fills) == 2 and not any(isinstance(f, list) for f in fills)
    )
    return [fills] if is_one_complex else fills


def _element(fill: Any, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """The element that a JSON value names, or None if the dtype has none."""
    dtype = dtype.newbyteorder("=")
    if dtype.kind == "c":
        spelled = fill if isinstance(fill, list) else [fill, 0]
        parts = [_element(part, np.finfo(dtype).dtype) for part in spelled]
        if len(parts) != 2 or any(part is None for part in parts):
            return None
        return np.array(parts).view(dtype).reshape(())
    try:
        if isinstance(fill, str) and fill.startswith("0x"):
            return np.array(int(fill, 16), f"u{dtype.itemsize}").view(dtype)
        with np.errstate(all="ignore"):
            if dtype.kind not in "biu":
                return np.array(float(fill)).astype(dtype)
            element = np.array(fill).astype(dtype)
    except (OverflowError, TypeError, ValueError):
        return None
    return element if element.ndim == 0 and element.item() == fill else None


def with_own_fill(config: Config, own_fill: object, dtype: np.dtype[Any]) -> Config:
    """Adds a Zarr array's fill value, which pads its chunks, to those in the config."""
    own = _element(plain(own_fill), dtype)
    # After a filter that changes the dtype there may be none. NaN and infinity need no declaring.
    if own is None or (dtype.kind != "c" and not np.isfinite(own)):
        return config
    fills = _declared(config, dtype)
    for fill in fills:
        element = _element(fill, dtype)
        if element is not None and element.tobytes() == own.tobytes():
            return config
    if len(fills) >= _MOST_FILLS:
        raise Error(
            f"the codec takes {_MOST_FILLS} fill values, and the array's own, {own}, would be "
            "one more; leave one out, or make one of them the array's",
            "invalid-config",
        )
    return {**config, "fill_value": [*fills, plain(own)]}


def as_array(given: Any) -> NDArray[Any]:
    """As `numpy.asanyarray`, which would drop the masks of a Dask array or of a list of arrays."""
    if type(given) is np.ndarray:
        return given
    if hasattr(given, "__dask_graph__"):
        given = given.compute()
    if isinstance(given, list | tuple) and any(map(has_masked_cells, given)):
        given = np.ma.stack(given)
    array: NDArray[Any] = np.asanyarray(given)
    return array


def has_masked_cells(array: object) -> bool:
    """Whether this is a masked array that hides anything."""
    # Only a subclass can be masked, and `numpy.ma` is slow to import.
    if type(array) is np.ndarray or not isinstance(array, np.ndarray):
        return False
    return isinstance(array, np.ma.MaskedArray) and not array.dtype.names and np.ma.is_masked(array)


def without_mask(array: Any, config: Config) -> tuple[NDArray[Any], Config]:
    """A plain array with a missing value in each masked cell, and a config that declares it."""
    array = as_array(array)
    if not has_masked_cells(array):
        return np.asarray(array), config
    dtype, mask = array.dtype, np.ma.getmaskarray(array)
    name = dtype_name(dtype)
    if fills := _declared(config, dtype):
        stand_in = _element(fills[0], dtype)
        if stand_in is None:
            raise Error(f"the fill value {fills[0]!r} is no {name}", "invalid-config")
    elif dtype.kind in "biu":
        stand_in = _unambiguous_fill(array)
        config = {**config, "fill_value": plain(stand_in)}
    else:
        stand_in = _element(["NaN", "NaN"] if dtype.kind == "c" else "NaN", dtype)
    filled = np.array(array, order="C")
    filled[mask] = stand_in
    return filled, config


def _unambiguous_fill(array: np.ma.MaskedArray[Any, Any]) -> NDArray[Any]:
    """An integer array's own fill value, if decoding would still tell it from the data."""
    fill = plain(array.fill_value)
    element = _element(fill, array.dtype)
    if element is None:
        fault = f"does not fit in {array.dtype.name}"
    elif fill == 0:
        fault = "is also what small values round to"
    elif (array.compressed() == element).any():
        fault = "is also the value of an unmasked cell"
    else:
        return element
    raise Error(
        f"the mask would be lost: the array's fill value, {fill}, {fault}; "
        "pass fill_value= with a value that the data does not use"
    )
