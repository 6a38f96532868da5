"""What may rewrite a chunk reads the wavelet, and never writes it."""

import json
import pickle

import h5py
import netCDF4
import numpy as np
import pytest
import zarr
from test_wavelet import swell, transformed

import linquant
import linquant.hdf5

VALUES = np.stack([swell(300, 400), swell(300, 400) ** 2]).astype("f4")
SETTINGS = {"abs_error": 0.01, "transform": "wavelet"}


@pytest.fixture(scope="module")
def chunk():
    return linquant.encode(VALUES, **SETTINGS), transformed(VALUES, abs_error=0.01)


@pytest.mark.parametrize("module", ["zarr", "numcodecs", "hdf5"])
def test_the_setting_is_refused(module):
    codec = getattr(linquant, module).Linquant
    with pytest.raises(linquant.Error, match=r"beyond the bound.*shrink") as refusal:
        codec(**SETTINGS)
    assert refusal.value.kind == "invalid-config"
    assert codec(abs_error=0.01, transform=None) == codec(abs_error=0.01)


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("zarr_format", [2, 3])
def test_zarr_reads_it_whatever_the_metadata_names(tmp_path, chunk, zarr_format, is_edited):
    stream, expected = chunk
    options = {
        2: {"compressors": linquant.numcodecs.Linquant(abs_error=0.01)},
        3: {"serializer": linquant.zarr.Linquant(abs_error=0.01), "compressors": None},
    }[zarr_format]
    zarr.create_array(
        tmp_path, data=VALUES, chunks=VALUES.shape, zarr_format=zarr_format, **options
    )
    stored = tmp_path / {2: "0.0.0", 3: "c/0/0/0"}[zarr_format]
    stored.write_bytes(stream)
    path = tmp_path / {2: ".zarray", 3: "zarr.json"}[zarr_format]
    if is_edited:
        path.write_text(path.read_text().replace('"abs_error": 0.01', json.dumps(SETTINGS)[1:-1]))

    opened = zarr.open_array(tmp_path)
    opened.attrs["title"] = "swell"
    assert ("wavelet" in path.read_text()) == is_edited
    for array in opened, pickle.loads(pickle.dumps(opened)):
        for region in np.s_[...], np.s_[1, 290, 7], np.s_[:, 5:200:3, 390:]:
            np.testing.assert_array_equal(array[region], expected[region])
        if is_edited:
            with pytest.raises(linquant.Error, match="shrink"):
                array[0, 0, 0] = 5
            assert stored.read_bytes() == stream


def test_hdf5_and_netcdf_read_it(tmp_path, chunk):
    stream, expected = chunk
    with h5py.File(tmp_path / "t.nc", "w") as file:
        options = linquant.hdf5.Linquant(abs_error=0.01)
        dataset = file.create_dataset("t", VALUES.shape, "f4", chunks=VALUES.shape, **options)
        dataset.id.write_direct_chunk((0, 0, 0), stream)
    for reader in h5py.File, netCDF4.Dataset:
        with reader(tmp_path / "t.nc") as file:
            np.testing.assert_array_equal(file["t"][...], expected)
            assert file["t"][1, 290, 7] == expected[1, 290, 7]
