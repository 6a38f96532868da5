"""The policy in a JSON file."""

import json
import os
from pathlib import Path
from typing import Any

from ..._error import Error
from .bounds import Bounds

MOST_BYTES = 1 << 20


def chosen(bounds: Bounds | None, config: str | os.PathLike[str] | None) -> Bounds:
    """Those that were given in either way."""
    if config is None:
        return {} if bounds is None else bounds
    if bounds:
        raise Error("give the bounds in --config or directly, not both", "invalid-config")
    return read(Path(config))


def read(path: Path) -> dict[str, Any]:
    """The bounds, which are the whole of a JSON file or its one entry, `bounds`."""
    try:
        with path.open("rb") as file:
            text = file.read(MOST_BYTES + 1)
        if len(text) > MOST_BYTES:
            raise ValueError("it is larger than 1 MiB")
        config = json.loads(text, object_pairs_hook=_distinct)
    except OSError as error:
        raise Error(f"--config {path}: {error.strerror}", "invalid-config") from error
    except (ValueError, RecursionError) as error:
        raise Error(f"--config {path} cannot be read as JSON: {error}", "invalid-config") from error
    if not _holds_bounds(config):
        example = '{"t2m": {"abs_error": 0.01}}'
        message = f"--config {path} must hold bounds, such as {example}"
        if isinstance(config, dict):
            key = next(key for key, entry in config.items() if not isinstance(entry, dict))
            message += f", and {key!r} holds none"
        raise Error(message, "invalid-config")
    # A variable may be called "bounds" too, but then its entry holds numbers.
    if list(config) == ["bounds"] and _holds_bounds(config["bounds"]):
        return dict(config["bounds"])
    return dict(config)


def _holds_bounds(value: object) -> bool:
    return isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"'{key}' is given twice")
        entries[key] = value
    return entries
