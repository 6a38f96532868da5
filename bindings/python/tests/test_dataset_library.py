"""`linquant.dataset`, as Python programs call it."""

import json
import multiprocessing
import os
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import xarray as xr
import zarr
from dataset_command import dataset as shell

import linquant
from linquant import dataset

BOUNDS = {"t": {"abs_error": 0.05}}
each_target = pytest.mark.parametrize("target", ["out.zarr", "out.nc"])


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch, field):
    monkeypatch.chdir(tmp_path)
    values = field[:90, :80].copy()
    values[3, 4] = np.nan
    days = xr.date_range("2000-01-01", periods=90)
    made = xr.Dataset(
        {
            "t": (("time", "x"), values, {"units": "K"}),
            "packed": (("time", "x"), values),
            "land": ("x", np.arange(80) > 9),
            "name": ("x", [f"é{each}" for each in range(80)]),
            "code": ("x", np.array([b"ab", b"cde"] * 40)),
        },
        {"time": days, "depth": ("x", np.linspace(0, 1, 80)), "height": 2.5},
        {"title": "test"},
    )
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32768}
    made.to_netcdf("in.nc", encoding={"packed": packing}, unlimited_dims=["time"])


def assert_within(path, original, bound=0.05):
    copy = xr.load_dataset(path)
    assert 0 < abs(copy.t - original.t).max() <= bound
    assert copy.t.isnull().equals(original.t.isnull())
    xr.testing.assert_identical(
        copy.drop_vars("t").drop_attrs(deep=False), original.drop_vars("t").drop_attrs(deep=False)
    )


@each_target
def test_each_returns_what_the_shell_prints_and_prints_nothing(target, capfd, monkeypatch):
    # The time in `history` changes the manifest's compressed size by a few bytes.
    clock = mock.Mock(**{"now.return_value": datetime(2020, 1, 1)})
    monkeypatch.setattr("linquant.dataset.plan.history.datetime", clock)
    with warnings.catch_warnings(action="error"):
        reports = [
            dataset.tune("in.nc", packing="small"),
            dataset.shrink(Path("in.nc"), target, BOUNDS, chunks={"time": 32}),
            dataset.check("in.nc", target),
            dataset.expand(target, "plain.nc"),
        ]
    assert capfd.readouterr() == ("", "")
    lines = [
        "tune in.nc --packing small",
        f"shrink in.nc {target} --abs-error t=0.05 --chunks time=32 -f",
    ]
    lines += [f"check in.nc {target}", f"expand {target} plain.nc -f"]
    assert reports == [json.loads(shell(*line.split(), "--json")) for line in lines]
    assert_within(target, xr.load_dataset("in.nc"))


def test_one_parser_finds_the_command():
    printed = shell("tune", "in.nc", before=["--json"])
    assert json.loads(printed) == dataset.tune("in.nc")


@each_target
@pytest.mark.parametrize("how", ["loaded", "lazy", "dask", "bare"])
def test_a_dataset_is_a_source_and_is_left_as_it_was(target, how, monkeypatch):
    monkeypatch.setattr("linquant.dataset.model.chunking.BLOCK_BYTES", 5000)
    opened = xr.open_dataset("in.nc", chunks={"time": 25} if how == "dask" else None)
    original = xr.load_dataset("in.nc")
    given = {"loaded": original.copy(deep=True), "bare": original.drop_encoding()}.get(how, opened)
    dataset.shrink(given, target, BOUNDS)
    assert dataset.check(given, target)["variables"]["t"]["bound"] == "0.05"
    if how != "bare":
        dataset.check("in.nc", xr.open_dataset(target))
    assert_within(target, original)
    xr.testing.assert_identical(given, original)
    assert (xr.open_dataset(target).packed.encoding["dtype"] == "i2") == (how != "bare")
    assert dataset.tune(given)["variables"]["t"]["rows"]


@each_target
def test_a_tree_is_a_source(target):
    root = xr.load_dataset("in.nc")
    tree = xr.DataTree.from_dict({"/": root, "/a/b": xr.Dataset({"t": root.t.variable * 2})})
    dataset.shrink(tree, target, {"*t": {"abs_error": 0.05}})
    assert "a/b/t" in dataset.check(tree, target)["variables"]
    copy = xr.open_datatree(target)
    assert 0 < abs(copy["a/b/t"] - tree["a/b/t"]).max() <= 0.05
    dataset.shrink(tree["a"], f"part-{target}")
    assert xr.open_datatree(f"part-{target}")["b/t"].time.equals(tree["a/b/t"].time)


@pytest.mark.parametrize("kind", ["memory", "folder", "zip"])
def test_a_zarr_store_is_a_source(kind):
    original = xr.load_dataset("in.nc")[["t"]]
    kinds = {
        "memory": zarr.storage.MemoryStore,
        "folder": lambda: zarr.storage.LocalStore("in.zarr"),
    }
    store = kinds.get(kind, lambda: zarr.storage.ZipStore("in.zip", mode="w"))()
    with warnings.catch_warnings(action="ignore"):
        original.to_zarr(store, consolidated=False)
    if kind == "zip":
        store.close()
        store = zarr.storage.ZipStore("in.zip")
    assert dataset.shrink(store, "out.nc", BOUNDS)["variables"]["t"]["bytes_before"] > 1000
    dataset.check(store, "out.nc")
    assert_within("out.nc", original)


def test_what_a_lazy_source_reads_is_never_replaced():
    dataset.shrink("in.nc", "in.zarr")
    for given, path in [
        (xr.open_dataset("in.nc"), "in.nc"),
        (xr.open_zarr("in.zarr"), "in.zarr"),
        (zarr.storage.LocalStore("in.zarr"), "in.zarr"),
    ]:
        with pytest.raises(linquant.Error, match="would overwrite the input"):
            dataset.shrink(given, path, BOUNDS, force=True)


