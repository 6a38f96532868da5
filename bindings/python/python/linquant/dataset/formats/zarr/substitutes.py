"""Encodes chunks in ways that our Zarr codecs do not offer, and that they still read."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from zarr.codecs import ShardingCodec

from .... import numcodecs as format_2
from .... import zarr as format_3
from ...._array import elements
from ...._sandbox import sandbox
from ...._settings import config, resolving

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Encode = Callable[[NDArray[Any]], bytes]


class _InFormat3(format_3.Linquant):
    encoder: Encode

    def _encode_sync(self, chunk_array: Any, chunk_spec: Any) -> Any:
        chunk = np.asarray(chunk_array.as_numpy_array()).reshape(chunk_spec.shape)
        return chunk_spec.prototype.buffer.from_bytes(self.encoder(chunk))


class _InFormat2(format_2.Linquant):
    encoder: Encode

    def encode(self, buf: Any) -> bytes:
        return self.encoder(np.asarray(buf))


def encoding(metadata: Any, encoder: Encode) -> Any:
    """The metadata, with the encoder in place of our codec. It does not survive pickling."""

    def replaced(codec: Any) -> Any:
        if isinstance(codec, ShardingCodec):
            return dataclasses.replace(codec, codecs=tuple(map(replaced, codec.codecs)))
        if not isinstance(codec, format_3.Linquant | format_2.Linquant):
            return codec
        made = (_InFormat2 if isinstance(codec, format_2.Linquant) else _InFormat3)(abs_error=0)
        object.__setattr__(made, "encoder", encoder)
        return made

    if metadata.zarr_format == 3:
        return dataclasses.replace(metadata, codecs=tuple(map(replaced, metadata.codecs)))
    filters = metadata.filters and tuple(map(replaced, metadata.filters))
    return dataclasses.replace(metadata, compressor=replaced(metadata.compressor), filters=filters)


def transforming(metadata: Any, settings: Mapping[str, Any]) -> Any:
    """The same, under settings that name a transform. Only for chunks that are written once."""
    is_ragged = any(n % side for n, side in zip(metadata.shape, metadata.chunks, strict=True))

    def encode(chunk: NDArray[Any]) -> bytes:
        fill, fills = metadata.fill_value, list(settings.get("fill_value", ()))
        # With no fill Zarr pads with zeros. As values they would make a cliff, which costs.
        is_padded = is_ragged and not fill and chunk.flat[-1] == 0
        has_room = len(fills) < sandbox().max_fills()
        given = {**settings, "fill_value": [*fills, 0]} if is_padded and has_room else settings
        dtype = elements.dtype_name(chunk.dtype)
        own_fill = None if fill is None else resolving.element_bytes(fill, dtype)
        resolved = resolving.resolve(config.to_json(config.settings(**given)), dtype, own_fill)
        return sandbox().encode(resolved.config, elements.elements(chunk), 1)

    return encoding(metadata, encode)
