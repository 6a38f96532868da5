"""Decides each variable's settings, and what they add to its record."""

from __future__ import annotations

import dataclasses
import math
import re
import sys
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ..._error import Error
from ..._sandbox import sandbox
from ..._settings import config
from ..cf.numbers import EVERYTHING, Interval, inwards
from ..model.loss import (
    ATTRIBUTES,
    OF_LOSS,
    RECOMMENDATION,
    TRANSFORM,
    Loss,
    rounded_down,
    transform_of,
)
from ..run import scheduling
from . import sampling, transforms, units
from .bounds import Bounds, entries, require_dimensions
from .entries import Entry
from .limits import narrowed
from .stretches import guarded_fills, stretches
from .survey import Survey, is_unchanged, survey_each, survives
from .units import InapplicableError

if TYPE_CHECKING:
    from collections.abc import Hashable, Mapping

    from numpy.typing import NDArray

    from ..cf import Field, Meaning

# What `survey_each` hands over of a variable.
Surveyed: TypeAlias = "tuple[Survey, list[NDArray[Any]]]"

WHOLE_NUMBERS = "whole numbers"
# HDF5's index of chunks, which a filter needs, takes more than such a variable does.
TINY_BYTES = 2048
_TINY = "too small for a loss to gain anything"
# What is read whole to open a dataset, which the chunks that suit its data would make slow.
_EXTENT = ("a coordinate", "cell bounds", "a time")
_CODEC_DTYPES = {np.dtype(code).str[1:] for code in "?bhiqBHIQefdFD"}
# How CF, libnetcdf, NCO and netCDF4 promise a precision.
_PRECISION = re.compile(
    r"quantization(_ns[bd]|_maximum_relative_error)?|_?Quantize\w+NumberOfSignificant\w+"
    r"|least_significant_digit|number_of_significant_(digits|bits)"
)


