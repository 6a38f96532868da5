"""The entries of `compression-recommendations`, which is slow to load, and so is loaded late."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from .doubt import DoubtError

if TYPE_CHECKING:
    from compression_recommendations import Recommendations

PACKAGE = "compression-recommendations"
SHORT_NAME, VARIABLE_NAME, STANDARD_NAME = "grib-short-name", "cf-short-name", "cf-standard-name"
_LEVEL = "level-kind"
_NAMES = (SHORT_NAME, VARIABLE_NAME, STANDARD_NAME)


def source() -> str:
    """The package and the version of its entries."""
    return f"{PACKAGE} {_provided().version}"


def short_names(kind: str, name: str | None) -> set[str]:
    """ECMWF's short names for which the entries take this name of this kind."""
    return _aliases().get((kind, name or ""), set())


def requirements(short_name: str, level: str) -> list[Mapping[str, Any]]:
    """Those of every entry for a parameter on a kind of level. All must hold."""
    markers = {SHORT_NAME: short_name, _LEVEL: level}
    found: list[Mapping[str, Any]] = []
    for entry, leaves in _entries():
        if (SHORT_NAME, short_name) not in leaves:
            continue
        if others := {kind for kind, _ in leaves} - {*_NAMES, _LEVEL}:
            raise DoubtError(f"an entry for {short_name} depends on its {min(others)}")
        if entry.matches(markers=markers):
            found += [each.get_config() for each in entry.requirements]
    return found


def _provided() -> Recommendations:
    from compression_recommendations import Recommendations

    provided: Recommendations = Recommendations.provide
    return provided


@cache
def _entries() -> list[tuple[Any, set[tuple[str, Any]]]]:
    return [(it, set(_leaves(it.get_config()))) for it in _provided().recommendations]


@cache
def _aliases() -> dict[tuple[str, str], set[str]]:
    """An entry may serve several parameters. It then groups the names of each."""
    found: dict[tuple[str, str], set[str]] = {}

    def visit(group: Mapping[str, Any]) -> None:
        names = [leaf for leaf in _leaves(group) if leaf[0] in _NAMES]
        if len(own := {name for kind, name in names if kind == SHORT_NAME}) == 1:
            for name in names:
                found.setdefault(name, set()).update(own)
        else:
            for inner in group.get("filters", ()):
                visit(inner)

    for entry in _provided().recommendations:
        visit(entry.get_config())
    return found


def _leaves(group: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if "filters" not in group:
        yield group["kind"], group.get("value")
    for inner in group.get("filters", ()):
        yield from _leaves(inner)
