"""`dataset info` tells what the metadata says, and reads no chunk."""

import contextlib
import http.server
import json
import re
import threading
from pathlib import Path

import h5py
import numpy as np
import pytest
import seasons
import xarray as xr
from dataset_command import dataset as command
from obstore.store import LocalStore
from zarr.storage import ObjectStore

from linquant import dataset
from linquant.dataset.model import lazy

FROZEN = Path(__file__).parents[2] / "frozen/datasets"
KINDS = {
    "3.zarr": {},
    "2.zarr": {"zarr_format": 2},
    "shards.zarr": {"shards": {"time": 60}},
    "4.nc": {},
}


@pytest.fixture(scope="module", params=KINDS)
def target(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("info")
    return seasons.shrunk(folder, request.param, packing="small", **KINDS[request.param])


def test_each_variable_is_described(target):
    report = json.loads(command("info", target, "--json"))
    tas, pr, count = (report["variables"][name] for name in ("tas", "pr", "count"))
    assert (tas["abs_error"], pr["pointwise_error"], count["bound"]) == (0.01, 0.01, "lossless")
    assert (tas["packing"], tas["chunks"], tas["shape"]) == ("small", [30, 10, 12], [120, 20, 12])
    assert tas["shards"] == ([60, 10, 12] if "shards" in target.name else None)
    if target.is_file():
        with h5py.File(target) as file:
            stored = file["tas"].id.get_storage_size()
    else:
        files = (it for it in (target / "tas").rglob("[0-9]*") if it.is_file())
        stored = sum(it.stat().st_size for it in files)
    assert (tas["bytes"], report["needs"]) == (stored, "1.1.0")
    assert report["has_manifest"]
    printed = command("info", target)
    assert all(each in printed for each in ("0.01 K", "1%", "30x10x12", "linquant 1.1.0 or later"))


def test_no_chunk_is_read(target, monkeypatch):
    asked = []
    monkeypatch.setattr(lazy.Stored, "__getitem__", lambda self, _: asked.append(self.label))
    source = target if target.is_file() else seasons.Watched.of(target)
    assert dataset.info(source)["variables"]["time"]["bytes"] > 0
    assert not asked
    if target.is_dir():
        assert source.asked
        assert not source.chunks()


def test_an_object_store_is_described_as_its_folder_is(tmp_path):
    target = seasons.shrunk(tmp_path, "a.zarr")
    store = ObjectStore(LocalStore(target), read_only=True)
    assert dataset.info(store)["variables"] == dataset.info(target)["variables"]


@pytest.mark.parametrize("name", ["twice-2.zarr", "twice-3.zarr", "twice-4.nc"])
def test_an_earlier_release_is_described(name):
    report = dataset.info(FROZEN / name)
    attrs = seasons.loaded(FROZEN / name)["v"].attrs
    assert report["variables"]["v"]["abs_error"] == attrs["linquant_abs_error"] > 0
    assert (report["needs"], report["has_manifest"]) == ("1.1.0", False)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_a_plain_file_needs_no_linquant(tmp_path, form):
    seasons.climate().to_netcdf(tmp_path / "a.nc", format=form)
    assert "needs no linquant to read, and has no manifest" in command("info", tmp_path / "a.nc")


class OneFile(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        size = len(body := self.server.content)
        span = self.server.has_ranges and re.findall(r"\d+", self.headers.get("Range", ""))
        self.send_response(206 if span else 200)
        if span:
            body = body[int(span[0]) : int(span[1]) + 1]
            self.send_header("Content-Range", f"bytes {span[0]}-{span[1]}/{size}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        self.server.sent.append(len(body))
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("form", "has_ranges"), [("shrunk", True), ("classic", True), ("shrunk", False)]
)
def test_only_the_metadata_of_a_remote_file_is_fetched(tmp_path, monkeypatch, form, has_ranges):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    noise = np.random.default_rng(1).random((100, 5000), "f4")
    given, path = xr.Dataset(dict.fromkeys("ab", (("t", "x"), noise))), tmp_path / "a.nc"
    if form == "classic":
        given.to_netcdf(path, format="NETCDF3_CLASSIC", unlimited_dims=["t"])
    else:
        dataset.shrink(given, path, {"a": {"abs_error": 1e-5}}, chunks={"t": 1})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), OneFile) as server:
        server.content, server.has_ranges, server.sent = path.read_bytes(), has_ranges, []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            report = dataset.info(f"http://127.0.0.1:{server.server_port}/a.nc")
        finally:
            server.shutdown()
    assert report | {"source": str(path)} == dataset.info(path)
    # The first request only finds the file, and its answer is not read.
    assert (sum(server.sent[1:]) < len(server.content) / 10) == has_ranges
