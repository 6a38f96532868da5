"""The page of a check: of a copy against its original or alone, for one dataset or a tree."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...._error import Error
from ... import formats
from ...model import names
from ...model.loss import Loss
from . import page

if TYPE_CHECKING:
    from os import PathLike

    from ...formats.protocols import Reader, Sizes
    from .. import Report
    from .sections import Section

# A bound can hold and still cost this share of the values that are not zero, or of the total.
_MANY_ZEROS, _MUCH_OF_TOTAL = 0.01, 0.001


class Page:
    """Making one refuses a bad name at once. The original, if there is one, comes first."""

    def __init__(
        self,
        path: str | PathLike[str],
        readers: list[Reader],
        folders: list[Path],
        config: str | PathLike[str] | None,
    ) -> None:
        self._readers, self._folders = readers, folders
        self._inputs = [*folders, *(each for reader in readers for each in reader.paths())]
        self._path = page.destination(path, self._inputs + [Path(config or "")] * bool(config))

    def write(
        self, report: Report, sections: Mapping[str, Section], worded: Callable[[str], str]
    ) -> Report:
        """Returns the report with the sizes that the page shows."""
        sizes = list(map(_sizes, self._readers))
        totals = [each and each.total for each in sizes] or self._sizes_of_trees(report)
        report = report | {"bytes_before": totals[0] if len(totals) > 1 else None}
        report["bytes_after"] = totals[-1]
        variables = report.get("variables", {})
        for name, each in variables.items():
            known = [it and it.variables.get(name) for it in sizes]
            each["bytes_before"], each["bytes_after"] = [None, None, *known][-2:]
        values = {"report": report, "failures": list(map(worded, report["failures"]))}
        if len(totals) == 1:
            recorded = _recorded(self._readers[0]) if self._readers else {}
            page.write(self._path, self._inputs, "audit.html", recorded=recorded, **values)
            return report
        rows = [
            {"name": name, "section": sections.get(name), "cautions": _cautions(each), **each}
            for name, each in variables.items()
        ]
        page.write(self._path, self._inputs, "check.html", rows=sorted(rows, key=_rank), **values)
        return report

    def write_unfinished(self, cause: str) -> None:
        given = [each.label for each in self._readers] or list(map(str, self._folders))
        page.write(self._path, self._inputs, "unfinished.html", given=given, cause=cause)

    def _sizes_of_trees(self, report: Report) -> list[int | None]:
        files = {name: it for name, it in report["files"].items() if it["kind"] != "folder"}
        listed = list(files), [each["output"] for each in files.values()]
        return [
            sum(_size(folder / name) for name in members)
            for folder, members in zip(self._folders, listed, strict=False)
        ]


def _size(path: Path) -> int:
    members = [path, *(path.rglob("*") if path.is_dir() and not path.is_symlink() else ())]
    return sum(each.lstat().st_size for each in members if each.is_file())


def _sizes(reader: Reader) -> Sizes | None:
    """A dataset that is too damaged to have any still gets its page."""
    with contextlib.suppress(Error), formats.listed(reader), formats.naming(reader):
        return reader.sizes()
    return None


def _recorded(reader: Reader) -> dict[str, dict[str, Any]]:
    with contextlib.suppress(Error), formats.listed(reader) as groups:
        return {
            name: {"bound": str(Loss.of(each.attrs)), "units": str(each.attrs.get("units", ""))}
            for name, each in names.variables(groups).items()
        }
    return {}


def _cautions(own: Mapping[str, Any]) -> list[str]:
    found = []
    if own["became_zero"] and (share := own["became_zero"] / own["nonzero"]) >= _MANY_ZEROS:
        found.append(f"{page.percent(share)} of its non-zero values became zero")
    if abs(change := float(own["total_change"] or 0)) >= _MUCH_OF_TOTAL:
        found.append(f"its total {'rose' if change > 0 else 'fell'} by {page.percent(abs(change))}")
    return found


def _rank(row: Mapping[str, Any]) -> tuple[Any, ...]:
    psnr = math.inf if row["psnr"] is None else row["psnr"]
    return row["passed"], not row["cautions"], not row["worst"], psnr, not row["section"]
