"""Runs other people's programs on a shrunk netCDF file, on its original and on its plain copy.

What they make of the shrunk file must be exactly what they make of the plain copy, and within the
bound of what they make of the original.
"""

import json
import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np
import zarr
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import LocalStore
from plain_readers import walk
from virtualizarr.parsers import HDFParser

import linquant.virtualizarr  # noqa: F401
from linquant import dataset
from linquant.hdf5 import PLUGIN_PATH

COPIERS = {
    "ncks": "ncks IN OUT",
    "ncra": "ncra IN OUT",
    "ncrcat": "ncrcat IN IN OUT",
    "ncwa": "ncwa -a AXIS IN OUT",
    "ncwa-all": "ncwa IN OUT",
    "ncap2": "ncap2 -s third=NAME/3 IN OUT",
    "cdo": "cdo copy IN OUT",
}
REGISTRY = ObjectStoreRegistry({"file://": LocalStore()})


class Files(NamedTuple):
    original: Path
    shrunk: Path
    plain: Path


def prepare(original, folder):
    files = Files(original, folder / "shrunk.nc", folder / "plain.nc")
    dataset.shrink(original, files.shrunk, {"*": {"rel_error": 1e-3}})
    dataset.expand(files.shrunk, files.plain)
    return files


def run(*words, plugin=True):
    env = {key: value for key, value in os.environ.items() if key != "HDF5_PLUGIN_PATH"}
    env |= {"GDAL_PAM_ENABLED": "NO"} | ({"HDF5_PLUGIN_PATH": PLUGIN_PATH} if plugin else {})
    return subprocess.run(words, env=env, capture_output=True, errors="replace", timeout=120)


def output(*words, plugin=True):
    done = run(*words, plugin=plugin)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


def values(path, raw=False):
    with netCDF4.Dataset(path) as file, warnings.catch_warnings(action="ignore"):
        file.set_auto_maskandscale(not raw)
        file.set_auto_chartostring(False)
        return {_name(it): it[...] for group in walk(file) for it in group.variables.values()}


def _name(variable):
    return f"{variable.group().path}/{variable.name}".lstrip("/")


class _Lossy(NamedTuple):
    bound: float
    step: float
    axis: str


def _lossy(path):
    with netCDF4.Dataset(path) as file:
        return {
            _name(it): _Lossy(
                it.linquant_abs_error, getattr(it, "scale_factor", 0), it.dimensions[-1]
            )
            for group in walk(file)
            for it in group.variables.values()
            if "linquant_abs_error" in it.ncattrs()
        }


def check_copier(files, tool):
    """Returns whether the tool accepts the original."""
    lossy = _lossy(files.shrunk)
    first = next(iter(lossy))
    made = Files(*(files.shrunk.with_name(f"{tool}-{kind}.nc") for kind in Files._fields))
    line = COPIERS[tool].replace("NAME", first).replace("AXIS", lossy[first].axis)
    commands = [
        [{"IN": source, "OUT": target}.get(word, word) for word in line.split()]
        for source, target in zip(files, made, strict=True)
    ]
    if run(*commands[0]).returncode:
        return False
    for command in commands[1:]:
        output(*command)
    np.testing.assert_equal(values(made.shrunk, raw=True), values(made.plain, raw=True))
    _check_our_commands(made.shrunk)
    before, after = values(made.original), values(made.shrunk)
    assert after.keys() == before.keys()
    assert after.keys() & lossy
    lossy["third"] = lossy[first]
    for name, old in before.items():
        new = after[name]
        np.testing.assert_array_equal(*map(np.ma.getmaskarray, (new, old)), name)
        was, now = (np.ma.compressed(each) for each in (old, new))
        if name in lossy:
            # The tool rounds a mean to the variable's type, or to its step.
            room = lossy[name].bound + abs(lossy[name].step)
            np.testing.assert_allclose(now, was, rtol=2.4e-7, atol=room, err_msg=name)
        else:
            np.testing.assert_array_equal(now, was, name)
    return True


def _check_our_commands(copy):
    assert not dataset.info(copy)["has_manifest"]
    report = dataset.check(copy)
    assert report["passed"]
    assert not report["has_manifest"]
    dataset.expand(copy, plain := copy.with_suffix(".nc4"))
    np.testing.assert_equal(values(plain, raw=True), values(copy, raw=True))


def check_gdalinfo(files):
    """Returns whether it accepts the original."""
    name, lossy = next(iter(_lossy(files.shrunk).items()))
    commands = [
        ("gdalinfo", "-json", "-stats", "-checksum", f'NETCDF:"{path}":{name}') for path in files
    ]
    if (first := run(*commands[0])).returncode:
        return False
    texts = first.stdout, *(output(*each) for each in commands[1:])
    before, after, plain = (json.loads(text)["bands"] for text in texts)
    assert [band["checksum"] for band in after] == [band["checksum"] for band in plain]
    assert before
    for key in "STATISTICS_MINIMUM", "STATISTICS_MEAN", "STATISTICS_MAXIMUM":
        # A band with no valid cell has none.
        was, now, exact = (
            np.array([band["metadata"][""].get(key, "nan") for band in bands], float)
            for bands in (before, after, plain)
        )
        assert not np.isnan(now).all()
        np.testing.assert_allclose(now, exact, rtol=1e-12)
        np.testing.assert_allclose(now, was, rtol=1e-12, atol=lossy.bound / abs(lossy.step or 1))
    return True


def check_virtual(files):
    """Returns whether VirtualiZarr accepts the plain copy: it takes no netCDF-3 as HDF5."""
    try:
        HDFParser()(files.plain.as_uri(), REGISTRY)
    except (AttributeError, TypeError, ValueError, AssertionError):
        return False
    root = zarr.open_group(HDFParser()(files.shrunk.as_uri(), REGISTRY), mode="r")
    plain = values(files.plain, raw=True)
    assert plain.keys() >= _lossy(files.shrunk).keys() != set()
    for name, expected in plain.items():
        np.testing.assert_array_equal(root[name][...], expected, name)
    return True


def check_listing(shrunk):
    """With no plugin."""
    assert "linquant hdf5 path" in output("ncdump", "-c", shrunk, plugin=False)
    # Its values must need the plugin, or this would prove nothing.
    assert run("ncdump", "-v", next(iter(_lossy(shrunk))), shrunk, plugin=False).returncode
    assert output("cdo", "sinfon", shrunk, plugin=False) == output("cdo", "sinfon", shrunk)


def check_opening(pairs):
    """With no plugin, xarray finds each shrunk file's coordinates to be the original's."""
    script = """if True:
        import sys, xarray
        for original, shrunk in zip(sys.argv[1::2], sys.argv[2::2]):
            try:
                options, old = {}, xarray.open_dataset(original)
            except ValueError:  # Its times are in months, say.
                options = {"decode_times": False}
                old = xarray.open_dataset(original, **options)
            new = xarray.open_dataset(shrunk, **options)
            xarray.testing.assert_equal(old.coords.to_dataset(), new.coords.to_dataset())
            assert old.data_vars.keys() == new.data_vars.keys()
        assert "linquant" not in sys.modules
    """
    output(sys.executable, "-c", script, *(path for pair in pairs for path in pair), plugin=False)
