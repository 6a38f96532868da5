"""NCO, CDO, GDAL, h5netcdf and VirtualiZarr take a shrunk netCDF file."""

import pickle
import shutil
import sys
from pathlib import Path

import h5py
import icechunk
import netCDF4
import numpy as np
import other_tools
import pytest
import quirky_files
import xarray as xr
import zarr
from dataset_command import dataset as command
from other_tools import REGISTRY, output, values
from quirky_files import GRID, SHAPE, add, field
from virtualizarr import open_virtual_mfdataset

import linquant.virtualizarr
from linquant import dataset
from linquant.hdf5 import FILTER_ID, Linquant

FROZEN = Path(__file__).parents[2] / "frozen" / "datasets"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    quirky_files.write("model", folder / "in.nc")
    return other_tools.prepare(folder / "in.nc", folder)


@pytest.mark.parametrize("tool", other_tools.COPIERS)
def test_a_tools_copy_gains_no_loss(model, tool):
    assert other_tools.check_copier(model, tool)


def test_info_does_not_vouch_for_what_a_tool_computed(model, tmp_path):
    output("ncap2", "-s", "T=T*10", model.shrunk, tmp_path / "ten.nc")
    assert "another program computed" in command("info", tmp_path / "ten.nc")
    assert "another program computed" not in command("info", model.shrunk)


@pytest.mark.parametrize("edit", ["ncatted -h -a units,T,o,c,F IN", "ncap2 -h -A -s T=T+1 IN IN"])
def test_check_reports_a_tools_edit_in_place(model, tmp_path, edit):
    path = shutil.copy(model.shrunk, tmp_path)
    output(*(path if word == "IN" else word for word in edit.split()))
    with pytest.raises(linquant.Error, match=r"\bT\b"):
        dataset.check(path)


def test_gdalinfo_finds_the_values(model):
    assert other_tools.check_gdalinfo(model)


def test_virtualizarr_finds_the_values(model):
    assert other_tools.check_virtual(model)


@pytest.mark.release
@pytest.mark.parametrize("kind", sorted(quirky_files.KINDS.keys() - {"model"}))
def test_the_tools_take_files_with_quirks(tmp_path, kind):
    quirky_files.write(kind, tmp_path / "in.nc")
    files = other_tools.prepare(tmp_path / "in.nc", tmp_path)
    accepted = {tool for tool in other_tools.COPIERS if other_tools.check_copier(files, tool)}
    assert "ncks" in accepted
    other_tools.check_gdalinfo(files)
    other_tools.check_virtual(files)


@pytest.mark.parametrize("word", [0, 1, 5, 69889, 0x7CF00000, 2**32 - 1])
def test_a_lone_word_is_lossless(tmp_path, word):
    data = field(-3, 3).astype("f4")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("t", data=data, compression=FILTER_ID, compression_opts=(word,))
    with h5py.File(tmp_path / "a.h5") as file:
        assert file["t"][:].tobytes() == data.tobytes()
        assert file["t"].id.get_chunk_info(0).filter_mask == 0


def test_nco_copies_a_file_of_an_earlier_release(tmp_path):
    output("ncks", FROZEN / "once.nc", tmp_path / "copy.nc")
    np.testing.assert_equal(values(tmp_path / "copy.nc", True), values(FROZEN / "once.nc", True))


def test_nco_gives_one_variables_bound_to_no_other(tmp_path):
    data = xr.Dataset({name: (GRID, field(0, high)) for name, high in {"a": 900, "b": 1}.items()})
    encoding = {"a": {**Linquant(abs_error=5)}, "b": {**Linquant(abs_error=1e-6)}}
    data.to_netcdf(tmp_path / "in.nc", engine="h5netcdf", encoding=encoding)
    output("ncks", tmp_path / "in.nc", tmp_path / "copy.nc")
    np.testing.assert_equal(values(tmp_path / "copy.nc", True), values(tmp_path / "in.nc", True))


