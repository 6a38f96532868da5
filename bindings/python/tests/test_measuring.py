"""`compare` and `tune` give the shell's reports."""

import json

import numpy as np
import pytest

import linquant


@pytest.fixture
def shell(run_python, tmp_path, field):
    """Runs a command on the field as a raw file, which has no header to add to its size."""
    field[0, :9] = -9999
    field.tofile(tmp_path / "a.raw")
    raw = ["--dtype", "float32", "--shape", "400,500", "--json"]
    return lambda line: json.loads(run_python("-m", "linquant", *line.split(), *raw))


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--abs-error 0.001 --keep-extremes", {"abs_error": 0.001, "keep_extremes": True}),
        ("--rel-error 0.01 --fill-value -9999", {"rel_error": 0.01, "fill_value": -9999}),
        (
            "--pointwise-error 0.1 --valid-range 0,null",
            {"pointwise_error": 0.1, "valid_range": (0, None)},
        ),
    ],
)
def test_compare_equals_the_shell(shell, field, tmp_path, flags, keywords):
    stream = linquant.encode(field, abs_error=0.01)
    decoded = linquant.decode(stream)
    (tmp_path / "b.lq").write_bytes(stream)
    decoded.tofile(tmp_path / "b.raw")
    assert linquant.compare(field, stream, **keywords) == shell(f"compare a.raw b.lq {flags}")
    swapped = np.asfortranarray(decoded.astype(">f4"))
    assert linquant.compare(field, swapped, **keywords) == shell(f"compare a.raw b.raw {flags}")


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--pointwise --keep-extremes", {"pointwise": True, "keep_extremes": True}),
        ("--fill-value -9999 --tile-shape 64,64", {"fill_value": -9999, "tile_shape": (64, 64)}),
        ("--valid-range 0,300", {"valid_range": (0, 300)}),
    ],
)
def test_tune_equals_the_shell(shell, field, flags, keywords):
    assert linquant.tune(field, **keywords) == shell(f"tune a.raw {flags}")


def test_a_missed_bound_is_reported():
    assert linquant.compare([1.0, 2.0], [1.0, 2.5])["check"] is None
    assert linquant.compare([1.0, 2.0], [1.0, 2.5], abs_error=0.5)["check"]["passed"]
    assert not linquant.compare([1.0, 2.0], [1.0, 2.5], abs_error=0.4)["check"]["passed"]


@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_masked_cells_are_missing(dtype):
    masked = np.ma.array([1, 5000, 31], dtype, mask=[0, 1, 0])
    report = linquant.compare(masked, linquant.encode(masked, abs_error=1))
    assert (report["missing"], report["mismatched"], report["check"]["passed"]) == (1, 0, True)
    assert linquant.tune(masked)["range"] == 30


def test_mistakes_are_named(field):
    with pytest.raises(linquant.Error, match="one dtype and shape"):
        linquant.compare(field, field[1:])
    with pytest.raises(linquant.Error) as refusal:
        linquant.compare(field, linquant.encode(field, abs_error=0.01)[:-9])
    assert refusal.value.kind == "corrupt-stream"
    with pytest.raises(linquant.Error, match="tile_shape"):
        linquant.tune(field, tile_shape=(4,))
    with pytest.warns(linquant.SettingWarning):
        linquant.tune(field[0], fill_value=9.97e36)
