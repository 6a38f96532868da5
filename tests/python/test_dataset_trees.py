"""`--each`: names, links, bounds, failures and resuming.

Most run on a cluster in this process, which spares each command the start of an interpreter.
"""

# ruff: noqa: F811 (fixtures are imported)

import fcntl
import functools
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import grib_files
import h5py
import netCDF4
import numpy as np
import pytest
import quirky_files
import xarray as xr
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

BOUNDS = {"t": {"abs_error": 0.01}}
IN, OUT = Path("in"), Path("out")


@pytest.fixture
def shrink(client):
    def run(bounds=BOUNDS, source=IN, target=OUT, **options):
        return dataset.shrink(source, target, bounds, each=True, scheduler=client, **options)

    return run


@pytest.fixture
def check(client):
    return functools.partial(dataset.check, IN, OUT, each=True, scheduler=client)


def test_a_tree_becomes_the_same_tree_which_other_readers_open(shrink, check, client):
    write(IN / "2024/01/a.nc")
    write(IN / "b.cdf", format="NETCDF3_CLASSIC")
    write(IN / "wrfout_2024.01.01", format="NETCDF3_64BIT_OFFSET")
    xr.load_dataset(write(IN / "c.nc4")).to_zarr(IN / "2024/d.zarr", consolidated=False)
    (IN / "empty").mkdir()
    (IN / "README").write_text("GRIB and netCDF files\n")
    (IN / "._b.cdf").write_bytes(b"\0\5\26\7")
    os.mkfifo(IN / "pipe")

    report = shrink()
    copies = ["2024/01/a.nc", "2024/d.nc", "b.nc", "c.nc", "wrfout_2024.01.01.nc"]
    assert names(OUT) == sorted([*copies, "._b.cdf", "2024", "2024/01", "README", "empty"])
    assert (OUT / "README").read_text() == "GRIB and netCDF files\n"
    assert report["notes"] == [
        "neither a file nor a folder, so left out: pipe",
        "no dataset, so copied unchanged: ._b.cdf, README",
    ]
    assert report["bytes_after"] == sum(
        (OUT / name).stat().st_size for name in names(OUT) if (OUT / name).is_file()
    )
    plugins = os.environ | {"HDF5_PLUGIN_PATH": linquant.hdf5.PLUGIN_PATH}
    for name in copies:
        with h5py.File(OUT / name) as file:
            assert file["t"].id.get_create_plist().get_filter(0)[0] == linquant.hdf5.FILTER_ID
            decoded = file["t"][...]
        assert 0 < abs(decoded - values(IN / "c.nc4")).max() <= 0.01
        dumped = subprocess.check_output(["ncdump", "-p", "9", OUT / name], env=plugins, text=True)
        numbers = dumped.rpartition("t =")[2].partition(";")[0].split(",")
        np.testing.assert_array_equal(np.array(numbers, "f4"), decoded.ravel())
    assert 0 < check()["variables"]["t"]["max_error"] <= 0.01
    dataset.check(IN / "b.cdf", OUT / "b.nc")

    dataset.expand(OUT, "plain", each=True, scheduler=client)
    assert names("plain") == names(OUT)
    with h5py.File("plain/b.nc") as file:
        assert file["t"].compression == "gzip"
        np.testing.assert_array_equal(file["t"], values(OUT / "b.nc"))


def test_grib_is_known_by_its_name_or_its_content(shrink, check):
    IN.mkdir()
    message = grib_files.message(grib_files.RAMP / 7)
    for name, content in {"a.grib2": message, "gfs.f000": message, "cut.grb": message[:-9]}.items():
        (IN / name).write_bytes(content)
    assert list(failures(shrink, {})) == list(failures(check)) == ["in/cut.grb"]
    assert names(IN) == ["a.grib2", "cut.grb", "gfs.f000"]
    assert names(OUT) == ["a.nc", "gfs.f000.nc"]
    for name in names(OUT):
        grib_files.assert_same_bits(values(OUT / name), grib_files.decoded(message))


def test_inputs_that_would_share_a_name_keep_their_own(shrink):
    for number, name in enumerate(["a.nc", "a.cdf", "a.nc4", "b", "b.nc"]):
        write(IN / name, high=number + 1.5)
    assert list(failures(shrink)) == ["in/b"]
    highest = {name: values(OUT / name).max() for name in names(OUT)}
    assert highest == {"a.nc": 1.5, "a.cdf.nc": 2.5, "a.nc4.nc": 3.5, "b.nc": 5.5}


