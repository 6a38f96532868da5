"""`shrink --transform wavelet`, for each kind of target."""

import json
import shutil
from pathlib import Path

import numpy as np
import other_tools
import pytest
import xarray as xr
import zarr
from dataset_command import dataset as command
from interruptions import at_block
from trees_of_files import client, in_an_empty_folder  # noqa: F401

import linquant
import linquant.hdf5
from linquant import dataset

BOUND = 0.1
BOUNDS = {"t": {"abs_error": BOUND}}
DIMS = "time", "y", "x"
STORES = {"3.zarr": {}, "2.zarr": {"zarr_format": 2}, "shards.zarr": {"shards": {"time": 8}}}
TARGETS = STORES | {"4.nc": {}}


def weather(first=0, stop=8, plane=(96, 128)):
    """Smooth waves, with an island of missing cells."""
    step, y, x = np.ogrid[first:stop, : plane[0], : plane[1]]
    t = 280 + 9 * np.sin(y / 11 + step / 5) * np.cos(x / 14) + 5 * np.sin((x + y) / 23 - step / 7)
    t[:, 20:30, 40:55] = np.nan
    hours = "time", np.arange(first, stop), {"units": "hours since 2000-01-01"}
    return xr.Dataset({"t": (DIMS, t.astype("f4"), {"units": "K"})}, {"time": hours})


def saved(name="in.nc", *steps, **options):
    weather(*steps, **options).to_netcdf(name)
    return name


def shrink(source, target, bounds=BOUNDS, **options):
    return dataset.shrink(source, target, bounds, **{"transform": "wavelet"} | options)


def values(path):
    return xr.load_dataset(path).t.values


def size(path):
    return dataset.info(path)["variables"]["t"]["bytes"]


def assert_within(path, expected):
    np.testing.assert_allclose(values(path).astype("f8"), expected.t.values, rtol=0, atol=BOUND)


def transformed(store):
    """Whether each chunk of a Zarr 3 store names the transform."""
    chunks = sorted(Path(store, "t/c").glob("*/0/0"), key=lambda it: int(it.parts[-3]))
    return ["transform" in linquant.info(it.read_bytes())["config"] for it in chunks]


@pytest.mark.parametrize("target", TARGETS)
def test_it_is_smaller_within_the_bound_and_recorded(target):
    source, options = saved(), TARGETS[target]
    report = shrink(source, target, **options)
    shrink(source, f"grid-{target}", transform=None, **options)
    assert size(target) < 0.7 * size(f"grid-{target}")
    assert_within(target, weather())
    assert np.nanmin(values(target)) >= np.nanmin(values(source))
    assert np.nanmax(values(target)) <= np.nanmax(values(source))
    assert report["variables"]["t"]["transform"] == "wavelet"
    dataset.check(source, target)
    dataset.check(source, target, {"t": BOUNDS["t"] | {"transform": "wavelet"}})
    assert dataset.check(target)["has_manifest"]
    assert "0.1 K, wavelet" in command("info", target)
    assert [dataset.info(it)["needs"] for it in (target, f"grid-{target}")] == ["1.2.0", "1.1.0"]
    dataset.expand(target, "plain.nc")
    assert values("plain.nc").tobytes() == values(target).tobytes()
    assert dataset.info("plain.nc")["needs"] is None


@pytest.mark.parametrize("target", TARGETS)
def test_a_copy_by_xarray_gains_no_loss(target):
    shrink(saved(), target, **TARGETS[target])
    opened = xr.open_dataset(target)
    if target.endswith(".nc"):
        opened.to_netcdf(f"copy-{target}")
    else:
        assert "wavelet" not in str(zarr.open(target)["t"].metadata.to_dict() | {"attributes": 0})
        opened.to_zarr(f"copy-{target}", zarr_format=TARGETS[target].get("zarr_format", 3))
    assert values(f"copy-{target}").tobytes() == values(target).tobytes()


@pytest.mark.parametrize("tool", ["nccopy", "nccopy -c time/3,y/50", "ncks"])
def test_a_copy_by_a_tool_gains_no_loss(tool):
    shrink(saved(), "out.nc")
    other_tools.output(*tool.split(), "out.nc", "copy.nc")
    assert values("copy.nc").tobytes() == values("out.nc").tobytes()


