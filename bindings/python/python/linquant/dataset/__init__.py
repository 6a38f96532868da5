"""Shrinks whole datasets, and checks the result. It needs the extra `datasets`.

A source is the path or URL of a netCDF file, a GRIB file or a Zarr store; a Zarr store object; or
an xarray `Dataset` or `DataTree`, lazy or not. With `along`, it may be a list of those, or a
pattern. A target is the path or URL `NAME.zarr`, or `NAME.nc` for netCDF-4, or a Zarr store object.
It appears whole or not at all, and never in the source's place.

Each function returns what `linquant dataset` prints with `--json`, prints nothing itself, and
raises `linquant.Error`. All take these keywords:

    along       The axis along which several sources are joined, in the order of their coordinate.
    scheduler   A Dask cluster's address, or its `Client`. By default threads do the work.
    threads     The most threads to use; by default one per core.
    progress    Whether to show progress on standard error.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from .._error import CheckError, Error
from . import (
    appending,
    auditing,
    causes,
    describing,
    formats,
    pipeline,
    report,
    targets,
    trees,
    tuning,
)
from .compare.evidence import Detail
from .plan import bounds_file
from .request import Part, Request
from .run import remarks, scheduling

if TYPE_CHECKING:
    from os import PathLike
    from pathlib import Path

    from .._settings.config import Packing, Transform
    from .formats import Source, Target
    from .formats.protocols import Reader
    from .plan import Bounds
    from .report import Report
    from .report.html.sections import Section
    from .request import NetcdfFormat, Selection
    from .run.scheduling import Scheduler

__all__ = ["CheckError", "check", "expand", "info", "shrink", "tune"]


def shrink(
    source: Source,
    target: Target | None = None,
    bounds: Bounds | None = None,
    *,
    config: str | PathLike[str] | None = None,
    recommended: bool = False,
    packing: Packing | None = None,
    transform: Transform | None = None,
    keep_extremes: bool = True,
    chunks: Mapping[str, int] | None = None,
    shards: Mapping[str, int] | None = None,
    zarr_format: Literal[2, 3] | None = None,
    along: str | None = None,
    append: bool | str = False,
    each: bool = False,
    in_place: bool = False,
    force: bool = False,
    scheduler: Scheduler = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Writes a smaller copy, and reports each variable's loss and its size before and after.

    After an interruption, the same call keeps the work that is whole, and finishes the rest.

    Args:
        bounds: For each name or pattern, `abs_error`, `pointwise_error` or `rel_error`, in the
            variable's physical units: `{"t2m": {"abs_error": 0.01}}`. What has none is lossless.
        config: A JSON file that holds the bounds instead.
        recommended: What has no bound takes that of `compression-recommendations`, if an entry is
            its own for certain. The report says which, or why there is none.
        packing: As in `linquant.encode`.
        transform: `"wavelet"` gives the smallest copies of smooth fields, and does not keep the
            order of values. It applies to floats under `abs_error` or `rel_error`.
        keep_extremes: Nothing decodes beyond a variable's least and greatest values. Finding them
            takes a pass over the data.
        chunks: The length of a chunk along these dimensions.
        shards: The length of a shard along these dimensions, in Zarr 3.
        zarr_format: 3 by default.
        append: Continue a Zarr target `along` its axis, or along this one, under the bounds that
            it records. If it does not exist, it is made.
        each: The source and the target are folders: each file is written as netCDF-4.
        in_place: With no target: each netCDF-4 file is shrunk, checked, and then replaced.
        force: Replace the target if it exists. With `in_place`, replace netCDF-3 files too.

    Raises:
        CheckError: Under `each`, some files failed. The others are written.
    """
    with _command(scheduler, threads, progress) as notes:
        bounds, along = bounds_file.chosen(bounds, config), _axis(along, append)
        layout = chunks or {}, shards or {}, zarr_format
        request = Request(
            bounds,
            packing,
            keep_extremes,
            *layout,
            along,
            force,
            transform=transform,
            is_append=bool(append),
            recommended=bool(recommended),
        )
        if append and (force or each or in_place):
            raise Error("--append goes with none of --force, --each, --in-place", "invalid-config")
        if in_place == (target is not None):
            raise Error("give either an output or --in-place", "invalid-config")
        if target is None:
            return _ended(trees.replace(_folder(source, along), request, each=each), notes)
        if append and formats.names_netcdf(target):
            raise Error(f"cannot append to {formats.label(target)}: use NAME.zarr", "unsupported")
        if append and along and targets.exists(target):
            reader = formats.reader(source, target, along)
            return _ended(appending.append(reader, target, along, request), notes)
        if not (bounds or recommended):
            notes.append("no bound was given, so nothing is lost; `dataset tune` shows some")
        return _ended(_copy(source, target, request, each), notes)


