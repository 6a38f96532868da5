"""xarray with its default encodings, on a Dask cluster."""

import numpy as np
import pytest
import xarray as xr
import zarr

import linquant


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
