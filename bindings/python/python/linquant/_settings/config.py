"""Settings as Python users spell them, turned into the plain JSON that the codec checks."""

from __future__ import annotations

import functools
import json
import math
import numbers
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from .._error import Error
from .._sandbox import sandbox

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Config: TypeAlias = dict[str, Any]
Packing: TypeAlias = Literal["plain", "fast", "small", "smallest"]
Transform: TypeAlias = Literal["wavelet"]
Bits: TypeAlias = "int | np.integer[Any]"
Bound: TypeAlias = "float | np.floating[Any] | np.integer[Any]"
FillValue: TypeAlias = "ArrayLike"
ValidRange: TypeAlias = "Sequence[Bound | None] | NDArray[Any]"
TileShape: TypeAlias = "Sequence[int | np.integer[Any]] | NDArray[np.integer[Any]]"
Flag: TypeAlias = "bool | np.bool_"

_MODE = (
    "abs_error",
    "rel_error",
    "pointwise_error",
    "bits",
    "packing",
    "transform",
    "keep_extremes",
)
_IMMUTABLE = {type(None), bool, float, int, str}

to_json = json.JSONEncoder(separators=(",", ":")).encode


def plain(value: object) -> Any:
    """A value as Zarr v3 spells it in JSON. Integers keep all their bits."""
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float | np.floating):
        number = float(value)
        if math.isfinite(number):
            return number
        return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"
    if isinstance(value, complex | np.complexfloating):
        return [plain(value.real), plain(value.imag)]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return "".join(value)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biufc" or array.dtype.name == "bfloat16":
            return plain(array.tolist())
    elif isinstance(value, numbers.Integral):
        return int(value)
    raise Error(f"{value!r} cannot be a setting; give a number or text", "invalid-config")


def settings(**given: object) -> Config:
    """The settings that are not at their defaults, as plain JSON values."""
    if "valid_range" in given:
        given["valid_range"] = _limits(given["valid_range"])
    config = {key: plain(value) for key, value in given.items() if value is not None}
    for key in config.keys() & {"abs_error", "rel_error", "pointwise_error"}:
        config[key] = plain(_rounded(given[key], -math.inf))
    if config.get("keep_extremes") is False:
        del config["keep_extremes"]
    fill: Any = given.get("fill_value")
    if fill is not None and not isinstance(fill, list | tuple) and np.iscomplexobj(fill):
        # A real array would take a bare [real, imaginary] for two fills.
        config["fill_value"] = plain(np.ravel(fill))
    return config


def _limits(pair: object) -> object:
    """A valid range with None for an open end. What is not a pair is left for the codec to name."""
    if isinstance(pair, np.ndarray) and pair.ndim == 1:
        pair = list(pair)
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        return pair
    low, high = plain(_rounded(pair[0], math.inf)), plain(_rounded(pair[1], -math.inf))
    limits = [None if low == "-Infinity" else low, None if high == "Infinity" else high]
    return None if limits == [None, None] else limits


def _rounded(number: object, towards: float) -> object:
    """The codec reads floats and 64-bit integers, and would round anything wider to nearest."""
    if isinstance(number, np.longdouble):
        nearest = float(number)
    elif isinstance(number, int) and not -(2**63) <= number < 2**64:
        nearest = float(max(-sys.float_info.max, min(number, sys.float_info.max)))
    else:
        return number
    is_on_wrong_side = nearest < number if towards > 0 else nearest > number
    return math.nextafter(nearest, towards) if is_on_wrong_side else nearest


def mode_json(*values: object) -> str:
    """The `_MODE` settings as JSON. Writing that takes as long as a small array, so it is kept."""
    if _IMMUTABLE.issuperset(map(type, values)):
        return _mode_json(*values)
    return _mode_json.__wrapped__(*values)


@functools.lru_cache(maxsize=64, typed=True)
def _mode_json(*values: object) -> str:
    return to_json(settings(**dict(zip(_MODE, values, strict=True))))


def check(codec_id: str, config: Mapping[str, Any]) -> Config:
    """Has the codec check a config, and returns its canonical form."""
    if config.get("id", codec_id) != codec_id:
        raise Error(f"the config's id is {config['id']!r}, not {codec_id!r}", "invalid-config")
    if "zero_padding" in config:
        raise Error("`zero_padding` follows from an array's fill: leave it out", "invalid-config")
    text = to_json({"id": codec_id, **{key: plain(value) for key, value in config.items()}})
    canonical: Config = json.loads(sandbox().check_config(text))
    return canonical


def refuse_transform(transform: object) -> None:
    """For the Zarr codecs, which cannot tell whether they have written a chunk before."""
    if transform is not None:
        raise Error(
            "the Zarr codec does not write with `transform`: each write to part of a chunk would "
            "add error to the rest of it, beyond the bound. Leave it out, or write the data once "
            'with `linquant.dataset.shrink(..., transform="wavelet")`, whose chunks the Zarr codec '
            "reads",
            "invalid-config",
        )
