"""Lists an HDF5 file by h5py's own walk, and refuses what netCDF would drop or crash on."""

from __future__ import annotations

import functools
import posixpath
from typing import Any

import h5py
import numpy as np

from ...._error import Error
from ...cf.numbers import netcdf_fill
from . import attributes, enums, hdf5_names, hdf5_values, listing
from .hdf5_types import Types


def groups(manager: Any) -> dict[str, listing.Group]:
    """The groups, by path, of the file that one of xarray's file managers opens."""
    nodes = _nodes(manager.acquire())
    named = {path: each.id for path, each in nodes.items() if isinstance(each, h5py.Datatype)}
    types = Types(named)
    scales = {each.id: path for path, each in nodes.items() if _is_scale(each)}
    scale_paths = set(scales.values())
    found: dict[str, listing.Group] = {}
    for path, node in nodes.items():
        above, name = posixpath.split(path)
        is_scale = path in scale_paths
        attrs = attributes.read(node, types, path, _label(path), is_scale=is_scale)
        if isinstance(node, h5py.Group):
            found[path] = listing.Group(attrs)
        elif isinstance(node, h5py.Dataset) and not (is_scale and _is_bare_dimension(node)):
            name = name.removeprefix(hdf5_names.PREFIX)
            if name in found[above].arrays:
                raise _refusal(path, "has the name of another variable")
            found[above].arrays[name] = _array(manager, path, node, attrs, types, scales)
        elif attrs:
            raise _refusal(path, f"is no variable, but has the attribute {next(iter(attrs))}")
    # The others are declared too, since netCDF takes the first of two equal types for both.
    for path, each in named.items() if types.unused else ():
        above, name = posixpath.split(path)
        if each.get_class() != h5py.h5t.ENUM:
            raise _refusal(path, "is a type that is not enumerated")
        declaration = np.zeros(0, types.dtype(each, path, _label(path)))
        found[above].types[enums.DECLARATION + name] = declaration
    return found


def sizes(file: h5py.File) -> dict[str, int]:
    """The bytes of each variable's values, by its full name."""
    return {name: node.id.get_storage_size() for name, node in variables(file).items()}


def variables(file: h5py.File) -> dict[str, h5py.Dataset]:
    """By their full names."""
    return {
        _label(path): node
        for path, node in _nodes(file).items()
        if isinstance(node, h5py.Dataset) and not _is_bare_dimension(node)
    }


def _nodes(file: h5py.File) -> dict[str, Any]:
    """The object at each link, by path, parents first."""
    nodes, pending = {"/": file["/"]}, ["/"]
    seen = {nodes["/"].id}
    for above in pending:
        for name in nodes[above]:
            if isinstance(name, bytes):
                raise _refusal(posixpath.join(above, repr(name)), "has a name that is not UTF-8")
            path = posixpath.join(above, name)
            parent, link = nodes[above].id, name.encode()
            if parent.links.get_info(link).type == h5py.h5l.TYPE_EXTERNAL:
                raise _refusal(path, "is a link to another file")
            try:
                node = nodes[path] = _wrapped(h5py.h5o.open(parent, link))
            except (KeyError, RuntimeError) as error:
                raise _refusal(path, f"leads to nothing that can be opened ({error})") from error
            # A second name for a variable is copied as a second variable.
            if isinstance(node, h5py.Group) or _is_scale(node):
                if node.id in seen:
                    raise _refusal(path, "is one of several links to a group or a dimension")
                seen.add(node.id)
            if isinstance(node, h5py.Group):
                pending.append(path)
    return nodes


def _wrapped(opened: Any) -> Any:
    """As indexing a group gives it, which is slower."""
    if isinstance(opened, h5py.h5d.DatasetID):
        return h5py.Dataset(opened, readonly=True)
    return h5py.Group(opened) if isinstance(opened, h5py.h5g.GroupID) else h5py.Datatype(opened)


def _array(
    manager: Any,
    path: str,
    node: h5py.Dataset,
    attrs: dict[str, Any],
    types: Types,
    scales: dict[Any, str],
) -> listing.Array:
    dtype = types.dtype(node.id.get_type(), path, _label(path))
    properties = node.id.get_create_plist()
    if properties.get_layout() == h5py.h5d.VIRTUAL or properties.get_external_count():
        raise _refusal(path, "has its values in other datasets or files")
    if node.shape is None:
        raise _refusal(path, "has no shape")
    dimensions = _dimensions(path, node, scales)
    values = hdf5_values.Values.of(manager, path, node, properties, dtype, attrs)
    size = node.id.get_storage_size()
    own = _own_fill(values.fill, dtype) if "_FillValue" not in attrs else None
    return listing.Array(
        attrs, dtype, node.shape, size, values.read, values.chunks or None, dimensions, own
    )


def _own_fill(fill: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "iuf" or fill in (0, netcdf_fill(dtype)) or np.isnan(fill):
        return None
    return dtype.type(fill)


def _dimensions(path: str, node: h5py.Dataset, scales: dict[Any, str]) -> dict[int, str]:
    """netCDF4 tells only their names, which a nearer group may have used again."""
    found, is_scale = {}, node.id in scales
    if is_scale and node.ndim > 1:
        # A scale can have none attached, so netCDF numbers them.
        file = node.file
        by_id = {int(file[each].attrs.get("_Netcdf4Dimid", -1)): each for each in scales.values()}
        ids = node.attrs.get("_Netcdf4Coordinates", ())
        if len(ids) != node.ndim or not all(each in by_id for each in ids):
            raise _refusal(path, "is a dimension scale of several axes")
        found = {axis: by_id[each] for axis, each in enumerate(ids)}
    elif is_scale and not node.ndim:
        raise _refusal(path, "is a dimension scale of no axis")
    elif not is_scale:
        attached = node.attrs.get("DIMENSION_LIST", ())
        dereference = functools.partial(h5py.h5r.dereference, id=node.id)
        found = {n: scales.get(dereference(r[-1]), "") for n, r in enumerate(attached) if len(r)}
        if found and len(found) != node.ndim:
            raise _refusal(path, "has dimension scales on only some of its axes")
    for scale in found.values():
        if not scale or not path.startswith(scale.rpartition("/")[0] + "/"):
            raise _refusal(path, "has a dimension that is neither in its group nor above it")
    return found


def _is_scale(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and node.is_scale


def _is_bare_dimension(node: h5py.Dataset) -> bool:
    label = node.attrs.get("NAME") if node.is_scale else None
    return isinstance(label, bytes) and label.startswith(hdf5_names.BARE_DIMENSION.encode())


def _label(path: str) -> str:
    return path[1:].replace(hdf5_names.PREFIX, "") or "group /"


def _refusal(path: str, fault: str) -> Error:
    return Error(f"{_label(path)} {fault}, so it cannot be copied", "unsupported")
