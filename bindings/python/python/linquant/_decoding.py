"""Decoding a region, or straight into the caller's array."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from ._arrays import Elements, dtype_name, elements, numpy_dtype, stream_bytes
from ._error import Error
from ._region import Region, Selection, select
from ._sandbox import sandbox

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer

# The span of each axis, or None for all; and the elements to fill, or None for a new array.
Plan: TypeAlias = "tuple[list[tuple[int, int]] | None, Elements | None]"
Fit: TypeAlias = "Callable[[NDArray[Any], np.dtype[Any], tuple[int, ...]], NDArray[Any]]"


def exact_fit(out: NDArray[Any], dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """`out` as a plain array, if it has this dtype, in either byte order, and this shape."""
    if dtype_name(out.dtype) != dtype_name(dtype) or out.shape != shape:
        raise Error(
            f"the stream gives {dtype.name} of shape {shape}, "
            f"but must fill {out.dtype.name} of shape {out.shape}"
        )
    return np.asarray(out)


def decode(
    config: str | None,
    data: Buffer | NDArray[Any],
    threads: int,
    region: Region | None = None,
    out: NDArray[Any] | None = None,
    fit: Fit = exact_fit,
) -> NDArray[Any]:
    """Decodes a stream to a new array, or to the view of `out` that `fit` gives."""
    stream = stream_bytes(data)
    if out is not None:
        _check_writable(out)
        if np.may_share_memory(out, np.frombuffer(stream, np.uint8)):
            raise Error("out overlaps the stream; decode into other memory")
    target = _Target(region, out, fit)
    return target.result(sandbox().decode(config, stream, threads, target.plan))


class _Target:
    """What to decode and where to put it, which only the stream's header can settle."""

    _view: NDArray[Any]

    def __init__(self, region: Region | None, out: NDArray[Any] | None, fit: Fit) -> None:
        self._region, self._out, self._fit = region, out, fit
        self._selection: Selection | None = None
        self._in_place = False

    def plan(self, dtype: str, whole: list[int]) -> Plan:
        spans, is_dense = None, True
        decoded_shape = shape = tuple(whole)
        if self._region is not None:
            self._selection = chosen = select(self._region, whole)
            spans, decoded_shape, shape = chosen.spans, chosen.decoded_shape, chosen.shape
            is_dense = all(step in (1, None) for step in chosen.steps)
        if self._out is not None:
            self._view = self._fit(self._out, numpy_dtype(dtype), shape)
            self._in_place = is_dense and dtype != "bitmask"
        # Only axes of length 1 are added, so the reshaped array is a view.
        return spans, elements(self._view.reshape(decoded_shape)) if self._in_place else None

    def result(self, decoded: NDArray[Any]) -> NDArray[Any]:
        if self._selection is not None and not self._in_place:
            steps = self._selection.steps
            picks = [0 if step is None else slice(None, None, step) for step in steps]
            # Copying frees what the steps pass over. The ellipsis keeps a single value an array.
            decoded = np.asarray(decoded[(*picks, ...)], order="C")
        if self._out is None:
            return decoded
        if not self._in_place:
            self._view[...] = decoded
        return self._out


def _check_writable(out: object) -> None:
    if not isinstance(out, np.ndarray):
        raise Error(f"out must be a NumPy array, not {type(out).__name__}")
    if not out.flags.writeable:
        raise Error("out is read-only")
    if type(out) is not np.ndarray and isinstance(out, np.ma.MaskedArray):
        raise Error("out is a masked array, whose mask would go stale; pass a plain array")
