"""Variables whose values stay on disk until a task reads a block of them."""

from __future__ import annotations

import contextlib
import contextvars
import dataclasses
import functools
import itertools
import math
import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from dask.delayed import delayed
from xarray.backends import BackendArray
from xarray.core import indexing  # As xarray's guide to writing a backend has it.

from ..._error import Error
from . import chunking

if TYPE_CHECKING:
    from dask.delayed import Delayed
    from numpy.typing import NDArray

Region = tuple[slice, ...]

_MOST_VALUES_READ_AT_ONCE = 4096
_READS_AHEAD = contextvars.ContextVar("reads_ahead", default=True)
_STORED_CHUNKS = "stored_chunks"
_NO_DAMAGE = ("io", "component-fault")
# A block's key is one of these, its bytes and a token. So any task made from it tells its cost.
_READ, _COMPUTED = "linquant_read", "linquant_computed"
_delayed: Any = delayed


class ReadError(Error):
    """A `Stored` could not give some of its values."""

    label: str
    region: Region


@dataclasses.dataclass(frozen=True)
class Stored:
    """An array on disk. `read` must pickle, for a cluster.

    If `read` has a method `narrowed(region)`, that returns a `read` and a region for it which give
    the same values. A task then carries only those.
    """

    label: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Region], Any]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, region: Region) -> NDArray[Any]:
        try:
            return np.asarray(self.read(region), self.dtype)
        except MemoryError:
            raise
        except Exception as error:  # Each library and codec has its own types.
            if isinstance(error, ReadError) and error.label == self.label:
                raise  # This is a view of that array.
            kind = error.kind if isinstance(error, Error) else "corrupt-stream"
            failure = ReadError(f"cannot read {self.label}: {error}", kind)
            failure.label, failure.region = self.label, region
            raise failure from error

    def reading(self, region: Region) -> Callable[[], NDArray[Any]]:
        """A call that reads the region, and holds no more than it needs for that."""
        read = self.read
        if hasattr(read, "narrowed"):
            read, region = read.narrowed(region)
        return functools.partial(dataclasses.replace(self, read=read).__getitem__, region)


class _Backend(BackendArray):
    """Lets xarray index a `Stored`, which sees only slices with both ends and no step."""

    def __init__(self, stored: Stored) -> None:
        self.stored, self.shape, self.dtype = stored, stored.shape, stored.dtype

    def __getitem__(self, key: Any) -> Any:
        support = indexing.IndexingSupport.BASIC
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._basic)

    def __deepcopy__(self, _: object) -> _Backend:
        return self

    def _basic(self, key: tuple[Any, ...]) -> NDArray[Any]:
        wanted = [range(length)[each] for length, each in zip(self.shape, key, strict=True)]
        spans = [each if isinstance(each, range) else range(each, each + 1) for each in wanted]
        if all(spans):
            box = self.stored[tuple(slice(span[0], span[-1] + 1) for span in spans)]
        else:
            box = np.empty([span.stop - span.start if span else 0 for span in spans], self.dtype)
        steps: Any = (slice(None, None, it.step) if isinstance(it, range) else 0 for it in wanted)
        return box[(*steps, ...)]


@contextlib.contextmanager
def unread() -> Iterator[None]:
    """Within this, opening a dataset reads no values, not even those of small variables."""
    token = _READS_AHEAD.set(False)
    try:
        yield
    finally:
        _READS_AHEAD.reset(token)


def reads_ahead() -> bool:
    return _READS_AHEAD.get()


def variable(
    stored: Stored, dims: tuple[str, ...], attrs: dict[str, Any], chunks: tuple[int, ...] | None
) -> xr.Variable:
    """A raw variable, which is lazy unless it is small. `chunks` are those on disk.

    `variable[region].values` reads that region alone; `data` and `values` read all.
    """
    encoding: dict[str, Any] = {_STORED_CHUNKS: tuple(chunks)} if chunks else {}
    data: Any = None
    if 0 in stored.shape:
        data = np.empty(stored.shape, stored.dtype)
    elif math.prod(stored.shape) <= _MOST_VALUES_READ_AT_ONCE and reads_ahead():
        data = _unless_damaged(stored)
    if data is None:
        data = indexing.LazilyIndexedArray(_Backend(stored))
        if chunks:
            encoding["preferred_chunks"] = dict(zip(dims, chunks, strict=True))
    # The fast path keeps xarray from guessing the type of text.
    return xr.Variable(dims, data, attrs, encoding, fastpath=True)


def _unless_damaged(stored: Stored) -> NDArray[Any] | None:
    """A damaged variable fails only the command that needs its values."""
    try:
        return stored[tuple(slice(0, length) for length in stored.shape)]
    except Error as error:
        if not is_damage(error):
            raise
        return None


def is_damage(error: Error) -> bool:
    """Whether a `Stored` failed for the bytes that it holds, and not for want of them."""
    cause = error.__cause__
    if isinstance(cause, ReadError):
        return is_damage(cause)
    is_system = isinstance(cause, OSError) and cause.errno is not None
    return not (is_system or isinstance(cause, UnicodeError) or error.kind in _NO_DAMAGE)


def stored_chunks(variable: xr.Variable) -> tuple[int, ...] | None:
    """The sides of its chunks on disk, if it has any."""
    sides: tuple[int, ...] | None = variable.encoding.get(_STORED_CHUNKS)
    return sides


