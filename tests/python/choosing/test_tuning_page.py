"""`dataset tune --html`, in a browser, and what its maps show."""

import numpy as np
import pytest
import xarray as xr
from browser import opened

from linquant import dataset
from linquant.dataset.report.html import maps
from linquant.dataset.report.text import size_of

NAME, UNITS = "<script>alert(1)<b>&amp;", '$\\frac{<img src="x.png">'


def field(*shape):
    return (280 + 20 * np.sin(np.arange(np.prod(shape)) / 90)).astype("f4").reshape(shape)


def test_the_page_asks_for_nothing_and_keeps_text_as_text(tmp_path):
    source = xr.Dataset(
        {
            NAME: (("time", "y", "x"), field(3, 24, 32), {"units": UNITS}),
            "series": ("n", 1e-300 * field(700).astype("f8")),
            "void": (("y", "x"), np.full((24, 32), np.nan)),
            "<i>one": ((), 2.5),
        }
    )
    report = dataset.tune(source, html=tmp_path / "page.html")
    assert report == dataset.tune(source)
    with opened(tmp_path / "page.html") as page:
        assert page.locator("script, i, h2 b, td b").count() == 0
        assert page.locator("img").count() == page.locator("section img").count() == 2
        assert page.locator("#summary a").all_inner_texts() == [NAME, "series"]
        assert page.locator("#untried b").all_inner_texts() == ["void", "<i>one"]
        shown = page.locator("#v1").inner_text()
        assert NAME in shown
        assert UNITS in shown
        assert all(size_of(row["bytes"]) in shown for row in report["variables"][NAME]["rows"])
        total = size_of(report["total"]["start"]["fast"]["zarr"])
        assert f"~{total}" in page.locator("#totals").inner_text()


def test_each_map_is_the_difference_of_a_real_copy(tmp_path, monkeypatch):
    drawn, draw = [], maps.draw

    def noted(axes, frame, values, scale):
        drawn.append(values)
        draw(axes, frame, values, scale)

    monkeypatch.setattr(maps, "draw", noted)
    values = field(3, 24, 32)
    values[1], values[2, :3] = np.nan, -9999  # So the last slice is shown, less its sentinels.
    source = xr.Dataset({"t2m": (("time", "y", "x"), values, {"units": "K"})})
    tuned = dataset.tune(source, recommended=True, html=tmp_path / "p.html")["variables"]["t2m"]
    original, *differences = drawn
    np.testing.assert_array_equal(original, np.where(values[2] == -9999, np.nan, values[2]))
    assert len(differences) == 5 + 5 + 5 + 1
    for at, options in (
        (1, {"bounds": {"t2m": {"abs_error": tuned["rows"][1]["abs_error"]}}}),
        (12, {"bounds": {"t2m": {"pointwise_error": 0.001}}}),
        (15, {"recommended": True}),
    ):
        dataset.shrink(source, tmp_path / "out.zarr", force=True, **options)
        copy = xr.load_dataset(tmp_path / "out.zarr").t2m.values[2]
        np.testing.assert_array_equal(differences[at], copy - original)


@pytest.mark.release
def test_a_page_of_200_variables_is_under_25_mb(tmp_path):
    noise = np.random.default_rng(0).normal(size=(90, 180)).astype("f4")
    source = xr.Dataset({f"v{n}": (("y", "x"), noise + n) for n in range(200)})
    dataset.tune(source, html=tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 25e6
    with opened(tmp_path / "page.html") as page:
        assert page.locator("img").count() == 200
