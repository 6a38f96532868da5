"""Turns a NetCDF file into a Zarr store, with an error bound for each variable you name.

python netcdf_to_zarr.py weather.nc weather.zarr t2m=0.01 precipitation=1e-4
"""

import argparse
from typing import Any, Literal

import xarray as xr
from dask.distributed import Client

import linquant

PACKING = {"scale_factor", "add_offset", "_Unsigned"}
IN_PACKED_UNITS = {"valid_min", "valid_max", "valid_range"}


def bounded_encoding(variable: xr.DataArray, bound: float, zarr_format: int) -> dict[str, Any]:
    """An encoding that replaces the source's, so that `bound` is in the variable's own units."""
    source = variable.encoding
    fill = source.get("_FillValue")
    encoding: dict[str, Any] = {"compressors": None}
    if PACKING & source.keys() or fill == 0:
        # A packed fill may be a real value once unpacked, and small values round to 0.
        # Missing cells stay NaN instead, as xarray has decoded them.
        fill = None
    elif fill is not None:
        encoding |= {"_FillValue": fill, "dtype": source["dtype"].newbyteorder("=")}
    if zarr_format == 3:
        encoding["serializer"] = linquant.zarr.Linquant(abs_error=bound, fill_value=fill)
    else:
        encoding["compressors"] = [linquant.numcodecs.Linquant(abs_error=bound, fill_value=fill)]
    return encoding


def convert(source: str, store: str, bounds: dict[str, float], zarr_format: Literal[2, 3]) -> None:
    """Copies the dataset chunk by chunk. Variables without a bound are copied exactly."""
    with xr.open_dataset(source, chunks="auto", decode_times=False) as dataset:
        encoding = {}
        for name, bound in bounds.items():
            if name not in dataset.data_vars:
                known = ", ".join(map(str, dataset.data_vars))
                raise SystemExit(f"{source} has no variable {name}; it has {known}")
            variable = dataset[name]
            encoding[name] = bounded_encoding(variable, bound, zarr_format)
            if PACKING & variable.encoding.keys():
                for key in IN_PACKED_UNITS:
                    variable.attrs.pop(key, None)
        dataset.to_zarr(store, encoding=encoding, zarr_format=zarr_format, consolidated=False)


def named_bound(text: str) -> tuple[str, float]:
    name, _, bound = text.rpartition("=")
    return name, float(bound)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", help="a NetCDF file")
    parser.add_argument("store", help="a Zarr store that does not exist yet")
    parser.add_argument("bounds", nargs="+", type=named_bound, metavar="VARIABLE=ABS_ERROR")
    parser.add_argument("--zarr-format", type=int, choices=(2, 3), default=3)
    parser.add_argument("--scheduler", help="a Dask cluster's address; by default, local processes")
    options = parser.parse_args()
    local = {} if options.scheduler else {"dashboard_address": None}
    with Client(options.scheduler, **local):
        convert(options.source, options.store, dict(options.bounds), options.zarr_format)


if __name__ == "__main__":
    main()
