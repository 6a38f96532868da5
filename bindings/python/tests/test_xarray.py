"""xarray with its default encodings, on a Dask cluster, and the NetCDF example."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr
import zarr

import linquant

EXAMPLE = Path(__file__).parents[1] / "examples" / "netcdf_to_zarr.py"


@pytest.fixture
def holed(field):
    field[100:180, 200:330] = np.nan
    return xr.DataArray(field, dims=("y", "x"))


def assert_within(decoded, original, bound):
    np.testing.assert_allclose(decoded.astype("f8"), original.astype("f8"), rtol=0, atol=bound)


@pytest.mark.parametrize("zarr_format", [2, 3])
@pytest.mark.parametrize("fill", [None, -9999.0])
def test_missing_cells_stay_missing_and_cost_no_precision(
    tmp_path, cluster, holed, zarr_format, fill
):
    encoding = {} if fill is None else {"_FillValue": fill}
    if zarr_format == 3:
        encoding["serializer"] = linquant.zarr.Linquant(bits=12, fill_value=fill)
    else:
        encoding["compressors"] = [linquant.numcodecs.Linquant(bits=12, fill_value=fill)]
    dataset = holed.chunk({"y": 150, "x": 150}).to_dataset(name="t")
    options = {"zarr_format": zarr_format, "consolidated": False, "compute": False}
    dataset.to_zarr(tmp_path, encoding={"t": encoding}, **options).compute(scheduler=cluster)
    reopened = xr.open_zarr(tmp_path, consolidated=False)
    assert_within(reopened["t"].compute(scheduler=cluster), holed, 0.006)


def test_appending_and_copying_keep_the_codec_and_the_values(tmp_path, holed):
    dataset = holed.to_dataset(name="t")
    encoding = {"t": {"serializer": linquant.zarr.Linquant(abs_error=0.01), "chunks": (64, 500)}}
    dataset.isel(y=slice(250)).to_zarr(tmp_path / "a", encoding=encoding, consolidated=False)
    dataset.isel(y=slice(250, None)).to_zarr(tmp_path / "a", append_dim="y", consolidated=False)
    first = xr.open_zarr(tmp_path / "a", consolidated=False)
    first.to_zarr(tmp_path / "b", consolidated=False)
    assert zarr.open_array(tmp_path / "b/t").serializer == encoding["t"]["serializer"]
    xr.testing.assert_identical(xr.open_zarr(tmp_path / "b", consolidated=False), first)
    assert_within(first["t"], holed, 0.01)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_the_example_keeps_each_bound_in_the_variables_units(
    tmp_path, run_python, cluster, holed, zarr_format
):
    packed = holed.copy().assign_attrs(valid_range=np.int16([-3000, 3000]), units="K")
    packed[0, 0] = 255  # The packed fill, as a real value.
    names = {"sentinel": holed, "packed": packed, "counts": holed.round(), "exact": holed}
    dataset = xr.Dataset({**names, "zero": holed - 279.9999}, {"x": np.linspace(0, 1, 500)})
    encoding = {
        "sentinel": {"_FillValue": 290.0},
        "packed": {"dtype": "i2", "scale_factor": 1 / 64, "add_offset": 250.0, "_FillValue": 255},
        "counts": {"dtype": "i2", "_FillValue": -1},
        "zero": {"_FillValue": 0.0},
    }
    dataset.to_netcdf(tmp_path / "météo 1.nc", encoding=encoding)
    bounds = {"sentinel": 0.5, "packed": 0.1, "counts": 2, "zero": 0.5}
    scheduler = ["--scheduler", cluster.scheduler.address] if zarr_format == 2 else []
    named = [f"{name}={bound}" for name, bound in bounds.items()]
    run_python(EXAMPLE, "météo 1.nc", "out.zarr", *named, "--zarr-format", zarr_format, *scheduler)

    source = xr.load_dataset(tmp_path / "météo 1.nc")
    result = xr.open_zarr(tmp_path / "out.zarr", consolidated=False)
    xr.testing.assert_identical(result["exact"], source["exact"])
    for name, bound in bounds.items():
        assert_within(result[name], source[name], bound)
        assert np.abs(result[name] - source[name]).max() > bound / 2
    assert result["packed"].attrs == {"units": "K"}
    assert "scale_factor" not in result["packed"].encoding
    assert result["sentinel"].encoding["_FillValue"] == 290
