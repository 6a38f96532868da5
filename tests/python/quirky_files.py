"""Small netCDF files, each with the quirks of one kind of real file."""

import netCDF4
import numpy as np

f4 = np.float32
DEFAULT_FILL = f4(netCDF4.default_fillvals["f4"])
GRID = ("lat", "lon")
SHAPE = (48, 64)
LAND = np.add.outer(np.arange(48), np.arange(64)) % 37 < 9


def field(low, high, shape=SHAPE):
    """Waves and a little noise, from `low` to `high`."""
    phase = sum(np.sin(index / 7) for index in np.indices(shape))
    values = phase + np.random.default_rng(0).normal(0, 0.02, shape)
    return low + (high - low) * (values - values.min()) / np.ptp(values)


def add(group, name, dtype, dimensions, values, fill=None, storage=None, **attributes):
    for dimension, size in zip(dimensions, np.shape(values), strict=True):
        if dimension not in group.dimensions:
            group.createDimension(dimension, None if dimension in ("time", "report") else size)
    variable = group.createVariable(name, dtype, dimensions, fill_value=fill, **(storage or {}))
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[...] = values
    return variable


def add_grid(group, fill=None):
    add(group, "lat", "f4", ["lat"], np.linspace(-87.3, 87.3, 48), fill, units="degrees_north")
    add(group, "lon", "f4", ["lon"], np.linspace(0.1, 354.7, 64), fill, units="degrees_east")


def characters(words, length):
    return np.array(words, f"S{length}").view("S1").reshape(len(words), length)


def model(file):
    """An unlimited axis, a history of several lines, and cell bounds that name no variable."""
    file.setncatts({"history": "cut out\n\nconverted", "formula": "\np = A + B × PS  \n"})
    add_grid(file)
    add(file, "time", "f8", ["time"], [31.1, 59.7], units="days since 1980-01-01 00:00:00")
    add(file, "lev", "f4", ["lev"], [4.809, 501.3, 992.5], positive="down", bounds="ilev")
    add(file, "T", "f4", ["time", "lev", *GRID], field(190, 310, (2, 3, *SHAPE)), units="K")
    add(file, "PS", "f8", ["time", *GRID], field(5e4, 1.04e5, (2, *SHAPE)), units="Pa")
    return ["T", "PS"]


def ocean(file):
    """netCDF's default fill, declared and not, and 2-D coordinates."""
    land = np.where(LAND, DEFAULT_FILL, field(-2, 31))
    shared = {"coordinates": "lat2d lon2d", "z_t": f4(500.622), "time": 365031.0}
    add(file, "t", "f4", ["j", "i"], land, DEFAULT_FILL, missing_value=DEFAULT_FILL, **shared)
    add(file, "undeclared", "f4", ["j", "i"], land, **shared)
    add(file, "lat2d", "f4", ["j", "i"], field(-79, 89), units="degrees_north")
    add(file, "lon2d", "f4", ["j", "i"], field(0, 360), units="degrees_east")
    return ["t", "undeclared"]


def grouped(file):
    """Groups, some empty, with string attributes and strings, and deflated."""
    for group in file, file.createGroup("a"), file.createGroup("a/b"):
        group.setncattr_string("title", f"The group {group.path}")
        add_grid(group)
        add(group, "time", "i4", ["time"], [7], units="Month")
        values = field(-20, 30 * len(group.path), (1, *SHAPE))
        wind = add(group, "U", "f4", ["time", *GRID], values, -999, {"zlib": True})
        wind.setncattr_string("units", "m/s")
    add(file, "site", str, ["sites"], np.array(["Tromsø", "", "Perth"], object))
    file.createGroup("empty")
    return ["U", "a/U", "a/b/U"]


def climatology(file):
    """`_FillValue` and `missing_value` differ, and so do the variables' scales."""
    add_grid(file, -999)
    add(file, "date", "i4", ["date"], [197906], -999)
    for name, high in {"SHUM": 2e-5, "Z3": 3e4}.items():
        values = np.where(LAND, 1e36, field(high / 100, high))
        values[5, ::3] = -999
        add(file, name, "f4", GRID, values, 1e36, missing_value=f4(-999))
    return ["SHUM", "Z3"]


def packed(file):
    """Packed integers, fills of NaN, and a scalar time."""
    add_grid(file, np.nan)
    add(file, "time", "i4", [], 837420, units="hours since 1900-01-01", calendar="gregorian")
    codes = np.where(LAND, -32767, field(-32766, 32767).round())
    shared = {"coordinates": "time", "missing_value": np.int16(-32767)}
    for name, scale, offset in ("t2m", 8.4108e-4, 295.9263), ("sp", f4(0.55467), f4(85005.41)):
        add(file, name, "i2", GRID, codes, -32767, scale_factor=scale, add_offset=offset, **shared)
    add(file, "t2m_C", "f4", GRID, np.where(LAND, np.nan, field(-5, 50)), np.nan)
    return ["t2m", "sp", "t2m_C"]


def storm(file):
    """Fills that are close to the data, and one line of text."""
    add_grid(file)
    add(file, "t", "f4", GRID, np.where(LAND, -9999, field(234, 308)), -9999)
    add(file, "depth", "f4", GRID, np.where(LAND, -999, field(-998.9, 4000)), -999, time=0)
    add(file, "reftime", "S1", ["timelen"], characters(["1996 01 05 00:00"], 20)[0])
    return ["t", "depth"]


def stations(file):
    """Text, bytes, and short variables, some with one value or none."""
    count = 900
    add(file, "id", "S1", ["report", "id_len"], characters([f"K{n}" for n in range(count)], 12))
    add(file, "time", "S1", ["report", "time_len"], characters(["1995 03 18"] * count, 20))
    add(file, "Ptend", "S1", ["report"], np.resize(np.array([b"2", b"", b"\xff"]), count))
    add(file, "WX", "i1", ["report", "layers"], np.resize([0, 61, -127, 3, 10], (count, 4)))
    values = field(-30, 35, (count,))
    add(file, "T", "f4", ["report"], np.where(values > 33, -9999, values), -9999)
    add(file, "SNOW", "f4", ["report"], np.full(count, -9999), -9999)
    add(file, "SST", "f4", ["report"], np.full(count, DEFAULT_FILL))
    add(file, "reftime_PRECIP", "f4", ["report"], np.full(count, 6.1))
    return ["T"]


def regional(file):
    """A fraction, a grid mapping and time bounds."""
    units = "seconds since 1949-12-01 00:00:00"
    add(file, "time", "f8", ["time"], [43200.5], units=units, bounds="time_bnds")
    add(file, "time_bnds", "f8", ["time", "bnds"], [[0.25, 86400.75]], units=units)
    add(file, "pole", "S1", [], np.array(b"", "S1"), grid_north_pole_latitude=f4(39.25))
    add_grid(file)
    fraction = field(-0.3, 1.3, (1, *SHAPE)).clip(0, 1)
    add(file, "FR_LAND", "f4", ["time", *GRID], fraction, grid_mapping="pole")
    return ["FR_LAND"]


KINDS = {
    kind.__name__: kind
    for kind in (model, ocean, grouped, climatology, packed, storm, stations, regional)
}


def write(kind, path):
    """Returns the full names of the variables that the pattern `*` should make lossy."""
    version = "NETCDF4" if kind in ("grouped", "packed") else "NETCDF3_CLASSIC"
    with netCDF4.Dataset(path, "w", format=version) as file:
        return KINDS[kind](file)
