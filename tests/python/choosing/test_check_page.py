"""`check --html`: what the page says and shows, and what it spares."""

import os
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from browser import opened
from dataset_command import dataset as shell

import linquant
from linquant import dataset
from linquant.dataset.report.html import figures, frames, maps, page

MAP = "lat", "lon"
UNITS = r"$\frac{ </p><img src=x>$"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def field(*shape):
    return np.random.default_rng(0).normal(size=shape).cumsum(axis=-1)


def small(start=0):
    time = "time", np.arange(start, start + 3), {"units": "days since 2020-01-01"}
    coords = {"time": time, "lat": np.arange(12.0), "lon": np.arange(16.0)}
    return xr.Dataset({"t": (("time", *MAP), field(3, 12, 16))}, coords)


def test_every_kind_of_variable_in_a_browser():
    wild = np.clip(field(12, 16), -1.7, 1.7) * 1e308
    wild[0, :3] = np.inf, -np.inf, np.nan
    about = {"units": UNITS, "long_name": "雨 from https://me:secret@example.org/a?key=secret"}
    lossy = {
        "<script>": (MAP, field(12, 16), about),
        "series": ("step", field(5000), {"units": UNITS}),
        "points": (("time", "cell"), field(3, 50)),
        "scalar": ((), 1.2345),
        "wild": (MAP, wild),
    }
    exact = {
        "exact": (MAP, np.ones((12, 16))),
        "gone": (MAP, np.full((12, 16), np.nan)),
        "text": ("time", ["a", "<b>", "c"]),
        "complex": ("time", [1j, 2, 3]),
        "empty": ("none", np.zeros(0)),
    }
    places = {"clon": "degrees_east", "clat": "degrees_north"}
    coords = {name: ("cell", field(50), {"units": units}) for name, units in places.items()}
    old = xr.Dataset(lossy | exact, coords)
    new = old.assign({name: old[name].copy(data=old[name].values * 0.99) for name in lossy})
    report = dataset.check(
        old, new, {name: {"pointwise_error": 0.02} for name in lossy}, html="r.html"
    )
    assert report["variables"]["wild"]["compared"] == 12 * 16 - 3
    assert "secret" not in Path("r.html").read_text()
    with opened(Path("r.html")) as shown:
        assert shown.inner_text("h1").startswith("Passed")
        assert shown.locator("script").count() == 0
        assert shown.locator("img").count() == 5
        sections = {it.split()[0]: it for it in shown.locator("section").all_inner_texts()}
        assert UNITS in sections["<script>"]
        assert ", clat " in sections["points"]
        for name, words in {
            "series": "Drawn from one cell in 2",
            "points": "no regular grid",
            "scalar": "Its one value was 1.2345",
            "wild": "No finite error",
            "exact": "No value changed",
            "gone": "Every cell is missing",
            "text": "does not hold real numbers",
            "empty": "no cells",
        }.items():
            assert words in sections[name]
        assert shown.pdf().startswith(b"%PDF")


def test_a_failing_check_writes_its_page_with_the_failures_first():
    old = small().assign(a=lambda it: it.t, name=("time", ["a", "b", "c"]))
    new = old.copy(deep=True).assign(a=old.a + 0.09, name=("time", ["a", "x", "c"]))
    new.t[1, 2, 3] += 5
    new.t[2, 4, 5] = np.nan
    old.to_netcdf("in.nc"), new.to_netcdf("out.nc")
    shell("check", "in.nc", "out.nc", "--abs-error", "*=0.1", "--html", "r.html", status=1)
    text = Path("r.html").read_text()
    failing, table = text.split('id="failing"')[1].split('id="variables"')
    assert "Failed: the copy" in text
    assert failing.index("time 2020-01-03, lat 4, lon 5") < failing.index(
        "time 2020-01-02, lat 2, lon 3"
    )
    assert ">x<" in failing
    assert table.index(">t</a>") < table.index(">a</a>")


def test_joined_files_and_a_copy_alone():
    for start in 0, 3:
        small(start).to_netcdf(f"{start}.nc")
    dataset.shrink("?.nc", "out.zarr", {"t": {"abs_error": 2}}, along="time")
    report = dataset.check("?.nc", "out.zarr", along="time", html="r.html")
    assert report["bytes_before"] == sum(map(os.path.getsize, ["0.nc", "3.nc"]))
    assert "non-zero values became zero" in Path("r.html").read_text()
    dataset.check("out.zarr", html="r.html")
    assert "as it was written" in Path("r.html").read_text()
    Path("out.zarr/t/c/0/0/0").write_bytes(b"damage")
    shell("check", "?.nc", "out.zarr", "--along", "time", "--html", "r.html", status=1)
    assert "could not be finished" in Path("r.html").read_text()
    shell("check", "out.zarr", "--html", "r.html", status=1)
    assert "time 2020-01-01 to" in Path("r.html").read_text()


def test_the_page_replaces_no_data():
    small().to_netcdf("in.html")
    dataset.shrink("in.html", "out.zarr")
    Path("other.nc").write_text("data")
    Path("link.html").symlink_to("other.nc")
    for name in "in.html", "out.zarr/r.html", "other.nc", "link.html", "absent/r.html":
        with pytest.raises(linquant.Error, match=name):
            dataset.check("in.html", "out.zarr", html=name)
    assert Path("other.nc").read_text() == "data"
    assert dataset.check("in.html", "out.zarr")["passed"]


def test_a_page_that_breaks_off_leaves_the_earlier_one():
    Path("r.html").write_text("earlier")
    with pytest.raises(Exception, match="undefined"):
        page.write(Path("r.html"), [], "check.html")
    assert os.listdir() == ["r.html"]
    assert Path("r.html").read_text() == "earlier"


@pytest.mark.parametrize("is_curved", [False, True])
@pytest.mark.parametrize("order", [("j", "i"), ("i", "j")])
@pytest.mark.parametrize("way", [1, -1])
def test_north_east_is_at_the_top_right(is_curved, order, way):
    lat, lon = (
        xr.DataArray(np.arange(8.0)[::way], dims="j"),
        xr.DataArray(np.arange(6.0)[::-way], dims="i"),
    )
    values = ((lat > 3) & (lon > 2)).astype("f4").transpose(*order)
    coords = (
        zip(MAP, xr.broadcast(lat, lon), strict=True) if is_curved else [("j", lat), ("i", lon)]
    )
    given = xr.Dataset({"v": values}, dict(coords))
    if not is_curved:
        given = given.rename(j="lat", i="lon")
    frame = frames.Frames({"/": given}).through("v")
    plane = frame.read(given.v.variable)
    with figures.drawing(1, 1, 40) as figure:
        maps.draw(figure.add_axes((0, 0, 1, 1)), frame, plane, maps.value_scale(plane))
        figures.inline(figure)
        is_yellow = np.asarray(figure.canvas.buffer_rgba())[10::20, 10::20, 0] > 200
    assert is_yellow.tolist() == [[False, True], [False, False]]
