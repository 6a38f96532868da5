"""`linquant.xarray`, through real stores and files."""

import dask
import numpy as np
import pytest
import xarray as xr

import linquant

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")
each_format = pytest.mark.parametrize("format", ["zarr3", "zarr2", "netcdf"])


def save(dataset, bounds, path, format="zarr3"):
    encoding = linquant.xarray.encoding(dataset, bounds, format=format)
    if format == "netcdf":
        dataset.to_netcdf(path, engine="h5netcdf", encoding=encoding)
        return xr.load_dataset(path, engine="h5netcdf")
    dataset.to_zarr(path, encoding=encoding, zarr_format=int(format[-1]), consolidated=False)
    return xr.open_zarr(path, consolidated=False)


@pytest.fixture
def weather(field):
    values = field[:30, :50].copy()
    values[2, 3] = -999
    packed = np.round((field[:30, :50] - 280) * 100).astype("i2")
    packed[4, 5] = -32767
    packing = {"scale_factor": np.float32(0.01), "add_offset": np.float32(280)}
    raw = xr.Dataset(
        {
            "t": (("time", "x"), values, {"_FillValue": np.float32(-999), "units": "K"}),
            "packed": (("time", "x"), packed, {"_FillValue": np.int16(-32767), **packing}),
            "count": ("x", np.arange(50)),
            "land": ("x", np.arange(50) > 9),
            "name": ("x", [f"é{each}" for each in range(50)]),
            "height": ((), 2.5),
        },
        {
            "time": ("time", np.arange(30), {"units": "hours since 2000-01-01"}),
            "lon": ("x", np.linspace(0, 1, 50)),
        },
    )
    return xr.decode_cf(raw).load()


@each_format
@pytest.mark.parametrize("lazy", [False, True])
def test_bounds_are_physical_and_all_else_is_kept(weather, tmp_path, format, lazy):
    dataset = weather.chunk(time=16) if lazy else weather
    bounds = {"packed": {"abs_error": 0.5}, "t*": {"rel_error": 0.01}}
    copy = save(dataset, bounds, tmp_path / "copy", format)
    linquant.xarray.check(dataset, copy, bounds)
    assert copy.packed.encoding["dtype"] == "int16"
    assert 0.25 < abs(copy.packed - weather.packed).max() <= 0.5
    assert 0 < abs(copy.t - weather.t).max() <= 0.01 * (weather.t.max() - weather.t.min())
    for name in "t", "packed":
        assert (copy[name].isnull() == weather[name].isnull()).all()
    for name in "count", "land", "name", "height", "time", "lon":
        assert copy[name].values.tolist() == weather[name].values.tolist()
    with pytest.raises(linquant.Error, match=r"^packed: \d+ cells changed"):
        linquant.xarray.check(dataset, copy, bounds | {"packed": {"abs_error": 0.1}})


@each_format
def test_a_bound_is_never_inherited(tmp_path, format):
    source = xr.Dataset({"v": ("x", [100.0, 200.0, 300.0])})
    opened = save(source, {"v": {"abs_error": 1}}, tmp_path / "first", format).load()
    opened.v.values /= 1000
    copy = save(opened, {}, tmp_path / "second", format)
    assert copy.v.values.tolist() == opened.v.values.tolist()


def test_check_catches_an_inherited_bound(tmp_path):
    source = xr.Dataset({"v": ("x", [100.0, 200.0, 300.0])})
    opened = save(source, {"v": {"abs_error": 1}}, tmp_path / "first").load()
    opened.v.values /= 1000
    opened.to_zarr(tmp_path / "second", consolidated=False)
    with pytest.raises(linquant.Error, match=r"^v: .* changed"):
        linquant.xarray.check(opened, xr.open_zarr(tmp_path / "second", consolidated=False), {})


def test_check_catches_what_inherited_packing_loses(weather, tmp_path):
    linquant.xarray.check(weather, save(weather, {}, tmp_path / "first"), {})
    weather.packed.values *= 10
    bounds = {"packed": {"abs_error": 0.5}}
    with pytest.raises(linquant.Error, match=r"^packed: .*scale_factor"):
        linquant.xarray.check(weather, save(weather, bounds, tmp_path / "second"), bounds)


@each_format
@pytest.mark.parametrize("decoded", [False, True])
@pytest.mark.parametrize("attribute", ["_FillValue", "missing_value"])
def test_a_sentinel_that_only_an_attribute_names_stays(tmp_path, format, attribute, decoded):
    dataset = xr.Dataset({"v": ("x", [1.0, -999.0], {attribute: -999.0})})
    dataset = xr.decode_cf(dataset) if decoded else dataset
    bounds = {"v": {"abs_error": 0.01}}
    copy = save(dataset, bounds, tmp_path / "copy", format)
    assert copy.v.isnull().values.tolist() == [False, True]
    linquant.xarray.check(dataset, copy, bounds)


@pytest.mark.filterwarnings("ignore:.*multiple fill values")
def test_two_fills_both_stay_missing(tmp_path):
    attrs = {"_FillValue": -999.0, "missing_value": -888.0}
    dataset = xr.decode_cf(xr.Dataset({"v": ("x", [1.0, -999.0, -888.0], attrs)}))
    copy = save(dataset, {"v": {"abs_error": 0.01}}, tmp_path / "copy")
    assert copy.v.isnull().values.tolist() == [False, True, True]


def test_a_format_2_store_is_saved_as_format_3(weather, tmp_path):
    opened = save(weather, {"t": {"abs_error": 0.1}}, tmp_path / "v2", "zarr2")
    copy = save(opened, {}, tmp_path / "v3", "zarr3")
    linquant.xarray.check(opened, copy, {})
    assert copy.t.encoding["serializer"].abs_error == 0
    xr.testing.assert_identical(opened, copy)


def test_an_absolute_bound_computes_nothing_and_changes_nothing(weather):
    dataset = weather[["t"]].chunk(time=10)
    before = dataset.copy(deep=True)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("data was read")):
        encoding = linquant.xarray.encoding(dataset, {"t": {"abs_error": 0.1}})
    assert encoding["t"]["chunks"] == (10, 50)
    assert dataset.identical(before)
    assert dataset.t.encoding == before.t.encoding


def test_doubts_are_warned_of(weather):
    with pytest.warns(linquant.SettingWarning, match="packed stays lossless"):
        linquant.xarray.encoding(weather, {"packed": {"pointwise_error": 0.01}})
    weather.t.attrs["linquant_abs_error"] = 0.5
    with pytest.warns(linquant.SettingWarning, match=r"t records an earlier loss.*0\.75"):
        linquant.xarray.encoding(weather, {"t": {"abs_error": 0.25}})


def test_mistakes_are_named(weather):
    with pytest.raises(linquant.Error, match="zarr3"):
        linquant.xarray.encoding(weather, {}, format="zarr")
    with pytest.raises(linquant.Error, match="packed"):
        linquant.xarray.encoding(weather, {"nothing": {"abs_error": 1}})
    with pytest.raises(linquant.Error, match="DataArray"):
        linquant.xarray.encoding(weather.t, {})
    with pytest.raises(linquant.Error, match="lon: it is a coordinate"):
        linquant.xarray.check(weather, weather.reset_coords("lon"), {})


def test_the_module_needs_no_import_of_its_own(run_python):
    code = "import linquant, sys; print('xarray' in sys.modules, linquant.xarray.__all__)"
    assert run_python("-c", code).strip() == "False ['check', 'encoding']"
