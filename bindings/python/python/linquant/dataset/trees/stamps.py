"""What an output was made from, in a line after the end of its HDF5 data.

So a later run needs no journal. Readers never look there, and no tool copies the line to a file
that it derives. HDF5 cuts it off when it edits the file, which is then no longer ours to replace.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import re
import stat
import time
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

from ..plan.bounds import parsed
from ..request import Part, Request
from . import listing

_END = " linquant --each {:08x}\n"  # With the length of the JSON before it.
_END_PATTERN = re.compile(rb" linquant --each ([0-9a-f]{8})\n")
_END_BYTES = len(_END.format(0))
_READ_BYTES = 1 << 20


@dataclasses.dataclass(frozen=True)
class Origin:
    """An input. Its folders stay private, so these are digests."""

    place: str
    inode: int
    state: str  # Its size and times. No program can put back the time of the last change.

    @classmethod
    def of(cls, source: Path, name: str) -> Origin:
        path, state = source / name, hashlib.sha256()
        for each in listing.files_of(path):
            status = each.stat()
            facts = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            state.update(ascii((each.relative_to(path).parts, facts)).encode())
        place = _digest([os.path.realpath(source), name])
        return cls(place, path.stat().st_ino, state.hexdigest()[:16])

    def is_same_input(self, other: Origin) -> bool:
        """Whether it has the same path, or has only moved with its folder."""
        return self.place == other.place or (self.inode, self.state) == (other.inode, other.state)


@dataclasses.dataclass(frozen=True)
class Stamp:
    origin: Origin
    options: str
    shared: Sequence[Sequence[Any]]  # The name, units and bound of each variable under `rel_error`.
    length: int  # Of the file before this.
    checksum: int
    written: int  # The time that the file is given, in seconds.

    def is_of_whole(self, path: Path, *, trust_time: bool) -> bool:
        """Whether the file is as it was written."""
        if trust_time and path.stat().st_mtime_ns == self.written * 10**9:
            return True
        with path.open("rb") as file:
            return _checksum(file, self.length) == self.checksum


def options_of(request: Request) -> str:
    """A digest of all in it that changes an output."""
    bounds = request.bounds and [
        [key, sorted(dataclasses.replace(entry, is_optional=False).spelled().items())]
        for key, entry in parsed(request.bounds).items()
    ]
    chunks = sorted((name, int(side)) for name, side in request.chunks.items())
    options = [bounds, request.packing or "fast", bool(request.keep_extremes), chunks]
    if request.netcdf_format or request.part != Part():
        options += [request.netcdf_format, repr(request.part)]
    if request.transform:
        options.append(request.transform)
    if request.recommended:
        options.append("recommended")
    return _digest(options)


def add(path: Path, origin: Origin, options: str, shared: Sequence[Sequence[Any]]) -> None:
    status, now = path.stat(), int(time.time())
    is_read_only = not status.st_mode & stat.S_IWUSR
    if is_read_only:
        path.chmod(status.st_mode | stat.S_IWUSR)
    with path.open("r+b") as file:
        checksum = _checksum(file, status.st_size)
        stamp = Stamp(origin, options, shared, status.st_size, checksum, now)
        text = json.dumps(dataclasses.asdict(stamp), separators=(",", ":"))
        file.write((text + _END.format(len(text))).encode())
    if is_read_only:
        path.chmod(status.st_mode)
    os.utime(path, (now, now))


def read(path: Path) -> Stamp | None:
    with path.open("rb") as file:
        end = file.seek(max(os.fstat(file.fileno()).st_size - _END_BYTES, 0))
        found = _END_PATTERN.fullmatch(file.read())
        if not found or (size := int(found[1], 16)) > end:
            return None
        file.seek(end - size)
        try:
            fields = json.loads(file.read(size))
            return Stamp(**fields | {"origin": Origin(**fields["origin"])})
        except (ValueError, TypeError, KeyError):
            return None


def _checksum(file: BinaryIO, length: int) -> int:
    checksum = 0
    for start in range(0, length, _READ_BYTES):
        checksum = zlib.crc32(file.read(min(_READ_BYTES, length - start)), checksum)
    return checksum


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
