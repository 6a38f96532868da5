"""The HDF5 filter, under the real programs."""

import os
import subprocess
import sys

import h5py
import netCDF4
import numpy as np
import pytest

import linquant
from linquant.hdf5 import Linquant

FIELD = 280 + np.random.default_rng(0).normal(size=(30, 50)).cumsum(axis=1)
HALF = "69889,0,1071644672"


def run(*command):
    def output(words, **options):
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    folder = output([sys.executable, "-m", "linquant", "hdf5", "path"]).strip()
    return output(command, env={**os.environ, "HDF5_PLUGIN_PATH": folder})


def write(path, data, **options):
    with h5py.File(path, "w") as file:
        file.create_dataset("t", data=data, chunks=(16, 32), **Linquant(abs_error=0.5), **options)


def read(path):
    with h5py.File(path) as file:
        skipped, stream = file["t"].id.read_direct_chunk((0, 0))
        assert not skipped
        assert linquant.decode(stream[:-4] if file["t"].fletcher32 else stream).size
        return file["t"][:]


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", ">f8", ">i2", "<u4", "<i8"])
def test_numbers_are_within_the_bound_and_the_fill_is_exact(tmp_path, dtype):
    data = FIELD.astype(dtype)
    data[3] = 999
    write(tmp_path / "a.h5", data, fillvalue=999, fletcher32=True)
    back = read(tmp_path / "a.h5")
    assert abs(back.astype("f8") - data).max() <= 0.5
    assert ((back == 999) == (data == 999)).all()


@pytest.mark.parametrize("dtype", ["S7", "c8"])
def test_other_types_are_exact(tmp_path, dtype):
    write(tmp_path / "a.h5", FIELD.astype(dtype))
    assert (read(tmp_path / "a.h5") == FIELD.astype(dtype)).all()


def test_a_shuffle_before_it_is_refused(tmp_path):
    with pytest.raises((ValueError, OSError), match="linquant: filter 2 comes first"):
        write(tmp_path / "a.h5", FIELD, shuffle=True)


def test_a_damaged_chunk_is_an_error_with_our_message(tmp_path):
    write(tmp_path / "a.h5", FIELD)
    with h5py.File(tmp_path / "a.h5", "r+") as file:
        file["t"].id.write_direct_chunk((0, 0), file["t"].id.read_direct_chunk((0, 0))[1][:-9])
    with h5py.File(tmp_path / "a.h5") as file, pytest.raises(OSError, match="linquant: "):
        file["t"][:]


def test_the_tools_write_copy_and_read_it(tmp_path):
    plain, packed, cut = (tmp_path / name for name in ("plain.nc", "packed.nc", "cut.nc"))
    data = np.where(FIELD > 285, -9999, FIELD).astype("f4")
    with netCDF4.Dataset(plain, "w") as file:
        axes = [file.createDimension(*axis) for axis in zip("yx", data.shape, strict=True)]
        file.createVariable("t", "f4", axes, fill_value=-9999, chunksizes=(16, 32))[:] = data
    run("nccopy", "-F", f"t,52305,{HALF}", plain, packed)
    run("h5repack", "-l", "t:CHUNK=7x9", packed, cut)
    run("h5repack", "-f", f"t:UD=52305,0,3,{HALF}", plain, tmp_path / "repacked.nc")
    for path in (packed, cut, tmp_path / "repacked.nc"):
        back = read(path)
        assert 0 < abs(back.astype("f8") - data).max() <= 0.5
        assert ((back == -9999) == (data == -9999)).all()
    first = f"{read(packed)[0, 0]:g}"
    assert f" {first}," in run("ncdump", packed)
    assert f"(0,0): {first}," in run("h5dump", "-d", "t", packed)
    assert run("cdo", "-s", "outputf,%g", packed).split()[0] == first
