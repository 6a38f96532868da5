"""Whether one raw dataset is another, within a loss."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Container, Hashable, Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from ..._error import Error
from ..._settings.config import plain
from ..cf import Meaning
from ..cf.grids import Grids
from ..cf.meaning import FILLS, LIMITS, PACKING
from ..cf.numbers import Interval
from ..model.loss import ATTRIBUTES, Loss
from ..model.names import Groups, full_name
from ..plan.settings import is_outdated_by_loss
from ..run import remarks, scheduling
from . import similarity, values
from .evidence import Detail, Evidence
from .values import Comparison, Tally

# What says which values a variable's stored numbers stand for.
_CODING = (*FILLS, *LIMITS, *PACKING, "_Unsigned")


@dataclasses.dataclass
class Findings:
    """What differs, in sentences; and each compared variable's largest error and allowed loss.

    `max_error` is None for text and times, and where the error is not finite.
    """

    faults: list[str] = dataclasses.field(default_factory=list)
    variables: dict[str, dict[str, Any]] = dataclasses.field(default_factory=dict)
    # For each compared variable, if detail was asked for.
    evidence: dict[str, Evidence] = dataclasses.field(default_factory=dict)


def check(
    before: Groups,
    after: Groups,
    allowed: Mapping[str, Loss] | None = None,
    limits: Mapping[str, Interval] | None = None,
    *,
    by_values: bool = False,
    detail: Detail | None = None,
    only: Container[str] | None = None,
) -> Findings:
    """Compares everything, in one pass.

    A variable may lose what `allowed` gives its full name; with no `allowed`, what its record
    has gained. No value may leave its `limits`, or change outside them. `by_values` allows for
    another tool's ways: it may pack values anew, note their precision, and sign its work.
    With `detail`, each variable gets its statistics. `only` spares the values of all others.
    """
    report = Findings(list(_membership("group", before, after)))
    pending: dict[str, tuple[Comparison, xr.Variable, xr.Variable]] = {}
    grids, faulty = Grids(before) if detail and detail.ssim else None, set()
    for path, old in before.items():
        if path not in after:
            continue
        new, prefix = after[path], full_name(path, "")
        report.faults += _group_faults(path, prefix, old, new, by_values)
        for key, variable in old.variables.items():
            if key not in new.variables:
                continue
            name, other = f"{prefix}{key}", new.variables[key]
            faults, meaning = [], Meaning.of(variable)
            try:
                loss = (
                    _recorded_since(variable, other)
                    if allowed is None
                    else allowed.get(name, Loss())
                )
            except Error as error:
                faults.append(str(error))
                loss = Loss()
            free, recoded = _free(meaning, other, loss), None
            if by_values:
                recoded = _recoded(meaning, Meaning.of(other), free)
                free += tuple(filter(is_outdated_by_loss, (*variable.attrs, *other.attrs)))
                free += _CODING if recoded else ()
            faults += _attribute_faults(variable.attrs, other.attrs, free)
            # Only our own readers list dimensions, and only they keep every enumerated type.
            if "dimensions" in old.encoding and _members(
                variable.encoding.get("dtype")
            ) != _members(other.encoding.get("dtype")):
                faults.append("its enumerated type changed")
            if layout_faults := list(_layout_faults(variable, other, recoded is not None)):
                faults += layout_faults
            elif only is None or name in only:
                axes = grids.of(name).axes if grids and variable.dtype.kind in "iuf" else ()
                plane, kept = axes if len(axes) == 2 else (), (limits or {}).get(name)
                comparison = Comparison(name, meaning, loss, kept, recoded, detail, plane)
                pending[name] = comparison, variable, other
            faulty |= {name} if faults else set()
            report.faults += [f"{name}: {fault}" for fault in faults]
    totals = dict.fromkeys(pending, Tally())
    similar: dict[str, dict[str, Any]] = {}

    def take(result: tuple[str, Tally]) -> None:
        name, (comparison, variable, _) = result[0], pending[result[0]]
        total = totals[name].plus(result[1])
        # A window is given up as soon as its variable is done, or memory would grow with them.
        if (window := total.seen.window) and total.seen.measures.sums.cells == variable.size:
            meanings = comparison.meaning, comparison.recoded or comparison.meaning
            was, now = map(Meaning.physical, meanings, window)
            similar[name] = similarity.figures(was, now, variable.size)
            total = total._replace(seen=dataclasses.replace(total.seen, window=None))
        totals[name] = total

    work = [values.work(*each) for each in pending.values()]
    scheduling.expect(sum(nbytes for nbytes, _ in work))
    scheduling.consume((task for _, tasks in work for task in tasks), take, "checking")
    for name, (comparison, _, _) in pending.items():
        tally = totals[name]
        has_passed = _add_values(report, comparison, tally) and name not in faulty
        if detail:
            units, report.evidence[name] = comparison.meaning.attrs.get("units"), tally.seen
            is_same = bool(comparison.plane and tally.seen.cells and not tally.seen.cells[0].error)
            report.variables[name] |= {
                "units": None if units is None else str(units),
                "passed": has_passed,
                **tally.seen.measures.figures(),
                **similar.get(name, similarity.SAME if is_same else similarity.UNKNOWN),
            }
    return report


def _membership(
    noun: str, old: Mapping[Any, Any], new: Mapping[Any, Any], prefix: str = ""
) -> Iterator[str]:
    yield from (f"the {noun} {prefix}{key} is lost" for key in old if key not in new)
    yield from (f"the {noun} {prefix}{key} is new" for key in new if key not in old)


def _group_faults(
    path: str, prefix: str, old: xr.Dataset, new: xr.Dataset, may_sign: bool
) -> Iterator[str]:
    yield from _membership("variable", old.variables, new.variables, prefix)
    # The encoding also lists the dimensions that no variable uses.
    had, has = ({**each.encoding.get("dimensions", {}), **each.sizes} for each in (old, new))
    yield from _membership("dimension", had, has, prefix)
    for key, size in had.items():
        if has.get(key, size) != size:
            yield f"the dimension {prefix}{key} had length {size}, and has {has[key]}"
    # A format that has no such axes says nothing of them.
    if all("unlimited_dims" in each.encoding for each in (old, new)):
        was, now = (sorted(each.encoding["unlimited_dims"]) for each in (old, new))
        if was != now:
            yield f"group {path}: the unlimited dimensions were {was}, and are {now}"
    ignored = ["history"] if _extends(old.attrs.get("history"), new.attrs.get("history")) else []
    added = [str(key) for key in new.attrs if key not in (*old.attrs, *ignored)]
    if may_sign and added:
        remarks.add(f"group {path} has new attributes: {', '.join(added)}")
        ignored += added
    for fault in _attribute_faults(old.attrs, new.attrs, tuple(ignored)):
        yield f"group {path}: {fault}"


def _extends(old: Any, new: Any) -> bool:
    """Tools add their line to either end of `history`."""
    if old is None or new is None:
        return old is None
    was, now = ("\n".join(map(str, _items(each))).strip() for each in (old, new))
    return now.startswith(was) or now.endswith(was)


def _free(old: Meaning, new: xr.Variable, loss: Loss) -> tuple[Hashable, ...]:
    """The attributes that may differ, as the copy's values mean the same for it."""
    free: list[Hashable] = list(ATTRIBUTES)
    if loss:
        free += [key for key in old.attrs if key not in new.attrs and is_outdated_by_loss(key)]
    if (
        "_FillValue" not in old.attrs
        and old.dtype.kind in "iuf"
        and new.dtype.kind == old.dtype.kind
    ):
        # xarray gives floats the fill NaN, and Zarr 2 has only this name for a `missing_value`.
        fill = Meaning.of(new).stored("_FillValue")
        if fill is not None and old.missing(np.array(fill, new.dtype))[0]:
            free.append("_FillValue")
    return tuple(free)


