"""`check` on a target alone: its words, old stores, and other tools' copies."""

import functools
import http.server
import json
import os
import shutil
import subprocess
import threading
import warnings
from pathlib import Path

import h5py
import netCDF4
import pytest
import xarray as xr
import zarr
from dataset_command import dataset as command
from harms import LAYOUTS, copied, original, shrunk, verdict

import linquant
from linquant import dataset
from linquant.hdf5 import PLUGIN_PATH

FROZEN = Path(__file__).parents[2] / "frozen"
STORES = [each for each in LAYOUTS if each.endswith(".zarr")]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    source = original(folder / "in.nc")
    return {name: shrunk(source, folder / name) for name in LAYOUTS}


@pytest.fixture
def copy(made, tmp_path):
    return lambda name: copied(made[name], tmp_path / name)


def edit(file, change):
    change(document := json.loads(file.read_text()))
    file.write_text(json.dumps(document))


def failures(target):
    return "\n".join(verdict(target)["failures"])


def test_a_fault_names_the_variable_the_chunk_and_its_coordinates(copy):
    store = copy("3.zarr")
    assert "is as it was written: 8 variables" in command("check", store)
    (store / "t/c/1/1/0").unlink()
    assert (
        "t: changed or damaged: the chunk c/1/1/0 is lost, at time 2020-01-03 to 2020-01-04, "
        "lat 5 to 27.5, lon 0 to 150"
    ) in command("check", store, status=1)
    (store / "lat/c/0").write_bytes((store / "lat/c/1").read_bytes())
    assert "2020-01-04, lat index 10 to 19" in failures(store)


def test_a_fault_in_netcdf_has_coordinates_too(copy):
    with h5py.File(path := copy("4.nc"), "r+") as file:
        file["sea/ice"][19, 0, 0] = 0.123
    assert "the chunk 9.0.0 differs, at time 2020-01-19 to 2020-01-20, lat -20" in failures(path)


