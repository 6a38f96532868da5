"""Times `linquant dataset shrink` as a whole process, against xarray and nccopy, and as data grows.

Run it with the interpreter that `bindings/python/test setup` prints. It needs 12 GiB of free disk.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np
from peers import fields

GIB = 1 << 30
TO_ZARR = "import sys, xarray; xarray.open_dataset(sys.argv[1], chunks={}).to_zarr(sys.argv[2])"
# A child's peak counts its parent's memory at the fork, so a small process starts each command.
MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output_bytes: int


def write_netcdf3(path: Path, plane: np.ndarray, gibibytes: int) -> None:
    """Copies of the plane, each shifted by a column, along an unlimited axis."""
    with netCDF4.Dataset(path, "w", format="NETCDF3_64BIT_OFFSET") as file:
        file.set_fill_off()
        for name, length in zip(("time", "y", "x"), (None, *plane.shape), strict=True):
            file.createDimension(name, length)
        variable = file.createVariable("t", "f4", ("time", "y", "x"))
        for step in range(gibibytes * GIB // plane.nbytes):
            variable[step] = np.roll(plane, step, axis=1)


def run(command: list[str], source: Path, output: Path) -> Run:
    start = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", MEASURE, *command, source, output])
    seconds = time.perf_counter() - start
    files = [output] if output.is_file() else output.rglob("*")
    size = sum(file.stat().st_size for file in files if file.is_file())
    (os.remove if output.is_file() else shutil.rmtree)(output)
    return Run(seconds, int(peak), size)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plane", nargs="?", type=Path, help="a .npy file of two axes")
    parser.add_argument("--large", type=int, default=10, help="GiB in the larger dataset")
    parser.add_argument(
        "--ratio", action="store_true", help="print only to_zarr's time over shrink's, at 1 GiB"
    )
    options = parser.parse_args()
    plane = np.load(options.plane) if options.plane else fields.generate()["temperature"]
    plane = plane.astype("f4")
    bound = 1e-3 * float(np.nanmax(plane) - np.nanmin(plane))
    shrink = [sys.executable, "-m", "linquant", "dataset", "shrink"]
    shrink += ["--abs-error", f"t={bound}", "--packing", "fast"]
    ours = [("shrink to Zarr", shrink, "a.zarr"), ("shrink to netCDF-4", shrink, "a.nc")]
    peers = [
        ("xarray's to_zarr", [sys.executable, "-W", "ignore", "-c", TO_ZARR], "a.zarr"),
        ("nccopy -d4 -s", ["nccopy", "-d4", "-s"], "a.nc"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.nc")
        if options.ratio:
            write_netcdf3(source, plane, 1)
            own, theirs = (run(it, source, Path(folder, to)) for _, it, to in (ours[0], peers[0]))
            print(f"{theirs.seconds / own.seconds:.2f}")
            return
        print("| Input | Command | Seconds | Peak MiB | Output MiB |\n|---|---|--:|--:|--:|")
        for gibibytes, commands in ((1, ours + peers), (options.large, ours)):
            write_netcdf3(source, plane, gibibytes)
            for name, command, output in commands:
                seconds, peak, size = run(command, source, Path(folder, output))
                figures = f"{seconds:.1f} | {peak >> 20} | {size >> 20}"
                print(f"| {gibibytes} GiB | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
