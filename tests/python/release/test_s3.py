"""`linquant.dataset` against a real S3 server."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import distributed
import numpy as np
import obstore
import pytest
import xarray as xr
import zarr
from interruptions import BOUNDS, OPTIONS, at_block, source, weather  # noqa: F401
from s3_server import KEY, SECRET, s3, server  # noqa: F401
from zarr.storage import FsspecStore, WrapperStore

import linquant
from linquant import dataset
from linquant.dataset.targets import leases

# ruff: noqa: F811 (fixtures are named as arguments)


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    monkeypatch.setattr(leases, "RENEWAL_SECONDS", 0.2)
    monkeypatch.setattr(leases, "LAPSE_SECONDS", 2)


def shrink(target, bounds=BOUNDS, **options):
    return dataset.shrink("in.nc", target, bounds, **OPTIONS | options)


def require_as_undisturbed(s3, **options):
    shrink("calm.zarr", **options)
    files = filter(Path.is_file, Path("calm.zarr").rglob("*"))
    assert s3.keys("out.zarr") == sorted(str(each).replace("calm", "out", 1) for each in files)
    xr.testing.assert_equal(xr.open_zarr(s3.store("out.zarr")), xr.open_zarr("calm.zarr"))
    assert dataset.check(s3.url("out.zarr"))["has_manifest"]


@pytest.mark.parametrize(("given", "made"), [("in é.nc", "o%20 é.zarr"), ("in.zarr", "o é.nc")])
def test_a_bucket_is_both_sides(s3, given, made, monkeypatch):
    monkeypatch.setattr("linquant.dataset.formats.remote.services.MOST_BYTES_AT_ONCE", 1000)
    dataset.expand(weather().assign({"a#%é?": 1}), given)
    url = s3.upload(given)
    assert dataset.shrink(url, s3.url(made), BOUNDS)["variables"]["t"]["bytes_after"] > 1000
    assert 0 < dataset.check(given, s3.url(made))["variables"]["t"]["max_error"] <= 0.05
    with pytest.raises(linquant.Error, match="--force"):
        dataset.shrink(url, s3.url(made))
    dataset.shrink(url, s3.url(made), force=True)
    assert dataset.check(url, s3.url(made))["variables"]["t"]["max_error"] == 0


def test_a_bucket_takes_the_wavelet_and_is_continued(s3):
    for first in 0, 24:
        step, y, x = np.ogrid[first : first + 24, :20, :30]
        smooth = weather(first=first)
        smooth["t"][...] = 280 + 9 * np.sin(x / 9 + step / 7) * np.cos(y / 8)
        smooth.to_netcdf(f"{first}.nc")
        for target in s3.url("out.zarr"), "calm.zarr":
            dataset.shrink(f"{first}.nc", target, BOUNDS, transform="wavelet", append="time")
    xr.testing.assert_equal(xr.open_zarr(s3.store("out.zarr")), xr.open_zarr("calm.zarr"))
    assert linquant.info(Path("calm.zarr/t/c/1/0/0").read_bytes())["config"]["transform"]
    dataset.check(["0.nc", "24.nc"], s3.url("out.zarr"), along="time")


def test_an_fsspec_store_is_both_sides(s3):
    options = {"key": KEY, "secret": SECRET, "endpoint_url": s3.server.endpoint}
    store = FsspecStore.from_url(s3.url("out.zarr"), options)
    shrink(store, {})
    shrink(store, force=True)
    dataset.check("in.nc", store)
    with pytest.raises(linquant.Error, match="the input"):
        dataset.shrink(s3.url("out.zarr"), store, force=True)
    require_as_undisturbed(s3)


def test_files_in_a_bucket_are_joined_and_appended(s3):
    for day in range(3):
        weather(day, 5 * day, 5).to_netcdf(f"{day}.nc")
        s3.upload(f"{day}.nc")
    dataset.shrink(s3.url("[01].nc"), s3.url("o.zarr"), BOUNDS, append="time", chunks={"time": 4})
    before = xr.load_dataset(s3.store("o.zarr"), engine="zarr")
    for _ in range(2):
        dataset.shrink(s3.url("2.nc"), s3.url("o.zarr"), append="time")
    after = xr.load_dataset(s3.store("o.zarr"), engine="zarr")
    xr.testing.assert_equal(after.isel(time=slice(10)), before)
    checked = dataset.check(s3.url("?.nc"), s3.url("o.zarr"), along="time")
    assert 0 < checked["variables"]["t"]["max_error"] <= 0.05


def test_a_signed_url_is_read_and_is_not_shown(s3):
    s3.upload("in.nc")
    signed = obstore.sign(s3.client, "GET", "in.nc", timedelta(minutes=5))
    report = dataset.shrink(signed, "out.zarr", BOUNDS)
    shown = f"{report} {dataset.check(signed, 'out.zarr')} {xr.open_zarr('out.zarr').history}"
    for given, target in (signed + "0", "bad.zarr"), (signed, s3.url("in.nc")):
        with pytest.raises(linquant.Error, match=r"in\.nc") as raised:
            dataset.shrink(given, target, force=True)
        shown += str(raised.value)
    assert KEY not in shown
    assert "X-Amz" not in shown


def test_force_spares_inputs_and_what_is_no_dataset(s3):
    shrink(url := s3.url("a.zarr"))
    s3.upload("in.nc", "photos.zarr/mine")
    before = s3.keys()
    for given, target, cause in [
        (url, url + "/", "the input"),
        (url, url + "/t/b.zarr", "the input"),
        (s3.store("a.zarr"), url, "the input"),
        (url, s3.url("photos.zarr"), "never replaced"),
    ]:
        with pytest.raises(linquant.Error, match=cause):
            dataset.shrink(given, target, force=True)
    assert s3.keys() == before


def test_each_mistake_is_one_line(s3, monkeypatch):
    s3.client.put("page.nc", b"<html>Sign in</html>")
    s3.client.put("empty.nc", b"")
    for given, target, line in [
        ("s3://absent/a.nc", "o.zarr", "cannot read s3://absent/a.nc: there is no such bucket"),
        ("in.nc", "s3://absent/o.zarr", "cannot write s3://absent/o.zarr: there is no such bucket"),
        ("in.nc", "s3://absent/o.nc", "cannot write s3://absent/o.nc: there is no such bucket"),
        (s3.url("no.nc"), "o.zarr", "no.nc: there is no such file"),
        (s3.url("*.grib"), "o.zarr", r"\*.grib matches nothing"),
        (s3.url("page.nc"), "o.zarr", "page.nc: it is an HTML"),
        (s3.url("empty.nc"), "o.zarr", "empty.nc: it is empty"),
    ]:
        with pytest.raises(linquant.Error, match=f"{line}.*$"):
            dataset.shrink(given, target)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    with pytest.raises(linquant.Error, match=r"^cannot write \S+o.zarr: SignatureDoesNotMatch$"):
        shrink(s3.url("o.zarr"))
    assert os.listdir() == ["in.nc"]


def test_patterns_and_listings_go_beyond_one_page(s3):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: s3.client.put(f"2024/{n:04}.txt", b"x"), range(1010)))
    s3.upload("in.nc", "2024/last.nc")
    for pattern in "2024/*.nc", "20??/last.nc", "**/l*.nc":
        assert dataset.check(s3.url(pattern), "in.nc")["source"] == s3.url("2024/last.nc")


def test_a_region_of_a_shard_fetches_only_its_chunk(s3):
    class Counting(WrapperStore):
        async def get(self, key, prototype, byte_range=None):
            content = await super().get(key, prototype, byte_range)
            handed.append(len(content or b""))
            return content

    handed = []
    size = shrink(s3.url("o.zarr"), shards={"time": 24})["variables"]["t"]["bytes_after"]
    array = zarr.open_array(Counting(s3.store("o.zarr")), path="t", mode="r")
    handed.clear()
    np.testing.assert_allclose(array[7, 3:5], weather().t[7, 3:5], atol=0.05)
    assert 0 < sum(handed) < size / 10


def test_a_server_that_stops_halfway(s3):
    with at_block(4, s3.server.stop), pytest.raises(linquant.Error) as raised:
        shrink(s3.url("out.zarr"))
    s3.server.start()
    assert str(raised.value) == f"cannot write {s3.url('out.zarr')}: Connection refused"
    with pytest.raises(FileNotFoundError):
        zarr.open_group(s3.store("out.zarr"), mode="r")
    with at_block() as encoded:
        shrink(s3.url("out.zarr"))
    assert len(encoded) == 4
    require_as_undisturbed(s3)


def test_a_changed_object_is_noticed(s3):
    url = s3.upload("in.nc")
    with at_block(4), pytest.raises(KeyboardInterrupt):
        dataset.shrink(url, s3.url("out.zarr"), **OPTIONS)
    weather(seed=1).to_netcdf("in.nc", format="NETCDF3_64BIT")
    dataset.shrink(s3.upload("in.nc"), s3.url("out.zarr"), **OPTIONS)
    require_as_undisturbed(s3, bounds={})


def test_a_second_run_is_refused_while_the_first_goes_on(s3):
    def second():
        with ThreadPoolExecutor(1) as pool:
            refusals.append(pool.submit(shrink, s3.url("out.zarr"), {}, force=True).exception())

    refusals = []
    with at_block(2, second):
        shrink(s3.url("out.zarr"))
    assert "another run is writing it" in str(refusals[0])
    require_as_undisturbed(s3)


def test_a_run_that_was_suspended_spoils_nothing(s3):
    script = f"""if True:
        import os, signal, sys, time
        sys.path.append({str(Path(__file__).parents[1])!r})
        from interruptions import *
        from linquant import dataset
        with at_block(0, lambda: os.kill(os.getpid(), signal.SIGSTOP)):
            dataset.shrink("in.nc", {s3.url("out.zarr")!r}, **OPTIONS)
    """
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as first:
        try:
            os.waitpid(first.pid, os.WUNTRACED)
            shrink(s3.url("out.zarr"))
        finally:
            first.send_signal(signal.SIGCONT)
        assert b"another run is writing it" in first.communicate()[1]
    require_as_undisturbed(s3)


def test_sigkill_and_a_rerun(s3):
    options = {"chunks": {"time": 1, "y": 2}}
    line = "-m linquant dataset shrink in.nc --abs-error t=0.05 --chunks time=1,y=2"
    with subprocess.Popen([sys.executable, *line.split(), s3.url("out.zarr")]) as process:
        while len(s3.keys("out.zarr")) < 20 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert "out.zarr/zarr.json" not in s3.keys("out.zarr")
    assert "resumed" in str(shrink(s3.url("out.zarr"), **options)["notes"])
    require_as_undisturbed(s3, **options)


def test_workers_read_and_write_the_bucket(s3):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        dataset.shrink(s3.upload("in.nc"), s3.url("a.zarr"), scheduler=client, **OPTIONS)
        with at_block() as encoded_here:
            dataset.shrink(
                s3.url("a.zarr"), s3.url("out.zarr"), BOUNDS, scheduler=client, **OPTIONS
            )
    assert not encoded_here
    require_as_undisturbed(s3)
