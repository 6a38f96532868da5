"""What each variable, and the whole file, would take under several settings."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._error import Error
from ..._settings import config
from .. import cf, formats, recommending
from ..run import drafts
from . import findings, measuring, starting, totals, trials
from .text import text

if TYPE_CHECKING:
    from ..formats.protocols import Reader, Sizes
    from ..model.names import Groups
    from ..plan.entries import Entry
    from ..report import Report

__all__ = ["text", "tune"]


def tune(
    reader: Reader,
    *,
    packing: str | None,
    recommended: bool,
    write_policy: str | os.PathLike[str] | None,
    html: str | os.PathLike[str] | None,
    force: bool,
    notes: list[str],
) -> Report:
    """Tries bounds on the variables that `*` would match, and none on the others."""
    config.check("linquant", config.settings(abs_error=0, packing=packing))
    inputs = reader.paths()
    policy_path = None if write_policy is None else _policy_path(write_policy, inputs, force)
    if html is not None:
        from ..report.html.page import destination

        page_path = destination(html, inputs)
    with formats.opened(reader) as groups:
        subjects, found = _tried(groups, reader.sizes(), packing, recommended)
        found = {"source": reader.label, **found}
        found["policy"]["file"] = policy_path and str(policy_path)
        if policy_path:
            content = starting.text(found["policy"]["entries"])
            with drafts.whole(policy_path, sources=inputs, force=force) as draft:
                draft.write_text(content, encoding="utf-8")
        if html is not None:
            from . import page

            page.write(page_path, inputs, found | {"notes": notes}, groups, subjects)
    return found


def _tried(
    groups: Groups, sizes: Sizes, packing: str | None, recommended: bool
) -> tuple[dict[str, trials.Subject], Report]:
    fields = cf.understand(groups)
    advice = recommending.recommend(fields) if recommended else {}
    entries = {name: _spelled(it) for name, it in recommending.offered(advice).items()}
    subjects = trials.planned(fields, packing or "fast", entries if recommended else None)
    for name, given in advice.items():
        subjects[name].objection = given.reason
    outcomes = measuring.outcomes(subjects)
    starts = {name: starting.chosen(it, outcomes[name]) for name, it in subjects.items()}
    variables = {
        name: findings.of_variable(
            subject, outcomes[name], starts[name], sizes.variables.get(name), advice.get(name)
        )
        for name, subject in subjects.items()
    }
    plans = {name: subject.plans[starts[name].trial] for name, subject in subjects.items()}
    return subjects, {
        "packing": packing or "fast",
        "variables": variables,
        "total": findings.of_file(sizes.total, variables, totals.containers(groups, plans)),
        "policy": {
            "rule": starting.RECOMMENDED if recommended else starting.CAUTIOUS,
            "entries": starting.policy(subjects, starts, packing),
        },
    }


def _policy_path(given: str | os.PathLike[str], inputs: list[Path], force: bool) -> Path:
    """Refuses before any work. Were its name forgotten, an input would stand in its place."""
    path = formats.path(given)
    if path.suffix.lower() != ".json":
        raise Error(f"--write-policy takes a new file, NAME.json, not {path}", "invalid-config")
    if path.is_dir():
        raise Error(f"cannot write {path}: it is a folder", "invalid-config")
    drafts.check(path, sources=inputs, force=force)
    return path


def _spelled(entry: Entry) -> Mapping[str, Any]:
    """As JSON can hold it."""
    if entry.valid_range is None:
        return entry.spelled()
    ends = [end if math.isfinite(end) else None for end in entry.valid_range]
    return entry.spelled() | {"valid_range": ends}
