"""Makes a netCDF-4 file with every group, dimension, variable and attribute, but no values."""

from __future__ import annotations

import functools
import io
import math
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np

from .... import __version__
from ...._error import Error
from ...._sandbox import sandbox
from ....hdf5 import Linquant
from ...cf.numbers import NETCDF_TYPES, netcdf_fill
from ...model import chunking, names, notice
from ...plan import Plan, transforms
from ...plan.settings import TINY_BYTES
from . import attributes, enums, hdf5_names
from .dimensions import Dimensions

if TYPE_CHECKING:
    import xarray as xr

    from ...cf import Meaning

DEFLATE_LEVEL = 4
_MOST_CHUNK_BYTES = 2**32 - 1
_EXTENT = ("a coordinate", "cell bounds", "a time")
# CDO reads these too, but not a surface pressure in time, nor cells' volumes.
_OF_GRIDS = ("a term of a vertical coordinate", "a cell measure or weight")
_REFERRING = ("coordinates", "bounds", "climatology")
# Up to HDF5 1.8, each variable that can grow has an index of several KiB, however small it is.
_MOST_WASTEFUL_INDEXES = 8
# By default, more than eight attributes get a heap and two trees of their own.
_MOST_COMPACT_ATTRIBUTES = 64


@dataclass(frozen=True)
class Storage:
    """How HDF5 holds a variable. With no `settings`, to compress is to shuffle and deflate."""

    path: str
    dtype: np.dtype[Any]
    is_compressed: bool
    chunk_shape: tuple[int, ...]
    fill: Any  # For the padding of chunks. With none, they repeat their edges.
    settings: dict[str, Any] | None
    encoding: str | None  # If it holds strings.
    rounding: dict[str, Any] | None  # The settings of a loss that is stored without our filter.


def write(
    groups: names.Groups,
    plans: Mapping[str, Plan],
    path: Path,
    chunks: Mapping[str, int],
    is_classic_model: bool = False,
) -> list[tuple[xr.Variable, Storage]]:
    """Makes the file, and returns each variable with the place for its values.

    This uses h5py alone: netCDF4 cannot set our filter, and h5netcdf cannot reach a hidden
    dimension, nor let an enumerated variable grow.
    """
    stored, unfiltered = [], _needed_to_list(groups, plans)
    # HDF5 may crash if the disk fills while it lays out a file, so it does that in memory.
    header = io.BytesIO()
    with h5py.File(header, "w", track_order=True, libver=_versions(groups)) as file:
        maker = f"version=2,linquant={__version__},hdf5={h5py.version.hdf5_version}"
        # With room for the manifest's place, so that it stays where a cut file still has it.
        file.attrs["_NCProperties"] = np.array(maker, f"S{len(maker) + 64}")
        if is_classic_model:
            file.attrs["_nc3_strict"] = np.int32(1)
        dimensions, made = Dimensions(file), {"/": file}
        # Parents sort before their children, and siblings keep their order.
        for where in sorted(groups, key=lambda where: where.rstrip("/").count("/")):
            dataset = groups[where]
            if where != "/":
                made[where] = _define_group(made[posixpath.dirname(where)], where)
            group = made[where]
            own = dimensions.define(where, dataset)
            define_enum = functools.partial(enums.define, group, {*own, *dataset.variables})
            for key, value in dataset.attrs.items():
                if enums.is_declaration(key, value):
                    define_enum(value.dtype, inherit=False)
            attributes.write(group, dataset.attrs, f"group {where}", define_enum)
            for name, variable in dataset.variables.items():
                full_name = names.full_name(where, name)
                plan, is_needed = plans[full_name], full_name in unfiltered
                prefix = hdf5_names.PREFIX * hdf5_names.is_renamed(str(name), variable.dims, own)
                place = posixpath.join(where, f"{prefix}{name}")
                try:
                    hdf5_names.check(str(name), "variable")
                    limits = dimensions.use(place, variable.dims)
                    storage = _define(
                        group, place, variable, limits, plan, chunks, define_enum, is_needed
                    )
                except Error as error:
                    raise Error(f"{full_name}: {error}", error.kind) from error
                stored.append((variable, storage))
            dimensions.make_scales()
        dimensions.attach_scales()
        if notice.NAME not in file.attrs and any(it.settings is not None for _, it in stored):
            file.attrs[notice.NAME] = np.bytes_(notice.TEXT)
    path.write_bytes(header.getbuffer())
    return stored


def _needed_to_list(groups: names.Groups, plans: Mapping[str, Plan]) -> set[str]:
    """The variables that a tool reads to list a file and its extent, and so with no plugin."""
    variables = names.variables(groups)
    referenced = {
        posixpath.basename(str(word))
        for each in variables.values()
        for word in (*each.dims, *" ".join(str(each.attrs.get(k, "")) for k in _REFERRING).split())
    }

    def is_needed(name: str, variable: xr.Variable) -> bool:
        plan = plans[name]
        if plan.role in _EXTENT:
            # One that only its units or name mark, and that is given a bound, is a field.
            return not _is_lossy(plan.settings) or posixpath.basename(name) in referenced
        return plan.role in _OF_GRIDS and variable.ndim <= 2

    return {name for name, variable in variables.items() if is_needed(name, variable)}


def _is_lossy(settings: Mapping[str, Any] | None) -> bool:
    return any((settings or {}).get(key) for key in ("abs_error", "pointwise_error"))


