"""Hands whole files to processes or to a cluster, a few at a time, and survives any of them."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from .. import causes
from ..run import cluster, pools, remarks, scheduling
from . import processes

if TYPE_CHECKING:
    from .listing import Entry

Work: TypeAlias = "Callable[[Entry], Any]"

# A cluster that scales to its load needs a queue in order to grow.
_LEAST_QUEUE_OF_CLUSTER = 16


class Outcome(NamedTuple):
    """What the work on one entry gave, or why it failed."""

    entry: Entry
    value: Any = None
    failure: str | None = None
    notes: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Workers:
    submit: Callable[[Callable[[], Outcome]], Future[Any]]
    result: Callable[[Future[Any]], Outcome]
    crash: type[Exception]  # What `result` raises if the worker has died.
    most_pending: Callable[[], int]
    # None on a cluster, where a task has only its own thread; 0 for all that this run has.
    threads_each: int | None

    def outcomes(self, work: Work, entries: Iterable[Entry]) -> Iterator[Outcome]:
        """One for each entry, as it is ready. `work` must pickle."""
        suspects = []
        for entry, future in self._finished(work, iter(entries), self.most_pending):
            try:
                yield self.result(future)
            except self.crash:
                suspects.append(entry)
        # The cause may have been another file, or the memory that several took together.
        for entry, future in self._finished(work, iter(suspects), lambda: 1):
            try:
                yield self.result(future)
            except self.crash as error:
                how = f" ({error})" if isinstance(error, processes.CrashError) else ""
                yield Outcome(entry, failure=f"it crashes the process that works on it{how}")

    def _finished(
        self, work: Work, entries: Iterator[Entry], most: Callable[[], int]
    ) -> Iterator[tuple[Entry, Future[Any]]]:
        pending: dict[Future[Any], Entry] = {}
        while True:
            for entry in itertools.islice(entries, max(most() - len(pending), 0)):
                call = functools.partial(_attempt, work, entry, self.threads_each)
                pending[self.submit(call)] = entry
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future


@contextlib.contextmanager
def started(files: int) -> Iterator[Workers]:
    """Those of this run, for so many files. What is pending at the end is stopped."""
    run = scheduling.current()
    if (client := run.client) is None:
        count = max(min(run.threads, files), 1)
        with contextlib.closing(processes.Pool(count)) as pool:
            crash, share = processes.CrashError, run.threads // count
            yield Workers(pool.submit, Future.result, crash, lambda: 2 * count, share)
        return
    from distributed import KilledWorker

    futures: set[Future[Any]] = set()

    def submit(call: Callable[[], Outcome]) -> Future[Any]:
        futures.add(future := cluster.submit(client, call))
        future.add_done_callback(futures.discard)
        return future

    def most_pending() -> int:
        return max(2 * cluster.threads(client), _LEAST_QUEUE_OF_CLUSTER)

    try:
        yield Workers(submit, cluster.result, KilledWorker, most_pending, None)
    finally:
        for future in futures.copy():
            future.cancel()


def here() -> Workers:
    """This thread, for one file, whose blocks the run's threads or its cluster then share."""
    return Workers(pools.Inline().submit, Future.result, processes.CrashError, lambda: 1, 0)


def _attempt(work: Work, entry: Entry, threads: int | None) -> Outcome:
    run = scheduling.running(None, threads=threads) if threads else scheduling.alone()
    try:
        with remarks.gathered() as notes, contextlib.nullcontext() if threads == 0 else run:
            return Outcome(entry, work(entry), None, tuple(notes))
    except Exception as error:  # The libraries below raise errors of every class.
        return Outcome(entry, failure=causes.of(error))
