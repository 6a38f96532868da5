"""A store's groups and arrays, as each one's own metadata describes it."""

from __future__ import annotations

import contextlib
import json
import posixpath
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import zarr
from zarr.buffer import default_buffer_prototype
from zarr.errors import GroupNotFoundError

from ...._error import Error
from . import keys

if TYPE_CHECKING:
    from zarr.abc.store import Store


def members(store: Store) -> dict[str, Any]:
    """Each by its path, parents first. The root's is empty."""
    with warnings.catch_warnings(), naming_damage(store):
        # It is as likely to be a README as an array. `require_whole` tells them apart.
        warnings.filterwarnings("ignore", "Object at .* is not recognized")
        try:
            return _from(store, "", None)
        except GroupNotFoundError:
            raise Error("it is not a Zarr group: it has no zarr.json or .zgroup") from None


@contextlib.contextmanager
def naming_damage(store: Store) -> Iterator[None]:
    """Says which metadata could not be parsed."""
    try:
        yield
    except Error:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if fault := keys.waited_for(_malformed(store)):
            raise Error(fault, "corrupt-stream") from error
        if isinstance(error, KeyError):
            raise Error(f"its metadata lacks {error}", "corrupt-stream") from error
        raise


async def _malformed(store: Store) -> str | None:
    """The first metadata that is no JSON object. Zarr does not say which it was reading."""
    for path in sorted(await keys.nodes_below(store, "")):
        for key in sorted(posixpath.join(path, name) for name in keys.METADATA):
            if (content := await store.get(key, default_buffer_prototype())) is None:
                continue
            try:
                if not isinstance(json.loads(content.to_bytes()), dict):
                    return f"{key} is damaged: it is not a JSON object"
            except ValueError:
                return f"{key} is damaged: it is {'not JSON' if len(content) else 'empty'}"
    return None


def require_whole(store: Store, found: dict[str, Any]) -> None:
    """Refuses a store with arrays or groups that are not among those found."""
    if skipped := sorted(keys.nodes(store) - found.keys()):
        raise Error(
            f"Zarr skips {', '.join(skipped)}: each array and group needs whole metadata in "
            f"format {found[''].metadata.zarr_format}, a group above it, and a name with no "
            "backslash",
            "unsupported",
        )


def _from(store: Store, path: str, zarr_format: Any) -> dict[str, Any]:
    # Each group is opened anew, as any may have consolidated metadata of its own.
    group = zarr.open_group(
        store, mode="r", path=path, zarr_format=zarr_format, use_consolidated=False
    )
    found: dict[str, Any] = {path: group}
    for _, member in sorted(group.members(), key=lambda pair: pair[0]):
        if isinstance(member, zarr.Group):
            found |= _from(store, member.path, group.metadata.zarr_format)
        else:
            found[member.path] = member
    return found
