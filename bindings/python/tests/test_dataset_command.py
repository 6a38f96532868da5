"""The options, reports and errors of `linquant dataset`."""

import json
import os
import resource
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import linquant
from linquant._cli import command

PROGRAM = [sys.executable, "-m", "linquant", "dataset"]


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch, field):
    monkeypatch.chdir(tmp_path)
    dims = ("y", "x")
    fields = {"t": (dims, field, {"units": "K"}), "packed": (dims, field)}
    dataset = xr.Dataset(fields, {"x": np.arange(500.0)}, {"history": "made"})
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -32768}
    dataset.to_netcdf("in.nc", encoding={"packed": packing})


@pytest.fixture
def run(capsys, monkeypatch):
    """Runs a command in this process, which keeps its own signal handlers."""
    monkeypatch.setattr(command, "_STOPS", [])

    def run(line, status=0):
        found = command.main(shlex.split(line))
        printed = capsys.readouterr()
        assert found == status, printed.err
        return json.loads(printed.out) if "--json" in line else printed

    return run


@pytest.mark.parametrize(
    ("line", "phrase"),
    [
        ("squash in.nc", "invalid choice"),
        ("shrink in.nc", "OUT"),
        ("shrink - o.zarr", "not a pipe"),
        ("shrink in.nc o.txt", ".zarr"),
        ("shrink in.nc o.zarr --abs-error 0.1", "NAME=NUMBER"),
        ("shrink in.nc o.zarr --abs-error t=0,1", "'0,1' is not"),
        ("shrink in.nc o.zarr --abs-error t=-1", "not negative"),
        ("shrink in.nc o.zarr --abs-error t=nan", "finite"),
        ("shrink in.nc o.zarr --abs-error t=1 --abs-error t=2", "twice for 't'"),
        ("shrink in.nc o.zarr --abs-error t=1 --rel-error t=0.1", "rel_error"),
        ("shrink in.nc o.zarr --pointwise-error t=1", "below 1"),
        ("shrink in.nc o.zarr --abs-error wind=1", "packed"),
        ("shrink in.nc o.zarr --config absent.json", "absent.json"),
        ("shrink in.nc o.zarr --config in.nc", "JSON"),
        ("shrink in.nc o.zarr --config c.json --abs-error t=1", "not both"),
        ("shrink in.nc o.zarr --packing fast --packing small", "twice"),
        ("shrink in.nc o.zarr --chunks y=0", "1 or more"),
        ("shrink in.nc o.zarr --chunks y=1,y=2", "twice"),
        ("shrink in.nc o.zarr --chunks depth=2", "depth"),
        ("shrink in.nc o.nc --zarr-format 2", "NAME.zarr"),
        ("shrink in.nc in.nc --force", "input"),
        ("expand in.nc o.nc --abs-error t=1", "--abs-error"),
    ],
)
def test_bad_usage_is_named_and_writes_nothing(run, line, phrase):
    printed = run(line, 2)
    assert printed.err.startswith("error: ")
    assert phrase in printed.err
    assert (printed.out, os.listdir()) == ("", ["in.nc"])


@pytest.mark.parametrize("line", ["tune {}", "shrink {} o.nc", "check in.nc {}", "expand {} o.nc"])
@pytest.mark.parametrize("name", ["absent.nc", "text.nc", "cut.nc"])
def test_bad_input_is_named(run, line, name):
    Path("text.nc").write_text("no dataset")
    Path("cut.nc").write_bytes(Path("in.nc").read_bytes()[:3000])
    assert name in run(line.format(name), 1).err
    assert not Path("o.nc").exists()


@pytest.mark.parametrize("output", ["o.zarr", "o.nc"])
def test_shrink_records_and_reports_the_loss(run, output):
    line = f"shrink in.nc {output} --abs-error t=0.5 --pointwise-error packed=0.01"
    printed = run(line)
    assert "note: packed stays lossless: " in printed.err
    assert ["t", "0.5", "K", "781.25", "KiB"] in [r.split()[:5] for r in printed.out.splitlines()]
    assert "--force" in run(line, 2).err
    report = run(line + " --force --json")["variables"]
    assert report["t"]["bytes_after"] < report["t"]["bytes_before"] / 10
    assert (report["t"]["abs_error"], report["packed"]["pointwise_error"]) == (0.5, 0)

    checked = run(f"check in.nc {output} --json")
    assert checked["passed"]
    assert 0.4 < checked["variables"]["t"]["max_error"] <= 0.5
    assert f"{output} is in.nc" in run(f"check in.nc {output}").out
    run(f"expand {output} plain.nc")
    plain = xr.load_dataset("plain.nc")
    assert plain["t"].attrs["linquant_abs_error"] == 0.5
    made, shrunk = plain.attrs["history"].splitlines()
    assert made == "made"
    assert line in shrunk


