"""The reports of the shell's `compare` and `tune`, for arrays in memory."""

from __future__ import annotations

import json
import mmap
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _sandbox
from .._error import SettingWarning
from .._settings import config as _config
from . import elements as _elements
from . import masks as _masks

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from typing_extensions import Buffer


def compare(
    original: ArrayLike | Buffer,
    decoded_or_stream: ArrayLike | Buffer,
    *,
    abs_error: _config.Bound | None = None,
    rel_error: _config.Bound | None = None,
    pointwise_error: _config.Bound | None = None,
    fill_value: _config.FillValue | None = None,
    valid_range: _config.ValidRange | None = None,
    keep_extremes: _config.Flag = False,
    threads: int | None = None,
) -> dict[str, Any]:
    """Measures how two arrays of one dtype and shape differ, as `linquant compare --json` does.

    On either side, `bytes`, a `bytearray`, a `memoryview` or an `mmap` is a stream. The keywords
    are those of `encode`. A bound or a range takes the place of the one that the second records.

    Returns:
        The shell's report. Its `check` is None if there is no bound; otherwise
        `report["check"]["passed"]` says whether the bound and the limits are kept.

    Raises:
        Error: The dtypes or shapes differ, a stream is damaged, or the settings are wrong.
    """
    settings = _config.settings(
        abs_error=abs_error,
        rel_error=rel_error,
        pointwise_error=pointwise_error,
        fill_value=fill_value,
        valid_range=valid_range,
        keep_extremes=keep_extremes,
    )
    a, b = _operand(original, settings), _operand(decoded_or_stream, settings)
    count = _sandbox.thread_count(threads)
    return _report(*_sandbox.sandbox().compare(_config.to_json(settings), a, b, count))


def tune(
    array: ArrayLike | Buffer,
    *,
    pointwise: _config.Flag = False,
    fill_value: _config.FillValue | None = None,
    valid_range: _config.ValidRange | None = None,
    keep_extremes: _config.Flag = False,
    tile_shape: _config.TileShape | None = None,
    threads: int | None = None,
) -> dict[str, Any]:
    """Tabulates size against error, as `linquant tune --json` does.

    It tries up to five round values of `abs_error`, or with `pointwise` of `pointwise_error`, and
    then lossless. The array and the other keywords are those of `encode`.

    Returns:
        The shell's report: `dtype`, `shape`, `range`, and in `rows` the trials, coarsest first. A
        trial's `wavelet` has the size and the errors with `transform="wavelet"` and
        `packing="smallest"`, or is None where that does not apply.

    Raises:
        Error: The settings are wrong, or do not suit the array.
    """
    settings = _config.settings(
        fill_value=fill_value,
        valid_range=valid_range,
        keep_extremes=keep_extremes,
        tile_shape=tile_shape,
    )
    elements = _unmasked(array, settings)
    config, count = _config.to_json(settings), _sandbox.thread_count(threads)
    return _report(*_sandbox.sandbox().tune(config, elements, bool(pointwise), count))


def _operand(given: Any, settings: _config.Config) -> _elements.Elements | _elements.Stream:
    if isinstance(given, bytes | bytearray | memoryview | mmap.mmap):
        return _elements.stream_bytes(given)
    return _unmasked(given, settings)


def _unmasked(given: Any, settings: _config.Config) -> _elements.Elements:
    """Fills masked cells as `encode` does, and declares in `settings` a fill that this chose."""
    array = _masks.as_array(given)
    if _masks.has_masked_cells(array):
        config = _config.to_json({"abs_error": 0, "fill_value": settings.get("fill_value", [])})
        array, resolved = _masks.without_mask(array, config)
        if resolved.fills:
            settings["fill_value"] = json.loads(resolved.config)["fill_value"]
    return _elements.elements(np.asarray(array))


def _report(text: str, doubts: list[str]) -> dict[str, Any]:
    for message in doubts:
        warnings.warn(message, SettingWarning, stacklevel=3)
    report: dict[str, Any] = json.loads(text)
    return report
