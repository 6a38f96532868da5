"""The package's calls on whole arrays."""

from __future__ import annotations

import json
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _sandbox
from ._array import decoding as _decoding
from ._array import elements as _elements
from ._array import masks as _masks
from ._array import region as _region
from ._settings import config as _config
from ._settings import resolving as _resolving

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Buffer


def encode(
    array: ArrayLike | Buffer,
    *,
    abs_error: _config.Bound | None = None,
    rel_error: _config.Bound | None = None,
    pointwise_error: _config.Bound | None = None,
    bits: _config.Bits | None = None,
    packing: _config.Packing | None = None,
    transform: _config.Transform | None = None,
    fill_value: _config.FillValue | None = None,
    valid_range: _config.ValidRange | None = None,
    keep_extremes: _config.Flag = False,
    tile_shape: _config.TileShape | None = None,
    threads: int | None = None,
) -> bytes:
    """Encodes an array. Give `abs_error`, `pointwise_error` or both; or `rel_error`; or `bits`.

    Args:
        array: Bool, integers, floats (`ml_dtypes.bfloat16` too) or complex numbers, in any
            layout and byte order. A masked cell is stored as the first `fill_value`; with none,
            as NaN, or as an integer array's own fill value. `bytes` are stored only exactly.
        abs_error: Every finite value decodes within this of itself; 0 is lossless. Only this
            and `pointwise_error` can be free of seams and drift when chunks are cut or rewritten.
        rel_error: The same bound, as a share of the array's range.
        pointwise_error: Every finite value decodes within this share of itself, from 0 up to
            but not including 1. With `abs_error`, the larger of the two bounds applies.
        bits: Quantise to this many bits, 1 to 64, between each tile's minimum and maximum.
        packing: `"plain"` (the default with `bits`), `"fast"` (the default otherwise), `"small"`
            or `"smallest"`. It changes size and speed; without `transform`, never the values.
        transform: `"wavelet"`, with `abs_error` or `rel_error`, for the smallest streams of smooth
            fields of floats that are written once. Close values may then swap their order, equal
            ones may part, and encoding again adds error.
        fill_value: One value, or up to four, that mean "missing". Like NaN and infinity, they
            come back exactly and widen no range.
        valid_range: A low and a high limit; None or an infinity leaves that end open. Values
            within them stay within them. The limits, and values outside, come back exactly.
        keep_extremes: Each tile's least and greatest values come back exactly, and nothing
            decodes beyond them. Order is then kept only within a tile.
        tile_shape: One side for each axis, of the tiles in which a region is read. Cut to the
            array, a tile holds at most 65,536 numbers, or 262,144 under the transform.
        threads: The most threads to use; by default one per core, up to 16. It changes no byte.

    Raises:
        Error: The settings are wrong, or do not suit the array.

    Warns:
        SettingWarning: A setting is probably a mistake, such as a fill that overflows the dtype.
    """
    if fill_value is None and valid_range is None and tile_shape is None:
        config = _config.mode_json(
            abs_error, rel_error, pointwise_error, bits, packing, transform, keep_extremes
        )
    else:
        settings = _config.settings(
            abs_error=abs_error,
            rel_error=rel_error,
            pointwise_error=pointwise_error,
            bits=bits,
            packing=packing,
            transform=transform,
            fill_value=fill_value,
            valid_range=valid_range,
            keep_extremes=keep_extremes,
            tile_shape=tile_shape,
        )
        config = _config.to_json(settings)
    # A plain array with no fills leaves nothing to resolve.
    if type(array) is not np.ndarray or fill_value is not None:
        is_raw = isinstance(array, bytes | bytearray | memoryview)
        array, resolved = _masks.without_mask(_masks.as_array(array), config)
        if is_raw:
            _resolving.refuse_loss_in_bytes(array, resolved, "pass numpy.frombuffer(data, 'uint8')")
        _resolving.warn(resolved)
        config = resolved.config
    return _sandbox.sandbox().encode(
        config, _elements.elements(array), _sandbox.thread_count(threads)
    )


def decode(
    data: Buffer | NDArray[Any],
    region: _region.Region | None = None,
    out: NDArray[Any] | None = None,
    threads: int | None = None,
) -> NDArray[Any]:
    """Decodes what `encode` returned.

    Args:
        data: The stream, as bytes or any other buffer, such as an `mmap` of a file.
        region: Integers and slices, as in `numpy.s_[0:10, :, 5]`. The result equals
            `decode(data)[region]`, but only the tiles that hold some of it are read.
        out: An array of the result's dtype and shape, in any layout and byte order, to fill and
            return. After an error it may be partly filled.
        threads: The most threads to use; by default one per core, up to 16.

    Raises:
        Error: The stream is damaged, or `region` or `out` does not suit it.
    """
    threads = _sandbox.thread_count(threads)
    if region is None and out is None:
        return _sandbox.sandbox().decode(None, _elements.stream_bytes(data), threads)
    return _decoding.decode(None, data, threads, region, out)


def info(data: Buffer | NDArray[Any]) -> dict[str, Any]:
    """Checks a whole stream and describes it.

    Returns:
        `dtype` (its name), `shape`, `config` (keyword arguments of `encode`), `encoded_bytes`,
        `bits_per_value` (None for an empty array) and `details`, a dict of further facts such
        as `error_bound`, which is None where no one number bounds the error. Later releases may
        add keys.

    Raises:
        Error: The stream is damaged.
    """
    stream = _elements.stream_bytes(data)
    dtype, shape, config, details = _sandbox.sandbox().inspect(stream)
    count, size = math.prod(shape), memoryview(stream).nbytes
    return {
        "dtype": dtype,
        "shape": tuple(shape),
        "config": {key: value for key, value in json.loads(config).items() if key != "id"},
        "encoded_bytes": size,
        "bits_per_value": 8 * size / count if count else None,
        "details": json.loads(details),
    }
