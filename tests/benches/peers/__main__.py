"""Compares linquant with its peers: in one process, on one thread, with every error checked."""

import argparse
import functools
import os
import re
from pathlib import Path

# Before any library starts a pool.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import binding
import chunks
import cliffs
import contenders
import fields
import goals
import hdf5
import lossless
import plot
import requirements
import sizes
import speeds
import wavelet
import zarr_reads
from report import Report

import linquant

PARTS = (
    "sizes",
    "speeds",
    "lossless",
    "requirements",
    "cliffs",
    "chunks",
    "binding",
    "hdf5",
    "zarr",
    "wavelet",
    "goals",
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/benches/peers/run", description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="float .npy files; by default, generated fields")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="the plot needs the first two")
    add("--arrays", default="", metavar="REGEX", help="only these arrays; the largest is timed")
    add("--codecs", default="", metavar="REGEX", help="only these codecs, such as 'small|SZ3'")
    add("--cliffs", default="", metavar="REGEX", help="only these rows of the part 'cliffs'")
    add("--goals", default="", metavar="REGEX", help=f"only these of {', '.join(goals.GROUPS)}")
    add("--rounds", type=int, default=7, help="turns that each timed call gets (default: 7)")
    add("--component", type=Path, help="a .wasm file to run in place of the built-in one")
    add("--out", type=Path, required=True, help="the folder for peers.md and peers.png")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    if options.component:
        linquant._core.Sandbox = functools.partial(linquant._core.Sandbox, options.component)
    arrays = fields.load(options.folder) if options.folder else fields.generate()
    archive = {}
    if "wavelet" in options.parts:
        folder = options.folder
        archive = fields.load(folder / "archive") if folder else fields.generate_archive()
    arrays, archive = (
        {name: array for name, array in each.items() if re.search(options.arrays, name)}
        for each in (arrays, archive)
    )
    codecs = [c for c in contenders.ALL if re.search(options.codecs, c.name, re.IGNORECASE)]
    available = arrays or (archive if set(options.parts) == {"wavelet"} else {})
    if not available or not codecs:
        raise SystemExit(f"no {'codec' if available else 'array'} is left to compare")
    name, timed = max(available.items(), key=lambda item: item[1].size)

    report = Report(f"{name}, {timed.dtype} of shape {timed.shape}")
    if "sizes" in options.parts:
        bits = sizes.compare(report, codecs, arrays)
    if "speeds" in options.parts:
        rates = speeds.compare(report, codecs, timed, options.rounds)
    if "lossless" in options.parts:
        lossless.compare(report, arrays)
    if "requirements" in options.parts:
        requirements.compare(report, arrays, name, options.rounds)
    if "cliffs" in options.parts:
        cliffs.compare(report, codecs, timed, options.rounds, options.cliffs)
    if "chunks" in options.parts:
        chunks.compare(report, timed, options.rounds)
    if "binding" in options.parts:
        binding.compare(report, timed, options.rounds)
    if "hdf5" in options.parts:
        hdf5.compare(report, timed, options.rounds)
    if "zarr" in options.parts:
        zarr_reads.compare(report, timed, options.rounds)
    if "wavelet" in options.parts:
        wavelet.compare(report, arrays, archive, options.rounds)
    if "goals" in options.parts:
        goals.compare(report, timed, options.rounds, options.goals)

    options.out.mkdir(parents=True, exist_ok=True)
    report.save(options.out / "peers.md")
    if {"sizes", "speeds"} <= set(options.parts):
        plot.draw(options.out / "peers.png", codecs, bits, rates, name, len(arrays))
    print(f"Written to {options.out}")


main()
