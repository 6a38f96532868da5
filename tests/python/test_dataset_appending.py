"""`append`: a store grows, and what it holds stays as it is."""

import itertools
import os
import shutil
import signal
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import xarray as xr
import zarr
from daily_files import (
    BOUNDS,
    assert_within,
    contents,
    expected,
    field,
    in_a_folder,  # noqa: F401
    read,
    with_bounds,
    with_variable,
    write,
)
from zarr.storage import LocalStore, MemoryStore

import linquant
from linquant import dataset
from linquant.dataset import formats
from linquant.dataset.appending import locks
from linquant.dataset.compare import checking
from linquant.dataset.formats import joined

STORE = "year.zarr"
LAYOUTS = {
    "zarr 3": {"chunks": {"time": 4}},
    "zarr 2": {"chunks": {"time": 4}, "zarr_format": 2},
    "shards": {"chunks": {"time": 2}, "shards": {"time": 8}},
}
in_each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
PACKED = {"packing": (np.float32(0.002), np.float32(275)), "fill": -32767}


def append(source, target=STORE, bounds=None, **options):
    return dataset.shrink(source, target, bounds, append="time", **options)


def faults(source, target=STORE):
    reader = formats.reader(source, along="time")
    with formats.opened(reader) as before, formats.opened(formats.reader(target)) as after:
        return checking.check(*joined.part_of(reader, before, after)).faults


def assert_continues(old, new):
    start = new.isel(time=slice(old.sizes["time"]))
    xr.testing.assert_equal(start, old)
    assert start["t"].values.astype("f8").tobytes() == old["t"].values.astype("f8").tobytes()


@in_each_layout
@pytest.mark.parametrize("bound", [{"abs_error": 0.05}, {"pointwise_error": 2e-4}])
def test_in_the_middle_of_a_chunk_and_beyond_the_old_range(layout, bound):
    names = [write("a.nc", range(5), fill=-9999)]
    append("a.nc", bounds={"t": bound}, **layout)
    for hours, shift in ([5], 40), (range(6, 11), -70):
        old = read(STORE)
        names.append(write(f"{shift}.nc", hours, values=field(hours, shift=shift), fill=-9999))
        append(names[-1])
        assert_continues(old, new := read(STORE))
    original = expected(*names)
    assert_within(new, original, 0.05 if "abs_error" in bound else 2e-4 * 340)
    assert (new["t"].min(), new["t"].max()) == (original["t"].min(), original["t"].max())
    assert (new["t"][5:] != original["t"][5:]).mean() > 0.9
    assert new.attrs["history"].count("--append time") == 1
    assert faults(names) == faults(names[1]) == []
    dataset.shrink(names, "once.zarr", {"t": bound}, along="time", **layout)
    appended, once = (sum(map(len, contents(f"{it}/t").values())) for it in (STORE, "once.zarr"))
    assert appended < 1.2 * once


def test_steps_that_are_there_are_skipped_or_refused():
    append(write("a.nc", [0, 2, 4]), bounds=BOUNDS)
    append(write("b.nc", [5, 6]), bounds=BOUNDS)
    stored = contents(STORE)
    for name in "b.nc", "a.nc":
        assert "already has these steps" in append(name, bounds=BOUNDS)["notes"][0]
    with pytest.raises(linquant.Error, match=r"has steps of c\.nc, with other values of t"):
        append(write("c.nc", [6, 7], values=field([6, 7], shift=0.2)))
    with pytest.raises(linquant.Error, match=r"d\.nc has a new time that is not beyond the last"):
        append(write("d.nc", [3, 7]))
    assert contents(STORE) == stored
    assert faults("c.nc") != [] != faults(write("e.nc", [6], values=field([6], shift=0.2)))
    append(write("f.nc", [6, 7]))
    np.testing.assert_allclose(read(STORE)["t"], field([0, 2, 4, 5, 6, 7]), atol=0.0501, rtol=0)


