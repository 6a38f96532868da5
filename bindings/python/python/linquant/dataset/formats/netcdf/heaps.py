"""HDF5's global heaps, which hold strings and the lists of dimensions.

They have no checksum, and HDF5 loops for ever on one whose entries do not add up. So each is
checked on its way from the disk to HDF5.
"""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py

from ...._error import Error

_SIGNATURE = b"GCOL\x01"
_FIRST_READ = 4096  # What HDF5 asks for before it knows a heap's size.
_HEADER = 16  # Of a heap, and of each entry. Both have their size from the ninth byte on.
_DAMAGED = "a heap of its strings and lists of dimensions is damaged"


class _Watched(io.BufferedReader):
    def __init__(self, path: str, size_bytes: int) -> None:
        super().__init__(io.FileIO(path))
        self.is_damaged = False
        self._size_bytes = size_bytes

    def readinto(self, buffer: Any, /) -> int:
        start, count = self.tell(), super().readinto(buffer)
        if count == _FIRST_READ and bytes(memoryview(buffer)[: len(_SIGNATURE)]) == _SIGNATURE:
            if not self._adds_up(start):
                self.is_damaged = True
                raise OSError(_DAMAGED)
            self.seek(start + count)
        return count

    def _adds_up(self, start: int) -> bool:
        at, end = start + _HEADER, start + self._header(start)[1]
        if not start + _FIRST_READ <= end <= os.fstat(self.fileno()).st_size:
            return False
        while at + _HEADER <= end:
            number, size = self._header(at)
            # Entry 0 is the free space, whose size counts its header.
            step = _HEADER + -(-size // 8) * 8 if number else size
            if step < _HEADER:
                return False
            at += step
        return at <= end

    def _header(self, at: int) -> tuple[int, int]:
        self.seek(at)
        header = self.read(_HEADER)
        size = header[8 : 8 + self._size_bytes]
        return int.from_bytes(header[:2], "little"), int.from_bytes(size, "little")


@contextlib.contextmanager
def watched(file: h5py.File) -> Iterator[h5py.File]:
    """The same file, in which a read that needs a damaged heap raises `OSError`."""
    with _disk(file) as disk, h5py.File(disk, "r") as again:
        yield again


def require_sound(path: Path) -> None:
    """Checks those that attributes and fills lie in, so that libnetcdf may open the file."""

    def touch(name: bytes) -> None:
        # The reader names every other fault.
        with contextlib.suppress(OSError, RuntimeError, LookupError, ValueError, TypeError):
            node = again[name]
            if isinstance(node, h5py.Dataset):
                node.id.get_create_plist()
            for key in node.attrs:
                if node.attrs.get_id(key).dtype.kind == "O":
                    node.attrs[key]

    with h5py.File(path, "r") as file, _disk(file) as disk, h5py.File(disk, "r") as again:
        touch(b"/")
        with contextlib.suppress(OSError, RuntimeError, LookupError, ValueError):
            h5py.h5o.visit(again.id, touch)
    if disk.is_damaged:
        raise Error(_DAMAGED, "corrupt-stream")


def _disk(file: h5py.File) -> _Watched:
    return _Watched(file.filename, file.id.get_create_plist().get_sizes()[1])
