"""The report as text. No line is wider for a long name, and the summary comes last."""

from __future__ import annotations

import shlex
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from ..._error import printable
from ..report.text import table
from . import wording

_WIDTH, _LABEL, _CELL = 80, 20, 12
_LONGEST_NAME = 24


def text(report: Mapping[str, Any]) -> str:
    variables, policy = report["variables"], report["policy"]
    tried = {name: it for name, it in variables.items() if wording.is_tried(it)}
    if policy["file"]:
        step = f"Give it to shrink and check: --config {printable(shlex.quote(policy['file']))}"
    else:
        step = "--write-policy NAME.json writes it, for shrink --config."
    parts = [
        *("\n".join(_block(name, it)) for name, it in tried.items()),
        "\n".join(_heading(name, it) for name, it in variables.items() if name not in tried),
        "\n".join(_summary(tried, report["packing"])) if tried else "",
        table(*wording.totals(report), left=1),
        f"{_wrapped(policy['rule'], indent=0)}\n{step}",
        _wrapped(wording.ESTIMATES, indent=0),
    ]
    return "\n\n".join(filter(None, parts))


def _heading(name: str, variable: Mapping[str, Any]) -> str:
    return _wrapped(f"{name}: {wording.facts(variable)}")


def _block(name: str, variable: Mapping[str, Any]) -> Iterator[str]:
    yield _heading(name, variable)
    for label, cells, is_head in wording.lines(variable):
        lead = ("  " if is_head else "    ") + label
        row = "".join(f" {cell}".rjust(_CELL) for cell in cells)
        yield lead.ljust(_LABEL) + row if cells else _wrapped(lead)


def _summary(variables: Mapping[str, Any], packing: str) -> Iterator[str]:
    """A long name gets a line of its own."""
    short = {name: name * (len(printable(name)) <= _LONGEST_NAME) for name in variables}
    rows = [[short[name], *wording.summary(it, packing)] for name, it in variables.items()]
    head, *lines = table(wording.SUMMARY, rows, left=2).split("\n")
    yield head
    for name, line in zip(variables, lines, strict=True):
        yield line if short[name] else f"{_wrapped(name)}\n{line}"


def _wrapped(line: str, indent: int = 6) -> str:
    shown = printable(line)
    return textwrap.fill(shown, _WIDTH, subsequent_indent=" " * indent, break_on_hyphens=False)
