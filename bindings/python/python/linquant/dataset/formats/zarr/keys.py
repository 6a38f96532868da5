"""What a store holds according to its keys, which is more than Zarr may show."""

from __future__ import annotations

import asyncio
import contextvars
import json
import posixpath
import re
from collections.abc import Awaitable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from zarr.buffer import default_buffer_prototype
from zarr.storage import LocalStore

from ...run import pools, scheduling
from ..remote.stores import Bucket
from . import notes

if TYPE_CHECKING:
    from zarr.abc.buffer import Buffer
    from zarr.abc.store import Store

METADATA = frozenset({"zarr.json", ".zarray", ".zgroup", ".zattrs", ".zmetadata"})
_CHUNK = re.compile(r"c|(c\.)?\d+(\.\d+)*")
_AT_ONCE = 16
_Result = TypeVar("_Result")


def nodes(store: Store) -> set[str]:
    """The path of each folder with metadata, and of each member that has only chunks."""
    return waited_for(nodes_below(store, ""))


async def nodes_below(store: Store, path: str, *, is_member: bool = False) -> set[str]:
    """As `nodes`, from `path` down. Unlike `Store.list`, it follows links and skips chunks."""
    entries = {entry async for entry in store.list_dir(path)}
    has_metadata = bool(entries & METADATA)
    has_only_chunks = bool(entries) and all(map(_CHUNK.fullmatch, entries))
    found = {path} if has_metadata or (is_member and has_only_chunks) else set()
    is_array = ".zarray" in entries or ("zarr.json" in entries and await _is_array(store, path))
    inner = [
        posixpath.join(path, entry)
        for entry in entries - METADATA
        if not (is_array and (_CHUNK.fullmatch(entry) or entry.startswith(notes.HIDDEN)))
    ]
    if not inner:
        return found
    below = await each(nodes_below(store, it, is_member=has_metadata) for it in inner)
    return found.union(*below)


def first(store: Store, keys: Iterable[str]) -> bytes | None:
    """What is stored under the first of these keys that exists."""
    return waited_for(_first(store, keys))


def sizes(store: Store, arrays: Iterable[str]) -> dict[str, int] | None:
    """The bytes under each key, if the store can list them."""

    async def measure() -> dict[str, int] | None:
        if isinstance(store, Bucket):
            versions = await store.versions()
            return None if versions is None else {key: it[0] for key, it in versions.items()}
        found = await listed(store)
        if isinstance(store, LocalStore):
            # Its listing follows no link.
            for path in {*arrays} - {posixpath.dirname(key) for key in found}:
                found += await listed(store, f"{path}/")
        return dict(zip(found, await each(map(store.getsize, found)), strict=True))

    return waited_for(measure())


def is_icechunk(store: Store) -> bool:
    """Its keys are metadata and chunks alone, and a session makes them appear together."""
    return type(store).__module__.partition(".")[0] == "icechunk"


async def get(store: Store, key: str) -> bytes | None:
    content = await store.get(key, default_buffer_prototype())
    return None if content is None else content.to_bytes()


async def listed(store: Store, prefix: str = "") -> list[str]:
    return [key async for key in store.list_prefix(prefix)]


def buffer(content: bytes) -> Buffer:
    return default_buffer_prototype().buffer.from_bytes(content)


async def put(store: Store, contents: Mapping[str, Buffer], prefix: str = "") -> None:
    await each(store.set(prefix + key, content) for key, content in contents.items())


async def each(calls: Iterable[Awaitable[_Result]]) -> list[_Result]:
    """Makes a few at a time. After an error it begins no more, and waits for those under way."""
    pending, results, errors = enumerate(calls), {}, list[Exception]()

    async def work() -> None:
        while not errors and (numbered := next(pending, None)):
            try:
                results[numbered[0]] = await numbered[1]
            except Exception as error:
                errors.append(error)

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(results))]


async def _first(store: Store, keys: Iterable[str]) -> bytes | None:
    for key in keys:
        if (content := await get(store, key)) is not None:
            return content
    return None


async def _is_array(store: Store, path: str) -> bool:
    try:
        metadata = json.loads(await _first(store, [posixpath.join(path, "zarr.json")]) or b"")
    except ValueError:
        return False
    return isinstance(metadata, dict) and metadata.get("node_type") == "array"


def use_no_threads() -> None:
    """For the rest of this `waited_for`. Handing a tiny chunk to a thread costs more than it."""
    asyncio.get_running_loop().set_default_executor(pools.Inline())


def waited_for(call: Coroutine[Any, Any, _Result]) -> _Result:
    """The result of a call. This thread may have an event loop running, as in a notebook."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, scheduling.awaited, call).result()
