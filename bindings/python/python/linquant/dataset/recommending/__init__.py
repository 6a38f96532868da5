"""Each variable's bound from `compression-recommendations`, where an entry is surely its own."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ..cf.numbers import EVERYTHING, Interval
from ..model.loss import Loss, recommendation_of
from ..plan import bounds as policies
from ..plan.entries import Entry
from ..plan.limits import narrowed
from ..plan.settings import is_real, physical_range
from ..plan.survey import survey
from ..plan.units import InapplicableError, pointwise_error
from ..run import remarks
from . import catalogue, levels, parameters, units
from .doubt import DoubtError
from .needs import Needs
from .parameters import text

if TYPE_CHECKING:
    from ..cf import Field, Meaning
    from ..plan import Bounds, Plan

__all__ = ["Advice", "explained", "offered", "recommend", "tightened"]

_APPLIED = re.compile(rf"{catalogue.PACKAGE} \S+: (\S+), (\w+) level")


class Advice(NamedTuple):
    """For one variable: an entry of a policy, or else the reason for none."""

    entry: Entry | None  # In the variable's own physical units.
    origin: str | None  # The entry that it matched, such as "2t, single level".
    reason: str | None

    def __str__(self) -> str:
        """As the report and the stored metadata have it."""
        if self.reason is None:
            return f"{catalogue.source()}: {self.origin}"
        matched = f" (entry {self.origin})" if self.origin else ""
        return f"none from {catalogue.source()}{matched}: {self.reason}"


def recommend(fields: Mapping[str, Field], explicit: Bounds | None = None) -> dict[str, Advice]:
    """Advice for every variable. Data is read only where an entry's bound depends on it."""
    named, patterned = policies.entries(fields, explicit or {})
    found: dict[str, Advice] = {}
    matched: dict[str, tuple[str, Needs]] = {}
    for name, field in fields.items():
        origin = None
        try:
            if name in named or (name in patterned and not field.role):
                raise DoubtError("the bound that was given beats it")
            short_name, level = _entry_of(name, fields)
            origin = f"{short_name}, {level} level"
            Needs.of(catalogue.requirements(short_name, level))  # It may need no look at the table.
            parameters.confirm(short_name, field.meaning.attrs)
            needs = _needs(short_name, level, field.meaning)
            _require_unspent(field, needs)
            matched[name] = origin, needs
        except DoubtError as doubt:
            found[name] = Advice(None, origin, str(doubt))
    ranges = _ranges(
        {
            name: (fields[name], it)
            for name, (_, it) in matched.items()
            if _depends(fields[name], it)
        }
    )
    for name, (origin, needs) in matched.items():
        try:
            bound = _bound(fields[name], needs, ranges.get(name))
            found[name] = Advice(Entry(bound, _limits(needs)), origin, None)
        except DoubtError as doubt:
            found[name] = Advice(None, origin, str(doubt))
    return {name: found[name] for name in fields}


def offered(advice: Mapping[str, Advice]) -> dict[str, Entry]:
    """The entries, for `plan`."""
    return {name: each.entry for name, each in advice.items() if each.entry}


def explained(plans: Mapping[str, Plan], advice: Mapping[str, Advice]) -> dict[str, Plan]:
    """The plans, each with what came of its advice. What only describes the data has none."""
    found = dict(plans)
    for name, given in advice.items():
        plan, outcome = plans[name], given
        if plan.role not in (None, "integers"):
            continue
        if given.entry and not plan.added:
            outcome = Advice(None, given.origin, plan.note or plan.passed_over)
        # An earlier loss keeps its own account.
        earlier = Loss.of(plan.meaning.attrs) and not plan.added
        kept = recommendation_of(plan.meaning.attrs) if earlier else None
        found[name] = dataclasses.replace(plan, recommendation=kept or str(outcome))
    if advice and not any(plans[name].added for name in offered(advice)):
        remarks.add("no variable takes a recommended bound")
    return found


