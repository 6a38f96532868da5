"""The numcodecs classes, alone and in Zarr format 2."""

import json
import pickle

import numcodecs
import numpy as np
import pytest
import zarr

import linquant
from linquant.numcodecs import LinearQuantize, Linquant


@pytest.fixture(params=["linquant", "linear-quantize.rs"])
def codec(request):
    ours = {
        "linquant": Linquant(bits=16),
        "linear-quantize.rs": LinearQuantize(dtype="f32", bits=16),
    }
    # The reference's wheel, installed for other tests, claims the second id too.
    numcodecs.register_codec(type(ours[request.param]))
    return ours[request.param]


def create(path, **options):
    return zarr.create_array(path, **{"shape": (2, 3), "dtype": "f4", "zarr_format": 2, **options})


def test_a_used_codec_survives_json_pickle_and_repr(codec, field):
    stream = bytes(codec.encode(field))
    config = json.loads(json.dumps(codec.get_config(), allow_nan=False))
    for copy in (numcodecs.get_codec(config), pickle.loads(pickle.dumps(codec)), eval(repr(codec))):
        assert type(copy) is type(codec)
        assert len({copy, codec}) == 1
        assert bytes(copy.encode(field)) == stream


def test_an_unknown_key_is_an_error(codec):
    with pytest.raises(linquant.Error, match="colour"):
        numcodecs.get_codec({**codec.get_config(), "colour": 1})


def test_out_may_be_an_array_of_any_order_or_flat_or_bytes(codec, field):
    stream = codec.encode(field)
    expected = codec.decode(stream).tobytes()
    arrays = [np.empty_like(field, order="F"), np.empty(field.size, "f4"), field[None].copy()]
    for out in [*arrays, np.empty(field.nbytes, "u1"), bytearray(field.nbytes)]:
        codec.decode(bytes(stream), out=out)
        assert bytes(out) == expected


def test_out_is_never_reinterpreted_or_partly_filled(codec, field):
    stream = codec.encode(field)
    for out in (field.astype("i4"), field.T.copy(), bytearray(field.nbytes + 4), field[1:].copy()):
        with pytest.raises(linquant.Error, match="must fill"):
            codec.decode(stream, out=out)


@pytest.mark.parametrize(
    ("options", "cause"), [({"order": "F"}, "Fortran"), ({"dtype": ">f4"}, "byte order")]
)
@pytest.mark.parametrize("role", ["compressors", "filters"])
def test_layouts_that_zarr_would_scramble_are_refused(tmp_path, codec, role, options, cause):
    array = create(tmp_path, **{role: [codec]}, **options)
    with pytest.raises(linquant.Error, match=cause):
        array[:] = np.arange(6).reshape(2, 3)
    assert array.nchunks_initialized == 0


@pytest.mark.parametrize("role", ["compressors", "filters"])
def test_a_store_reopens_and_reads_one_element(tmp_path, codec, role, field):
    array = create(tmp_path, shape=field.shape, chunks=(100, 125), **{role: [codec]})
    array[:] = field
    assert len(array.compressors) == 1
    assert zarr.open_array(tmp_path)[399, 7] == pytest.approx(field[399, 7], abs=1e-3)


def test_settings_are_stored_as_plain_json(tmp_path):
    fills = [np.float32("nan"), -np.inf, np.int16(-9)]
    create(tmp_path, compressors=[Linquant(bits=np.int64(12), fill_value=fills)])
    stored = json.loads((tmp_path / ".zarray").read_text(), parse_constant=pytest.fail)
    expected = {"id": "linquant", "bits": 12, "fill_value": ["NaN", "-Infinity", -9]}
    assert stored["compressor"] == expected


def test_a_wrong_setting_is_refused_before_any_data():
    with pytest.raises(linquant.Error, match="abs_error"):
        Linquant(abs_error=-1)


@pytest.mark.parametrize("kind", [bytes, bytearray, memoryview])
def test_bytes_are_taken_as_uint8(kind):
    codec = Linquant(abs_error=0)
    decoded = codec.decode(codec.encode(kind(b"abcd")))
    np.testing.assert_array_equal(decoded, np.uint8([97, 98, 99, 100]), strict=True)


