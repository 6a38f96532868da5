"""What a tree holds, and the name that each thing has in its copy."""

from __future__ import annotations

import collections
import dataclasses
import enum
import os
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path

from ..._error import Error
from ..formats.grib.reading import is_grib
from ..run import drafts

# Our own, which are no part of what a tree holds: its list of files, and how a draft's name starts.
INDEX, DRAFTS = ".linquant-files", ".linquant-draft-"
NETCDF_SUFFIXES = {".nc", ".nc3", ".nc4", ".cdf", ".netcdf"}
_SUFFIXES = NETCDF_SUFFIXES | {".zarr"}
_SUFFIXES |= {stem + edition for stem in (".grib", ".grb") for edition in ("", "1", "2")}
_CLASSIC_MAGICS = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
_MAGICS = (*_CLASSIC_MAGICS, b"\x89HDF\r\n\x1a\n")
_ZARR_MARKS = ("zarr.json", ".zgroup", ".zarray")


class Kind(enum.Enum):
    FOLDER = enum.auto()
    DATASET = enum.auto()
    OTHER = enum.auto()  # A file that is no dataset.
    LINK = enum.auto()  # To another entry. Any other link counts as what it leads to.
    SPECIAL = enum.auto()  # A pipe, a socket or a device.


@dataclasses.dataclass(slots=True)
class Entry:
    """Its names are paths from the top of the tree."""

    name: str
    output: str
    kind: Kind = Kind.OTHER
    size: int = 0
    leads_to: str = ""  # What the copy of a link says.
    fault: str | None = None  # Why it can have no copy.


def entries(source: Path, target: Path) -> list[Entry]:
    """All that is below `source`, each folder before what it holds."""
    _require_apart(source, target)
    found = _walked(source, _Walk(Path(os.path.realpath(source)), Path(os.path.realpath(target))))
    _point_links(found)
    return found


def members(source: Path, *, follow: bool = True) -> list[Entry]:
    """The same, for a tree that gets no copy. Unless it may `follow` them, all links are links."""
    _require_folder(source)
    return _walked(source, _Walk(Path(os.path.realpath(source)), None, follow))


def single(path: Path) -> Entry:
    """One dataset, as an entry of its folder."""
    if (kind := _kind(path)) is Kind.FOLDER:
        raise _invalid(f"{path} is a folder: add --each, to take each file in it")
    if kind is Kind.SPECIAL:
        raise _invalid(f"{path} is neither a file nor a folder")
    size = sum(each.stat().st_size for each in files_of(path))
    return Entry(path.name, path.name, Kind.DATASET, size)


def require_datasets(source: Path, found: list[Entry]) -> None:
    if not any(each.kind is Kind.DATASET or each.fault for each in found):
        raise Error(f"{source} holds no netCDF or GRIB file and no Zarr store")


def is_classic(path: Path) -> bool:
    return _has_magic(path, _CLASSIC_MAGICS)


def _walked(source: Path, walk: _Walk) -> list[Entry]:
    found: list[Entry] = []
    pending = [(Entry("", "", Kind.FOLDER), [walk.top])]
    while pending:
        folder, way = pending.pop()
        try:
            inside = walk.members(folder.name, way)
        except OSError as error:
            if not folder.name:
                raise Error(f"cannot read {source}: {error.strerror}", "io") from error
            folder.fault = error.strerror
            continue
        found += inside
        pending += [
            (each, [*way, Path(os.path.realpath(walk.top / each.name))])
            for each in reversed(inside)
            if each.kind is Kind.FOLDER and not each.fault
        ]
    return found


def files_of(path: Path) -> Iterator[Path]:
    """A file itself, or each of a store's, through links too and in a fixed order."""
    pending, seen = [path], set()
    while pending:
        each = pending.pop()
        if not each.is_dir():
            yield each
        elif (real := os.path.realpath(each)) not in seen:
            seen.add(real)
            pending += sorted(each.iterdir())


def _require_folder(source: Path) -> None:
    if not stat.S_ISDIR(source.stat().st_mode) or _is_store(source):
        raise _invalid(f"{source} is one dataset, not a folder of them: leave out --each")


def _require_apart(source: Path, target: Path) -> None:
    _require_folder(source)
    if os.path.lexists(target) and (not target.is_dir() or _is_store(target)):
        raise _invalid(f"--each needs a folder for the copies, which {target} is not")
    for outer, inner in (source, target), (target, source):
        if _holds(outer, inner):
            raise _invalid(f"{inner} lies within {outer}: --each needs two folders that are apart")


