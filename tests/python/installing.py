"""Installing into a new virtual environment outside the checkout, and using it as a user would."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np

import linquant.hdf5

ROOT = Path(__file__).parents[2]
PINS = ROOT / "bindings" / "python" / "requirements.txt"
PIP = [sys.executable, "-m", "pip"]

ROUND_TRIP = """
import importlib.metadata, shutil, sys, numpy, linquant.hdf5
assert linquant.__file__.startswith(sys.prefix)
assert not any(map(shutil.which, ["cargo", "rustc", "cc"]))
installed = {package.name for package in importlib.metadata.distributions()}
assert installed == {"linquant", "numpy"}, installed
values = numpy.linspace(0, 1, 1000)
assert 0 < abs(linquant.decode(linquant.encode(values, abs_error=0.01)) - values).max() <= 0.01
"""


def run(*command, cwd=None, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def built(pattern):
    """A file of the release, which `bindings/python/test --release` builds."""
    folder = Path(os.environ["CARGO_TARGET_DIR"], "python", "dist")
    files = list(folder.glob(pattern))
    assert len(files) == 1, f"run bindings/python/build-wheels {folder}"
    return files[0]


class Environment:
    """Nothing else is on its PATH, so it has no Rust and no compiler."""

    def __init__(self, folder):
        run(sys.executable, "-m", "venv", "--without-pip", folder / "environment")
        self.folder, self.bin = folder, folder / "environment" / "bin"
        self.variables = {"PATH": str(self.bin), "HOME": str(folder)}
        self.pip = [*PIP, "--python", self.bin / "python", "install", "--no-compile", "-c", PINS]

    def run(self, *command, **variables):
        return run(*command, cwd=self.folder, env=self.variables | variables)

    def install(self, requirement):
        run(*self.pip, requirement, cwd=self.folder, env=os.environ | {"PATH": str(self.bin)})

    def build(self, requirement):
        """Installs from source, with a copy of the compiled dependencies to save their time."""
        libraries = Path(os.environ["CARGO_TARGET_DIR"], "release")
        with tempfile.TemporaryDirectory() as target:
            copy, ours = Path(target, "release"), shutil.ignore_patterns("*linquant*")
            for folder in (".fingerprint", "build"):
                shutil.copytree(libraries / folder, copy / folder, ignore=ours)
            (copy / "deps").mkdir()
            for library in (libraries / "deps").glob("lib*.*"):
                shutil.copy2(library, copy / "deps")
            variables = os.environ | {"CARGO_TARGET_DIR": target}
            run(*self.pip, requirement, cwd=self.folder, env=variables)

    def build_from_git(self):
        # A repository of the working tree, so that uncommitted changes are tested too.
        repository = self.folder / "repository"
        listed = run(
            "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
        )
        for name in listed.split("\0"):
            if (ROOT / name).is_file() or (ROOT / name).is_symlink():
                (repository / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, repository / name, follow_symlinks=False)
        author = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"]
        for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Snapshot"]):
            run("git", *arguments, cwd=repository)
        self.build(f"git+{repository.as_uri()}#subdirectory=bindings/python")

    def plugins(self):
        folder = self.run("linquant", "hdf5", "path").strip()
        assert Path(folder).is_relative_to(self.bin.parent)
        return folder

    def assert_it_works_alone(self):
        self.run("python", "-c", ROUND_TRIP)
        assert linquant.__version__ in self.run("linquant", "--version")
        with h5py.File(self.folder / "t.h5", "w") as file:
            file.create_dataset("t", data=[1.0, 2.1, 3.0], **linquant.hdf5.Linquant(abs_error=0.5))
        dump = self.run(shutil.which("ncdump"), "t.h5", HDF5_PLUGIN_PATH=self.plugins())
        assert "t = 1, 2, 3 ;" in dump

    def assert_it_shrinks(self, source, name, bound):
        """It shrinks and checks the file, and h5py reads the copy with only the filter's help."""
        self.install("linquant[datasets]")
        self.run("linquant", "dataset", "shrink", source, "out.nc", f"--abs-error={name}={bound}")
        self.run("linquant", "dataset", "check", source, "out.nc")
        script = f"import h5py, numpy; numpy.save('read', h5py.File('out.nc')[{name!r}][:])"
        self.run("python", "-c", script, HDF5_PLUGIN_PATH=self.plugins())
        with h5py.File(source) as file:
            errors = abs(np.load(self.folder / "read.npy").astype("f8") - file[name][:])
        assert 0 < np.nanmax(errors) <= bound
