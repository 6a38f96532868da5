"""Our format 2 compressors, under the names that `zarr migrate v3` gives them.

It rewrites only the metadata, and puts a compressor after the `bytes` codec.
"""

from __future__ import annotations

import asyncio
import dataclasses
import math
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from zarr.abc.codec import BytesBytesCodec

from ._error import Error
from ._settings import config as _config
from ._zarr import chains as _chains
from ._zarr import chunks as _chunks
from .numcodecs import LinearQuantize, Linquant

if TYPE_CHECKING:
    from zarr.abc.buffer import Buffer
    from zarr.core.array_spec import ArraySpec

_PREFIX = "numcodecs."
_CLASSES: dict[str, type[Linquant | LinearQuantize]] = {
    _PREFIX + Linquant.codec_id: Linquant,
    _PREFIX + LinearQuantize.codec_id: LinearQuantize,
}


@dataclasses.dataclass(frozen=True)
class Compressor(BytesBytesCodec):
    """Takes a chunk's bytes for its elements, and so reads and writes what format 2 does."""

    is_fixed_size = False

    codec: Linquant | LinearQuantize

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Makes the codec from its entry in an array's metadata."""
        name, config = str(data.get("name")), data.get("configuration")
        if name not in _CLASSES or not isinstance(config, dict):
            raise Error(
                f"expected {' or '.join(_CLASSES)} with a configuration, not {data!r}",
                "invalid-config",
            )
        return cls(_CLASSES[name].from_config(config))

    def to_dict(self) -> dict[str, Any]:
        """The codec's entry in an array's metadata."""
        config = self.codec.get_config()
        return {"name": _PREFIX + config.pop("id"), "configuration": config}

    @property
    def codec_config(self) -> dict[str, Any]:
        """Its entry in format 2, under the name that Zarr's own wrappers of numcodecs give that."""
        return self.codec.get_config()

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        """Shows the codec the array's fill, and the filters after which it must refuse to write."""
        if (steps := _chains.before_in_format_3(self)) is not None:
            dtype = array_spec.dtype.to_native_dtype()
            self.codec._serve(_chains.Place(steps, dtype, array_spec.fill_value))
        return self

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        """Raises `NotImplementedError`, as Zarr asks when the size depends on the values."""
        raise NotImplementedError

    def _encode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        dtype = chunk_spec.dtype.to_native_dtype()
        chunk = chunk_bytes.as_numpy_array().view(dtype).reshape(chunk_spec.shape)
        return chunk_spec.prototype.buffer.from_bytes(bytes(self.codec.encode(chunk)))

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        describes_itself = isinstance(self.codec, Linquant)
        if chunk_spec.dtype.to_native_dtype().kind == "S":
            # The HDF5 filter stores text as its bytes.
            text = np.empty(math.prod(chunk_spec.shape), chunk_spec.dtype.to_native_dtype())
            self.codec.decode(chunk_bytes.as_numpy_array(), text.view(np.uint8))
            return chunk_spec.prototype.buffer.from_array_like(text.view(np.uint8))
        config = None if describes_itself else _config.to_json(self.codec.get_config())
        chunk = _chunks.decode(config, chunk_bytes, chunk_spec)
        return chunk_spec.prototype.buffer.from_array_like(chunk.reshape(-1).view(np.uint8))

    async def _encode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)
