"""Writes Zarr stores into this folder, each beside the bytes that Python reads back from it."""

from pathlib import Path

import numpy as np
import zarr
from zarr.codecs import TransposeCodec
from zarr.codecs.numcodecs import BitRound, Delta
from zarr.metadata.migrate_v3 import migrate_v2_to_v3

import linquant.numcodecs
import linquant.zarr

z, y, x = np.ogrid[:5, :70, :90]
smooth = (280 + z + 9 * np.sin(x / 9) * np.cos(y / 13)).astype("float32")
holed = np.where((x - 40) ** 2 + (y - 30) ** 2 < 600, np.float32("nan"), smooth)
counts = (smooth * 100).astype("int64") + 2**60


def write(name, values, fill_value, **options):
    array = zarr.create_array(
        f"{name}.zarr",
        shape=values.shape,
        dtype=values.dtype,
        chunks=(2, 16, 32),
        fill_value=fill_value,
        **options,
    )
    array[:] = values
    values.tofile(f"{name}.input")
    array[:].tofile(f"{name}.expected")


bound = linquant.zarr.Linquant(abs_error=0.01)
write("sharded", holed, np.nan, serializer=bound, shards=(4, 32, 64))
write("transposed", holed, np.nan, serializer=bound, filters=[TransposeCodec(order=(2, 0, 1))])
write("filled", smooth, -9999, serializer=linquant.zarr.Linquant(bits=9), compressors=None)
write("int64", counts, 0, serializer=linquant.zarr.Linquant(abs_error=2), compressors=None)
write("bool", smooth > 283, False, serializer=bound, compressors=None)
write("float16", holed.astype("float16"), np.nan, serializer=bound)

limited = {"valid_range": (275.3, 290), "keep_extremes": True, "tile_shape": (2, 4, 8)}
pointwise = linquant.zarr.Linquant(pointwise_error=0.001, **limited)
write("pointwise", holed, -9999, serializer=pointwise, compressors=None)
turned = [TransposeCodec(order=(2, 0, 1))]
write("pointwise-transposed", holed, np.nan, serializer=pointwise, filters=turned, compressors=None)
v2_limited = linquant.numcodecs.Linquant(abs_error=0.1, **limited)
write("v2-limited", holed, np.nan, zarr_format=2, compressors=v2_limited)
long_limit = linquant.zarr.Linquant(abs_error=50, valid_range=(2**60 + 28_001, None))
write("long-limit", counts, 0, serializer=long_limit, compressors=None)

fitted = {"abs_error": 0.01, "packing": "smallest"}
write("smallest", holed, np.nan, serializer=linquant.zarr.Linquant(**fitted), compressors=None)
write("v2-smallest", holed, 0, zarr_format=2, compressors=linquant.numcodecs.Linquant(**fitted))

exact = linquant.zarr.Linquant(abs_error=0)
write("bit-round", smooth, 0, serializer=exact, filters=[BitRound(keepbits=12)])
write("delta", counts, 0, serializer=exact, filters=[Delta(dtype="<i8")], compressors=None)
# 1.0.0 stored a chunk as flat as this filter leaves it.
chunk = Path("delta.zarr/c/0/0/0")
chunk.write_bytes(linquant.encode(linquant.decode(chunk.read_bytes()).ravel(), abs_error=0))

v2 = linquant.numcodecs.Linquant(abs_error=0.01)
write("v2-filter", holed, np.nan, zarr_format=2, filters=[v2])
write("v2-compressor", holed, np.nan, zarr_format=2, compressors=v2)
write("migrated", holed, np.nan, zarr_format=2, compressors=v2)
migrate_v2_to_v3(input_store="migrated.zarr")
Path("migrated.zarr/.zarray").unlink()
reference = linquant.numcodecs.LinearQuantize(dtype="f32", bits=12)
write("v2-linear-quantize", smooth, 0, zarr_format=2, filters=[reference], compressors=None)