def test_links_within_the_tree_stay_links_and_others_are_followed(shrink, check):
    write(IN / "v1/a.cdf")
    write(Path("far/b.nc"))
    links = {"latest": "v1", "now.cdf": IN.absolute() / "v1/a.cdf", "v1/top": ".."}
    links |= {"far": "../far", "c.nc": "../far/b.nc", "lost.nc": "nothing", "all": ".."}
    for name, text in links.items():
        (IN / name).symlink_to(text)
    Path("far/again").symlink_to(".")
    lost = {
        "in/all": "it is a link to a folder that holds it",
        "in/far/again": "it is a link to a folder that holds it",
        "in/lost.nc": "it is a link to nothing, which is missing",
    }
    assert failures(shrink) == failures(check) == lost
    kept = {name: os.readlink(OUT / name) for name in names(OUT) if (OUT / name).is_symlink()}
    assert kept == {"latest": "v1", "now.nc": "v1/a.nc", "v1/top": ".."}
    assert set(names(OUT)) - set(kept) == {"c.nc", "far", "far/b.nc", "v1", "v1/a.nc"}

    # A link that has become a folder is not written through.
    (IN / "latest").unlink()
    write(IN / "latest/a.nc", high=7.5)
    assert failures(shrink) == failures(check) == lost
    assert [values(OUT / each / "a.nc").max() for each in ("v1", "latest")] == [30, 7.5]


