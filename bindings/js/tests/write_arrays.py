"""Writes array files into this folder, as users save them."""

import gzip
import json
from pathlib import Path

import numpy as np

z, y, x = np.ogrid[:3, :40, :50]
field = 60 + 5 * z + 30 * np.sin(x / 9) * np.cos(y / 13)

# Each file in same/CODE holds the array of clean.npy beside it.
for code in "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split():  # noqa: SIM905
    folder = Path("same", code)
    folder.mkdir(parents=True)
    values = {"b": field > 60, "c": field - 2j * field}.get(code[0], field).astype(code)
    np.save(folder / "clean", values)
    np.save(folder / "fortran", np.asfortranarray(values))
    np.save(folder / "big-endian", values.astype(f">{code}"))
    np.save(folder / "both", np.asfortranarray(values.astype(f">{code}")))
    for version in 2, 3:
        with open(folder / f"version-{version}.npy", "wb") as file:
            np.lib.format.write_array(file, values, version=(version, 0))

letters = [order + letter for letter in "?bhiqBHIQefdFD" for order in ("", "<", ">")]
names = "byte ubyte short ushort intc uintc longlong half single double float cdouble complex"
spellings = {}
for descr in letters + names.split():
    values = np.array([1, 0], descr)
    little = values.astype(values.dtype.newbyteorder("<"))
    as_hex = {"stored": values.tobytes().hex(), "little": little.tobytes().hex()}
    spellings[descr] = {"dtype": values.dtype.name, "bytes": as_hex}
Path("spellings.json").write_text(json.dumps(spellings))

holed = field.astype("float32")
holed[:, :5] = np.nan
holed[:, -5:] = -9999
np.save("field", holed)
np.save("scalar", np.float64(7.5))
np.save("series", np.sin(np.arange(1001) / 50))
np.save("long", np.tile(holed[0, 5:-5], (2, 3500, 1)))
np.save("all-nan", np.full((4, 4), np.nan))
np.save("huge-range", np.array([[-1.7e308, 0], [5, 1.7e308]]))
np.save("zeros", np.float32([0, -0.0, -0.0, 5]))
np.save("netcdf-fill", np.float32([0, 1.5, 10, 9.969209968386869e36]))
np.save("past-doubles", np.int64([2**53 + 4, 0]))
np.save("large-integers", 2**62 + np.arange(12).reshape(3, 4))

np.save("no-values", np.zeros((3, 0)))
np.save("objects", np.array([{}]))
np.save("records", np.zeros(2, "i4,f4"))
np.save("dates", np.zeros(2, "M8[s]"))
np.save("text", np.array(["a"]))
np.savez("archive", field)
np.savetxt("table.csv", field[0], delimiter=",")
clean = Path("field.npy").read_bytes()
Path("field.npy.gz").write_bytes(gzip.compress(clean))
Path("empty.npy").write_bytes(b"")
Path("cut.npy").write_bytes(clean[:-1])
Path("twice.npy").write_bytes(clean * 2)
Path("crlf.npy").write_bytes(clean.replace(b"\n", b"\r\n"))
Path("utf8.npy").write_bytes(clean.decode("latin1").encode("utf-8-sig"))
