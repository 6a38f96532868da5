"""The tree that is written: its folders, its drafts, and who may write in it."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..._error import Error
from ..run import modes
from .listing import DRAFTS


@contextlib.contextmanager
def claimed(source: Path, target: Path) -> Iterator[list[Path]]:
    """Makes the top folder, and keeps other runs out of it.

    Yields a list for the folders that are written in, of whose drafts none is left at the end.
    """
    try:
        if not target.exists():
            target.mkdir(stat.S_IRWXU, parents=True)
            give_mode(source, target)
        elif not os.listdir(target):
            narrow(source, target)
    except OSError as error:
        raise Error(f"cannot write {target}: {error.strerror}", "io") from error
    folders = [target]
    with locked(target):
        remove_drafts(target)
        try:
            yield folders
        finally:
            for folder in folders:
                remove_drafts(folder)


def make_folder(original: Path, folder: Path, target: Path, *, force: bool) -> None:
    """Makes it, or clears the drafts out of it. Nothing is ever written through a link."""
    if folder.is_dir() and not folder.is_symlink():
        narrow(original, folder)
        remove_drafts(folder)
        return
    require_room(folder, target, force=force)
    folder.unlink(missing_ok=True)
    folder.mkdir(stat.S_IRWXU)
    give_mode(original, folder)


def require_room(path: Path, target: Path, *, force: bool, why: str = "exists") -> None:
    """Refuses to replace what holds data. A link within the tree holds none."""
    if path.is_symlink():
        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(target)):
            return
    elif path.is_dir():
        raise Error(f"{path} is a folder, so it is never replaced")
    elif not path.exists():
        return
    if not force:
        raise Error(f"{path} {why}: pass --force, or force=True, to replace it")


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yields a path of the same name at which to make a file or a link, and moves that to `path`.

    Unlike one dataset's draft, it replaces a link, which in a tree could lead to another output.
    """
    folder = None
    try:
        folder = Path(tempfile.mkdtemp(prefix=DRAFTS, dir=path.parent))
        draft = folder / path.name
        yield draft
        if not draft.is_symlink():
            with draft.open("rb") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise Error(f"cannot write {path}: {error.strerror or error}", "io") from error
    except Error as error:
        message = str(error).replace(str(folder), str(path.parent))
        raise Error(message, error.kind) from error
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


def give_mode(original: Path, copy: Path) -> None:
    """To a file, or to an empty folder."""
    access = modes.Access()
    access.narrow(original.stat())
    access.give(copy)


def narrow(original: Path, folder: Path) -> None:
    """It must not show what the original hides."""
    hidden = ~original.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    if (mode := stat.S_IMODE(folder.stat().st_mode)) & hidden:
        # It may be another's, or on a file system with no modes.
        with contextlib.suppress(PermissionError):
            folder.chmod(mode & ~hidden)


def remove_drafts(folder: Path) -> None:
    with contextlib.suppress(OSError), os.scandir(folder) as members:
        for each in members:
            if each.name.startswith(DRAFTS):
                shutil.rmtree(each.path, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so that no file is left for it."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Error(f"another run is writing {folder}", "io") from None
            except OSError:
                pass  # Some file systems have no locks. Outputs are still whole or absent.
        yield
