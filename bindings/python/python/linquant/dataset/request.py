"""What the user asks of a copy."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    from .plan import Bounds


NetcdfFormat: TypeAlias = Literal["classic", "64bit-offset", "cdf5", "netcdf4-classic", "netcdf4"]
Selection: TypeAlias = Mapping[str, object]


@dataclasses.dataclass(frozen=True)
class Part:
    """What `expand` takes of a dataset. By default it is the whole."""

    variables: str | Sequence[str] | None = None
    select: Selection = dataclasses.field(default_factory=dict)
    salvage: bool = False


@dataclasses.dataclass(frozen=True)
class Request:
    """The keywords of `shrink`. With no `bounds` at all, the copy needs no linquant to read."""

    bounds: Bounds | None
    packing: str | None = None
    keep_extremes: bool = True
    chunks: Mapping[str, int] = dataclasses.field(default_factory=dict)
    shards: Mapping[str, int] = dataclasses.field(default_factory=dict)
    zarr_format: int | None = None
    along: str | None = None
    force: bool = False
    netcdf_format: NetcdfFormat | None = None
    part: Part = dataclasses.field(default_factory=Part)
    transform: str | None = None
    is_append: bool = False
    recommended: bool = False
