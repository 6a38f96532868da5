"""`--in-place`: a file is as it was, or shrunk and checked."""

# ruff: noqa: F811 (fixtures are imported)

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import grib_files
import h5py
import netCDF4
import numpy as np
import pytest
from dataset_command import dataset as command
from trees_of_files import (  # noqa: F401
    bound_of,
    client,
    failures,
    in_an_empty_folder,
    names,
    statuses,
    values,
    write,
)

import linquant
import linquant.hdf5
from linquant import dataset
from linquant.dataset.trees import stamps

TOP, FILE = Path("top"), Path("top/a.nc")
BOUNDS = {"t": {"abs_error": 0.01}}


def big(path=FILE, **options):
    return write(path, shape=(150, 200), **options)


def state(top=TOP):
    """Of each file: all that a run could change."""
    files = {name: (top / name).lstat() for name in names(top) if (top / name).is_file()}
    return names(top), {
        name: ((top / name).read_bytes(), it.st_ino, it.st_mode, it.st_mtime_ns)
        for name, it in files.items()
    }


def shrink(bounds=BOUNDS, source=FILE, **options):
    return dataset.shrink(source, bounds=bounds, in_place=True, **options)


@pytest.fixture
def shrink_each(client):
    return lambda bounds=BOUNDS, **more: shrink(bounds, TOP, each=True, scheduler=client, **more)


@pytest.fixture
def before_the_check(monkeypatch):
    """Sets what happens once a draft is written."""

    def arrange(act):
        add = stamps.add
        monkeypatch.setattr(stamps, "add", lambda draft, *rest: (act(draft), add(draft, *rest)))

    return arrange


def test_files_keep_their_names_modes_and_times_and_a_second_run_changes_nothing(shrink_each):
    modes = {"a.nc": 0o640, "sub/b.nc4": 0o444, "sub/no suffix": 0o755}
    for name, mode in modes.items():
        big(TOP / name).chmod(mode)
        os.utime(TOP / name, ns=(10**18, 10**18 + 123_000))
    (TOP / "README").write_text("Read me")
    shutil.copytree(TOP, "originals")
    assert statuses(shrink_each()) == dict.fromkeys(modes, "replaced")
    assert names(TOP) == names("originals")
    for name in modes:
        was, now = (os.stat(Path(top, name)) for top in ("originals", TOP))
        assert (now.st_mode, now.st_mtime_ns) == (was.st_mode, was.st_mtime_ns)
        assert now.st_size < was.st_size / 2
        assert 0 < np.abs(values(TOP / name) - values(Path("originals", name))).max() <= 0.01
    before = state()
    assert statuses(shrink_each()) == dict.fromkeys(modes, "kept")
    assert state() == before


