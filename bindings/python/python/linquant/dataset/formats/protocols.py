"""What a format's reader implements. `targets` calls the writers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from pathlib import Path

    from ..model.names import Groups


class Sizes(NamedTuple):
    """In bytes, as stored."""

    total: int
    variables: dict[str, int]  # Their values, by full name.


class Codecs(NamedTuple):
    """What a variable's chunks pass through, according to its metadata."""

    names: tuple[str, ...]
    ours: dict[str, Any] | None = None  # What it says of linquant's settings, if that is one.


class Reader(Protocol):
    """One dataset. Whatever it cannot give as it is stored, it refuses by name."""

    label: str

    def open(self) -> AbstractContextManager[Groups]:
        """The groups by path, parents first, with values and attributes as they are stored.

        Each has `encoding["unlimited_dims"]`, and may have `encoding["dimensions"]`: the lengths of
        those that it defines, whether used or not. A dimension that a nearer one of its name hides
        is named by its path, such as `/x`.
        """

    def sizes(self) -> Sizes: ...

    def codecs(self) -> dict[str, Codecs]:
        """By full name, where the format tells."""
        return {}

    def paths(self) -> list[Path]:
        """Where it lies on this machine. An output spares these, and takes their permissions."""

    def contradictions(self) -> list[str]:
        """Each way in which other readers would see another dataset than `open` gives."""
        return []