def origin(variable: xr.Variable) -> Stored | None:
    """The array on disk, if the variable is lazy and its values are still all of those."""
    data = variable._data  # Every public way to it would read it.
    if isinstance(data, indexing.LazilyIndexedArray) and isinstance(data.array, _Backend):
        is_forwards = all(isinstance(it, slice) and it.step in (None, 1) for it in data.key.tuple)
        if is_forwards and data.shape == data.array.shape:
            return data.array.stored
    return None


def dataset(
    variables: Mapping[str, xr.Variable],
    attrs: dict[str, Any],
    dimensions: dict[str, int],
    unlimited: set[str],
) -> xr.Dataset:
    """A raw dataset in the variables' order, with no index, which would load a whole axis."""
    group = xr.Coordinates(variables, indexes={}).to_dataset()
    group.attrs = attrs
    group = group.reset_coords([name for name, each in variables.items() if each.dims != (name,)])
    group.encoding = {"dimensions": dimensions, "unlimited_dims": unlimited}
    return group


def regions(shape: tuple[int, ...], sides: tuple[int, ...]) -> Iterator[Region]:
    """The pieces with these sides that cover a shape, in C order, one at a time."""
    if not shape:
        yield ()
        return
    for start in range(0, shape[0], sides[0]):
        first = slice(start, min(start + sides[0], shape[0]))
        for rest in regions(shape[1:], sides[1:]):
            yield first, *rest


def blocks(
    variable: xr.Variable, shape: tuple[int, ...] | None = None
) -> Iterator[tuple[Region, Delayed]]:
    """Each block's region, and a task that gives its values. An empty variable has none.

    Blocks have this shape, or one that suits the variable's chunks. Wrap a task in `dask.delayed`
    calls, and hand those to `scheduling.consume`.
    """
    if not variable.size:
        return
    if variable.chunks is not None:
        yield from _computed_blocks(in_blocks(variable, shape))
        return
    for region in regions(variable.shape, shape or chunking.reading_shape(variable)):
        yield region, block(variable, region)


def block(variable: xr.Variable, region: Region) -> Delayed:
    """A task that gives the values of one region, whose slices have both ends and no step."""
    if variable.chunks is not None:
        return _computed(variable.data[region], region, variable.dtype)
    key = _key(_READ, region, variable.dtype)
    task: Delayed = _delayed(reading(variable, region), name=key)(dask_key_name=key)
    return task


def reading(variable: xr.Variable, region: Region) -> Callable[[], NDArray[Any]]:
    """The same as a plain call, for a variable that is no Dask array."""
    if type(variable._data) is np.ndarray:  # xarray's indexing would cost more than the rest.
        return functools.partial(np.asarray, variable.data[(*region, ...)])
    stored = origin(variable)
    return stored.reading(region) if stored else functools.partial(_values, _bare(variable)[region])


def region_bytes(region: Region, dtype: np.dtype[Any]) -> int:
    return math.prod(each.stop - each.start for each in region) * dtype.itemsize


def bytes_read(task: Delayed) -> int:
    """The size of the blocks that a task is made from."""
    return sum(int(key.split("-")[1]) for key in _layers(task, (_READ, _COMPUTED)))


def shares_a_graph(task: Delayed) -> bool:
    """Whether it is made from a block of a Dask array, whose blocks may have work in common."""
    return bool(_layers(task, (_COMPUTED,)))


def in_blocks(variable: xr.Variable, shape: tuple[int, ...] | None = None) -> Any:
    """The values as one Dask array, with blocks of this shape or of any that suits them."""
    if variable.chunks is not None:
        return variable.data if shape is None else variable.data.rechunk(shape)
    sides = shape or chunking.reading_shape(variable)
    name = f"read-{uuid.uuid4().hex}"  # Without one, Dask would hash the values.
    stored = origin(variable)
    if stored is None and variable.nbytes > chunking.BLOCK_BYTES:
        # xarray may not have read it yet.
        return _bare(variable).chunk(sides, from_array_kwargs={"name": name}).data
    import dask.array  # With SciPy it slows the command's start, and few runs need it.

    from_array: Any = dask.array.from_array
    meta = np.empty((0,) * variable.ndim, variable.dtype)
    array = stored or variable.values
    return from_array(array, chunks=sides, name=name, fancy=False, meta=meta, inline_array=True)


def _computed_blocks(array: Any) -> Iterator[tuple[Region, Delayed]]:
    edges = (itertools.accumulate(lengths, initial=0) for lengths in array.chunks)
    cuts = (itertools.starmap(slice, itertools.pairwise(each)) for each in edges)
    for region, part in zip(itertools.product(*cuts), array.to_delayed().flat, strict=True):
        yield region, _computed(part, region, array.dtype)


def _computed(part: Any, region: Region, dtype: np.dtype[Any]) -> Delayed:
    key = _key(_COMPUTED, region, dtype)
    task: Delayed = _delayed(np.asarray, name=key)(part, dask_key_name=key)
    return task


def _bare(variable: xr.Variable) -> xr.Variable:
    bare = variable.to_base_variable()
    bare.attrs, bare.encoding = {}, {}
    return bare


def _values(variable: xr.Variable) -> NDArray[Any]:
    return np.asarray(variable.values)


def _key(kind: str, region: Region, dtype: np.dtype[Any]) -> str:
    return f"{kind}-{region_bytes(region, dtype)}-{uuid.uuid4().hex}"


def _layers(task: Delayed, kinds: tuple[str, ...]) -> list[str]:
    names = getattr(task.dask, "layers", ())
    return [each for each in names if isinstance(each, str) and each.startswith(kinds)]
