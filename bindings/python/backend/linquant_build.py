"""The build backend: maturin's, after building liblinquant for the wheel to carry.

A program such as `ncdump` cannot load the extension, which needs Python's symbols, so the HDF5
filter is a second library. maturin builds only one.
"""

import argparse
import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist as build_sdist
from maturin import prepare_metadata_for_build_editable as prepare_metadata_for_build_editable
from maturin import prepare_metadata_for_build_wheel as prepare_metadata_for_build_wheel

PACKAGE = Path(__file__).resolve().parents[1]
PLUGINS = PACKAGE / "python" / "linquant" / "hdf5" / "plugins"

os.environ.update(MATURIN_NO_MISSING_BUILD_BACKEND_WARNING="1", MATURIN_NO_INSTALL_RUST="1")

Settings = Mapping[str, Any] | None


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    _add_filter(config_settings)
    return maturin.build_wheel(wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    _add_filter(config_settings)
    return maturin.build_editable(wheel_directory, config_settings, metadata_directory)


def _add_filter(settings: Settings) -> None:
    """Builds liblinquant into the package. With maturin's options, the two share one wasmtime."""
    shared = argparse.ArgumentParser(allow_abbrev=False)
    for option in ("--features", "--profile", "--target", "--target-dir"):
        shared.add_argument(option, dest=option, default=argparse.SUPPRESS)
    given, _ = shared.parse_known_args(maturin.get_maturin_pep517_args(settings))
    options = {"--profile": "release", **vars(given)}
    command = ["cargo", "build", "--locked", "--message-format=json-render-diagnostics"]
    command += ["--package=linquant-c", "--package=linquant-wheel-features"]
    command += map("=".join, options.items())
    messages = map(json.loads, subprocess.check_output(command, cwd=PACKAGE).splitlines())
    [library] = (
        file
        for message in messages
        if message["reason"] == "compiler-artifact" and "cdylib" in message["target"]["kind"]
        for file in map(Path, message["filenames"])
        if file.stem.removeprefix("lib") == "linquant" and file.suffix in (".so", ".dylib", ".dll")
    )
    # Removed, not overwritten: a process may have an editable install's copy loaded.
    shutil.rmtree(PLUGINS, ignore_errors=True)
    PLUGINS.mkdir(parents=True)
    shutil.copy(library, PLUGINS)
