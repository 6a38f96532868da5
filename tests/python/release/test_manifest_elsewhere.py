"""The manifest in a real S3 server, and in Icechunk."""

import icechunk
import pytest
import zarr
from harms import BOUNDS, CHUNKS, LAYOUTS, original, shrunk, verdict
from s3_server import s3, server  # noqa: F401

from linquant import dataset

# ruff: noqa: F811 (fixtures are named as arguments)


def assert_whole(target):
    report = verdict(target)
    assert (report["failures"], report["has_manifest"]) == ([], True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_copy_in_a_bucket(s3, tmp_path, layout):
    url = s3.upload(shrunk(original(tmp_path / "in.nc", range(19)), tmp_path / layout))
    assert_whole(url)
    if layout != "4.nc":
        dataset.shrink(original(tmp_path / "more.nc", range(19, 24)), url, append="time")
        assert_whole(url)
        s3.client.delete(s3.keys(f"{layout}/t")[-2 if layout != "2.zarr" else -3])
        assert [each["variable"] for each in verdict(url)["damaged"]] == ["t"]


@pytest.mark.parametrize("layout", ["3.zarr", "4.nc"])
def test_written_to_a_bucket_and_replaced(s3, tmp_path, layout):
    source, url = original(tmp_path / "in.nc"), s3.url(layout)
    for bounds in BOUNDS, {"t": {"abs_error": 1}}:
        dataset.shrink(source, url, bounds, chunks=CHUNKS, force=True)
        assert_whole(url)


def test_icechunk(tmp_path):
    repository = icechunk.Repository.create(icechunk.local_filesystem_storage(str(tmp_path / "r")))
    for days in range(19), range(19, 24):
        session = repository.writable_session("main")
        source = original(tmp_path / "in.nc", days)
        dataset.shrink(source, session.store, BOUNDS, chunks=CHUNKS, append="time")
        session.commit("more")
        assert_whole(repository.readonly_session("main").store)
    store = repository.writable_session("main").store
    zarr.open_array(store, path="t")[2:4, :10] = float("nan")
    assert [(it["chunk"], it["fault"]) for it in verdict(store)["damaged"]] == [
        ("c/1/0/0", "is lost")
    ]
