"""Whether one entry's copy is right, and which copies are of no entry."""

from __future__ import annotations

import hashlib
import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..._error import Error
from .. import formats, pipeline
from ..compare.evidence import Detail
from ..run import remarks
from .listing import INDEX, Entry, Kind

if TYPE_CHECKING:
    from ..report.html.sections import Section
    from .policy import Policy

_MOST_FAULTS_SHOWN = 5


def compare(
    source: Path, target: Path, held_to: Policy, detail: Detail, entry: Entry
) -> tuple[str | None, pipeline.Checked | None]:
    """How the copy differs, if it does; and what a dataset's check found."""
    original, copy = source / entry.name, target / entry.output
    if (fault := fault_of_kind(entry, copy)) or entry.kind is Kind.LINK:
        return fault, None
    if entry.kind is Kind.OTHER:
        return None if has_same_bytes(original, copy) else f"its copy, {copy}, differs", None
    reader = formats.reader(original)
    checked = pipeline.check(reader, formats.reader(copy), held_to.bounds_of(reader), detail)
    return some(checked.report["failures"]) or None, checked


def sections(
    source: Path, target: Path, held_to: Policy, worst: Mapping[str, tuple[Entry, str]]
) -> dict[str, Section]:
    """Draws each variable from one file. `worst` gives that, and the variable's name in it."""
    wanted: dict[str, tuple[Entry, dict[str, str]]] = {}
    for shown, (entry, name) in worst.items():
        wanted.setdefault(entry.name, (entry, {}))[1][name] = shown
    found: dict[str, Section] = {}
    for entry, names in wanted.values():
        reader, copy = formats.reader(source / entry.name), formats.reader(target / entry.output)
        policy, detail = held_to.bounds_of(reader), Detail(histograms=True)
        with remarks.gathered():  # The check has made them already.
            drawn = pipeline.check(reader, copy, policy, detail, only=names, among=len(worst))
        found |= {names[key]: it._replace(file=entry.name) for key, it in drawn.sections.items()}
    return found


def some(faults: Sequence[str]) -> str:
    more = len(faults) - _MOST_FAULTS_SHOWN
    return "; ".join(faults[:_MOST_FAULTS_SHOWN]) + f"; and {more} more" * (more > 0)


def fault_of_kind(entry: Entry, copy: Path) -> str | None:
    """A link to the original would pass every other test, until the original was deleted."""
    if not os.path.lexists(copy):
        return f"its copy, {copy}, is missing"
    if entry.kind is Kind.LINK:
        is_right = copy.is_symlink() and os.readlink(copy) == entry.leads_to
        return None if is_right else f"its copy, {copy}, is not a link to {entry.leads_to}"
    if copy.is_symlink():
        return f"its copy, {copy}, is only a link"
    if entry.kind is Kind.FOLDER:
        return None if copy.is_dir() else f"its copy, {copy}, is not a folder"
    return None if copy.is_file() else f"its copy, {copy}, is not a file"


def strays(target: Path, entries: list[Entry], folders: list[str]) -> Iterator[str]:
    """The name of all that these folders of the copy hold, and that is the copy of nothing."""
    expected = {each.output for each in entries}
    for folder in folders:
        try:
            members = sorted(os.listdir(target / folder))
        except OSError as error:
            raise Error(f"cannot read {target / folder}: {error.strerror}", "io") from error
        names = (posixpath.join(folder, each) for each in members if each != INDEX)
        yield from (name for name in names if name not in expected)


def is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()


def has_same_bytes(first: Path, second: Path) -> bool:
    # `filecmp` would remember its answer for a file whose time has been put back.
    return first.stat().st_size == second.stat().st_size and digest(first) == digest(second)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
