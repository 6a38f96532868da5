"""A release check: on the files in `$LINQUANT_DATA`, `tune` foretells what its policy gives."""

import os
from pathlib import Path

import pytest

from linquant import dataset

DATA = Path(os.environ["LINQUANT_DATA"])
FILES = sorted([*(DATA / "files").iterdir(), *(DATA / "grib").iterdir()])


@pytest.mark.parametrize("source", FILES, ids=lambda path: path.name)
def test_the_policy_passes_at_the_size_foretold(tmp_path, source):
    policy = tmp_path / "policy.json"
    total = dataset.tune(source, write_policy=policy)["total"]["start"]["fast"]
    for kind, name in ("zarr", "out.zarr"), ("netcdf", "out.nc"):
        size = dataset.shrink(source, tmp_path / name, config=policy)["bytes_after"]
        assert total[kind] == pytest.approx(size, rel=0.1), kind
    dataset.check(source, tmp_path / "out.nc", config=policy)