def _recoded(old: Meaning, new: Meaning, free: tuple[Hashable, ...]) -> Meaning | None:
    """The copy's meaning, if it stores numbers in another way and float64 can compare them."""
    was, now = ({k: v for k, v in each.attrs.items() if k in _CODING} for each in (old, new))
    if old.dtype.name == new.dtype.name and not any(_attribute_faults(was, now, free)):
        return None
    fit = (
        each.packing and each.dtype.itemsize <= {"f": 8, "i": 4, "u": 4}.get(each.dtype.kind, -1)
        for each in (old, new)
    )
    return new if all(fit) else None


def _attribute_faults(
    old: Mapping[Hashable, Any], new: Mapping[Hashable, Any], ignored: tuple[Hashable, ...]
) -> Iterator[str]:
    old, new = ({key: each[key] for key in each if key not in ignored} for each in (old, new))
    yield from _membership("attribute", old, new)
    for key in old:
        if key in new and _items(old[key]) != _items(new[key]):
            yield f"the attribute {key} was {old[key]!r}, and is {new[key]!r}"
        elif key in new and key != "_FillValue" and _is_retyped(old[key], new[key]):
            yield f"the attribute {key} changed its type"


def _is_retyped(old: Any, new: Any) -> bool:
    """Numbers from plain JSON have no type to compare."""
    was, now = (getattr(each, "dtype", None) for each in (old, new))
    if was is None or now is None or was.kind not in "iuf":
        return False
    return bool(was.name != now.name or _members(was) != _members(now))


