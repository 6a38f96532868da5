"""`--in-place`, killed with SIGKILL, leaves each file as it was or shrunk and checked."""

import multiprocessing
import os
import shutil
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from trees_of_files import in_an_empty_folder, names, stop, until, values, write  # noqa: F401

import linquant.hdf5  # noqa: F401 (lets netCDF4 read the filter)
from linquant import dataset

TOP = Path("top")
FILES = [f"{year}/{month}.nc" for year in (2023, 2024) for month in range(3)]
BOUNDS = {"t": {"abs_error": 0.01}}
MOMENTS = 50


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    top = tmp_path_factory.mktemp("originals")
    for number, name in enumerate(FILES):
        write(top / name, high=30 + number, shape=(300, 400)).chmod(0o640)
    return top


def started(run):
    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    return process


def writing(top):
    """A run on two workers, from the moment of its first draft."""
    process = started(
        lambda: dataset.shrink(top, None, BOUNDS, each=True, in_place=True, threads=2)
    )
    until(lambda: any("/." in name for name in names(top)) or not process.is_alive())
    return process


def is_shrunk(original, path):
    """If not, it is as it was."""
    was, now = original.stat(), path.stat()
    assert (now.st_mode, now.st_mtime_ns) == (was.st_mode, was.st_mtime_ns)
    if path.read_bytes() == original.read_bytes():
        return False
    assert np.abs(values(path) - values(original)).max() <= 0.01
    assert dataset.check(original, path, BOUNDS, threads=1)["passed"]
    return True


def finish(originals):
    for name in FILES:
        was_done, inode = is_shrunk(originals / name, TOP / name), (TOP / name).stat().st_ino
        dataset.shrink(TOP / name, None, BOUNDS, in_place=True, threads=1)
        assert is_shrunk(originals / name, TOP / name)
        assert ((TOP / name).stat().st_ino == inode) == was_done
    dataset.shrink(TOP, None, BOUNDS, each=True, in_place=True, threads=1)
    assert names(TOP) == names(originals)


def kill_at(path, event, ending):
    """Shrinks one file in a process that is killed just before it does this to such a path."""

    def hook(name, given):
        if name == event and any(str(each).endswith(ending) for each in given[:2]):
            os.kill(os.getpid(), signal.SIGKILL)

    def run():
        sys.addaudithook(hook)
        dataset.shrink(path, None, BOUNDS, in_place=True, threads=1)

    (process := started(run)).join()
    assert process.exitcode == -signal.SIGKILL


@pytest.mark.parametrize(
    ("event", "ending", "is_done"),
    [
        ("open", "/lock", False),
        ("os.rename", "/in-place.nc", False),
        ("shutil.copystat", "/in-place.nc", False),
        ("os.rename", "/a.nc", False),
        ("open", "/top", True),
    ],
)
def test_a_kill_at_each_step_is_safe_and_a_rerun_tidies(originals, event, ending, is_done):
    TOP.mkdir()
    original = originals / FILES[0]
    path = shutil.copy2(original, TOP / "a.nc")
    kill_at(path, event, ending)
    assert is_shrunk(original, path) == is_done
    assert names(TOP) != ["a.nc"]
    dataset.shrink(path, None, BOUNDS, in_place=True)
    assert is_shrunk(original, path)
    assert names(TOP) == ["a.nc"]


def test_the_draft_of_a_file_that_has_since_moved_is_removed(originals):
    TOP.mkdir()
    kill_at(shutil.copy2(originals / FILES[0], TOP / "a.nc"), "os.rename", "/a.nc")
    (TOP / "a.nc").rename(TOP / "b.nc")
    (resumable := TOP / ".c.zarr.01234567.partial/draft-job").mkdir(parents=True)
    dataset.shrink(TOP, None, BOUNDS, each=True, in_place=True, threads=1)
    assert sorted(os.listdir(TOP)) == [resumable.parent.name, ".linquant-files", "b.nc"]
    assert resumable.exists()


@pytest.fixture(scope="module")
def seconds(originals, tmp_path_factory):
    """For which a run writes."""
    top = shutil.copytree(originals, tmp_path_factory.mktemp("undisturbed") / "top")
    process, start = writing(top), time.monotonic()
    until(lambda: all((top / name).stat().st_size < 400_000 for name in FILES))
    taken = time.monotonic() - start
    process.join()
    assert process.exitcode == 0
    return taken


@pytest.mark.release
@pytest.mark.parametrize("moment", range(MOMENTS))
def test_a_tree_that_is_killed_at_any_moment_is_safe(originals, seconds, moment):
    process = writing(shutil.copytree(originals, TOP))
    time.sleep(seconds * moment / MOMENTS)
    stop(process, signal.SIGKILL)
    finish(originals)
