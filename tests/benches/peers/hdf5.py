"""The HDF5 filter against those that h5py's users pick, on a stack with a plane to a chunk."""

import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from contenders import value_range
from report import Report
from timing import best_seconds
from trials import PEERS_ALLOWANCE

import linquant.hdf5

PLANES, SHARE = 8, 1e-3
GZIP, SZ3, FAST, SMALL = "gzip with shuffle", "SZ3", "linquant fast", "linquant small"


def write(path: Path, stack: np.ndarray, options: Mapping[str, Any]) -> None:
    with h5py.File(path, "w") as file:
        file.create_dataset("stack", data=stack, chunks=(1, *stack.shape[1:]), **options)


def read(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["stack"][...]


def checked_bits(name: str, path: Path, stack: np.ndarray, allowed: float) -> float:
    """Bits per value, of a file whose every chunk is filtered and within the bound."""
    with h5py.File(path) as file:
        chunks = [file["stack"].id.get_chunk_info(index) for index in range(len(stack))]
    if any(chunk.filter_mask for chunk in chunks):
        raise SystemExit(f"{name} failed, and HDF5 stored a chunk unfiltered")
    error = np.abs(read(path).astype("f8") - stack).max()
    if not error <= allowed:
        raise SystemExit(f"{name} broke its bound: {error:.4g}, not {allowed:.4g}")
    return 8 * sum(chunk.size for chunk in chunks) / stack.size


def compare(report: Report, timed: np.ndarray, rounds: int) -> None:
    # SZ3 holds no NaN.
    finite = np.isfinite(timed)
    stack = np.stack([np.where(finite, timed, timed[finite].mean())] * PLANES)
    bound = SHARE * value_range(timed)
    filters = {
        GZIP: ({"compression": "gzip", "shuffle": True}, 0),
        SZ3: (hdf5plugin.SZ3(absolute=bound), bound * PEERS_ALLOWANCE),
        FAST: (linquant.hdf5.Linquant(abs_error=bound, packing="fast"), bound),
        SMALL: (linquant.hdf5.Linquant(abs_error=bound, packing="small"), bound),
    }
    bits, calls = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (options, allowed) in filters.items():
            path = Path(folder, f"{name}.h5")
            calls[name, "write"] = partial(write, path, stack, options)
            calls[name, "read"] = partial(read, path)
            calls[name, "write"]()
            bits[name] = checked_bits(name, path, stack, allowed)
        seconds = best_seconds(calls, rounds)

    def rate(name: str, way: str) -> str:
        return f"{stack.nbytes / seconds[name, way] / 1e6:.0f}"

    report.table(
        "HDF5 filters, through h5py",
        f"{PLANES} copies of the timed array, one to a chunk, within {SHARE:g} of its range.",
        ["", "bits per value", "write, MB/s", "read, MB/s"],
        [[name, f"{bits[name]:.3f}", rate(name, "write"), rate(name, "read")] for name in filters],
    )
    speeds = [(FAST, GZIP, "write", 5), (FAST, GZIP, "read", 3)]
    speeds += [(SMALL, SZ3, "write", 1), (SMALL, SZ3, "read", 1)]
    goals = [
        (f"{ours} against {peer}: {way}", seconds[peer, way] / seconds[ours, way], least)
        for ours, peer, way, least in speeds
    ]
    goals.append((f"{SMALL} against {SZ3}: size", bits[SZ3] / bits[SMALL], 1))
    report.goals("Goals of the HDF5 filter", goals)
