"""A small climate dataset, and ways to watch and to harm its chunks."""

import h5py
import numpy as np
import xarray as xr
from zarr.storage import LocalStore, WrapperStore

from linquant import dataset

BOUNDS = {"tas": {"abs_error": 0.01}, "pr": {"pointwise_error": 0.01}}
CHUNKS = {"time": 30, "lat": 10}


def climate(calendar="standard"):
    """120 days from 2020-01-01, at noon, as they are stored."""
    random = np.random.default_rng(1)
    days, dims = np.arange(120.0), ("time", "lat", "lon")
    clock = {"units": "days since 2020-01-01", "calendar": calendar, "bounds": "time_bnds"}
    described = {"grid_mapping": "crs", "coordinates": "height", "cell_measures": "area: area"}
    shape = (120, 20, 12)
    return xr.Dataset(
        {
            "tas": (dims, random.normal(280, 9, shape).astype("f4"), {"units": "K", **described}),
            "pr": (dims, random.lognormal(size=shape).astype("f4")),
            "count": (dims, random.integers(0, 99, shape).astype("i2")),
            "wind": (("time", "level"), random.normal(size=(120, 3))),
            "time_bnds": (("time", "nv"), np.c_[days, days + 1]),
            "area": (dims[1:], np.ones(shape[1:])),
            "crs": ((), np.int32(0), {"grid_mapping_name": "latitude_longitude"}),
            "height": ((), 2.0),
        },
        {
            "time": ("time", days + 0.5, clock),
            "lat": ("lat", (np.arange(20, 0, -1) / 10).astype("f4"), {"units": "degrees_north"}),
            "lon": ("lon", np.arange(12) * 0.1, {"units": "degrees_east"}),
            "level": ("level", np.array([1000, 850, 500], "i4")),
        },
        {"title": "Four months", "time_coverage_end": "2020-04-29"},
    )


def shrunk(folder, name, calendar="standard", **options):
    source = folder / f"{name}.source.nc"
    climate(calendar).to_netcdf(source, unlimited_dims=["time"])
    dataset.shrink(source, folder / name, BOUNDS, chunks=CHUNKS, **options)
    return folder / name


def loaded(path, **options):
    with xr.open_dataset(path, **options) as opened:
        return opened.load()


def flip(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 0xFF
    path.write_bytes(content)


def flip_chunk(path, name, corner):
    with h5py.File(path) as file:
        chunk = file[name].id.get_chunk_info_by_coord(corner)
    flip(path, chunk.byte_offset + chunk.size // 2)


class Watched(WrapperStore):
    """Notes each key whose content is asked for."""

    @classmethod
    def of(cls, path):
        store = cls(LocalStore(path, read_only=True))
        store.asked = []
        return store

    async def get(self, key, prototype, byte_range=None):
        self.asked.append(key)
        return await self._store.get(key, prototype, byte_range)

    async def getsize(self, key):
        return await self._store.getsize(key)

    def chunks(self):
        return {key for key in self.asked if "c" in key.split("/") or key[-1].isdigit()}
