"""The `linquant` command that the wheel carries."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import linquant

COMMAND = Path(sys.executable).with_name("linquant")


def run(*arguments, **options):
    return subprocess.run([COMMAND, *arguments], capture_output=True, timeout=120, **options)


def test_it_writes_the_bytes_that_python_does(tmp_path, field):
    np.save(tmp_path / "é 1.npy", field)
    done = run("encode", tmp_path / "é 1.npy", "-", "--abs-error", "1e-3")
    assert (done.returncode, done.stdout) == (0, linquant.encode(field, abs_error=1e-3))


def test_its_exit_status_tells_bad_data_from_bad_usage():
    assert run("info", "-", input=b"not a stream").returncode == 1
    assert run("encode").returncode == 2


def test_python_decodes_its_bitmasks_as_bool():
    raw = ["--dtype", "bitmask", "--shape", "2,5", "--abs-error", "0"]
    stream = run("encode", "-", "-", *raw, input=b"\xa1\x40", check=True).stdout
    expected = np.array([[1, 0, 1, 0, 0], [0, 0, 1, 0, 1]], bool)
    np.testing.assert_array_equal(linquant.decode(stream), expected, strict=True)
    out = np.zeros(3, bool)
    assert linquant.decode(stream, np.s_[1, 2:], out).tolist() == [True, False, True]


@pytest.mark.parametrize(
    "start", [[COMMAND], [sys.executable, "-m", "linquant"]], ids=["bin", "-m"]
)
def test_ctrl_c_ends_it_at_once(start):
    raw = ["--dtype", "uint8", "--shape", "1000000000", "--bits", "1"]
    with subprocess.Popen(
        [*start, "encode", "-", "-", *raw],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(bytes(1 << 20))  # More than a pipe holds, so it is now reading.
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == -signal.SIGINT
