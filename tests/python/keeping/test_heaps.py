"""A damaged heap of strings, on which HDF5 would loop for ever, is named."""

import re
import subprocess
import sys

import numpy as np
import xarray as xr

from linquant import dataset

# In a process of its own, since nothing interrupts HDF5.
READER = """
import pathlib, sys, pytest, linquant
from linquant import dataset
for path in sorted(pathlib.Path(sys.argv[1]).glob("harmed-*")):
    with pytest.raises(dataset.CheckError) as caught:
        dataset.check(path)
    assert "changed or damaged" in caught.value.report["failures"][0]
    with pytest.raises(linquant.Error, match="heap of its strings"):
        dataset.expand(path, path.with_name("out.nc"))
    try:
        dataset.info(path)
    except linquant.Error as error:
        assert "heap of its strings" in str(error)
    print(path.name)
"""


def test_each_heap_is_checked(tmp_path):
    names = np.array([f"station {n} " * 9 for n in range(150)], object)
    given = xr.Dataset({"v": ("x", np.arange(150.0)), "name": ("x", names)})
    dataset.shrink(given, tmp_path / "a.nc")
    content = (tmp_path / "a.nc").read_bytes()
    starts = [each.start() for each in re.finditer(b"GCOL", content)]
    assert len(starts) > 1
    for start in starts:
        # The first entry becomes free space of no size.
        harmed = content[: start + 16] + bytes(16) + content[start + 32 :]
        (tmp_path / f"harmed-{start}.nc").write_bytes(harmed)
    words = [sys.executable, "-c", READER, tmp_path]
    assert len(subprocess.check_output(words, timeout=60).split()) == len(starts)
