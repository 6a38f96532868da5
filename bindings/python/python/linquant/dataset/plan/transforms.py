"""Where a transform is applied. It is in no stored codec, as a rewrite would lose more."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..._settings import config

if TYPE_CHECKING:
    import xarray as xr

# The codec tries it on no narrower plane.
_LEAST_SIDE = 8


def checked(transform: Any) -> str | None:
    """Refuses what names no transform."""
    settings = config.settings(abs_error=1, transform=transform)
    name: str | None = config.check("linquant", settings).get("transform")
    return name


def obstacle(
    variable: xr.Variable, settings: Mapping[str, Any], chunks: Mapping[str, int]
) -> str | None:
    """Why a variable cannot take a transform, under lossy settings and in the requested chunks."""
    if variable.dtype.kind != "f":
        return "it needs floats, not packed or plain integers"
    if settings.get("pointwise_error"):
        return "it does not go with a pointwise bound"
    if not _has_planes(variable.shape):
        return f"it needs planes of at least {_LEAST_SIDE} by {_LEAST_SIDE}"
    if not _has_planes([min(n, chunks.get(str(dim), n)) for dim, n in variable.sizes.items()]):
        return f"it needs chunks with planes of at least {_LEAST_SIDE} by {_LEAST_SIDE}"
    return None


def without(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that round to a grid, whose values can be encoded again with no loss."""
    return {key: value for key, value in settings.items() if key != "transform"}


def _has_planes(sides: Sequence[int]) -> bool:
    plane = [side for side in sides if side > 1][-2:]
    return len(plane) == 2 and min(plane) >= _LEAST_SIDE
