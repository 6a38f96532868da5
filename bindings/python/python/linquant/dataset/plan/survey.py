"""What a whole variable holds, found block by block: so no chunk decides anything for itself."""

from __future__ import annotations

import dataclasses
import itertools
from functools import cache, partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from ... import decode, encode
from ..._sandbox import sandbox
from ..cf.numbers import Interval
from ..model import chunking, differences
from ..run import scheduling
from . import sampling
from .stretches import stretches

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    import xarray as xr
    from numpy.typing import NDArray

    from ..cf import Field, Meaning
    from ..model.lazy import Region


@dataclasses.dataclass(frozen=True)
class Survey:
    """The finite cells that are neither missing nor a customary sentinel that stands apart."""

    extremes: Interval | None  # Viewed.
    stretch: Interval | None  # The one that holds most of them.
    limits: Interval | None  # The least and greatest stored number in that.
    is_whole: bool  # Whether all are whole numbers.

    @property
    def shows_integers(self) -> bool:
        """One value alone, as in a template, proves nothing."""
        return self.is_whole and self.extremes is not None and self.extremes[0] < self.extremes[1]


class _Part(NamedTuple):
    """The cells of one block in one stretch."""

    cells: int
    # Viewed: the outermost values, down to one on each side that is unlisted.
    outline: NDArray[Any]
    is_whole: bool  # Of the values between those.


_Parts: TypeAlias = list[list[_Part]]  # For each of the `_candidates`.


class _Found(NamedTuple):
    """In some blocks of one variable."""

    name: str
    cells: int
    parts: _Parts
    sample: dict[int, NDArray[Any]]


def survey(fields: Mapping[str, Field]) -> dict[str, Survey]:
    """Reads variables of integers or floats, in one pass."""
    found: dict[str, Survey] = {}
    survey_each(fields, lambda name, whole, _: found.update({name: whole}), sampled=False)
    return {name: found[name] for name in fields}


def survey_each(
    fields: Mapping[str, Field],
    take: Callable[[str, Survey, list[NDArray[Any]]], None],
    *,
    sampled: bool = True,
) -> None:
    """Hands over each variable's name, survey and sample once it is read, and keeps none."""
    running: dict[str, _Found] = {}

    def tasks() -> Iterator[scheduling.Task]:
        for name, (variable, meaning, _) in fields.items():
            patches = sampling.patches(variable) if sampled else []
            if not variable.size:
                take(name, Survey(None, None, None, is_whole=False), [])
            yield from scheduling.each_block(variable, partial(_of_block, name, meaning, patches))

    def add(found: _Found) -> None:
        name = found.name
        variable, meaning, _ = fields[name]
        if earlier := running.pop(name, None):
            parts = _joined(meaning, earlier.parts, found.parts)
            found = _Found(name, earlier.cells + found.cells, parts, earlier.sample | found.sample)
        if found.cells < variable.size:
            running[name] = found
        else:
            sample = [found.sample[number] for number in sorted(found.sample)]
            take(name, _concluded(meaning, found.parts), sample)

    scheduling.expect(sum(field.variable.nbytes for field in fields.values()))
    scheduling.consume(tasks(), add, "surveying")


def is_unchanged(variable: xr.Variable, settings: Mapping[str, Any]) -> bool:
    """Whether every value decodes as itself under these settings."""
    changed: list[bool] = []
    tasks = scheduling.each_block(variable, lambda _, raw: survives(settings, raw))
    scheduling.expect(variable.nbytes)
    scheduling.consume(
        itertools.takewhile(lambda _: not changed, tasks),
        lambda has_survived: None if has_survived else changed.append(True),
        "trying",
    )
    return not changed


def survives(settings: Mapping[str, Any], raw: NDArray[Any]) -> bool:
    """The same for values at hand."""
    return not any(
        differences.changed(piece, decode(encode(piece, **settings, threads=1), threads=1)).any()
        for piece in _pieces(raw)
    )


def _of_block(
    name: str, meaning: Meaning, patches: list[Region], region: Region, raw: NDArray[Any]
) -> _Found:
    each = (_parts(piece, meaning) for piece in _pieces(raw))
    parts = reduce(partial(_joined, meaning), each) if raw.size else _parts(raw.ravel(), meaning)
    return _Found(name, raw.size, parts, sampling.taken(patches, region, raw))


