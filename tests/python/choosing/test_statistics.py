"""Each figure of `check`, against a calculation on the whole array that shares no code with it."""

import json
import math

import numpy as np
import pytest
import xarray as xr
from dataset_command import dataset as shell

from linquant import dataset
from linquant.dataset.compare import measures
from linquant.dataset.model import chunking
from linquant.dataset.model.loss import Loss
from linquant.dataset.report.html import spectra

DIMS = "time", "lat", "lon"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rain(shape=(6, 40, 50), seed=0):
    values = np.maximum(np.random.default_rng(seed).lognormal(0, 2, shape) - 0.2, 0)
    values[..., 5:12, 20:30] = np.nan
    return values.astype("f4")


def dssim(a, b):
    """Window by window, as the definition has it."""
    low, high = np.nanmin([a, b]), np.nanmax([a, b])
    a, b = (np.round((each - low) / (high - low) * 255) / 255 for each in (a, b))
    y, x = np.mgrid[-5:6, -5:6]
    kernel, found = np.exp(-(x * x + y * y) / 4.5), []
    for i, j in np.ndindex(a.shape[0] - 10, a.shape[1] - 10):
        p, q = a[i : i + 11, j : j + 11], b[i : i + 11, j : j + 11]
        if (known := ~np.isnan(p))[5, 5]:
            w, p, q = kernel[known] / kernel[known].sum(), p[known], q[known]
            m, n = w @ p, w @ q
            both, each = w @ ((p - m) * (q - n)), w @ ((p - m) ** 2 + (q - n) ** 2)
            found.append(
                (2 * m * n + 1e-8) * (2 * both + 1e-8) / (m * m + n * n + 1e-8) / (each + 1e-8)
            )
    return np.mean(found)


def expected(old, new):
    error = new - old
    rms = np.sqrt(np.nanmean(error**2))
    return {
        "cells": old.size,
        "missing": np.isnan(old).sum(),
        "max_error": np.nanmax(abs(error)),
        "mean_error": np.nanmean(abs(error)),
        "rms_error": rms,
        "bias": np.nanmean(error),
        "mean": np.nanmean(old),
        "total_change": np.nansum(new) / np.nansum(old) - 1,
        "psnr": 20 * np.log10((np.nanmax(old) - np.nanmin(old)) / rms),
        "became_zero": ((old != 0) & (new == 0)).sum(),
        "nonzero": (abs(old) > 0).sum(),
    }


def agrees(found, old, new):
    wanted = expected(old, new)
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-7)


def values(path):
    with xr.open_dataset(path) as opened:
        return opened["pr"].values.astype("f8")


@pytest.mark.parametrize(
    ("bound", "encoding"),
    [
        ({"abs_error": 0.5}, {"_FillValue": -999.0}),
        ({"pointwise_error": 0.05}, {}),
        ({"abs_error": 0.5}, {"dtype": "i4", "scale_factor": 0.01, "_FillValue": -1}),
    ],
)
def test_each_figure(bound, encoding, monkeypatch):
    monkeypatch.setattr(chunking, "BLOCK_BYTES", 16_000)
    xr.Dataset({"pr": (DIMS, rain())}).to_netcdf("in.nc", encoding={"pr": encoding})
    dataset.shrink("in.nc", "out.zarr", {"pr": bound}, chunks={"time": 1})
    found = json.loads(shell("check", "in.nc", "out.zarr", "--json"))["variables"]["pr"]
    old, new = values("in.nc"), values("out.zarr")
    agrees(found, old, new)
    worst = np.unravel_index(np.nanargmax(abs(new - old)), old.shape)
    assert found["worst"]["index"] == list(worst)
    assert found["dssim"] == pytest.approx(dssim(old[worst[0]], new[worst[0]]), abs=1e-7)
    assert found["dssim_sample"] == [40, 50]
    row = shell("check", "in.nc", "out.zarr").splitlines()[1].split()
    assert f"{found['bias']:.3g}" in row
    assert str(found["became_zero"]) in row


def test_a_whole_plane_is_no_sample():
    old = np.random.default_rng(1).normal(size=(30, 1200)).cumsum(axis=1)
    old, new = (xr.Dataset({"pr": (DIMS[1:], each)}) for each in (old, old.round()))
    found = dataset.check(old, new, {"pr": {"abs_error": 0.5}})["variables"]["pr"]
    assert found["dssim_sample"] is None
    assert found["dssim"] == pytest.approx(dssim(old.pr.values, new.pr.values), abs=1e-7)


def test_a_tree_has_the_figures_of_all_its_files(tmp_path):
    (tmp_path / "in").mkdir()
    for steps in 1, 3:
        xr.Dataset({"pr": (DIMS, rain((steps, 40, 50), steps))}).to_netcdf(f"in/{steps}.nc")
    dataset.shrink("in", "out", {"pr": {"abs_error": 0.5}}, each=True, threads=1)
    report = dataset.check("in", "out", each=True, threads=1, html="r.html")
    dataset.expand("out/1.nc", "1.nc"), dataset.expand("out/3.nc", "3.nc")
    old, new = (np.concatenate([values(f"{at}{n}.nc") for n in (1, 3)]) for at in ("in/", ""))
    agrees(report["variables"]["pr"], old, new)
    page = (tmp_path / "r.html").read_text()
    assert f"<b>{report['variables']['pr']['worst_file']}</b> alone" in page
    assert page.count("<img") == 1
    dataset.check("out", each=True, threads=1, html="r.html")
    assert "3.nc" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("unit", [1e307, 1e-300])
def test_no_sum_overflows_or_vanishes(unit):
    old = np.random.default_rng(2).uniform(1, 17, (20, 20))
    pair = (xr.Dataset({"pr": (DIMS[1:], each * unit)}) for each in (old, np.floor(old)))
    found = dataset.check(*pair, {"pr": {"abs_error": unit}})["variables"]["pr"]
    for key in "max_error", "mean_error", "rms_error", "bias", "mean":
        found[key] /= unit
    agrees(found, old, np.floor(old))
    assert found["dssim"] == pytest.approx(dssim(old, np.floor(old)), abs=1e-7)


def test_large_integers_keep_their_small_errors():
    old, new = (xr.Dataset({"n": ("i", np.array(it) + 2**62)}) for it in ([1, 9], [2, 6]))
    with pytest.raises(dataset.CheckError) as raised:
        dataset.check(old, new)
    assert raised.value.report["variables"]["n"]["bias"] == -1


@pytest.mark.parametrize("loss", [Loss.once(0.5), Loss.once(0, 0.1), Loss.once(0.5, 0.1)])
def test_the_histogram_is_in_shares_of_the_bound(loss):
    old = np.random.default_rng(3).normal(0, 9, 5000)
    shares = np.random.default_rng(4).uniform(-1.5, 1.5, old.size)
    old[:9], shares[:99] = 0, 0
    apart = shares * np.maximum(loss.total[0], loss.total[1] * abs(old))
    wanted, _ = np.histogram(shares[99:].clip(-1.24, 1.24), 50, (-1.25, 1.25))
    assert measures.histogram(old, apart, loss).tolist() == wanted.tolist()


def test_spectra_find_a_wave_and_the_level_of_noise():
    wave = np.tile(np.sin(np.arange(256) * 2 * np.pi / 16), (128, 1))
    found = spectra.of(wave, wave + np.random.default_rng(5).normal(0, 0.1, wave.shape))
    assert found.wavelengths[found.original.argmax()] == pytest.approx(16, rel=0.05)
    assert np.median(found.error) == pytest.approx(math.log10(0.1**2), abs=0.05)
    assert 8 < found.crossing < 16
