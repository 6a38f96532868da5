"""One value of a 32 MB Zarr chunk, against all of it."""

import tempfile
from functools import partial

import numpy as np
import zarr
from contenders import value_range
from report import Report
from timing import best_seconds

import linquant.zarr

SHAPE, SHARE, GOAL = (2000, 4000), 1e-3, 10
CELL = (1234, 2345)


def compare(report: Report, timed: np.ndarray, rounds: int) -> None:
    plane = timed.reshape(-1, timed.shape[-1]).astype("f4")
    copies = [-(-side // length) for side, length in zip(SHAPE, plane.shape, strict=True)]
    chunk = np.tile(plane, copies)[: SHAPE[0], : SHAPE[1]]
    bound = SHARE * value_range(timed)
    cases = [(store, packing) for store in ("folder", "memory") for packing in ("fast", "small")]
    calls = {}
    with tempfile.TemporaryDirectory() as folder:
        for store, packing in cases:
            array = zarr.create_array(
                f"{folder}/{packing}" if store == "folder" else {},
                data=chunk,
                chunks=SHAPE,
                serializer=linquant.zarr.Linquant(abs_error=bound, packing=packing),
                compressors=None,
            )
            np.testing.assert_allclose(array[...], chunk, rtol=0, atol=bound)
            np.testing.assert_array_equal(array[CELL], array[...][CELL])
            calls[store, packing, "all"] = partial(array.__getitem__, ...)
            calls[store, packing, "one"] = partial(array.__getitem__, CELL)
        seconds = best_seconds(calls, rounds)

    names = {case: f"{case[1]}, from {case[0]}" for case in cases}
    report.table(
        "Partial reads in Zarr format 3",
        f"One float32 chunk of {SHAPE}, tiled with the timed array, within {SHARE:g} of its range.",
        ["", "whole chunk, ms", "one value, ms"],
        [
            [name, *(f"{1e3 * seconds[*case, part]:.2f}" for part in ("all", "one"))]
            for case, name in names.items()
        ],
    )
    goals = [
        (
            f"One value against its chunk: {name}",
            seconds[*case, "all"] / seconds[*case, "one"],
            GOAL,
        )
        for case, name in names.items()
    ]
    report.goals("Goals of partial reads", goals)
