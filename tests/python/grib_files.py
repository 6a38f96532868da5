"""Makes small GRIB files with ecCodes, and holds a converted one to what cfgrib reads."""

import cfgrib
import eccodes
import numpy as np
import xarray as xr

import linquant.hdf5  # noqa: F401

ROWS, COLUMNS = 4, 6
RAMP = np.arange(ROWS * COLUMNS, dtype="f8").reshape(ROWS, COLUMNS)
GAP = -12345.0


def plane(rows=ROWS, columns=COLUMNS, step=1.0):
    """The keys of a grid from 50 N and 10 E, to the south and the east."""
    return {
        "Ni": columns,
        "Nj": rows,
        "latitudeOfFirstGridPointInDegrees": 50.0,
        "longitudeOfFirstGridPointInDegrees": 10.0,
        "latitudeOfLastGridPointInDegrees": 50.0 - step * (rows - 1),
        "longitudeOfLastGridPointInDegrees": 10.0 + step * (columns - 1),
        "iDirectionIncrementInDegrees": step,
        "jDirectionIncrementInDegrees": step,
    }


def message(values=RAMP, *, sample="regular_ll_pl_grib2", grid=None, **keys):
    """The keys are set in their order. NaN is missing."""
    handle = eccodes.codes_grib_new_from_samples(sample)
    grid = plane() if grid is None else grid
    usual = {"shortName": "t", "dataDate": 20240101, "bitsPerValue": 16}
    for key, value in (*grid.items(), *usual.items(), *keys.items()):
        eccodes.codes_set(handle, key, value)
    if np.isnan(values).any():
        eccodes.codes_set(handle, "missingValue", GAP)
        eccodes.codes_set(handle, "bitmapPresent", keys.get("bitmapPresent", 1))
    eccodes.codes_set_values(handle, np.nan_to_num(np.ravel(values), nan=GAP))
    made = eccodes.codes_get_message(handle)
    eccodes.codes_release(handle)
    return made


def sections(made):
    """Those of a GRIB 2 message, by number."""
    found, at = {}, 16
    while at < len(made) - 4:
        length = int.from_bytes(made[at : at + 4])
        found[made[at + 4]] = made[at : at + length]
        at += length
    return found


def assembled(*parts):
    """A GRIB 2 message of these sections."""
    body = b"".join(parts)
    return b"GRIB\xff\xff\x00\x02" + (len(body) + 20).to_bytes(8) + body + b"7777"


def decoded(made):
    """What ecCodes makes of a message, with NaN for what is missing."""
    handle = eccodes.codes_new_from_message(made)
    eccodes.codes_set(handle, "missingValue", GAP)
    values = eccodes.codes_get_values(handle)
    eccodes.codes_release(handle)
    return np.where(values == GAP, np.nan, values)


def opened(path):
    """The groups that have variables, by path, as xarray reads them."""
    engine = "zarr" if path.suffix == ".zarr" else "netcdf4"
    found = {}
    for at, group in xr.open_groups(path, engine=engine, decode_timedelta=True).items():
        with group:
            if group.variables:
                found[at] = group.load()
    return found


def assert_same_bits(found, expected):
    found, expected = (np.ravel(each).astype("f8") for each in (found, expected))
    np.testing.assert_array_equal(np.isnan(found), np.isnan(expected))
    assert found[~np.isnan(found)].tobytes() == expected[~np.isnan(found)].tobytes()


def assert_as_cfgrib_reads(source, target):
    options = {"indexpath": "", "values_dtype": np.dtype("f8")}
    with xr.set_options(use_new_combine_kwarg_defaults=True):
        cubes = cfgrib.open_datasets(str(source), backend_kwargs=options, decode_timedelta=True)
    groups = list(opened(target).values())
    assert len(groups) == len(cubes)
    for cube in cubes:
        (group,) = (each for each in groups if set(each.variables) == set(cube.variables))
        group.attrs.pop("history", None)
        group.attrs.pop("linquant_install", None)
        xr.testing.assert_identical(group, cube.load())
        for name, variable in cube.data_vars.items():
            assert_same_bits(group[name], variable)
