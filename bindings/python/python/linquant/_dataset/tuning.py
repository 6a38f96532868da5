"""What each variable would take at several bounds."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from .. import encode
from .._error import Error
from . import bounds, plan

_BLOCK_VALUES = 1 << 18
_BLOCKS = 8
_TRIALS = 4


def variables(groups: Mapping[str, xr.Dataset]) -> Iterator[tuple[str, xr.Variable]]:
    """Each variable, with its full name."""
    for path, dataset in groups.items():
        for name, variable in dataset.variables.items():
            yield f"{path}/{name}".lstrip("/"), variable


def _sample(variable: xr.Variable) -> list[np.ndarray]:
    """All of a small variable, or blocks spread evenly through a big one."""
    if variable.size <= _BLOCKS * _BLOCK_VALUES:
        return [variable.values]
    # Leading axes are cut first, as in a chunk, but a map keeps both of its own.
    sides = list(variable.shape)
    while math.prod(sides) > _BLOCK_VALUES:
        leading = [at for at, side in enumerate(sides[:-2]) if side > 1]
        axis = leading[0] if leading else sides.index(max(sides))
        sides[axis] = (sides[axis] + 1) // 2
    grid = [length // side for length, side in zip(variable.shape, sides, strict=True)]
    count = math.prod(grid)
    # A place at random in each stretch, so that the blocks do not all share a level or a season.
    places = (np.arange(_BLOCKS) + np.random.default_rng(0).random(_BLOCKS)) * count / _BLOCKS
    blocks = []
    for place in np.unique(places.astype(int)):
        corner = zip(np.unravel_index(place, grid), sides, strict=True)
        blocks.append(variable[tuple(slice(at * n, (at + 1) * n) for at, n in corner)].values)
    return blocks


def _round_bounds(limits: tuple[float, float] | None) -> list[float]:
    """Powers of ten, from the greatest within a tenth of the range."""
    span = limits[1] - limits[0] if limits else 0
    if not 0 < span < math.inf:
        return []
    first = math.floor(math.log10(span)) - 1
    return [bound for step in range(_TRIALS) if (bound := float(f"1e{first - step}"))]


def _trials(
    variable: xr.Variable, tried: list[float], packing: str | None
) -> tuple[list[dict[str, Any]], bool]:
    """The size at each bound and then without one, and whether they come from a sample."""
    blocks = _sample(variable)
    values = np.concatenate([block.ravel() for block in blocks])
    alone = {"/": xr.Dataset({"sample": xr.Variable("cell", values, variable.attrs)})}
    rows = []
    for bound in (*tried, 0.0):
        asked = {"sample": {"abs_error": bound}} if bound else {}
        planned = plan.plan(alone, asked, packing=packing)["sample"]
        if planned.settings is None:
            break
        size = sum(len(encode(block, **planned.settings)) for block in blocks)
        whole = round(size * variable.size / values.size)
        rows.append({"abs_error": bound, "bytes": whole, "note": planned.note if bound else None})
    return rows, values.size < variable.size


def tune(
    groups: dict[str, xr.Dataset], sizes: Mapping[str, int], packing: str | None
) -> dict[str, dict[str, Any]]:
    """Tries bounds on the variables that `*` would match, and none on the others."""
    try:
        matched = bounds.match(groups, {"*": {"abs_error": 1.0}})
    except Error:  # The pattern matches nothing.
        matched = {}
    real = [name for name, each in variables(groups) if each.dtype.kind in "iuf" and each.size]
    ranges = plan.ranges(groups, real)
    report = {}
    for name, variable in variables(groups):
        tried = _round_bounds(ranges.get(name)) if name in matched else []
        is_numeric = variable.dtype.kind in "biufc" and variable.size
        rows, sampled = _trials(variable, tried, packing) if is_numeric else ([], False)
        units = variable.attrs.get("units")
        report[name] = {
            "dtype": variable.dtype.name,
            "shape": variable.shape,
            "units": None if units is None else str(units),
            "range": ranges.get(name),
            "bytes": sizes.get(name),
            "sampled": sampled,
            "rows": rows,
        }
    return report