@pytest.mark.parametrize("keep_extremes", [True, False])
@pytest.mark.parametrize("target", ["3.zarr", "2.zarr", "4.nc"])
@pytest.mark.parametrize(("dim", "whole", "padded"), [("time", 4, 5), ("x", 64, 75)])
def test_padding_costs_little(target, keep_extremes, dim, whole, padded):
    source = weather().fillna(280)
    source.t.encoding["_FillValue"] = None
    options = TARGETS[target] | {"keep_extremes": keep_extremes}
    shrink(source, f"whole-{target}", chunks={dim: whole}, **options)
    shrink(source, target, chunks={dim: padded}, **options)
    assert_within(target, source)
    assert size(target) < 1.3 * size(f"whole-{target}")


def test_default_chunks_hold_a_few_whole_planes(monkeypatch):
    plane = 96 * 128 * 4
    monkeypatch.setattr("linquant.dataset.model.chunking.CHUNK_BYTES", plane // 2)
    shrink(saved("in.nc", 0, 25), "out.zarr")
    assert zarr.open("out.zarr")["t"].chunks == (5, 96, 128)


def test_notes_say_where_it_is_not_applied():
    source = weather()
    source = source.assign(packed=source.t, share=source.t, line=source.t[:, 0], kept=source.t)
    source["line"] = "cell", source.t.values.ravel()
    packing = {"dtype": "i2", "scale_factor": 0.001, "add_offset": 280, "_FillValue": -32768}
    source.to_netcdf("in.nc", encoding={"packed": packing})
    policy = {
        "share": {"pointwise_error": 1e-3},
        "kept": {"abs_error": BOUND, "transform": None},
        "*": {"abs_error": BOUND},
    }
    Path("site.json").write_text(json.dumps(policy))
    printed = command(
        "shrink", "in.nc", "o.zarr", "--config", "site.json", "--transform", "wavelet"
    )
    for words in "packed: it needs floats", "share: it does not go with a", "line: it needs planes":
        assert f"note: no transform for {words}" in printed
    variables = dataset.info("o.zarr")["variables"]
    assert [name for name, each in variables.items() if each["transform"]] == ["t"]
    assert "--transform wavelet" in xr.open_dataset("o.zarr").history
    assert "it needs chunks" in str(shrink("in.nc", "thin.zarr", chunks={"x": 4})["notes"])
    assert "--transform has no effect" in str(shrink("in.nc", "exact.zarr", {})["notes"])


def test_an_entry_asks_for_it_and_a_wrong_name_is_refused():
    dataset.shrink(saved(), "out.zarr", {"t": {"rel_error": 1e-2, "transform": "wavelet"}})
    assert transformed("out.zarr") == [True]
    for options in {"transform": "dct"}, {"bounds": {"t": {"abs_error": 1, "transform": "dct"}}}:
        with pytest.raises(linquant.Error, match="transform"):
            shrink("in.nc", "wrong.zarr", **options)


def test_an_encoding_refuses_it():
    entry = {"t": BOUNDS["t"] | {"transform": "wavelet"}}
    for bounds, options in (entry, {}), (BOUNDS, {"transform": "wavelet"}):
        with pytest.raises(linquant.Error, match=r"dataset\.shrink"):
            linquant.xarray.encoding(weather(), bounds, **options)


def test_a_second_shrink_tells_of_growth_and_records_each_loss():
    shrink(saved(), "first.zarr")
    assert "t grows" in str(dataset.shrink("first.zarr", "exact.zarr")["notes"])
    assert values("exact.zarr").tobytes() == values("first.zarr").tobytes()
    # Values on the grid would lose nothing more without the transform, but they do with it.
    dataset.shrink("in.nc", "grid.zarr", BOUNDS)
    assert shrink("grid.zarr", "twice.zarr")["variables"]["t"]["abs_error"] == 2 * BOUND
    dataset.check("in.nc", "twice.zarr")
    dataset.shrink("first.zarr", "coarser.zarr", {"t": {"abs_error": 1}})
    assert dataset.info("coarser.zarr")["variables"]["t"]["transform"] == "wavelet"


def test_a_join_keeps_the_record_of_any_input():
    shrink(saved("later.nc", 8, 16), "small.nc")
    dataset.expand([saved(), "small.nc"], "both.nc", along="time")
    assert xr.open_dataset("both.nc").t.linquant_transform == "wavelet"


@pytest.mark.parametrize("target", STORES)
def test_appending_changes_no_stored_value_and_stays_small(target):
    options = {"chunks": {"time": 4}, **STORES[target]}
    shrink(saved("0.nc", 0, 6), target, append="time", **options)
    for first, stop in (6, 7), (7, 17), (17, 20), (20, 24):
        before = values(target)
        dataset.shrink(saved(f"{first}.nc", first, stop), target, append="time")
        assert values(target)[:first].tobytes() == before.tobytes()
    assert_within(target, weather(0, 24))
    assert dataset.check(target)["has_manifest"]
    dataset.shrink(saved("all.nc", 0, 24), f"grid-{target}", BOUNDS, **options)
    assert size(target) < size(f"grid-{target}")
    if target == "3.zarr":
        assert transformed(target) == [True, False, True, True, False, True]


def test_a_transformed_chunk_is_continued_exactly():
    shrink(saved("0.nc", 0, 5), "out.zarr", chunks={"time": 4})
    before = values("out.zarr")
    report = dataset.shrink(saved("5.nc", 5, 12), "out.zarr", append="time")
    assert values("out.zarr")[:5].tobytes() == before.tobytes()
    assert_within("out.zarr", weather(0, 12))
    assert transformed("out.zarr") == [True, False, True]
    assert "t grows" in str(report["notes"])


def test_a_store_that_append_makes_has_chunks_of_one_step():
    for first, stop in (0, 2), (2, 3):
        shrink(saved(f"{first}.nc", first, stop, plane=(256, 256)), "out.zarr", append="time")
    assert transformed("out.zarr") == [True] * 3


def test_a_store_that_keeps_order_takes_no_transform():
    dataset.shrink(saved(), "out.zarr", BOUNDS, append="time")
    report = shrink(saved("later.nc", 8, 16), "out.zarr", append="time")
    assert "t takes no transform" in str(report["notes"])
    assert transformed("out.zarr") == [False, False]


@pytest.mark.parametrize("target", ["shards.zarr", "2.zarr", "4.nc"])
def test_a_cluster_gives_the_values_of_threads(client, target):  # noqa: F811
    shrink(saved(), f"threads-{target}", **TARGETS[target])
    shrink("in.nc", target, scheduler=client, **TARGETS[target])
    assert values(target).tobytes() == values(f"threads-{target}").tobytes()


def test_a_store_object_takes_it():
    store = zarr.storage.MemoryStore()
    shrink(saved(), store)
    shrink("in.nc", "out.zarr")
    assert zarr.open(store)["t"][...].tobytes() == values("out.zarr").tobytes()


@pytest.mark.parametrize(("first", "left"), [("wavelet", 2), (None, 4)])
def test_resuming_keeps_only_chunks_of_the_same_transform(monkeypatch, first, left):
    monkeypatch.setattr("linquant.dataset.model.chunking.BLOCK_BYTES", 2 * 96 * 128 * 4)
    options = {"chunks": {"time": 2}, "threads": 1}
    with at_block(2), pytest.raises(KeyboardInterrupt):
        shrink(saved(), "out.zarr", transform=first, **options)
    with at_block() as encoded:
        shrink("in.nc", "out.zarr", **options)
    assert (len(encoded), transformed("out.zarr")) == (left, [True] * 4)


def test_a_tree_and_its_files_in_place(client):  # noqa: F811
    Path("in").mkdir()
    saved("in/a.nc")
    options = {"each": True, "scheduler": client}
    shrink("in", "out", transform=None, **options)
    on_grid = size("out/a.nc")
    words = "--each", "in", "out", "-f", "--abs-error", f"t={BOUND}", "--transform", "wavelet"
    assert "0.1 K, wavelet" in command("shrink", *words, "--scheduler", client.scheduler.address)
    assert size("out/a.nc") < 0.7 * on_grid
    dataset.check("in", "out", **options)
    shutil.copy("in/a.nc", "own.nc")
    for transform in "wavelet", "wavelet", None:
        shrink("own.nc", None, in_place=True, transform=transform)
        assert values("own.nc").tobytes() == values("out/a.nc").tobytes()
        assert size("own.nc") == size("out/a.nc")
