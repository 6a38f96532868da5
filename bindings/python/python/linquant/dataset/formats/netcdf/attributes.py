"""Attributes in netCDF's own types.

Text is `char` if it is a `str`, or `bytes` that are not UTF-8; and `string` if it is a `numpy.str_`
or a list. The difference matters, as Fortran reads only `char`. An enumerated value is an array
whose dtype has the type in its metadata.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from ...._error import Error
from ...cf.numbers import NETCDF_TYPES
from . import enums, hdf5_names

if TYPE_CHECKING:
    from .hdf5_types import Types

# How netCDF-4 lies in HDF5. They are no part of the data.
_OF_SCALES = {"CLASS", "NAME", "REFERENCE_LIST"}
_OF_LAYOUT = {"DIMENSION_LIST", "_Netcdf4Coordinates", "_Netcdf4Dimid", "_nc3_strict"}
_OF_LAYOUT |= {"_IsNetcdf4", "_NCProperties", "_SuperblockVersion"}
_RESERVED = _OF_SCALES | _OF_LAYOUT | {"_ARRAY_DIMENSIONS", "_Codecs", "_Format"}
# On a variable of `char` these hold values, among which a last NUL is no terminator.
_VALUES = {"_FillValue", "missing_value", "valid_max", "valid_min", "valid_range"}
_FLAGS = {"flag_masks", "flag_values"}


def read(
    node: h5py.HLObject, types: Types, path: str, label: str, *, is_scale: bool
) -> dict[str, Any]:
    """Those of one of HDF5's objects."""
    hidden = _OF_LAYOUT | _OF_SCALES if is_scale else _OF_LAYOUT
    manager = node.attrs
    stored = {
        name: _read(manager.get_id(name), types, path, f"the attribute {name} of {label}")
        for name in manager
        if name not in hidden
    }
    is_array = isinstance(node, h5py.Dataset)
    return as_read(
        stored, is_char=is_array and types.dtype(node.id.get_type(), path, label) == "S1"
    )


def as_read(stored: Mapping[str, Any], *, is_char: bool) -> dict[str, Any]:
    """Takes each as `bytes` if it is `char`, a list of them if `string`, or else a flat array."""
    found: dict[str, Any] = {}
    for name, value in stored.items():
        if isinstance(value, bytes) and name == "_FillValue":
            found[name] = value
        elif isinstance(value, bytes):
            is_values = name in _FLAGS or (is_char and name in _VALUES)
            found[name] = _text(value if is_values else value.rstrip(b"\0"))
        elif isinstance(value, list):
            texts = [_text(each) for each in value]
            if len(texts) == 1 and name == "_FillValue":
                found[name] = texts[0]
            elif any(isinstance(each, bytes) for each in texts):
                found[name] = value
            else:
                found[name] = np.str_(texts[0]) if len(texts) == 1 else texts
        elif value.size != 1:
            found[name] = value
        else:
            # A scalar would forget an enumerated type, which a fill shares with its variable.
            is_enum = value.dtype.metadata and name != "_FillValue"
            found[name] = value.reshape(()) if is_enum else value[0]
    return found


def encoding(attrs: Mapping[Any, Any]) -> str:
    """That of a variable's strings."""
    return str(attrs.get("_Encoding", "utf-8"))


def write(
    node: h5py.HLObject, attrs: Mapping[Any, Any], label: str, define: Callable[[Any], Any]
) -> None:
    """Sets them on one of HDF5's objects. `define` gives a dtype's enumerated type, if any."""
    is_classic_model = "_nc3_strict" in node.file.attrs
    for name, value in attrs.items():
        hdf5_names.check_attribute(name)
        if enums.is_declaration(name, value):
            continue
        enum = define(getattr(value, "dtype", None))
        try:
            if name in _RESERVED:
                raise ValueError("the name is reserved")
            if enum is None:
                node.attrs[name] = _stored(as_classic(value) if is_classic_model else value)
            else:
                _write_enum(node, name, np.ravel(value), enum)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            message = f"{label} has an attribute, {name}, that netCDF cannot hold ({error})"
            raise Error(f"{message}: write Zarr", "unsupported") from error


def as_classic(value: Any) -> Any:
    """The same text or integers in a type of the classic data model, where one holds them."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, str | bytes):
        return str(value) if isinstance(value, str) else value
    array = np.asarray(value)
    if array.dtype.str[1:] in ("u1", "u2", "u4", "i8", "u8") and not array.dtype.metadata:
        for code in "i4", "f8":
            if array.astype(code).tolist() == array.tolist():
                return array.astype(code)
    return value


def _read(attribute: h5py.h5a.AttrID, types: Types, user: str, label: str) -> Any:
    stored, shape = attribute.get_type(), attribute.shape
    dtype = types.dtype(stored, user, label)
    if len(shape or ()) > 1:
        raise Error(f"{label} has {len(shape)} axes, so it cannot be copied", "unsupported")
    is_text = dtype.kind in "OS"
    is_fixed = is_text and not stored.is_variable_str()
    values = np.zeros(0 if shape is None else shape or 1, stored.dtype if is_text else dtype)
    if values.size:
        # Converting fixed text would end it at its first NUL.
        attribute.read(values, mtype=stored if is_fixed else h5py.h5t.py_create(values.dtype))
    if is_fixed and not shape:
        return values.tobytes()
    return [bytes(each).partition(b"\0")[0] for each in values] if is_text else values


def _text(stored: bytes) -> str | bytes:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored


def _write_enum(node: h5py.HLObject, name: str, values: Any, enum: h5py.Datatype) -> None:
    space = h5py.h5s.create_simple(values.shape)
    h5py.h5a.create(node.id, name.encode(), enum.id, space).write(values, mtype=enum.id)


def _stored(value: Any) -> Any:
    if isinstance(value, np.str_):
        value = [value]
    elif isinstance(value, str | bytes):
        text = value.encode() if isinstance(value, str) else bytes(value)
        charset = "utf-8" if isinstance(value, str) and not value.isascii() else "ascii"
        return np.array(text, h5py.string_dtype(charset, len(text))) if text else h5py.Empty("S1")
    is_list = isinstance(value, list | tuple) or np.ndim(value) == 1
    if is_list and len(value) and all(isinstance(item, str | bytes) for item in value):
        texts = [item.encode() if isinstance(item, str) else bytes(item) for item in value]
        return np.array(texts, h5py.string_dtype())
    array = np.atleast_1d(value)
    if array.ndim > 1 or array.dtype.str[1:] not in NETCDF_TYPES:
        raise TypeError("it is neither text nor a list of numbers")
    return array.astype(array.dtype.str[1:]) if array.size else h5py.Empty(array.dtype)
