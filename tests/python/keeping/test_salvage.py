"""A lost or damaged chunk is refused by its coordinates, or written as missing."""

import json
import shutil

import numpy as np
import pytest
import seasons
import xarray as xr
from dataset_command import dataset as command

import linquant
from linquant import dataset

PLACE = "time 2020-01-31T12:00 to 2020-02-29T12:00, lat 1 to 0.1, lon 0 to 1.1"
HOLE = np.s_[30:60, 10:20]


def flipped(target, name):
    if target.is_file():
        seasons.flip_chunk(target, name, (30, 10, 0))
    else:
        seasons.flip(target / name / "c/1/1/0", 900)


def deleted(target, name):
    (target / name / "c/1/1/0").unlink()


@pytest.mark.parametrize(
    ("name", "harm"), [("a.zarr", flipped), ("a.nc", flipped), ("a.zarr", deleted)]
)
def test_it_is_refused_or_salvaged(tmp_path, name, harm):
    target, out = seasons.shrunk(tmp_path, name), tmp_path / "out.nc"
    expected = seasons.loaded(target)
    harm(target, "tas")
    for verb in ("expand", "shrink"):
        said = command(verb, target, out, status=1)
        assert all(each in said for each in ("tas in ", PLACE, "--salvage")), said
        assert not out.exists()

    dataset.expand(target, tmp_path / "spring.nc", select={"time": "2020-03:"})
    spring = expected.sel(time=slice("2020-03", None))
    xr.testing.assert_equal(seasons.loaded(tmp_path / "spring.nc"), spring)

    harm(target, "count")
    printed = command("expand", target, out, "--salvage", "--json")
    listed = json.loads(printed[printed.index("{") :])["salvaged"]
    assert {each["variable"] for each in listed} == {"tas", "count"}
    assert all(each["region"] == [[30, 60], [10, 20], [0, 12]] for each in listed)
    assert f"tas is lost or damaged, and written as missing, at {PLACE}" in printed
    expected["count"] = expected["count"].astype("f4")
    expected["tas"][HOLE] = expected["count"][HOLE] = np.nan
    xr.testing.assert_equal(seasons.loaded(out), expected)

    select = {"time": slice("2020-02-20", "2020-03-05")}
    dataset.expand(target, tmp_path / "both.nc", select=select, salvage=True)
    xr.testing.assert_equal(seasons.loaded(tmp_path / "both.nc"), expected.sel(select))


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("name", ["tas", "lat", "area"])
def test_a_variable_that_is_gone_is_refused_where_it_is_needed(tmp_path, name, zarr_format):
    target, out = seasons.shrunk(tmp_path, "a.zarr", zarr_format=zarr_format), tmp_path / "b.nc"
    shutil.rmtree(target / name)
    for options in {}, {"variables": ["tas"]}, {"variables": ["t*"]}, {"along": "time"}:
        with pytest.raises(linquant.Error, match=f"has lost the variable {name}; .*--salvage"):
            dataset.expand(target, out, **options)
    with pytest.raises(linquant.Error, match=f"has lost the variable {name}"):
        dataset.shrink(target, out)
    assert not out.exists()
    assert "wind" in dataset.expand(target, tmp_path / "c.nc", variables=["wind"])["variables"]
    assert [it["variable"] for it in dataset.expand(target, out, salvage=True)["salvaged"]] == [
        name
    ]
    assert name not in seasons.loaded(out).variables


def test_a_new_fill_is_no_value_that_occurs(tmp_path):
    values = np.tile(np.arange(1, 256, dtype="u1"), 40)
    dataset.shrink(xr.Dataset({"v": ("x", values)}), tmp_path / "a.zarr", chunks={"x": 5100})
    (tmp_path / "a.zarr/v/c/1").write_bytes(b"damaged")
    dataset.expand(tmp_path / "a.zarr", tmp_path / "b.nc", salvage=True)
    found = seasons.loaded(tmp_path / "b.nc")["v"].values
    np.testing.assert_array_equal(found, np.r_[values[:5100], [np.nan] * 5100])


def test_a_damaged_coordinate_selects_nothing(tmp_path):
    target = seasons.shrunk(tmp_path, "a.zarr")
    (target / "time/c/1").write_bytes(b"damaged")
    with pytest.raises(linquant.Error, match=r"time in .*at time index 30 to 59"):
        dataset.expand(target, tmp_path / "b.nc", select={"time": "2020-01"}, salvage=True)


@pytest.mark.parametrize("harm", [lambda it: it.unlink(), lambda it: it.write_bytes(b"")])
def test_a_lost_shard_is_salvaged_whole(tmp_path, harm):
    target = seasons.shrunk(tmp_path, "a.zarr", shards={"time": 60})
    expected = seasons.loaded(target)
    harm(target / "tas/c/1/0/0")
    assert "time 2020-03-01T12:00 to" in command("expand", target, tmp_path / "b.nc", status=1)
    assert len(dataset.expand(target, tmp_path / "b.nc", salvage=True)["salvaged"]) == 2
    expected["tas"][60:, :10] = np.nan
    xr.testing.assert_equal(seasons.loaded(tmp_path / "b.nc"), expected)


def test_a_lost_chunk_is_neither_joined_nor_appended(tmp_path):
    target, grown = seasons.shrunk(tmp_path, "a.zarr"), tmp_path / "grown.zarr"
    dataset.expand(target, tmp_path / "january.nc", select={"time": "2020-01"})
    dataset.shrink(tmp_path / "january.nc", grown, append="time")
    deleted(target, "tas")
    assert PLACE in command("shrink", target, grown, "--append", "time", status=1)
    assert PLACE in command("expand", target, tmp_path / "b.nc", "--along", "time", status=1)


@pytest.mark.release
def test_a_tree_refuses_a_lost_chunk_and_takes_a_part(tmp_path):
    (tmp_path / "in").mkdir()
    store = seasons.shrunk(tmp_path, "a.zarr").rename(tmp_path / "in/a.zarr")
    deleted(store, "tas")
    words = "expand", "--each", store.parent, tmp_path / "out", "--threads", 1
    assert PLACE in command(*words, status=1)
    for month, days in (("03", 31), ("04", 29)):
        assert " 0 B" not in command(*words, "--select", f"time=2020-{month}")
        assert seasons.loaded(tmp_path / "out/a.nc").sizes["time"] == days