@pytest.mark.parametrize(
    ("source", "target", "options", "message"),
    [
        ("in", "in", {}, "lies within"),
        ("in", "in/sub/new", {}, "lies within"),
        ("in/sub", "in", {}, "lies within"),
        ("in", "alias/new", {}, "lies within"),
        ("links", "in", {}, "link into the output"),
        ("in/sub/a.nc", "out", {}, "leave out --each"),
        ("links", "in/sub/a.nc", {}, "needs a folder"),
        ("missing", "out", {}, "missing: No such file"),
        ("empty", "out", {}, "holds no netCDF"),
        ("in", "s3://bucket/out", {}, "URL"),
        ("in", "out", {"zarr_format": 2}, "writes netCDF-4"),
        ("in", "out", {"packing": "tiny"}, "tiny"),
        ("in", "out", {"chunks": {"x": 0}}, "1 or more"),
        ("in", "out", {"chunks": {"z": 1}}, "the dimensions are: x, y"),
        ("in", "out", {"bounds": {"t": {"abs_error": -1}}}, "abs_error"),
        ("in", "out", {"bounds": BOUNDS | {"T": {"abs_error": 1}}}, "'T' matches no variable"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(shrink, source, target, options, message):
    original = write(IN / "sub/a.nc").read_bytes()
    Path("alias").symlink_to("in")
    Path("empty").mkdir()
    Path("links/sub").mkdir(parents=True)
    Path("links/sub/a.nc").symlink_to("../../in/sub/a.nc")
    before = names(".")
    with pytest.raises(linquant.Error, match=message):
        shrink(source=source, target=target, force=True, **options)
    assert names(".") == before
    assert (IN / "sub/a.nc").read_bytes() == original


def test_copies_take_the_modes_of_their_inputs(shrink):
    write(IN / "team/a.nc")
    (IN / "team/notes").touch()
    (IN / "own").mkdir()
    OUT.mkdir(0o755)
    modes = {"team/a.nc": 0o440, "team/notes": 0o600, "team": 0o770, "own": 0o700, "": 0o750}
    for name, mode in modes.items():
        (IN / name).chmod(mode)
    shrink()
    assert {name: stat.S_IMODE((OUT / name).stat().st_mode) for name in modes} == modes


def test_a_name_need_match_in_only_one_file(shrink, check):
    write(IN / "a.nc")
    with netCDF4.Dataset(IN / "z.nc", "w") as file:
        quirky_files.add(file, "q", "f4", ["n"], quirky_files.field(0, 1).ravel())
    shrink(BOUNDS | {"q*": {"abs_error": 0.001}}, chunks={"n": 1000})
    assert (bound_of(OUT / "a.nc"), bound_of(OUT / "z.nc", "q")) == (0.01, 0.001)
    with h5py.File(OUT / "z.nc") as file:
        assert file["q"].chunks == (1000,)
    check()


@pytest.mark.parametrize("key", ["t", "/t", "*"])
def test_rel_error_is_one_bound_for_each_name_and_unit(shrink, check, key):
    write(IN / "winter.nc", 256, 264)
    write(IN / "summer.nc", 280, 288)
    write(IN / "celsius.nc", 0, 16, units="degC")
    bounds = {key: {"rel_error": 2**-10}}
    report = shrink(bounds)
    assert [bound_of(OUT / name) for name in names(OUT)] == [2**-6, 2**-5, 2**-5]
    listed = {name: each["abs_error"] for name, each in report["variables"].items()}
    assert listed == {"t (K)": 2**-5, "t (degC)": 2**-6}

    # Only a file that widens the range changes the others' bound.
    write(IN / "spring.nc", 270, 280)
    assert [k for k, v in statuses(shrink(bounds)).items() if v != "kept"] == ["spring.nc"]
    write(IN / "desert.nc", 300, 320)
    assert [k for k, v in statuses(shrink(bounds)).items() if v == "kept"] == ["celsius.nc"]
    assert bound_of(OUT / "winter.nc") == 2**-4
    check()


def test_a_shared_rel_error_still_passes_over_what_is_no_measurement(shrink):
    with netCDF4.Dataset(write(IN / "a.nc"), "a") as file:
        quirky_files.add(file, "class", "f4", ["y", "x"], quirky_files.field(0, 900).round())
        quirky_files.add(file, "lat", "f4", ["y", "x"], quirky_files.field(0, 9), units="degrees_N")
    report = shrink({"*": {"rel_error": 0.01}})
    assert [name for name, each in report["variables"].items() if each["abs_error"]] == ["t"]
    assert "a.nc: patterns pass over class: whole numbers" in report["notes"]


@pytest.mark.parametrize("kind", ["abs_error", "rel_error"])
def test_bad_files_are_listed_and_the_rest_is_written(shrink, kind):
    for name, form in ("cut3.nc", "NETCDF3_CLASSIC"), ("cut4.nc", "NETCDF4"):
        os.truncate(write(IN / name, format=form), 9000)
    (IN / "page.nc").write_text("<html>\n<h1>404 Not Found</h1>\n</html>\n")
    (IN / "empty.grib2").touch()
    (IN / "half.zarr").mkdir()
    bad = {f"in/{name}" for name in names(IN)}
    assert set(failures(shrink, {"t": {kind: 0.01}})) == bad
    write(IN / "good.nc")
    found = failures(shrink, {"t": {kind: 0.01}})
    assert set(found) == bad
    assert found["in/cut3.nc"].startswith("the file is cut short")
    assert found["in/empty.grib2"] == "it is empty"
    assert found["in/page.nc"].startswith("it is an HTML")
    assert names(OUT) == ["good.nc"]


def test_a_rerun_redoes_only_what_changed(shrink, check):
    for name in "abcde":
        write(IN / f"{name}.nc", format="NETCDF3_CLASSIC")
    (IN / "README").write_text("Read me")
    (IN / "link.nc").symlink_to("a.nc")
    assert set(statuses(shrink()).values()) == {"written"}
    inodes = [(OUT / name).lstat().st_ino for name in names(OUT)]
    assert (
        set(statuses(shrink()).values()) == set(statuses(shrink(force=True)).values()) == {"kept"}
    )
    assert [(OUT / name).lstat().st_ino for name in names(OUT)] == inodes

    # Other values, with the same size and time.
    was = (IN / "a.nc").stat()
    write(IN / "a.nc", high=40, format="NETCDF3_CLASSIC")
    os.utime(IN / "a.nc", ns=(was.st_atime_ns, was.st_mtime_ns))
    (OUT / "b.nc").unlink()
    os.truncate(OUT / "c.nc", (OUT / "c.nc").stat().st_size - 1000)
    damaged = bytearray((OUT / "d.nc").read_bytes())
    damaged[-1000] ^= 1
    (OUT / "d.nc").write_bytes(damaged)
    (OUT / "e.nc").touch()
    written = [name for name, status in statuses(shrink()).items() if status == "written"]
    assert written == ["a.nc", "b.nc", "c.nc", "d.nc"]
    check()

    IN.rename("moved")
    assert set(statuses(shrink(source="moved")).values()) == {"kept"}


def test_a_rerun_notices_each_option_and_a_changed_store(shrink):
    xr.load_dataset(write(Path("a.nc"))).to_zarr(IN / "a.zarr", consolidated=False)
    options = {}
    for change in (
        {},
        {"bounds": {"t": {"abs_error": 0.02}}},
        {"packing": "small"},
        {"chunks": {"y": 8}},
        {"keep_extremes": False},
    ):
        options |= change
        assert statuses(shrink(**options)) == {"a.zarr": "written"}
    assert statuses(shrink(**options)) == {"a.zarr": "kept"}
    (xr.load_dataset("a.nc") + 100).to_zarr(IN / "a.zarr", mode="r+", consolidated=False)
    shrink(**options)
    assert values(OUT / "a.nc").min() > 99


def test_only_our_own_copy_of_the_same_input_is_replaced_without_force(shrink, check):
    for name in "edited.nc", "foreign.nc", "single.nc", "another.nc", "linked.nc":
        write(IN / name)
    (IN / "README").write_text("Ours")
    shrink()
    with h5py.File(OUT / "edited.nc", "r+") as file:
        file["t"].attrs.modify("units", np.bytes_("C"))
    write(OUT / "foreign.nc")
    dataset.shrink(IN / "single.nc", OUT / "single.nc", force=True)
    shrink(source=write(Path("2023/another.nc")).parent, force=True)
    (OUT / "README").write_text("Mine")
    (OUT / "linked.nc").unlink()
    (OUT / "linked.nc").symlink_to("../in/linked.nc")
    before = {path: path.read_bytes() for path in [*IN.iterdir(), *OUT.iterdir()]}

    found = failures(shrink)
    assert len(found) == 6
    assert all("--force" in cause for cause in found.values())
    assert {path: path.read_bytes() for path in before} == before
    assert set(statuses(shrink(force=True)).values()) == {"written"}
    assert all(path.read_bytes() == before[path] for path in IN.iterdir())
    check()


def test_check_finds_what_is_missing_stray_or_wrong(shrink, check):
    for name in "gone.nc", "good.nc", "linked.nc", "sub/a.nc", "wrong.nc", "orphan.nc":
        write(IN / name)
    (IN / "README").write_text("Ours")
    shrink()
    for path in OUT / "gone.nc", OUT / "linked.nc", IN / "orphan.nc":
        path.unlink()
    (OUT / "linked.nc").symlink_to("../in/linked.nc")
    shutil.rmtree(OUT / "sub")
    write(IN / "wrong.nc", high=31)
    (OUT / "README").write_text("Mine")
    expected = {
        "in/README": "differs",
        "in/gone.nc": "its copy, out/gone.nc, is missing",
        "in/linked.nc": "is only a link",
        "in/sub": "is missing",
        "in/sub/a.nc": "its folder has no copy",
        "in/wrong.nc": "changed by more than 0.01",
        "out/orphan.nc": "it has no input",
    }
    found = failures(check)
    assert list(found) == list(expected)
    assert all(expected[name] in found[name] for name in found), found


def test_a_second_run_into_one_folder_is_refused(shrink):
    write(IN / "a.nc")
    OUT.mkdir()
    descriptor = os.open(OUT, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    with pytest.raises(linquant.Error, match="another run is writing"):
        shrink()
    os.close(descriptor)
    assert statuses(shrink()) == {"a.nc": "written"}


def test_one_bar_counts_bytes_and_the_time_left(shrink, capsys):
    write(IN / "a.nc")
    shrink(target="quiet")
    assert not any(capsys.readouterr())
    shrink(progress=True)
    frames = [each for each in capsys.readouterr().err.split("\r") if each.strip()]
    assert re.fullmatch(r"writing: 100%.* (\S+)/\1 \[\S+<00:00, .*B/s\] *", frames[-1])


def test_the_shell_goes_on_past_a_file_that_crashes_its_process(tmp_path, monkeypatch):
    for name in "a.nc", "crash.nc", "z.nc":
        write(IN / name)
    # As HDF5 can, on a damaged file: here, once its draft is begun.
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(
        "import os, sys\n"
        "print('Welcome')\n"
        "def hook(event, given):\n"
        "    if event == 'open' and str(given[0]).endswith('/crash.nc'):\n"
        "        os.kill(os.getpid(), 9)\n"
        "sys.addaudithook(hook)\n"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    printed = command("shrink", "--each", IN, OUT, "--threads", "1", status=1)
    assert "error: in/crash.nc: it crashes the process that works on it (Killed)\n" in printed
    assert "files: 2 written, 1 failed" in printed
    assert names(OUT) == ["a.nc", "z.nc"]
    np.testing.assert_array_equal(values(OUT / "z.nc"), values(IN / "z.nc"))
