"""`--recommended` finds a variable's entry only where that is certain, and in its own units."""

import eccodes
import numpy as np
import pytest
import xarray as xr

from linquant import dataset
from linquant.dataset import cf, describing, recommending
from linquant.dataset.recommending import catalogue, parameters, units
from linquant.dataset.recommending.needs import Needs
from linquant.dataset.report import text

NOISE = np.random.default_rng(0).random((2, 40, 50))
PRESSURE = ("level", [500.0, 850.0], {"units": "millibars"})
OF_T2M = "compression-recommendations 0.1.0-b1: 2t, single level"


def made(name, unit, values=NOISE, level=None, **attrs):
    axis = level or ("time", [0.0, 1.0], {"units": "days since 2000-01-01"})
    attrs |= {"units": unit} if unit else {}
    return xr.Dataset({name: ((axis[0], "y", "x"), values, attrs)}, {axis[0]: axis})


def advice(name, *arguments, **keywords):
    return recommending.recommend(cf.understand({"/": made(name, *arguments, **keywords)}))[name]


def read(path, name):
    with xr.open_dataset(path, engine="zarr" if path.suffix == ".zarr" else "netcdf4") as found:
        return found[name].values


@pytest.mark.parametrize(
    ("name", "unit", "level", "bound"),
    [
        ("t2m", "K", None, 0.01),
        ("t2m", "degC", None, 0.01),
        ("t2m", "degrees Celsius", None, 0.01),
        ("t2m", "degF", None, 0.018),
        ("msl", "Pa", None, 1),
        ("msl", "hPa", None, 0.01),
        ("msl", "mb", None, 0.01),
        ("tp", "m", None, 1e-5),
        ("tp", "mm", None, 0.01),
        ("sf", "mm of water equivalent", None, 0.01),
        ("fal", "(0 - 1)", None, 0.01),
        ("fal", "1", None, 0.01),
        ("fal", "%", None, 1),
        ("tcwv", "kg/m^2", None, 0.1),
        ("tcwv", "g cm-2", None, 0.01),
        ("mwd", "degree", None, 0.1),
        ("mwd", "rad", None, np.radians(0.1)),
        ("u", "m s**-1", PRESSURE, 0.001),
        ("u", "m.s-1", PRESSURE, 0.001),
        ("u", "km/h", PRESSURE, 0.0036),
        ("z", "m2 s-2", PRESSURE, 5),
        ("z", "J/kg", PRESSURE, 5),
    ],
)
def test_the_same_physical_bound_in_any_units(name, unit, level, bound):
    assert advice(name, unit, level=level).entry.bound == {"abs_error": pytest.approx(bound)}


def test_a_limit_is_converted_and_a_share_is_not():
    assert advice("lcc", "%").entry.valid_range == (0, 100)
    assert advice("lcc", "%").entry.bound == {"pointwise_error": 0.01}
    assert advice("q", "g/kg", level=PRESSURE).entry.bound == {"pointwise_error": 0.01}


def test_an_offset_moves_a_limit_and_rules_out_a_share():
    needs = Needs(share=0.01, limits=(200, 400)).converted(units.conversion("K", "degC"))
    assert needs.limits == pytest.approx((-73.15, 126.85))
    assert needs.sufficient((-23.15, 30)) == (pytest.approx(2.5, rel=1e-5), 0)


def test_one_usable_choice_serves_for_any():
    choices = [{"kind": "isovalue", "value": 1}, {"kind": "mean-absolute-error-bound", "value": 2}]
    assert Needs.of([{"kind": "any", "requirements": choices}]) == Needs(absolute=2)


def test_a_standard_name_alone_finds_an_entry():
    found = advice("ta", "K", 200 + 99 * NOISE, PRESSURE, standard_name="air_temperature")
    assert (found.origin, found.entry.bound) == ("t, pressure level", {"abs_error": 0.01})


def test_a_share_of_a_narrow_range_beats_the_absolute_bound():
    found = advice("t", "K", 280 + NOISE / 10, PRESSURE)
    assert found.entry.bound == {"abs_error": pytest.approx(0.001, rel=0.01)}


@pytest.mark.parametrize(
    ("name", "unit", "more", "reason"),
    [
        ("mine", "K", {}, "no entry has its name"),
        ("t2m", None, {}, "no units"),
        ("t2m", "9**9**9", {}, "not understood"),
        ("tmax", "K", {}, "do not agree"),
        ("tp", "kg m-2", {}, "do not agree"),
        ("mwd", "1", {}, "do not agree"),
        ("sd", "m", {}, "of water"),
        ("z", "m", {"level": PRESSURE}, "do not agree"),
        ("o3", "mol mol-1", {"level": PRESSURE}, "do not agree"),
        ("z", "m2 s-2", {}, "nothing tells"),
        ("t", "K", {"GRIB_typeOfLevel": "surface"}, "no entry is for t on a single"),
        ("t", "K", {"GRIB_typeOfLevel": "hybrid"}, "hybrid"),
        ("t", "K", {"level": ("p", [1.0, 2], {"units": "dbar"})}, "neither"),
        ("t", "K", {"level": ("k", [1.0, 2], {"units": "hPa", "formula_terms": ""})}, "neither"),
        ("sst", "K", {"level": ("depth", [1.0, 2], {"units": "m"})}, "neither"),
        ("z", "m2 s-2", {"level": PRESSURE, "GRIB_typeOfLevel": "surface"}, "conflict"),
        ("u", "m/s", {"level": PRESSURE, "standard_name": "northward_wind"}, "conflicts"),
        ("t2m", "K", {"standard_name": "air_temperature standard_error"}, "conflicts"),
        ("t2m", "K", {"GRIB_shortName": "skt"}, "conflicts"),
        ("t2m", "K", {"GRIB_paramId": 130}, "parameter 130"),
        ("t2m", "K", {"cell_methods": "time: variance"}, "spread"),
        ("t2m", "K", {"linquant_abs_error": 0.01}, "already lost"),
        ("lsm", "1", {}, "allows no loss"),
        ("pev", "m", {"level": ("step", [1.0, 2], {}), "GRIB_stepType": "accum"}, "running total"),
    ],
)
def test_what_is_uncertain_gets_no_entry(name, unit, more, reason):
    found = advice(name, unit, **more)
    assert found.entry is None
    assert reason in found.reason


