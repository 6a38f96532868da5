"""Which variable gets which entry of the user's policy."""

from __future__ import annotations

import fnmatch
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias

from ..._error import Error
from .entries import Entry

Bounds: TypeAlias = Mapping[str, Mapping[str, Any]]
_ByName: TypeAlias = dict[str, Mapping[str, float]]

MOST_PATTERN_CHARACTERS = 1024  # fnmatch takes quadratic time over open brackets.


def parsed(bounds: Bounds) -> dict[str, Entry]:
    """Each entry by its key, in order. Refuses what would be wrong for any dataset."""
    if not isinstance(bounds, Mapping):
        raise _invalid(f"bounds must map names of variables to bounds, not be {bounds!r}")
    found = {key: Entry.of(key, given) for key, given in bounds.items()}
    for key in found:
        if f"/{key}" in found:
            raise _invalid(f"{key!r} is given twice, once as '/{key}'")
    return found


def entries(known: Collection[str], bounds: Bounds) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """The entries that full names give, and those that the earliest pattern gives the others."""
    named: dict[str, Entry] = {}
    patterned: dict[str, Entry] = {}
    for key, entry in parsed(bounds).items():
        if (name := key.removeprefix("/")) in known:
            named[name] = entry
        elif found := _matches(known, key):
            patterned = dict.fromkeys(found, entry) | patterned
        elif not entry.is_optional:
            listed = ", ".join(known) or "none"
            raise _invalid(f"{key!r} matches no variable; the variables are: {listed}")
    return named, {name: entry for name, entry in patterned.items() if name not in named}


def match(known: Collection[str], bounds: Bounds) -> tuple[_ByName, _ByName]:
    """As `entries`, but only their bounds."""
    named, patterned = ({k: v.bound for k, v in each.items()} for each in entries(known, bounds))
    return named, patterned


def encodings(known: Collection[str], bounds: Bounds) -> dict[str, dict[str, Any]]:
    """The packing, transform and limits that each variable's entry sets, as it spells them."""
    named, patterned = entries(known, bounds)
    return {name: (named.get(name) or patterned.get(name) or Entry()).encoding for name in known}


def matching(known: Collection[str], bounds: Bounds) -> Bounds:
    """The part of a policy that concerns these variables."""
    return {
        key: given
        for key, given in bounds.items()
        if key.removeprefix("/") in known or _matches(known, key)
    }


def require_dimensions(dimensions: Collection[str], bounds: Bounds) -> None:
    """Refuses chunks along what is no dimension, unless their entry is optional."""
    for key, entry in parsed(bounds).items():
        for name in () if entry.is_optional else entry.chunks:
            if name not in dimensions:
                fault = f"the chunks name {name}, which is not among the dimensions"
                raise _invalid(f"{key}: {fault}: {', '.join(sorted(dimensions))}")


def _matches(known: Collection[str], key: str) -> list[str]:
    pattern = key.removeprefix("/")
    if len(pattern) > MOST_PATTERN_CHARACTERS:
        raise _invalid(
            f"the pattern that starts {key[:20]!r} has {len(pattern)} characters, "
            f"and {MOST_PATTERN_CHARACTERS} is the most"
        )
    return [each for each in known if fnmatch.fnmatchcase(each, pattern)]


def _invalid(message: str) -> Error:
    return Error(message, "invalid-config")