def test_a_curved_grid_with_hybrid_levels_is_listed_with_no_plugin(tmp_path):
    source, shrunk, edges = tmp_path / "in.nc", tmp_path / "out.nc", np.linspace(0.01, 1, 301)
    with netCDF4.Dataset(source, "w") as file:
        add(file, "time", "f8", ["time"], [0.5], units="days since 2000-01-01")
        hybrid = {"standard_name": "atmosphere_hybrid_sigma_pressure_coordinate", "axis": "Z"}
        terms = {"formula_terms": "ap: ap b: b ps: ps", "bounds": "lev_bnds"}
        pairs = np.stack([edges[:-1], edges[1:]], 1)
        for name in "lev", "ap", "b":
            add(file, name, "f8", ["lev"], pairs.mean(1))
            add(file, f"{name}_bnds", "f8", ["lev", "bnds"], pairs)
        file["lev"].setncatts(hybrid | terms)
        file["lev_bnds"].formula_terms = "ap: ap_bnds b: b_bnds ps: ps"
        for name, units in ("lat", "degrees_north"), ("lon", "degrees_east"):
            add(file, name, "f8", ["y", "x"], field(1, 80), units=units, bounds=f"{name}_bnds")
            add(file, f"{name}_bnds", "f8", ["y", "x", "corners"], field(1, 80, (*SHAPE, 4)))
        placed = {"coordinates": "lat lon", "cell_measures": "area: area"}
        add(file, "area", "f4", ["y", "x"], field(1e9, 2e9), units="m2")
        add(file, "ps", "f4", ["time", "y", "x"], field(9e4, 1e5, (1, *SHAPE)), **placed)
        add(file, "t", "f4", ["time", "lev", "y", "x"], field(1, 9, (1, 300, *SHAPE)), **placed)
    dataset.shrink(source, shrunk, {"t": {"abs_error": 0.1}})
    other_tools.check_listing(shrunk)
    other_tools.check_opening([(source, shrunk)])

    dataset.shrink(source, shrunk, {"lat": {"abs_error": 0.1}}, force=True)
    dataset.check(source, shrunk)
    output("ncdump", "-v", "lat", shrunk, plugin=False)
    assert 0 < abs(values(shrunk)["lat"] - values(source)["lat"]).max() <= 0.1


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_what_h5netcdf_opens_is_saved_with_no_loss(model, tmp_path, engine):
    with xr.open_dataset(model.shrunk, engine="h5netcdf", decode_times=False) as opened:
        opened["T"].values = opened["T"].values / 1000
        opened.to_netcdf(tmp_path / "saved.nc", engine=engine)
        with xr.open_dataset(tmp_path / "saved.nc", decode_times=False) as saved:
            xr.testing.assert_identical(saved, opened)


def test_other_versions_of_what_is_patched_cannot_break_the_filter(model):
    script = """if True:
        import sys, h5netcdf, h5py, pytest
        from virtualizarr.parsers.hdf import filters
        del filters._filter_to_codec
        h5netcdf.Variable = type("Variable", (), {"compression": property(lambda _: "unknown")})
        import linquant.hdf5
        assert h5netcdf.Variable().compression == "unknown"
        h5netcdf.Variable = type("Variable", (), {})
        linquant.hdf5._h5netcdf.hide_filter()
        assert h5py.File(sys.argv[1])["T"][:].any()
        with pytest.raises(ImportError, match="this version of VirtualiZarr"):
            import linquant.virtualizarr
    """
    output(sys.executable, "-c", script, model.shrunk, plugin=False)


def test_a_tree_of_shrunk_files_is_served_as_one_dataset(tmp_path):
    (tmp_path / "in").mkdir()
    for month, days in enumerate([3, 2]):
        data = field(0, 10**month, (days, *SHAPE)).astype("f4")
        data[0, 0] = np.nan
        part = xr.Dataset({"t": (("time", *GRID), data)}, {"time": 31 * month + np.arange(days)})
        part.to_netcdf(tmp_path / "in" / f"{month}.nc", encoding={"t": {"_FillValue": -999}})
    small, bounds = tmp_path / "small", {"t": {"abs_error": 0.01}}
    for path in (tmp_path / "in").iterdir():
        small.mkdir(exist_ok=True)
        dataset.shrink(path, small / path.name, bounds, chunks={"time": 1})
    paths = sorted(small.iterdir())
    expected = xr.concat([xr.load_dataset(path) for path in paths], "time")
    parser = pickle.loads(pickle.dumps(linquant.virtualizarr.HDFParser()))
    virtual = open_virtual_mfdataset(
        [path.as_uri() for path in paths], REGISTRY, parser, combine="nested", concat_dim="time"
    )

    prefix, config = f"{small.as_uri()}/", icechunk.RepositoryConfig.default()
    files = icechunk.local_filesystem_store(str(small))
    config.set_virtual_chunk_container(icechunk.VirtualChunkContainer(prefix, files))
    repository = icechunk.Repository.create(
        icechunk.in_memory_storage(), config, authorize_virtual_chunk_access={prefix: None}
    )
    store = repository.writable_session("main").store
    virtual.vz.to_icechunk(store)
    xr.testing.assert_equal(xr.open_zarr(store, consolidated=False, chunks=None), expected)

    virtual.vz.to_kerchunk(tmp_path / "all.json", format="json")
    options = {"storage_options": {"fo": str(tmp_path / "all.json")}, "consolidated": False}
    served = xr.open_zarr("reference://", zarr_format=2, chunks=None, **options)
    xr.testing.assert_equal(served["t"].variable, expected["t"].variable)


def mapped(path, data):
    with h5py.File(path, "w") as file:
        file.create_dataset("t", data=data, chunks=(20, 30), **Linquant(abs_error=0))
    return zarr.open_group(linquant.virtualizarr.HDFParser()(path.as_uri(), REGISTRY), mode="r")


def test_virtualizarr_maps_text_that_has_the_filter_as_in_ncos_copies(tmp_path):
    data = field(1, 9).astype("S1")
    np.testing.assert_array_equal(mapped(tmp_path / "a.h5", data)["t"][:], data)


def test_virtualizarr_refuses_what_it_would_read_with_swapped_bytes(tmp_path):
    with pytest.raises(linquant.Error, match="/t is big-endian"):
        mapped(tmp_path / "a.h5", field(1, 9).astype(">f4"))
