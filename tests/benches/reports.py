"""What `check --html` adds to `check`, in time and in memory; or the size of a long report.

Run it with the interpreter that `bindings/python/test setup` prints. Each command is a process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import netCDF4
import numpy as np
from peers import fields


def run(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in MiB."""
    command = [sys.executable, "-m", "linquant", "dataset", *map(str, arguments)]
    start, process = time.perf_counter(), subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert not process.returncode, command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def write(path: Path, plane: np.ndarray, variables: int, steps: int) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for dim, length in zip(("time", "y", "x"), (steps, *plane.shape), strict=True):
            file.createDimension(dim, length)
        for number in range(variables):
            variable = file.createVariable(f"v{number}", "f4", ("time", "y", "x"), fill_value=False)
            for step in range(steps):
                variable[step] = np.roll(plane, number + step, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, nargs="+", default=[256, 1024])
    parser.add_argument("--variables", type=int, default=4, help="each has at least one plane")
    options = parser.parse_args()
    plane, count = fields.generate()["temperature"].astype("f4"), options.variables
    print("| MiB | `check` | `--json` | `--html` | Allowed | Peak MiB: `check` | `--html` | Page |")
    print("|--:|--:|--:|--:|--:|--:|--:|--:|")
    for size in options.mebibytes:
        with tempfile.TemporaryDirectory() as folder:
            source, target, page = (Path(folder, it) for it in ("in.nc", "out.zarr", "r.html"))
            write(source, plane, count, max(round(size * 2**20 / plane.nbytes / count), 1))
            run("shrink", source, target, "--rel-error", "*=1e-3")
            plain, json, html = (
                run("check", source, target, *more) for more in ([], ["--json"], ["--html", page])
            )
            times = (f"{it:.1f} s" for it in (plain[0], json[0], html[0], 2 * plain[0] + count))
            sizes = f"{plain[1]:.0f} | {html[1]:.0f} | {page.stat().st_size / 1e6:.1f} MB"
            print(f"| {source.stat().st_size >> 20} | {' | '.join(times)} | {sizes} |")


if __name__ == "__main__":
    main()
