"""One entry of a policy: what it asks for the variables that it matches."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from ..._error import Error
from ..._settings import config
from ..cf.numbers import Interval
from . import transforms

KINDS = ("abs_error", "pointwise_error", "rel_error")
_KEYS = (*KINDS, "valid_range", "keep_extremes", "packing", "transform", "chunks", "optional")


@dataclasses.dataclass(frozen=True)
class Entry:
    """What is None is left to the command. The default is lossless."""

    bound: Mapping[str, float] = dataclasses.field(default_factory=dict)
    valid_range: Interval | None = None  # In physical units.
    keep_extremes: bool | None = None
    packing: str | None = None
    transform: str | Literal[False] | None = None  # False declines the command's.
    chunks: Mapping[str, int] = dataclasses.field(default_factory=dict)
    is_optional: bool = False

    @classmethod
    def of(cls, name: object, given: object) -> Entry:
        """Refuses what would be wrong for any variable."""
        if not isinstance(name, str):
            raise Error(f"a bound's name must be text, not {name!r}", "invalid-config")
        try:
            return cls._read(given)
        except Error as error:
            raise Error(f"{name}: {error}", "invalid-config") from error

    @classmethod
    def _read(cls, given: object) -> Entry:
        if not isinstance(given, Mapping) or not given:
            raise Error(f'expected a bound such as {{"abs_error": 0.01}}, not {given!r}')
        for key in given:
            if key not in _KEYS:
                raise Error(f"{key!r} is not one of {', '.join(_KEYS)}")
        bound = {kind: given[kind] for kind in KINDS if kind in given}
        settings = config.settings(**(bound or {"abs_error": 0}), packing=given.get("packing"))
        checked = config.check("linquant", settings)
        return cls(
            {kind: float(checked[kind]) for kind in KINDS if bound and kind in checked},
            _limits(given.get("valid_range")),
            _flag(given, "keep_extremes"),
            settings.get("packing"),
            _transform(given),
            _chunks(given.get("chunks", {})),
            bool(_flag(given, "optional")),
        )

    @property
    def is_lossy(self) -> bool:
        return any(self.bound.values())

    @property
    def encoding(self) -> dict[str, Any]:
        """How values are to be encoded, apart from the bound, as an entry spells it."""
        keys = "valid_range", "keep_extremes", "packing", "transform"
        return {key: value for key in keys if (value := getattr(self, key)) is not None}

    def spelled(self) -> dict[str, Any]:
        """As a policy has it."""
        chunks = {"chunks": dict(self.chunks)} if self.chunks else {}
        optional = {"optional": True} if self.is_optional else {}
        return {**(self.bound or {"abs_error": 0.0}), **self.encoding, **chunks, **optional}


def _flag(given: Mapping[str, object], key: str) -> bool | None:
    if key not in given:
        return None
    if not isinstance(given[key], bool | np.bool_):
        raise Error(f"{key} must be true or false, not {given[key]!r}")
    return bool(given[key])


def _transform(given: Mapping[str, object]) -> str | Literal[False] | None:
    if "transform" not in given:
        return None
    return given["transform"] is not False and (transforms.checked(given["transform"]) or False)


def _limits(given: Any) -> Interval | None:
    if given is None:
        return None
    match given.tolist() if isinstance(given, np.ndarray) else given:
        case [low, high] if _is_end(low) and _is_end(high):
            limits = _end(low, -math.inf), _end(high, math.inf)
            if limits[0] > limits[1]:
                raise Error(f"the limits of valid_range cross: {low} is above {high}")
            return limits
    raise Error(
        f"valid_range must be a low and a high limit, such as [0, 100] or [0, null], not {given!r}"
    )


def _is_end(end: Any) -> bool:
    return end is None or (isinstance(end, Real) and not isinstance(end, bool) and end == end)


def _end(end: Any, if_open: float) -> float:
    return if_open if end is None else int(end) if isinstance(end, Integral) else float(end)


def _chunks(given: object) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise Error(f'chunks must map dimensions to lengths, as {{"time": 24}}, not be {given!r}')
    for name, length in given.items():
        if not isinstance(length, Integral) or isinstance(length, bool) or int(length) < 1:
            raise Error(f"a chunk's length along {name} must be 1 or more, not {length!r}")
    return {str(name): int(length) for name, length in given.items()}
