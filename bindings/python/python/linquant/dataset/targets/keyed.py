"""A Zarr store that has no rename, such as one in a bucket. Until it is whole, it has no root.

A store that is to be replaced stays as it is until the new values are all written, aside.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import posixpath
from collections.abc import Iterable
from typing import TYPE_CHECKING

from zarr.buffer import default_buffer_prototype

from ..._error import Error
from ..formats.remote.stores import Bucket
from ..formats.zarr import keys, writing
from ..formats.zarr import reading as zarr_reading
from ..manifest import in_zarr
from ..run import drafts, remarks
from . import leases

if TYPE_CHECKING:
    from zarr.abc.store import Store

    from ..formats.protocols import Sizes
    from ..formats.zarr.blocks import Contents
    from ..formats.zarr.layout import Layout

_ASIDE = ".linquant-draft/"


@dataclasses.dataclass(frozen=True)
class Place:
    store: Store
    label: str
    force: bool

    def check(self) -> None:
        if keys.waited_for(leases.read(self.store))[0] is None:
            self._require_free(leases.Claim())

    def write_store(self, layout: Layout, job: str | None) -> Sizes:
        if self.store.supports_deletes:
            lease = leases.Lease(self.store, self.label)
            with lease.held():
                if not self._is_done(layout, job, lease.claim):
                    self._write(layout, job, lease)
                lease.end()
        else:
            put = functools.partial(keys.put, self.store)
            written = writing.write_values(layout, writing.Route.relayed(put))
            self._write_metadata(in_zarr.sealed(layout, written, self.store, set()))
        return zarr_reading.sizes(self.store, layout.paths)

    def _is_done(self, layout: Layout, job: str | None, claim: leases.Claim) -> bool:
        """A run may have been killed with only its claim left to remove."""
        if job is None or (claim.job, claim.place) != (job, "in place") or not has_root(self.store):
            return False
        present = {key for key in self._keys("") if not in_zarr.is_page(key)}
        chunks = (key for encoder, _ in layout.arrays for key, _ in encoder.units())
        return present == {*layout.root, *layout.members, *chunks}

    def _require_free(self, claim: leases.Claim) -> bool:
        """Returns whether there is a store to replace."""
        if not has_root(self.store):
            if claim.place is None and not is_empty(self.store):
                raise drafts.foreign(self.label)
            return False
        if not self.force:
            raise drafts.occupied(self.label)
        if not self.store.supports_deletes:
            raise Error(f"{self.label} exists, and cannot delete what it holds", "unsupported")
        return True

    def _write(self, layout: Layout, job: str | None, lease: leases.Lease) -> None:
        earlier = lease.claim
        is_same = job is not None and earlier.job == job
        is_aside = self._require_free(earlier) or (is_same and earlier.place == "aside")
        prefix = _ASIDE if is_aside else ""
        present = self._keys(prefix)
        kept = writing.chunks_among(layout, present) if is_same else set()
        if kept or (present and not is_same):
            remarks.add(drafts.resumed(len(kept)) if kept else drafts.STARTED_AGAIN)
        self._delete(prefix + key for key in present - kept)
        lease.update(job=job, place="aside" if is_aside else "in place")
        put = functools.partial(_put, self.store, prefix, lease.holder, self.label)
        route = writing.Route.direct if _is_shared(self.store) else writing.Route.relayed
        try:
            written = writing.write_values(layout, route(put), kept)
            layout = in_zarr.sealed(layout, written, self.store, kept, prefix)
        except BaseException as error:
            if not (job and drafts.is_interruption(error)):
                with contextlib.suppress(Error, OSError):
                    self._discard(prefix, lease)
            raise
        if is_aside:
            lease.update()
            self._replace(layout)
        keys.waited_for(leases.require(self.store, lease.holder, self.label))
        self._write_metadata(layout)
        if is_aside:
            self._delete(_ASIDE + key for key in self._keys(_ASIDE))

    def _discard(self, prefix: str, lease: leases.Lease) -> None:
        lease.update()
        self._delete(prefix + key for key in self._keys(prefix))
        if has_root(self.store) or is_empty(self.store):
            lease.end()

    def _replace(self, layout: Layout) -> None:
        self._delete(key for key in self._keys("") if not key.startswith(_ASIDE))
        new = writing.chunks_among(layout, self._keys(_ASIDE))
        keys.waited_for(keys.each(_copy(self.store, _ASIDE + key, key) for key in new))

    def _write_metadata(self, layout: Layout) -> None:
        keys.waited_for(writing.write_members(layout, self.store))
        keys.waited_for(writing.write_root(layout, self.store))

    def _keys(self, prefix: str) -> set[str]:
        listed = keys.waited_for(keys.listed(self.store, prefix))
        return {key.removeprefix(prefix) for key in listed} - {leases.KEY}

    def _delete(self, doomed: Iterable[str]) -> None:
        """Nothing may open once its chunks begin to go, or it would read as fills."""
        stages: tuple[list[str], ...] = [], [], []
        for key in doomed:
            is_mark = posixpath.basename(key) in (*drafts.ZARR_MARKS, ".zmetadata")
            stages[("/" in key) if is_mark else 2].append(key)
        for stage in stages:
            keys.waited_for(keys.each(map(self.store.delete, stage)))


def has_root(store: Store) -> bool:
    return any(keys.waited_for(keys.each(map(store.exists, drafts.ZARR_MARKS))))


def is_empty(store: Store) -> bool:
    """But for a claim."""

    async def look() -> bool:
        async for key in store.list_prefix(""):
            if key.strip("/") not in ("", leases.KEY):
                return False
        return True

    return keys.waited_for(look())


def exists(store: Store, label: str) -> bool:
    claim = keys.waited_for(leases.read(store))[0]
    if not has_root(store):
        return claim is None and not is_empty(store)
    if claim is not None and claim.place == "in place":
        lease = leases.Lease(store, label)
        with lease.held():
            lease.end()
    return True


def _is_shared(store: Store) -> bool:
    return isinstance(store, Bucket) and type(store.store).__name__ != "MemoryStore"


async def _put(store: Store, prefix: str, holder: str, label: str, contents: Contents) -> None:
    await leases.require(store, holder, label)
    await keys.put(store, contents, prefix)


async def _copy(store: Store, source: str, key: str) -> None:
    if isinstance(store, Bucket):
        await store.copy(source, key)
    elif (content := await store.get(source, default_buffer_prototype())) is not None:
        await store.set(key, content)
    else:
        raise Error(f"the key {source} has vanished", "io")
