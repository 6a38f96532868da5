"""Which of ECMWF's parameters a variable is, by all that it says of itself."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from . import catalogue
from .catalogue import SHORT_NAME, STANDARD_NAME, VARIABLE_NAME
from .doubt import DoubtError

# The tables of ocean and seasonal products, which use `sst` and others again.
_NAMESAKES = range(150_000, 200_000)
_SPREAD = re.compile(r":\s*(standard_deviation|variance|range)\b")
_ENSEMBLE_SPREADS = ("es", "ses", "taes")


class Parameter(NamedTuple):
    """A row of ecCodes' table."""

    short_name: str
    number: str
    name: str
    units: str
    standard_name: str


def text(attrs: Mapping[Any, Any], key: str) -> str | None:
    """An attribute, unless it is empty or is ecCodes' word for that."""
    value = attrs.get(key, "")
    found = (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()
    return None if found in ("", "unknown", "~") else found


def short_name_of(name: str, attrs: Mapping[Any, Any]) -> str:
    """The parameter of the entries that its names point to. `confirm` must follow."""
    by_name = catalogue.short_names(VARIABLE_NAME, name) or catalogue.short_names(SHORT_NAME, name)
    if stated := text(attrs, "GRIB_shortName"):
        if not catalogue.short_names(SHORT_NAME, stated):
            raise DoubtError(f"no entry has its short name, {stated}")
        if by_name and stated not in by_name:
            raise DoubtError(f"its name conflicts with its GRIB_shortName, {stated}")
        return stated
    found = by_name or catalogue.short_names(STANDARD_NAME, text(attrs, "standard_name"))
    if len(found) != 1:
        raise DoubtError("several entries have its name" if found else "no entry has its name")
    return min(found)


def confirm(short_name: str, attrs: Mapping[Any, Any]) -> None:
    """Doubts a variable that says, in any other way, that it is something else."""
    known = parameter(short_name)
    standard_name = text(attrs, "standard_name")
    if (
        standard_name
        and short_name not in catalogue.short_names(STANDARD_NAME, standard_name)
        and standard_name != known.standard_name
        and standard_name != _later_standard_name(known)
    ):
        raise DoubtError(f"its standard_name, {standard_name}, conflicts with {short_name}")
    # One quantity may have a second number for other units, and then has the same name.
    number, name = text(attrs, "GRIB_paramId"), text(attrs, "GRIB_name") or ""
    if number not in (None, known.number) and name.lower() != known.name.lower():
        raise DoubtError(
            f"it is parameter {number}, and the entry's {short_name} is {known.number}"
        )
    if (
        _SPREAD.search(text(attrs, "cell_methods") or "")
        or text(attrs, "GRIB_dataType") in _ENSEMBLE_SPREADS
        or text(attrs, "GRIB_stepType") in ("sd", "stdanom", "cov", "diff", "ratio")
    ):
        raise DoubtError(f"it is a spread or a difference of {short_name}, not its value")


@cache
def parameter(short_name: str) -> Parameter:
    """ERA5's of this name. GRIB 1 lacks a few, and ecCodes would complain, so it comes second."""
    for sample in "GRIB2", "GRIB1":
        found = _row(sample, "shortName", short_name)
        if found and found.short_name == short_name and int(found.number) not in _NAMESAKES:
            return found
    raise DoubtError(f"ecCodes' table has no {short_name}, so the entry's units are not known")


@cache
def _later_standard_name(known: Parameter) -> str | None:
    """GRIB 2's table gives more of them."""
    found = _row("GRIB2", "paramId", int(known.number))
    return found.standard_name if found else None


def _row(sample: str, key: str, value: str | int) -> Parameter | None:
    import eccodes

    message = eccodes.codes_grib_new_from_samples(sample)
    try:
        with contextlib.suppress(eccodes.CodesInternalError):
            eccodes.codes_set(message, key, value)
            keys = "shortName", "paramId", "name", "units", "cfName"
            return Parameter(*(eccodes.codes_get(message, each, str) for each in keys))
        return None
    finally:
        eccodes.codes_release(message)
