"""Some of a dataset's variables, with all that describes them."""

from __future__ import annotations

import fnmatch
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from ..._error import Error
from ..cf import roles
from ..model import lazy, names
from . import places

if TYPE_CHECKING:
    from ..manifest.record import Grid
    from ..model.names import Groups


def chosen(groups: Groups, wanted: str | Sequence[str]) -> Groups:
    """Without the groups and dimensions that nothing is left in."""
    known = names.variables(groups)
    kept = _with_descriptions(groups, known, _matches(known, wanted))
    found = {}
    for path, dataset in groups.items():
        below = [known[name] for name in kept if name.startswith(names.full_name(path, ""))]
        if not below:
            continue
        used = {posixpath.basename(str(dim)) for each in below for dim in each.dims}
        own = {str(k): v for k, v in dataset.variables.items() if names.full_name(path, k) in kept}
        attrs = dict(dataset.attrs)
        if isinstance(listed := attrs.pop("coordinates", None), str) and (
            left := [word for word in listed.split() if word in own]
        ):
            attrs["coordinates"] = " ".join(left)
        lengths = dataset.encoding.get("dimensions", dataset.sizes)
        unlimited = dataset.encoding.get("unlimited_dims", ())
        found[path] = lazy.dataset(
            own,
            attrs,
            {dim: length for dim, length in lengths.items() if dim in used},
            {dim for dim in unlimited if posixpath.basename(dim) in used},
        )
        found[path].encoding = dataset.encoding | found[path].encoding
    return found


def needed(
    groups: Groups, wanted: str | Sequence[str] | None, gone: Mapping[str, Grid]
) -> set[str]:
    """Those of the lost variables that would have been chosen."""
    if wanted is None or not gone:
        return set(gone)
    there = names.variables(groups)
    lost = {name: xr.Variable(it.dims, np.empty([0] * len(it.dims))) for name, it in gone.items()}
    found = set(_matches(lost | there, wanted))
    for name in _with_descriptions(groups, there, list(found)):
        found.update(_describing(groups, lost | there, name))
        for dim in there[name].dims:
            above = places.upwards(places.group_of(name), str(dim))
            found.update(names.full_name(*each) for each in above)
    return found & gone.keys()


def _matches(known: Mapping[str, object], wanted: str | Sequence[str]) -> list[str]:
    keys = [wanted] if isinstance(wanted, str) else wanted
    if not isinstance(keys, list | tuple) or not keys or not all(isinstance(k, str) for k in keys):
        raise Error(f"variables must be names or patterns, not {wanted!r}", "invalid-config")
    found = []
    for key in keys:
        name = key.removeprefix("/")
        matches = [name] if name in known else [k for k in known if fnmatch.fnmatchcase(k, name)]
        if not matches:
            message = f"{key!r} matches no variable; the variables are: {', '.join(known)}"
            raise Error(message, "invalid-config")
        found += matches
    return found


def _with_descriptions(
    groups: Groups, known: Mapping[str, xr.Variable], pending: list[str]
) -> set[str]:
    kept: set[str] = set()
    while pending:
        if (name := pending.pop()) in known and name not in kept:
            kept.add(name)
            pending += _describing(groups, known, name)
    return kept


def _describing(groups: Groups, known: Mapping[str, xr.Variable], name: str) -> Iterator[str]:
    path, variable = places.group_of(name), known[name]
    yield from (other for other, _ in roles.named_by(variable, path, known))
    # A gathered axis counts the cells of others.
    for dim in (*variable.dims, *str(variable.attrs.get("compress", "")).split()):
        yield places.coordinate(groups, path, str(dim)) or ""
    # xarray lists with the group the coordinates that no variable claims.
    for listed, _ in roles.named_by(groups[path], path, known):
        if listed in known and set(known[listed].dims) <= set(variable.dims):
            yield listed
    # A ragged array's counts and indices name it, and not the other way round.
    for key, other in groups[path].variables.items():
        is_index = "instance_dimension" in other.attrs and set(other.dims) <= set(variable.dims)
        if is_index or str(other.attrs.get("sample_dimension")) in variable.dims:
            yield names.full_name(path, key)
