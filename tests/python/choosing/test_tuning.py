"""`dataset tune` against what `shrink` writes, and the policy that it starts from."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from dataset_command import dataset as shell

import linquant
from linquant import dataset
from linquant.dataset.model import chunking
from linquant.dataset.tuning import measuring, sample

GRID = "time", "lat", "lon"
FORMATS = {"zarr": "out.zarr", "netcdf": "out.nc"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def wave(steps=3, seed=0):
    t, y, x = np.ogrid[:steps, :48, :64]
    noise = np.random.default_rng(seed).normal(0, 0.002, (steps, 48, 64))
    return (np.sin(y / 9 + t / 5) * np.cos(x / 11) + noise).astype("f4")


def weather(steps=3):
    warm = 280 + 20 * wave(steps)
    warm[:, :4, :4] = -9999
    fields = {
        "t2m": (GRID, warm, {"units": "K"}),
        "rain": (GRID, wave(steps, 1).clip(0) ** 6),
        "packed": (GRID, 1000 + 50 * wave(steps, 2)),
        "count": (GRID, np.round(9 * wave(steps, 3))),
        "void": (GRID, np.full((steps, 48, 64), np.nan, "f4")),
        "tiny": ("lon", np.linspace(1.5, 2.5, 64)),
        "label": ("time", [f"step {n}" for n in range(steps)]),
        "height": ((), 2.5),
    }
    made = xr.Dataset(fields, {"lat": np.linspace(-60.5, 60.5, 48)})
    packing = {"dtype": "i2", "scale_factor": 0.002, "add_offset": 1000.0, "_FillValue": -32768}
    made.packed.encoding = packing
    return made


def written(name, entry, **options):
    """The size of one variable, shrunk alone with this entry."""
    return dataset.shrink("in.nc", "one.zarr", {name: entry}, force=True, **options)["variables"][
        name
    ]


def assert_totals(report, bounds, key, packing, tolerance):
    for kind, target in FORMATS.items():
        size = dataset.shrink("in.nc", target, bounds, packing=packing, force=True)["bytes_after"]
        assert report["total"][key][packing][kind] == pytest.approx(size, rel=tolerance), kind


def test_every_size_is_what_shrink_writes():
    weather()[["t2m", "packed"]].drop_vars("lat").to_netcdf("in.nc")
    variables = dataset.tune("in.nc")["variables"]
    for name, tuned in variables.items():
        assert not tuned["sampled"]
        for kind, rows in ("abs_error", "rows"), ("pointwise_error", "pointwise_rows"):
            for row in tuned[rows][::4]:
                shrunk = written(name, {kind: row[kind]})
                assert (row["bytes"], row["note"]) == (shrunk["bytes_after"], shrunk["note"])
        row = tuned["rows"][1]
        shrunk = written(name, {"abs_error": row["abs_error"]}, transform="wavelet")
        assert bool(row["wavelet"]) == bool(shrunk["transform"]) == (not tuned["no_wavelet"])
        assert (row["wavelet"] or row)["bytes"] == shrunk["bytes_after"]
    t2m = variables["t2m"]
    assert t2m["range"][0] > 259
    assert t2m["rows"][1]["wavelet"]["bytes"] < t2m["rows"][1]["bytes"]
    for packing, size in t2m["start"]["packings"].items():
        entry = {"abs_error": t2m["start"]["abs_error"], "packing": packing}
        assert size == written("t2m", entry)["bytes_after"]


def test_totals_are_those_of_whole_files():
    weather().to_netcdf("in.nc")
    report = dataset.tune("in.nc")
    assert report["total"]["bytes"] == Path("in.nc").stat().st_size
    assert_totals(report, report["policy"]["entries"], "start", "small", 0.03)
    assert_totals(report, {}, "lossless", "plain", 0.03)


def test_estimates_are_marked_close_and_cost_no_more_for_more_data(monkeypatch):
    monkeypatch.setattr(chunking, "CHUNK_BYTES", 4 * 48 * 64 * 4)
    monkeypatch.setattr(sample, "_BYTES", 4 * chunking.CHUNK_BYTES)
    encoded, costs = [], []

    def counted(block, **settings):
        encoded.append(block.nbytes)
        return linquant.encode(block, **settings)

    monkeypatch.setattr(measuring, "encode", counted)
    for steps in 48, 96:
        # Later steps are rougher, so the first chunks alone would mislead.
        rising = np.geomspace(1, 30, steps, dtype="f4")[:, None, None]
        xr.Dataset({"t": (GRID, 280 + rising * wave(steps))}).to_netcdf("in.nc")
        encoded.clear()
        report = dataset.tune("in.nc")
        costs.append(sum(encoded))
    assert costs[0] == costs[1] > 0
    tuned = report["variables"]["t"]
    row, share = tuned["rows"][2], tuned["pointwise_rows"][3]
    for estimate, entry in (
        (row, {"abs_error": row["abs_error"]}),
        (row["wavelet"], {"abs_error": row["abs_error"], "transform": "wavelet"}),
        (share, {"pointwise_error": share["pointwise_error"]}),
    ):
        assert estimate["sampled"]
        assert estimate["bytes"] == pytest.approx(written("t", entry)["bytes_after"], rel=0.1)
    assert_totals(report, report["policy"]["entries"], "start", "fast", 0.1)
    sizes = [it for it in shell("tune", "in.nc").splitlines() if it.startswith("    size")]
    assert [line.count("~") for line in sizes] == [5, 5]


def test_errors_are_those_of_the_copy():
    weather()[["rain"]].to_netcdf("in.nc")
    row = dataset.tune("in.nc")["variables"]["rain"]["rows"][1]
    written("rain", {"abs_error": row["abs_error"]})
    old, new = (xr.load_dataset(each).rain.values.astype("f8") for each in ("in.nc", "one.zarr"))
    assert row["rms_error"] == pytest.approx(np.sqrt(np.mean((new - old) ** 2)))
    assert row["zeroed"] == pytest.approx(np.mean(new[old != 0] == 0))
    assert row["zeroed"] > 0.3
    assert "become zero" in shell("tune", "in.nc")


@pytest.mark.parametrize("target", FORMATS.values())
def test_the_policy_keeps_what_it_states(target):
    weather().to_netcdf("in.nc")
    printed = shell("tune", "in.nc", "--write-policy", "p.json", "--packing", "small")
    assert "within 0.1% of itself" in " ".join(printed.split())
    bounds = {
        "t2m": {"abs_error": 0.001},
        "rain": {"pointwise_error": 0.001},
        "packed": {"abs_error": 0.01},
        "tiny": {"abs_error": 0},
        "*": {"abs_error": 0},
    }
    assert json.loads(Path("p.json").read_text()) == {
        name: bound | {"packing": "small"} for name, bound in bounds.items()
    }
    shell("shrink", "in.nc", target, "--config", "p.json")
    shell("check", "in.nc", target, "--config", "p.json")
    dataset.expand(target, "plain.nc")
    old, new = xr.load_dataset("in.nc"), xr.load_dataset("plain.nc")
    for name in "t2m", "rain", "packed":
        assert not old[name].equals(new[name])
        np.testing.assert_allclose(new[name].astype("f8"), old[name].astype("f8"), rtol=1e-3)
    assert all(old[name].equals(new[name]) for name in ("lat", "count", "tiny", "height"))
    again = dataset.tune(target)
    assert not any(
        it.get("pointwise_error") or it["abs_error"] for it in again["policy"]["entries"].values()
    )
    assert "lost before" in again["variables"]["rain"]["start"]["note"]


def test_the_policy_spends_no_loss_on_a_small_gain():
    # These were rounded before, by another tool.
    rounded = linquant.decode(linquant.encode(wave(), abs_error=0.02))
    report = dataset.tune(xr.Dataset({"u": (GRID, rounded)}))
    assert report["policy"]["entries"] == {"u": {"abs_error": 0}}


def test_a_name_with_pattern_characters_gives_no_other_its_bound():
    names = ["*", "a*", "a[*]", "a?", "[ab]", "bounds", 'é"']
    fields = {name: (GRID, 10.0**at * (300 + wave().astype("f8"))) for at, name in enumerate(names)}
    others = {name: (GRID, 300 + wave()) for name in ("a", "ab")}
    entries = dataset.tune(xr.Dataset(fields), packing="fast", write_policy="p.json")["policy"]
    shrunk = dataset.shrink(xr.Dataset(fields | others), "o.zarr", config="p.json")["variables"]
    expected = [*(10.0 ** (at - 4) for at in range(len(names))), 0, 0]
    assert [shrunk[name]["abs_error"] for name in (*names, *others)] == pytest.approx(expected)
    # Nor in a file that lacks it.
    optional = {key: entry | {"optional": True} for key, entry in entries["entries"].items()}
    shrunk = dataset.shrink(xr.Dataset(others), "p.zarr", optional)["variables"]
    assert {each["bound"] for each in shrunk.values()} == {"lossless"}


def test_no_file_is_lost_to_a_policy():
    weather()[["tiny"]].to_netcdf("in.nc")
    Path("p.json").write_text("mine")
    assert "--force" in shell("tune", "in.nc", "--write-policy", "p.json", status=2)
    assert Path("p.json").read_text() == "mine"
    shell("tune", "in.nc", "--write-policy", "p.json", "--force")
    assert json.loads(Path("p.json").read_text()) == {"tiny": {"abs_error": 0}}
    Path("link.json").symlink_to("in.nc")
    Path("other.nc").write_text("mine")
    before = Path("in.nc").read_bytes()
    for option, name, cause in (
        ("--write-policy", "link.json", "overwrite the input"),
        ("--write-policy", "other.nc", "NAME.json"),
        ("--html", "other.nc", "NAME.html"),
    ):
        assert cause in shell("tune", "in.nc", option, name, "--force", status=2)
    assert (Path("in.nc").read_bytes(), Path("other.nc").read_text()) == (before, "mine")


def test_recommended_bounds_are_those_that_shrink_applies():
    made = weather()
    made["tcc"] = GRID, (0.5 + 0.6 * wave(3, 5)).clip(0, 1), {"units": "(0 - 1)"}
    made.to_netcdf("in.nc")
    report = dataset.tune("in.nc", recommended=True, write_policy="p.json")
    direct = dataset.shrink("in.nc", "direct.zarr", recommended=True)["variables"]
    by_policy = dataset.shrink("in.nc", "policy.zarr", config="p.json")["variables"]
    assert [it["bound"] for it in direct.values()] == [it["bound"] for it in by_policy.values()]
    xr.testing.assert_equal(xr.load_dataset("direct.zarr"), xr.load_dataset("policy.zarr"))
    for name in "t2m", "tcc":
        recommended = report["variables"][name]["recommended"]
        assert direct[name]["bound"] != "lossless"
        assert recommended["row"]["bytes"] == direct[name]["bytes_after"]
    assert "valid_range" in report["policy"]["entries"]["tcc"]
    assert report["variables"]["rain"]["recommended"]["row"] is None
    printed = shell("tune", "in.nc", "--recommended")
    assert "recommended: none from" in printed
    assert "recommended: --abs-error" in printed


def test_a_format_that_cannot_hold_it_has_no_total():
    report = dataset.tune(xr.Dataset({"z": (GRID, wave() * 1j), "none": ("n", np.zeros(0))}))
    total = report["total"]["start"]["fast"]
    assert total["netcdf"] is None
    assert total["zarr"] > total["values"] > 0
    assert any("no total for netCDF" in note for note in report["notes"])


@pytest.mark.parametrize("count", [5, pytest.param(200, marks=pytest.mark.release)])
def test_the_text_fits_a_terminal_and_ends_with_the_summary(count):
    names = [f"v{n}" for n in range(count - 1)] + ["a_very_long_name_" * 9]
    attrs = {"units": "kilograms per square metre and second " * 3}
    fields = {name: (GRID[1:], 1.2345e-20 * wave(1, n)[0], attrs) for n, name in enumerate(names)}
    xr.Dataset(fields).to_netcdf("in.nc")
    lines = shell("tune", "in.nc").splitlines()
    assert max(map(len, lines)) <= 80
    summary = lines[-count - 20 :]
    assert set(names[:-1]) <= {line.split(" ")[0] for line in summary}
    assert any(line.startswith("total, now") for line in summary)
