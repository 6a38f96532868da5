"""Output that appears whole or not at all, and never in the input's place."""

from __future__ import annotations

import errno
import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..._error import Error
from . import folders, modes, remarks

ZARR_MARKS = ("zarr.json", ".zgroup", ".zarray")
STARTED_AGAIN = "an interrupted run's work is not used, as its input or its options may differ"
_SUCCESSOR = "in-place.nc"
_DRAFT, _REPLACED, _PUBLISHED = "draft-", "replaced", "published"
_REFUSALS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENAMETOOLONG)
_OUTAGES = (errno.EIO, errno.ESTALE, errno.ETIMEDOUT, errno.ENOTCONN, errno.EMFILE, errno.ENOMEM)


@contextmanager
def whole(
    path: Path, *, sources: list[Path], force: bool, job: str | None = None
) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, and then moves that to `path`.

    The draft lies in a hidden folder beside `path`, which only its owner may enter. A draft that is
    a folder outlasts an interruption, and is yielded again for the same `job`.
    """
    with _writing(path) as target:
        links, access = [source.absolute() for source in sources], modes.Access()
        for entry in entries(sources):
            access.narrow(entry.stat())
            if entry.is_symlink():
                links.append(entry)
        _spare(path, target, links)
        with _held(target) as folder:
            draft = folder / f"{_DRAFT}{job}"
            try:
                _require_free(path, target, force)
            except Error:
                if not _has_work(folder):
                    folders.empty(folder)
                raise
            if _has_work(folder) and not (job and draft.is_dir()):
                remarks.add(STARTED_AGAIN)
            folders.empty(folder, [draft] if job and draft.is_dir() else [])
            try:
                yield draft
                _flush(draft)
                if sources:
                    access.give(draft)
                # Something may have appeared there in the meantime.
                _spare(path, target, links)
                _require_free(path, target, force)
                (folder / _PUBLISHED).write_text(_receipt(job, draft))
                _publish(draft, target)
            except BaseException as error:
                is_kept = job and is_interruption(error) and draft.is_dir() and any(draft.iterdir())
                _restore(folder, target)
                folders.empty(folder, [draft] if is_kept else [])
                raise
            _tidy(folder)


def check(path: Path, *, sources: list[Path], force: bool) -> None:
    """Refuses at once most of what `whole` would refuse."""
    with _writing(path) as target:
        target.parent.stat()
        _spare(path, target, [source.absolute() for source in sources])
        if not _folder(target).exists():
            _require_free(path, target, force)


def settle(path: Path, job: str | None = None) -> bool:
    """Tidies after a run that was killed as it moved its draft. True if it had done this job."""
    with _writing(path) as target:
        if not (_folder(target) / _PUBLISHED).exists():
            return False
        with _held(target) as folder:
            if not target.exists() or _has_work(folder):
                return False
            is_done = bool(job) and (folder / _PUBLISHED).read_text() == _receipt(job, target)
            _tidy(folder)
            return is_done


@contextmanager
def successor(path: Path) -> Iterator[Path]:
    """Yields a hidden path for the file that may replace this one, and keeps other runs off it."""
    with _writing(path) as target, folders.held(folder := _folder(target)):
        folders.empty(folder)
        try:
            yield folder / _SUCCESSOR
        finally:
            folders.empty(folder)


def clear_successors(path: Path) -> None:
    """Removes those that killed runs left in a folder, or of one file. Other work stays."""
    for each in path.glob(".*.partial") if path.is_dir() else [_folder(path.resolve())]:
        if is_folder_of_drafts(each.name):
            with suppress(OSError):
                if all(_SUCCESSOR in it.name for it in folders.contents(each)):
                    with folders.held(each):
                        folders.empty(each)


def is_folder_of_drafts(name: str) -> bool:
    return re.fullmatch(r"(?s)\..+\.[0-9a-f]{8}\.partial", name) is not None


def flush_folder(folder: Path) -> None:
    """Makes a rename in it outlast a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def is_interruption(error: BaseException) -> bool:
    """Whether the same command could succeed. Bad input and a full disk would only recur."""
    if isinstance(error, OSError):
        return error.errno not in _REFUSALS
    if isinstance(error, Error):
        # The system's failure to read says nothing of the input, unlike a library's.
        cause = error.__cause__
        return error.kind == "io" or (isinstance(cause, OSError) and cause.errno in _OUTAGES)
    return not isinstance(error, ValueError | TypeError)


