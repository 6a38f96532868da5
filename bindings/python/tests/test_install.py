"""The wheel as it ships, and installing from source."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr
from installing import Environment

import linquant.hdf5


@pytest.fixture
def wheel():
    [wheel] = Path(os.environ["LINQUANT_WHEELS"]).glob("*-abi3-*.whl")
    return wheel


def test_the_wheel_holds_one_library_and_the_licences(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = archive.infolist()
    large = [file.filename for file in files if file.file_size > 1e6]
    assert large == ["linquant/hdf5/plugins/liblinquant.abi3.so"]
    assert {"LICENSE-APACHE", "LICENSE-MIT"} <= {Path(file.filename).name for file in files}


def test_the_wheel_works_with_no_rust_and_no_compiler(wheel, tmp_path):
    environment = Environment(tmp_path)
    environment.install(wheel)
    environment.assert_it_works_alone()


def test_a_copy_of_the_filter_loads_where_there_is_no_python(tmp_path):
    environment = Environment(tmp_path)
    plugins = shutil.copytree(linquant.hdf5.PLUGIN_PATH, tmp_path / "plugins")
    values = xr.Dataset({"t": ("x", [1.0, 2.1, 3.0])})
    encoding = {"t": dict(linquant.hdf5.Linquant(abs_error=0.5))}
    values.to_netcdf(tmp_path / "t.nc", engine="h5netcdf", encoding=encoding)
    # Every symbol must then be found at once, whether it is used or not.
    variables = {"HDF5_PLUGIN_PATH": str(plugins), "LD_BIND_NOW": "1"}
    assert "t = 1, 2, 3 ;" in environment.run(shutil.which("ncdump"), "t.nc", **variables)


@pytest.mark.parametrize("flag", ["RTLD_GLOBAL", "RTLD_DEEPBIND"])
def test_it_imports_under_other_flags_of_the_loader(run_python, flag):
    script = f"""
import os, sys, numpy
sys.setdlopenflags(flags := os.RTLD_NOW | os.{flag})
import linquant
print(linquant.decode(linquant.encode([1.0], abs_error=0)), sys.getdlopenflags() == flags)
"""
    assert run_python("-c", script) == "[1.] True\n"


def test_a_library_that_has_taken_its_stand_ins_is_refused(run_python):
    [library] = Path(linquant.hdf5.PLUGIN_PATH).iterdir()
    script = f"import ctypes, os; ctypes.CDLL({str(library)!r}, os.RTLD_DEEPBIND); import linquant"
    with pytest.raises(AssertionError, match="ImportError: HDF5 loaded linquant's filter before"):
        run_python("-c", script)


@pytest.mark.release
def test_stores_open_with_no_import(wheel, tmp_path):
    environment = Environment(tmp_path)
    environment.install(f"{wheel}[zarr]")
    ours = linquant.numcodecs
    for name, options in {
        "a": {"serializer": linquant.zarr.Linquant(bits=8)},
        "b": {"zarr_format": 2, "compressors": [ours.Linquant(bits=8)]},
        "c": {"zarr_format": 2, "compressors": [ours.LinearQuantize(dtype="f64", bits=8)]},
    }.items():
        zarr.create_array(tmp_path / name, data=np.array([1.0, 3.0]), **options)
        script = f"import zarr; print(zarr.open_array({name!r})[:])"
        assert environment.run("python", "-c", script) == "[1. 3.]\n"


@pytest.mark.release
def test_it_installs_from_a_git_url_and_shrinks_a_dataset(tmp_path):
    environment = Environment(tmp_path)
    environment.build_from_git()
    environment.assert_it_works_alone()
    xr.Dataset({"t": ("x", np.linspace(0, 100, 1000))}).to_netcdf(tmp_path / "in.nc")
    environment.assert_it_shrinks(tmp_path / "in.nc", "t", 0.5)
