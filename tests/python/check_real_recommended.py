"""A release check: under `--recommended`, real files meet their entries, by an outside judge."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from compression_recommendations import Recommendations
from compression_requirement_checks import check_safety_requirements

from linquant import dataset

DATA = Path(os.environ["LINQUANT_DATA"])
FILES = sorted([*DATA.glob("files/era5*.nc"), *DATA.glob("grib/*")])
# From what the files have to what the entries mean, where those differ.
SCALES = {("tcc", "%"): 0.01}


def values(path, name):
    group, _, leaf = name.rpartition("/")
    with xr.open_zarr(path, group=group or None, chunks=None, decode_timedelta=False) as found:
        return found[leaf].values * SCALES.get((leaf, found[leaf].attrs.get("units")), 1)


def test_there_are_files():
    assert FILES


@pytest.mark.parametrize("source", FILES, ids=lambda path: path.name)
def test_each_variable_meets_its_entry_or_is_exact(source, tmp_path):
    exact, small = tmp_path / "exact.zarr", tmp_path / "small.zarr"
    dataset.expand(source, exact)
    report = dataset.shrink(source, small, recommended=True)
    dataset.check(source, small)
    for name, each in report["variables"].items():
        if not (account := each["recommendation"]):
            continue
        print(source.name, name, each["bound"], each["units"], account)
        old, new = values(exact, name), values(small, name)
        if account.startswith("none"):
            assert np.array_equal(old, new, equal_nan=True), name
            continue
        short_name, level = re.search(r": (\S+), (\w+) level$", account).groups()
        markers = {"grib-short-name": short_name, "level-kind": level}
        requirements = Recommendations.provide.search(markers=markers)
        # The judge computes in fractions, so it is spared the missing cells.
        missing = np.isnan(old)
        assert np.array_equal(missing, np.isnan(new)), name
        old, new = old[~missing], new[~missing]
        assert check_safety_requirements(original=old, reconstructed=new, requirements=requirements)
