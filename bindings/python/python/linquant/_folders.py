"""Where the package keeps what is not Python."""

from pathlib import Path

HDF5_PLUGINS = str(Path(__file__).absolute().parent / "hdf5" / "plugins")