def _versions(groups: names.Groups) -> tuple[str, str]:
    """The oldest format of HDF5 that does not bloat this file, and the newest to use."""
    growing = {dim for it in groups.values() for dim in it.encoding.get("unlimited_dims", ())}
    wasteful = sum(
        each.nbytes <= TINY_BYTES and not growing.isdisjoint(each.dims)
        for each in names.variables(groups).values()
    )
    return "v110" if wasteful > _MOST_WASTEFUL_INDEXES else "v108", "v110"


def _define_group(parent: h5py.Group, where: str) -> h5py.Group:
    name = posixpath.basename(where)
    hdf5_names.check(name, "group")
    if name in parent:
        message = f"in netCDF, the group {where} cannot have the name of a dimension or a type"
        raise Error(f"{message}: write Zarr", "unsupported")
    return parent.create_group(name, track_order=True)


def _define(
    group: h5py.Group,
    path: str,
    variable: xr.Variable,
    limits: tuple[int | None, ...],
    plan: Plan,
    chunks: Mapping[str, int],
    define_enum: Callable[[Any], Any],
    is_needed_to_list: bool,
) -> Storage:
    dtype = _stored_dtype(variable)
    attrs = dict(variable.attrs)
    facts = getattr(variable.encoding.get("dtype"), "metadata", None)
    enum_dtype = np.dtype(dtype, metadata=dict(facts or {}))
    enum = define_enum(enum_dtype)
    is_number = dtype.str[1:] in NETCDF_TYPES
    fill = variable.encoding.get("own_fill", netcdf_fill(dtype))
    if is_declared := attrs.get("_FillValue") is not None:
        fill = _declared_fill(plan.meaning, dtype)
        attrs["_FillValue"] = _as_attribute(fill, enum_dtype)
    settings = plan.settings if is_number and enum is None else None
    chunk_shape = chunking.chunk_shape(variable, chunks)
    if math.prod(chunk_shape) * dtype.itemsize > _MOST_CHUNK_BYTES:
        raise Error(f"netCDF-4's chunks are under 4 GiB, unlike {chunk_shape}", "limit-exceeded")

    is_tiny = variable.nbytes <= TINY_BYTES and chunks.keys().isdisjoint(map(str, variable.dims))
    # HDF5 keeps strings outside the chunks. An empty variable is there to grow.
    is_compressed = variable.ndim > 0 and dtype.kind != "O" and not (is_tiny and variable.size)
    is_chunked = variable.ndim > 0 and (None in limits or not is_tiny)
    options: dict[str, Any] = {"chunks": chunk_shape, "maxshape": limits} if is_chunked else {}
    padding, rounding = fill, None
    if variable.nbytes <= TINY_BYTES or is_needed_to_list:
        if settings and _is_lossy(settings):
            rounding = transforms.without(_keeping(settings, fill) or settings)
        settings = None
    if settings is not None:
        settings, declared = _keeping(settings, fill), _keeping(plan.stored or {}, fill)
        if settings is None or declared is None:
            settings, declared, padding = plan.settings, plan.stored or {}, None
            fill = fill if is_declared else None
        options |= Linquant(**dict[str, Any](declared, keep_extremes=False))
    elif is_compressed:
        options |= {"compression": "gzip", "compression_opts": DEFLATE_LEVEL, "shuffle": True}
    if variable.nbytes <= TINY_BYTES:
        options["dcpl"] = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        options["dcpl"].set_attr_phase_change(_MOST_COMPACT_ATTRIBUTES, _MOST_COMPACT_ATTRIBUTES)
    made = group.create_dataset(
        posixpath.basename(path),
        variable.shape,
        enum or dtype,
        fillvalue=fill,
        track_order=True,
        **options,
    )
    attributes.write(made, attrs, "it", define_enum)
    encoding = attributes.encoding(attrs) if dtype.kind == "O" else None
    return Storage(path, dtype, is_compressed, chunk_shape, padding, settings, encoding, rounding)


def _stored_dtype(variable: xr.Variable) -> np.dtype[Any]:
    if variable.dtype.kind in "OUT":
        return np.dtype(object, metadata={"vlen": str})
    if variable.dtype.str[1:] not in (*NETCDF_TYPES, "S1"):
        raise Error(f"netCDF has no type for {variable.dtype}: write Zarr", "unsupported")
    return np.dtype(str(variable.dtype.str[1:]))


def _declared_fill(meaning: Meaning, dtype: np.dtype[Any]) -> Any:
    """netCDF-4 allows `_FillValue` only the variable's own type, unlike netCDF-3 and Zarr."""
    fill = meaning.attrs["_FillValue"]
    if dtype.kind in "iuf":
        if (number := meaning.stored("_FillValue")) is not None:
            return dtype.type(number)
    elif isinstance(fill, str | bytes):
        text = fill.encode(errors="replace") if isinstance(fill, str) else fill
        if len(text) <= 1 if dtype.kind == "S" else b"\0" not in text:
            return text
    message = f"its _FillValue, {fill!r:.80}, is no value of type {meaning.dtype}"
    raise Error(f"{message}: write Zarr", "unsupported")


def _as_attribute(fill: Any, dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "O":
        return [fill]
    return (fill or b"\0") if dtype.kind == "S" else np.array(fill, dtype)


def _keeping(settings: dict[str, Any], fill: Any) -> dict[str, Any] | None:
    """Settings that keep HDF5's fill, as the filter's would; or None if they have no room."""
    given = settings.get("fill_value")
    fills = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if not np.isfinite(fill) or any(type(fill)(other) == fill for other in fills):
        return settings
    return (
        None
        if len(fills) == sandbox().max_fills()
        else settings | {"fill_value": [*fills, fill.item()]}
    )
