"""Which variables hold measurements, and which say where, when or what those are."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from ..model.names import Groups, full_name, variables

if TYPE_CHECKING:
    import xarray as xr

    from .meaning import Meaning

_COORDINATE = "a coordinate"
_BOUNDS = "cell bounds"
_TERM = "a term of a vertical coordinate"
_MEASURE = "a cell measure or weight"
_GRID = "a part of the grid's description"
_FLAG = "a flag"
_TIME = "a time"
_CODE = "a code from a table"

# What a variable is if an attribute names it: in CF and UGRID, and in NCAR's and GFDL's files.
_REFERENCES = {
    r"(\w+_)?coordinates|coordinate_interpolation|interpolation_parameters": _COORDINATE,
    r"bounds|bounds_tie_points|climatology|edges": _BOUNDS,
    r"formula_terms|(A|B|P0)_var": _TERM,
    r"cell_measures": _MEASURE,
    r"ancillary_variables|quantization|aggregated_data": "ancillary to another variable",
    r"\w+_connectivity|(part_)?node_count|nodes|interior_ring|geometry": _GRID,
    r"grid_mapping|mesh|location_index_set|tie_point_mapping": _GRID,
}
# In these, a word that ends in a colon is a label. In the others it is a variable too.
_LABELLED = ("aggregated_data", "cell_measures", "formula_terms", "interpolation_parameters")

# What a variable is if it has an attribute whose text matches, in any case.
_MARKS = (
    ("flag_values flag_masks flag_meanings", r".*", _FLAG),
    ("standard_name", r".*(_flag|number_of_observations|_binary_mask)|area_type|region", _FLAG),
    ("units GRIB_units", r".*\b(code|flag) ?table\b.*", _CODE),
    ("GRIB_name", r"(categorical|type of) .*|.* type( \(.*)?", _CODE),
    # A bound on each coefficient is none on the field that they add up to.
    ("GRIB_gridType", r"(\w+_)?(sh|bf)", "spectral coefficients"),
    ("units", r"(.*\s)?since(\s.*)?|day as %.*", _TIME),
    ("dtype", r"timedelta64.*", _TIME),
    ("standard_name", r"time|forecast_(reference_time|period)", _TIME),
    ("axis cartesian_axis", r"[XYZT]", _COORDINATE),
    ("_CoordinateAxisType formula_terms computed_standard_name", r".+", _COORDINATE),
    ("units", r"deg(rees?)?([ _]?(north|east|south|west|[NE])|[ _][SW])", _COORDINATE),
    ("standard_name long_name", r"(grid_)?(latitude|longitude)", _COORDINATE),
    ("standard_name", r".*_coordinate|depth|height|altitude|model_level_number", _COORDINATE),
    ("cf_role compress sample_dimension instance_dimension start_index", r".*", _GRID),
    ("standard_name", r"cell_area|cell_thickness|ocean_volume", _MEASURE),
    ("long_name", r"(.*\b)?(weights|(gauss\w*|area|latitude|quadrature) weight)\b.*", _MEASURE),
    ("long_name", r".*\bhybrid\b.*\bcoef.*|vertical coordinate formula term.*", _TERM),
)
# What a variable is by its customary name, in any case, if its units match too.
_NAMES = (
    (
        r"(\w+_|[xcvutr])?(lat|lon|long|latitude|longitude)s?(2d|_\w+)?",
        r"(deg|rad).*|",
        _COORDINATE,
    ),
    (r"hy[ab][im]|[ab]k", r"h?Pa|1|none|", _TERM),
    (r"gw|(\w+_)?(weights?|wgts?)", r"1|none|dimensionless|", _MEASURE),
)
_LENGTH = r"[ck]?m|(centi|kilo)?met(er|re)s?"
_PRESSURE = r"h?Pa|mb|[md]bar|(milli|deci)bars?"


def of(groups: Groups, meanings: Mapping[str, Meaning]) -> dict[str, str]:
    """What each variable is, by its full name, if its metadata says that it is no measurement."""
    known = variables(groups)
    found = dict(_named_by_others(groups, known))
    for path, dataset in groups.items():
        axes = {key for key in dataset.coords if _is_spatial_axis(dataset.variables[key])}
        crossed = {dim for each in dataset.variables.values() if each.ndim > 1 for dim in each.dims}
        for key, variable in dataset.variables.items():
            name = full_name(path, key)
            role = _COORDINATE if key in dataset.coords else _own_role(str(key), variable)
            if variable.ndim == 1 and variable.dims[0] in axes & crossed:
                # Weights, spacings and coefficients often say nothing of themselves.
                role = role or "a property of one axis of the grid"
            role = role or _role_by_type(meanings[name])
            if role and name not in found:
                found[name] = role
    return {name: found[name] for name in known if name in found}


def _own_role(name: str, variable: xr.Variable) -> str | None:
    for keys, pattern, role in _MARKS:
        if any(key in variable.attrs and _says(variable, key, pattern) for key in keys.split()):
            return role
    for pattern, units, role in _NAMES:
        if re.fullmatch(pattern, name, re.IGNORECASE) and _says(variable, "units", units):
            return role
    # Fluxes and stresses have a `positive` too.
    if "positive" in variable.attrs and _says(variable, "units", _LENGTH):
        return _COORDINATE
    return None


def _role_by_type(meaning: Meaning) -> str | None:
    if meaning.dtype.kind in "iu" and meaning.has_whole_steps:
        return "integers"
    return None if meaning.dtype.kind in "iufc" else "not numbers"


def _is_spatial_axis(variable: xr.Variable) -> bool:
    return variable.ndim == 1 and (
        _own_role(str(variable.dims[0]), variable) == _COORDINATE
        or "positive" in variable.attrs
        or _says(variable, "units", _PRESSURE)
    )


def _says(variable: xr.Variable, key: str, pattern: str) -> bool:
    # The patterns backtrack, and what marks a variable is short.
    text = " ".join(_words(variable, key))[:200]
    return re.fullmatch(pattern, text, re.IGNORECASE) is not None


def _named_by_others(groups: Groups, known: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    for path, dataset in groups.items():
        owners: list[xr.Dataset | xr.Variable] = [dataset, *dataset.variables.values()]
        for owner in owners:
            yield from named_by(owner, path, known)


def named_by(
    owner: xr.Dataset | xr.Variable, path: str, known: Mapping[str, object]
) -> Iterator[tuple[str, str]]:
    """The full name and role of each variable that the attributes of one at `path` refer to."""
    for key in map(str, (*owner.attrs, *owner.encoding)):
        for pattern, role in _REFERENCES.items():
            for word in _words(owner, key) if re.fullmatch(pattern, key) else ():
                reference = word if key in _LABELLED else word.removesuffix(":")
                yield from ((name, role) for name in _resolved(reference, path, known))


def _words(owner: xr.Dataset | xr.Variable, key: str) -> list[str]:
    value = owner.attrs.get(key, owner.encoding.get(key, ""))
    items = value if isinstance(value, list | tuple) else [value]
    texts = (item.decode("latin-1") if isinstance(item, bytes) else str(item) for item in items)
    # Fortran pads with NUL, and people part names with commas or leave no space after a label.
    return re.findall(r"[^\s\0,:]+:?", " ".join(texts))


def _resolved(reference: str, path: str, known: Mapping[str, object]) -> list[str]:
    """As CF searches: a path is followed, and a bare name is sought upwards and then anywhere."""
    if "/" in reference:
        return [posixpath.normpath(posixpath.join("/", path, reference)).lstrip("/")]
    while (name := full_name(path, reference)) not in known:
        if not path.strip("/"):
            return [each for each in known if posixpath.basename(each) == reference]
        path = posixpath.dirname(path)
    return [name]