def test_the_shell_takes_one_file_and_keeps_its_owner_and_group():
    ids = (
        (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    )
    os.chown(big(), *ids)
    assert "files: 1 replaced, 0 failed" in command("shrink", FILE, "--in-place", "--abs-error=t=1")
    assert (FILE.stat().st_uid, FILE.stat().st_gid, bound_of(FILE)) == (*ids, 1)
    with netCDF4.Dataset(FILE) as file:
        assert "shrink a.nc --in-place --abs-error t=1" in file.history


def test_what_others_could_not_open_or_would_not_shrink_is_left(shrink_each):
    big(TOP / "classic.nc", format="NETCDF3_CLASSIC")
    (TOP / "a.grib2").write_bytes(grib_files.message(grib_files.RAMP / 7))
    with h5py.File(TOP / "tiny.nc", "w") as file:
        file["t"] = np.float32([1.5, 2.5])
    dataset.expand(TOP / "classic.nc", TOP / "a.zarr")
    with h5py.File(TOP / "theirs.h5", "w") as file:
        file["t"] = values(TOP / "classic.nc")
    os.link(big(TOP / "linked.nc"), "other name.nc")
    (TOP / "outside.nc").symlink_to(big(Path("far/a.nc")).absolute())
    (TOP / "far").symlink_to("../far")
    (TOP / "dangling.nc").symlink_to("gone")
    before = state()
    report = shrink_each()
    assert state() == before
    causes = {
        "a.grib2": "GRIB",
        "a.zarr": "Zarr",
        "classic.nc": "--force",
        "dangling.nc": "link",
        "far": "link",
        "linked.nc": "hard links",
        "outside.nc": "link",
        "theirs.h5": "not netCDF",
        "tiny.nc": "smaller",
    }
    assert statuses(report) == dict.fromkeys(causes, "left")
    assert all(cause in report["files"][name]["reason"] for name, cause in causes.items())
    forced = statuses(shrink_each(force=True))
    assert forced == dict.fromkeys(causes, "left") | {"classic.nc": "replaced"}


def test_a_link_that_is_named_stays_a_link_to_the_smaller_file():
    Path("latest.nc").symlink_to(big())
    shrink(source="latest.nc")
    assert Path("latest.nc").readlink() == FILE
    assert bound_of(FILE) == 0.01


def test_a_typo_is_refused_before_any_file_is_replaced(shrink_each):
    big()
    before = state()
    with pytest.raises(linquant.Error, match="'tt' matches no variable"):
        shrink_each({"tt": {"abs_error": 0.01}, "*": {"abs_error": 9}})
    assert state() == before


def test_a_bad_file_is_left_and_the_rest_is_done(shrink_each):
    content = big().read_bytes()[:-999]
    (TOP / "cut.nc").write_bytes(content)
    assert list(failures(shrink_each)) == ["top/cut.nc"]
    assert (names(TOP), bound_of(FILE)) == (["a.nc", "cut.nc"], 0.01)
    assert (TOP / "cut.nc").read_bytes() == content


def test_losses_never_add_up_to_more_than_the_bound():
    original = values(big())
    for bound in 0.01, 0.011, 0.05, 0.05000001, 1:
        shrink({"t": {"abs_error": bound}}, packing="small")
        assert np.abs(values(FILE) - original).max() <= bound_of(FILE) <= bound
    assert bound_of(FILE) > 0.9


def test_a_run_that_goes_on_gives_rel_error_the_same_bound(shrink_each):
    policy = {"t": {"rel_error": 0.001}}
    big(low=-0.37, high=100.37)
    os.link(big(TOP / "b.nc", high=1), "held back")
    shrink_each(policy, keep_extremes=False)
    os.unlink("held back")
    report = shrink_each(policy, keep_extremes=False)
    assert statuses(report) == {"a.nc": "kept", "b.nc": "replaced"}
    assert bound_of(TOP / "b.nc") == bound_of(FILE) == pytest.approx(0.10074)


def test_a_copy_that_fails_the_check_replaces_nothing(before_the_check):
    def spoil(draft):
        with h5py.File(draft, "r+") as file:
            file["t"][7, 7] += 1

    big()
    before = state()
    before_the_check(spoil)
    assert "fails the check: t: 1 cell changed" in failures(shrink)[str(FILE)]
    assert state() == before


@pytest.mark.parametrize("how", ["appended to", "replaced", "linked"])
def test_a_file_that_changes_meanwhile_is_left(before_the_check, how):
    expected = []

    def change(_):
        if how == "appended to":
            with FILE.open("ab") as file:
                file.write(b"more")
        elif how == "replaced":
            Path("newer.nc").replace(FILE)
        else:
            os.link(FILE, "other name.nc")
        expected.append(FILE.read_bytes())

    big()
    big(Path("newer.nc"), high=31)
    before_the_check(change)
    assert "it changed while it was read" in failures(shrink)[str(FILE)]
    assert ([FILE.read_bytes()], names(TOP)) == (expected, ["a.nc"])


def test_a_file_that_is_open_for_writing_is_left():
    with netCDF4.Dataset(big(), "a"):
        assert "open for writing" in failures(shrink, {})[str(FILE)]
    assert names(TOP) == ["a.nc"]


@pytest.mark.parametrize("room", [0, 2_000, 15_000])
def test_a_full_disk_leaves_the_file_and_no_draft(room):
    big()
    before, limits = state(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        cause = failures(shrink)[str(FILE)]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert cause == "cannot write its smaller copy: File too large"
    assert state() == before


def test_a_read_only_folder_fails_and_a_read_only_file_stays_so():
    big().chmod(0o400)
    content = big(TOP / "closed/b.nc").read_bytes()
    (TOP / "closed").chmod(0o555)
    # Modes bind root only once it has given up its powers.
    as_a_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    program = [*as_a_user, sys.executable, "-m", "linquant", "dataset", "shrink", "--threads=1"]
    options = ["--each", TOP, "--in-place", "--abs-error=t=0.01"]
    done = subprocess.run([*program, *options], capture_output=True, text=True, timeout=120)
    (TOP / "closed").chmod(0o755)
    assert (
        done.stderr == "error: top/closed/b.nc: cannot write top/closed/b.nc: Permission denied\n"
    )
    assert (TOP / "closed/b.nc").read_bytes() == content
    assert (bound_of(FILE), FILE.stat().st_mode & 0o777) == (0.01, 0o400)
