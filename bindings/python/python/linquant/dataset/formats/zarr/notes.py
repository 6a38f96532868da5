"""Turns attributes into Zarr's JSON and back.

What Zarr has no place for goes in one attribute of each group, `HIDDEN`:

    dimensions   the length of each dimension that the group defines
    unlimited    the names of the unlimited ones
    types        the dtype of each of the group's attributes, or `bytes`, or netCDF's `string`
    nonfinite    each of those that holds NaN or an infinity, as Python writes it in JSON
    variables    in their order, each with its own `types`, and perhaps `nonfinite`, `fill`,
                 `own_fill` and `enum`
    sealed       in the root, if the store was written with a manifest
    manifest     that manifest, which the spare copy of the notes lacks

`fill` is a `_FillValue` that xarray could not read from Zarr, or null if the array shows one that
the variable lacks. `own_fill` is format 3's fill value, which format 2 has no separate place for.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ...._error import Error

HIDDEN = "_nc_linquant"  # xarray hides a group's attributes that start with "_nc".
SEALED, MANIFEST = "sealed", "manifest"
JOURNAL = f"{HIDDEN}.journal"  # The key of an append that is under way.
_TYPES = ("bytes", "string", *(np.dtype(code).name for code in "bhiqBHIQefd"))


def checked(hidden: Any) -> dict[str, Any]:
    """The value of `HIDDEN`, which any tool may have edited."""
    forms: dict[str, Callable[[Any], bool]] = {
        "dimensions": lambda lengths: _maps_to(lengths, _is_length),
        "unlimited": lambda dims: isinstance(dims, list) and all(type(d) is str for d in dims),
        "types": _is_types,
        "nonfinite": _is_texts,
        "variables": lambda variables: _maps_to(variables, _is_variable),
    }
    if not isinstance(hidden, dict):
        raise Error(f"the attribute {HIDDEN} is not a JSON object", "corrupt-stream")
    for key, has_form in forms.items():
        if key in hidden and not has_form(hidden[key]):
            raise Error(f"the attribute {HIDDEN} has malformed {key}", "corrupt-stream")
    return hidden


def to_json(attrs: Mapping[Any, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The attributes as JSON values, and the types that this loses.

    An enumerated type is an object. A list of text that is not all UTF-8 has the type `bytes`.
    """
    values: dict[str, Any] = {}
    types: dict[str, Any] = {}
    for name, value in attrs.items():
        if isinstance(value, bytes):
            values[name], types[name] = value.decode("latin-1"), "bytes"
        elif isinstance(value, list) and any(isinstance(each, bytes) for each in value):
            texts = (each if isinstance(each, bytes) else each.encode() for each in value)
            values[name], types[name] = [each.decode("latin-1") for each in texts], "bytes"
        elif isinstance(value, np.str_):
            values[name], types[name] = str(value), "string"
        elif isinstance(value, np.ndarray | np.generic):
            values[name] = value.tolist()
            if "enum_name" in (facts := value.dtype.metadata or {}):
                types[name] = {"dtype": value.dtype.name, **facts}
            elif value.dtype.kind in "iuf":
                types[name] = value.dtype.name
        else:
            values[name] = value
    return values, types


def from_json(values: Mapping[str, Any], types: Mapping[str, Any]) -> dict[str, Any]:
    """Undoes `to_json`."""
    return {name: _typed(value, types.get(name)) for name, value in values.items()}


def exactly(value: Any, dtype: np.dtype[Any]) -> Any:
    """The numbers in this dtype, or None if that would change them."""
    try:
        with np.errstate(all="ignore"):
            typed = np.array(value, dtype)
        same = np.array_equal(typed, value, equal_nan=True)
    except (TypeError, ValueError, OverflowError):
        return None
    return typed[()] if same else None


def _typed(value: Any, type_name: str | dict[str, Any] | None) -> Any:
    """Another tool may have changed the value since, and then the value wins."""
    if type_name is None:
        return value
    if isinstance(type_name, dict):
        facts = {key: type_name[key] for key in ("enum", "enum_name")}
        dtype = np.dtype(type_name["dtype"], metadata=facts)
        return value if exactly(value, dtype) is None else np.array(value, dtype)
    if type_name == "bytes" and isinstance(value, list):
        return [_typed(each, type_name) for each in value]
    if type_name == "string":
        return np.str_(value) if isinstance(value, str) else value
    if type_name == "bytes":
        fits = isinstance(value, str) and all(ord(letter) < 256 for letter in value)
        return value.encode("latin-1") if fits else value
    typed = exactly(value, np.dtype(type_name))
    return value if typed is None else typed


def _maps_to(value: Any, is_entry: Callable[[Any], bool]) -> bool:
    return isinstance(value, dict) and all(map(is_entry, value.values()))


def _is_length(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def _is_types(value: Any) -> bool:
    return _maps_to(value, lambda name: name in _TYPES or _is_enum(name))


def _is_enum(value: Any) -> bool:
    match value:
        case {"dtype": str(name)} if "int" in name and name in _TYPES:
            return _is_variable({"enum": value})
    return False


def _is_texts(value: Any) -> bool:
    return _maps_to(value, lambda text: isinstance(text, str))


def _is_variable(value: Any) -> bool:
    match value:
        case {"types": types} if not _is_types(types):
            return False
        case {"nonfinite": texts} if not _is_texts(texts):
            return False
        case {"own_fill": fill} if not isinstance(fill, int | float | str):
            return False
        case {"enum": {"enum": members, "enum_name": str()}}:
            return _maps_to(members, lambda number: type(number) is int)
    return isinstance(value, dict) and "enum" not in value
