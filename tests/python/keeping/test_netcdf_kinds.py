"""Data models, names of outputs, zipped stores, the notice of what to install, and damage."""

import shutil
import zipfile

import h5py
import netCDF4
import numpy as np
import pytest
import quirky_files
import xarray as xr
from dataset_command import dataset as command
from other_tools import output, values
from quirky_files import GRID, add, field

import linquant
from linquant import dataset

BOUNDS = {"T": {"abs_error": 0.1}}


def write(path, model="NETCDF4", start=0):
    with netCDF4.Dataset(path, "w", format=model) as file:
        quirky_files.model(file)
        file["time"][:] += start
    return path


def model_of(path):
    with netCDF4.Dataset(path) as file:
        return file.data_model


def attributes(path):
    with netCDF4.Dataset(path) as file:
        return file.ncattrs()


@pytest.mark.parametrize("model", ["NETCDF4_CLASSIC", "NETCDF4"])
def test_the_data_model_is_kept(tmp_path, model):
    first, second = write(tmp_path / "a.nc", model), write(tmp_path / "b.nc", model, 100)
    dataset.shrink(first, tmp_path / "small.nc", BOUNDS)
    dataset.check(first, tmp_path / "small.nc")
    dataset.expand(tmp_path / "small.nc", tmp_path / "plain.nc")
    dataset.shrink([first, second], tmp_path / "joined.nc", BOUNDS, along="time")
    assert {model_of(tmp_path / f"{name}.nc") for name in ("small", "plain", "joined")} == {model}
    if model == "NETCDF4_CLASSIC":
        # It refuses whatever is beyond that model.
        output("nccopy", "-k", "classic", tmp_path / "small.nc", tmp_path / "classic.nc")


@pytest.mark.parametrize(
    ("given", "wanted", "model"),
    [("NETCDF4", "netcdf4-classic", "NETCDF4_CLASSIC"), ("NETCDF4_CLASSIC", "netcdf4", "NETCDF4")],
)
def test_expand_writes_the_model_that_is_asked_for(tmp_path, given, wanted, model):
    dataset.expand(write(tmp_path / "in.nc", given), tmp_path / "out.nc", netcdf_format=wanted)
    assert model_of(tmp_path / "out.nc") == model
    dataset.check(tmp_path / "in.nc", tmp_path / "out.nc")


def test_attributes_take_classic_types_that_hold_them(tmp_path):
    attrs = {"units": "°C", "count": 7, "large": 2**40, "flags": np.array([1, 255], "u1")}
    data = xr.Dataset({"t": (GRID, field(0, 9), attrs)}, attrs=attrs)
    data.to_netcdf(tmp_path / "in.nc", engine="h5netcdf")
    dataset.expand(tmp_path / "in.nc", tmp_path / "out.nc", netcdf_format="netcdf4-classic")
    output("nccopy", "-k", "classic", tmp_path / "out.nc", tmp_path / "classic.nc")
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "classic.nc"), data)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda file: file.createGroup("inner"), "inner"),
        (lambda file: file.createDimension("more", None), "more"),
        (lambda file: add(file, "big", "i8", ["n"], [2**60 + 1]), "big"),
        (lambda file: file["T"].setncattr("huge", np.int64(2**60 + 1)), "huge"),
    ],
)
def test_what_the_classic_model_cannot_hold_is_refused_by_name(tmp_path, change, words):
    with netCDF4.Dataset(write(tmp_path / "in.nc"), "a") as file:
        change(file)
    with pytest.raises(linquant.Error, match=words):
        dataset.expand(tmp_path / "in.nc", tmp_path / "out.nc", netcdf_format="netcdf4-classic")
    assert [path.name for path in tmp_path.iterdir()] == ["in.nc"]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.zarr", {"netcdf_format": "classic"}, "needs an output named NAME.nc"),
        ("out.nc", {"netcdf_format": "hdf4"}, "one of classic, .*not 'hdf4'"),
        ("out.nc", {"netcdf_format": "cdf5", "chunks": {"time": 1}}, "has no chunks"),
    ],
)
def test_a_format_that_does_not_suit_is_refused(tmp_path, name, options, words):
    with pytest.raises(linquant.Error, match=words):
        dataset.expand(write(tmp_path / "in.nc"), tmp_path / name, **options)