def test_a_failed_check_names_the_variable_and_holds_the_report():
    dataset.shrink("in.nc", "out.nc", BOUNDS)
    with pytest.raises(linquant.Error, match=r"^t: 7199 cells changed") as raised:
        dataset.check(xr.load_dataset("in.nc").pipe(shifted), "out.nc")
    assert pickle.loads(pickle.dumps(raised.value)).report["variables"]["t"]["max_error"] > 1


def shifted(original):
    original.t.values += 1
    return original


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        ((np.zeros(3), "o.nc"), {}, "not a ndarray"),
        (("absent.nc", "o.nc"), {}, "absent.nc"),
        (("in.nc", "absent/o.nc"), {}, "cannot write"),
        (("in.nc", None), {}, "either an output or --in-place"),
        (("in.nc", "o.nc", {"t": 0.1}), {}, "expected a bound"),
        (("in.nc", "o.nc", {"t": {"abs_error": "0,01"}}), {}, "t: .*0,01"),
        (("in.nc", "o.nc", {"t": {"abs_error": -1}}), {}, "t: .*abs_error"),
        (("in.nc", "o.nc"), {"packing": "tiny"}, "tiny"),
        (("in.nc", "o.nc"), {"chunks": (2, 3)}, "map dimensions"),
        (("in.nc", "o.nc"), {"chunks": {"x": 2.5}}, "1 or more"),
        (("in.nc", "o.zarr"), {"zarr_format": 4}, "2 or 3"),
    ],
)
def test_a_mistake_is_our_error_and_writes_nothing(arguments, keywords, cause):
    with pytest.raises(linquant.Error, match=cause):
        dataset.shrink(*arguments, **keywords)
    assert os.listdir() == ["in.nc"]


HARD = {
    "padding": np.float32([280, 281, 282, 283, 280.25, 280.75]),
    "sentinel": np.float32([0, 1.5, 10, 9.969209968386869e36]),
    "missing": np.float32([1, np.nan, 3.3, np.inf, -np.inf]),
    "payloads": np.uint32([0x7FC00001, 0xFFC12345]).view("f4"),
    "overflow": np.array([-1e308, 0.3, 1e308]),
    "subnormal": np.float32([0, 1.4e-45]),
    "constant": np.full(5, 273.15),
    "close": np.array([1e9 + 0.01, 1e9 + 0.02]),
    "scalar": np.array(7.5),
    "empty": np.zeros((3, 0, 2)),
    "fortran": np.asfortranarray(np.arange(6).reshape(2, 3) / 7),
    "reversed": (np.arange(9) / 7)[::-2],
    "broadcast": np.broadcast_to(np.arange(3) / 7, (2, 3)),
    "big_endian": (np.arange(6) / 7).astype(">f4"),
}


@each_target
def test_hard_values_and_layouts_survive(target):
    given = xr.Dataset({k: ([f"{k}{n}" for n in range(v.ndim)], v) for k, v in HARD.items()})
    bounds = {name: {"rel_error": np.float32(1e-3)} for name in HARD}
    report = dataset.shrink(given, target, bounds, chunks={"padding0": np.int64(4)})
    dataset.check(given, target)
    copy = xr.load_dataset(target, mask_and_scale=False)
    for name, values in HARD.items():
        back, bound = copy[name].values, report["variables"][name]["abs_error"]
        np.testing.assert_allclose(back, values, rtol=0, atol=bound, err_msg=name)
        assert back.shape == values.shape
        assert bound or back.tobytes() == values.astype(back.dtype).tobytes(), name
    assert report["variables"]["sentinel"]["abs_error"] < 0.011


def test_threads_and_a_fork_write_the_serial_values():
    def written(target):
        dataset.shrink("in.nc", target, BOUNDS)
        dataset.check("in.nc", target)
        return target

    def values(target):
        return xr.load_dataset(target).t.values.tobytes()

    names = [f"{number}.{'nc' if number % 2 else 'zarr'}" for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(written, names))
    child = multiprocessing.get_context("fork").Process(target=written, args=["child.zarr"])
    child.start()
    child.join(120)
    assert child.exitcode == 0
    # Only now: xarray opens netCDF partly outside its lock, and can crash beside another thread.
    assert set(map(values, [*names, "child.zarr"])) == {values(written("serial.nc"))}


@each_target
def test_a_client_is_a_scheduler(cluster, target):
    dataset.shrink("in.nc", target, BOUNDS, scheduler=cluster, chunks={"time": 9})
    dataset.check("in.nc", target, scheduler=cluster)
    assert_within(target, xr.load_dataset("in.nc"))


LARGE = """
import dask.array, xarray
from linquant import dataset
wave = dask.array.sin(dask.array.arange(2**20, dtype="f4") / 900)
steps = dask.array.arange(1400, dtype="f4", chunks=2)
large = xarray.Dataset({"t": (("time", "x"), steps[:, None] / 7 + wave)})
dataset.shrink(large, TARGET, {"t": {"abs_error": 0.01}})
assert 0 < dataset.check(large, TARGET)["variables"]["t"]["max_error"] <= 0.01
peak = [line for line in open("/proc/self/status") if "VmHWM" in line][0].split()[1]
print(large.nbytes / 1024 / int(peak))
"""


@pytest.mark.release
@each_target
def test_a_lazy_dataset_may_be_ten_times_the_memory_used(run_python, target):
    two_threads = {**os.environ, "DASK_NUM_WORKERS": "2"}
    assert float(run_python("-c", LARGE.replace("TARGET", repr(target)), env=two_threads)) >= 10