@pytest.mark.parametrize("packing", ["plain", "fast", "small", "smallest"])
def test_later_chunks_are_coded_as_the_first_whatever_comes_between(packing):
    settings = {"abs_error": 0.5, "packing": packing}
    codec, ramp = Linquant(**settings), np.arange(300 * 300).reshape(300, 300) % 1000
    parts = [ramp[:64, :64].copy(), ramp[:64, :64], ramp[::-1, 0], ramp[0, 0, ...], ramp[:0], ramp]
    parts += [ramp[:120].copy(), ramp.ravel()[:512].reshape((2,) * 9)]
    chunks = [part.astype(dtype, order="C") for part in parts for dtype in ("f4", "i2", "f8", "?")]
    for chunk in [*chunks, *parts] * 2:
        stream = codec.encode(chunk)
        assert stream == codec.encode(chunk) == Linquant(**settings).encode(chunk)
        first, second = codec.decode(stream), codec.decode(stream)
        assert (first.dtype, first.shape) == (chunk.dtype, chunk.shape)
        assert not np.shares_memory(first, second)
        np.testing.assert_allclose(first.astype("f8"), chunk, rtol=0, atol=0.5)
        np.testing.assert_array_equal(second, codec.decode(bytearray(stream)))
        with pytest.raises(linquant.Error, match="damaged"):
            codec.decode(stream[:-1])
    with pytest.raises(linquant.Error, match="Fortran"):
        codec.encode(np.asfortranarray(parts[0]))


def test_masked_cells_are_kept_or_refused():
    masked = np.ma.array([1, 5, 2], dtype="f4", mask=[0, 1, 0])
    codec = Linquant(bits=4, fill_value=-9)
    assert codec.decode(codec.encode(masked)).tolist() == [1, -9, 2]
    with pytest.raises(linquant.Error, match="masked"):
        LinearQuantize(dtype="f32", bits=4).encode(masked)


class TestLinearQuantize:
    @pytest.mark.parametrize(
        "dtype", ["f32", "float32", "<f4", np.float32, np.dtype("f4")], ids=str
    )
    def test_every_spelling_is_stored_as_the_reference_has_it(self, dtype):
        stored = json.dumps(LinearQuantize(dtype=dtype, bits=np.int64(12)).get_config())
        assert json.loads(stored) == {
            "id": "linear-quantize.rs", "dtype": "f32", "bits": 12, "_version": "0.1.0",
        }  # fmt: skip

    @pytest.mark.parametrize("dtype", ["f16", np.int32, "real", None])
    def test_other_dtypes_are_refused(self, dtype):
        with pytest.raises(linquant.Error, match=r"dtype|f32"):
            LinearQuantize(dtype=dtype, bits=8)

    def test_data_is_never_cast(self):
        with pytest.raises(linquant.Error, match="float64"):
            LinearQuantize(dtype="f32", bits=8).encode(np.array([1e9 + 0.01, 1e9 + 0.02]))

    def test_nan_is_refused_by_index_with_a_pointer_to_linquant(self):
        with pytest.raises(linquant.Error, match=r"\b3\b.*linquant"):
            LinearQuantize(dtype="f32", bits=8).encode(np.float32([0, 0, 0, np.nan, np.inf]))

    @pytest.mark.parametrize("dtype", ["f4", "f8"])
    def test_ramps_of_whole_numbers_are_exact_at_every_width(self, dtype):
        for bits in range(1, 65):
            top = 2**bits - 1
            ramp = np.array([top * step // 16 for step in range(17)], dtype)
            codec = LinearQuantize(dtype=dtype, bits=bits)
            np.testing.assert_array_equal(codec.decode(codec.encode(ramp)), ramp, strict=True)

    def test_a_huge_claimed_shape_allocates_nothing(self):
        axis = bytes.fromhex("8080808010")
        header = b"\x02" + 2 * axis + np.float32([0, 1]).tobytes() + b"\x050.1.0"
        with pytest.raises(linquant.Error):
            LinearQuantize(dtype="f32", bits=8).decode(header + bytes(64))
