"""`expand` writes the classic netCDF formats. libnetcdf and ncdump are the judges."""

import subprocess

import netCDF4
import numpy as np
import pytest
import seasons
import xarray as xr

import linquant
from linquant import dataset
from linquant.dataset.model import chunking

KINDS = {"classic": "classic", "64bit-offset": "64-bit offset", "cdf5": "cdf5"}


def ncdump(*arguments):
    return subprocess.check_output(["ncdump", *arguments], text=True, timeout=60)


@pytest.mark.parametrize("form", KINDS)
def test_ncdump_sees_what_it_sees_in_netcdf_4(tmp_path, form, monkeypatch):
    source, old, new = seasons.shrunk(tmp_path, "a.zarr"), tmp_path / "3.nc", tmp_path / "4.nc"
    dataset.expand(source, new)
    monkeypatch.setattr(chunking, "BLOCK_BYTES", 4096)  # Blocks that hold no whole record.
    dataset.expand(source, old, netcdf_format=form)
    assert ncdump("-k", old).strip() == KINDS[form]
    assert sorted(ncdump("-n", "a", old).splitlines()) == sorted(
        ncdump("-n", "a", new).splitlines()
    )
    xr.testing.assert_identical(seasons.loaded(old), seasons.loaded(new))


@pytest.mark.parametrize("recorded", [1, 2])
@pytest.mark.parametrize("records", [0, 3])
def test_records_of_odd_sizes(tmp_path, recorded, records):
    with netCDF4.Dataset(tmp_path / "a.nc", "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("t", None)
        file.createDimension("x", 3)
        file.createVariable("text", "S1", "x", fill_value=b"-")[:] = [b"a", b"b", b"c"]
        for n in range(recorded):
            made = file.createVariable(f"v{n}", "i1", ("t", "x"))
            made[:records] = np.arange(3 * records).reshape(records, 3) + n
        file.note = "é"
    dataset.expand(tmp_path / "a.nc", tmp_path / "b.nc", netcdf_format="classic")
    assert ncdump("-n", "a", tmp_path / "b.nc") == ncdump(tmp_path / "a.nc")


def test_integers_that_it_lacks_keep_their_values(tmp_path):
    given = xr.Dataset({"a": ("x", np.array([1, -(2**31)])), "b": ("x", np.array([0, 200], "u1"))})
    given.attrs["large"] = 2**40
    report = dataset.expand(given, tmp_path / "a.nc", netcdf_format="classic")
    xr.testing.assert_identical(seasons.loaded(tmp_path / "a.nc"), given)
    assert "a becomes int32, with the same values: classic has no int64" in report["notes"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        (xr.Dataset({"v": ("x", [2**31])}), "v, whose int64 values include 2147483648: .* cdf5"),
        (xr.Dataset({"v": ("x", np.array(["a", "bc"], object))}), "v, which holds strings"),
        (xr.Dataset(attrs={"a": ["b", "c"]}), "the attribute a of the dataset"),
        (xr.Dataset({"v": (("x", "y"), np.zeros((2, 0)))}), "the empty dimension y"),
        (xr.DataTree.from_dict({"/g": xr.Dataset({"v": 1.0})}), "the group /g"),
        (
            xr.Dataset(dict.fromkeys("ab", ("x", np.broadcast_to(np.float32(0), 2**29 - 1)))),
            "b, which would start beyond 2 GiB: .* 64bit-offset",
        ),
    ],
)
def test_what_it_cannot_hold_is_refused_by_name(tmp_path, given, said):
    with pytest.raises(linquant.Error, match=f"the format classic cannot hold {said}"):
        dataset.expand(given, tmp_path / "a.nc", netcdf_format="classic")
    assert not [*tmp_path.iterdir()]
