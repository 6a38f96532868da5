"""Gathers the outcomes of a tree's files into one report, which has little for each of them."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..._error import printable
from .. import describing
from ..compare.measures import Measures
from ..report import text as report_text
from .listing import Entry, Kind

if TYPE_CHECKING:
    from pathlib import Path

    from ..pipeline import Checked
    from ..report import Report
    from .copying import Copied
    from .replacing import Replaced

_MOST_NAMES_SHOWN = 5
_STATUSES = {
    "written": "written",
    "replaced": "replaced",
    "kept": "kept from before",
    "left": "left alone",
    "passed": "passed",
    "described": "described",
}


class Tally:
    def __init__(self, source: Path, target: Path, entries: list[Entry]) -> None:
        self._source, self._target, self._entries = source, target, entries
        self._files: dict[str, dict[str, Any]] = {}
        self._failures: dict[str, list[str]] = {}
        self._left: dict[str, list[Entry]] = {}  # By the reason.
        self._variables: dict[tuple[str, str | None], dict[str, Any]] = {}
        self._measures: dict[tuple[str, str | None], Measures] = {}
        self._worst: dict[tuple[str, str | None], tuple[tuple[bool, float, str], Entry]] = {}
        self._notes: dict[str, tuple[str, int]] = {}  # Each with its first file, and how many.

    def has_failed(self, entry: Entry) -> bool:
        return entry.name in self._failures

    def is_settled(self, entry: Entry) -> bool:
        return entry.name in self._files

    def leave(self, entry: Entry, reason: str) -> None:
        self._left.setdefault(reason, []).append(entry)
        self.add(entry, "left", reason=reason, bytes_before=entry.size, bytes_after=entry.size)

    def fail(self, entry: Entry, cause: str) -> None:
        path = self._source / entry.name
        # Workers know only absolute paths.
        for top in self._source, self._target:
            cause = cause.replace(f" {top.absolute()}/", f" {top}/")
        for opening in f"cannot read {path}: ", f"{path.absolute()}: ":
            cause = cause.removeprefix(opening)
        self._failures.setdefault(entry.name, []).append(f"{path}: {' '.join(cause.splitlines())}")
        self.add(entry, "failed")

    def copied(self, entry: Entry, copied: Copied | Replaced) -> None:
        self.add(entry, copied.status, bytes_before=entry.size, bytes_after=copied.size)
        for name, each in copied.variables.items():
            total = self._variables.setdefault(
                (name, each["units"]), {"units": each["units"], "has_earlier_loss": False}
            )
            _keep_greatest_loss(total, each)
            total["has_earlier_loss"] |= each["has_earlier_loss"]
            total["transform"] = total.get("transform") or each["transform"]
            if each["abs_error"] or each["pointwise_error"] or not total.get("recommendation"):
                total["recommendation"] = each["recommendation"]
            for key in "bytes_before", "bytes_after":
                # What a part of a variable took is not known.
                sizes = total.get(key, 0), each[key]
                total[key] = None if None in sizes else sum(sizes)

    def checked(self, entry: Entry, fault: str | None, found: Checked | None) -> None:
        if fault:
            self.fail(entry, fault)
        else:
            self.add(entry, "passed")
        if found is None:
            return
        for name, each in found.report["variables"].items():
            key, seen = (name, each["units"]), found.evidence[name]
            total = self._variables.setdefault(key, dict(each))
            _keep_greatest_loss(total, each)
            errors = total["max_error"], each["max_error"]
            total["max_error"] = None if None in errors else max(errors)
            total["passed"] &= each["passed"]
            is_first = key not in self._measures
            self._measures[key] = self._measures.get(key, Measures()).plus(seen.measures)
            rank = *(seen.cells[0].rank[:2] if seen.cells else (True, 1.0)), entry.name
            if is_first or rank < self._worst[key][0]:
                self._worst[key] = rank, entry
                total |= {it: each[it] for it in ("dssim", "dssim_sample", "worst", "failing")}
                total["worst_file"] = entry.name

    def worst_files(self) -> dict[str, tuple[Entry, str]]:
        """By the report's name for each variable: where it fared worst, and its own name."""
        return {shown: (self._worst[key][1], key[0]) for key, shown in self._names().items()}

    def note(self, entry: Entry, notes: Iterable[str]) -> None:
        for note in dict.fromkeys(notes):
            first, count = self._notes.get(note, (entry.name, 0))
            self._notes[note] = min(first, entry.name), count + 1

    def of_copy(self) -> Report:
        sizes = {
            key: sum(each.get(key, 0) for each in self._files.values())
            for key in ("bytes_before", "bytes_after")
        }
        report: Report = self._report() | sizes
        others = [each for each in self._entries if each.kind is Kind.OTHER]
        if copied := [it for it in others if self.is_settled(it) and not self.has_failed(it)]:
            report["notes"].append(f"no dataset, so copied unchanged: {_some(copied)}")
        for reason, left in sorted(self._left.items()):
            report["notes"].append(f"left alone: {_some(sorted(left, key=_name))}: {reason}")
        return report

    def of_files(self, command: str) -> Report:
        """For a command that has no copy to tell of."""
        report = self._report()
        del report["target"], report["variables"]
        return {"command": command} | report

    def of_check(self, strays: Iterable[str]) -> Report:
        for key, measures in self._measures.items():
            self._variables[key] |= measures.figures()
        report = self._report()
        report["failures"] += [f"{self._target / name}: it has no input" for name in strays]
        return report | {"passed": not report["failures"]}

    def add(self, entry: Entry, status: str, **facts: Any) -> None:
        kind = entry.kind.name.lower()
        self._files[entry.name] = {"output": entry.output, "kind": kind, "status": status, **facts}

    def _names(self) -> dict[tuple[str, str | None], str]:
        counts = collections.Counter(name for name, _ in self._variables)
        return {
            (name, units): name + f" ({units or 'no units'})" * (counts[name] > 1)
            for name, units in self._variables
        }

    def _report(self) -> Report:
        notes = sorted(
            first + f" and {count - 1} more" * (count > 1) + f": {note}"
            for note, (first, count) in self._notes.items()
        )
        if special := [each for each in self._entries if each.kind is Kind.SPECIAL]:
            notes.append(f"neither a file nor a folder, so left out: {_some(special)}")
        variables = {shown: self._variables[key] for key, shown in self._names().items()}
        return {
            "source": str(self._source),
            "target": str(self._target),
            "files": dict(sorted(self._files.items())),
            "variables": dict(sorted(variables.items())),
            "failures": [line for _, lines in sorted(self._failures.items()) for line in lines],
            "notes": notes,
        }


