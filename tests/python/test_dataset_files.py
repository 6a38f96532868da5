"""`linquant dataset` on files with real files' quirks, judged by other people's readers."""

import contextlib
import functools
import os
import pickle
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import h5py
import netCDF4
import numpy as np
import pytest
import quirky_files
import zarr
from dataset_command import dataset
from plain_readers import RAW, walk, with_netcdf4, with_xarray, xarray_groups

from linquant.hdf5 import PLUGIN_PATH

FORMATS = {"3.zarr": ["--zarr-format", "3"], "2.zarr": ["--zarr-format", "2"], "4.nc": []}
RECORD = ABSOLUTE, POINTWISE = "linquant_abs_error", "linquant_pointwise_error"
READ_WITHOUT_LINQUANT = """
import pathlib, pickle, sys
sys.modules["linquant"] = None
from plain_readers import with_xarray
seen = {}
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        seen[path] = {name: variable.values for name, variable in with_xarray(path).items()}
    except Exception as error:
        seen[path] = repr(error)
pickle.dump(seen, sys.stdout.buffer)
"""
each_kind = pytest.mark.parametrize("kind", quirky_files.KINDS)
each_format = pytest.mark.parametrize("form", FORMATS)


class Files:
    """Makes each file once, for tests that only read it."""

    def __init__(self, folder):
        self.folder = folder
        self.lossy = {
            kind: quirky_files.write(kind, self.source(kind)) for kind in quirky_files.KINDS
        }

    def source(self, kind):
        return self.folder / f"{kind}.nc"

    def shrunk(self, kind, form, bound="1e-3"):
        path = self.folder / f"{kind}-{bound}-{form}"
        if not path.exists():
            bounds = ["--rel-error", f"*={bound}"] if bound else []
            dataset("shrink", self.source(kind), path, *bounds, *FORMATS[form])
        return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("datasets"))


def assert_within(before, after, bound, name):
    before, after = np.ma.asarray(before), np.ma.asarray(after)
    np.testing.assert_array_equal(np.ma.getmaskarray(after), np.ma.getmaskarray(before), name)
    before, after = before.compressed(), after.compressed()
    if bound:
        np.testing.assert_allclose(after.astype("f8"), before.astype("f8"), 0, bound, err_msg=name)
    else:
        np.testing.assert_array_equal(after, before, name)


def assert_attributes_kept(before, after, typed, name):
    assert after.keys() - {*RECORD, "history"} == before.keys() - {"history"}, name
    assert before.get("history", "") in after.get("history", "")
    for key in before.keys() - {"history"}:
        old = np.asarray(before[key])
        # JSON has one type of number.
        new = np.asarray(after[key], None if typed or old.dtype.kind == "U" else old.dtype)
        np.testing.assert_array_equal(new, old, f"{name}:{key}", strict=True)


def stored_size(path, name):
    if path.suffix == ".nc":
        with h5py.File(path) as file:
            return file[name].id.get_storage_size()
    return sum(file.stat().st_size for file in (path / name).rglob("[0-9]*") if file.is_file())


@each_kind
@each_format
def test_a_shrunk_file_passes_check(files, kind, form):
    dataset("check", files.source(kind), files.shrunk(kind, form))


@each_kind
@each_format
def test_all_but_the_values_is_kept(files, kind, form):
    paths = files.source(kind), files.shrunk(kind, form)
    before, after = (xarray_groups(path, **RAW) for path in paths)
    typed = form == "4.nc"
    assert after.keys() == before.keys()
    assert "linquant" in after["/"].attrs["history"]
    assert bool(after["/"].attrs.pop("linquant_install", None)) == typed
    for where, group in before.items():
        assert_attributes_kept(group.attrs, after[where].attrs, typed, where)
        assert after[where].variables.keys() == group.variables.keys()
        for name, old in group.variables.items():
            new = after[where].variables[name]
            assert (new.dims, new.shape) == (old.dims, old.shape), name
            assert new.dtype == old.dtype or {new.dtype.kind, old.dtype.kind} <= set("OUT"), name
            assert_attributes_kept(old.attrs, new.attrs, typed, name)
    if not typed:
        assert zarr.open_group(paths[1], mode="r").metadata.zarr_format == int(form[0])


