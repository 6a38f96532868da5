"""A store's metadata keys as they are stored, without Zarr's reading of them."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from ...model import names
from . import keys, notes

if TYPE_CHECKING:
    from zarr.abc.store import Store


async def below(store: Store, path: str = "") -> dict[str, bytes]:
    """The metadata of a node, and of all that are below it."""

    async def read(*entries: str) -> dict[str, bytes]:
        found = {key: await keys.get(store, key) for key in map(inside, entries)}
        return {key: content for key, content in found.items() if content is not None}

    def inside(name: str) -> str:
        return names.full_name(path, name)

    found = await read("zarr.json") or await read(".zarray", ".zgroup")
    if not found:
        return found
    is_group = inside(".zgroup") in found
    if inside("zarr.json") in found:
        is_group = _is_group(found[inside("zarr.json")])
    else:
        found |= await read(".zattrs", *[".zmetadata"] * is_group)
    if is_group:
        entries = sorted({entry async for entry in store.list_dir(path)} - keys.METADATA)
        inner = (below(store, inside(it)) for it in entries if not it.startswith(notes.HIDDEN))
        for each in await keys.each(inner):
            found |= each
    return found


def _is_group(text: bytes) -> bool:
    try:
        return bool(json.loads(text)["node_type"] == "group")
    except (ValueError, LookupError, TypeError):
        return False
