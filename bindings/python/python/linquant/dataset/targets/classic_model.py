"""Whether a netCDF-4 copy keeps to the classic data model."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error
from ..formats.netcdf import attributes
from ..run import remarks

if TYPE_CHECKING:
    from ..model.names import Groups
    from ..request import NetcdfFormat

_TYPES = ("i1", "i2", "i4", "f4", "f8", "S1")


def applies(groups: Groups, requested: NetcdfFormat | None) -> bool:
    """By default it does if the source has that model, and the copy still fits it."""
    is_inherited = requested is None and groups["/"].encoding.get("is_classic_model", False)
    if requested != "netcdf4-classic" and not is_inherited:
        return False
    if (misfit := next(_misfits(groups), None)) is None:
        return True
    if not is_inherited:
        message = f"the classic data model cannot hold {misfit}: use --netcdf-format netcdf4"
        raise Error(message, "unsupported")
    remarks.add(f"the output is not NETCDF4_CLASSIC, which cannot hold {misfit}")
    return False


def _misfits(groups: Groups) -> Iterator[str]:
    yield from (f"the group {path}" for path in groups if path != "/")
    root = groups["/"]
    lengths = {**root.encoding.get("dimensions", {}), **root.sizes}
    unlimited = root.encoding.get("unlimited_dims", ())
    # To netCDF, only an unlimited axis can be empty.
    growing = [str(dim) for dim, length in lengths.items() if dim in unlimited or not length]
    if len(growing) > 1:
        yield f"several unlimited dimensions ({', '.join(growing)})"
    yield from _misfit_attributes(root.attrs, "group /")
    for name, variable in root.variables.items():
        if _is_enumerated(variable.encoding.get("dtype")):
            yield f"the enumerated type of {name}"
        if variable.dtype.str[1:] not in _TYPES:
            yield f"{name}, of type {'string' if variable.dtype.kind in 'OUT' else variable.dtype}"
        # A fill takes its variable's type.
        attrs = {key: value for key, value in variable.attrs.items() if key != "_FillValue"}
        yield from _misfit_attributes(attrs, str(name))


def _misfit_attributes(attrs: Mapping[Any, Any], owner: str) -> Iterator[str]:
    for name, given in attrs.items():
        if isinstance(value := attributes.as_classic(given), str | bytes):
            continue
        dtype = np.asarray(value).dtype
        if dtype.kind not in "if" or dtype.str[1:] not in _TYPES or _is_enumerated(dtype):
            yield f"the type of the attribute {name} of {owner}"


def _is_enumerated(dtype: Any) -> bool:
    return "enum" in (getattr(dtype, "metadata", None) or ())
