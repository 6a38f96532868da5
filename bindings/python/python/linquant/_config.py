"""Settings as Python users spell them, turned into the plain JSON that the codec checks."""

from __future__ import annotations

import functools
import json
import math
import numbers
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from ._error import Error
from ._sandbox import sandbox

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Config: TypeAlias = dict[str, Any]
Packing: TypeAlias = Literal["plain", "fast", "small"]
Bits: TypeAlias = "int | np.integer[Any]"
Bound: TypeAlias = "float | np.floating[Any] | np.integer[Any]"
FillValue: TypeAlias = "ArrayLike"

_IMMUTABLE = {type(None), float, int, str}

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
    """The settings that are not None, as plain JSON values."""
    config = {key: plain(value) for key, value in given.items() if value is not None}
    for key in ("abs_error", "rel_error"):
        bound = given.get(key)
        # The codec reads integers of up to 64 bits, and would round anything wider to nearest.
        if isinstance(bound, np.longdouble) or (isinstance(bound, int) and bound >= 2**64):
            config[key] = plain(_float_at_most(bound))
    fill: Any = given.get("fill_value")
    if fill is not None and not isinstance(fill, list | tuple) and np.iscomplexobj(fill):
        # A real array would take a bare [real, imaginary] for two fills.
        config["fill_value"] = plain(np.ravel(fill))
    return config


def _float_at_most(bound: int | np.longdouble) -> float:
    nearest = float(min(bound, sys.float_info.max) if isinstance(bound, int) else bound)
    return math.nextafter(nearest, -math.inf) if nearest > bound else nearest


def mode_json(abs_error: object, rel_error: object, bits: object, packing: object) -> str:
    """These settings as JSON. Writing that takes as long as a small array does, so it is kept."""
    if {type(abs_error), type(rel_error), type(bits), type(packing)} <= _IMMUTABLE:
        return _mode_json(abs_error, rel_error, bits, packing)
    return _mode_json.__wrapped__(abs_error, rel_error, bits, packing)


@functools.lru_cache(maxsize=64, typed=True)
def _mode_json(abs_error: object, rel_error: object, bits: object, packing: object) -> str:
    return to_json(settings(abs_error=abs_error, rel_error=rel_error, bits=bits, packing=packing))


def check(codec_id: str, config: Mapping[str, Any]) -> Config:
    """Has the codec check a config, and returns its canonical form."""
    if config.get("id", codec_id) != codec_id:
        raise Error(f"the config's id is {config['id']!r}, not {codec_id!r}", "invalid-config")
    text = to_json({"id": codec_id, **{key: plain(value) for key, value in config.items()}})
    canonical: Config = json.loads(sandbox().check_config(text))
    return canonical
