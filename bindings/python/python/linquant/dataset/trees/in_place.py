"""`--in-place`, for a tree or for one file."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..._error import Error
from .. import causes
from ..run import drafts, remarks, scheduling
from . import index, listing, outputs, policy, replacing, stamps, workers
from .listing import Entry, Kind
from .tally import Tally

if TYPE_CHECKING:
    from ..report import Report
    from ..request import Request


def replace(source: Path, request: Request, *, each: bool) -> Report:
    """Shrinks each netCDF-4 file, checks it, and puts it in its original's place."""
    search = policy.Search(request)
    if each:
        entries = listing.members(source, follow=False)
        listing.require_datasets(source, entries)
    else:
        entries = [listing.single(source)]
    folder = source if each else source.parent
    tally, top = Tally(folder, folder, entries), folder.absolute()
    datasets = [it for it in entries if it.kind is Kind.DATASET and not it.fault]
    folders = [top / it.name for it in entries if it.kind is Kind.FOLDER and not it.fault]
    with contextlib.ExitStack() as stack:
        if each:
            stack.enter_context(outputs.locked(top))
            outputs.remove_drafts(top)
        taken, spent = _sorted_out(top, entries, request, tally)
        # The workers stop before their drafts are removed.
        stack.enter_context(_without_drafts([source.absolute(), *folders]))
        team = stack.enter_context(workers.started(len(datasets))) if each else workers.here()
        bar = scheduling.current().bar
        bar.expect(sum(it.size for it in taken + datasets * search.reads_all))
        for entry, _, failure, _ in search.outcomes(top, datasets, team) if taken else ():
            bar.advance(entry.size * search.reads_all, "surveying")
            if failure and not tally.is_settled(entry):
                tally.fail(entry, failure)
                bar.expect(-entry.size)
        replacer = replacing.Replacer(top, search.policy(spent))
        readable = [it for it in taken if not tally.has_failed(it)]
        is_new = {}
        for entry, found, failure, notes in team.outcomes(replacer, readable):
            if failure:
                tally.fail(entry, failure)
            elif found.reason:
                tally.leave(entry, found.reason)
            else:
                tally.copied(entry, found)
                tally.note(entry, notes)
                is_new[entry.name] = found.status == "replaced"
            if failure or found.status == "kept":
                bar.expect(-entry.size)
            else:
                bar.advance(entry.size, "writing")
        if each:
            try:
                index.add_replaced(top, entries, is_new)
            except (Error, OSError) as error:
                remarks.add(f"the list of files is not brought up to date: {causes.of(error)}")
    return tally.of_copy() | {"source": str(source), "target": str(source)}


def _sorted_out(
    top: Path, entries: list[Entry], request: Request, tally: Tally
) -> tuple[list[Entry], set[policy.Shared]]:
    """The files to shrink, and what `rel_error` came to in those that this request has shrunk."""
    taken, spent, options = [], set[policy.Shared](), stamps.options_of(request)
    for entry in entries:
        path = top / entry.name
        try:
            if entry.fault:
                tally.fail(entry, entry.fault)
            elif entry.kind is Kind.LINK:
                tally.leave(entry, "a link is not followed")
            elif entry.kind is not Kind.DATASET:
                continue
            elif reason := replacing.reason_to_leave(path, force=request.force):
                tally.leave(entry, reason)
            else:
                if (stamp := stamps.read(path)) and stamp.options == options:
                    spent.update((name, units, bound) for name, units, bound in stamp.shared)
                taken.append(entry)
        except (Error, OSError) as error:
            tally.fail(entry, causes.of(error))
    return taken, spent


@contextlib.contextmanager
def _without_drafts(paths: list[Path]) -> Iterator[None]:
    """Those of a killed run go first, as the disk may have no room for more."""

    def clear() -> None:
        for path in paths:
            drafts.clear_successors(path)

    clear()
    try:
        yield
    finally:
        clear()
