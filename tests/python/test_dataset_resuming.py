"""`shrink`, run again after an interruption."""

import errno
import multiprocessing
import os
import random
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import xarray as xr
import zarr
from interruptions import BOUNDS, OPTIONS, at_block, source, weather  # noqa: F401

import linquant
import linquant.hdf5
from linquant import dataset
from linquant.dataset.run import drafts, folders

FORK = multiprocessing.get_context("fork")


def shrink(target="out.zarr", bounds=BOUNDS, **options):
    return dataset.shrink("in.nc", target, bounds, **OPTIONS | options)


def interrupt(**options):
    with at_block(4), pytest.raises(KeyboardInterrupt):
        shrink(**options)


def values(target):
    return xr.load_dataset(target).t.values.tobytes()


def chunks(store):
    found = filter(Path.is_file, Path(store, "t").rglob("*"))
    return {each.relative_to(store): each.read_bytes() for each in found}


@pytest.mark.parametrize(
    ("options", "left"), [({}, 4), ({"zarr_format": 2}, 4), ({"shards": {"time": 4}}, 2)]
)
def test_a_rerun_encodes_only_the_rest(options, left):
    interrupt(**options)
    assert not Path("out.zarr").exists()
    with at_block() as encoded:
        assert "resumed" in str(shrink(**options)["notes"])
    assert len(encoded) == left
    assert sorted(os.listdir()) == ["in.nc", "out.zarr"]
    shrink("calm.zarr", **options)
    assert chunks("out.zarr") == chunks("calm.zarr")
    assert dataset.check("out.zarr")["has_manifest"]


@pytest.mark.parametrize("shards", [None, {"time": 4}])
def test_what_a_power_cut_spoils_is_written_again(shards):
    interrupt(shards=shards)
    (folder,) = Path().glob(".*/draft*/t/c")
    (folder / "0/0/0").write_bytes(b"")
    (folder / "1/0/0").write_bytes(bytes((folder / "1/0/0").stat().st_size))
    (folder / "1/0/0.abc.partial").touch()
    shrink(shards=shards)
    shrink("calm.zarr", shards=shards)
    assert chunks("out.zarr") == chunks("calm.zarr")


def swap_two_steps():
    """The size, the time of modification and the extremes all stay."""
    before = os.stat("in.nc")
    changed = weather()
    changed.t.values[:2] = changed.t.values[1::-1].copy()
    changed.to_netcdf("in.nc", format="NETCDF3_64BIT")
    os.utime("in.nc", ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "options", [{}, {"bounds": {"t": {"abs_error": 0.001}}}, {"chunks": {"time": 3}}]
)
def test_a_changed_input_or_option_is_noticed(options):
    interrupt()
    if not options:
        swap_two_steps()
    assert drafts.STARTED_AGAIN in shrink(**options)["notes"]
    dataset.check("in.nc", "out.zarr")
    assert sorted(os.listdir()) == ["in.nc", "out.zarr"]


def test_a_join_is_resumed():
    weather(1, 24).to_netcdf("later.nc")
    with at_block(4), pytest.raises(KeyboardInterrupt):
        dataset.shrink("*.nc", "out.zarr", BOUNDS, along="time", **OPTIONS)
    report = dataset.shrink("*.nc", "out.zarr", BOUNDS, along="time", **OPTIONS)
    assert "resumed" in str(report["notes"])
    dataset.check("*.nc", "out.zarr", along="time")


def test_a_dataset_in_memory_is_never_taken_for_the_same():
    with at_block(1), pytest.raises(KeyboardInterrupt):
        dataset.shrink(xr.open_dataset("in.nc").chunk(time=4), "out.zarr", **OPTIONS)
    assert os.listdir() == ["in.nc"]


def test_a_second_run_is_refused_while_the_first_goes_on():
    def second():
        with ThreadPoolExecutor(1) as pool:
            refusals.append(pool.submit(shrink, bounds={}, force=True).exception())

    refusals = []
    with at_block(2, second):
        shrink()
    assert "out.zarr: another run is writing it" in str(refusals[0])
    assert dataset.check("in.nc", "out.zarr")["variables"]["t"]["max_error"] > 0


