"""Fills a template, and writes it as one file that needs nothing else."""

from __future__ import annotations

import functools
import importlib.metadata
import math
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import jinja2
from markupsafe import Markup

from ...._error import Error
from ... import formats
from ...formats.remote import urls
from ...run import drafts
from ..text import size_of

if TYPE_CHECKING:
    from os import PathLike
    from pathlib import Path


def destination(given: str | PathLike[str], inputs: list[Path]) -> Path:
    """Where a page is to go. Call it before the work, so that a refusal comes at once."""
    path = formats.path(given)
    # `--html in.nc out.nc`, with the page's name forgotten, must not cost the original.
    if not path.name.lower().endswith((".html", ".htm")):
        raise Error(f"--html takes the page's name, NAME.html, not {path}", "invalid-config")
    if path.is_dir():
        raise Error(f"cannot write {path}: it is a folder", "invalid-config")
    if path.is_symlink() and path.resolve().suffix.lower() not in (".html", ".htm"):
        raise Error(f"cannot write {path}: it is a link to what is no page", "invalid-config")
    drafts.check(path, sources=inputs, force=True)
    return path


def write(path: Path, inputs: list[Path], template: str, **values: Any) -> None:
    """Whole or not at all. A page shows data, so it is no more public than its inputs."""
    made = datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC")
    version = importlib.metadata.version("linquant")
    stream = _environment().get_template(template).stream(values, made=made, version=version)
    with drafts.whole(path, sources=inputs, force=True) as draft:
        stream.dump(str(draft), "utf-8")


def shown(text: object) -> str:
    """Without any URL's credentials, and with what cannot be seen spelled out."""
    plain = urls.scrubbed(str(text))
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in plain)


def number(value: float | str | None, digits: int = 4) -> str:
    """A report spells as text the numbers that JSON lacks."""
    if value is None:
        return "\N{EN DASH}"
    text = f"{float(value):.{digits}g}".replace("inf", "\N{INFINITY}").replace("nan", "NaN")
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def percent(share: float | None) -> str:
    if share is None or not math.isfinite(100 * share):
        return number(None)
    return f"{number(100 * share, 3)}%"


def _finalized(value: Any) -> Any:
    return shown(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_finalized,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    count = "{:,}".format
    environment.filters.update(number=number, percent=percent, size=size_of, count=count)
    return environment
