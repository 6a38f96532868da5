"""Remote netCDF and GRIB files. Their libraries read only local ones, so they are fetched."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...._error import Error
from ...run import folders, scheduling
from .. import protocols
from . import services, sparse

if TYPE_CHECKING:
    from ...model.names import Groups
    from .finding import Found

_AT_ONCE = 8


class Reader(protocols.Reader):
    """It reads only within `fetched`."""

    _copy: protocols.Reader

    def __init__(self, found: Found, local: Callable[[Path, str], protocols.Reader]) -> None:
        self.url, self.label = found.url, str(found.url)
        self.version = _version(found.facts)
        self._local, self._facts = local, found.facts
        # If set, it finds the starts and sizes of what need not be fetched.
        self.unneeded: Callable[[Any], list[tuple[int, int]]] | None = None

    @property
    def fetched(self) -> protocols.Reader:
        return self._copy

    def open(self) -> contextlib.AbstractContextManager[Groups]:
        return self._copy.open()

    def sizes(self) -> protocols.Sizes:
        return self._copy.sizes()

    def codecs(self) -> dict[str, protocols.Codecs]:
        return self._copy.codecs()

    def paths(self) -> list[Path]:
        return []

    def fetch(self, folder: Path) -> None:
        # Later messages name the copy.
        path = folder / (re.sub(r"[^\w.-]", "_", posixpath.basename(self.url.key))[-60:] or "file")
        try:
            folder.mkdir()
            if not self._fetch_in_part(path):
                with path.open("wb") as file:
                    file.writelines(self._content())
        except OSError as error:
            raise Error(f"cannot fetch {self.label} to {folder}: {error.strerror}", "io") from error
        self._copy = self._local(path, self.label)

    def _fetch_in_part(self, path: Path) -> bool:
        if self.unneeded is None or not self._facts:
            return False
        with sparse.Copy(path, self._facts["size"], self._content) as copy:
            try:
                copy.fetch(0, 1)
            except Error:  # Not every web server gives ranges.
                return False
            copy.fetch_all_but(self.unneeded(copy))
        return True

    def _content(self, *span: int) -> Iterator[Any]:
        """All of it, or that from a start to an end."""
        with services.plain_errors(f"cannot read {self.label}"):
            key, options = "" if self.url.is_web else self.url.key, {"range": span} if span else {}
            answer = services.client(self.url).get(key, options=options)
            if _version(answer.meta) != self.version:
                raise Error(f"{self.label} has changed since the command began", "io")
            yield from answer


def _version(facts: Any) -> tuple[int, str] | None:
    """None if the server gives no sure sign of a change."""
    tag = facts["e_tag"]
    return (facts["size"], tag.strip('"')) if tag and not tag.startswith("W/") else None


@contextlib.contextmanager
def fetched(inputs: Sequence[protocols.Reader]) -> Iterator[None]:
    """Within this, those that are remote files have a copy in the temporary folder."""
    remote = [each for each in inputs if isinstance(each, Reader)]
    if not remote:
        yield
        return
    with folders.scratch() as scratch:
        _require_shared(scratch, remote[0].label)
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            list(pool.map(Reader.fetch, remote, (scratch / str(n) for n in range(len(remote)))))
        yield


def _require_shared(folder: Path, label: str) -> None:
    cluster = scheduling.current().client
    if cluster is not None and not all(cluster.run(os.path.isdir, str(folder)).values()):
        cure = "set TMPDIR to a folder that they share"
        message = f"the workers cannot see {folder.parent}, to which {label} is fetched: {cure}"
        raise Error(message, "invalid-config")