def tightened(
    field: Field, stored: Mapping[Any, Any], wanted: Mapping[str, Any]
) -> Mapping[str, Any]:
    """A store's bound for new steps, on which its entry may ask for more than on the old ones."""
    if not (applied := _APPLIED.fullmatch(recommendation_of(stored) or "")):
        return wanted
    try:
        needs = _needs(applied[1], applied[2], field.meaning)
    except DoubtError as doubt:
        remarks.add(f"new steps of {applied[1]} are lossless: {doubt}")
        return {"abs_error": 0}
    allowed = needs.absolute, 0.0
    if not needs.is_only_absolute:
        ends = _ranges({"": (field, needs)})[""]
        allowed = needs.sufficient(ends) if ends else (0.0, 0.0)
    bound = {"abs_error": min(wanted["abs_error"], allowed[0])}
    if share := min(wanted.get("pointwise_error", 0.0), allowed[1]):
        bound["pointwise_error"] = share
    rest = {key: value for key, value in wanted.items() if key != "pointwise_error"}
    return {"valid_range": _limits(needs), **rest, **bound}


def _entry_of(name: str, fields: Mapping[str, Field]) -> tuple[str, str]:
    """Its parameter and its kind of level, for which there is an entry."""
    _, meaning, role = fields[name]
    if role or not is_real(meaning):
        raise DoubtError(f"it is passed over: {role or 'no real numbers'}")
    short_name = parameters.short_name_of(name.rpartition("/")[2], meaning.attrs)
    kinds = [
        it for it in (levels.SINGLE, levels.PRESSURE) if catalogue.requirements(short_name, it)
    ]
    level = levels.of(name, fields)
    # A slice of a pressure level may have lost its coordinate, so silence proves no single level.
    if level is None and kinds != [levels.SINGLE]:
        raise DoubtError(f"nothing tells its kind of level, which matters for {short_name}")
    if level and level not in kinds:
        raise DoubtError(f"no entry is for {short_name} on a {level} level")
    return short_name, level or levels.SINGLE


def _needs(short_name: str, level: str, meaning: Meaning) -> Needs:
    theirs, ours = parameters.parameter(short_name).units, text(meaning.attrs, "units")
    if ours is None:
        raise DoubtError(f"it has no units, and the entry's are {theirs}")
    conversion = units.conversion(theirs, ours)
    is_named = any(text(meaning.attrs, key) for key in ("standard_name", "GRIB_paramId"))
    if theirs.endswith(units.WATER) and not (is_named or ours.endswith(units.WATER)):
        raise DoubtError(f"its units, {ours}, do not say that they are of water")
    return Needs.of(catalogue.requirements(short_name, level)).converted(conversion)


def _require_unspent(field: Field, needs: Needs) -> None:
    variable, meaning, _ = field
    if earlier := Loss.of(meaning.attrs):
        raise DoubtError(f"it has already lost {earlier}")
    is_accumulated = text(meaning.attrs, "GRIB_stepType") == "accum"
    if is_accumulated and needs.is_only_relative and variable.sizes.get("step", 1) > 1:
        raise DoubtError("it may be a running total, a share of which can exceed a whole step")


def _depends(field: Field, needs: Needs) -> bool:
    """Whether no one setting states the needs, whatever the data."""
    return not (needs.is_only_absolute or (needs.is_only_relative and _takes_share(field, needs)))


def _takes_share(field: Field, needs: Needs) -> bool:
    try:
        return not needs.zero and pointwise_error(field.meaning, min(needs.share, 1)) > 0
    except InapplicableError:
        return False


def _bound(field: Field, needs: Needs, ends: Interval | None) -> dict[str, float]:
    if not _depends(field, needs):
        is_absolute = needs.is_only_absolute
        return {"abs_error": needs.absolute} if is_absolute else {"pointwise_error": needs.share}
    if ends is None or ends[0] == ends[1]:
        raise DoubtError("its valid values have no range")
    absolute, share = needs.sufficient(ends)
    if absolute < share * max(map(abs, ends)) and _takes_share(field, needs):
        return {"pointwise_error": share}
    if not absolute:
        raise DoubtError("its values reach zero, and its packing or units admit no relative bound")
    return {"abs_error": absolute}


def _ranges(wanted: Mapping[str, tuple[Field, Needs]]) -> dict[str, Interval | None]:
    """Of the values within the limits. The others stay as they are."""
    fields = {name: narrowed(field, _limits(needs)) for name, (field, needs) in wanted.items()}
    found = survey(fields) if fields else {}
    return {name: physical_range(fields[name].meaning, it.extremes) for name, it in found.items()}


def _limits(needs: Needs) -> Interval | None:
    return None if needs.limits == EVERYTHING else needs.limits
