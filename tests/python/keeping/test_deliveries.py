"""`check` under a policy, which holds a copy to that and not to its own claim."""

# ruff: noqa: F811 (fixtures are imported)

import shutil
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import quirky_files
import xarray as xr
from dataset_command import dataset as command
from trees_of_files import client, failures, in_an_empty_folder, values, write  # noqa: F401

import linquant
import linquant.hdf5
from linquant import dataset

IN, OUT = Path("in.nc"), Path("out.nc")


def within(bound, kind="abs_error", **more):
    return {"t": {kind: bound, **more}}


def deliver(change, name="t", **attrs):
    """A copy by another tool."""
    shutil.copy(IN, OUT)
    with netCDF4.Dataset(OUT, "a") as file:
        file[name][...] = change(file[name][...])
        file[name].setncatts(attrs)


def test_a_copy_that_keeps_its_own_claim_may_still_break_the_policy():
    dataset.shrink(write(IN), OUT, within(0.5))
    assert "within the loss that it records" in command("check", IN, OUT)
    assert "is in.nc, within the policy" in command("check", IN, OUT, "--abs-error", "t=0.5")
    said = command("check", IN, OUT, "--abs-error", "t=0.1", status=1)
    assert "changed by more than 0.1" in said


@pytest.mark.parametrize("claim", [{}, {"linquant_abs_error": 1e-9}, {"linquant_abs_error": 9.0}])
def test_only_the_values_count(claim):
    write(IN)
    deliver(lambda old: old + 0.25, **claim)
    assert dataset.check(IN, OUT, within(0.26))["passed"]
    assert dataset.check(IN, OUT, within(0.26 / 30, "rel_error"))["passed"]
    for policy in within(0.24), within(0.24 / 30, "rel_error"), within(0.5, "pointwise_error"):
        assert "changed by more than" in failures(dataset.check, IN, OUT, policy)["t"]


def test_what_the_policy_does_not_name_must_be_exact():
    dataset.shrink(write(IN), OUT, within(0.5))
    for saved in "{}", '{"u": {"abs_error": 1, "optional": true}}':
        Path("site.json").write_text(saved)
        assert "cells changed" in failures(dataset.check, IN, OUT, config="site.json")["t"]
    with pytest.raises(linquant.Error, match="'u' matches no variable"):
        dataset.check(IN, OUT, {"u": {"abs_error": 1}})


def test_a_pattern_allows_a_coordinate_no_loss():
    with netCDF4.Dataset(IN, "w") as file:
        quirky_files.add_grid(file)
    deliver(lambda old: old + 0.01, "lat")
    assert list(failures(dataset.check, IN, OUT, {"*": {"abs_error": 1}})) == ["lat"]
    assert dataset.check(IN, OUT, {"lat": {"abs_error": 1}})["passed"]


@pytest.mark.parametrize("limits", [{"valid_range": [0, None]}, {"keep_extremes": True}])
def test_a_value_that_leaves_the_limits_fails(limits):
    write(IN)
    deliver(lambda old: np.where(old == 0, -0.01, old))
    assert dataset.check(IN, OUT, within(0.1))["passed"]
    assert "1 cell left the limits" in failures(dataset.check, IN, OUT, within(0.1, **limits))["t"]


def test_a_copy_that_was_packed_anew_is_judged_by_what_it_stands_for():
    packed = {"dtype": "i2", "scale_factor": 0.1, "_FillValue": -999}
    with xr.open_dataset(write(IN)) as original:
        original.assign_attrs(maker="theirs").to_netcdf(OUT, encoding={"t": packed})
    assert dataset.check(IN, OUT, within(0.051))["passed"]
    assert "changed by more than" in failures(dataset.check, IN, OUT, within(0.04))["t"]
    with netCDF4.Dataset(OUT, "a") as file:
        file["t"][0, 0] = np.ma.masked
    assert failures(dataset.check, IN, OUT, within(0.051)) == {"t": "1 cell went missing"}


def test_other_units_fail_under_any_policy():
    write(IN)
    deliver(lambda old: old, units="degC")
    assert "units" in failures(dataset.check, IN, OUT, within(1e3))["t"]


def test_a_tree_is_held_to_one_bound_for_each_name_and_unit(client):
    write(Path("in/narrow.nc"), high=1)
    write(Path("in/wide.nc"), high=100)
    options = {"each": True, "scheduler": client}
    dataset.shrink("in", "out", within(0.001, "rel_error"), **options)
    assert np.abs(values("in/narrow.nc") - values("out/narrow.nc")).max() > 0.01
    assert dataset.check("in", "out", within(0.001, "rel_error"), **options)["passed"]
    found = failures(dataset.check, "in", "out", within(0.0005, "rel_error"), **options)
    assert list(found) == ["in/narrow.nc", "in/wide.nc"]
