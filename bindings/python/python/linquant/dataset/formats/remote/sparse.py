"""A local copy of a remote file that has only the pages which are asked for."""

from __future__ import annotations

import io
import itertools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typing_extensions import Buffer

_PAGE_BYTES = 16 << 10


class Copy(io.FileIO):
    """Reading it fetches what is read. `get(start, end)` gives those bytes, in pieces."""

    def __init__(self, path: Path, size: int, get: Callable[[int, int], Iterable[Buffer]]) -> None:
        super().__init__(path, "w+")
        self.truncate(size)
        self._size, self._get, self._pages = size, get, set[int]()

    def read(self, size: int | None = -1, /) -> bytes:
        self.fetch(self.tell(), self._size if size is None or size < 0 else self.tell() + size)
        return super().read(size)

    def readinto(self, buffer: Buffer, /) -> int:
        self.fetch(self.tell(), self.tell() + memoryview(buffer).nbytes)
        return super().readinto(buffer) or 0

    def fetch_all_but(self, extents: Iterable[tuple[int, int]]) -> None:
        """Each of these is a start and a size."""
        done = 0
        for start, size in [*sorted(extents), (self._size, 0)]:
            self.fetch(done, start)
            done = max(done, start + size)

    def fetch(self, start: int, end: int) -> None:
        if start >= (end := min(end, self._size)):
            return
        here, pages = self.tell(), range(start // _PAGE_BYTES, -(-end // _PAGE_BYTES))
        for is_held, group in itertools.groupby(pages, self._pages.__contains__):
            if not is_held:
                run = list(group)
                first, last = run[0] * _PAGE_BYTES, min((run[-1] + 1) * _PAGE_BYTES, self._size)
                with open(self.fileno(), "r+b", closefd=False) as file:
                    file.seek(first)
                    file.writelines(self._get(first, last))
                self._pages.update(run)
        self.seek(here)
