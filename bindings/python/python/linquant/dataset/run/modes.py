"""Gives an output its input's permissions and group, as gzip does."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
from pathlib import Path

_ACL = "system.posix_acl_access"


def inherit(original: Path, status: os.stat_result, successor: Path) -> str | None:
    """Gives a file that takes another's place its owner, mode, times and extended attributes.

    Returns which of its owner and group the system did not allow.
    """
    # Some file systems have no modes.
    with contextlib.suppress(PermissionError):
        successor.chmod(stat.S_IRUSR | stat.S_IWUSR)
    if hasattr(os, "chown"):
        for owner, group in (-1, status.st_gid), (status.st_uid, -1):
            with contextlib.suppress(OSError):
                os.chown(successor, owner, group)
    if hasattr(os, "removexattr"):
        # Its folder may have given it a list of users that the original lacks.
        with contextlib.suppress(OSError):
            os.removexattr(successor, _ACL)
    shutil.copystat(original, successor)
    os.utime(successor, ns=(status.st_atime_ns, status.st_mtime_ns))
    now, mode = successor.stat(), status.st_mode & 0o777
    if now.st_gid != status.st_gid:
        successor.chmod(_for_another_group(mode))
        return "group" if now.st_uid == status.st_uid else "owner and group"
    if now.st_uid != status.st_uid:
        successor.chmod(mode)
        return "owner"
    return None


def _for_another_group(mode: int) -> int:
    """That group may do only what everyone could, and others only what the group could."""
    return mode & ~0o077 | (mode & mode >> 3 & stat.S_IRWXO) * 0o11


class Access:
    """What every file and folder of an input allows. One private member makes all private."""

    def __init__(self) -> None:
        self._file = 0o777
        self._folder: int | None = None
        self._groups: set[int] = set()

    def narrow(self, status: os.stat_result) -> None:
        """Takes in one of the input's files or folders."""
        self._groups.add(status.st_gid)
        if stat.S_ISDIR(status.st_mode):
            self._folder = status.st_mode & (0o777 if self._folder is None else self._folder)
        else:
            self._file &= status.st_mode

    def give(self, output: Path) -> None:
        """Sets the modes of a file, or of a folder and all that is in it."""
        file, folder = self._file, self._folder
        if folder is None:
            folder = file | (file & 0o444) >> 2
        elif output.is_file():
            # Whoever could not enter the store could not read its files.
            file &= (folder & 0o111) * 6
        if output.is_file():
            self._set(output, file | stat.S_IRUSR)
        for at, _, names in os.walk(output):
            for name in names:
                self._set(Path(at, name), file & 0o666 | stat.S_IRUSR)
            # Without these, its owner could not move it into place, nor ever replace it.
            self._set(Path(at), folder | stat.S_IRWXU | os.stat(at).st_mode & stat.S_ISGID)

    def give_to_list(self, output: Path) -> None:
        """Lets only those read a list of names who could list every folder."""
        folder = self._folder or 0
        self._set(output, folder & (folder & 0o011) << 2 | stat.S_IRUSR | stat.S_IWUSR)

    def _set(self, path: Path, mode: int) -> None:
        if not self._joins_group(path):
            mode = _for_another_group(mode)
        # Some file systems have no modes.
        with contextlib.suppress(PermissionError):
            path.chmod(mode)

    def _joins_group(self, path: Path) -> bool:
        if len(self._groups) != 1:
            return False
        (group,) = self._groups
        if path.stat().st_gid != group:
            with contextlib.suppress(OSError):
                os.chown(path, -1, group)
        return path.stat().st_gid == group
