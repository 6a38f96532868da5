"""`expand` takes a part. xarray's own `sel` is the judge."""

import datetime

import distributed
import numpy as np
import pytest
import seasons
import xarray as xr
from dataset_command import dataset as command

import linquant
from linquant import dataset


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return seasons.shrunk(tmp_path_factory.mktemp("parts"), "year.zarr")


@pytest.fixture(scope="module")
def whole(store):
    return seasons.loaded(store)


@pytest.mark.parametrize(
    ("words", "sel"),
    [
        ("time=2020-02:2020-03", {"time": slice("2020-02", "2020-03")}),
        ("time=2020-02-29", {"time": slice("2020-02-29", "2020-02-29")}),
        ("time=2020-01-02T12:00:2020-01-05T11:59", {"time": slice("2020-01-02", "2020-01-04")}),
        ("time=2020-01-02T12:00", {"time": ["2020-01-02T12:00"]}),
        ("time=2020-04:,level=850", {"time": slice("2020-04", None), "level": [850]}),
        ("lat=0.3:1.1,height=2", {"lat": slice(1.15, 0.25)}),
        ("lat=1.1:0.3", {"lat": slice(1.15, 0.25)}),
        ("lat=0.7,lon=0.3:0.7", {"lat": slice(0.75, 0.65), "lon": slice(0.25, 0.75)}),
    ],
)
def test_a_selection_is_that_of_xarray(store, whole, tmp_path, words, sel):
    command("expand", store, tmp_path / "part.nc", "--select", words)
    xr.testing.assert_equal(seasons.loaded(tmp_path / "part.nc"), whole.sel(sel))


@pytest.mark.parametrize(("calendar", "days"), [("noleap", 28), ("360_day", 30), ("julian", 29)])
def test_each_calendar_has_its_own_february(tmp_path, calendar, days):
    source = seasons.shrunk(tmp_path, "a.nc", calendar)
    dataset.expand(source, tmp_path / "b.zarr", select={"time": "2020-02"})
    part = seasons.loaded(tmp_path / "b.zarr")
    xr.testing.assert_equal(part, seasons.loaded(source).sel(time="2020-02"))
    assert part.sizes["time"] == days
    assert part.attrs.keys() & {"title", "time_coverage_end"} == {"title"}


def test_python_takes_slices_lists_and_times(store, whole, tmp_path):
    days = [datetime.datetime(2020, 1, 3, 12), datetime.datetime(2020, 4, 3, 12)]
    select = {"time": days, "level": [1000, 500], "lon": slice(None, 0.25)}
    dataset.expand(store, tmp_path / "a.nc", select=select)
    xr.testing.assert_equal(seasons.loaded(tmp_path / "a.nc"), whole.sel(select))


def test_hours_in_float32_days_and_names_of_stations(tmp_path):
    hours = ("time", (np.arange(72) / 24).astype("f4"), {"units": "days since 2000-01-01"})
    values = np.arange(216.0).reshape(72, 3)
    names = ("station", np.array([b"Oslo", b"Bergen", b"Alta"]))
    xr.Dataset({"v": (("time", "station"), values)}, {"time": hours, "name": names}).to_netcdf(
        tmp_path / "a.nc"
    )
    select = {"time": "2000-01-02T07:2000-01-02T10", "name": "Bergen"}
    dataset.expand(tmp_path / "a.nc", tmp_path / "b.nc", select=select)
    np.testing.assert_array_equal(seasons.loaded(tmp_path / "b.nc")["v"], values[31:35, 1:2])


def test_variables_come_with_what_describes_them(store, whole, tmp_path):
    command("expand", store, tmp_path / "a.nc", "--variables", "ta*")
    part = seasons.loaded(tmp_path / "a.nc")
    assert {*part.variables} == {"tas", "time", "time_bnds", "lat", "lon", "height", "crs", "area"}
    assert "level" not in part.sizes
    assert part.encoding["unlimited_dims"] == {"time"}
    xr.testing.assert_identical(part["tas"], whole["tas"])


def test_a_group_takes_its_parents_coordinates(tmp_path):
    inner = xr.Dataset({"v": ("x", np.arange(5.0)), "w": ("x", np.ones(5))})
    nodes = {"/": xr.Dataset(coords={"x": np.arange(5) * 10}), "/g": inner, "/h": inner}
    xr.DataTree.from_dict(nodes).to_netcdf(tmp_path / "a.nc")
    dataset.expand(tmp_path / "a.nc", tmp_path / "b.nc", variables="g/v", select={"x": "10:20"})
    with xr.open_datatree(tmp_path / "b.nc") as tree:
        assert (tree.groups, [*tree["g"].data_vars]) == (("/", "/g"), ["v"])
        assert tree["g/v"].to_series().to_dict() == {10: 1, 20: 2}


def test_only_the_chunks_that_it_needs_are_read(store, tmp_path):
    watched = seasons.Watched.of(store)
    select = {"time": ["2020-01-05", "2020-04-05"], "lat": 0.2}
    dataset.expand(watched, tmp_path / "a.nc", variables=["tas"], select=select)
    read = {key for key in watched.chunks() if key.startswith(("tas/", "pr/", "wind/", "level/"))}
    assert read == {"tas/c/0/1/0", "tas/c/3/1/0"}


@pytest.mark.parametrize(
    ("option", "words", "said"),
    [
        ("--select", "time=2021", "nothing matches 2021; it has 120 values: 2020-01-01T12:00"),
        ("--select", "level=700", "nothing matches 700; it has 1000, 850, 500"),
        ("--select", "time=2020-02-30", "the calendar standard has no 2020-02-30"),
        ("--select", "time=May", "is not a date"),
        ("--select", "lat=north", "is not a finite number"),
        ("--select", "lon=0.9:0.1", "does not wrap around"),
        ("--select", "nv=0", "there is no coordinate nv"),
        ("--select", "area=1", "it lies along lat and lon"),
        ("--variables", "tos", "'tos' matches no variable"),
    ],
)
def test_what_matches_nothing_is_refused(store, tmp_path, option, words, said):
    assert said in command("expand", store, tmp_path / "a.nc", option, words, status=2)
    assert not [*tmp_path.iterdir()]


def test_a_ragged_array_is_not_cut_from_its_counts(tmp_path):
    counts = ("station", [2, 1], {"sample_dimension": "obs"})
    ragged = xr.Dataset({"n": counts, "v": ("obs", [1.0, 2, 3])}, {"station": [7, 8]})
    with pytest.raises(linquant.Error, match="n refers to cells by their place"):
        dataset.expand(ragged, tmp_path / "a.nc", select={"station": 8})


@pytest.mark.release
def test_a_cluster_takes_a_part_and_locates_damage(tmp_path):
    source = seasons.shrunk(tmp_path, "a.nc")
    expected = seasons.loaded(source).sel(time=slice("2020-01", "2020-02"))
    seasons.flip_chunk(source, "tas", (0, 0, 0))
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, cluster.get_client() as client:
        part = {"select": {"time": ":2020-02"}, "scheduler": client}
        with pytest.raises(linquant.Error, match="at time 2020-01-01T12:00 to 2020-01-30"):
            dataset.expand(source, tmp_path / "b.nc", **part)
        dataset.expand(source, tmp_path / "b.nc", salvage=True, **part)
    expected["tas"][:30, :10] = np.nan
    xr.testing.assert_equal(seasons.loaded(tmp_path / "b.nc"), expected)
