"""The line that `shrink` adds to a dataset's `history`."""

import shlex
from datetime import UTC, datetime
from pathlib import PurePath

import numpy as np
import xarray as xr

from ... import __version__
from .bounds import Bounds, parsed


def record(
    root: xr.Dataset,
    ends: list[str],
    bounds: Bounds,
    keep_extremes: bool,
    along: str | None = None,
    transform: str | None = None,
    recommended: bool = False,
) -> None:
    """Appends the time and the command, in the type that the attribute has.

    `ends` are the source and the target, whose folders stay private.
    """
    words = ["linquant", "dataset", "shrink", *(PurePath(each).name for each in ends)]
    if along is not None:
        words += ["--along", along]
    for name, entry in parsed(bounds).items():
        for key, value in (entry.bound or {"abs_error": 0}).items():
            words += ["--" + key.replace("_", "-"), f"{name}={bounds[name].get(key, value)}"]
    if recommended:
        words.append("--recommended")
    if transform:
        words += ["--transform", transform]
    if not keep_extremes:
        words.append("--no-keep-extremes")
    command = shlex.join(words).encode(errors="backslashreplace").decode()
    line = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}: {command} (linquant {__version__})"
    earlier = root.attrs.get("history", "")
    if isinstance(earlier, bytes):
        root.attrs["history"] = earlier + b"\n" + line.encode()
    elif isinstance(earlier, list):
        root.attrs["history"] = [*earlier, line]
    else:
        text = str(earlier)
        text += ("\n" if text and text[-1] != "\n" else "") + line
        root.attrs["history"] = np.str_(text) if isinstance(earlier, np.str_) else text
