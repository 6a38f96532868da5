"""Which variable gets which of the user's bounds."""

from __future__ import annotations

import fnmatch
import numbers
import posixpath
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from .._error import Error
from . import conventions

if TYPE_CHECKING:
    import xarray as xr

Bounds: TypeAlias = Mapping[str, Mapping[str, float]]

_KINDS = ("abs_error", "pointwise_error", "rel_error")
# Attributes that name the variables which say where a value is.
_REFERENCES = ("coordinates", "bounds", "climatology", "node_coordinates", "grid_mapping")


def variables(groups: Mapping[str, xr.Dataset]) -> dict[str, xr.Variable]:
    """Every variable, by its full name."""
    return {
        _full_name(path, name): variable
        for path, dataset in groups.items()
        for name, variable in dataset.variables.items()
    }


def match(groups: Mapping[str, xr.Dataset], bounds: Bounds) -> dict[str, Mapping[str, float]]:
    """The bound of each variable that has one. A full name wins, and then the earliest pattern."""
    if not isinstance(bounds, Mapping):
        raise _invalid(f"bounds must map names of variables to bounds, not be {bounds!r}")
    known = variables(groups)
    named: dict[str, Mapping[str, float]] = {}
    patterned: dict[str, Mapping[str, float]] = {}
    for key, given in bounds.items():
        bound = _validated(key, given)
        name = key.removeprefix("/")
        if name in known:
            named[name] = bound
            continue
        matches = [each for each in known if fnmatch.fnmatchcase(each, name)]
        if not matches:
            listed = ", ".join(known) or "none"
            raise _invalid(f"{key!r} matches no variable; the variables are: {listed}")
        patterned = dict.fromkeys(matches, bound) | patterned
    spared = set(_coordinates(groups, known))
    return {
        name: named[name] if name in named else patterned[name]
        for name, variable in known.items()
        if name in named or (name in patterned and name not in spared and _is_measured(variable))
    }


def _validated(name: object, bound: object) -> dict[str, float]:
    if not isinstance(name, str):
        raise _invalid(f"a bound's name must be text, not {name!r}")
    if not isinstance(bound, Mapping) or not bound:
        raise _invalid(f'{name}: expected a bound such as {{"abs_error": 0.01}}, not {bound!r}')
    for kind, size in bound.items():
        if kind not in _KINDS:
            raise _invalid(f"{name}: {kind!r} is not one of {', '.join(_KINDS)}")
        if not _is_size(size):
            raise _invalid(f"{name}: {kind} must be a finite number from 0 up, not {size!r}")
    if bound.get("pointwise_error", 0) >= 1:
        raise _invalid(f"{name}: pointwise_error must be below 1, not {bound['pointwise_error']}")
    if "rel_error" in bound and len(bound) > 1:
        raise _invalid(f"{name}: rel_error cannot be given with another bound")
    return {kind: float(size) for kind, size in bound.items()}


def _is_size(size: Any) -> bool:
    if isinstance(size, bool) or not isinstance(size, numbers.Real):
        return False
    return 0 <= (size if isinstance(size, int) else float(size)) <= sys.float_info.max


def _is_measured(variable: xr.Variable) -> bool:
    """Whether it holds quantities, as opposed to flags, times, counts or text."""
    attrs = variable.attrs
    is_flag = any(key in attrs for key in ("flag_values", "flag_masks", "flag_meanings"))
    is_time = (
        "since" in str(attrs.get("units")).lower().split()
        or str(attrs.get("dtype")).startswith("timedelta64")
        or str(attrs.get("standard_name")) == "time"
    )
    is_axis = str(attrs.get("axis")) in ("X", "Y", "Z", "T")
    kinds = "iufc" if conventions.is_packed(variable) else "fc"
    return variable.dtype.kind in kinds and not (is_flag or is_time or is_axis)


def _coordinates(groups: Mapping[str, xr.Dataset], known: Mapping[str, object]) -> Iterator[str]:
    for path, dataset in groups.items():
        yield from (_full_name(path, name) for name in dataset.coords)
        owners: list[xr.Dataset | xr.Variable] = [dataset, *dataset.variables.values()]
        for owner in owners:
            for key in _REFERENCES:
                value = owner.attrs.get(key, owner.encoding.get(key, ""))
                for text in value if isinstance(value, list | tuple) else [value]:
                    for reference in str(text).split():
                        yield from _resolved(reference.removesuffix(":"), path, known)


def _resolved(reference: str, path: str, known: Mapping[str, object]) -> list[str]:
    """As CF searches: a path is followed, and a bare name is sought upwards and then anywhere."""
    if "/" in reference:
        return [posixpath.normpath(posixpath.join("/", path, reference)).lstrip("/")]
    while (name := _full_name(path, reference)) not in known:
        if not path.strip("/"):
            return [each for each in known if posixpath.basename(each) == reference]
        path = posixpath.dirname(path)
    return [name]


def _full_name(path: str, name: object) -> str:
    return f"{path.strip('/')}/{name}".removeprefix("/")


def _invalid(message: str) -> Error:
    return Error(message, "invalid-config")
