"""The arrays to compare on."""

from pathlib import Path

import numpy as np


def load(folder: Path) -> dict[str, np.ndarray]:
    arrays = {path.stem: np.load(path) for path in sorted(folder.glob("*.npy"))}
    for name, array in arrays.items():
        finite = array[np.isfinite(array)] if array.dtype in ("f4", "f8") else []
        if not 1 <= array.ndim <= 4 or len(finite) == 0 or finite.min() == finite.max():
            raise SystemExit(f"{name}: the peers need varying float32 or float64, in 1 to 4 axes")
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}


def turbulence(shape: tuple[int, ...], slope: float, seed: int) -> np.ndarray:
    """A field of unit variance whose amplitude falls with frequency, as natural ones do."""
    spectrum = np.fft.fftn(np.random.default_rng(seed).normal(size=shape))
    axes = np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij", sparse=True)
    frequency = np.maximum(np.sqrt(sum(axis**2 for axis in axes)), 2 / max(shape))
    field = np.fft.ifftn(spectrum * frequency**-slope).real
    return field / field.std()


def land(shape: tuple[int, ...], share: float) -> np.ndarray:
    """A mask of connected regions with ragged coasts."""
    height = turbulence(shape, 2, seed=0)
    return height < np.quantile(height, share)


def generate() -> dict[str, np.ndarray]:
    arrays = {
        "temperature": 280 + 15 * turbulence((721, 1440), 2.2, seed=1),
        "wind3d": 12 * turbulence((24, 64, 128), 3, seed=2),
        "rain": np.maximum(turbulence((400, 600), 1.8, seed=3) - 1.2, 0) ** 2,
        "ocean": np.where(land((384, 320), 0.3), np.nan, turbulence((384, 320), 2.5, seed=4)),
        "signal": turbulence((200_000,), 1, seed=5),
    }
    return {name: array.astype("f4") for name, array in arrays.items()}


def generate_archive() -> dict[str, np.ndarray]:
    """Fields at an archive's resolution, which are smooth from point to point."""
    shape = 721, 1440
    arrays = {
        "height": 10_000 + 500 * turbulence(shape, 2.8, seed=6),
        "pressure": 101_000 + 1200 * turbulence(shape, 2.4, seed=7),
        "waves": np.where(land(shape, 0.3), np.nan, np.exp(turbulence(shape, 2.4, seed=8) / 2)),
    }
    return {name: array.astype("f4") for name, array in arrays.items()}
