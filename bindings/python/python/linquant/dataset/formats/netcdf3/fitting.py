"""Fits a dataset to the classic data model, with every value kept, or says what does not fit."""

from __future__ import annotations

import dataclasses
import re
import unicodedata
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...._error import Error
from ...cf import Meaning
from ...cf.numbers import NETCDF_TYPES, netcdf_fill
from ...run import remarks

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ...model.names import Groups

VERSIONS = {"classic": 1, "64bit-offset": 2, "cdf5": 5}
# What stands for the integers that only CDF-5 has, as long as it holds their values.
_STAND_INS = {"u1": "i2", "u2": "i4", "u4": "i4", "i8": "i4", "u8": "i4"}
_NAME = re.compile(r"[\w\x80-\ud7ff\ue000-\U0010ffff][^\0-\x1f\x7f/\ud800-\udfff]*(?<! )")
_MOST_NAME_BYTES = 256


@dataclasses.dataclass(frozen=True)
class Coding:
    """How a variable's values are written."""

    name: str
    dtype: np.dtype[Any]
    form: str
    has_fill: bool

    def converted(self, block: NDArray[Any]) -> NDArray[Any]:
        values = block.astype(self.dtype.newbyteorder(">"), order="C")
        if block.dtype.str[1:] == self.dtype.str[1:]:
            return values
        changed = values != block
        if not self.has_fill and block.itemsize > 1:
            # Each type has its own default fill, so the cell would cease or come to be missing.
            changed |= (block == netcdf_fill(block.dtype)) | (values == netcdf_fill(self.dtype))
        if changed.any():
            what = f"{self.name}, whose {block.dtype.name} values include {block[changed][0]}"
            raise refusal(self.form, what, "cdf5")
        return values


class Variable(NamedTuple):
    source: xr.Variable
    coding: Coding
    attrs: dict[str, NDArray[Any]]


class Contents(NamedTuple):
    form: str
    dimensions: dict[str, int]
    record: str | None  # The unlimited dimension.
    attrs: dict[str, NDArray[Any]]
    variables: dict[str, Variable]


def refusal(form: str, what: str, instead: str = "netcdf4") -> Error:
    message = f"the format {form} cannot hold {what}: use --netcdf-format {instead}"
    return Error(message, "unsupported")


def fitted(groups: Groups, form: str) -> Contents:
    if inner := [path for path in groups if path != "/"]:
        raise refusal(form, f"the group {inner[0]}")
    root = groups["/"]
    listed = {**root.encoding.get("dimensions", {}), **root.sizes}
    dimensions = {_name(name, "dimension", form): length for name, length in listed.items()}
    variables = {
        _name(name, "variable", form): _variable(str(name), each, form)
        for name, each in root.variables.items()
    }
    attrs = _attributes(root.attrs, "the dataset", form)
    return Contents(form, dimensions, _record(root, dimensions, form), attrs, variables)


def _record(root: xr.Dataset, dimensions: dict[str, int], form: str) -> str | None:
    """There is one at most, and it comes first in its variables. No other can be empty."""
    unlimited = root.encoding.get("unlimited_dims", ())
    inner = {dim for each in root.variables.values() for dim in each.dims[1:]}
    wanted = [name for name, length in dimensions.items() if name in unlimited or not length]
    wanted.sort(key=lambda name: dimensions[name] > 0)
    record = next((name for name in wanted if name not in inner), None)
    for name in wanted:
        if name != record and not dimensions[name]:
            raise refusal(form, f"the empty dimension {name}")
        if name != record:
            remarks.add(f"{name} gets a fixed length: in {form}, only one first axis is unlimited")
    return record


def _name(given: object, noun: str, form: str) -> str:
    name = str(given)
    is_legal = _NAME.fullmatch(name) and unicodedata.is_normalized("NFC", name)
    if not is_legal or len(name.encode()) > _MOST_NAME_BYTES:
        raise refusal(form, f"the name of the {noun} {name!r:.80}")
    return name


def _variable(name: str, variable: xr.Variable, form: str) -> Variable:
    code, attrs = variable.dtype.str[1:], dict(variable.attrs)
    if "enum" in (getattr(variable.encoding.get("dtype"), "metadata", None) or ()):
        raise refusal(form, f"{name}, whose type is enumerated")
    if variable.dtype.kind in "OTU":
        raise refusal(form, f"{name}, which holds strings")
    if code not in (*NETCDF_TYPES, "S1"):
        raise Error(f"{name}: netCDF has no type for {variable.dtype}: write Zarr", "unsupported")
    dtype = np.dtype(code if form == "cdf5" else _STAND_INS.get(code, code))
    if dtype.str[1:] != code:
        if str(attrs.pop("_Unsigned", "")).lower() == ("false" if "u" in code else "true"):
            raise refusal(form, f"{name}, whose {variable.dtype} has another sign", "cdf5")
        remarks.add(f"{name} becomes {dtype}, with the same values: {form} has no {variable.dtype}")
    fill = attrs.pop("_FillValue", None)
    if fill is not None and code != "S1":
        if (number := Meaning.of(variable).stored("_FillValue")) is None:
            raise Error(f"{name}: its _FillValue is no {variable.dtype}: write Zarr", "unsupported")
        fill = np.array(number, code)
    fill = variable.encoding.get("own_fill") if fill is None else fill
    if fill is not None:
        if code != "S1" and dtype.kind != "f" and np.array(fill).astype(dtype) != fill:
            raise refusal(form, f"the _FillValue of {name}, {fill}", "cdf5")
        typed = (fill or b"\0") if code == "S1" else np.array(fill).astype(dtype)
        attrs = {"_FillValue": typed} | attrs
    coding = Coding(name, dtype, form, fill is not None)
    return Variable(variable, coding, _attributes(attrs, name, form))


def _attributes(attrs: Mapping[Any, Any], owner: str, form: str) -> dict[str, NDArray[Any]]:
    return {
        _name(key, "attribute", form): _attribute(value, f"the attribute {key} of {owner}", form)
        for key, value in attrs.items()
    }


def _attribute(value: Any, label: str, form: str) -> NDArray[Any]:
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, str | bytes):
        return np.frombuffer(value.encode() if isinstance(value, str) else value, "S1")
    try:
        array = np.atleast_1d(value)
    except ValueError:
        array = np.empty(1, object)
    code = array.dtype.str[1:]
    if array.ndim > 1 or code not in NETCDF_TYPES or array.dtype.metadata:
        raise refusal(form, f"{label}, which is neither one text nor plain numbers")
    for each in (code,) if form == "cdf5" or code not in _STAND_INS else (_STAND_INS[code], "f8"):
        if each == code or array.astype(each).tolist() == array.tolist():
            return array.astype(">" + each)
    raise refusal(form, f"{label}, {value}", "cdf5")