def test_an_input_that_proves_damaged_leaves_nothing():
    weather().to_zarr("in.zarr", encoding={"t": {"chunks": (2, 20, 30)}}, consolidated=False)
    Path("in.zarr/t/c/9/0/0").write_bytes(b"damaged")
    with pytest.raises(linquant.Error, match=r"t in in\.zarr"):
        dataset.shrink("in.zarr", "out.zarr", **OPTIONS)
    assert sorted(os.listdir()) == ["in.nc", "in.zarr"]


def test_a_disk_that_goes_away_costs_no_work(monkeypatch):
    read = zarr.Array.__getitem__

    def failing(array, region):
        if array.path == "t" and region[0].start >= 16:
            raise OSError(errno.ESTALE, "Stale file handle")
        return read(array, region)

    weather().to_zarr("in.zarr", encoding={"t": {"chunks": (2, 20, 30)}}, consolidated=False)
    with monkeypatch.context() as patch:
        patch.setattr(zarr.Array, "__getitem__", failing)
        with pytest.raises(linquant.Error, match="Stale"):
            dataset.shrink("in.zarr", "out.zarr", **OPTIONS)
    with at_block() as encoded:
        dataset.shrink("in.zarr", "out.zarr", **OPTIONS)
    assert len(encoded) == 4


def killed(call, owner, name, count=1):
    """Calls it in a process that dies just after so many calls of that function."""

    def run():
        original, calls = getattr(owner, name), iter(range(1, count))

        def dying(*arguments):
            result = original(*arguments)
            return result if next(calls, None) else os.kill(os.getpid(), signal.SIGKILL)

        setattr(owner, name, dying)
        call()

    child = FORK.Process(target=run)
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL


@pytest.mark.parametrize("target", ["out.zarr", "out.nc"])
def test_a_run_killed_as_it_ends_is_finished_with_no_force(target):
    killed(lambda: shrink(target), drafts, "_publish")
    shrink(target)
    assert sorted(os.listdir()) == ["in.nc", target]
    with pytest.raises(linquant.Error, match="exists"):
        shrink(target)


def test_a_store_that_had_stepped_aside_comes_back():
    shrink(bounds={})
    old = values("out.zarr")
    killed(lambda: shrink(force=True), Path, "rename")
    with pytest.raises(linquant.Error, match="exists"):
        shrink()
    assert values("out.zarr") == old


def test_a_killed_runs_temporary_folder_is_swept_and_a_live_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    def use():
        with folders.scratch() as folder:
            (folder / "file").touch()

    killed(use, Path, "touch")
    (dead,) = tmp_path.glob("linquant-*")
    with folders.scratch() as live:
        use()
        assert (dead.exists(), live.exists()) == (False, True)
    assert os.listdir() == ["in.nc"]


@pytest.mark.release
@pytest.mark.parametrize("target", ["out.zarr", "out.nc"])
def test_sigkill_at_50_moments(target):
    def started(force):
        child = FORK.Process(target=shrink, args=[target], kwargs={"force": force, "threads": 2})
        child.start()
        return child

    shrink(target, bounds={})
    old = values(target)
    began = time.monotonic()
    started(True).join()
    whole, new = time.monotonic() - began, values(target)
    chance, kills = random.Random(23), 0
    while kills < 50:
        shutil.rmtree(target) if Path(target).is_dir() else os.remove(target)
        if force := chance.random() < 0.5:
            shrink(target, bounds={})
        child = started(force)
        child.join(chance.uniform(0, whole))
        child.kill()
        child.join()
        kills += child.exitcode == -signal.SIGKILL
        assert child.exitcode in (0, -signal.SIGKILL)
        seen = values(target) if Path(target).exists() else None
        assert seen in (None, new, old if force else None)
        try:
            shrink(target, force=force)
        except linquant.Error as error:
            assert (seen, "exists" in str(error)) == (new, True)  # noqa: PT017
        assert values(target) == new
        assert sorted(os.listdir()) == ["in.nc", target]
