"""One request for a whole tree, of which each file takes the part that it has names for."""

from __future__ import annotations

import dataclasses
import functools
import glob
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import xarray as xr

from ..._error import Error
from .. import cf, formats, plan
from ..compare.policy import widened
from ..model import chunking, names
from ..model.loss import Loss
from ..plan import limits
from ..plan.bounds import entries, matching, parsed
from ..plan.settings import is_real, physical_range, share_of_range
from ..plan.survey import survey
from ..run import remarks

if TYPE_CHECKING:
    from pathlib import Path

    from ..cf.numbers import Interval
    from ..formats.protocols import Reader
    from ..plan import Bounds
    from ..request import Request
    from .listing import Entry
    from .workers import Outcome, Workers

# A variable's full name, and its units.
Quantity: TypeAlias = tuple[str, str]
# Those two, and what `rel_error` came to, if they had a range.
Shared: TypeAlias = tuple[str, str, float | None]

_MOST_NAMES_SHOWN = 30


class _Range(NamedTuple):
    share: float  # Its `rel_error`.
    ends: Interval
    widest: Interval  # What those may have been before the loss that is recorded.

    def joined(self, other: _Range) -> _Range:
        ends, widest = (*self.ends, *other.ends), (*self.widest, *other.widest)
        return _Range(self.share, (min(ends), max(ends)), (min(widest), max(widest)))


class _Contents(NamedTuple):
    """What one file has, of all that a request concerns."""

    variables: list[str]
    dimensions: set[str]
    keys: list[str]  # Those of the bounds that match in it.
    ranges: dict[Quantity, _Range]


@dataclasses.dataclass(frozen=True)
class Policy:
    request: Request
    shared: dict[Quantity, float]  # What each `rel_error` comes to, over the whole tree.

    def for_file(
        self, groups: names.Groups, *, in_all: bool = False
    ) -> tuple[Request, list[Shared]]:
        """The request for one file, and its bounds that depend on other files.

        With `in_all`, what a variable has lost before counts against its bound.
        """
        dimensions = _dimensions(groups)
        chunks = _among(dimensions, self.request.chunks)
        request = dataclasses.replace(self.request, chunks=chunks, force=False)
        if request.bounds is None:
            return request, []
        known = names.variables(groups)
        bounds = {
            key: dataclasses.replace(wish, chunks=_among(dimensions, wish.chunks)).spelled()
            for key, wish in parsed(matching(known, request.bounds)).items()
        }
        named, patterned = entries(known, bounds)
        own, shared = {}, []
        for name, wish in (named | patterned).items():
            bound, quantity = wish.bound, _quantity(name, known[name])
            if bound.get("rel_error"):
                shared.append((*quantity, self.shared.get(quantity)))
                bound = {"abs_error": self.shared[quantity]} if quantity in self.shared else bound
            if in_all and wish.is_lossy and (earlier := Loss.of(known[name].attrs)):
                bound = _unspent(name, bound, earlier)
            if bound != wish.bound:
                key = name if name in named else _pattern_of(name)
                own[key] = dataclasses.replace(wish, bound=bound).spelled()
        rest = {key: bound for key, bound in bounds.items() if key.lstrip("/") not in own}
        return dataclasses.replace(request, bounds=own | rest), shared

    def bounds_of(self, reader: Reader) -> Bounds | None:
        """What one file is held to, if there is a policy."""
        if self.request.bounds is None:
            return None
        with formats.opened(reader) as groups:
            return self.for_file(groups)[0].bounds


