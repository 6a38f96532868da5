"""Commands on a tree of files. Each file goes whole through its stages, in some worker."""

from __future__ import annotations

import contextlib
import functools
import posixpath
from collections.abc import Callable
from typing import TYPE_CHECKING

from ..._error import Error
from .. import causes
from ..request import Request
from ..run import scheduling
from . import checking, copying, index, listing, outputs, policy, workers
from .in_place import replace
from .inspecting import audit, describe
from .listing import Entry, Kind
from .tally import Tally, text

if TYPE_CHECKING:
    from pathlib import Path

    from ..compare.evidence import Detail
    from ..plan import Bounds
    from ..report import Report
    from ..report.html.sections import Section

__all__ = ["audit", "check", "copy", "describe", "replace", "text"]


def copy(source: Path, target: Path, request: Request) -> Report:
    """Shrinks or expands each file. The report has `files`, and a line in `failures` for each."""
    search = policy.Search(request)
    entries = _entries(source, target)
    tally = Tally(source, target, entries)
    source, target = source.absolute(), target.absolute()
    datasets = [each for each in entries if each.kind is Kind.DATASET and not each.fault]
    bar = scheduling.current().bar
    bar.expect(_size(entries) + _size(datasets) * search.reads_all)
    # The workers stop before their drafts are removed.
    with contextlib.ExitStack() as last, workers.started(len(datasets)) as team:
        for entry, _, failure, _ in search.outcomes(source, datasets, team):
            bar.advance(entry.size * search.reads_all, "surveying")
            if failure:
                tally.fail(entry, failure)
                bar.expect(-entry.size)
        copier = copying.Copier(source, target, search.policy())
        folders = last.enter_context(outputs.claimed(source, target))
        marks: index.Marks = {}
        if request.bounds is not None:
            # First, so that a check alone can tell an unfinished tree.
            index.update(source, target, entries, marks)

        def enter(entry: Entry) -> None:
            folder = target / entry.output
            outputs.make_folder(source / entry.name, folder, target, force=request.force)
            folders.append(folder)

        for entry, copied, failure, notes in team.outcomes(copier, _files(entries, tally, enter)):
            if failure:
                tally.fail(entry, failure)
            else:
                tally.copied(entry, copied)
                marks[entry.output] = copied.mark
                tally.note(entry, notes)
            if failure or copied.status == "kept":
                # What took no time would spoil the estimate of the time left.
                bar.expect(-entry.size)
            else:
                bar.advance(entry.size, "writing")
        if request.bounds is not None:
            index.update(source, target, entries, marks)
    return tally.of_copy()


def check(
    source: Path, target: Path, held_to: Bounds | None, detail: Detail
) -> tuple[Report, dict[str, Section]]:
    """Checks each file. The report has `files`, `passed` and `failures`.

    With histograms it also draws each variable, from the file in which that fared worst.
    """
    search = policy.Search(Request(held_to))
    entries = _entries(source, target)
    if not target.exists():
        raise Error(f"{target}: No such file or directory", "io")
    tally, folders = Tally(source, target, entries), [""]
    source, target = source.absolute(), target.absolute()

    def enter(entry: Entry) -> None:
        if fault := checking.fault_of_kind(entry, target / entry.output):
            raise Error(fault)
        folders.append(entry.output)

    files = _files(entries, tally, enter)
    datasets = [each for each in entries if each.kind is Kind.DATASET and not each.fault]
    bar = scheduling.current().bar
    bar.expect(_size(files) + _size(datasets) * search.reads_all)
    with workers.started(len(datasets)) as team:
        # What cannot be read fails below.
        for outcome in search.outcomes(source, datasets, team):
            bar.advance(outcome.entry.size * search.reads_all, "surveying")
        bounds, plain = search.policy(), detail._replace(histograms=False)
        compare = functools.partial(checking.compare, source, target, bounds, plain)
        for entry, found, failure, notes in team.outcomes(compare, files):
            tally.checked(entry, *(found or (failure, None)))
            tally.note(entry, notes)
            bar.advance(entry.size, "checking")
    report = tally.of_check(checking.strays(target, entries, folders))
    report["held_to"] = "record" if held_to is None else "policy"
    if not detail.histograms:
        return report, {}
    return report, checking.sections(source, target, bounds, tally.worst_files())


def _entries(source: Path, target: Path) -> list[Entry]:
    entries = listing.entries(source, target)
    listing.require_datasets(source, entries)
    return entries


def _files(entries: list[Entry], tally: Tally, enter: Callable[[Entry], None]) -> list[Entry]:
    """Enters each folder, and returns what is left for the workers."""
    files, closed = [], set()
    for entry in entries:
        if entry.fault:
            tally.fail(entry, entry.fault)
        elif posixpath.dirname(entry.name) in closed:
            tally.fail(entry, "its folder has no copy")
        elif entry.kind is Kind.FOLDER:
            try:
                enter(entry)
            except (Error, OSError) as error:
                tally.fail(entry, causes.of(error))
        elif entry.kind is not Kind.SPECIAL and not tally.has_failed(entry):
            files.append(entry)
        if entry.kind is Kind.FOLDER and tally.has_failed(entry):
            closed.add(entry.name)
    return files


def _size(entries: list[Entry]) -> int:
    return sum(each.size for each in entries if not each.fault)
