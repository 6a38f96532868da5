"""What `bindings/python/build-wheels` makes."""

import os
import platform
import re
from pathlib import Path

import pytest
from installing import PINS, PIP, ROOT, Environment, built, run

GOLDEN = """
import hashlib, json, pathlib, platform, sys, h5py, ml_dtypes, numpy, linquant.hdf5
assert platform.machine() == "aarch64"
def assert_holds(values, entry):
    assert hashlib.sha256(values.tobytes()).hexdigest() == entry["sha256"], entry
frozen = pathlib.Path(sys.argv[1])
for manifest in frozen.glob("v*/manifest.json"):
    for entry in json.loads(manifest.read_text()):
        stream = (manifest.parent / entry["file"]).read_bytes()
        values = linquant.decode(stream)
        assert_holds(numpy.packbits(values) if entry["dtype"] == "bitmask" else values, entry)
        print(entry["file"])
with h5py.File(frozen / "hdf5/filtered.h5") as file:
    for name, entry in json.loads((frozen / "hdf5/manifest.json").read_text()).items():
        assert_holds(file[name][...], entry)
"""


@pytest.fixture
def tools():
    return Path(os.environ["CARGO_TARGET_DIR"], "python")


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_a_wheel_is_small_and_suits_old_systems(tools, machine):
    wheel = built(f"*-cp311-abi3-manylinux*_{machine}.whl")
    assert wheel.stat().st_size < 15e6
    shown = " ".join(run(tools / "wheel-tools/bin/auditwheel", "show", wheel).split())
    [minor] = re.findall(rf'following platform tag: "manylinux_2_(\d+)_{machine}"', shown)
    assert int(minor) <= 17


def test_this_machines_wheel_works_alone(tmp_path):
    environment = Environment(tmp_path)
    environment.install(built(f"*_{platform.machine()}.whl"))
    environment.assert_it_works_alone()
    environment.run("linquant", "verify")


def test_the_sdist_builds(tmp_path):
    environment = Environment(tmp_path)
    environment.build(built("*.tar.gz"))
    environment.assert_it_works_alone()


def test_the_aarch64_wheel_reproduces_every_golden_stream(tools, tmp_path):
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", "_2_27", "_2_28")]
    options = ["--target", tmp_path, "--python-version=3.11", "--only-binary=:all:", "--no-compile"]
    run(
        *PIP,
        "install",
        *platforms,
        *options,
        "-c",
        PINS,
        f"{built('*_aarch64.whl')}[bfloat16,hdf5]",
    )
    system, cache = tools / "aarch64/aarch64-conda-linux-gnu/sysroot", tmp_path / "cache"
    python = ["qemu-aarch64", "-L", system, "-E", f"LINQUANT_CACHE_DIR={cache}"]
    python.append(tools / "aarch64/bin/python3.11")
    print(run(*python, "-m", "linquant", "verify", cwd=tmp_path))
    frozen = ROOT / "tests" / "frozen"
    decoded = run(*python, "-c", GOLDEN, frozen, cwd=tmp_path).split()
    assert len(decoded) == len(list(frozen.glob("v*/*.lq")))
    assert not cache.exists(), "it compiled the component"
