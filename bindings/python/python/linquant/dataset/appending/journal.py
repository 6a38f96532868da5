"""Makes new metadata take effect, so that the next append can finish or undo a killed one.

The journal first names the arrays that are being written, whose stray chunks are then swept away.
Once all chunks are there it also holds the new metadata, which is then put in place, however often.
"""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import stat
from typing import TYPE_CHECKING, Any, TypeAlias

from zarr.api import asynchronous
from zarr.storage import LocalStore

from ..._error import Error
from ..formats.zarr import keys, notes
from ..manifest import growing, in_zarr
from ..run import remarks

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from zarr.abc.buffer import Buffer
    from zarr.abc.store import Store

    from ..manifest.record import Index
    from .catalogue import Catalogue

STAGED = f"{notes.HIDDEN}.staged"  # In an array: new chunks whose keys are still in use.
Edges: TypeAlias = "Mapping[str, list[Index]]"  # The sound chunks that are written over.
_KEY = notes.JOURNAL
_CHUNK = re.compile(r"(c[./])?\d+([./]\d+)*")
_PARTIAL = re.compile(r".*\.[0-9a-f]{32}\.partial")  # Zarr's name for a file as it writes it.


@contextlib.contextmanager
def committed(
    store: Store, catalogue: Catalogue, edges: Edges, require_lock: Callable[[], None]
) -> Iterator[dict[str, str]]:
    """Write the chunks within this, and put the manifest's new pages in what it yields."""
    entry: dict[str, Any] = {"arrays": catalogue.grown, "rewritten": catalogue.rewritten}
    entry["edges"] = edges
    pages: dict[str, str] = {}
    keys.waited_for(_set(store, _KEY, json.dumps(entry)))
    try:
        yield pages
    except BaseException:
        # If the store is out of reach, the next append does this.
        with contextlib.suppress(Exception):
            require_lock()
            _settle(store, entry, catalogue.grown)
        raise
    require_lock()
    entry |= {"metadata": catalogue.changes(), "pages": pages}
    keys.waited_for(_set(store, _KEY, json.dumps(entry)))
    _settle(store, entry, catalogue.rewritten)


@contextlib.contextmanager
def in_session(store: Store, catalogue: Catalogue, *_: object) -> Iterator[dict[str, str]]:
    """Icechunk shows nothing before a commit, and takes no chunk beyond an array's shape."""
    changes = catalogue.changes()
    try:
        for key, text in changes.items():
            keys.waited_for(_set(store, key, text))
        yield {}
        keys.waited_for(_set(store, "zarr.json", catalogue.changes()["zarr.json"]))
    except BaseException as error:
        for key in changes:
            keys.waited_for(_set(store, key, catalogue.before[key].decode()))
        if catalogue.rewritten and isinstance(error, Exception):
            kind = error.kind if isinstance(error, Error) else "io"
            message = f"{error}; {catalogue.rewritten[0]} is half written: discard the session"
            raise Error(message, kind) from error
        raise


def recover(store: Store) -> None:
    """Leaves the store as it was before a killed append, or as that would have left it."""
    if keys.is_icechunk(store):
        return
    if isinstance(store, LocalStore):
        _remove_partial_files(store, "")
    if (content := keys.first(store, [_KEY])) is None:
        return
    entry = _parsed(content)
    _settle(store, entry, entry["arrays"])
    if isinstance(store, LocalStore):
        for key in entry.get("metadata", ()):
            _remove_partial_files(store, posixpath.dirname(key))
    remarks.add(
        f"an interrupted append was {'finished' if 'metadata' in entry else 'undone'} first"
    )