def text(report: Mapping[str, Any]) -> str:
    """Any report, as the shell prints it. The shell prints the notes and the failures itself."""
    counts = collections.Counter(each["status"] for each in report["files"].values())
    parts = [f"{counts[key]} {words}" for key, words in _STATUSES.items() if counts[key]]
    # In a check against originals, a copy that has none fails too.
    failed = counts["failed"] if "command" in report else len(report["failures"])
    return "\n\n".join([*_body(report), f"files: {', '.join([*parts, f'{failed} failed'])}"])


def _body(report: Mapping[str, Any]) -> list[str]:
    if report.get("command") == "info":
        files = report["files"].values()
        return [describing.text(each) for each in files if each["status"] == "described"]
    if report.get("command") == "check":
        verdict = "passes" if report["passed"] else "fails"
        return [printable(f"{report['source']} {verdict} the check that needs no originals")]
    return [report_text.of_check(report) if "passed" in report else report_text.of_copy(report)]


def _name(entry: Entry) -> str:
    return entry.name


def _keep_greatest_loss(total: dict[str, Any], each: Mapping[str, Any]) -> None:
    keys = "abs_error", "pointwise_error"
    if [each[key] for key in keys] > [total.get(key, -math.inf) for key in keys]:
        total |= {key: each[key] for key in (*keys, "bound")}


def _some(entries: list[Entry]) -> str:
    shown = ", ".join(each.name for each in entries[:_MOST_NAMES_SHOWN])
    more = len(entries) - _MOST_NAMES_SHOWN
    return shown + f" and {more} more" * (more > 0)