@in_each_layout
@pytest.mark.parametrize("bound", [0, 0.05])
def test_a_packed_variable_is_widened_once(layout, bound):
    append(write("a.nc", range(5), **PACKED), bounds={"t": {"abs_error": bound}}, **layout)
    append(write("b.nc", [5], **PACKED))
    append(write("c.nc", [6], **(PACKED | {"packing": (0.001, 277.0)} if bound else PACKED)))
    old, size = read(STORE), sum(map(len, contents(f"{STORE}/t").values()))
    assert old["t"].encoding["dtype"] == "i2"
    report = append(write("d.nc", [7], values=field([7], shift=200), packing=(0.002, 475.0)))
    assert any("t is widened" in note for note in report["notes"])
    assert sum(map(len, contents(f"{STORE}/t").values())) < 2.2 * size
    assert append(write("e.nc", [8], values=field([8], shift=-200)))["notes"] == []
    assert_continues(old, new := read(STORE))
    assert "scale_factor" not in new["t"].encoding
    # xarray unpacks a netCDF file in float32, and a store in float64.
    assert_within(new, expected(*(f"{it}.nc" for it in "abcde")), bound or 3e-5)
    assert faults("*.nc") == faults("a.nc") == []
    assert "already has" in append("*.nc")["notes"][0]


@in_each_layout
def test_times_finer_than_the_unit(layout):
    days = {"units": "days since 2000-01-01", "extra": with_bounds(1)}
    append(write("a.nc", range(5), **days), bounds=BOUNDS, **layout)
    append(write("b.nc", [24], units="hours since 2000-01-05", extra=with_bounds(24)))
    assert read(STORE)["time"].encoding["units"] == days["units"]
    append(write("c.nc", [1], units="hours since 2000-01-07", extra=with_bounds(1)))
    append(write("d.nc", [1], units="seconds since 2000-01-08", extra=with_bounds(1)))
    new, original = read(STORE), expected("a.nc", "b.nc", "c.nc", "d.nc")
    assert_within(new, original, 0.05)
    np.testing.assert_array_equal(new["time_bounds"], original["time_bounds"])
    assert faults("*.nc") == faults("c.nc") == []


def test_a_variable_absent_levels_in_another_order_and_a_scalar_time():
    def extra(file):
        with_variable("rain", ("time", "y", "x"), field([0])[:, 0])(file)
        with_variable("land", ("level", "y", "x"), field([0], file["level"][:])[0])(file)

    append(write("a.nc", [0], extra=extra), bounds={"*": {"abs_error": 0.05}})
    append(write("b.nc", [1], levels=(500, 1000, 850), extra=extra))
    assert "rain is not in c.nc" in append(write("c.nc", 2))["notes"][0]
    new = read(STORE)
    np.testing.assert_allclose(new["t"], field([0, 1, 2]), atol=0.0501, rtol=0)
    assert new["rain"].isnull().all(["y", "x"]).values.tolist() == [False, False, True]
    assert faults("*.nc") == faults("b.nc") == faults("c.nc") == []


def test_the_recorded_bound_counts_what_an_input_has_lost():
    append(write("a.nc", [0]), bounds={"t": {"abs_error": 0.5}})
    dataset.shrink(write("b.nc", [1]), "b.zarr", {"t": {"abs_error": 0.3}})
    append("b.zarr")
    append(write("c.nc", [2]), bounds={"t": {"abs_error": 5}})
    append(write("d.nc", [3]), bounds={"t": {"abs_error": 0.01}})
    new = read(STORE)
    assert_within(new, expected("a.nc", "b.nc", "c.nc", "d.nc"), 0.5)
    assert_within(new.isel(time=[3]), read("d.nc"), 0.01)
    dataset.shrink(write("e.nc", [4]), "e.zarr", {"t": {"abs_error": 0.6}})
    with pytest.raises(linquant.Error, match=r"t has lost 0\.6 in e\.zarr"):
        append("e.zarr")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"levels": (1000, 850, 400)}, "differ in level"),
        ({"attrs": {"units": "degC"}}, "units of t"),
        ({"calendar": "noleap"}, "calendar of time"),
        ({"extra": with_variable("rain", ("time",), 0)}, "has the variable rain"),
    ],
)
def test_a_refusal_names_both_and_changes_nothing(second, cause):
    append(write("a.nc", [0]))
    stored = contents(STORE)
    with pytest.raises(linquant.Error, match=cause) as raised:
        append(write("b.nc", [1], **second))
    assert "b.nc" in str(raised.value)
    assert STORE in str(raised.value)
    assert contents(STORE) == stored


