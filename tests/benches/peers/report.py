"""Markdown tables, printed as they come and saved at the end."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path


class Report:
    def __init__(self, timed_array: str) -> None:
        self._lines: list[str] = []
        machine = f"{_processor()}, {os.cpu_count()} cores, Python {platform.python_version()}"
        self._add("# linquant and its peers", "", f"{machine}. Timed: {timed_array}.", "")

    def table(self, title: str, note: str, head: Sequence[str], rows: list[list[str]]) -> None:
        if not rows:
            return
        widths = [max(map(len, column)) for column in zip(head, *rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        self._add(f"## {title}", "", note, "")
        for first, *rest in (head, rule, *rows):
            cells = [first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]
            self._add(f"| {' | '.join(cells)} |")
        self._add("")

    def goals(self, title: str, goals: list[tuple[str, float, float]]) -> None:
        """Each goal is what is compared, the measured ratio, and the least that it should be."""
        rows = [
            [name, f"{ratio:.2f}", f"{least:g}", "yes" if ratio >= least else "NO"]
            for name, ratio, least in goals
        ]
        note = "Above 1, linquant is the faster or the smaller."
        self.table(title, note, ["", "ratio", "goal", "met"], rows)

    def ceilings(self, title: str, note: str, goals: list[tuple[str, float, float]]) -> None:
        """Each goal is what is measured, the figure, and the most that it should be."""
        rows = [
            [name, f"{figure:.3f}", f"{most:g}", "yes" if figure <= most else "NO"]
            for name, figure, most in goals
        ]
        self.table(title, note, ["", "measured", "at most", "met"], rows)

    def save(self, path: Path) -> None:
        path.write_text("\n".join(self._lines), encoding="utf-8")

    def _add(self, *lines: str) -> None:
        self._lines += lines
        print(*lines, sep="\n", flush=True)


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    return model[1] if model else platform.machine()