@each_kind
@each_format
def test_data_is_within_its_record_and_the_rest_is_exact(files, kind, form):
    source, shrunk = files.source(kind), files.shrunk(kind, form)
    before, after, masked = with_xarray(source), with_xarray(shrunk), with_netcdf4(source)
    bounds = {name: variable.attrs.get(ABSOLUTE, 0) for name, variable in after.items()}
    assert {name for name in bounds if bounds[name]} == set(files.lossy[kind])
    for name, variable in before.items():
        old, new = variable.values, after[name].values
        if old.dtype.kind == "f" and new.dtype != old.dtype:
            # JSON widens a float32 scale, so the original is unpacked with the wide one too.
            raw = with_xarray(source, **RAW)[name]
            wide = raw.values * float(raw.attrs["scale_factor"]) + float(raw.attrs["add_offset"])
            old = np.where(np.isnan(old), np.nan, wide)
        assert_within(old, new, bounds[name], name)
    for name in files.lossy[kind]:
        values = np.ma.masked_invalid(masked[name]).compressed().astype("f8")
        assert 0.4e-3 * np.ptp(values) < bounds[name] <= 1e-3 * np.ptp(values), name
        assert stored_size(shrunk, name) < stored_size(files.shrunk(kind, form, None), name), name
        # By default the extremes are kept, so a fraction stays one.
        assert np.nanmin(after[name]) == pytest.approx(np.nanmin(before[name]), 1e-6), name
        assert np.nanmax(after[name]) == pytest.approx(np.nanmax(before[name]), 1e-6), name


@each_kind
def test_netcdf4_and_ncdump_read_the_netcdf(files, kind):
    source, shrunk = files.source(kind), files.shrunk(kind, "4.nc")
    after, records = with_netcdf4(shrunk), with_xarray(shrunk)
    for name, old in with_netcdf4(source).items():
        assert_within(old, after[name], records[name].attrs.get(ABSOLUTE, 0), name)

    def dimensions(path):
        with netCDF4.Dataset(path) as file:
            return {
                (group.path, name, len(dimension), dimension.isunlimited())
                for group in walk(file)
                for name, dimension in group.dimensions.items()
            }

    def ncdump(*arguments):
        env = {**os.environ, "HDF5_PLUGIN_PATH": PLUGIN_PATH}
        return subprocess.check_output(["ncdump", *arguments], env=env, timeout=60)

    assert dimensions(shrunk) == dimensions(source)
    # Every declaration and number keeps its type. Text is laid out anew, and is compared above.
    old, new = (set(ncdump("-h", path).splitlines()[1:]) for path in (source, shrunk))
    assert not [line for line in old - new if b'"' not in line]
    name = files.lossy[kind][0]
    listed = ncdump("-v", name, "-p", "9,17", shrunk).decode().partition(f"\n {name} =")[2]
    words = np.array([word.strip() for word in listed.partition(";")[0].split(",")])
    raw = with_xarray(shrunk, **RAW)[name].values.ravel()
    np.testing.assert_array_equal(words[words != "_"].astype(raw.dtype), raw[words != "_"])
    assert np.ma.getmaskarray(after[name]).ravel()[words == "_"].all()


@pytest.mark.release
def test_expanded_files_open_without_linquant(files, tmp_path):
    forms, expanded = list(FORMATS), {}
    for number, kind in enumerate(quirky_files.KINDS):
        # Between them, the kinds go from every format to every format.
        for turn, form in enumerate(forms):
            target = forms[(number + turn) % len(forms)]
            path = tmp_path / f"{kind}-{target}"
            expanded[path] = files.shrunk(kind, form)
            dataset("expand", expanded[path], path, *FORMATS[target])
            dataset("check", files.source(kind), path)
    controls = [files.shrunk("model", form) for form in forms]
    seen = pickle.loads(
        subprocess.check_output(
            [sys.executable, "-c", READ_WITHOUT_LINQUANT, *expanded, *controls],
            cwd=Path(__file__).parent,
            env={**os.environ, "HDF5_PLUGIN_PATH": str(tmp_path)},
            timeout=300,
        )
    )
    assert all(isinstance(seen[path], str) for path in controls)
    for path, shrunk in expanded.items():
        assert isinstance(seen[path], dict), seen[path]
        before, after = (with_xarray(one, **RAW) for one in (shrunk, path))
        for name, variable in with_xarray(path).items():
            assert_within(variable.values, seen[path][name], 0, f"{path.name}: {name}")
            assert_within(before[name].values, after[name].values, 0, f"{path.name}: {name}")
            assert after[name].attrs.get(ABSOLUTE) == before[name].attrs.get(ABSOLUTE)