def resumed(count: int) -> str:
    return f"an interrupted run is resumed, and {count} of its chunks or shards are kept"


def occupied(label: object) -> Error:
    return Error(f"{label} exists: pass --force, or force=True, to replace it", "invalid-config")


def foreign(label: object) -> Error:
    message = f"{label} is neither a file nor a Zarr store, so it is never replaced"
    return Error(message, "invalid-config")


def overwriting(label: object, source: object) -> Error:
    message = f"{label} would overwrite the input, {source}: choose another output"
    return Error(message, "invalid-config")


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        # A link is written through, as other programs do.
        yield Path(os.path.realpath(path))
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}", "io") from error


def _folder(target: Path) -> Path:
    digest = hashlib.sha256(os.fsencode(target.name)).hexdigest()[:8]
    return target.with_name(f".{target.name[:40]}.{digest}.partial")


@contextmanager
def _held(target: Path) -> Iterator[Path]:
    with folders.held(folder := _folder(target)):
        _restore(folder, target)
        yield folder


def _has_work(folder: Path) -> bool:
    return any(folder.glob(f"{_DRAFT}*"))


def _restore(folder: Path, target: Path) -> None:
    if (folder / _REPLACED).exists() and _has_work(folder) and not target.exists():
        (folder / _REPLACED).rename(target)


def _tidy(folder: Path) -> None:
    folders.empty(folder, [folder / _PUBLISHED])
    folders.empty(folder)


def _receipt(job: str | None, output: Path) -> str:
    return f"{job} {output.stat().st_ino}"


def _spare(path: Path, target: Path, inputs: list[Path]) -> None:
    around = [each.stat() for each in (target, *target.parents) if os.path.exists(each)]
    is_there = os.path.exists(target)
    for entry in filter(os.path.exists, inputs):
        status = entry.stat()
        if any(os.path.samestat(status, each) for each in around) or (
            is_there and any(_holds(target, each) for each in (entry, *_stops(entry)))
        ):
            raise overwriting(path, entry)


def _require_free(path: Path, target: Path, force: bool) -> None:
    if not target.exists():
        return
    if not (target.is_file() or any((target / mark).is_file() for mark in ZARR_MARKS)):
        raise foreign(path)
    if not force:
        raise occupied(path)


def entries(inputs: list[Path]) -> Iterator[Path]:
    """The inputs, and all that is in them, through links too."""
    seen, pending = set(), [each.absolute() for each in inputs]
    while pending:
        entry = pending.pop()
        if not os.path.exists(entry):
            continue
        yield entry
        if entry.is_dir() and (real := os.path.realpath(entry)) not in seen:
            seen.add(real)
            # What we may not list, the reader has refused or does not need.
            with suppress(PermissionError):
                pending.extend(Path(real).iterdir())


def _stops(path: Path) -> Iterator[Path]:
    """The folder of each link on the way to a path that exists."""
    for part in (path, *path.parents):
        if part.is_symlink():
            yield part.parent
            yield from _stops(part.parent / part.readlink())


def _holds(outer: Path, inner: Path) -> bool:
    """Whether `inner` is `outer` or lies in it, by any link or spelling."""
    if not os.path.exists(outer):
        return False
    real = Path(os.path.realpath(inner))
    return any(place.exists() and place.samefile(outer) for place in (real, *real.parents))


def _flush(draft: Path) -> None:
    # Some file systems report a full disk only now. A store has too many files to wait for each.
    if draft.is_file():
        with draft.open("r+b") as file:
            os.fsync(file.fileno())


def _publish(draft: Path, target: Path) -> None:
    if not target.exists() or (draft.is_file() and target.is_file()):
        draft.replace(target)
        return
    # No one call swaps folders, so the old one steps aside first.
    target.rename(draft.with_name(_REPLACED))
    draft.rename(target)
