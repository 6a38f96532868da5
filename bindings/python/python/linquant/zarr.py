"""The serializer for Zarr format 3. A store that names it needs no import."""

from __future__ import annotations

import asyncio
import copy
import dataclasses
import functools
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from zarr.abc.codec import ArrayBytesCodec

from ._array import elements as _elements
from ._array import masks as _masks
from ._error import Error
from ._sandbox import sandbox
from ._settings import config as _config
from ._settings import resolving as _resolving
from ._zarr import chains as _chains
from ._zarr import chunks as _chunks
from ._zarr.partial import PartialDecoding

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from zarr.abc.buffer import Buffer, NDBuffer
    from zarr.core.array_spec import ArraySpec

__all__ = ["Linquant"]

_NAME = "linquant"


@dataclasses.dataclass(frozen=True, kw_only=True, repr=False)
class Linquant(ArrayBytesCodec, PartialDecoding):
    """The `linquant` codec, as the `serializer` of a Zarr format 3 array.

    The settings are those of `linquant.encode`. Each chunk is encoded alone, so only `abs_error`
    and `pointwise_error` can be free of seams between chunks and of drift when one is rewritten.
    `transform` is refused, though chunks that have one are read.

    The array's own fill value is added to `fill_value`. xarray's `_FillValue` is an attribute,
    which no codec sees: pass it as `fill_value`.
    """

    is_fixed_size = False
    # Neither is a setting. An array that is already stored must open, whatever its chain.
    _is_stored = False
    _spoiler = ""

    abs_error: _config.Bound | None = None
    rel_error: _config.Bound | None = None
    pointwise_error: _config.Bound | None = None
    bits: _config.Bits | None = None
    packing: _config.Packing | None = None
    transform: None = None
    fill_value: _config.FillValue | None = None
    valid_range: _config.ValidRange | None = None
    keep_extremes: _config.Flag = False
    tile_shape: _config.TileShape | None = None

    def __post_init__(self) -> None:
        _config.refuse_transform(self.transform)
        config = self._settings()
        _config.check(_NAME, config)
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _hashable(config.get(field.name, field.default)))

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
        codec = cls(**{key: config[key] for key in config if key not in ("id", "transform")})
        # An array whose metadata names one can be read, and only writing is refused.
        object.__setattr__(codec, "transform", config.get("transform"))
        object.__setattr__(codec, "_is_stored", True)
        # A shard is unpickled from its entries, and Zarr does not evolve those again.
        steps = _chains.before_in_format_3(data) or []
        object.__setattr__(codec, "_spoiler", _chains.spoiler(steps))
        return codec

    def to_dict(self) -> dict[str, Any]:
        """The codec's entry in an array's metadata."""
        return {"name": _NAME, "configuration": self._settings()}

    def evolve_from_array_spec(self, array_spec: ArraySpec) -> Self:
        """Refuses a lossy setting after a filter that changes the values.

        If the array is already stored, only writing is refused.
        """
        steps = _chains.before_in_format_3(self)
        if steps is None or (spoiler := _chains.spoiler(steps)) == self._spoiler:
            return self
        dtype = array_spec.dtype.to_native_dtype()
        if spoiler and not self._is_stored and _chains.loses_after(steps, dtype, self._settings()):
            raise _chains.refusal(spoiler)
        evolved = copy.copy(self)
        object.__setattr__(evolved, "_spoiler", spoiler)
        return evolved

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        """Raises `NotImplementedError`, as Zarr asks when the size depends on the values."""
        raise NotImplementedError

    # Zarr and Dask work on many chunks at once, so each chunk takes one thread.
    def _encode_sync(self, chunk_array: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        _config.refuse_transform(self.transform)
        chunk = chunk_array.as_numpy_array()
        if _masks.has_masked_cells(chunk):
            raise Error("Zarr keeps no mask; write array.filled(fill_value) instead")
        dtype = _elements.dtype_name(chunk.dtype)
        _check_readable(dtype, chunk_spec)
        own_fill = _resolving.element_bytes(chunk_spec.fill_value, dtype)
        resolved = _resolving.resolve(self._json, dtype, own_fill)
        if not resolved.is_lossless and (self._spoiler or _was_filtered(chunk, chunk_spec)):
            raise _chains.refusal(self._spoiler or "a filter")
        _resolving.warn(resolved)
        # A filter may have flattened it, and other readers expect the shape that Zarr names.
        elements = _elements.elements(np.asarray(chunk).reshape(chunk_spec.shape))
        stream = sandbox().encode(resolved.config, elements, 1)
        return chunk_spec.prototype.buffer.from_bytes(stream)

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        chunk = _chunks.decode(None, chunk_bytes, chunk_spec)
        return chunk_spec.prototype.nd_buffer.from_numpy_array(chunk)

    async def _encode_single(self, chunk_data: NDBuffer, chunk_spec: ArraySpec) -> Buffer:
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> NDBuffer:
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)

    @functools.cached_property
    def _json(self) -> str:
        return _config.to_json(self._settings())

    def _settings(self) -> _config.Config:
        fields = dataclasses.fields(self)
        return _config.settings(**{field.name: getattr(self, field.name) for field in fields})

    def __eq__(self, other: object) -> bool:
        # A shard keeps an evolved codec only if it differs.
        if not isinstance(other, Linquant) or type(other) is not type(self):
            return NotImplemented
        return (self._settings(), self._spoiler) == (other._settings(), other._spoiler)

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._settings().items())
        return f"{type(self).__name__}({settings})"


def _check_readable(dtype: str, chunk_spec: ArraySpec) -> None:
    readable = [_elements.dtype_name(each) for each in _chunks.dtypes(chunk_spec)]
    if dtype not in readable:
        raise Error(
            f"a filter turned {readable[0]} into {dtype} without telling Zarr, so the chunk "
            "could not be read back; change the dtype with the filter AsType"
        )


def _was_filtered(chunk: NDArray[Any], chunk_spec: ArraySpec) -> bool:
    """Whether the chunk itself shows it, as when Zarr's pipeline is put together by hand."""
    named = _elements.dtype_name(chunk_spec.dtype.to_native_dtype())
    return (_elements.dtype_name(chunk.dtype), chunk.shape) != (named, chunk_spec.shape)


def _hashable(value: Any) -> Any:
    return tuple(map(_hashable, value)) if isinstance(value, list) else value