def test_only_zarr_grows():
    with pytest.raises(linquant.Error, match=r"use NAME\.zarr"):
        append(write("b.nc", [1]), write("a.nc", [0]))
    Path("other.zarr").mkdir()
    Path("other.zarr/notes").touch()
    with pytest.raises(linquant.Error, match="not a Zarr store"):
        append("b.nc", "other.zarr")


@pytest.mark.filterwarnings("ignore:Consolidated metadata")
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_store_that_xarray_wrote(zarr_format):
    def day(name, hours):
        labels = "time", np.array([f"step {it}" for it in hours], object)
        return read(write(name, hours)).drop_encoding().assign(label=labels)

    one, other = day("a.nc", range(3)), day("b.nc", [3, 4])
    one.to_zarr(STORE, zarr_format=zarr_format, encoding={"t": {"chunks": (2, 3, 12, 12)}})
    append(other)
    xr.testing.assert_equal(read(STORE), xr.concat([one, other], "time"))


def test_a_stored_codec_that_would_lose_is_refused():
    from numcodecs import BitRound

    encoding = {"t": {"filters": [BitRound(4)]}}
    read(write("a.nc", [0])).to_zarr(STORE, zarr_format=2, encoding=encoding)
    stored = contents(STORE)
    with pytest.raises(linquant.Error, match="the codecs of t would change its values"):
        append(write("b.nc", [1]))
    assert contents(STORE) == stored


def test_an_append_reads_no_more_of_a_longer_store():
    counts = []
    for length in 3, 40:
        append(write("a.nc", range(length)), f"{length}.zarr", BOUNDS, chunks={"time": 1})
        with (
            mock.patch.object(LocalStore, "get", autospec=True, side_effect=LocalStore.get) as get,
            mock.patch.object(LocalStore, "list_prefix", side_effect=AssertionError),
        ):
            append(write("b.nc", [50]), f"{length}.zarr")
        counts.append(get.call_count)
    assert counts[0] == counts[1] > 0


@pytest.mark.parametrize("is_local", [True, False])
def test_two_appends_at_once(is_local, monkeypatch):
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 0.4)
    target = STORE if is_local else MemoryStore()
    append(write("a.nc", range(5)), target, BOUNDS, chunks={"time": 4})
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(append, [write("b.nc", [5, 6])] * 3, [target] * 3))
    assert sorted(bool(each["variables"]) for each in reports) == [False, False, True]
    assert_within(read(target), expected("a.nc", "b.nc"), 0.05)


def test_the_lease_of_a_killed_append_runs_out(monkeypatch):
    monkeypatch.setattr(locks, "RENEWAL_SECONDS", 0.02)
    append(write("a.nc", [0]), target := MemoryStore(held := {}))
    for key in "_nc_linquant.lock", "_nc_linquant.lock.next":
        held[key] = zarr.buffer.cpu.Buffer.from_bytes(b"dead")
    append(write("b.nc", [1]), target)
    assert_within(read(target), expected("a.nc", "b.nc"), 0)
    assert not [key for key in held if key.startswith("_nc")]


