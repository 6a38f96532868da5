"""What the manifest adds to `shrink`, in bytes and in time, and how fast `check` alone is.

Run it with the interpreter that `bindings/python/test setup` prints. Commands are timed as calls,
the median of several, since the start of an interpreter would hide the differences. Runs differ by
more than the manifest costs, so its own work is timed too.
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
from linquant.dataset.model import digests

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
        mock.patch.object(digests, "of", return_value=b""),
    ):
        yield


@contextlib.contextmanager
def timing_the_manifest() -> Iterator[list[float]]:
    """Each call's processor time, on whichever thread. Hashing within a seal counts twice."""
    spent: list[float] = []

    def timed(work: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            start, result = time.thread_time(), work(*arguments)
            spent.append(time.thread_time() - start)
            return result

        return call

    with contextlib.ExitStack() as stack:
        for module, name in (in_netcdf, "seal"), (in_zarr, "sealed"), (digests, "of"):
            stack.enter_context(mock.patch.object(module, name, timed(getattr(module, name))))
        yield spent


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
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args()
    print("| Output | MB | Bytes added | Time added | Its own work | `check` alone is faster by |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        bounds = write(source := Path(folder, "in.nc"), options.megabytes)
        for name, layout in LAYOUTS.items():
            target, runs = Path(folder, name), []
            shrink = functools.partial(dataset.shrink, source, target, bounds, force=True, **layout)
            for _ in range(options.repeats):
                with without_a_manifest():
                    plain, plain_size = seconds(shrink), size(target)
                with timing_the_manifest() as spent:
                    runs.append([plain, seconds(shrink), sum(spent)])
            plain, sealed, own = np.median(runs, axis=0)
            alone = seconds(functools.partial(dataset.check, target))
            against = seconds(functools.partial(dataset.check, source, target))
            added = f"{size(target) / plain_size - 1:.4%} | {sealed / plain - 1:.1%}"
            added += f" | {own / plain:.1%}"
            print(f"| {name} | {size(target) / 1e6:.0f} | {added} | {against / alone:.1f} |")


if __name__ == "__main__":
    main()
