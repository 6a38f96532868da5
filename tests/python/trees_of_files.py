"""Small archives, what a tree holds, and ways to run and stop commands on one."""

import os
import time

import distributed
import netCDF4
import numpy as np
import psutil
import pytest
import quirky_files

from linquant import dataset


@pytest.fixture(scope="module")
def client():
    """A cluster in this process, which spares each command the start of an interpreter."""
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with (
        distributed.LocalCluster(
            processes=False, protocol="tcp", host="127.0.0.1", **options
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, low=0.0, high=30.0, name="t", units="K", shape=quirky_files.SHAPE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(path, "w", **options) as file:
        values = quirky_files.field(low, high, shape)
        quirky_files.add(file, name, "f4", ["y", "x"], values, units=units)
    return path


def names(top):
    """All that is below a folder but its list of files, hidden or not, and not through links."""
    return sorted(
        os.path.relpath(os.path.join(at, name), top)
        for at, folders, files in os.walk(top)
        for name in folders + files
        if name != ".linquant-files"
    )


def values(path, name="t"):
    with netCDF4.Dataset(path) as file:
        return np.asarray(file[name][...], "f8")


def statuses(report):
    return {name: each["status"] for name, each in report["files"].items()}


def failures(call, *arguments, **options):
    """The cause of each, by its path."""
    with pytest.raises(dataset.CheckError) as raised:
        call(*arguments, **options)
    lines = raised.value.report["failures"]
    assert str(raised.value).splitlines() == lines
    return dict(line.split(": ", 1) for line in lines)


def bound_of(path, name="t"):
    with netCDF4.Dataset(path) as file:
        return getattr(file[name], "linquant_abs_error", None)


def until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def has_ended(process):
    try:
        # It shows as a zombie while its other threads still hold its files and their locks.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


def stop(process, number):
    """Signals only the parent, and waits until its workers have ended too."""
    workers = psutil.Process(process.pid).children()
    os.kill(process.pid, number)
    process.join()
    until(lambda: all(map(has_ended, workers)))
    return workers