@pytest.mark.parametrize(
    ("layout", "change", "words"),
    [
        ("3.zarr", lambda s: shutil.copytree(s / "t/c/0", s / "t/c/10"), "list the chunk c/10/0/0"),
        ("3.zarr", lambda s: shutil.copytree(s / "t", s / "u"), "u: changed or damaged: the var"),
        ("3.zarr", lambda s: shutil.copytree(s / "sea", s / "air"), "the group was added"),
        (
            "2.zarr",
            lambda s: shutil.rmtree(s / "sea"),
            "sea: changed or damaged: the group is lost",
        ),
        ("2.zarr", lambda s: (s / ".zmetadata").unlink(), "consolidated metadata is lost"),
        ("2.zarr", lambda s: (s / "t/.zattrs").unlink(), "the attribute units is lost"),
        ("2.zarr", lambda s: (s / "t/.zarray").write_text("{"), "metadata cannot be read"),
        ("2.zarr", lambda s: (s / ".zattrs").unlink(), "the manifest: changed or damaged"),
        ("2.zarr", lambda s: (s / ".zgroup").unlink(), "changed or damaged"),
        ("3.zarr", lambda s: (s / "zarr.json").write_text(""), "changed or damaged"),
        ("3.zarr", lambda s: (s / "t/_nc_linquant.sums.0.0.0").unlink(), "the manifest's page"),
        (
            "2.zarr",
            lambda s: edit(s / "t/.zarray", lambda it: it.update(fill_value=0)),
            "the fill_value of its metadata differs",
        ),
        (
            "2.zarr",
            lambda s: edit(
                s / ".zmetadata", lambda it: it["metadata"]["lon/.zarray"].update(shape=[3])
            ),
            "lon: changed or damaged: in the consolidated metadata, its shape is [3], and was [16]",
        ),
        (
            "3.zarr",
            lambda s: edit(s / "zarr.json", lambda it: it["attributes"].pop("_nc_linquant")),
            "the manifest: changed or damaged: it is lost",
        ),
        (
            "3.zarr",
            lambda s: edit(
                s / "zarr.json", lambda it: it["attributes"]["_nc_linquant"].update(manifest="1:eJ")
            ),
            "the manifest: changed or damaged: it cannot be read",
        ),
        ("4.nc", lambda path: os.truncate(path, path.stat().st_size // 2), "changed or damaged"),
    ],
)
def test_other_changes(copy, layout, change, words):
    change(target := copy(layout))
    assert words in failures(target)


def test_a_later_version_is_named_and_stops_no_reader(copy, tmp_path):
    store = copy("3.zarr")
    edit(store / "zarr.json", lambda it: it["attributes"]["_nc_linquant"].update(manifest="2:x"))
    with pytest.raises(linquant.Error, match="version 2, which needs a later linquant"):
        dataset.check(store)
    assert dataset.expand(store, tmp_path / "plain.nc")["variables"]


def test_a_zipped_store_and_one_on_the_web(copy, tmp_path):
    store = copy("shards.zarr")
    (store / "t/c/1/0/0").write_bytes(b"")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        zipped = shutil.make_archive(store, "zip", store)
        found = list(map(failures, [zipped, f"http://127.0.0.1:{server.server_port}/shards.zarr"]))
        server.shutdown()
    assert found == [failures(store)] * 2
    assert "the chunk c/1/0/0 is empty" in found[0]


def test_what_is_not_there_is_an_error_and_no_finding(tmp_path):
    assert "changed or damaged" not in command("check", tmp_path / "none.nc", status=1)


@pytest.mark.parametrize("layout", STORES)
def test_zarr_sees_nothing_of_it_and_may_consolidate_again(copy, layout):
    store = copy(layout)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert xr.open_zarr(store).attrs.keys() == {"title", "history"}
        zarr.consolidate_metadata(store)
    assert not [each for each in caught if "not recognized" in str(each.message)]
    assert failures(store) == ""


def test_netcdf_shows_nothing_of_it_and_an_edit_is_named(copy):
    path = copy("4.nc")
    assert "manifest" not in subprocess.check_output(["ncdump", "-h", path], text=True)
    netCDF4.Dataset(path, "a").close()
    assert failures(path) == ""
    with netCDF4.Dataset(path, "a") as file:
        file["t"].units = "degC"
    assert failures(path) == "t: changed or damaged: the attribute units differs"


@pytest.mark.parametrize("layout", ["3.zarr", "4.nc"])
@pytest.mark.parametrize("name", ["out.zarr", "out.nc"])
def test_our_own_copies_get_their_own_or_none(made, tmp_path, layout, name):
    dataset.expand(made[layout], target := tmp_path / name)
    assert [verdict(target)[key] for key in ("passed", "has_manifest")] == [True, False]
    dataset.shrink(made[layout], target, {"t": {"abs_error": 1}}, force=True)
    assert [verdict(target)[key] for key in ("passed", "has_manifest")] == [True, True]


@pytest.mark.parametrize("tool", ["nccopy", "ncks", "to_netcdf", "to_zarr"])
def test_another_tools_copy_has_none_and_expands(made, tmp_path, tool):
    target = tmp_path / ("copy.zarr" if tool == "to_zarr" else "copy.nc")
    if tool.startswith("nc"):
        environment = os.environ | {"HDF5_PLUGIN_PATH": str(PLUGIN_PATH)}
        subprocess.run([tool, made["4.nc"], target], check=True, env=environment)
    else:
        with xr.open_dataset(made["3.zarr" if tool == "to_zarr" else "4.nc"]) as opened:
            getattr(opened, tool)(target)
    report = verdict(target)
    assert report["passed"]
    assert "has no manifest" in report["notes"][0]
    assert "t" in dataset.expand(target, tmp_path / "plain.nc")["variables"]


@pytest.mark.parametrize("name", ["twice-2.zarr", "twice-3.zarr", "twice-4.nc"])
def test_a_dataset_from_1_1_0_passes_with_a_note(name):
    assert "these are not checked: swapped chunks" in command("check", FROZEN / "datasets" / name)


def test_a_store_from_1_1_0_gets_every_check_that_is_possible(tmp_path):
    store = copied(FROZEN / "datasets/twice-2.zarr", tmp_path / "old.zarr")
    (store / "v/1").unlink()
    (store / "v/0").write_bytes((store / "v/0").read_bytes()[:-3])
    shutil.rmtree(store / "p")
    for words in "the chunk 1 is lost, at x", "the chunk 0 does not decode", "the variable is lost":
        assert words in failures(store)


@pytest.mark.parametrize("name", ["2.zarr", "3.zarr", "4.nc"])
def test_frozen_manifests(name, tmp_path):
    target = copied(FROZEN / "manifests-1" / name, tmp_path / name)
    assert [verdict(target)[key] for key in ("passed", "has_manifest")] == [True, True]
    with h5py.File(target, "r+") if name == "4.nc" else warnings.catch_warnings() as file:
        (file or zarr.open_group(target))["v"][0] = 7
    assert [each["variable"] for each in verdict(target)["damaged"]] == ["v"]


def test_a_policy_holds_the_record(made):
    allowed = {"*": {"abs_error": 0.05}}
    assert verdict(made["3.zarr"], bounds=allowed)["passed"]
    (failure,) = verdict(made["3.zarr"], bounds={"*": {"abs_error": 0.02}})["failures"]
    assert failure.startswith("t: it records a loss of 0.05")