def set_cell(cell, value, group):
    group["depth"][cell] = value(group["depth"][cell])


def lose_attribute(group):
    if isinstance(group, zarr.Group):
        del group["lat"].attrs["units"]
    else:
        group["lat"].delncattr("units")


def lose_variable(group):
    if isinstance(group, zarr.Group):
        del group["reftime"]
    else:
        group.renameVariable("reftime", "other")


@each_format
@pytest.mark.parametrize(
    ("damage", "name"),
    [
        # The bound is just under 5.
        (functools.partial(set_cell, (20, 3), lambda value: value + 10.1), "depth"),
        # This is within the bound of the fill.
        (functools.partial(set_cell, (0, 0), lambda _: -998.5), "depth"),
        (lose_attribute, "lat"),
        (lose_variable, "reftime"),
    ],
    ids=["value", "missing cell", "attribute", "variable"],
)
def test_check_fails_on_one_fault(files, tmp_path, form, damage, name):
    path = tmp_path / form
    dataset("expand", files.shrunk("storm", form), path, *FORMATS[form])
    dataset("check", files.source("storm"), path)
    if path.suffix == ".nc":
        with netCDF4.Dataset(path, "a") as file:
            damage(file)
    else:
        damage(zarr.open_group(path, mode="r+", use_consolidated=False))
        with pytest.warns() if form == "3.zarr" else contextlib.nullcontext():
            zarr.consolidate_metadata(path)
    assert name in dataset("check", files.source("storm"), path, status=1)


@each_format
def test_a_second_loss_adds_to_the_first(files, tmp_path, form):
    source, first, second = files.source("model"), tmp_path / form, tmp_path / f"second{form}"
    for paths, absolute, pointwise in ((source, first), 0.3, 0.002), ((first, second), 0.1, 0.001):
        bounds = "--abs-error", f"T={absolute}", "--pointwise-error", f"T={pointwise}"
        dataset("shrink", *paths, *bounds, *FORMATS[form])
    original, once, twice = (with_xarray(path)["T"] for path in (source, first, second))
    (e1, p1), (e, p) = ([Fraction(one.attrs[key]) for key in RECORD] for one in (once, twice))
    e2, p2 = Fraction(0.1), Fraction(0.001)
    assert (e1, p1) == (0.3, 0.002)
    assert 0 <= e - (e1 + e2 + p2 * e1) < 1e-12
    assert 0 <= p - (p1 + p2 + p1 * p2) < 1e-12
    assert (abs(twice - original.astype("f8")) <= float(e) + float(p) * abs(original)).all()
    dataset("check", source, second)
    dataset("check", first, second)

    # An error that the whole record allows, but not the part that was added.
    moved = tmp_path / "moved.nc"
    dataset("expand", second, moved)
    cell = np.unravel_index(abs(once - original).values.argmin(), original.shape)
    with netCDF4.Dataset(moved, "a") as file:
        file["T"][cell] = once.values[cell] + 0.35
    dataset("check", source, moved)
    dataset("check", first, moved, status=1)


def test_an_output_replaces_another_only_by_force_and_never_the_input(files, tmp_path):
    source, other = tmp_path / "in.nc", tmp_path / "out.nc"
    shutil.copy(files.source("storm"), source)
    other.write_bytes(b"precious")
    (tmp_path / "link.nc").symlink_to(source)
    assert "--force" in dataset("shrink", source, other, status=2)
    assert other.read_bytes() == b"precious"
    for same in source, tmp_path / "link.nc":
        dataset("shrink", source, same, "--force", status=2)
    assert source.read_bytes() == files.source("storm").read_bytes()
    dataset("shrink", source, other, "--force")
    dataset("check", source, other)
