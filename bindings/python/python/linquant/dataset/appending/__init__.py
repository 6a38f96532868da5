"""Continues a Zarr store along an axis.

New chunks lie beyond each array's shape, or hold its old values too, so no reader sees them until
`journal` replaces the metadata.
"""

from __future__ import annotations

import collections
import contextlib
import os
from typing import TYPE_CHECKING

from ..._error import Error
from .. import formats, report
from ..formats import joined
from ..formats.protocols import Sizes
from ..formats.remote import files
from ..formats.zarr import keys
from ..manifest.growing import Growth
from ..model import chunking
from ..parts import damage
from ..run import remarks, scheduling
from . import additions, journal, locks, writing
from .catalogue import Catalogue, require_group

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    from zarr.abc.store import Store

    from ..formats import Target
    from ..formats.protocols import Reader
    from ..report import Report
    from ..request import Request
    from .additions import Addition


def append(reader: Reader, target: Target, along: str, request: Request) -> Report:
    """Adds the steps of `reader`, which is a join along that axis, to a target that exists.

    The report has the keys of `report.of_copy`, and its sizes are those of what is added.
    """
    assert isinstance(reader, joined.Reader)
    label, store = formats.label(target), _store(target)
    require_group(store, label)
    with files.fetched(reader.readers), contextlib.ExitStack() as stack:
        with formats.naming(reader):
            parts = reader.parts
        damage.require_whole_inputs(reader)
        require_lock = stack.enter_context(locks.held(store))
        journal.recover(store)
        catalogue = Catalogue(store, label, along)
        _check_layout(request, catalogue)
        planned = additions.of(parts, catalogue.part, along, request, catalogue.packings())
        grown: Mapping[str, int] = {}
        if planned:
            catalogue.record(reader.label, parts, request)
            grown = _write(store, catalogue, planned, along, require_lock)
        else:
            remarks.add(f"{label} already has these steps, so nothing is added")
        before = reader.sizes()
    plans = {each.column.name: each.reported() for each in planned}
    return report.of_copy(plans, label, before, Sizes(sum(grown.values()), dict(grown)))


def _store(target: Target) -> Store:
    if isinstance(target, str | os.PathLike):
        label = formats.label(target)
        if os.path.isfile(target) or label.lower().endswith((".nc", ".nc4", ".cdf")):
            message = f"cannot append to {label}: only a Zarr store can grow safely"
            raise Error(f"{message}, so use NAME.zarr", "unsupported")
    store = formats.store(target)
    if store.read_only:
        raise Error(f"cannot append to {formats.label(target)}: it is read-only", "invalid-config")
    return store


def _check_layout(request: Request, catalogue: Catalogue) -> None:
    """A daily job gives the options that made the store, and they then have nothing to do."""
    chunking.check_requested(catalogue.groups, request.chunks)
    chunking.check_requested(catalogue.groups, request.shards)
    if request.zarr_format not in (None, catalogue.zarr_format):
        remarks.add(f"{catalogue.label} stays in Zarr {catalogue.zarr_format}")


def _write(
    store: Store,
    catalogue: Catalogue,
    planned: Sequence[Addition],
    along: str,
    require_lock: Callable[[], None],
) -> Mapping[str, int]:
    """Returns the bytes by which each variable grew."""
    is_session = keys.is_icechunk(store)
    places = [catalogue.grow(each, in_place=is_session) for each in planned]
    grown = collections.Counter[str]()
    for each in planned:
        if each.old is not None:
            grown[each.column.name] -= writing.size(store, each.column.name)
    tasks = (
        task
        for each, place in zip(planned, places, strict=True)
        for task in writing.tasks(each, place)
    )
    growth = Growth(store, catalogue.before, along, catalogue.grown, catalogue.rewritten)
    sums = collections.defaultdict[str, dict[str, bytes]](dict)

    def take(written: writing.Written) -> None:
        grown[written.name] += written.added
        sums[written.name] |= written.sums
        if written.has_swollen:
            remarks.add(
                f"{written.name} grows: its transformed steps stay exact as they are rewritten"
            )

    change = journal.in_session if is_session else journal.committed
    with (
        change(store, catalogue, growth.edges, require_lock) as pages,
        contextlib.ExitStack() as stack,
    ):
        if scheduling.current().client and not writing.is_shared(store):
            remarks.add("workers cannot reach this store, so this process writes it")
            stack.enter_context(scheduling.alone())
        scheduling.consume(tasks, take, "appending")
        manifest, stored = growth.finished(catalogue.documents, sums)
        catalogue.seal(manifest)
        pages.update(stored)
    return grown
