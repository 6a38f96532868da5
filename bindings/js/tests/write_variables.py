"""Writes netCDF and HDF5 files, sound and not, into the working directory."""

from pathlib import Path

import h5py
import netCDF4
import numpy as np

field = 280 + 20 * np.sin(np.arange(3 * 15 * 21) / 9).reshape(3, 15, 21)
field[:, 0, :3] = -9999
field[:, 1, :3] = -8888
packed = np.arange(3 * 15 * 21, dtype="i2").reshape(field.shape)
packed[0, 0, 0] = -32767

for name, kind in [
    ("classic.nc", "NETCDF3_CLASSIC"),
    ("offset.nc", "NETCDF3_64BIT_OFFSET"),
    ("cdf5.nc", "NETCDF3_64BIT_DATA"),
    ("four.nc", "NETCDF4"),
]:
    with netCDF4.Dataset(name, "w", format=kind) as file:
        for dimension, length in [("time", None), ("y", 15), ("x", 21)]:
            file.createDimension(dimension, length)
        file.createVariable("x", "f8", ["x"])[:] = np.arange(21)
        file.createVariable("label", "S1", ["x"])
        axes = ["time", "y", "x"]
        air = file.createVariable("air", "f4", axes, fill_value=-9999, zlib=kind == "NETCDF4")
        air[:] = field
        air.setncatts({"missing_value": np.float32(-8888), "valid_min": 200.0, "units": "°K"})
        # An odd count of shorts, so that each record is padded.
        rain = file.createVariable("räin", "i2", axes, fill_value=-32767)
        rain[:] = packed
        rain.setncatts({"scale_factor": 0.5, "add_offset": 10.0, "valid_range": [9.75, 510.25]})
        file.createVariable("flag", "i1", ["y", "x"], fill_value=-100)[:] = packed[1] % 7 - 3
        cloud = file.createVariable("cloud", "i1", ["y", "x"], fill_value=-1)
        cloud[:] = packed[1].astype("i1")
        cloud.setncatts({"_Unsigned": "true", "valid_range": np.array([0, -6], "i1")})
        if kind == "NETCDF4":
            file.createGroup("deep").createVariable("wind", "f8", ["y", "x"])[:] = field[0, ::-1]

with netCDF4.Dataset("lone.nc", "w", format="NETCDF3_CLASSIC") as file:
    file.createDimension("time", None)
    file.createDimension("x", 21)
    file.createVariable("count", "i2", ["time", "x"])[:] = packed[1]

with h5py.File("plain.h5", "w", userblock_size=512) as file:
    file.create_dataset('a/<img src=x> "it\'s"', data=field.astype(">f8"), compression="gzip")
    file["half"] = field[0].astype("f2")
    file["half"].attrs["_FillValue"] = np.float16(-8888)
    file["long"] = packed[1].astype("i8")
    file["long"].attrs["_FillValue"] = np.int64(-(2**63) + 1)
    file.create_dataset("szip", data=packed[1], compression="szip")
    file["text"] = "words"
    file["dangling"] = h5py.SoftLink("/nowhere")
    file["elsewhere"] = h5py.ExternalLink("absent.h5", "/x")
    file["a/loop"] = file["a"]

with h5py.File("mixed.h5", "w") as file:
    file.create_dataset("huge", (2**20, 2**20), "f4", chunks=(64, 64))
    file.create_dataset("squeezed", data=field, compression="lzf")
    file["small"] = packed[1]

with h5py.File("lzf.h5", "w") as file:
    file.create_dataset("squeezed", data=field, compression="lzf")

with h5py.File("words.h5", "w") as file:
    file["text"] = "words"

with h5py.File("chunk.h5", "w") as file:
    dataset = file.create_dataset("air", data=field, compression="gzip", chunks=field.shape)
    dataset.id.write_direct_chunk((0, 0, 0), b"not deflate")

classic, four = Path("classic.nc").read_bytes(), Path("four.nc").read_bytes()
Path("cut3.nc").write_bytes(classic[:-100])
Path("cut-header.nc").write_bytes(classic[:50])
Path("bad-header.nc").write_bytes(classic[:8] + b"\xff" * 4 + classic[12:])
Path("cut4.nc").write_bytes(four[:-100])
Path("bad4.nc").write_bytes(four[:60] + b"\xff" * 40 + four[100:])
Path("old.hdf").write_bytes(b"\x0e\x03\x13\x01" + bytes(100))