@dataclasses.dataclass(frozen=True)
class Plan:
    """How one variable is to be stored."""

    meaning: Meaning
    settings: dict[str, Any] | None  # In stored units. None if the codec does not take the dtype.
    stored: dict[str, Any] | None  # The settings that the metadata gives later writes.
    added: Loss = dataclasses.field(default_factory=Loss)
    keeps_extremes: bool = True
    note: str | None = None  # Why its bound was not applied.
    passed_over: str | None = None  # What it is, if that kept a pattern off it.
    role: str | None = None  # What it is, if it is no measurement.
    chunks: Mapping[str, int] = dataclasses.field(default_factory=dict)  # Those of its entry.
    untransformed: str | None = None  # Why its bound was applied without the transform.
    recommendation: str | None = None  # The one that gave its bound, or why none did.

    @property
    def transform(self) -> str | None:
        return (self.settings or {}).get("transform")

    def recorded(self, attrs: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        """A variable's attributes as its copy must have them."""
        account: dict[Hashable, Any] = (
            {RECOMMENDATION: self.recommendation} if self.recommendation else {}
        )
        if not self.added:
            return {**attrs, **account}
        stale = (*ATTRIBUTES, *([] if self.keeps_extremes else ["actual_range"]))
        kept = {
            k: v for k, v in attrs.items() if k not in stale and not _PRECISION.fullmatch(str(k))
        }
        kept.update(Loss.of(attrs).then(self.added).attrs().items())
        if transform := self.transform or transform_of(attrs):
            kept[TRANSFORM] = transform
        return {**kept, **account}


def is_outdated_by_loss(attribute: Hashable) -> bool:
    """Whether a loss can make the attribute untrue, so that a copy may lack it."""
    return attribute == "actual_range" or _PRECISION.fullmatch(str(attribute)) is not None


def plain(fields: Mapping[str, Field]) -> dict[str, Plan]:
    """Plans for a copy that needs no linquant."""
    _expect_writing(fields)
    return {name: Plan(field.meaning, None, None) for name, field in fields.items()}


def plan(
    fields: Mapping[str, Field],
    bounds: Bounds,
    *,
    packing: str | None = None,
    transform: str | None = None,
    chunks: Mapping[str, int] | None = None,
    keep_extremes: bool = True,
    lasting: bool = False,
    for_netcdf: bool = False,
    offered: Mapping[str, Entry] | None = None,
    known: Mapping[str, Surveyed] | None = None,
) -> dict[str, Plan]:
    """A plan for every variable, by its full name. Data is read only where a bound needs it.

    A `lasting` bound is for data that is yet to come, whose limits only each tile can know.
    `for_netcdf` keeps patterns off tiny variables, which that format stores plain. `chunks` are
    those that are requested, which may be too narrow for a `transform`. What is `offered` serves
    variables that `bounds` leave out, as a pattern would.
    A variable that is `known` is not read, so its plan may record a loss that changes no value.
    """
    config.check("linquant", config.settings(abs_error=0, packing=packing))
    transform = transforms.checked(transform)
    named, patterned = entries(fields, bounds)
    require_dimensions({str(dim) for it in fields.values() for dim in it.variable.dims}, bounds)
    patterned = {k: v for k, v in (offered or {}).items() if k not in named} | patterned
    given = named | patterned
    passed = {name: role for name in patterned if (role := fields[name].role)}
    if for_netcdf:
        tiny = (name for name in patterned if fields[name].variable.nbytes <= TINY_BYTES)
        passed = dict.fromkeys(tiny, _TINY) | passed
    wanted = {name: it.bound for name, it in given.items() if it.is_lossy and name not in passed}
    limited = {name: narrowed(fields[name], given[name].valid_range) for name in wanted}
    unproven = {name for name in patterned if may_be_integers(fields[name].meaning)}
    plans = {}
    for name, (_, meaning, role) in fields.items():
        entry = given.get(name, Entry())
        lossless = _lossless(meaning, entry.packing or packing)
        plans[name] = Plan(
            meaning,
            lossless,
            lossless,
            keeps_extremes=keep_extremes if entry.keep_extremes is None else entry.keep_extremes,
            passed_over=passed.get(name),
            role=role,
            chunks={} if name in patterned and role in _EXTENT else entry.chunks,
        )
    needs_limits = {name: plans[name].keeps_extremes and not lasting for name in wanted}
    # Those that have lost before, and perhaps all that this bound can take.
    doubted: list[str] = []

    def decide(name: str, found: Survey | None, sample: list[NDArray[Any]]) -> None:
        field, exact = limited[name], plans[name]
        if name in unproven and found and found.shows_integers:
            plans[name] = dataclasses.replace(exact, passed_over=WHOLE_NUMBERS)
            return
        try:
            earlier = Loss.of(field.variable.attrs)
            lossy, added = _lossy(field, wanted[name], found, needs_limits[name])
            settings = (exact.settings or {}) | lossy
            obstacle, own = None, given[name].transform
            if chosen := transform if own is None else own:
                sides = {**(chunks or {}), **exact.chunks}
                obstacle = transforms.obstacle(field.variable, settings, sides)
                if for_netcdf and field.variable.nbytes <= TINY_BYTES:
                    obstacle = "netCDF stores so small a variable plain"
                settings |= {} if obstacle else {"transform": chosen}
            if lasting:
                settings |= {"keep_extremes": True} if exact.keeps_extremes else {}
            elif sampling.gains_nothing(sample, settings, exact.settings or {}):
                raise InapplicableError("the bound would not make it smaller")
            elif (
                earlier
                and "transform" not in settings  # It always loses more.
                and all(survives(_closed(field.meaning, settings), it) for it in sample)
            ):
                doubted.append(name)
            stored = settings if lasting else exact.stored
            plans[name] = dataclasses.replace(
                exact, settings=settings, stored=stored, added=added, untransformed=obstacle
            )
        except InapplicableError as reason:
            plans[name] = dataclasses.replace(exact, note=str(reason))
        except Error as error:
            raise Error(f"{name}: {error}", error.kind) from error

    surveyed = {
        name: field
        for name, field in limited.items()
        if is_real(field.meaning)
        and (needs_limits[name] or name in unproven or _needs_data(field.meaning, wanted[name]))
    }
    _expect_writing(fields)
    for name in wanted:
        if name not in surveyed:
            decide(name, None, [])
        elif known and name in known:
            decide(name, *known[name])
    unread = {name: field for name, field in surveyed.items() if name not in (known or ())}
    survey_each(unread, decide, sampled=not lasting)
    for name in (each for each in doubted if each not in (known or ())):
        closed = _closed(fields[name].meaning, plans[name].settings or {})
        if is_unchanged(fields[name].variable, closed):
            plans[name] = dataclasses.replace(plans[name], settings=closed, added=Loss())
    for name in wanted:
        try:
            plans[name].recorded(fields[name].variable.attrs)  # The losses may add up to too much.
        except Error as error:
            raise Error(f"{name}: {error}", error.kind) from error
    return plans


def _expect_writing(fields: Mapping[str, Field]) -> None:
    """Tells the progress bar of the pass that follows a plan, before the plan's own begins."""
    scheduling.expect(sum(field.variable.nbytes for field in fields.values()), "plan")


def is_real(meaning: Meaning) -> bool:
    """Whether it holds integers or floats that the codec takes."""
    return meaning.dtype.kind in "iuf" and meaning.dtype.str[1:] in _CODEC_DTYPES


def may_be_integers(meaning: Meaning) -> bool:
    """Whether it would count as integers, should all its floats be whole numbers."""
    # Values that a bound has rounded before are whole by chance.
    is_rounded = any(key in meaning.attrs for key in OF_LOSS)
    return meaning.dtype.kind == "f" and meaning.has_whole_steps and not is_rounded


def physical_range(meaning: Meaning, extremes: Interval | None) -> Interval | None:
    """The narrowest that any reader finds, so that a share of it is no more than one of theirs."""
    if extremes is None:
        return None
    raw = np.array(extremes, meaning.viewed_dtype).astype(meaning.dtype)
    found = [sorted(each.tolist()) for each in meaning.unpacked(raw)]
    if not all(math.isfinite(end) for ends in found for end in ends):
        return None
    low, high = min(found, key=lambda ends: Fraction(ends[1]) - Fraction(ends[0]))
    return low, high


def share_of_range(share: float, ends: Interval) -> float:
    """The `abs_error` that a `rel_error` comes to."""
    low, high = (Fraction(max(-sys.float_info.max, min(end, sys.float_info.max))) for end in ends)
    return rounded_down(Fraction(share) * (high - low))


def _lossless(meaning: Meaning, packing: str | None) -> dict[str, Any] | None:
    if meaning.dtype.str[1:] not in _CODEC_DTYPES:
        return None
    fills = guarded_fills(meaning) if is_real(meaning) else []
    named = {"fill_value": fills} if fills else {}
    return {"abs_error": 0, **named} | ({} if packing is None else {"packing": packing})


def _lossy(
    field: Field, bound: Mapping[str, float], found: Survey | None, needs_limits: bool
) -> tuple[dict[str, Any], Loss]:
    variable, meaning, _ = field
    if not is_real(meaning):
        raise InapplicableError(f"a bound cannot be applied to values of dtype {meaning.dtype}")
    if not variable.ndim or not variable.size:
        raise InapplicableError("it is empty" if variable.ndim else "it is a single value")
    if len(meaning.fills) > (most := sandbox().max_fills()):
        raise InapplicableError(f"more than {most} values mean that a cell is missing")
    extremes = found.extremes if found else None
    absolute, share = bound.get("abs_error", 0.0), bound.get("pointwise_error", 0.0)
    if "rel_error" in bound:
        low, high = physical_range(meaning, extremes) or (0, 0)
        if low == high:
            raise InapplicableError("its valid values have no range")
        absolute = share_of_range(bound["rel_error"], (low, high))
    stretch = (found and found.stretch) or next(iter(stretches(meaning)), None)
    limits = found.limits if found and needs_limits else stretch
    if stretch is None or limits is None or limits[0] == limits[1]:
        raise InapplicableError("it has no valid values that could change")
    stored_share = units.pointwise_error(meaning, share) if share else 0.0
    stored = units.abs_error(meaning, absolute, stretch, extremes) if absolute else 0.0
    if not (stored or stored_share):
        raise InapplicableError("the bound is finer than its own step")
    settings: dict[str, Any] = {"abs_error": stored}
    if stored_share:
        settings["pointwise_error"] = stored_share
    if needs_limits:
        # With both ends given, the codec takes nothing between them for a sentinel.
        settings["valid_range"] = list(limits)
    elif limits != (whole := inwards(EVERYTHING, meaning.dtype)):
        ends = zip(limits, whole, strict=True)
        settings["valid_range"] = [None if end == last else end for end, last in ends]
    return settings, Loss.once(absolute if stored else 0.0, share if stored_share else 0.0)


def _closed(meaning: Meaning, settings: dict[str, Any]) -> dict[str, Any]:
    """With both limits given, under which no value depends on its tile."""
    ends = zip(
        settings.get("valid_range", (None, None)), inwards(EVERYTHING, meaning.dtype), strict=True
    )
    return settings | {"valid_range": [last if end is None else end for end, last in ends]}


def _needs_data(meaning: Meaning, bound: Mapping[str, float]) -> bool:
    return (
        "rel_error" in bound
        or len(stretches(meaning)) > 1
        or meaning.doubted_limits is not None
        or (bool(bound.get("abs_error")) and units.needs_extremes(meaning))
    )
