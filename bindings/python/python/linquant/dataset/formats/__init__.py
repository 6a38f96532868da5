"""Chooses a format's reader. Each format is a folder that implements `protocols`."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from xarray import Dataset, DataTree
from zarr.abc.store import Store
from zarr.storage import FsspecStore, LocalStore, ObjectStore, ZipStore

from ..._error import Error
from ..model import lazy, notice
from . import joined, zipped
from .grib import reading as grib_reading
from .netcdf import extents
from .netcdf import reading as netcdf_reading
from .remote import files, finding, pinned, stores, urls
from .xarray import reading as xarray_reading
from .zarr import reading as zarr_reading

if TYPE_CHECKING:
    from ..model.names import Groups
    from .protocols import Reader

Target: TypeAlias = str | os.PathLike[str] | Store
Part: TypeAlias = Target | Dataset | DataTree
Source: TypeAlias = Part | Sequence[Part]

NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf")

_SNIFFED_BYTES = 512
_PAGE = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|head|body|\?xml|error)")


def reader(source: Source, copy: object = None, along: str | None = None) -> Reader:
    """The reader of a source, or of several that are joined `along` an axis.

    One in memory takes the types that the format of `copy` has.
    """
    given = source if isinstance(source, list | tuple) else [source]
    parts = [_reader(part, copy) for each in given for part in _expanded(each)]
    if along is not None and parts:
        return joined.Reader(parts, along)
    if len(parts) != 1:
        message = f"there are {len(parts)} inputs: give one, or the axis to join them --along"
        raise Error(message, "invalid-config")
    return parts[0]


def inputs(source: Reader) -> list[Reader]:
    """The readers that it joins, or else itself."""
    return list(source.readers) if isinstance(source, joined.Reader) else [source]


def _expanded(part: Any) -> list[Any]:
    """What a pattern matches. A file's own name is no pattern."""
    if urls.is_url(part):
        return finding.matches(urls.Url.of(part))
    if not isinstance(part, str) or not glob.has_magic(part) or os.path.lexists(part):
        return [part]
    if found := sorted(glob.glob(part, recursive=True)):
        return found
    raise Error(f"the pattern {part} matches nothing")


def _reader(source: Part | finding.Found, copy: object) -> Reader:
    if isinstance(source, Dataset | DataTree):
        return xarray_reading.Reader(source, names_netcdf(copy))
    if isinstance(source, Store):
        return zarr_reading.Reader(_wrapped(source), label(source))
    if isinstance(source, finding.Found):
        if source.facts is not None:
            return files.Reader(source, _file_reader)
        return zarr_reading.Reader(stores.at(source.url, read_only=True), str(source.url))
    found = path(source)
    if found.is_dir():
        return zarr_reading.Reader.of_folder(found)
    return _file_reader(found, str(found))


def _file_reader(found: Path, name: str) -> Reader:
    if found.is_file():
        # A failed download leaves one of these.
        with contextlib.suppress(OSError), found.open("rb") as file:
            start = file.read(_SNIFFED_BYTES)
            if not start:
                raise Error(f"cannot read {name}: it is empty")
            if _PAGE.match(start):
                cause = "it is an HTML or XML page, such as a server's error, and not a dataset"
                raise Error(f"cannot read {name}: {cause}")
            if start.startswith(zipped.SIGNATURE):
                return _zip_reader(found, name)
    if grib_reading.is_grib(found):
        return grib_reading.Reader(found)
    return netcdf_reading.Reader(found)


def _zip_reader(found: Path, name: str) -> Reader:
    try:
        return zarr_reading.Reader(zipped.Store(found), name)
    except Error as error:
        raise Error(f"cannot read {name}: {error}", error.kind) from error


def store(target: Target) -> Store:
    """A Zarr target, to write to."""
    if isinstance(target, Store):
        return _wrapped(target)
    if urls.is_url(target):
        return stores.at(writable(target), read_only=False)
    return LocalStore(path(target).absolute())


def _wrapped(given: Store) -> Store:
    if isinstance(given, FsspecStore):
        return pinned.Pinned(given)
    if type(given) is not ObjectStore:
        return given
    return stores.Bucket(given.store, read_only=given.read_only, label=label(given))


def writable(target: str) -> urls.Url:
    if (url := urls.Url.of(target)).is_web:
        message = f"cannot write {url}: give a path, or an s3://, gs:// or az:// URL"
        raise Error(message, "invalid-config")
    return url


def label(target: Target) -> str:
    """Its name in messages, reports and `history`, which holds no secret."""
    if isinstance(target, LocalStore | ZipStore):
        return str(target.root if isinstance(target, LocalStore) else target.path)
    if isinstance(target, Store) and not isinstance(target, stores.Bucket):
        return f"the {type(target).__name__}"
    return str(urls.Url.of(target) if urls.is_url(target) else target)


def names_netcdf(target: object) -> bool:
    """Whether an output of this name is written as netCDF."""
    return isinstance(target, str | os.PathLike) and label(target).lower().endswith(NETCDF_SUFFIXES)


def comparable(readers: list[Reader], before: Groups, after: Groups) -> list[Groups]:
    """What two readers gave, without the differences that come of how each was read."""
    if any(isinstance(each, xarray_reading.Reader) for each in readers):
        return xarray_reading.as_xarray_sees(before, after)
    return [before, after]


def path(given: object) -> Path:
    """That of a local file or folder."""
    if not isinstance(given, str | os.PathLike):
        raise Error(f"expected a path or a dataset, not a {type(given).__name__}", "invalid-config")
    if str(given) in ("", "-") or "://" in str(given):
        raise Error("give the path of a file or folder, not a pipe or a URL", "invalid-config")
    return Path(given)


@contextlib.contextmanager
def opened(source: Reader) -> Iterator[Groups]:
    """As `source.open()`, with an error that names the source."""
    with files.fetched(inputs(source)), contextlib.ExitStack() as stack:
        with naming(source):
            groups = stack.enter_context(source.open())
        # xarray carries it from a netCDF file to whatever it makes of that.
        groups["/"].attrs = notice.without(groups["/"].attrs)
        yield groups


@contextlib.contextmanager
def listed(source: Reader) -> Iterator[Groups]:
    """As `opened`, for metadata alone: no values are read, nor those of a netCDF file fetched."""
    if isinstance(source, files.Reader):
        source.unneeded = extents.of_values
    with lazy.unread(), opened(source) as groups:
        yield groups


@contextlib.contextmanager
def naming(source: Reader) -> Iterator[None]:
    """The libraries that read datasets raise errors of every class for a damaged one."""
    try:
        yield
    except Error as error:
        raise Error(f"cannot read {source.label}: {error}", error.kind) from error
    except (OSError, RuntimeError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = urls.scrubbed(str(getattr(error, "strerror", None) or error))
        is_denied = isinstance(error, PermissionError | FileNotFoundError)
        kinds = "" if is_denied else " as netCDF or Zarr"
        raise Error(f"cannot read {source.label}{kinds}: {cause}") from error
