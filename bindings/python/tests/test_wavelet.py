"""`transform="wavelet"` on arrays, with the inputs that break codecs of this kind."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from test_arrays import layouts

import linquant

NETCDF_FILL = 9.969209968386869e36


def swell(rows=120, columns=150):
    """From -1 to 1."""
    y, x = np.ogrid[:rows, :columns]
    return np.sin(x / 23) * np.cos(y / 17 - x / 61)


def encode(values, **settings):
    return linquant.encode(values, transform="wavelet", **settings)


def transformed(values, **settings):
    """The decoded values of a stream in which the wavelet has won."""
    stream = encode(values, **settings)
    assert len(stream) < 0.8 * len(linquant.encode(values, **settings))
    assert linquant.compare(values, stream)["check"]["passed"]
    return linquant.decode(stream)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ml_dtypes.bfloat16], ids=str)
def test_every_float_and_layout_gives_the_bytes_of_its_c_copy(dtype):
    values = swell().astype(dtype)
    decoded = transformed(values, abs_error=0.0625)
    assert abs(decoded.astype("f8") - values.astype("f8")).max() <= 0.0625
    values.flags.writeable = False
    stream = encode(values, abs_error=0.0625)
    for view in layouts(values):
        assert encode(view, abs_error=0.0625) == stream
        np.testing.assert_array_equal(linquant.decode(stream, out=view), decoded)
    broadcast = np.broadcast_to(values, (3, *values.shape))
    assert encode(broadcast, abs_error=0.1) == encode(broadcast.copy(), abs_error=0.1)


def test_a_streams_config_writes_it_again():
    stream = linquant.encode(swell(), rel_error=np.float32(0.01), transform=np.str_("wavelet"))
    config = linquant.info(stream)["config"]
    assert config["transform"] == "wavelet"
    assert linquant.encode(swell(), **config) == stream


@pytest.mark.parametrize(
    "values",
    [
        *(np.full(shape, 7.5, "f4") for shape in [(), (0,), (3, 0, 2), (1, 50, 1)]),
        (1000 * swell()).astype("i2"),
        swell().astype("c8"),
        swell().ravel(),
    ],
    ids=lambda values: f"{values.dtype}{values.shape}",
)
def test_other_arrays_keep_their_bytes(values):
    assert encode(values, abs_error=1) == linquant.encode(values, abs_error=1)


@pytest.mark.parametrize("mode", [{"abs_error": 0.4}, {"rel_error": 0.01}], ids=str)
@pytest.mark.parametrize(("fill", "declared"), [(NETCDF_FILL, None), (-9999, None), (-1, -1)])
def test_what_is_missing_comes_back_bit_for_bit(mode, fill, declared):
    values = (20 * swell()).astype("f4")
    values[30:50, 40:90] = fill
    values[70, :5] = np.uint32([0x7FC00001, 0xFFC12345, 0x7F800000, 0xFF800000, 0]).view("f4")
    kept = ~np.isfinite(values) | (values == np.float32(fill)) | (values == 0)
    decoded = transformed(values, fill_value=declared, **mode)
    assert decoded[~np.isfinite(values)].tobytes() == values[~np.isfinite(values)].tobytes()
    assert not decoded[values == 0].any()
    np.testing.assert_array_equal(decoded == np.float32(fill), values == np.float32(fill))
    assert abs(decoded[~kept].astype("f8") - values[~kept]).max() <= 0.4


def test_masked_cells_and_fields_with_no_value_stay_missing():
    masked = np.ma.masked_greater(swell(), 0.9)
    np.testing.assert_array_equal(np.isnan(transformed(masked, abs_error=0.02)), masked.mask)
    assert np.isnan(linquant.decode(encode(np.full((40, 40), np.nan), rel_error=0.1))).all()


@pytest.mark.parametrize("limits", [{"valid_range": (0, 1)}, {"keep_extremes": True}], ids=str)
def test_limits_hold(limits):
    cover = np.clip(0.5 + 0.52 * swell(), 0, 1)
    decoded = transformed(cover, abs_error=0.01, **limits)
    assert (decoded.min(), decoded.max()) == (0, 1)
    assert (decoded[cover % 1 == 0] == cover[cover % 1 == 0]).all()


@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 3e38), ("f8", 1e308), ("f2", 6e4), ("f4", 1.4e-45), ("f8", 1e-320)]
)
def test_a_range_that_overflows_keeps_the_promise(dtype, scale):
    values = (scale * swell(40, 60)).astype(dtype)
    decoded = linquant.decode(encode(values, rel_error=0.01))
    a, b = ([Fraction(x) for x in each.ravel().tolist()] for each in (values, decoded))
    assert max(abs(x - y) for x, y in zip(a, b, strict=True)) <= (max(a) - min(a)) * Fraction(0.01)


def test_a_zero_range_is_kept_in_a_few_bytes():
    values = np.full((100, 100), 273.15, "f4")
    assert (linquant.decode(encode(values, rel_error=0.1)) == values).all()
    stream = encode(values, abs_error=0.1)
    assert len(stream) < 100
    assert abs(linquant.decode(stream).astype("f8") - values).max() <= 0.1


def test_no_length_loses_its_tail():
    for length in range(201):
        for values in swell(length, 33), swell(33, length):
            decoded = linquant.decode(encode(values, abs_error=0.01))
            np.testing.assert_allclose(decoded, values, rtol=0, atol=0.01, strict=True)


@pytest.mark.parametrize("tile_shape", [None, (2, 256, 512)])
def test_a_region_is_that_part_of_the_whole(tile_shape):
    values = np.stack([swell(530, 600) * scale for scale in (1, 1.1, 1.3)])
    stream = encode(values, abs_error=0.01, tile_shape=tile_shape)
    assert linquant.compare(values, stream)["check"]["passed"]
    whole = linquant.decode(stream)
    for region in np.s_[1, 7, 9], np.s_[:, 250:520, 500:], np.s_[::2, ::-97, 3::200]:
        np.testing.assert_array_equal(linquant.decode(stream, region), whole[region])


def test_a_tile_may_be_four_times_as_large_and_no_larger():
    with pytest.raises(linquant.Error, match="262144"):
        encode(swell(513, 512), abs_error=0.01, tile_shape=(513, 512))


def test_every_prefix_and_flipped_bit_is_an_error():
    values = swell(40, 50)
    expected, stream = transformed(values, abs_error=0.01), encode(values, abs_error=0.01)
    number, size = int.from_bytes(stream), len(stream)
    flipped = [(number ^ 1 << bit).to_bytes(size) for bit in range(8 * size)]
    for damaged in [stream[:length] for length in range(size)] + flipped:
        with pytest.raises(linquant.Error) as refusal:
            linquant.decode(damaged)
        assert refusal.value.kind in ("corrupt-stream", "unsupported")
    np.testing.assert_array_equal(linquant.decode(stream), expected)


def test_eight_threads_give_the_serial_bytes():
    def work(scale):
        stream = encode(swell() * scale, abs_error=0.05)
        return stream, linquant.decode(stream).tobytes()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(32))) == list(map(work, range(32)))


@pytest.mark.release
def test_forty_million_values_go_in_one_call():
    values = np.tile(swell(1000, 1000).astype("f4"), (40, 1, 1))
    decoded = transformed(values, abs_error=2**-6)
    decoded -= values
    assert max(-decoded.min(), decoded.max()) <= 2**-6


def test_tune_shows_it_where_it_applies():
    *lossy, lossless = linquant.tune(swell())["rows"]
    for row in lossy:
        stream = encode(swell(), abs_error=row["abs_error"], packing="smallest")
        assert row["wavelet"]["bytes"] == len(stream)
        assert row["wavelet"]["rmse"] == linquant.compare(swell(), stream)["rmse"]
    assert lossless["wavelet"] is None
    assert {row["wavelet"] for row in linquant.tune(swell()[0])["rows"]} == {None}