def killed(moment, source, target):
    """Whether an append was killed before its end: just before that change to a file."""
    if not (child := os.fork()):
        count = itertools.count()

        def mortal(change):
            def call(*arguments, **options):
                if next(count) == moment:
                    os.kill(os.getpid(), signal.SIGKILL)
                    time.sleep(60)
                return change(*arguments, **options)

            return call

        try:
            os.replace, os.unlink = mortal(os.replace), mortal(os.unlink)
            append(source, target, threads=1)
            os._exit(0)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def assert_old_steps(old, may_lack):
    """To a reader of each array's own metadata."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        group = zarr.open_group("killed.zarr", mode="r", use_consolidated=False)
        hidden = {"t", "time"} - set(group.array_keys())
        assert hidden <= may_lack
        for name in {"t", "time"} - hidden:
            others = set(group.array_keys()) - {name}
            found = read("killed.zarr", consolidated=False, drop_variables=others)[name]
            np.testing.assert_array_equal(found[: old.sizes["time"]], old[name])


CHANGES = {
    "steps": PACKED,
    "widening": {"values": field(range(5, 11), shift=200)},
    "finer times": PACKED | {"times": range(301, 307), "units": "minutes since 2000-01-01"},
}


def survives_kills(layout, change, moments):
    """Returns how many of the appends were killed."""
    for name in STORE, "whole.zarr":
        shutil.rmtree(name, ignore_errors=True)
    append(write("a.nc", range(5), **PACKED), bounds=BOUNDS, **layout)
    append(write("b.nc", range(5, 11), **CHANGES[change]), shutil.copytree(STORE, "whole.zarr"))
    old, new, count, unreadable = read(STORE), read("whole.zarr"), 0, 0
    # Format 2 describes an array in two keys, and gives those of one axis only one kind of name.
    in_flux = {"widening": {"t"}, "finer times": {"time"}}.get(change, set())
    in_flux = in_flux if layout.get("zarr_format") == 2 else set()
    for moment in moments:
        shutil.rmtree("killed.zarr", ignore_errors=True)
        if not killed(moment, "b.nc", shutil.copytree(STORE, "killed.zarr")):
            break
        count += 1
        try:
            seen = read("killed.zarr", consolidated=True)
        except ValueError:
            unreadable += 1
            assert (in_flux, unreadable) == ({"time"}, 1)
        else:
            assert seen.equals(old) or seen.equals(new)
        assert_old_steps(old, in_flux)
        append("b.nc", "killed.zarr")
        xr.testing.assert_equal(read("killed.zarr"), new)
        assert contents("killed.zarr").keys() == contents("whole.zarr").keys()
        assert formats.reader("killed.zarr").contradictions() == []
        assert dataset.check("killed.zarr")["has_manifest"]
    return count


forks = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


@forks
def test_a_rerun_completes_a_killed_append():
    assert survives_kills(LAYOUTS["zarr 3"], "widening", [2, 9]) == 2


@forks
@pytest.mark.release
@in_each_layout
@pytest.mark.parametrize("change", CHANGES)
def test_a_kill_before_each_change_to_a_file(layout, change):
    assert survives_kills(layout, change, itertools.count()) >= 8


@forks
@pytest.mark.release
def test_kills_at_fifty_seeded_moments():
    chance, count = np.random.default_rng(23), 0
    while count < 50:
        layout, change = chance.choice([*LAYOUTS]), chance.choice([*CHANGES])
        moments = sorted(chance.choice(16, 10, replace=False))[: 50 - count]
        count += survives_kills(LAYOUTS[layout], change, moments)


@pytest.mark.release
def test_a_year_of_daily_appends():
    def day(number):
        hours = 24 * number + np.arange(0, 24, 12)
        values = field(hours, shift=15 * np.sin(number / 58) + number / 50)
        return write("day.nc", hours, values=values), values.astype("f4")

    originals, first = [], None
    for number in range(366):
        name, values = day(number)
        originals.append(values)
        append(name, bounds=BOUNDS, chunks={"time": 7}, shards={"time": 56})
        first = read(STORE) if number == 0 else first
    assert_continues(first, year := read(STORE))
    assert abs(year["t"].values.astype("f8") - np.concatenate(originals)).max() <= 0.05
    assert (np.diff(year["time"]) == np.timedelta64(12, "h")).all()
