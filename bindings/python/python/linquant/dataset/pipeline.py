"""One dataset's way through the stages: read, understand, plan, encode, write, report."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any, NamedTuple

from . import cf, formats, parts, plan, recommending, report, targets
from .compare import checking
from .compare import policy as policies
from .formats import joined
from .model import chunking
from .plan import bounds, history, tiles
from .run import remarks

if TYPE_CHECKING:
    import xarray as xr

    from .compare.evidence import Detail, Evidence
    from .formats import Target
    from .formats.protocols import Reader
    from .model.names import Groups
    from .plan import Bounds
    from .report import Report
    from .report.html.sections import Section
    from .request import Request


def copy(
    reader: Reader,
    target: Target,
    request: Request,
    *,
    opened: tuple[Groups, list[dict[str, Any]]] | None = None,
    in_place: bool = False,
) -> Report:
    """Shrinks or expands. `opened` is what `parts.opened` gave, if the reader is open already.

    If `in_place`, the target is a draft that is to replace the source.
    """
    destination = targets.of(target, reader, request)
    source = contextlib.nullcontext(opened) if opened else parts.opened(reader, request.part)
    with source as (groups, salvaged):
        chunking.check_requested(groups, request.chunks)
        chunking.check_requested(groups, request.shards)
        fields = cf.understand(groups)
        plans = plan.plain(fields)
        if request.bounds is not None:
            advice = recommending.recommend(fields, request.bounds) if request.recommended else {}
            plans = plan.plan(
                fields,
                request.bounds,
                packing=request.packing,
                transform=request.transform,
                chunks=request.chunks,
                keep_extremes=request.keep_extremes,
                for_netcdf=isinstance(destination, targets.NetcdfDestination),
                offered=recommending.offered(advice),
            )
            plans = recommending.explained(plans, advice)
            for name, field in fields.items():
                _ask_chunks(field.variable, plans[name], request)
                field.variable.attrs = plans[name].recorded(field.variable.attrs)
            plans = tiles.fitted(plans, fields, request.chunks)
            ends = [reader.label, "--in-place" if in_place else formats.label(target)]
            used = bounds.matching(fields, request.bounds)
            history.record(
                groups["/"],
                ends,
                used,
                request.keep_extremes,
                request.along,
                request.transform,
                request.recommended,
            )
        before = parts.sizes(reader, request.part, groups)
        after = destination.write(groups, plans)
    given = {"--no-keep-extremes": not request.keep_extremes, "--transform": request.transform}
    for option, is_given in given.items():
        if is_given and not any(each.added for each in plans.values()):
            remarks.add(f"{option} has no effect, as every variable is lossless")
    found = report.of_copy(plans, formats.label(target), before, after)
    return found | {"salvaged": salvaged} if request.part.salvage else found


def _ask_chunks(variable: xr.Variable, chosen: plan.Plan, request: Request) -> None:
    own = chosen.chunks
    if chosen.transform:
        chunking.suit_transform(variable, request.along)
        if request.is_append and request.along and request.along not in request.chunks:
            own = {**chunking.single_steps(variable, request.along), **own}
    chunking.ask(variable, own)


class Checked(NamedTuple):
    report: Report  # It says whether the copy passed.
    evidence: dict[str, Evidence]
    sections: dict[str, Section]  # For a page, if one is wanted.


def check(
    original: Reader,
    copy: Reader,
    policy: Bounds | None = None,
    detail: Detail | None = None,
    *,
    only: Container[str] | None = None,
    among: int | None = None,
) -> Checked:
    """Compares, under a policy or else the copy's record.

    With histograms it also draws, for a page that shows these variables, or is `among` so many.
    """
    if policy is not None:
        bounds.parsed(policy)
    compare, sections = functools.partial(checking.check, detail=detail, only=only), {}
    with formats.opened(original) as before:
        with formats.naming(copy):
            found = checking.Findings(copy.contradictions())
        if not found.faults:
            with formats.opened(copy) as after:
                shared = joined.part_of(original, before, after)
                old, new = formats.comparable([original, copy], *shared)
                if policy is None:
                    found = compare(old, new)
                else:
                    found = _held_to(policy, before, old, new, compare)
                report.locate(found, old)
                if detail and detail.histograms:
                    from .report.html import sections as drawing

                    sections = drawing.of(found, old, new, among)
    held_to = {"held_to": "record" if policy is None else "policy"}
    whole = report.of_check(found, original.label, copy.label) | held_to
    return Checked(whole, found.evidence, sections)


def _held_to(
    policy: Bounds,
    given: Groups,
    old: Groups,
    new: Groups,
    compare: Callable[..., checking.Findings],
) -> checking.Findings:
    """`old` is `given` as it is compared. The copy has a say in that, so it decides no role."""
    roles = {name: field.role for name, field in cf.understand(given).items()}
    fields = {
        name: field._replace(role=roles.get(name, field.role))
        for name, field in cf.understand(old).items()
    }
    allowed = policies.allowed(fields, policy)
    found = compare(old, new, allowed.losses, allowed.limits, by_values=True)
    for name, role in sorted(allowed.passed_over.items()):
        if found.variables.get(name, {}).get("max_error"):
            remarks.add(f"{name} must be exact, as a pattern passes over it: {role}")
    return found