def _pieces(raw: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """A block may be one huge chunk, and working on it takes several copies."""
    flat, step = np.ravel(raw), max(chunking.BLOCK_BYTES // raw.itemsize, 1)
    return (flat[start : start + step] for start in range(0, flat.size, step))


def _joined(meaning: Meaning, one: _Parts, other: _Parts) -> _Parts:
    """What the cells of both would have given as one block."""

    def both(first: _Part, second: _Part) -> _Part:
        if not first.cells:
            return second
        outline = np.concatenate([first.outline, second.outline])
        outer = _part(meaning, outline, _ends(outline))
        is_whole = first.is_whole and second.is_whole and outer.is_whole
        return _Part(first.cells + second.cells, outer.outline, is_whole)

    return [list(map(both, *pair)) for pair in zip(one, other, strict=True)]


def _candidates(meaning: Meaning) -> tuple[list[Interval], list[Interval]]:
    """The stretches; and those that are left if limits in doubt do count packed steps."""
    doubted = meaning.doubted_limits
    return stretches(meaning), stretches(meaning, doubted) if doubted else []


def _parts(raw: NDArray[Any], meaning: Meaning) -> _Parts:
    ends = _ends(raw)

    def part(low: float, high: float) -> _Part:
        if not ends.size or (low <= ends[0] and ends[1] <= high):
            return _part(meaning, raw, ends)
        inside = raw[(raw >= low) & (raw <= high)]
        return _part(meaning, inside, _ends(inside))

    return [[part(*stretch) for stretch in each] for each in _candidates(meaning)]


def _part(meaning: Meaning, raw: NDArray[Any], ends: NDArray[Any]) -> _Part:
    # The sign that `_Unsigned` gives keeps the order within a stretch.
    values, ends = (meaning.viewed(each) for each in (raw, ends))
    fills = meaning.viewed(np.array(meaning.fills, meaning.dtype))
    cells, outline = 0, []
    while (aside := np.unique(ends[np.isin(ends, np.append(fills, _listed(ends.dtype)))])).size:
        for number in aside:
            rest = values[values != number]
            if number not in fills:
                cells += values.size - rest.size
                outline.append(number)
            values = rest
        ends = _ends(values)
    is_whole = _is_whole(ends, fills) and _is_whole(values, fills)
    cells += values.size if ends.size else 0
    return _Part(cells, np.array([*outline, *ends], values.dtype), is_whole)


def _concluded(meaning: Meaning, found: _Parts) -> Survey:
    def cells(reading: int) -> list[int]:
        return [part.cells for part in found[reading]]

    # A file's limits admit most of its data, so that tells what they were meant to count.
    reading = int(2 * sum(cells(1)) > sum(cells(0)))
    counts = cells(reading)
    if not any(counts):
        return Survey(None, None, None, is_whole=False)
    parts = found[reading]
    outline = np.unique(np.concatenate([part.outline for part in parts]))
    kept = sandbox().kept_sentinels(outline.dtype.name, _little_endian(outline).tobytes())
    outline = outline[~np.isin(outline, _elements(kept, outline.dtype))]
    stretch = low, high = _candidates(meaning)[reading][counts.index(max(counts))]
    stored = outline.astype(meaning.dtype)
    is_whole = all(part.is_whole for part in parts) and _is_whole(outline, outline[:0])
    limits = _interval(stored[(stored >= low) & (stored <= high)])
    return Survey(_interval(outline), stretch, limits, is_whole)


def _ends(values: NDArray[Any]) -> NDArray[Any]:
    """The least and the greatest that is not NaN, or nothing."""
    if not values.size:
        return values
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    return np.asarray(ends[~np.isnan(ends)])


def _interval(values: NDArray[Any]) -> Interval | None:
    # Adding 0 drops the sign of a zero, which depends on the order in which blocks came.
    return (values.min().item() + 0, values.max().item() + 0) if values.size else None


def _is_whole(values: NDArray[Any], fills: NDArray[Any]) -> bool:
    if values.dtype.kind != "f":
        return True
    return bool(np.isin(values[np.floor(values) < values], fills).all())


@cache
def _listed(dtype: np.dtype[Any]) -> NDArray[Any]:
    return _elements(sandbox().sentinels(dtype.name), dtype)


def _elements(little_endian: list[bytes], dtype: np.dtype[Any]) -> NDArray[Any]:
    return np.frombuffer(b"".join(little_endian), dtype.newbyteorder("<")).astype(dtype)


def _little_endian(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(values.dtype.newbyteorder("<"))
