"""The trials' outcomes, as the report has them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .trials import PACKINGS, SHARES

if TYPE_CHECKING:
    from ..recommending import Advice
    from .measuring import Outcomes
    from .starting import Start
    from .totals import Container
    from .trials import Subject, Trial


def of_variable(
    subject: Subject, outcomes: Outcomes, start: Start, size: int | None, advice: Advice | None
) -> dict[str, Any]:
    def figures(trial: Trial) -> dict[str, Any]:
        return dataclasses.asdict(outcomes[trial])

    def row(trial: Trial) -> dict[str, Any]:
        return {**subject.entry(trial), **figures(trial), "note": subject.plans[trial].note}

    def with_wavelet(bound: float) -> dict[str, Any]:
        trial = subject.trial("abs_error", bound, "wavelet")
        wavelet = figures(trial) if trial in outcomes else None
        return row(trial._replace(transform=None)) | {"wavelet": wavelet}

    def packings(trial: Trial) -> dict[str, int] | None:
        if not outcomes:
            return None
        return {each: outcomes[trial._replace(packing=each)].bytes for each in PACKINGS}

    variable = subject.field.variable
    units = variable.attrs.get("units")
    shares = SHARES if subject.bounds else ()
    obstacles = (plan.untransformed for plan in subject.plans.values() if plan.untransformed)
    recommended = None
    if advice is not None:
        if advice.entry and start.note:
            advice = advice._replace(entry=None, reason=start.note)
        recommended = {"account": str(advice), "row": row(start.trial) if advice.entry else None}
    return {
        "dtype": variable.dtype.name,
        "shape": variable.shape,
        "units": None if units is None else str(units),
        "range": subject.range,
        "bytes": size,
        "sampled": bool(outcomes) and outcomes[subject.lossless].sampled,
        "passed_over": subject.passed_over,
        "rows": [with_wavelet(bound) for bound in (*subject.bounds, 0.0) if outcomes],
        "no_wavelet": next(obstacles, None),
        "pointwise_rows": [row(subject.trial("pointwise_error", share)) for share in shares],
        "recommended": recommended,
        "packings": packings(subject.lossless),
        "start": {
            **subject.entry(start.trial),
            "bound": str(subject.plans[start.trial].added),
            "note": start.note,
            "packings": packings(start.trial),
        },
    }


def of_file(
    size: int, variables: Mapping[str, Any], containers: Mapping[str, Container | None]
) -> dict[str, Any]:
    """For each packing: the codec's streams alone, and the whole output in each format."""

    def totals(packings: Mapping[str, Mapping[str, int] | None]) -> dict[str, Any]:
        found = {}
        for packing in PACKINGS:
            sizes = {name: each[packing] for name, each in packings.items() if each}
            files = {key: it.total(sizes) if it else None for key, it in containers.items()}
            found[packing] = {"values": sum(sizes.values()), **files}
        return found

    return {
        "bytes": size,
        "lossless": totals({name: it["packings"] for name, it in variables.items()}),
        "start": totals({name: it["start"]["packings"] for name, it in variables.items()}),
    }
