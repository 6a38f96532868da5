"""What the text and the page both say of a report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..report.text import ratio, size_of
from .trials import PACKINGS

ESTIMATES = (
    "~ marks an estimate: from a sample of the variable's chunks or values, or, in a total, "
    "with typical sizes for some of the metadata."
)
SUMMARY = ("variable", "in the policy", "now", "size", "ratio")
_FORMATS = {"zarr": "Zarr", "netcdf": "netCDF"}
_LONGEST_UNITS = 10
# Any field that crosses zero loses a few values to it.
_NOTABLY_ZEROED = 0.01


class Line(NamedTuple):
    """A row of a variable's table, or with no cells a sentence."""

    label: str
    cells: Sequence[str] = ()
    is_head: bool = True


def is_tried(variable: Mapping[str, Any]) -> bool:
    return bool(variable["pointwise_rows"] or not variable["start"]["note"])


def size(count: int | None, is_estimate: bool) -> str:
    return "~" * (is_estimate and count is not None) + size_of(count)


def facts(variable: Mapping[str, Any]) -> str:
    """Its range and its sizes with no loss; and if no bound was tried, why."""
    ends = " to ".join(f"{end:.6g}" for end in dict.fromkeys(variable["range"] or ()))
    units = "" if variable["units"] in (None, "1") else variable["units"]
    found = [f"{ends} {units}".strip(), f"now {size_of(variable['bytes'])}"]
    if variable["rows"]:
        found.append(f"lossless {size(variable['rows'][-1]['bytes'], variable['sampled'])}")
    reason = "" if is_tried(variable) else f"; {variable['start']['note']}"
    return ", ".join(filter(None, found)) + reason


def lines(variable: Mapping[str, Any]) -> Iterator[Line]:
    """Of a variable on which bounds were tried."""
    absolute, start = variable["rows"][:-1], variable["start"]
    yield from _ladder("abs_error", absolute)
    yield from _ladder("pointwise_error", variable["pointwise_rows"])
    yield Line("--packing", PACKINGS)
    cells = [size(start["packings"][each], variable["sampled"]) for each in PACKINGS]
    yield Line("lossless" if start["note"] else f"at {start['bound']}", cells, is_head=False)
    if (recommended := variable["recommended"]) and (row := recommended["row"]):
        figures = f"{_option(row)}, {size(row['bytes'], row['sampled'])}"
        yield Line(f"recommended: {figures}; {recommended['account']}")
    elif recommended:
        yield Line(f"recommended: {recommended['account']}")
    elif start["note"]:
        yield Line(f"lossless in the policy: {start['note']}")


def summary(variable: Mapping[str, Any], packing: str) -> list[str]:
    """The cells under `SUMMARY`, after its name."""
    before, after = variable["bytes"], variable["start"]["packings"][packing]
    sizes = size_of(before), size(after, variable["sampled"])
    start, units = variable["start"], variable["units"] or ""
    is_absolute = start.get("abs_error") and not start["note"]
    has_units = is_absolute and len(units) <= _LONGEST_UNITS and units.isprintable()
    return [f"{start['bound']} {units if has_units else ''}".strip(), *sizes, ratio(before, after)]


def totals(report: Mapping[str, Any]) -> tuple[list[str], list[list[str]]]:
    """The head and rows of the whole file's table."""
    total = report["total"]
    rows = [
        [f"{label}, as {name}", *(size(total[key][each][kind], True) for each in PACKINGS)]
        for key, label in (("lossless", "lossless"), ("start", "the policy"))
        for kind, name in _FORMATS.items()
    ]
    return [f"total, now {size_of(total['bytes'])}", *PACKINGS], rows


def _ladder(kind: str, rows: Sequence[Mapping[str, Any]]) -> Iterator[Line]:
    if not rows:
        return
    wavelets = [row.get("wavelet") for row in rows]
    if all(row["note"] for row in rows) and not any(wavelets):
        yield Line(f"{_flag(kind)} leaves it lossless: {rows[0]['note']}")
        return
    yield Line(_flag(kind), [f"{row[kind]:g}" for row in rows])
    cells = ["lossless" if it["note"] else size(it["bytes"], it["sampled"]) for it in rows]
    yield Line("size", cells, is_head=False)
    zeroed = [row["zeroed"] or 0 for row in rows]
    if max(zeroed) >= _NOTABLY_ZEROED:
        yield Line("become zero", [f"~{100 * each:.1f}%" for each in zeroed], is_head=False)
    if any(wavelets):
        cells = [size(it["bytes"], it["sampled"]) if it else "-" for it in wavelets]
        yield Line("with the wavelet", cells, is_head=False)


def _option(row: Mapping[str, Any]) -> str:
    kinds = (kind for kind in ("abs_error", "pointwise_error") if row.get(kind))
    return " ".join(f"{_flag(kind)} {row[kind]:g}" for kind in kinds)


def _flag(kind: str) -> str:
    return f"--{kind.replace('_', '-')}"
