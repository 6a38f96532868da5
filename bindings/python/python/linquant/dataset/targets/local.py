"""A file or a folder on this machine, which is made as a draft and then renamed."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from zarr.storage import LocalStore

from ..formats.netcdf import reading as netcdf_reading
from ..formats.zarr import keys, writing
from ..formats.zarr import reading as zarr_reading
from ..manifest import in_zarr
from ..run import drafts, remarks

if TYPE_CHECKING:
    from ..formats.protocols import Sizes
    from ..formats.zarr.layout import Layout


@dataclasses.dataclass(frozen=True)
class Place:
    path: Path
    sources: list[Path]
    force: bool

    def check(self) -> None:
        drafts.check(self.path, sources=self.sources, force=self.force)

    def write_file(self, make: Callable[[Path], None], job: str | None) -> Sizes:
        """HDF5 leaves no file that is safe to go on with, so an interrupted one is begun again."""
        if not drafts.settle(self.path, job):
            with self._draft(job) as draft:
                make(draft)
        return netcdf_reading.Reader(self.path).sizes()

    def write_store(self, layout: Layout, job: str | None) -> Sizes:
        if not drafts.settle(self.path, job):
            with self._draft(job) as draft:
                draft.mkdir(exist_ok=True)
                # Threads would race to open it.
                _fill(keys.waited_for(LocalStore.open(draft)), layout)
        return zarr_reading.sizes(LocalStore(self.path, read_only=True), layout.paths)

    def _draft(self, job: str | None) -> contextlib.AbstractContextManager[Path]:
        return drafts.whole(self.path, sources=self.sources, force=self.force, job=job)


def _fill(store: LocalStore, layout: Layout) -> None:
    present = set(keys.waited_for(keys.listed(store)))
    kept = writing.chunks_among(layout, present)
    kept -= writing.damaged(layout, store, kept)
    for key in present - kept:
        (store.root / key).unlink()
    if kept:
        remarks.add(drafts.resumed(len(kept)))
    route = writing.Route.direct(functools.partial(keys.put, store))
    layout = in_zarr.sealed(layout, writing.write_values(layout, route, kept), store, kept)
    keys.waited_for(writing.write_members(layout, store))
    keys.waited_for(writing.require_names(layout, store))
    keys.waited_for(writing.write_root(layout, store))