def test_a_failed_check_names_the_variable(run):
    changed = xr.load_dataset("in.nc")
    changed["t"][3, 4] += 1
    changed.to_netcdf("changed.nc")
    assert not run("check in.nc changed.nc --json", 1)["passed"]
    assert run("check in.nc changed.nc", 1).err.startswith("error: t")


def test_an_earlier_pattern_wins_whatever_its_option(run):
    report = run("shrink in.nc o.zarr --pointwise-error 't*=0.25' --abs-error '*=1' --json")
    assert [report["variables"]["t"][key] for key in ("abs_error", "pointwise_error")] == [0, 0.25]


@pytest.mark.parametrize("text", ["{}", '{{"bounds": {}}}'])
def test_options_reach_the_store(run, text):
    Path("c.json").write_text(text.format('{"t": {"abs_error": 0.5}}'), encoding="utf-16")
    more = "--zarr-format 2 --chunks y=7,x=9000 --packing small --no-keep-extremes"
    run(f"shrink in.nc o.zarr --config c.json {more}")
    array = json.loads(Path("o.zarr/t/.zarray").read_text())
    codec = array["compressor"] or array["filters"][0]
    assert array["chunks"] == [7, 500]
    assert (codec["abs_error"], codec["packing"]) == (0, "small")
    chunk = linquant.info(Path("o.zarr/t/0.0").read_bytes())["config"]
    assert chunk == {"abs_error": 0.5, "packing": "small"}


def test_options_without_effect_draw_notes(run):
    notes = run("shrink in.nc o.zarr --no-keep-extremes").err
    assert "no bound was given" in notes
    assert "--no-keep-extremes has no effect" in notes


@pytest.mark.parametrize("copies", [1, pytest.param(25, marks=pytest.mark.release)])
def test_tune_foretells_what_shrink_writes(run, field, copies):
    xr.Dataset({"t": (("z", "y", "x"), np.stack([field] * copies))}).to_netcdf("t.nc")
    tuned = run("tune t.nc --packing small --json")["variables"]["t"]
    assert tuned["range"] == [field.min(), field.max()]
    assert [row["abs_error"] for row in tuned["rows"]] == [1, 0.1, 0.01, 0.001, 0.0001, 0]
    assert tuned["sampled"] == (copies > 1) == ("lossless ~" in run("tune t.nc").out)
    shrunk = run("shrink t.nc o.zarr --abs-error t=0.01 --packing small --json")["variables"]["t"]
    assert tuned["rows"][2]["bytes"] == pytest.approx(shrunk["bytes_after"], rel=0.1)


def test_names_cannot_drive_the_terminal(run):
    dataset = xr.Dataset({"a\x1b[2Jb": ("x", [1.0, 2.0], {"units": "\x07\n"})})
    dataset.to_zarr("odd.zarr", consolidated=False)
    for line, status in [("tune odd.zarr", 0), ("shrink odd.zarr o.zarr --abs-error z=1", 2)]:
        printed = "".join(run(line, status))
        assert "a\\x1b[2Jb" in printed
        assert not {"\x1b", "\x07"} & set(printed)


def test_a_missing_package_names_the_extra(run_python):
    code = "import sys, linquant.__main__ as m; sys.modules['dask'] = None; sys.exit(m.main())"
    with pytest.raises(AssertionError, match=r"needs dask; install the extra: pip install 'linq"):
        run_python("-c", code, "dataset", "tune", "in.nc")


def test_help_imports_nothing_slow():
    line = [sys.executable, "-X", "importtime", *PROGRAM[1:], "shrink", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, timeout=60, check=True)
    assert "--no-keep-extremes" in done.stdout
    imported = {row.split()[-1] for row in done.stderr.splitlines()}
    assert imported & {"argparse", "numpy", "xarray", "dask", "zarr", "h5py"} == {"argparse"}


@pytest.mark.parametrize("output", ["o.zarr", "o.nc"])
def test_a_refused_write_is_one_error_and_leaves_nothing(output):
    done = subprocess.run(
        [*PROGRAM, "shrink", "in.nc", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, os.listdir()) == (1, ["in.nc"]), done.stderr
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"error: cannot write {output}")


@pytest.mark.parametrize(("stop", "output"), [(signal.SIGINT, "o.nc"), (signal.SIGTERM, "o.zarr")])
def test_a_signal_leaves_no_output_and_a_rerun_no_draft(stop, output):
    with subprocess.Popen(
        [*PROGRAM, "shrink", "in.nc", output, "--chunks", "y=4,x=10"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
    ) as process:
        while not list(Path().glob(".*/*")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(stop)
        _, printed = process.communicate(timeout=120)
    assert (process.returncode, printed, Path(output).exists()) == (-stop, b"", False)
    assert command.main(["shrink", "in.nc", output]) == 0
    assert sorted(os.listdir()) == ["in.nc", output]