def _members(dtype: Any) -> Any:
    return (getattr(dtype, "metadata", None) or {}).get("enum")


def _items(value: Any) -> list[Any]:
    """An attribute without what JSON or netCDF forgets: its type, and if one item is a list."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return [_plain(item) for item in (value if isinstance(value, list | tuple) else [value])]


def _plain(item: Any) -> Any:
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    if isinstance(item, list | tuple):
        return _items(item)
    if isinstance(item, Mapping):
        return {key: _items(value) for key, value in item.items()}
    if isinstance(item, bytes):
        return item.decode(errors="surrogateescape")
    return plain(item) if isinstance(item, float | complex) else item


def _recorded_since(old: xr.Variable, new: xr.Variable) -> Loss:
    was, now = Loss.of(old.attrs), Loss.of(new.attrs)
    if any(later < earlier for earlier, later in zip(was.total, now.total, strict=True)):
        raise Error(f"its record of loss shrank from {was} to {now}")
    return now.since(was)


def _layout_faults(old: xr.Variable, new: xr.Variable, is_recoded: bool) -> Iterator[str]:
    if (old.dims, old.shape) != (new.dims, new.shape):
        was, now = (list(zip(each.dims, each.shape, strict=True)) for each in (old, new))
        yield f"its dimensions were {was}, and are {now}"
    if _type_name(old.dtype) != _type_name(new.dtype) and not is_recoded:
        yield f"its dtype was {old.dtype}, and is {new.dtype}"


def _type_name(dtype: np.dtype[Any]) -> str:
    """Byte order, the way that text is held, and the unit of a time are the reader's choice."""
    return "text" if dtype.kind in "OTU" else dtype.name.partition("[")[0]


def _add_values(report: Findings, comparison: Comparison, tally: Tally) -> bool:
    """Returns whether they pass."""
    found, hidden, wrong, largest, strayed, _ = tally
    name, loss = comparison.name, comparison.loss
    report.variables[name] = {
        "max_error": largest if comparison.is_numeric and math.isfinite(largest) else None,
        "abs_error": loss.total[0],
        "pointwise_error": loss.total[1],
        "bound": str(loss),
    }
    change = f"changed by more than {loss}" if loss else "changed"
    if comparison.is_numeric:
        change += f"; the largest error is {largest}"
    counts = [(found, "stopped being missing"), (hidden, "went missing"), (wrong, change)]
    if comparison.limits:
        low, high = comparison.limits
        counts.append((strayed, f"left the limits {low} to {high}, or changed outside them"))
    for count, what in counts:
        if count:
            report.faults.append(f"{name}: {count} {'cell' if count == 1 else 'cells'} {what}")
    return not any(count for count, _ in counts)
