"""What xarray and netCDF4 see in a dataset, by full name. Nothing here imports linquant."""

import warnings

import netCDF4
import xarray as xr

# `open_groups` ignores `decode_cf=False`.
RAW = {"mask_and_scale": False, "concat_characters": False, "decode_coords": False}


def xarray_groups(path, **options):
    if path.suffix == ".zarr":
        options |= {"engine": "zarr", "consolidated": False}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*multiple fill values")
        groups = xr.open_groups(path, decode_times=False, **options)
        for group in groups.values():
            group.load()
    for group in groups.values():
        group.close()
    return groups


def with_xarray(path, **options):
    return {
        f"{where}/{name}".lstrip("/"): variable
        for where, group in xarray_groups(path, **options).items()
        for name, variable in group.variables.items()
    }


def walk(group):
    yield group
    for child in group.groups.values():
        yield from walk(child)


def with_netcdf4(path):
    with netCDF4.Dataset(path) as file:
        return {
            f"{group.path}/{name}".lstrip("/"): variable[...]
            for group in walk(file)
            for name, variable in group.variables.items()
        }