class Search:
    """Reads as many files as it takes to find each name. For `rel_error`, that is all of them."""

    def __init__(self, request: Request, *, are_copies: bool = False) -> None:
        """Refuses what would be wrong for any file. Copies may have had a wider range."""
        if request.shards or request.zarr_format:
            raise _invalid("--each writes netCDF-4, which has neither shards nor a Zarr format")
        wishes, chunks = parsed(request.bounds or {}), request.chunks
        matching([], request.bounds or {})
        plan.plan({}, {}, packing=request.packing, transform=request.transform)
        axes = xr.Dataset({str(name): [0] for name in chunks})
        chunking.check_requested({"/": axes}, chunks)
        self.reads_all = any(wish.bound.get("rel_error") for wish in wishes.values())
        self._request, self._are_copies = request, are_copies
        # Those that are yet to be found.
        self._keys = [key for key, wish in wishes.items() if not wish.is_optional]
        self._axes = [*chunks, *(axis for key in self._keys for axis in wishes[key].chunks)]
        self._variables: set[str] = set()
        self._dimensions: set[str] = set()
        self._ranges: dict[Quantity, _Range] = {}
        self._has_read_any = False
        self._failed = 0

    def outcomes(self, source: Path, datasets: list[Entry], workers: Workers) -> Iterator[Outcome]:
        wanted = itertools.takewhile(lambda _: self.reads_all or self._keys or self._axes, datasets)
        work = functools.partial(_contents, source, self._request.bounds or {})
        for outcome in workers.outcomes(work, wanted):
            if outcome.failure:
                self._failed += 1
            else:
                self._add(outcome.value)
            yield outcome

    def policy(self, spent: Iterable[Shared] = ()) -> Policy:
        """Refuses a name that no file has. If none could be read, their failures say more.

        `spent` has the bounds of files whose originals are gone. The others get the same, as far
        as the range bears them out.
        """
        unread = f" but {self._failed} that cannot be read" * bool(self._failed)
        for key in self._keys if self._has_read_any else ():
            where = f"in all the files{unread}, the variables are: {_listed(self._variables)}"
            raise _invalid(f"{key!r} matches no variable; {where}")
        for axis in self._axes if self._has_read_any else ():
            where = f"in all the files{unread}, the dimensions are: {_listed(self._dimensions)}"
            raise _invalid(f"the chunks name {axis}, which is no dimension; {where}")
        earlier: dict[Quantity, float] = {}
        for name, units, bound in spent:
            if bound:
                earlier[name, units] = min(bound, earlier.get((name, units), bound))
        shared = {}
        for quantity, (share, ends, widest) in self._ranges.items():
            low, high = widest if self._are_copies or quantity in earlier else ends
            if low < high:
                most = share_of_range(share, (low, high))
                shared[quantity] = min(most, earlier.get(quantity, most))
        return Policy(self._request, shared)

    def _add(self, found: _Contents) -> None:
        self._has_read_any = True
        self._keys = [key for key in self._keys if key not in found.keys]
        self._axes = [axis for axis in self._axes if axis not in found.dimensions]
        for seen, more in (self._variables, found.variables), (self._dimensions, found.dimensions):
            if len(seen) <= _MOST_NAMES_SHOWN:
                seen.update(more)
        for quantity, more_of in found.ranges.items():
            self._ranges[quantity] = self._ranges.get(quantity, more_of).joined(more_of)


def _contents(source: Path, bounds: Bounds, entry: Entry) -> _Contents:
    with formats.opened(formats.reader(source / entry.name)) as groups:
        fields = cf.understand(groups)
        bounds = matching(fields, bounds)
        named, patterned = entries(fields, bounds)
        wishes = named | {name: it for name, it in patterned.items() if not fields[name].role}
        relative = {
            name: limits.narrowed(fields[name], wish.valid_range)
            for name, wish in wishes.items()
            if wish.bound.get("rel_error") and is_real(fields[name].meaning)
        }
        ranges = {}
        for name, found in survey(relative).items():
            variable, meaning, _ = fields[name]
            if ends := physical_range(meaning, found.extremes):
                share, widest = (
                    wishes[name].bound["rel_error"],
                    widened(ends, Loss.of(variable.attrs)),
                )
                ranges[_quantity(name, variable)] = _Range(share, ends, widest)
        return _Contents(list(fields), _dimensions(groups), list(bounds), ranges)


def _unspent(name: str, bound: Mapping[str, float], earlier: Loss) -> Mapping[str, float]:
    """What is left of a bound. Less than half is not worth another loss, which gains little."""
    allowed = Loss.once(bound.get("abs_error", 0.0), bound.get("pointwise_error", 0.0))
    if earlier.share_of(allowed) > 0.5:
        remarks.add(f"{name} loses no more, as it has already lost over half of its bound")
        return {}
    absolute, share = earlier.left_of(allowed).total
    return {"abs_error": absolute} | ({"pointwise_error": share} if share else {})


def _among(dimensions: Collection[str], chunks: Mapping[str, int]) -> dict[str, int]:
    return {name: side for name, side in chunks.items() if name in dimensions}


def _pattern_of(name: str) -> str:
    """One that matches only this name, and that still passes over what is no measurement."""
    return re.sub(r"\w", r"[\g<0>]", glob.escape(name), count=1)


def _quantity(name: str, variable: xr.Variable) -> Quantity:
    return name, str(variable.attrs.get("units", "")).strip()


def _dimensions(groups: names.Groups) -> set[str]:
    return {str(dim) for group in groups.values() for dim in group.dims}


def _listed(seen: set[str]) -> str:
    shown = sorted(seen)[:_MOST_NAMES_SHOWN]
    return ", ".join(shown) + " and more" * (len(seen) > len(shown)) or "none"


def _invalid(message: str) -> Error:
    return Error(message, "invalid-config")
