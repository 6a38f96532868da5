"""`check` alone and `info`, for each dataset of a tree."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING

from ..._error import Error
from .. import auditing, causes, describing, formats
from ..request import Request
from ..run import remarks, scheduling
from . import index, listing, policy, workers
from .listing import INDEX, Entry, Kind
from .tally import Tally

if TYPE_CHECKING:
    from pathlib import Path

    from ..plan import Bounds
    from ..report import Report


def audit(source: Path, held_to: Bounds | None = None) -> Report:
    """Checks each dataset alone, and that no file is lost. The report has `files` and `passed`."""
    search = policy.Search(Request(held_to), are_copies=True)
    entries = listing.members(source)
    tally, top = Tally(source, source, entries), source.absolute()
    folders = ["", *(each.name for each in entries if each.kind is Kind.FOLDER)]
    listed = [each for each in folders if os.path.lexists(top / each / INDEX)]
    if not listed:
        listing.require_datasets(source, entries)
    if "" not in listed:
        remarks.add(f"{source} has no list of its files, so one that is lost may go unnoticed")
    for folder in listed:
        try:
            for entry, fault in index.faults(top, folder):
                tally.fail(entry, fault)
        except (Error, OSError) as error:
            name = os.path.join(folder, INDEX)
            tally.fail(Entry(name, name), causes.of(error))
    datasets, bar = _datasets(entries, tally), scheduling.current().bar
    bar.expect(sum(each.size for each in datasets) * (1 + search.reads_all))
    with workers.started(len(datasets)) as team:
        # What cannot be read fails below, where it is told why.
        for outcome in search.outcomes(top, datasets, team):
            bar.advance(outcome.entry.size * search.reads_all, "surveying")
        work = functools.partial(_audited, top, search.policy())
        for entry, faults, failure, notes in team.outcomes(work, datasets):
            for fault in [failure] if failure else faults:
                tally.fail(entry, fault)
            if not tally.has_failed(entry):
                tally.add(entry, "passed")
            tally.note(entry, notes)
            bar.advance(entry.size, "checking")
    report = tally.of_files("check")
    return report | {"passed": not report["failures"]}


def describe(source: Path) -> Report:
    """The report has each dataset's own in `files`."""
    entries = listing.members(source)
    listing.require_datasets(source, entries)
    tally = Tally(source, source, entries)
    datasets = _datasets(entries, tally)
    with workers.started(len(datasets)) as team:
        work = functools.partial(_described, source.absolute())
        for entry, found, failure, notes in team.outcomes(work, datasets):
            if failure:
                tally.fail(entry, failure)
            else:
                tally.add(entry, "described", **found | {"source": str(source / entry.name)})
                tally.note(entry, notes)
    return tally.of_files("info")


def _datasets(entries: list[Entry], tally: Tally) -> list[Entry]:
    for entry in entries:
        if entry.fault:
            tally.fail(entry, entry.fault)
    return [each for each in entries if each.kind is Kind.DATASET and not each.fault]


def _audited(top: Path, held_to: policy.Policy, entry: Entry) -> list[str]:
    reader = formats.reader(top / entry.name)
    report = auditing.audit(reader, held_to.bounds_of(reader))
    return list(_unnoted(report)["failures"])


def _described(top: Path, entry: Entry) -> Report:
    return _unnoted(describing.describe(formats.reader(top / entry.name)))


def _unnoted(report: Report) -> Report:
    for note in report.pop("notes", ()):
        remarks.add(note)
    return report
