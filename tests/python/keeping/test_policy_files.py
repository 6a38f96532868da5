"""Policy files: how they are read, and what an entry may set."""

# ruff: noqa: F811 (fixtures are imported)

import json
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import quirky_files
import xarray as xr
import zarr
from dataset_command import dataset as command
from trees_of_files import bound_of, client, in_an_empty_folder, names, values, write  # noqa: F401

import linquant
import linquant.hdf5
from linquant import dataset

IN = Path("in.nc")
SITE = '{\n  "t": {"abs_error": 0.01},\n  "höhe": {"abs_error": 5, "optional": true}\n}\n'


def hours(first=0):
    cells = ("time", "y", "x"), quirky_files.field(-20, 120, (4, 48, 64)).astype("f4")
    time = "time", np.arange(first, first + 4), {"units": "hours since 2000-01-01"}
    return xr.Dataset({"t": cells, "u": cells}, {"time": time})


@pytest.mark.parametrize(
    "saved",
    [
        SITE.encode(),
        SITE.replace("\n", "\r\n").encode("utf-8-sig"),
        SITE.replace("  ", "\t").encode("utf-16"),
        f'{{"bounds": {SITE}}}'.encode(),
    ],
)
def test_a_file_as_editors_save_it_gives_the_same_bounds(saved):
    write(IN)
    Path("site.json").write_bytes(saved)
    command("shrink", IN, "out.nc", "--config", "site.json")
    assert bound_of("out.nc") == 0.01


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "cannot be read as JSON"),
        ('{"t": {"abs_error": 1},\n}', "line "),
        ('{"t": {"abs_error": 1}, "t": {"abs_error": 9}}', "'t' is given twice"),
        ('{"t": {"abs_error": 1}, "/t": {"abs_error": 9}}', "'t' is given twice"),
        ('{"t": {"abs_error": 1, "abs_error": 9}}', "'abs_error' is given twice"),
        ('{"t": {"abs_error": 1}, "comment": "ours"}', "'comment' holds none"),
        (
            '{"tt": {"abs_error": 0.01}, "*": {"abs_error": 9}}',
            "'tt' matches no variable",
        ),
        ('{"tt": {"abs_error": 1, "optional": false}}', "'tt' matches no variable"),
        ('{"t": {"abs_error": 1, "optinal": true}}', "t: 'optinal' is not one of"),
        ('{"u": {"abs_eror": 1, "optional": true}}', "u: 'abs_eror' is not one of"),
        ('{"u": {"abs_error": -1, "optional": true}}', "abs_error"),
        ('{"t": {"abs_error": "0,01"}}', "abs_error"),
        ('{"t": {"abs_error": NaN}}', "abs_error"),
        ('{"t": {"abs_error": true}}', "abs_error"),
        (
            '{"t": {"abs_error": 1, "optional": "yes"}}',
            "optional must be true or false",
        ),
        ('{"t": {"abs_error": 1, "packing": "tiny"}}', "packing"),
        ('{"t": {"abs_error": 1, "valid_range": [9, 0]}}', "cross"),
        ('{"t": {"abs_error": 1, "valid_range": 0}}', "a low and a high limit"),
        ('{"t": {"abs_error": 1, "chunks": {"y": 0}}}', "1 or more"),
        ('{"t": {"abs_error": 1, "chunks": {"lat": 8}}}', "the chunks name lat"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(saved, cause):
    write(IN)
    Path("site.json").write_text(saved)
    assert cause in command("shrink", IN, "out.nc", "--config", "site.json", status=2)
    assert names(".") == ["in.nc", "site.json"]


def test_an_entry_with_no_bound_keeps_a_pattern_off():
    dataset.shrink(hours(), "out.nc", {"*": {"abs_error": 1}, "u": {"packing": "small"}})
    np.testing.assert_array_equal(values("out.nc", "u"), hours().u)
    assert bound_of("out.nc") == 1


@pytest.mark.parametrize("target", ["out.nc", "out.zarr"])
def test_packing_and_chunks_are_an_entrys_own_and_beat_the_commands(target):
    bound = {"abs_error": 0.01}
    policy = {"t": bound | {"packing": "small", "chunks": {"y": 16}}, "u": bound}
    options = {"packing": "plain", "chunks": {"time": 2, "y": 24}}
    report = dataset.shrink(hours(), target, policy, **options)["variables"]
    assert report["t"]["bytes_after"] < 0.8 * report["u"]["bytes_after"]
    with xr.open_dataset(target) as copy:
        chunks = [tuple(copy[name].encoding["preferred_chunks"].values()) for name in "tu"]
        np.testing.assert_array_equal(copy.t, copy.u)
    assert chunks == [(2, 16, 64), (2, 24, 64)]


def test_an_entrys_chunks_lie_within_shards():
    policy = {"t": {"abs_error": 0.01, "chunks": {"time": 2}}}
    dataset.shrink(hours(), "out.zarr", policy, shards={"time": 4})
    array = zarr.open_array("out.zarr/t")
    assert (array.chunks[0], array.shards[0]) == (2, 4)


def assert_limited(old, new, bound):
    inside = (old >= 0) & (old <= 99.7)
    assert inside.any()
    assert not inside.all()
    np.testing.assert_array_equal(new[~inside], old[~inside])
    assert new[inside].min() >= 0
    assert new[inside].max() <= 99.7
    assert bound / 4 < np.abs(new - old).max() <= bound


@pytest.mark.parametrize("keep_extremes", [True, False])
@pytest.mark.parametrize("scale", [None, 0.01, -0.01])
def test_limits_are_physical_and_what_lies_outside_them_is_kept(scale, keep_extremes):
    physical = quirky_files.field(-20, 120)
    with netCDF4.Dataset(IN, "w") as file:
        if scale is None:
            quirky_files.add(file, "t", "f4", ("y", "x"), physical)
        else:
            stored = np.round((physical - 50) / scale)
            quirky_files.add(
                file, "t", "i2", ("y", "x"), stored, scale_factor=scale, add_offset=50.0
            )
    policy = {"t": {"abs_error": 2, "valid_range": [0, 99.7], "keep_extremes": keep_extremes}}
    dataset.shrink(IN, "out.nc", policy)
    assert_limited(values(IN), values("out.nc"), 2)
    assert dataset.check(IN, "out.nc", policy)["passed"]


def test_limits_hold_in_an_append():
    policy = {"t": {"abs_error": 2, "valid_range": [0, 99.7]}}
    for first in 0, 4:
        dataset.shrink(hours(first), "out.zarr", policy, append="time")
    assert_limited(hours().t.values, zarr.open_array("out.zarr/t")[4:], 2)


def test_in_a_tree_a_name_must_match_in_some_file_unless_it_is_optional(client):
    write(Path("in/a.nc"))
    write(Path("in/b.nc"), name="u")
    policy = {"u": {"abs_error": 0.5, "chunks": {"y": 8}}, "v": {"abs_error": 9}}
    options = {"each": True, "scheduler": client, "config": "site.json"}
    Path("site.json").write_text(json.dumps(policy))
    with pytest.raises(linquant.Error, match=r"'v' matches no variable.*: t, u"):
        dataset.shrink("in", "out", **options)
    assert not Path("out").exists()
    policy["v"]["optional"] = True
    Path("site.json").write_text(json.dumps(policy))
    dataset.shrink("in", "out", **options)
    np.testing.assert_array_equal(values("out/a.nc"), values("in/a.nc"))
    with netCDF4.Dataset("out/b.nc") as file:
        assert (file["u"].linquant_abs_error, file["u"].chunking()[0]) == (0.5, 8)
