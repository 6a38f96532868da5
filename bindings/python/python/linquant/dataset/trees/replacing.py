"""Shrinks one file in its own place. At every moment it is as it was, or shrunk and checked."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import h5py

from ..._error import Error
from .. import formats, parts, pipeline
from ..formats.grib.reading import is_grib
from ..formats.netcdf.hdf5_values import LOCK
from ..run import drafts, modes, remarks
from . import checking, listing, stamps

if TYPE_CHECKING:
    from .listing import Entry
    from .policy import Policy

_MARKS_OF_NETCDF = {"_NCProperties", "_nc3_strict", "_Netcdf4Dimid", "_Netcdf4Coordinates"}


class Replaced(NamedTuple):
    status: str  # "replaced", "kept" or "left".
    size: int
    variables: dict[str, Any]  # As in one dataset's report, if it is replaced now.
    reason: str | None = None  # Why it is left.


def reason_to_leave(path: Path, *, force: bool) -> str | None:
    """As far as that shows without a library, which a damaged file could crash."""
    if path.is_dir():
        return "a Zarr store cannot be replaced in one step"
    if is_grib(path):
        return "programs that read GRIB could not open the result"
    if listing.is_classic(path) and not force:
        return "programs that read only netCDF-3 could not open the result; --force replaces it"
    status = path.stat()
    if status.st_nlink > 1:
        return "it has other hard links, so that no room would be freed"
    is_ours = sys.platform == "win32" or os.geteuid() == status.st_uid
    return None if is_ours or os.access(path, os.W_OK) else "it is another's, and read-only to you"


@dataclasses.dataclass(frozen=True)
class Replacer:
    """Its path is absolute, as a worker may have another working directory."""

    top: Path
    policy: Policy

    def __call__(self, entry: Entry) -> Replaced:
        path = Path(os.path.realpath(self.top / entry.name))
        if found := self._done(path):
            return found
        with drafts.successor(path) as draft, _kept_from_writers(path) as before:
            # Another run may have come first.
            if found := self._done(path):
                return found
            reason = reason_to_leave(path, force=self.policy.request.force) or _foreign(path)
            if reason:
                return Replaced("left", before.st_size, {}, reason)
            try:
                return self._replace(entry, path, before, draft)
            except Error as error:
                _require_unchanged(path, before)
                message = str(error).replace(str(draft), "its smaller copy")
                raise Error(message, error.kind) from error

    def _done(self, path: Path) -> Replaced | None:
        stamp = stamps.read(path)
        is_done = stamp and stamp.options == stamps.options_of(self.policy.request)
        return Replaced("kept", path.stat().st_size, {}) if is_done else None

    def _replace(self, entry: Entry, path: Path, before: os.stat_result, draft: Path) -> Replaced:
        reader, earlier = formats.reader(path), stamps.read(path)
        with parts.opened(reader, self.policy.request.part) as opened:
            request, shared = self.policy.for_file(opened[0], in_all=True)
            report = pipeline.copy(reader, draft, request, opened=opened, in_place=True)
        # To the list of a tree that `--each` wrote, it stays the copy of the same input.
        origin = earlier.origin if earlier else stamps.Origin.of(self.top, entry.name)
        stamps.add(draft, origin, stamps.options_of(self.policy.request), shared)
        if (size := draft.stat().st_size) >= before.st_size:
            return Replaced("left", before.st_size, {}, "it would not get smaller")
        with draft.open("rb") as file:
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):
                # The check is to read what the disk has.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            faults = pipeline.check(formats.reader(path), formats.reader(draft)).report["failures"]
            if faults:
                raise Error(f"it is left, as its copy fails the check: {checking.some(faults)}")
            if lost := modes.inherit(path, before, draft):
                remarks.add(f"its {lost} could not be kept")
            os.fsync(file.fileno())
        _require_unchanged(path, before)
        draft.replace(path)
        drafts.flush_folder(path.parent)
        for note in report["notes"]:
            remarks.add(note)
        return Replaced("replaced", size, dict(report["variables"]))


def _foreign(path: Path) -> str | None:
    """Other programs keep their own formats in HDF5, and netCDF's form of one may not suit them."""
    # If it cannot be opened, the reader says why.
    with contextlib.suppress(OSError), LOCK, h5py.File(path) as file:
        if file.userblock_size:
            return "it starts with a block of another program's, which would be lost"
        if not (
            path.suffix.lower() in listing.NETCDF_SUFFIXES
            or _is_marked("", file)
            or file.visititems(_is_marked)
        ):
            return "it is HDF5, but not netCDF-4"
    return None


def _is_marked(_: str, member: Any) -> bool | None:
    return any(key in member.attrs for key in _MARKS_OF_NETCDF) or None


@contextlib.contextmanager
def _kept_from_writers(path: Path) -> Iterator[os.stat_result]:
    """Holds the lock that HDF5's readers take, and that its writers heed. Yields its state."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            file = stack.enter_context(path.open("rb"))
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Error("another program has it open for writing", "io") from None
            except OSError:
                pass  # Some file systems have no locks. A change still shows in its times.
        yield path.stat()


def _require_unchanged(path: Path, before: os.stat_result) -> None:
    was, now = (
        (it.st_ino, it.st_nlink, it.st_size, it.st_mtime_ns, it.st_ctime_ns)
        for it in (before, path.lstat())
    )
    if was != now:
        raise Error("it changed while it was read, so it is left; run the command again")
