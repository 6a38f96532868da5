"""Units as CF and ecCodes spell them, and the exact conversion between two."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any, NamedTuple

from .doubt import DoubtError

WATER = " of water equivalent"
_MOST_CHARACTERS = 80
_PURE = ("1", "(0 - 1)", "(0-1)", "0-1", "dimensionless", "numeric", "proportion", "fraction")
# What pint lacks, or takes for something else.
_SPELLINGS = {
    f"{WATER}$": "",
    r"^(deg(rees?)?[ _]?|°)(C|[Cc]elsius)$|^Celsius$": "degC",
    r"^(deg(rees?)?[ _]?|°)(F|[Ff]ahrenheit)$": "degF",
    r"^(deg(rees?)?[ _]?|°)(K|[Kk]elvin)$|^Kelvin$": "K",
    r"^[Dd]egrees?[ _]true$": "degree",
    r"^mb$": "mbar",
    r"^%$": "percent",
}
_TERM = re.compile(r"\s*([/.*]?)\s*([A-Za-zµ_]+)(?:\^|\*\*)?([-+]?\d)?")


class Conversion(NamedTuple):
    """A value in the variable's units is `scale` times that in the entry's, plus `offset`."""

    scale: Fraction
    offset: Fraction


class _Units(NamedTuple):
    size: Fraction  # In base units.
    zero: Fraction
    powers: dict[str, int]  # Of base units. An angle is one, though it has no dimension.
    cancelled: frozenset[str]  # What a ratio is of: a mass fraction is no volume fraction.


def conversion(entry: str, own: str) -> Conversion:
    """Doubts units that are not those of the same kind of quantity."""
    if entry == own:
        return Conversion(Fraction(1), Fraction())
    theirs, ours = _parsed(entry), _parsed(own)
    if ours is None:
        raise DoubtError(f"its units, {own}, are not understood")
    if (
        theirs is None
        or theirs.powers != ours.powers
        or (not ours.powers and ours.cancelled not in (theirs.cancelled, frozenset()))
    ):
        raise DoubtError(f"its units, {own}, do not agree with the entry's, {entry}")
    return Conversion(theirs.size / ours.size, (theirs.zero - ours.zero) / ours.size)


def is_pressure(units: str) -> bool:
    found, pascal = _parsed(units), _parsed("Pa")
    return bool(found and pascal and found.powers == pascal.powers)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> _Units | None:
    """Only single words go to pint, which would evaluate any arithmetic in a file's text."""
    import pint

    if text.lower() in _PURE:
        return _Units(Fraction(1), Fraction(), {}, frozenset())
    if len(text) > _MOST_CHARACTERS:
        return None
    for spelling, ours in _SPELLINGS.items():
        text = re.sub(spelling, ours, text)
    text = re.sub(r"^1\s*(?=/)", "", text)
    size, zero, at, has_divided = Fraction(1), Fraction(), 0, False
    powers: dict[str, int] = {}
    while at < len(text):
        term = _TERM.match(text, at)
        # People and programs disagree on whether `kg/m2 s` divides by the second.
        if term is None or (has_divided and term[1] != "/"):
            return None
        at, has_divided = term.end(), term[1] == "/"
        power = int(term[3] or 1) * (-1 if has_divided else 1)
        try:
            start, end = (
                _registry().Quantity(Fraction(n), term[2]).to_root_units() for n in (0, 1)
            )
        except (pint.PintError, ValueError):
            return None
        if (zero := Fraction(start.magnitude)) and text != term[2]:
            return None
        size *= (Fraction(end.magnitude) - zero) ** power
        for base, own in end.unit_items():
            powers[base] = powers.get(base, 0) + own * power
    left = {base: power for base, power in powers.items() if power}
    return _Units(size, zero, left, frozenset(powers.keys() - left.keys())) if at else None


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(non_int_type=Fraction)