async def put(store: Store, contents: Mapping[str, Buffer], prefix: str = "") -> None:
    """On disk, the files get the permissions of the store's own."""
    if not isinstance(store, LocalStore):
        await keys.put(store, contents, prefix)
        return
    root = next(filter(os.path.exists, (store.root / "zarr.json", store.root / ".zgroup")))
    mode = stat.S_IMODE(root.stat().st_mode)
    await keys.put(store, contents, prefix)
    with contextlib.suppress(PermissionError):  # Some file systems have no modes.
        for key in contents:
            (store.root / (prefix + key)).chmod(mode)


async def _set(store: Store, key: str, text: str) -> None:
    await put(store, {key: keys.buffer(text.encode())})


def _parsed(content: bytes) -> dict[str, Any]:
    """The journal comes with the store, and so may name nothing outside it."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        entry = json.loads(content)
        metadata, pages = entry.get("metadata", {}), entry.get("pages", {})
        paths = [*entry["arrays"], *entry["rewritten"], *metadata, *pages, *entry.get("edges", ())]
        is_inside = all(it.strip(".") and "\\" not in it for at in paths for it in at.split("/"))
        is_metadata = all(posixpath.basename(key) in keys.METADATA for key in metadata)
        if is_inside and is_metadata and all(map(in_zarr.is_page, pages)):
            return dict(entry)
    raise Error(f"the store's {_KEY} is damaged", "corrupt-stream")


def _settle(store: Store, entry: dict[str, Any], to_sweep: list[str]) -> None:
    if "metadata" not in entry:
        entry = entry | {"pages": growing.undone(store, entry.get("edges", {}))}
    keys.waited_for(_finish(store, entry, to_sweep))


async def _finish(store: Store, entry: dict[str, Any], to_sweep: list[str]) -> None:
    await keys.each(_set(store, key, text) for key, text in entry.get("pages", {}).items())
    metadata = entry.get("metadata", {})
    anew = [path for path in entry["rewritten"] if f"{path}/.zarray" in metadata]
    staged = {path: await keys.listed(store, f"{path}/{STAGED}/") for path in anew}
    # Staged chunks cannot be read under the old consolidated metadata, which so follows at once.
    last = [key for key in metadata if key.endswith(".zmetadata")]
    last += [f"{path}/.zarray" for path in anew if staged[path]]
    for key in (each for each in metadata if each not in last):
        path, name = posixpath.split(key)
        if name == ".zattrs" and path in anew:
            # Format 2 has two keys, and one's new half would misread the other's old one.
            await store.delete(f"{path}/.zarray")
        await _set(store, key, metadata[key])
    for path, found in staged.items():
        for key in found:
            if _CHUNK.fullmatch(chunk := posixpath.basename(key)):
                await put(
                    store, {f"{path}/{chunk}": keys.buffer(await keys.get(store, key) or b"")}
                )
    for key in last:
        await _set(store, key, metadata[key])
    for path in to_sweep:
        await _sweep(store, path)
    await store.delete(_KEY)


async def _sweep(store: Store, path: str) -> None:
    """Removes the chunks that are not the array's, as it is now described."""
    array: Any = await asynchronous.open_array(store=store, path=path)
    unit = array.shards or array.chunks
    counts = [-(-length // side) for length, side in zip(array.shape, unit, strict=True)]

    def is_stray(key: str) -> bool:
        if not _CHUNK.fullmatch(key):
            return key.startswith(STAGED) or _PARTIAL.fullmatch(key) is not None
        place = tuple(map(int, re.findall(r"\d+", key)))
        if len(place) != len(counts) or array.metadata.encode_chunk_key(place) != key:
            return True
        return any(at >= count for at, count in zip(place, counts, strict=True))

    found = await keys.listed(store, f"{path}/")
    await keys.each(store.delete(key) for key in found if is_stray(key.removeprefix(f"{path}/")))
    if isinstance(store, LocalStore):
        for folder, _, _ in os.walk(store.root / path, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def _remove_partial_files(store: LocalStore, path: str) -> None:
    for entry in (store.root / path).iterdir():
        if _PARTIAL.fullmatch(entry.name):
            entry.unlink()
