"""A release check: each way of installing shrinks a real file of `$LINQUANT_DATA/files`."""

import os
import platform
from pathlib import Path

import h5py
import pytest
from installing import Environment, built


def largest_variable():
    """The largest variable of floats in any netCDF-4 file."""
    found = []
    for path in filter(h5py.is_hdf5, Path(os.environ["LINQUANT_DATA"], "files").iterdir()):
        with h5py.File(path) as file:
            arrays = {name: it for name, it in file.items() if isinstance(it, h5py.Dataset)}
            found += [(it.size, path, name) for name, it in arrays.items() if it.dtype.kind == "f"]
    return max(found)[1:]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_install_shrinks_a_real_file(origin, tmp_path):
    environment = Environment(tmp_path)
    if origin == "git":
        environment.build_from_git()
    else:
        environment.install(built(f"*_{platform.machine()}.whl"))
    environment.assert_it_shrinks(*largest_variable(), 0.01)
