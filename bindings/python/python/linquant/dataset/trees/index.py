"""The list of a tree's files, by which a check with no originals notices one that is lost.

It has a line for each, so that whoever removes a file on purpose can strike it off.
"""

from __future__ import annotations

import json
import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeAlias

from ..._error import Error
from ..run import modes
from . import checking, outputs, stamps
from .listing import INDEX, Entry, Kind

# Each file's mark, by its path from the list's folder. None if it is yet to be written.
Marks: TypeAlias = dict[str, str | None]


def mark(path: Path, kind: Kind) -> str:
    """What tells a file from the others. A dataset's own manifest vouches for its content."""
    if kind is Kind.LINK:
        return f"link {os.readlink(path)}" if path.is_symlink() else ""
    if not path.is_file():
        return ""
    if kind is Kind.DATASET:
        stamp = stamps.read(path)
        return f"dataset {stamp.origin.place}" if stamp else ""
    return f"other {checking.digest(path)[:16]}"


def update(
    source: Path, target: Path, entries: list[Entry], made: Mapping[str, str | None]
) -> None:
    """A file stays on the list when its original is gone."""
    path = target / INDEX
    earlier = read(path) if os.path.lexists(path) else None
    files = (each for each in entries if each.kind not in (Kind.FOLDER, Kind.SPECIAL))
    marks: Marks = dict.fromkeys(each.output for each in files if not each.fault)
    marks |= {name: it for name, it in (earlier or {}).items() if it}
    marks.update(made)
    if marks != earlier:
        _write(path, marks, source, entries)


def add_replaced(top: Path, entries: list[Entry], is_new: Mapping[str, bool]) -> None:
    """Lists files that are shrunk in place. One that was so before keeps the line that it has."""
    path = top / INDEX
    earlier = read(path) if os.path.lexists(path) else {}
    due = (name for name in is_new if is_new[name] or not earlier.get(name))
    marks = earlier | {name: mark(top / name, Kind.DATASET) for name in due}
    if marks != earlier:
        _write(path, marks, top, entries)


def _write(path: Path, marks: Marks, source: Path, entries: list[Entry]) -> None:
    # The list must not show names that a folder hides.
    access = modes.Access()
    for folder in "", *(it.name for it in entries if it.kind is Kind.FOLDER and not it.fault):
        access.narrow((source / folder).stat())
    with outputs.whole(path) as draft:
        draft.write_text("".join(json.dumps(pair) + "\n" for pair in sorted(marks.items())))
        access.give_to_list(draft)
        if path.exists():
            outputs.narrow(path, draft)


def read(path: Path) -> Marks:
    marks: Marks = {}
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            pair = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            pair = ()
        match pair:
            case [str(name), str() | None as found] if _is_below(name):
                marks[name] = found
            case None:
                pass
            case _:
                cure = "mend it, or remove the list"
                raise Error(f"line {number} of {path}, the list of files, is damaged: {cure}")
    return marks


def faults(top: Path, folder: str) -> Iterator[tuple[Entry, str]]:
    """Each file of one folder's list that is not as it was written, and how."""
    kinds = {kind.name.lower(): kind for kind in Kind}
    for name, expected in read(top / folder / INDEX).items():
        name = posixpath.join(folder, name)
        path, kind = top / name, kinds.get((expected or "").partition(" ")[0], Kind.DATASET)
        entry = Entry(name, name, kind)
        try:
            if not os.path.lexists(path):
                cause = "it is lost" if expected else "`shrink --each` has yet to write it"
                yield entry, f"{cause}; if that is meant, delete its line in {top / folder / INDEX}"
            elif expected and mark(path, kind) != expected:
                yield entry, "changed or damaged: it is not what was written under this name"
        except OSError as error:
            yield entry, str(error.strerror)


def _is_below(name: str) -> bool:
    return "\0" not in name and not {"", ".."} & set(name.split("/"))
