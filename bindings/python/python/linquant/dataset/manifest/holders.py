"""What a manifest needs of a stored dataset, which may be too damaged for its format's reader."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, TypeAlias

from .record import Grid, Index, Node, Nodes

# Gets a variable's full name, a chunk's index, and its digest, which is None if it is absent.
Take: TypeAlias = Callable[[str, Index, "bytes | None"], None]
Wanted: TypeAlias = Iterable[tuple[str, Grid, list[Index]]]


class Claim(NamedTuple):
    """What a dataset says of its own making."""

    text: Any = None  # Its manifest.
    is_sealed: bool = False  # Whether it was written with one.
    is_ours: bool = False  # If so, every chunk was written, even one of only fills.


class Holder(Protocol):
    def claim(self) -> Claim: ...

    def nodes(self) -> Mapping[str, Node | None]:
        """What is there now. One whose metadata cannot be read is None."""

    def copies(self) -> Iterable[tuple[str, Mapping[str, Node | None]]]:
        """Each further copy of the metadata that readers use, and the group that it covers."""
        return ()

    def named(self) -> Iterable[str]:
        """The variables that the dataset says it has, other than in a manifest."""
        return ()

    def is_growing(self) -> bool:
        """Whether an append is under way, or was interrupted."""
        return False

    def page(self, path: str, node: Node, name: str) -> str | bytes | None:
        return node.pages.get(name)

    def census(self, nodes: Nodes) -> Mapping[str, tuple[list[Index], list[str]]]:
        """For each variable, the chunks of its grid that are absent, and the keys beyond it."""

    def read(self, wanted: Wanted, take: Take) -> None:
        """Takes digests of the stored bytes, and decodes nothing."""

    def variable(self, path: str) -> tuple[Any, dict[str, Any]]:
        """All its values, and its attributes."""
