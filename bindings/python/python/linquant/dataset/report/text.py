"""Reports as text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..._error import printable


def of_copy(report: Mapping[str, Any]) -> str:
    def sizes(of: Mapping[str, Any]) -> list[str]:
        old, new = of["bytes_before"], of["bytes_after"]
        return [size_of(old), size_of(new), ratio(old, new)]

    rows = []
    for name, each in report["variables"].items():
        bound = each["bound"]
        if each["abs_error"] and not each["pointwise_error"] and each["units"]:
            bound += f" {each['units']}"
        if each["transform"]:
            bound += f", {each['transform']}"
        rows.append([name, bound + " (with earlier loss)" * each["has_earlier_loss"], *sizes(each)])
    rows.append([report["target"], "", *sizes(report)])
    return table(["variable", "bound", "before", "after", "ratio"], rows, left=2) + recommendations(
        report
    )


def recommendations(report: Mapping[str, Any]) -> str:
    """A table to follow another, if any variable has a recommendation or a reason for none."""
    found = ([name, each.get("recommendation")] for name, each in report["variables"].items())
    rows = [row for row in found if row[1]]
    return f"\n\n{table(['variable', 'recommendation'], rows, left=2)}" if rows else ""


def of_check(report: Mapping[str, Any]) -> str:
    def figure(value: float | str | None, digits: int) -> str:
        return "-" if value is None else f"{float(value):.{digits}g}"

    rows = []
    for name, each in report["variables"].items():
        bias, zeros = figure(each["bias"], 3), str(each["became_zero"]) if each["compared"] else "-"
        if each["total_change"]:
            bias += f" ({100 * float(each['total_change']):+.2g}%)"
        if each["became_zero"]:
            zeros += f" ({100 * each['became_zero'] / each['nonzero']:.3g}%)"
        rows.append([name, each["bound"], figure(each["max_error"], 6), bias, zeros])
    verdict = f"{report['target']} {'is' if report['passed'] else 'is not'} {report['source']}"
    listed = table(["variable", "allowed", "max error", "bias", "became zero"], rows, left=2)
    limit = "the policy" if report["held_to"] == "policy" else "the loss that it records as added"
    return f"{listed}\n\n{printable(verdict)}, within {limit}"


def size_of(count: float | None) -> str:
    if count is None:
        return "-"
    if count < 1024:
        return f"{count:.0f} B"
    power = min(int(math.log2(count)) // 10, 5)
    return f"{count / 1024**power:.2f} {'KMGTP'[power - 1]}iB"


def ratio(before: int | None, after: int | None) -> str:
    return f"{before / after:.1f}" if before and after else "-"


def table(head: Sequence[str], rows: Sequence[Sequence[str]], left: int) -> str:
    """Aligns the first `left` columns to the left, and the others to the right."""
    cells = [[printable(cell) for cell in row] for row in (head, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[at]) if at < left else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )
