"""One dataset's way through the stages: read, understand, plan, encode, write, report."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import cf, formats, parts, plan, report, targets
from .compare import checking
from .formats import joined
from .model import chunking
from .plan import history, tiles
from .run import remarks

if TYPE_CHECKING:
    from .formats import Target
    from .formats.protocols import Reader
    from .plan import Bounds
    from .report import Report
    from .request import Request


def copy(reader: Reader, target: Target, request: Request) -> Report:
    """Shrinks or expands."""
    destination = targets.of(target, reader, request)
    with parts.opened(reader, request.part) as (groups, salvaged):
        chunking.check_requested(groups, request.chunks)
        chunking.check_requested(groups, request.shards)
        fields = cf.understand(groups)
        plans = plan.plain(fields)
        if request.bounds is not None:
            plans = plan.plan(
                fields,
                request.bounds,
                packing=request.packing,
                keep_extremes=request.keep_extremes,
                for_netcdf=isinstance(destination, targets.NetcdfDestination),
            )
            plans = tiles.fitted(plans, fields, request.chunks)
            for name, field in fields.items():
                field.variable.attrs = plans[name].recorded(field.variable.attrs)
            ends = [reader.label, formats.label(target)]
            history.record(groups["/"], ends, request.bounds, request.keep_extremes, request.along)
        before = parts.sizes(reader, request.part, groups)
        after = destination.write(groups, plans)
    if not request.keep_extremes and not any(each.added for each in plans.values()):
        remarks.add("--no-keep-extremes has no effect, as every variable is lossless")
    found = report.of_copy(plans, formats.label(target), before, after)
    return found | {"salvaged": salvaged} if request.part.salvage else found


def check(original: Reader, copy: Reader, policy: Bounds | None = None) -> Report:
    """Compares. The report says whether the copy passed."""
    with formats.opened(original) as before:
        with formats.naming(copy):
            found = checking.Findings(copy.contradictions())
        if not found.faults:
            with formats.opened(copy) as after:
                shared = joined.part_of(original, before, after)
                old, new = formats.comparable([original, copy], *shared)
                found = checking.check(old, new)
    return report.of_check(found, original.label, copy.label)
