"""The serializer for Zarr format 3. A store that names it needs no import."""

from __future__ import annotations

import asyncio
import dataclasses
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec

from . import _arrays, _config, _decoding, _fills
from ._error import Error
from ._sandbox import sandbox

if TYPE_CHECKING:
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer, NDBuffer

__all__ = ["Linquant"]

_NAME = "linquant"


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Linquant(ArrayBytesCodec):
    """The `linquant` codec, as the `serializer` of a Zarr format 3 array.

    The settings are those of `linquant.encode`. Each chunk is encoded alone, so only `abs_error`
    is free of seams between chunks and of drift when one is rewritten.

    The array's own fill value is added to `fill_value`. xarray's `_FillValue` is an attribute,
    which no codec sees: pass it as `fill_value`.
    """

    is_fixed_size = False

    abs_error: _config.Bound | None = None
    rel_error: _config.Bound | None = None
    bits: _config.Bits | None = None
    packing: _config.Packing | None = None
    fill_value: _config.FillValue | None = None

    def __post_init__(self) -> None:
        config = self._settings()
        _config.check(_NAME, config)
        for key, value in config.items():
            object.__setattr__(self, key, _hashable(value))

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        """Makes the codec from its entry in an array's metadata."""
        config = data.get("configuration")
        if data.get("name") != _NAME or not isinstance(config, dict):
            raise Error(
                f'expected {{"name": "{_NAME}", "configuration": {{...}}}}, not {data!r}',
                "invalid-config",
            )
        _config.check(_NAME, config)  # So that an unknown key is an `Error` too.
        return cls(**{key: value for key, value in config.items() if key != "id"})

    def to_dict(self) -> dict[str, Any]:
        """The codec's entry in an array's metadata."""
        return {"name": _NAME, "configuration": self._settings()}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        """Raises `NotImplementedError`, as Zarr asks when the size depends on the values."""
        raise NotImplementedError

    # Zarr and Dask work on many chunks at once, so each chunk takes one thread.
    def _encode_sync(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        chunk = chunk_array.as_numpy_array()
        if _fills.has_masked_cells(chunk):
            raise Error("Zarr keeps no mask; write array.filled(fill_value) instead")
        elements = _arrays.elements(np.asarray(chunk))
        config = _fills.with_own_fill(self._settings(), chunk_spec.fill_value, chunk.dtype)
        stream = sandbox().encode(_config.to_json(config), elements, 1)
        return chunk_spec.prototype.buffer.from_bytes(stream)

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        # The metadata, and not the stream, decides what is allocated.
        out = np.empty(chunk_spec.shape, chunk_spec.dtype.to_native_dtype())
        _decoding.decode(None, chunk_bytes.as_numpy_array(), 1, out=out)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(out)

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)

    def _settings(self) -> _config.Config:
        fields = dataclasses.fields(self)
        return _config.settings(**{field.name: getattr(self, field.name) for field in fields})

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._settings().items())
        return f"{type(self).__name__}({settings})"


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