def expand(
    source: Source,
    target: Target,
    *,
    variables: str | Sequence[str] | None = None,
    select: Selection | None = None,
    salvage: bool = False,
    netcdf_format: NetcdfFormat | None = None,
    chunks: Mapping[str, int] | None = None,
    shards: Mapping[str, int] | None = None,
    zarr_format: Literal[2, 3] | None = None,
    along: str | None = None,
    each: bool = False,
    force: bool = False,
    scheduler: Scheduler = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Writes a copy that needs no linquant to read. The other keywords are those of `shrink`.

    Args:
        variables: Only these names or patterns, with the variables that describe them.
        select: For each coordinate, a value or a range with both its ends:
            `{"time": slice("2020-01", "2020-03"), "level": 500}`.
        salvage: Write what is lost or damaged as missing, and list it, where it would refuse.
        netcdf_format: For old programs. By default netCDF-4, in the source's data model.
    """
    with _command(scheduler, threads, progress) as notes:
        request = Request(
            None,
            chunks=chunks or {},
            shards=shards or {},
            zarr_format=zarr_format,
            along=along,
            force=force,
            netcdf_format=netcdf_format,
            part=Part(variables, select or {}, salvage),
        )
        return _ended(_copy(source, target, request, each), notes)


def check(
    source: Source,
    target: Source | None = None,
    bounds: Bounds | None = None,
    *,
    config: str | PathLike[str] | None = None,
    along: str | None = None,
    each: bool = False,
    html: str | PathLike[str] | None = None,
    ssim: bool = True,
    scheduler: Scheduler = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Checks that `target` is `source`, within the loss that it records as added.

    Given one dataset alone, it checks that nothing is missing, damaged or out of place.

    Args:
        bounds: A policy, as for `shrink`, to which the copy is held in place of its own record.
        config: A JSON file that holds the policy instead.
        html: Also write a page, `NAME.html`, whether or not the check passes.
        ssim: Whether to find the data SSIM, which takes a moment for each variable.

    Returns:
        Each variable's allowed loss and the statistics of its error; under `each`, each file's
        status too.

    Raises:
        CheckError: It is not. The message names each variable, and `report` has the rest.
    """
    with _command(scheduler, threads, progress) as notes:
        policy = bounds_file.chosen(bounds, config) if bounds or config else None
        detail = Detail(ssim or html is not None, histograms=html is not None)
        given = [source] if target is None else [source, target]
        folders, readers = [], []
        if each:
            folders = [_folder(source, along), *map(formats.path, given[1:])]
        else:
            readers = [formats.reader(source, along=along), *map(formats.reader, given[1:])]
        if html is None:
            return _ended(_checked(readers, folders, policy, detail)[0], notes)
        from .report.html import checks

        page = checks.Page(html, readers, folders, config)
        try:
            with causes.named():
                found, sections = _checked(readers, folders, policy, detail)
        except Error as error:
            # An earlier page that says "passed" must not outlive a copy that cannot be read.
            if error.kind != "invalid-config":
                page.write_unfinished(str(error))
            raise
        return _ended(page.write(report.finished(found, notes), sections, causes.plain), notes)


def info(source: Source, *, each: bool = False, progress: bool = False) -> Report:
    """Reports each variable's loss, packing, chunks and size, and the release that reads it.

    It reads no chunk.
    """
    with _command(None, None, progress) as notes:
        if each:
            return _ended(trees.describe(_folder(source, None)), notes)
        return _ended(describing.describe(formats.reader(source)), notes)


def tune(
    source: Source,
    *,
    packing: Packing | None = None,
    recommended: bool = False,
    write_policy: str | PathLike[str] | None = None,
    html: str | PathLike[str] | None = None,
    force: bool = False,
    along: str | None = None,
    scheduler: Scheduler = None,
    threads: int | None = None,
    progress: bool = False,
) -> Report:
    """Reports each variable's range and its size under several settings, and the file's total.

    Args:
        packing: That of the bounds that are tried, and of the policy.
        recommended: Try the bounds of `compression-recommendations` too, and start from them.
        write_policy: A file, `NAME.json`, for the policy to start from. `shrink` takes it as
            `config`, and the report's `["policy"]["entries"]` as `bounds`.
        html: A file, `NAME.html`, for a page of size against error, with maps of each difference.
        force: Replace the policy file if it exists.
    """
    with _command(scheduler, threads, progress) as notes:
        found = tuning.tune(
            formats.reader(source, along=along),
            packing=packing,
            recommended=recommended,
            write_policy=write_policy,
            html=html,
            force=force,
            notes=notes,
        )
        return _ended(found, notes)


def _copy(source: Source, target: Target, request: Request, each: bool) -> Report:
    if each:
        return trees.copy(_folder(source, request.along), formats.path(target), request)
    return pipeline.copy(formats.reader(source, target, request.along), target, request)


def _checked(
    readers: list[Reader], folders: list[Path], policy: Bounds | None, detail: Detail
) -> tuple[Report, dict[str, Section]]:
    """Of one dataset or folder alone, or of two."""
    if len(folders) == 2:
        return trees.check(folders[0], folders[1], policy, detail)
    if len(readers) == 2:
        checked = pipeline.check(readers[0], readers[1], policy, detail)
        return checked.report, checked.sections
    return trees.audit(folders[0], policy) if folders else auditing.audit(readers[0], policy), {}


def _axis(along: str | None, append: bool | str) -> str | None:
    if isinstance(append, str) and along not in (None, append):
        raise Error(f"--append {append} and --along {along} name two axes", "invalid-config")
    axis = append if isinstance(append, str) else along
    if axis == "" or (append and axis is None):
        raise Error("name the axis to go along, such as time", "invalid-config")
    return axis


def _folder(source: Source, along: str | None) -> Path:
    if along is not None or isinstance(source, list | tuple):
        raise Error("--each and --in-place take one input, and join nothing", "invalid-config")
    return formats.path(source)


def _ended(found: Report, notes: list[str]) -> Report:
    finished = report.finished(found, notes)
    if finished.get("failures"):
        finished["failures"] = list(map(causes.plain, finished["failures"]))
        raise CheckError("\n".join(finished["failures"]), finished)
    return finished


@contextlib.contextmanager
def _command(scheduler: Scheduler, threads: int | None, progress: bool) -> Iterator[list[str]]:
    """Gathers the notes."""
    with (
        causes.named(),
        remarks.gathered() as notes,
        scheduling.running(scheduler, threads=threads, progress=progress),
    ):
        yield notes
