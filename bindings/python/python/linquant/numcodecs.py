"""Codecs for numcodecs, and so for Zarr format 2. A store that names one needs no import."""

from __future__ import annotations

import copy
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numcodecs.abc import Codec

from ._array import decoding as _decoding
from ._array import elements as _elements
from ._array import masks as _masks
from ._error import Error
from ._sandbox import sandbox
from ._settings import config as _config
from ._settings import resolving as _resolving
from ._zarr import chains as _chains

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray
    from typing_extensions import Buffer

__all__ = ["LinearQuantize", "Linquant"]


def _loose_fit(out: NDArray[Any], dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """numcodecs lets `out` be flat, or plain bytes, if it has exactly the right size."""
    size, out = math.prod(shape), np.asarray(out)
    is_bytes = out.dtype == np.uint8 and out.ndim == 1 and out.flags.c_contiguous
    if is_bytes and out.size == size * dtype.itemsize:
        out = out.view(dtype)
    # Zarr also drops axes of length 1. Neither reshape ever copies.
    lengths = [length for length in out.shape if length != 1]
    if lengths in ([size], [length for length in shape if length != 1]):
        out = out.reshape(shape)
    return _elements.exact_fit(out, dtype, shape)


class _SandboxedCodec(Codec):
    """A codec that holds only plain data, so that it pickles and serves many threads.

    Each call takes one thread, since Zarr and Dask work on many chunks at once.
    """

    codec_id: str
    # In the Zarr array that it was last seen in, if any.
    _place: _chains.Place | None = None
    # The dtype and fill of each such array: one codec may serve several.
    _own_fills: tuple[tuple[str, Any], ...] = ()
    # An array that is already stored must open, whatever its chain.
    _is_stored = False

    def __init__(self, config: _config.Config) -> None:
        self._config = config
        self._json = _config.to_json({"id": self.codec_id, **config})
        self._decoding_json: str | None = self._json

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Makes the codec from what `get_config` returned, with or without its `id`."""
        _config.check(cls.codec_id, config)  # So that an unknown key is an `Error` too.
        codec = cls(**{key: config[key] for key in config if key not in ("id", "transform")})
        if config.get("transform") is not None:
            # An array whose metadata names one can be read, and only writing is refused.
            codec._config["transform"] = config["transform"]
        if place := _chains.place_in_format_2(codec, {**config, "id": cls.codec_id}):
            codec._is_stored = True
            codec._serve(place)
        return codec

    def get_config(self) -> dict[str, Any]:
        """The `id` and the settings, as plain JSON values.

        Zarr asks for them when it creates an array. That is refused if the setting is lossy, and a
        filter before it changes the values.
        """
        config = {"id": self.codec_id, **copy.deepcopy(self._config)}
        if place := _chains.place_in_format_2(self, config):
            if not self._is_stored:
                self._check(place)
            self._serve(place)
        return config

    def _serve(self, place: _chains.Place) -> None:
        self._place = place
        if place.dtype.kind in "iufc" and place.fill_value is not None:
            own = (place.dtype.name, _config.plain(place.fill_value))
            if own not in self._own_fills:
                self._own_fills += (own,)

    def _check(self, place: _chains.Place) -> None:
        """Refuses to follow filters that would magnify a loss."""
        spoiler = _chains.spoiler(place.steps)
        if spoiler and _chains.loses_after(place.steps, place.dtype, self._config):
            raise _chains.refusal(spoiler)

    def decode(self, buf: Buffer | NDArray[Any], out: Any = None) -> NDArray[Any]:
        """Decodes a stream, into `out` if given: a fitting array, or as many plain bytes."""
        if out is None:
            stream = buf if type(buf) is bytes else _elements.stream_bytes(buf)
            return sandbox().decode(self._decoding_json, stream, 1)
        if not isinstance(out, np.ndarray):
            out = np.asarray(memoryview(out))
        return _decoding.decode(self._decoding_json, buf, 1, None, out, _loose_fit)

    def __reduce__(self) -> tuple[Any, ...]:
        seen = {name: getattr(self, name) for name in ("_place", "_own_fills", "_is_stored")}
        return self.from_config, (self._config,), seen

    def __hash__(self) -> int:
        return hash(self.codec_id)  # Equal configs can differ in their text, as 1 and 1.0 do.

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._config.items())
        return f"{type(self).__name__}({settings})"


def _refuse_ambiguous_layout(array: NDArray[Any]) -> None:
    """Zarr format 2 reads decoded memory in the array's layout, which no codec is told."""
    if not array.dtype.isnative:
        raise Error(
            f"the dtype {array.dtype.str} is not in this machine's byte order, and Zarr format 2 "
            f"would read it back as other numbers; use {array.dtype.newbyteorder().str}"
        )
    if array.flags.fnc:
        raise Error(
            "the array is in Fortran order, and Zarr format 2 would read it back scrambled; "
            'use order="C", or numpy.ascontiguousarray'
        )


class Linquant(_SandboxedCodec):
    """The `linquant` codec, as the compressor or the last filter of a Zarr format 2 array.

    The settings are those of `linquant.encode`. Each chunk is encoded alone, so only `abs_error`
    and `pointwise_error` can be free of seams between chunks and of drift when one is rewritten.
    `transform` is refused, though chunks that have one are read.

    The array's own fill value (xarray's `_FillValue`) is added to `fill_value`.
    """

    codec_id = "linquant"
    # For a subclass that no filter ever precedes.
    _always_gets_values = False

    def __init__(
        self,
        *,
        abs_error: _config.Bound | None = None,
        rel_error: _config.Bound | None = None,
        pointwise_error: _config.Bound | None = None,
        bits: _config.Bits | None = None,
        packing: _config.Packing | None = None,
        transform: None = None,
        fill_value: _config.FillValue | None = None,
        valid_range: _config.ValidRange | None = None,
        keep_extremes: _config.Flag = False,
        tile_shape: _config.TileShape | None = None,
    ) -> None:
        _config.refuse_transform(transform)
        config = _config.settings(
            abs_error=abs_error,
            rel_error=rel_error,
            pointwise_error=pointwise_error,
            bits=bits,
            packing=packing,
            fill_value=fill_value,
            valid_range=valid_range,
            keep_extremes=keep_extremes,
            tile_shape=tile_shape,
        )
        _config.check(self.codec_id, config)
        super().__init__(config)
        self._decoding_json = None  # The stream describes itself.
        # With the dtype's name.
        self._exact_configs: dict[np.dtype[Any], tuple[str, str]] = {}

    def encode(self, buf: ArrayLike | Buffer) -> bytes:
        """Encodes an array that is in native byte order, and not only Fortran-contiguous.

        `bytes` are taken as uint8. A lossy setting refuses a flat run of them, unless Zarr's chain
        shows that they are the array's values.
        """
        if self._place and self._place.steps:
            self._check(self._place)
        # Each chunk of an array would get the same answers.
        if type(buf) is np.ndarray and (known := self._exact_configs.get(buf.dtype)):
            config, name = known
            if stream := sandbox().encode_chunk(config, name, buf):
                return stream
            if not buf.flags.fnc:
                return sandbox().encode(config, _elements.elements(buf), 1)
        _config.refuse_transform(self._config.get("transform"))
        array = _masks.as_array(buf)
        _refuse_ambiguous_layout(array)
        array, resolved = _masks.without_mask(array, self._json)
        if self._place is None and not self._always_gets_values:
            _resolving.refuse_loss_in_bytes(array, resolved, "give the array a second axis")
        _resolving.warn(resolved)
        config = resolved.config
        for dtype, fill in self._own_fills:
            if dtype == array.dtype.name:
                own_fill = _resolving.element_bytes(fill, dtype)
                config = _resolving.resolve(config, dtype, own_fill).config
        if type(buf) is np.ndarray and not resolved.warnings and array.dtype != np.uint8:
            self._exact_configs[array.dtype] = config, _elements.dtype_name(array.dtype)
        return sandbox().encode(config, _elements.elements(array), 1)

    def _serve(self, place: _chains.Place) -> None:
        super()._serve(place)
        self._exact_configs = {}


class LinearQuantize(_SandboxedCodec):
    """`linear-quantize.rs`, byte for byte as `numcodecs-wasm-linear-quantize` has it.

    It refuses NaN, and loses its precision to a fill value: for new data, prefer `Linquant`.

    Args:
        dtype: The dtype of the data: `"f32"`, `"f64"`, or either as NumPy spells it.
        bits: Bits per code, 1 to 64. Each takes a whole word of 8, 16, 32 or 64 bits.
        _version: The format version, which stored configs carry.
    """

    codec_id = "linear-quantize.rs"

    def __init__(self, *, dtype: DTypeLike, bits: _config.Bits, _version: str = "0.1.0") -> None:
        given = {"dtype": _float_name(dtype), "bits": bits, "_version": _version}
        config = _config.check(self.codec_id, given)
        del config["id"]
        super().__init__(config)
        # The version has been checked, and each call would parse it again.
        brief = {"id": self.codec_id, "dtype": config["dtype"], "bits": config["bits"]}
        self._decoding_json = _config.to_json(brief)
        self._word = next(np.dtype(f"<u{n}") for n in (1, 2, 4, 8) if config["bits"] <= 8 * n)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        """Makes the codec from what `get_config` returned, with or without its `id`."""
        return super().from_config({**config, "dtype": _float_name(config.get("dtype"))})

    def _check(self, place: _chains.Place) -> None:
        # It promises no bound, and the reference's users do transform values first.
        if any(step.name == "delta" for step in place.steps):
            raise _chains.refusal("delta")

    def encode(self, buf: ArrayLike) -> NDArray[np.unsignedinteger[Any]]:
        """Encodes an array that is in native byte order, and not only Fortran-contiguous.

        The result is an array of words, which tells a compressor after it how to shuffle.
        """
        if self._place:
            self._check(self._place)
        array = _masks.as_array(buf)
        if _masks.has_masked_cells(array):
            raise Error("linear-quantize.rs cannot store masked cells; use the codec linquant")
        _refuse_ambiguous_layout(array)
        stream = sandbox().encode(self._json, _elements.elements(np.asarray(array)), 1)
        return np.frombuffer(stream, self._word)


def _float_name(dtype: DTypeLike | None) -> str | None:
    """Translates NumPy's spellings, and leaves the rest for the codec to judge."""
    if dtype is None or (isinstance(dtype, str) and dtype in ("f32", "f64")):
        return dtype
    try:
        return np.dtype(dtype).name
    except (TypeError, ValueError):
        return str(dtype)
