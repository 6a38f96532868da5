"""Chunks that are lost or do not decode: a copy refuses them, or salvages the rest."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._error import Error
from .. import formats, manifest
from ..cf import Meaning
from ..cf.numbers import netcdf_fill
from ..model import lazy, names
from ..run import remarks, scheduling
from . import places, views

if TYPE_CHECKING:
    import xarray as xr
    from numpy.typing import NDArray

    from ..formats.protocols import Reader
    from ..manifest.record import Grid
    from ..model.lazy import Region
    from ..model.names import Groups

_CURE = "`linquant dataset expand --salvage` writes the rest"
_MOST_NOTES = 20  # For each variable. The report has them all.


@dataclasses.dataclass(frozen=True)
class Damage:
    label: str
    whole: Groups
    absent: dict[str, list[Region]]
    gone: dict[str, Grid]

    @classmethod
    def of(cls, reader: Reader, whole: Groups) -> Damage:
        if formats.inputs(reader)[0] is reader:
            return cls(reader.label, whole, *manifest.absent(reader))
        require_whole_inputs(reader)
        return cls(reader.label, whole, {}, {})

    def require_variables(self, needed: Iterable[str]) -> None:
        """Refuses if any of these is gone whole."""
        if lost := sorted(self.gone.keys() & set(needed)):
            more = f", and {len(lost) - 1} more" * (len(lost) > 1)
            message = f"{self.label} has lost the variable {lost[0]}{more}"
            raise Error(f"{message}; {_CURE}", "corrupt-stream")

    def left_out(self, needed: Iterable[str]) -> list[dict[str, Any]]:
        """For the report, those of these variables that are gone whole."""
        found: list[dict[str, Any]] = []
        for name in sorted(self.gone.keys() & set(needed)):
            remarks.add(f"{self.label} has lost the variable {name}, which is left out")
            region = [[0, length] for length in self.gone[name].shape]
            found.append({"variable": name, "where": "everywhere", "region": region})
        return found

    def require(self, name: str, spans: views.Spans | None = None) -> None:
        """Refuses a variable, or these cells of it, if the manifest misses any of their chunks."""
        if lost := self._lost(name, spans):
            more = f", and {len(lost) - 1} more" * (len(lost) > 1)
            message = f"{name} in {self.label} has lost its chunk at {self._where(name, lost[0])}"
            raise Error(f"{message}{more}; {_CURE}", "corrupt-stream")

    @contextlib.contextmanager
    def located(self) -> Iterator[None]:
        """Adds to a failure to decode the coordinates of the chunk."""
        try:
            yield
        except Error as error:
            cause: BaseException | None = error
            while cause is not None and not isinstance(cause, lazy.ReadError):
                cause = cause.__cause__
            if cause is None or not lazy.is_damage(cause) or not (place := self._place(cause)):
                raise
            raise Error(f"{error} (at {place}); {_CURE}", error.kind) from error

    def holes(self, name: str, spans: views.Spans) -> views.Holes | None:
        """Reads each chunk that holds any of these cells, to find those that cannot be had."""
        variable, lost = places.variable(self.whole, name), self._lost(name, spans)
        if not variable.size or variable.chunks is not None:
            return None
        fills, is_declared = _fills(variable)
        doubted = [] if is_declared else fills
        absent = {_corner(it) for each in lost for it in views.chunks(variable, _spans(each))}
        regions, taken = [], set[int]()

        def take(found: tuple[Region, list[int] | None]) -> None:
            if found[1] is None:
                regions.append(found[0])
            taken.update(found[1] or ())

        def tasks() -> Iterator[Callable[[], Any]]:
            for chunk in views.chunks(variable, spans):
                if _corner(chunk) in absent:
                    regions.append(chunk)
                else:
                    yield functools.partial(_tried, chunk, lazy.reading(variable, chunk), doubted)

        scheduling.consume(tasks(), take, "salvaging")
        if not regions:
            return None
        free = [fill for number, fill in enumerate(fills) if number not in taken]
        if not free:
            message = f"{name} is damaged, and has no value to spare that could mean missing"
            raise Error(f"{message}: leave it out with --variables", "unsupported")
        return views.Holes(sorted(regions, key=_corner), free[0], is_declared)

    def listed(self, name: str, holes: views.Holes) -> list[dict[str, Any]]:
        """For the report, whose notes get the first of them too."""
        found = [
            {
                "variable": name,
                "where": self._where(name, region),
                "region": [[cut.start, cut.stop] for cut in region],
            }
            for region in holes.regions
        ]
        for each in found[:_MOST_NOTES]:
            remarks.add(f"{name} is lost or damaged, and written as missing, at {each['where']}")
        if len(found) > _MOST_NOTES:
            remarks.add(f"{name} lacks {len(found) - _MOST_NOTES} more chunks: --json lists them")
        return found

    def _lost(self, name: str, spans: views.Spans | None) -> list[Region]:
        return [it for it in self.absent.get(name, ()) if spans is None or views.touches(spans, it)]

    def _where(self, name: str, region: Region) -> str:
        return places.where(self.whole, name, region, self.absent)

    def _place(self, failure: lazy.ReadError) -> str | None:
        for name, variable in names.variables(self.whole).items():
            if (stored := lazy.origin(variable)) is None or stored.label != failure.label:
                continue
            # A read that was narrowed counts from another origin.
            asked = views.chunks(variable, _spans(failure.region))
            for chunk in itertools.chain(asked, views.chunks(variable, views.whole(variable))):
                if _tried(chunk, stored.reading(chunk), [])[1] is None:
                    return self._where(name, chunk)
        return None


def require_whole_inputs(reader: Reader) -> None:
    """A join may reorder and recode its inputs, so none of them may have lost a chunk."""
    for each in formats.inputs(reader):
        if any(absent := manifest.absent(each)):
            with each.open() as groups:
                found = Damage(each.label, groups, *absent)
                found.require_variables(absent.variables)
                found.require(next(iter(absent.chunks)))


def _spans(region: Region) -> views.Spans:
    return tuple((cut,) for cut in region)


def _corner(region: Region) -> tuple[int, ...]:
    return tuple(cut.start for cut in region)


def _tried(
    chunk: Region, read: Callable[[], NDArray[Any]], fills: list[Any]
) -> tuple[Region, list[int] | None]:
    """The chunk, and the places of the fills that occur in it; or None if it is damaged."""
    try:
        values = read()
    except Error as error:
        if not lazy.is_damage(error):
            raise
        return chunk, None
    return chunk, [number for number, fill in enumerate(fills) if (values == fill).any()]


def _fills(variable: xr.Variable) -> tuple[list[Any], bool]:
    """What could stand for a missing cell, best first, and whether it needs no declaring."""
    dtype, meaning = variable.dtype, Meaning.of(variable)
    if dtype.kind in "iuf":
        for key in ("_FillValue", "missing_value"):
            if (number := meaning.stored(key)) is not None:
                return [dtype.type(number)], True
    if dtype.kind in "iu":
        spare = netcdf_fill(dtype), np.iinfo(dtype).max, np.iinfo(dtype).min
        is_enum = "enum" in (getattr(variable.encoding.get("dtype"), "metadata", None) or ())
        return [] if is_enum else list(map(dtype.type, spare)), False
    blanks = {"f": np.nan, "c": np.nan, "M": "NaT", "m": "NaT", "S": b""} | dict.fromkeys("OTU", "")
    return [blanks[dtype.kind]] if dtype.kind in blanks else [], True
