"""Makes the copy of one entry, unless a run has made it before."""

from __future__ import annotations

import dataclasses
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import h5py

from ..._error import Error
from .. import formats, parts, pipeline
from ..formats.netcdf.hdf5_values import LOCK
from ..run import remarks
from . import checking, index, outputs, stamps
from .listing import Entry, Kind

if TYPE_CHECKING:
    from .policy import Policy

# How `_NCProperties` starts in our files, in whose header it lies.
_MAKER = b"version=2,linquant="
_HEADER_BYTES = 1 << 20


class Copied(NamedTuple):
    status: str  # "written" or "kept".
    size: int
    variables: dict[str, Any]  # As in one dataset's report, if it is written now.
    mark: str  # For the tree's list.


@dataclasses.dataclass(frozen=True)
class Copier:
    """Its paths are absolute, as a worker may have another working directory."""

    source: Path
    target: Path
    policy: Policy

    def __call__(self, entry: Entry) -> Copied:
        copy = {Kind.DATASET: self._dataset, Kind.OTHER: self._other, Kind.LINK: self._link}
        output = self.target / entry.output
        variables = copy[entry.kind](entry, output)
        size = 0 if entry.kind is Kind.LINK else output.stat().st_size
        status = "kept" if variables is None else "written"
        return Copied(status, size, variables or {}, index.mark(output, entry.kind))

    def _dataset(self, entry: Entry, output: Path) -> dict[str, Any] | None:
        origin = stamps.Origin.of(self.source, entry.name)
        options = stamps.options_of(self.policy.request)
        stamp = stamps.read(output) if checking.is_plain_file(output) else None
        if stamp is None:
            if not _is_ours_and_damaged(output):
                self._require_room(output, "exists, and is not as --each left it")
        elif not stamp.origin.is_same_input(origin):
            self._require_room(output, "was made from another input")
        elif (
            (stamp.origin.state, stamp.options) == (origin.state, options)
            and all(self.policy.shared.get((name, unit)) == e for name, unit, e in stamp.shared)
            and stamp.is_of_whole(output, trust_time=not self.policy.request.force)
        ):
            return None
        reader = formats.reader(self.source / entry.name)
        with outputs.whole(output) as draft:
            with parts.opened(reader, self.policy.request.part) as opened:
                request, shared = self.policy.for_file(opened[0])
                report = pipeline.copy(reader, draft, request, opened=opened)
            self._require_unchanged(entry, origin)
            stamps.add(draft, origin, options, shared)
        for note in report["notes"]:
            remarks.add(note)
        return dict(report["variables"])

    def _other(self, entry: Entry, output: Path) -> dict[str, Any] | None:
        original, origin = self.source / entry.name, stamps.Origin.of(self.source, entry.name)
        if checking.is_plain_file(output) and checking.has_same_bytes(original, output):
            return None
        self._require_room(output, "exists, and differs")
        status = original.stat()
        with outputs.whole(output) as draft:
            shutil.copyfile(original, draft)
            self._require_unchanged(entry, origin)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            outputs.give_mode(original, draft)
        return {}

    def _link(self, entry: Entry, output: Path) -> dict[str, Any] | None:
        if output.is_symlink() and os.readlink(output) == entry.leads_to:
            return None
        self._require_room(output, "exists")
        with outputs.whole(output) as draft:
            draft.symlink_to(entry.leads_to)
        return {}

    def _require_room(self, output: Path, why: str) -> None:
        outputs.require_room(output, self.target, force=self.policy.request.force, why=why)

    def _require_unchanged(self, entry: Entry, origin: stamps.Origin) -> None:
        if stamps.Origin.of(self.source, entry.name) != origin:
            raise Error("it changed while it was read; run the command again")


def _is_ours_and_damaged(path: Path) -> bool:
    """A file that is cut short has lost its stamp, but its header tells who wrote it."""
    if not checking.is_plain_file(path):
        return False
    with path.open("rb") as file:
        if not h5py.is_hdf5(path) or _MAKER not in file.read(_HEADER_BYTES):
            return False
        try:
            with LOCK:
                h5py.File(file).close()
        except OSError:
            return True
    return False
