"""An Icechunk session, which its owner commits. It changes only once the whole copy is written."""

from __future__ import annotations

import dataclasses
import functools
import pickle
from typing import TYPE_CHECKING, Any

from ..._error import Error
from ..formats.zarr import keys, writing
from ..formats.zarr import reading as zarr_reading
from ..manifest import in_zarr
from ..run import drafts
from . import keyed

if TYPE_CHECKING:
    from ..formats.protocols import Sizes
    from ..formats.zarr.blocks import Contents
    from ..formats.zarr.layout import Layout


@dataclasses.dataclass(frozen=True)
class Place:
    store: Any
    label: str
    force: bool

    def check(self) -> None:
        if keyed.is_empty(self.store):
            return
        if not self.force:
            raise drafts.occupied(self.label)
        if self.store.session.has_uncommitted_changes:
            message = f"{self.label} has changes that --force would lose: commit or discard them"
            raise Error(message, "invalid-config")

    def write_store(self, layout: Layout, job: str | None) -> Sizes:
        """What was not committed is lost with its process, so there is no job to resume."""
        self.check()
        session = self.store.session
        if session.has_uncommitted_changes:
            self._write_unforked(layout)
        else:
            fork = session.fork()
            keys.waited_for(_prepare(layout, fork.store))
            there = functools.partial(_put_in_a_fork, pickle.dumps(fork))
            here = functools.partial(keys.put, fork.store)
            _fill(layout, fork.store, writing.Route(here, there, fork.merge))
            session.merge(fork)
        return zarr_reading.sizes(self.store, layout.paths)

    def _write_unforked(self, layout: Layout) -> None:
        """Icechunk forks no session that its owner has just cleared."""
        try:
            keys.waited_for(_prepare(layout, self.store))
            put = functools.partial(keys.put, self.store)
            _fill(layout, self.store, writing.Route.relayed(put))
        except BaseException:
            keys.waited_for(self.store.clear())
            raise


def _fill(layout: Layout, store: Any, route: writing.Route) -> None:
    written = writing.write_values(layout, route)
    keys.waited_for(writing.write_root(in_zarr.sealed(layout, written, store, set()), store))


async def _prepare(layout: Layout, store: Any) -> None:
    """Icechunk takes a chunk only once it knows the array."""
    await store.clear()
    await writing.write_root(layout, store)
    await writing.write_members(layout, store)


async def _put_in_a_fork(pickled: bytes, contents: Contents) -> Any:
    fork = pickle.loads(pickled)
    await keys.put(fork.store, contents)
    return fork
