"""Real failures are told in a user's words."""

import json
import os
import re
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
import seasons
from dataset_command import dataset as command

NOBODY = 65534
JARGON = re.compile(r"Errno|errno|\.partial|draft-|[a-z]Error|HDF error|synchronously|Traceback")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain")
    seasons.shrunk(folder, "a.nc")
    seasons.shrunk(folder, "3.zarr")
    seasons.shrunk(folder, "2.zarr", zarr_format=2)
    seasons.shrunk(folder, "s.zarr", shards={"time": 60})
    return folder


def refused(*arguments, saying):
    said = command(*arguments, status=1)
    assert re.search(saying, said), said
    assert not JARGON.search(said), said


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def edited(old, new):
    return lambda path: path.write_bytes(path.read_bytes().replace(old, new))


def without_shape(path):
    metadata = json.loads(path.read_text())
    del metadata["shape"]
    path.write_text(json.dumps(metadata))


def test_what_is_not_there(made, tmp_path):
    refused("info", tmp_path / "no.nc", saying=r"no\.nc.*No such file")
    for name in ("b.nc", "b.zarr"):
        refused("expand", made / "a.nc", tmp_path / "no" / name, saying=f"{name}: No such file")
        refused(
            "expand",
            made / "a.nc",
            made / "a.nc.source.nc" / name,
            saying=f"{name}: Not a directory",
        )


def test_no_permission(made):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for copy, mode in (("open.nc", 0o444), ("closed.nc", 0)):
            shutil.copy(made / "a.nc", folder / copy).chmod(mode)
        folder.chmod(0o555)
        os.seteuid(user or NOBODY)  # Root would be refused nothing.
        try:
            refused("info", folder / "closed.nc", saying=r"closed\.nc: Permission denied")
            for out in ("b.nc", "b.zarr"):
                refused("expand", folder / "open.nc", folder / out, saying=f"{out}: Permission den")
        finally:
            os.seteuid(user)


@pytest.mark.parametrize("words", ["b.nc", "b.zarr", "b.nc --netcdf-format classic"])
def test_a_disk_that_takes_no_more(made, tmp_path, words):
    name, *options = words.split()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        refused(
            "expand", made / "a.nc", tmp_path / name, *options, saying=f"{name}: File too large"
        )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(
    ("key", "harm", "saying"),
    [
        ("a.nc", cut, r"cut short: it has \d+ of its \d+ bytes"),
        ("a.nc", edited(b"Four months", b"Five months"), "damaged.*checksum"),
        ("a.nc", lambda it: seasons.flip_chunk(it, "tas", (0, 0, 0)), "tas in .*checksum"),
        ("a.nc", lambda it: seasons.flip_chunk(it, "area", (0, 0)), "area in .*damaged"),
        ("3.zarr/tas/c/0/0/0", cut, "tas in .*at time 2020-01-01"),
        ("2.zarr/tas/0.0.0", lambda it: it.write_bytes(b""), "tas in .*at time 2020-01-01"),
        ("s.zarr/tas/c/0/0/0", cut, "tas in .*at time 2020-01-01"),
        ("3.zarr/tas/zarr.json", cut, "tas/zarr.json is damaged: it is not JSON"),
        ("3.zarr/zarr.json", lambda it: it.write_text("[]"), "zarr.json is damaged"),
        ("3.zarr/tas/zarr.json", without_shape, "tas: each array .* whole metadata"),
        ("2.zarr/tas/.zattrs", cut, "tas/.zattrs is damaged"),
        ("2.zarr/.zmetadata", cut, r"\.zmetadata"),
    ],
)
def test_damage(made, tmp_path, key, harm, saying):
    name = key.partition("/")[0]
    (shutil.copy if name == "a.nc" else shutil.copytree)(made / name, tmp_path / name)
    harm(tmp_path / key)
    refused("expand", tmp_path / name, tmp_path / "out.nc", saying=saying)