@dataclasses.dataclass(frozen=True)
class _Walk:
    """All its paths are real."""

    top: Path
    target: Path | None
    follows: bool = True

    def members(self, folder: str, way: list[Path]) -> list[Entry]:
        """`way` has each folder from the top down to this one."""
        found = []
        for name in sorted(os.listdir(self.top / folder)):
            if name == INDEX or name.startswith(DRAFTS) or drafts.is_folder_of_drafts(name):
                continue
            name = posixpath.join(folder, name)
            found.append(entry := Entry(name, name))
            try:
                self._describe(entry, way)
            except OSError as error:
                entry.fault = error.strerror
        if self.target:
            _settle_names(found)
        return found

    def _describe(self, entry: Entry, way: list[Path]) -> None:
        path = self.top / entry.name
        if path.is_symlink() and not self.follows:
            entry.kind = Kind.LINK
            return
        if path.is_symlink():
            real = self._followed(path)
            if not real.exists():
                entry.fault = f"it is a link to {path.readlink()}, which is missing"
                return
            if self._is_entry(real):
                entry.kind, entry.leads_to = Kind.LINK, real.relative_to(self.top).as_posix()
                if self.target and _kind(real) is Kind.DATASET:
                    entry.output = _renamed(entry.name)
                return
            if any(each.is_relative_to(real) for each in way):
                entry.fault = "it is a link to a folder that holds it"
                return
        entry.kind = _kind(path)
        if self.target and entry.kind is Kind.DATASET:
            entry.output = _renamed(entry.name)
        for each in files_of(path) if entry.kind is not Kind.FOLDER else ():
            entry.size += (self._followed(each) if each.is_symlink() else each).stat().st_size
        if self.target and entry.kind is Kind.FOLDER and _holds(path, self.target):
            raise _invalid(f"{path} leads to a folder that holds the output: choose another")

    def _followed(self, link: Path) -> Path:
        real = Path(os.path.realpath(link))
        if self.target and _holds(self.target, real):
            raise _invalid(f"{link} is a link into the output, {self.target}: choose another")
        return real

    def _is_entry(self, real: Path) -> bool:
        return real.is_relative_to(self.top) and all(
            _kind(self.top / each) is Kind.FOLDER
            for each in real.relative_to(self.top).parents[:-1]
        )


def _kind(path: Path) -> Kind:
    mode = path.stat().st_mode
    # macOS keeps a file's own notes beside it, under its name with this prefix.
    is_named = path.suffix.lower() in _SUFFIXES and not path.name.startswith("._")
    if stat.S_ISDIR(mode):
        return Kind.DATASET if path.suffix.lower() == ".zarr" or _is_store(path) else Kind.FOLDER
    if not stat.S_ISREG(mode):
        return Kind.SPECIAL
    return Kind.DATASET if is_named or _has_magic(path) or is_grib(path) else Kind.OTHER


def _has_magic(path: Path, magics: tuple[bytes, ...] = _MAGICS) -> bool:
    with path.open("rb") as file:
        return file.read(8).startswith(magics)


def _is_store(folder: Path) -> bool:
    return any((folder / mark).is_file() for mark in _ZARR_MARKS)


def _renamed(name: str) -> str:
    stem, suffix = posixpath.splitext(name)
    if suffix.lower() == ".nc":
        return name
    return (stem if suffix.lower() in _SUFFIXES else name) + ".nc"


def _settle_names(siblings: list[Entry]) -> None:
    """Those that would share a name keep the whole of their own, as in `a.grib2.nc`."""
    while True:
        counts = collections.Counter(each.output for each in siblings)
        yielding = [
            each
            for each in siblings
            if counts[each.output] > 1 and each.output not in (each.name, each.name + ".nc")
        ]
        if not yielding:
            break
        for each in yielding:
            each.output = each.name + ".nc"
    for each in siblings:
        if counts[each.output] > 1 and each.output != each.name:
            each.fault = f"its copy would have the name of {each.output}: rename one of them"


def _point_links(found: list[Entry]) -> None:
    links = [each for each in found if each.kind is Kind.LINK]
    wanted = {each.leads_to for each in links}
    outputs = {each.name: each.output for each in found if each.name in wanted and not each.fault}
    outputs["."] = ""
    for link in links:
        if link.leads_to in outputs:
            folder = posixpath.dirname("/" + link.output)
            link.leads_to = posixpath.relpath("/" + outputs[link.leads_to], folder)
        else:
            link.fault = f"it is a link to {link.leads_to}, which can have no copy"


def _holds(outer: Path, inner: Path) -> bool:
    """Whether `inner` is `outer` or lies in it, by any link or spelling. Either may be missing."""
    outer, inner = (Path(os.path.realpath(each)) for each in (outer, inner))
    if not outer.exists():
        return inner.is_relative_to(outer)
    return any(each.exists() and each.samefile(outer) for each in (inner, *inner.parents))


def _invalid(message: str) -> Error:
    return Error(message, "invalid-config")