def test_the_units_of_every_lossy_entry_are_known(capfd):
    names = {name for kind, name in catalogue._aliases() if kind == catalogue.SHORT_NAME}
    spelled = {parameters.parameter(name).units for name in names - {"ptype", "slt", "tvl", "tvh"}}
    assert len(names) > 217
    assert [each for each in spelled if units._parsed(each) is None] == []
    assert not capfd.readouterr().err


@pytest.mark.parametrize("output", ["out.zarr", "out.nc"])
def test_the_report_and_the_copy_tell_where_each_bound_came_from(tmp_path, output):
    source = xr.merge([made(name, "K", 280 + NOISE) for name in ("t2m", "skt", "mine")])
    source["t"] = made("t", "K", 280 + 9 * NOISE, PRESSURE)["t"]
    target = tmp_path / output
    report = dataset.shrink(source, target, {"sk*": {"abs_error": 0.1}}, recommended=True)
    dataset.check(source, target)
    dataset.check(target)
    described = dataset.info(target)
    for found in report["variables"], described["variables"]:
        assert [found[it]["abs_error"] for it in ("t2m", "t", "skt", "mine")] == [
            0.01,
            0.01,
            0.1,
            0,
        ]
        assert found["t2m"]["recommendation"] == OF_T2M
        assert "beats it" in found["skt"]["recommendation"]
        assert "no entry has its name" in found["mine"]["recommendation"]
        assert found["time"]["recommendation"] is None
    assert OF_T2M in text.of_copy(report)
    assert OF_T2M in describing.text(described)
    assert np.array_equal(read(target, "mine"), source["mine"])
    dataset.shrink(target, tmp_path / "again.zarr", {"t2m": {"abs_error": 0.1}})
    assert dataset.info(tmp_path / "again.zarr")["variables"]["t2m"]["recommendation"] is None


def test_a_packed_variable_keeps_a_share_by_its_least_value(tmp_path):
    source = made("q", "kg kg-1", 0.01 + NOISE / 100, PRESSURE)
    packing = {"dtype": "i2", "scale_factor": 2e-7, "add_offset": 0.015, "_FillValue": -32767}
    source.to_netcdf(tmp_path / "in.nc", encoding={"q": packing})
    dataset.shrink(tmp_path / "in.nc", tmp_path / "out.zarr", recommended=True)
    old, new = read(tmp_path / "in.nc", "q"), read(tmp_path / "out.zarr", "q")
    assert 0.002 < np.max(abs(new / old - 1)) <= 0.01


def test_appended_steps_meet_both_bounds_though_they_are_larger(tmp_path):
    values = np.concatenate([NOISE - 0.5, 20 * (NOISE - 0.5)])
    source = made("u10", "m s-1", values, ("time", np.arange(4.0), {}))
    parts = [source.isel(time=[step]) for step in range(4)]
    for days in parts[:2], parts[2:]:
        report = dataset.shrink(days, tmp_path / "out.zarr", append="time", recommended=True)
        assert report["variables"]["u10"]["recommendation"].endswith("10u, single level")
    errors = abs(read(tmp_path / "out.zarr", "u10") - values)
    assert 0 < errors[2:].max() <= errors.max() <= 0.001
    assert (errors <= abs(values) / 2).all()
    dataset.check(parts, tmp_path / "out.zarr", along="time")


def test_a_tree_and_a_file_in_its_place(tmp_path):
    (folder := tmp_path / "in").mkdir()
    made("t2m", "K", 280 + np.tile(NOISE, (1, 4, 4))).to_netcdf(folder / "a.nc")
    dataset.shrink(folder, tmp_path / "out", each=True)
    dataset.shrink(folder, tmp_path / "out", each=True, recommended=True)
    dataset.check(folder, tmp_path / "out", each=True)
    dataset.shrink(folder / "a.nc", in_place=True, recommended=True)
    for path in folder / "a.nc", tmp_path / "out" / "a.nc":
        found = dataset.info(path)["variables"]["t2m"]
        assert (found["abs_error"], found["recommendation"]) == (0.01, OF_T2M)


def test_grib_and_then_zarr(tmp_path):
    message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
    eccodes.codes_set_key_vals(message, {"paramId": 167, "bitsPerValue": 24})
    eccodes.codes_set_values(
        message, 280 + NOISE.ravel()[: eccodes.codes_get_size(message, "values")]
    )
    (tmp_path / "in.grib").write_bytes(eccodes.codes_get_message(message))
    eccodes.codes_release(message)
    dataset.shrink(tmp_path / "in.grib", tmp_path / "exact.zarr")
    for source in "in.grib", "exact.zarr":
        report = dataset.shrink(tmp_path / source, tmp_path / f"{source}.zarr", recommended=True)
        assert report["variables"]["t2m"]["recommendation"] == OF_T2M
