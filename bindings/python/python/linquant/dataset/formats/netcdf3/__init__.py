"""Writes the classic netCDF formats. Dask's tasks convert blocks, and this process places them.

libnetcdf would move every value each time that the header grew, and alters text attributes.
"""

from __future__ import annotations

import functools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from ...run import scheduling
from . import fitting, header

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ...model.lazy import Region
    from ...model.names import Groups

FORMATS = fitting.VERSIONS


def write(groups: Groups, form: str, path: Path) -> None:
    """Writes the root group to a new file, or refuses by name what the format cannot hold."""
    contents = fitting.fitted(groups, form)
    start, places, size = header.laid_out(contents)
    tasks = (
        task
        for name, each in contents.variables.items()
        for task in scheduling.each_block(each.source, functools.partial(_block, name, each.coding))
    )
    with path.open("wb") as file:
        file.write(start)
        file.truncate(size)
        scheduling.consume(tasks, lambda done: _put(file, places[done[0]], *done[1:]), "writing")


def _block(
    name: str, coding: fitting.Coding, region: Region, block: NDArray[Any]
) -> tuple[str, Region, NDArray[Any]]:
    return name, region, coding.converted(np.asarray(block))


def _put(file: BinaryIO, place: header.Place, region: Region, block: NDArray[Any]) -> None:
    """One write for each run of cells that are neighbours in the file."""
    outer, run = block.ndim, block.itemsize
    while outer and place.strides[outer - 1] == run:
        outer -= 1
        run *= block.shape[outer]
    first = place.start + sum(c.start * n for c, n in zip(region, place.strides, strict=True))
    rows = block.reshape(math.prod(block.shape[:outer]), -1).view(np.uint8)
    for index, row in zip(np.ndindex(block.shape[:outer]), rows, strict=True):
        file.seek(first + sum(at * n for at, n in zip(index, place.strides, strict=False)))
        file.write(row.data)
