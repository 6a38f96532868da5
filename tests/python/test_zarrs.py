"""Stores go both ways between Python's `zarr` and Rust's `zarrs`."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import zarr

import linquant


def run_example(*arguments):
    example = ["--package=linquant-tests", "--example=zarrs_store"]
    command = ["cargo", "run", "--quiet", "--release", *example, "--", *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def values():
    """What the example writes."""
    row, column = np.ogrid[:100, :120]
    return np.where(row == column, -9999, 280 + row / 8 + column / 64).astype("f4")


def write(path, values, codec, **options):
    options = {"chunks": (64, 64), "fill_value": -9999, "compressors": None, **options}
    return zarr.create_array(path, data=values, serializer=codec, **options)


def test_zarr_reads_what_zarrs_wrote_and_would_write_the_same_chunks(tmp_path, values):
    run_example("write", tmp_path / "rust")
    theirs = zarr.open_array(tmp_path / "rust")
    np.testing.assert_allclose(theirs[:], values.astype("f8"), rtol=0, atol=0.01)
    assert (theirs[:].diagonal() == -9999).all()
    write(tmp_path / "python", values, theirs.serializer)
    for key in ("c/0/0", "c/0/1", "c/1/0", "c/1/1"):
        assert (tmp_path / "python" / key).read_bytes() == (tmp_path / "rust" / key).read_bytes()


@pytest.mark.parametrize(
    "settings",
    [
        {"abs_error": 0.01},
        {"abs_error": 0.01, "packing": "smallest"},
        {"bits": 12, "packing": "small", "fill_value": [np.nan, 1e20]},
    ],
    ids=str,
)
def test_zarrs_reads_what_zarr_wrote(tmp_path, values, settings):
    values[3, 5:9] = [np.nan, np.inf, -np.inf, 1e20]
    ours = write(tmp_path, values, linquant.zarr.Linquant(**settings))
    theirs = np.array(run_example("read", tmp_path).split(), "f4").reshape(values.shape)
    np.testing.assert_array_equal(theirs, ours[:])
    np.testing.assert_allclose(theirs, values.astype("f8"), rtol=0, atol=0.01)
