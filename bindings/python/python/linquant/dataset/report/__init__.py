"""What a command found. It is plain JSON, which `text` lays out for the shell."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ..._settings.config import plain
from ..cf.grids import Grids
from ..model.loss import Loss, transform_of
from ..parts import places

if TYPE_CHECKING:
    from ..compare.checking import Findings
    from ..formats.protocols import Sizes
    from ..model.names import Groups
    from ..plan import Plan

Report: TypeAlias = dict[str, Any]


def of_copy(plans: Mapping[str, Plan], target: str, before: Sizes, after: Sizes) -> Report:
    """Each variable's recorded loss and its sizes, and why any bound was not applied."""
    variables, notes = {}, []
    passed: dict[str, list[str]] = {}
    untransformed: dict[str, list[str]] = {}
    for name, plan in plans.items():
        earlier, role = Loss.of(plan.meaning.attrs), plan.passed_over
        loss, units = earlier.then(plan.added), plan.meaning.attrs.get("units")
        variables[name] = {
            "abs_error": loss.total[0],
            "pointwise_error": loss.total[1],
            "bound": str(loss),
            "transform": plan.transform,
            "has_earlier_loss": bool(earlier),
            "units": None if units is None else str(units),
            "bytes_before": before.variables.get(name),
            "bytes_after": after.variables.get(name),
            "note": plan.note or (role and f"a pattern passes over it: {role}"),
            "passed_over": role,
            "recommendation": plan.recommendation,
        }
        if plan.note:
            notes.append(f"{name} stays lossless: {plan.note}")
        if role:
            passed.setdefault(role, []).append(name)
        if plan.untransformed:
            untransformed.setdefault(plan.untransformed, []).append(name)
        if (lost := transform_of(plan.meaning.attrs)) and _has_grown(plan, variables[name]):
            notes.append(
                f"{name} grows, as values that the {lost} left are small only in the chunks that "
                "it made: copy the files as they are, or shrink the original"
            )
    notes += [f"no transform for {', '.join(each)}: {why}" for why, each in untransformed.items()]
    notes += [f"patterns pass over {', '.join(each)}: {role}" for role, each in passed.items()]
    sizes = {"bytes_before": before.total, "bytes_after": after.total}
    return {"target": target, **sizes, "variables": variables, "notes": notes}


def _has_grown(plan: Plan, sizes: Mapping[str, Any]) -> bool:
    """Whether `shrink` made a variable larger, or must have where no size is known."""
    if plan.settings is None:
        return False
    before, after = sizes["bytes_before"], sizes["bytes_after"]
    return not plan.added if before is None or after is None else bool(after > 1.1 * before)


def of_check(found: Findings, source: str, target: str) -> Report:
    verdict = {"passed": not found.faults, "failures": found.faults}
    return {"source": source, "target": target, **verdict, "variables": found.variables}


def locate(found: Findings, original: Groups) -> None:
    """Gives each variable its worst cell and those that fail, with their coordinates."""
    grids = Grids(original)
    for name, seen in found.evidence.items():
        cells = [
            {
                "index": list(each.place),
                "where": _where(original, grids, name, each.place),
                "original": each.original,
                "copy": each.copy,
            }
            for each in seen.cells
            if each.fails or each.error
        ]
        failing = cells if cells and seen.cells[0].fails else []
        found.variables[name] |= {"worst": cells[0] if cells else None, "failing": failing}


def _where(groups: Groups, grids: Grids, name: str, place: tuple[int, ...]) -> str:
    """With its latitude and longitude, where the axes are only indices."""
    region = tuple(slice(at, at + 1) for at in place)
    cuts = dict(zip(places.variable(groups, name).dims, region, strict=True))
    words = [places.where(groups, name, region)]
    for other in reversed(grids.of(name).places or ()):
        there = places.variable(groups, other).isel(cuts, missing_dims="ignore")
        words.append(f"{other.rpartition('/')[2]} {places.Axis.of(there).shown(0)}")
    return ", ".join(words)


def finished(report: Report, remarks: list[str]) -> Report:
    """With each note once, and the numbers that JSON lacks spelled as the other commands do."""
    notes = list(dict.fromkeys([*report.get("notes", ()), *remarks]))
    return dict(_plain(report | {"notes": notes}))


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else plain(value)
