"""What a policy allows a copy, whoever made it and whatever it claims."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..._error import Error
from .. import cf
from ..cf.numbers import EVERYTHING, Interval
from ..model.loss import Loss
from ..plan import bounds, limits
from ..plan.settings import (
    WHOLE_NUMBERS,
    is_real,
    may_be_integers,
    physical_range,
    share_of_range,
)
from ..plan.survey import survey

if TYPE_CHECKING:
    from ..model.names import Groups
    from ..plan import Bounds
    from ..plan.entries import Entry


class Allowed(NamedTuple):
    """By full name. A variable that is not in `losses` must be exact."""

    losses: dict[str, Loss]
    # Physical values within these stay within them, and others stay as they are.
    limits: dict[str, Interval]
    passed_over: dict[str, str]  # What each variable is, if that kept a pattern off it.


def allowed(originals: Mapping[str, cf.Field], policy: Bounds) -> Allowed:
    """Unlike a plan, it allows a bound that `shrink` could not apply, or would gain nothing by."""
    named, patterned = bounds.entries(originals, policy)
    entries = {name: entry for name, entry in (named | patterned).items() if entry.is_lossy}
    passed = {name: role for name in entries.keys() - named if (role := originals[name].role)}
    fields = {
        name: limits.narrowed(originals[name], entry.valid_range)
        for name, entry in entries.items()
        if name not in passed
    }
    unproven = {name for name in fields.keys() - named if may_be_integers(fields[name].meaning)}
    surveys = survey(
        {
            name: field
            for name, field in fields.items()
            if is_real(field.meaning)
            and (name in unproven or entries[name].keep_extremes or _is_relative(entries[name]))
        }
    )
    found = Allowed({}, {}, passed)
    for name, (_, meaning, _) in fields.items():
        entry, seen = entries[name], surveys.get(name)
        if name in unproven and seen and seen.shows_integers:
            passed[name] = WHOLE_NUMBERS
            continue
        extremes = seen.extremes if seen else None
        found.losses[name] = _loss(entry, physical_range(meaning, extremes))
        low, high = entry.valid_range or EVERYTHING
        if entry.keep_extremes and extremes:
            raw = np.array(extremes, meaning.viewed_dtype).astype(meaning.dtype)
            ends = [end for each in meaning.unpacked(raw) for end in each.tolist()]
            low, high = max(low, min(ends)), min(high, max(ends))
        if is_real(meaning) and (low, high) != EVERYTHING:
            found.limits[name] = low, high
    return found


def breaches(groups: Groups, policy: Bounds) -> list[str]:
    """Where a dataset's record of loss exceeds a policy. Only `rel_error` reads any values."""
    fields = cf.understand(groups)
    named, patterned = bounds.entries(fields, policy)
    entries, found = named | patterned, []
    for name, field in fields.items():
        try:
            if not (recorded := Loss.of(field.variable.attrs)):
                continue
            entry = entries.get(name)
            if entry is None or not entry.is_lossy:
                why = "the policy gives it no bound"
            elif name in patterned and field.role:
                why = f"a pattern passes over it: {field.role}"
            elif recorded.share_of(most := _most(field, entry, recorded)) > 1:
                why = f"the policy allows {most}" if most else "the policy allows it none"
            else:
                continue
            found.append(f"{name}: it records a loss of {recorded}, and {why}")
        except Error as error:
            found.append(f"{name}: it cannot be held to the policy: {error}")
    return found


def widened(ends: Interval, recorded: Loss) -> Interval:
    """The widest range that values with these ends may have had before a loss."""
    absolute, share = recorded.total
    return ends[0] - absolute - share * abs(ends[0]), ends[1] + absolute + share * abs(ends[1])


def _most(field: cf.Field, entry: Entry, recorded: Loss) -> Loss:
    ends = None
    if _is_relative(entry) and is_real(field.meaning):
        seen = survey({"": limits.narrowed(field, entry.valid_range)})[""]
        ends = physical_range(field.meaning, seen.extremes)
    return _loss(entry, ends and widened(ends, recorded))


def _loss(entry: Entry, ends: Interval | None) -> Loss:
    if _is_relative(entry):
        return Loss.once(share_of_range(entry.bound["rel_error"], ends) if ends else 0.0)
    return Loss.once(entry.bound.get("abs_error", 0.0), entry.bound.get("pointwise_error", 0.0))


def _is_relative(entry: Entry) -> bool:
    return "rel_error" in entry.bound
