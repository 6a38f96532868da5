"""What the manifest adds to `shrink`, in bytes and in time, and how fast `check` alone is.

Run it with the interpreter that `bindings/python/test setup` prints. Commands are timed as calls,
the best of several, since the start of an interpreter would hide the differences.
"""

import argparse
import contextlib
import functools
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import xarray as xr
from peers import fields

from linquant import dataset
from linquant.dataset.manifest import in_netcdf, in_zarr

LAYOUTS: dict[str, dict[str, Any]] = {
    "2.zarr": {"zarr_format": 2},
    "3.zarr": {},
    "shards.zarr": {"shards": {"time": 8}},
    "4.nc": {},
}


@contextlib.contextmanager
def without_a_manifest() -> Iterator[None]:
    with (
        mock.patch.object(in_netcdf, "seal", return_value=None),
        mock.patch.object(in_zarr, "sealed", lambda layout, *_: layout),
        mock.patch("linquant.dataset.model.digests.of", return_value=b""),
    ):
        yield


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def size(path: Path) -> int:
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file())


def write(path: Path, megabytes: int) -> dict[str, dict[str, float]]:
    """As many steps as shrink to about that size. Returns the bounds."""
    plane = fields.generate()["temperature"].astype("f4")
    bounds = {"t": {"abs_error": 1e-4 * float(np.nanmax(plane) - np.nanmin(plane))}}

    def steps(count: int) -> xr.Dataset:
        values = np.stack([np.roll(plane, step, axis=1) for step in range(count)])
        return xr.Dataset({"t": (("time", "y", "x"), values)}, {"time": np.arange(count)})

    one = dataset.shrink(steps(1), path.with_name("one.zarr"), bounds)["bytes_after"]
    steps(-(-megabytes * 10**6 // one)).to_netcdf(path)
    return bounds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=100, help="of the shrunk dataset")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    print("| Output | MB | Bytes added | Time added | `check` alone is faster by |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bounds = write(source := Path(folder, "in.nc"), options.megabytes)
        for name, layout in LAYOUTS.items():
            target, runs = Path(folder, name), []
            shrink = functools.partial(dataset.shrink, source, target, bounds, force=True, **layout)
            checks = [functools.partial(dataset.check, *it) for it in ([target], [source, target])]
            for _ in range(options.repeats):
                with without_a_manifest():
                    plain, plain_size = seconds(shrink), size(target)
                runs.append([plain, seconds(shrink), *map(seconds, checks)])
            plain, sealed, alone, against = np.min(runs, axis=0)
            added = f"{size(target) / plain_size - 1:.4%} | {sealed / plain - 1:.1%}"
            print(f"| {name} | {size(target) / 1e6:.0f} | {added} | {against / alone:.1f} |")


if __name__ == "__main__":
    main()
