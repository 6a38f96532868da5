"""Writes an array into this folder, and its stream under each of several settings."""

from pathlib import Path

import numpy as np

import linquant

values = np.random.default_rng(7).lognormal(-8, 4, (300, 400)).astype("float32")
values.tofile("values")
for name, settings in {
    "pointwise": {"pointwise_error": 0.01},
    "floor": {"pointwise_error": 0.01, "abs_error": 1e-6, "packing": "small"},
    "limits": {"abs_error": 0.005, "valid_range": (-np.inf, 0.1)},
    "extremes": {"rel_error": 1e-6, "keep_extremes": True},
    "tiles": {"bits": 9, "tile_shape": (1000, 16)},
}.items():
    Path(name).write_bytes(linquant.encode(values, **settings))
