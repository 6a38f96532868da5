"""Writes a dataset in the format that its name asks for, whole or not at all."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from .._error import Error
from . import output, writing_netcdf, writing_zarr

if TYPE_CHECKING:
    from .plan import Plan
    from .reading import Groups


def write(
    groups: Groups,
    plans: Mapping[str, Plan] | None,
    path: Path,
    *,
    source: Path,
    zarr_format: int | None,
    chunks: Mapping[str, int],
    force: bool,
) -> None:
    """Writes NAME.zarr or NAME.nc. With no plans, reading it needs no linquant."""
    suffix = Path(path).suffix.lower()
    if suffix not in (".zarr", ".nc"):
        raise Error(f"the output {path} must be named NAME.zarr or NAME.nc", "invalid-config")
    if zarr_format not in (None, 2, 3):
        raise Error(f"the Zarr format must be 2 or 3, not {zarr_format}", "invalid-config")
    if zarr_format is not None and suffix != ".zarr":
        raise Error(f"a Zarr format was given, but {path} is netCDF", "invalid-config")
    _check_dimensions(groups, chunks)
    with output.whole(path, source=source, force=force) as draft:
        if suffix == ".zarr":
            writing_zarr.write(groups, plans, draft, chunks, 2 if zarr_format == 2 else 3)
        else:
            writing_netcdf.write(groups, plans, draft, chunks)


def _check_dimensions(groups: Groups, chunks: Mapping[str, int]) -> None:
    known = sorted({str(dim) for group in groups.values() for dim in group.dims})
    for name in chunks:
        if name not in known:
            raise Error(
                f"the chunks name {name}, which is not among the dimensions: {', '.join(known)}",
                "invalid-config",
            )
