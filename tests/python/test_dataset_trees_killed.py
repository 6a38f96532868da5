"""`--each` when it is killed, and when a cluster loses workers."""

import contextlib
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time

import distributed
import numpy as np
import pytest
from trees_of_files import names, statuses, stop, until, values, write

import linquant.hdf5  # noqa: F401 (lets netCDF4 read the filter)
from linquant import dataset

FILES = [f"{year}/{month}.nc" for year in (2023, 2024) for month in range(4)]
OLD, NEW = {"t": {"abs_error": 0.1}}, {"t": {"rel_error": 1e-4}}


def started(source, target, bounds, threads):
    def run():
        signal.signal(signal.SIGINT, signal.default_int_handler)
        dataset.shrink(source, target, bounds, each=True, threads=threads)

    (process := multiprocessing.get_context("fork").Process(target=run)).start()
    return process


def is_writing(target):
    """The README counts too, in case every draft comes and goes unseen."""
    return any("/." in name or name.endswith("README") for name in names(target))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    top = tmp_path_factory.mktemp("source")
    for number, name in enumerate(FILES):
        write(top / name, high=30 + number, shape=(300, 400))
    (top / "2024/README").write_text("Read me")
    (top / "latest").symlink_to("2024")
    return top


@pytest.fixture(scope="module")
def undisturbed(source, tmp_path_factory):
    """The trees that each bound gives, and for how many seconds a run writes."""
    old, new = (tmp_path_factory.mktemp("undisturbed") / "out" for _ in range(2))
    dataset.shrink(source, old, OLD, each=True, threads=1)
    process = started(source, new, NEW, threads=2)
    until(lambda: is_writing(new))
    start = time.monotonic()
    process.join()
    assert process.exitcode == 0
    return old, new, time.monotonic() - start


def assert_same(tree, expected):
    assert names(tree) == names(expected)
    for name in FILES:
        np.testing.assert_array_equal(values(tree / name), values(expected / name))


@pytest.mark.release
@pytest.mark.parametrize("seed", range(50))
def test_after_sigkill_each_output_is_whole_and_a_rerun_finishes(
    source, undisturbed, tmp_path, seed
):
    old, new, seconds = undisturbed
    target, replaces = tmp_path / "out", seed % 2
    if replaces:
        shutil.copytree(old, target, symlinks=True)
        (target / "2024/README").unlink()
    process = started(source, target, NEW, threads=2)
    until(lambda: is_writing(target))
    time.sleep(random.Random(seed).uniform(0, seconds))
    stop(process, signal.SIGKILL)

    done = set()
    for name in FILES:
        if replaces or (target / name).exists():
            seen = values(target / name)
            if np.array_equal(seen, values(new / name)):
                done.add(name)
            else:
                assert replaces
                np.testing.assert_array_equal(seen, values(old / name))
    report = dataset.shrink(source, target, NEW, each=True, threads=1)
    assert {name for name in FILES if statuses(report)[name] == "kept"} == done
    assert_same(target, new)


@pytest.mark.parametrize(
    "number", [signal.SIGKILL, pytest.param(signal.SIGINT, marks=pytest.mark.release)]
)
def test_a_worker_ends_with_its_parent_in_the_middle_of_a_file(tmp_path, monkeypatch, number):
    write(tmp_path / "in/a.nc")
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, time\n"
        "def hook(event, given):\n"
        "    if event == 'os.rename' and str(given[1]).endswith('/out/a.nc'):\n"
        f"        open({str(tmp_path / 'stalled')!r}, 'w').close()\n"
        "        time.sleep(300)\n"
        "sys.addaudithook(hook)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    process = started(tmp_path / "in", tmp_path / "out", {}, threads=2)
    until((tmp_path / "stalled").exists)
    assert len(stop(process, number)) == 1
    left = [name for name in names(tmp_path / "out") if "/" not in name]
    assert [name[0] for name in left] == (["."] if number == signal.SIGKILL else [])


class KillWorkers(distributed.WorkerPlugin):
    """The first worker to finish a draft dies, and so does each that reads `crash.nc`."""

    def __init__(self, mark):
        self.mark = mark

    def setup(self, worker):
        def hook(event, given):
            if event == "open" and str(given[0]).endswith("/crash.nc"):
                os.kill(os.getpid(), signal.SIGKILL)
            if event == "os.rename" and str(given[1]).endswith(".nc"):
                with contextlib.suppress(FileExistsError):
                    self.mark.touch(exist_ok=False)
                    os.kill(os.getpid(), signal.SIGKILL)

        sys.addaudithook(hook)


@pytest.mark.release
def test_a_cluster_that_loses_workers_gives_the_values_of_processes(source, undisturbed, tmp_path):
    tree, target, mark = tmp_path / "in", tmp_path / "out", tmp_path / "killed"
    shutil.copytree(source, tree, symlinks=True)
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    # The first death is final, which spares the restarts.
    options["scheduler_kwargs"] = {"allowed_failures": 0}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.register_plugin(KillWorkers(mark))
        write(tree / "crash.nc")
        with pytest.raises(dataset.CheckError) as raised:
            dataset.shrink(tree, target, NEW, each=True, scheduler=client)
        assert str(raised.value) == f"{tree}/crash.nc: it crashes the process that works on it"
        assert mark.exists()
        assert_same(target, undisturbed[1])
        (tree / "crash.nc").unlink()
        dataset.check(tree, target, each=True, scheduler=client.scheduler.address)
