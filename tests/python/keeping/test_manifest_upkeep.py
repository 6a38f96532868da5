"""Appends, resumed runs and clusters keep the manifest current, and hide no earlier damage."""

import shutil

import numpy as np
import pytest
import xarray as xr
from harms import BOUNDS, CHUNKS, LAYOUTS, original, shrunk, verdict
from zarr.storage import MemoryStore, WrapperStore

import linquant
from linquant import dataset
from linquant.dataset.appending import writing
from linquant.dataset.manifest import pages

in_each_store = pytest.mark.parametrize("layout", [it for it in LAYOUTS if it.endswith(".zarr")])


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def append(days, store, **options):
    return dataset.shrink(original("more.nc", days), store, append="time", **options)


def places(store):
    return [(each["variable"], each["region"][0]) for each in verdict(store)["damaged"]]


@in_each_store
def test_appends_across_pages(layout, monkeypatch):
    monkeypatch.setattr(pages, "_MOST_CHUNKS", 4)
    store = shrunk(original("in.nc", range(3)), layout)
    for days in range(3, 4), range(4, 9), range(9, 18):
        append(days, store)
        report = verdict(store)
        assert (report["failures"], report["has_manifest"]) == ([], True)
    max(it for it in (store / "t").rglob("[0-9]*") if it.is_file()).unlink()
    assert [name for name, _ in places(store)] == ["t"]


def test_an_append_hides_no_damage():
    store = shrunk(original("in.nc", range(5)), "3.zarr")
    shutil.copy(store / "t/c/0/0/0", store / "t/c/2/0/0")
    (store / "count/c/0/0/0").unlink()
    assert "changed or damaged before" in str(append([5], store)["notes"])
    assert places(store) == [("count", [0, 2]), ("t", [4, 6])]
    append([6], store)
    (store / "t/c/3/1/0").unlink()
    with pytest.raises(linquant.Error, match="the chunk c/3/1/0 of t is lost"):
        append([7], store)


def test_a_copy_that_missed_an_append_in_part():
    store = shrunk(original("in.nc", range(19)), "3.zarr")
    shutil.copytree(store / "t", "old", ignore=shutil.ignore_patterns("zarr.json"))
    append([19], store)
    shutil.copytree("old", store / "t", dirs_exist_ok=True)
    assert verdict(store)["failures"][0].startswith("t: changed or damaged")


@in_each_store
def test_an_append_that_fails_after_writing_over_chunks(layout, monkeypatch):
    store, put = shrunk(original("in.nc", range(5)), layout), writing._put

    async def failing(name, *arguments):
        written = await put(name, *arguments)
        if name == "t":
            raise KeyboardInterrupt
        return written

    with monkeypatch.context() as patch:
        patch.setattr(writing, "_put", failing)
        with pytest.raises(KeyboardInterrupt):
            append([5], store, threads=1)
    assert verdict(store)["failures"] == []
    append([5], store)
    assert verdict(store)["failures"] == []


def test_an_append_moves_no_more_bytes_as_the_store_grows():
    class Counting(WrapperStore):
        moved = 0

        async def get(self, key, *arguments, **options):
            content = await self._store.get(key, *arguments, **options)
            Counting.moved += len(content or ()) * key.startswith(("v/", "zarr.json"))
            return content

        async def set(self, key, value):
            Counting.moved += len(value)
            await self._store.set(key, value)

    def steps(days):
        values = np.ones((len(days), 64), "f4")
        return xr.Dataset({"v": (("time", "x"), values)}, {"time": np.array(days)})

    def cost(length):
        store = MemoryStore()
        dataset.shrink(steps(range(length)), store, append="time", chunks={"time": 1, "x": 2})
        Counting.moved = 0
        dataset.shrink(steps([length]), Counting(store), append="time")
        assert verdict(store)["passed"]
        return Counting.moved

    # Reading and writing all 2,080 digests would treble it.
    assert cost(65) < 1.2 * cost(1)


@pytest.mark.release
@pytest.mark.parametrize("layout", LAYOUTS)
def test_on_a_cluster(layout):
    from distributed import Client

    with Client(n_workers=1, threads_per_worker=2, dashboard_address=None) as client:
        options = {"chunks": CHUNKS, "scheduler": client, **LAYOUTS[layout]}
        dataset.shrink(original("in.nc", range(19)), layout, BOUNDS, **options)
        if layout != "4.nc":
            append(range(19, 24), layout, scheduler=client)
        report = verdict(layout, scheduler=client)
    assert (report["failures"], report["has_manifest"]) == ([], True)