@pytest.mark.parametrize("name", ["out.nc4", "OUT.CDF"])
def test_other_names_of_netcdf_are_accepted(tmp_path, name):
    command("shrink", write(tmp_path / "in.nc"), tmp_path / name, "--abs-error", "T=0.1")
    command("check", tmp_path / "in.nc", tmp_path / name)
    assert model_of(tmp_path / name) == "NETCDF4"


def test_only_a_file_with_the_filter_says_what_to_install(tmp_path):
    source, small = write(tmp_path / "in.nc"), tmp_path / "small.nc"
    dataset.shrink(source, small, BOUNDS)
    assert "linquant_install" in attributes(small)
    with xr.open_dataset(source) as original, xr.open_dataset(small) as opened:
        linquant.xarray.check(original, opened)
        for number, each in enumerate([small, opened]):
            dataset.expand(each, tmp_path / f"{number}.nc")
            assert attributes(tmp_path / f"{number}.nc") == attributes(source)
    dataset.shrink(small, tmp_path / "small.zarr", {})
    assert "linquant_install" not in xr.open_zarr(tmp_path / "small.zarr").attrs


@pytest.mark.parametrize(("zarr_format", "folder"), [(2, "."), (3, "."), (3, "a.zarr")])
def test_a_zipped_store_is_read(tmp_path, zarr_format, folder):
    source, store = write(tmp_path / "in.nc"), tmp_path / "a.zarr"
    dataset.shrink(source, store, BOUNDS, zarr_format=zarr_format)
    top = store if folder == "." else tmp_path
    zipped = shutil.make_archive(store, "zip", top, folder)
    command("check", source, zipped)
    command("expand", zipped, tmp_path / "zip.nc")
    command("expand", store, tmp_path / "folder.nc")
    np.testing.assert_equal(values(tmp_path / "zip.nc"), values(tmp_path / "folder.nc"))


@pytest.mark.parametrize(
    ("names", "length", "words"),
    [
        (["a.nc"], None, "no Zarr store in it"),
        (["a/.zgroup", "b/zarr.json"], None, "several stores, a/ and b/"),
        (["zarr.json"], 40, "damaged or cut short"),
    ],
)
def test_a_zip_that_is_not_one_store_is_refused(tmp_path, names, length, words):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as file:
        for name in names:
            file.writestr(name, "{}")
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(linquant.Error, match=rf"cannot read .*a\.zip: .*{words}"):
        dataset.expand(path, tmp_path / "out.nc")


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 0x10
    path.write_bytes(content)


@pytest.mark.parametrize("storage", [None, {"fletcher32": True}, {"zlib": True}])
def test_a_chunk_whose_checksum_fails_is_named(tmp_path, storage):
    with netCDF4.Dataset(path := tmp_path / "in.nc", "w") as file:
        add(file, "t2m", "f4", GRID, field(0, 9), None, {"chunksizes": (24, 64), **(storage or {})})
    if storage is None:
        path = tmp_path / "small.nc"
        dataset.shrink(tmp_path / "in.nc", path, {"t2m": {"abs_error": 0.01}}, chunks={"lat": 24})
    with h5py.File(path) as file:
        chunk = file["t2m"].id.get_chunk_info_by_coord((24, 0))
    flip(path, chunk.byte_offset + chunk.size - 2)
    with pytest.raises(linquant.Error, match=r"t2m .*the chunk at \[24, 0\]: .*checksum"):
        dataset.tune(path)


def test_a_header_whose_checksum_fails_is_called_damaged(tmp_path):
    dataset.shrink(write(tmp_path / "in.nc"), path := tmp_path / "small.nc", BOUNDS)
    flip(path, path.read_bytes().index(b"degrees_east"))
    with pytest.raises(linquant.Error, match="is damaged: a checksum fails"):
        dataset.tune(path)
