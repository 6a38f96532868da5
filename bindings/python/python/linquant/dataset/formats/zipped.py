"""A Zarr store in a zip file: at its top, as Zarr writes it, or in a folder, as `zip -r` does."""

from __future__ import annotations

import posixpath
import zipfile
from collections.abc import AsyncIterator, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from zarr.storage import ZipStore

from ..._error import Error

if TYPE_CHECKING:
    from zarr.abc.buffer import Buffer, BufferPrototype
    from zarr.abc.store import ByteRequest

SIGNATURE = b"PK\x03\x04"
_NODES = ("zarr.json", ".zgroup", ".zarray")


class Store(ZipStore):
    """It only reads. Unlike a `ZipStore`, it lists no folder as a key, and no key twice."""

    def __init__(self, path: Path) -> None:
        super().__init__(path.absolute(), mode="r")  # A worker may have another working directory.
        try:
            with zipfile.ZipFile(path) as file:
                sizes = {it.filename: it.file_size for it in file.infolist() if not it.is_dir()}
        except zipfile.BadZipFile as error:
            raise Error("it is a zip file that is damaged or cut short") from error
        self._folder = _root(sizes)
        self._sizes = {
            name.removeprefix(self._folder): size
            for name, size in sizes.items()
            if name.startswith(self._folder)
        }

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        await self._ensure_open()
        try:
            return await super().get(self._folder + key, prototype, byte_range)
        except zipfile.BadZipFile as error:
            raise Error(f"{key} is damaged: it fails the zip's checks", "corrupt-stream") from error

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> list[Buffer | None]:
        return [await self.get(key, prototype, byte_range) for key, byte_range in key_ranges]

    async def exists(self, key: str) -> bool:
        return key in self._sizes

    async def getsize(self, key: str) -> int:
        if key not in self._sizes:
            raise FileNotFoundError(key)
        return self._sizes[key]

    async def list(self) -> AsyncIterator[str]:
        for key in self._sizes:
            yield key

    async def list_dir(self, prefix: str) -> AsyncIterator[str]:
        folder = posixpath.join(prefix, "")
        inside = (key.removeprefix(folder) for key in self._sizes if key.startswith(folder))
        for name in dict.fromkeys(key.partition("/")[0] for key in inside):
            yield name


def _root(names: Iterable[str]) -> str:
    """The start of the name of each of the store's keys."""
    parts = (posixpath.split(name) for name in names)
    folders = sorted(posixpath.join(folder, "") for folder, name in parts if name in _NODES)
    if not folders:
        raise Error("it is a zip file with no Zarr store in it: unpack it")
    for other in folders:
        if not other.startswith(folders[0]):
            raise Error(f"it is a zip file of several stores, {folders[0]} and {other}: unpack it")
    return folders[0]
