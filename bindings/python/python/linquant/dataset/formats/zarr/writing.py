"""Writes a layout: first the values, then the metadata, and the root's last of all."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator, Set
from typing import TYPE_CHECKING, Any

from dask.delayed import delayed

from ...._error import Error
from ...model import chunking, lazy
from ...run import scheduling
from . import keys
from .blocks import Contents, Deliver, Encoder, Job, sums

if TYPE_CHECKING:
    import xarray as xr
    from zarr.abc.store import Store

    from .layout import Layout

# A variable that is in memory, and no larger, is not worth a task.
_MOST_BYTES_AT_HAND = 64 << 10
_KEYS_TO_A_TASK = 16


@dataclasses.dataclass(frozen=True)
class Route:
    """How encoded keys reach a store."""

    here: Deliver  # From this process.
    there: Deliver  # From a task, which may run on another machine.
    take: Callable[[Any], None] = lambda _: None  # Gets what `there` returns, in this process.

    @classmethod
    def direct(cls, deliver: Deliver) -> Route:
        """For a store that a worker can reach."""
        return cls(deliver, deliver)

    @classmethod
    def relayed(cls, deliver: Deliver) -> Route:
        """For any other, such as one in memory: a worker would fill only its own copy."""

        async def put(contents: Contents) -> None:
            await deliver(contents)

        return cls(deliver, _returned, lambda contents: keys.waited_for(put(contents)))


async def _returned(contents: Contents) -> Contents:
    return contents


def write_values(layout: Layout, route: Route, kept: Set[str] = frozenset()) -> dict[str, bytes]:
    """Writes each chunk or shard, but for those that are kept, and returns their digests."""
    small: list[tuple[Encoder, xr.Variable]] = []
    large: list[tuple[Encoder, xr.Variable]] = []
    for encoder, variable in layout.arrays:
        is_lazy = variable.chunks is not None or lazy.origin(variable) is not None
        is_at_hand = not is_lazy and variable.nbytes <= _MOST_BYTES_AT_HAND
        (small if is_at_hand else large).append((encoder, variable))
    written = keys.waited_for(_write_small([(it, each.values) for it, each in small], route, kept))
    scheduling.advance(sum(variable.nbytes for _, variable in small))
    tasks = (task for it, each in large for task in _tasks(it, each, route, kept))

    def take(result: tuple[Any, dict[str, bytes]]) -> None:
        route.take(result[0])
        written.update(result[1])

    scheduling.consume(tasks, take, "writing")
    return written


async def _write_small(
    arrays: list[tuple[Encoder, Any]], route: Route, kept: Set[str]
) -> dict[str, bytes]:
    keys.use_no_threads()
    contents: Contents = {}
    for encoder, values in arrays:
        made = await encoder.encoded(tuple(slice(0, n) for n in values.shape), values, ())
        contents |= {key: content for key, content in made.items() if key not in kept}
    await route.here(contents)
    return sums(contents)


def _tasks(encoder: Encoder, variable: xr.Variable, route: Route, kept: Set[str]) -> Iterator[Any]:
    for region, task in lazy.blocks(variable, chunking.block_shape(variable, encoder.unit)):
        own = {key for key, _ in encoder.units(region)} if kept else set()
        if own and own <= kept:
            scheduling.advance(lazy.bytes_read(task))
        else:
            job, key = Job(encoder, region, frozenset(own & kept), route.there), f"write-{task.key}"
            yield delayed(job, name=key, traverse=False)(task, dask_key_name=key)


def chunks_among(layout: Layout, present: Set[str]) -> set[str]:
    """Those of these keys that the layout has values under."""
    if not present:
        return set()
    return {key for encoder, _ in layout.arrays for key, _ in encoder.units() if key in present}


def damaged(layout: Layout, store: Store, present: Set[str]) -> set[str]:
    """Those of these keys that do not decode."""

    def tasks() -> Iterator[Any]:
        for encoder, _ in layout.arrays:
            units = (each for each in encoder.units() if each[0] in present)
            while some := list(itertools.islice(units, _KEYS_TO_A_TASK)):
                yield functools.partial(encoder.damaged, store, some)

    found: set[str] = set()
    if present:
        scheduling.consume(tasks(), found.update, "resuming")
    return found


async def write_members(layout: Layout, store: Store) -> None:
    """The metadata of all but the root. No group opens before what is in it."""
    for level in layout.levels():
        await keys.put(store, {key: keys.buffer(content) for key, content in level.items()})


async def write_root(layout: Layout, store: Store) -> None:
    for key, content in layout.root.items():
        await store.set(key, keys.buffer(content))


async def require_names(layout: Layout, store: Store) -> None:
    """Some file systems fold case, normalise accents or drop a trailing dot."""
    listed = await keys.listed(store)
    if changed := sorted({key.rpartition("/")[0] for key in layout.members.keys() - listed}):
        raise Error(f"the file system changes the name of {', '.join(changed)}", "unsupported")
