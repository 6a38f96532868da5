"""`encode`, `decode` and `info`."""

import json
import math
import mmap
import pickle
import tracemalloc

import dask.array
import ml_dtypes
import numpy as np
import pytest

import linquant

DTYPES = [*"?bhiqBHIQefdFD", "l", "L", ml_dtypes.bfloat16]


def round_trip(values, **settings):
    return linquant.decode(linquant.encode(values, **settings))


def unaligned(values):
    memory = np.zeros(values.nbytes + 1, "u1")
    view = memory[1:].view(values.dtype).reshape(values.shape)
    view[...] = values
    return view


def layouts(values):
    record = np.zeros(values.shape, [("pad", "u1"), ("value", values.dtype)])
    record["value"] = values
    yield np.asfortranarray(values)
    yield np.repeat(values, 2, axis=1)[:, ::2]
    yield values[::-1, ::-1].copy()[::-1, ::-1]
    yield unaligned(values)
    yield record["value"]
    if values.dtype.kind != "V":
        yield values.astype(values.dtype.newbyteorder(">"))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_layout_gives_the_bytes_of_its_c_copy(dtype):
    values = np.arange(6).reshape(2, 3).astype(dtype)
    if values.dtype.kind == "c":
        values.imag = 7
    stream = linquant.encode(values, abs_error=0)
    np.testing.assert_array_equal(linquant.decode(stream), values, strict=True)
    for view in layouts(values):
        assert linquant.encode(view, abs_error=0) == stream
        view[...] = 0
        assert linquant.decode(stream, out=view) is view
        np.testing.assert_array_equal(view, values)
    broadcast = np.broadcast_to(values[0], (4, 3))
    assert linquant.encode(broadcast, bits=4) == linquant.encode(broadcast.copy(), bits=4)


def test_lists_and_scalars_are_arrays():
    assert round_trip([[1, 2], [3, 4]], abs_error=0).tolist() == [[1, 2], [3, 4]]
    assert round_trip(np.float32(7.5), bits=8).shape == ()


def test_a_result_is_an_ordinary_array(field):
    decoded = round_trip(field, abs_error=0.01)
    assert decoded.flags.writeable
    assert decoded.flags.c_contiguous
    assert decoded.flags.owndata


@pytest.mark.parametrize("dtype", ["M8[s]", "U3", "S2", "O", "g", "i4,f4", ml_dtypes.float8_e5m2])
def test_other_dtypes_are_refused_by_name(dtype):
    with pytest.raises(linquant.Error, match="cannot store the dtype"):
        linquant.encode(np.zeros(3, dtype), abs_error=1)


@pytest.mark.parametrize(
    "settings", [{"rel_error": 1e-4}, {"rel_error": 1e-2, "transform": "wavelet"}], ids=str
)
def test_the_thread_count_changes_no_byte(field, settings):
    large = np.tile(field, (4, 4))
    streams = {linquant.encode(large, threads=n, **settings) for n in (1, 2, np.int8(5), None)}
    [stream] = streams
    assert linquant.decode(stream, threads=1).tobytes() == linquant.decode(stream).tobytes()


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2"])
def test_a_bad_thread_count_is_refused(threads):
    with pytest.raises(linquant.Error, match="threads"):
        linquant.encode([1.0], bits=8, threads=threads)


def test_forty_million_values_go_in_one_call():
    values = np.arange(40_000_000, dtype="f4")
    decoded = round_trip(values, abs_error=8)
    decoded -= values
    assert max(-decoded.min(), decoded.max()) <= 8


@pytest.mark.parametrize("bits", [3, 24])
def test_a_large_stream_is_plain_bytes_that_were_never_copied(field, bits):
    large = np.tile(field, (4, 4))
    tracemalloc.start()
    stream = linquant.encode(large, bits=bits)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert type(stream) is bytes
    # Other threads' allocations count too. A copy would take twice this room.
    room = len(stream) // 2
    assert room > 400_000
    assert len(stream) <= kept < len(stream) + room
    assert peak < large.nbytes + room
    assert linquant.info(stream)["shape"] == large.shape


class TestSettings:
    def test_numpy_spellings_are_plain_ones(self, field):
        for given, plain in [
            ({"bits": np.int64(12)}, {"bits": 12}),
            ({"abs_error": np.array(0.5)}, {"abs_error": 0.5}),
            ({"abs_error": np.int8(1)}, {"abs_error": 1.0}),
            ({"rel_error": np.float32(0.25), "packing": np.str_("small")},
             {"rel_error": 0.25, "packing": "small"}),
            ({"bits": 8, "fill_value": np.float32([1e20, -1])},
             {"bits": 8, "fill_value": (1e20, "0xbf800000")}),
        ]:  # fmt: skip
            assert linquant.encode(field[0], **given) == linquant.encode(field[0], **plain)

    def test_a_setting_is_not_taken_for_an_earlier_one_that_equals_it(self):
        values, bound = np.float32([0.3, 1]), np.array(0.5)
        linquant.encode(values, bits=1)
        with pytest.raises(linquant.Error, match="bits"):
            linquant.encode(values, bits=True)
        linquant.encode(values, abs_error=bound)
        bound[()] = 0
        assert round_trip(values, abs_error=bound).tolist() == values.tolist()

    @pytest.mark.parametrize(
        ("settings", "cause"),
        [
            ({}, "abs_error"),
            ({"abs_error": "0,01"}, "abs_error"),
            ({"abs_error": (0, 1)}, "abs_error"),
            ({"abs_error": -1}, "abs_error"),
            ({"abs_error": np.nan}, "abs_error"),
            ({"rel_error": np.inf}, "rel_error"),
            ({"abs_error": 1, "bits": 8}, "one of"),
            ({"bits": 65}, "bits"),
            ({"bits": True}, "bits"),
            ({"bits": 8, "packing": "tiny"}, "tiny"),
            ({"abs_error": 1, "transform": "cosine"}, "cosine"),
            ({"abs_error": 1, "transform": True}, "transform"),
            ({"bits": 8, "transform": "wavelet"}, "transform"),
            ({"pointwise_error": 0.1, "transform": "wavelet"}, "transform"),
            ({"bits": 8, "fill_value": [1, 2, 3, 4, 5]}, "fill"),
            ({"bits": 8, "fill_value": {1}}, "cannot be a setting"),
        ],
        ids=str,
    )
    def test_a_wrong_one_is_named(self, settings, cause):
        with pytest.raises(linquant.Error, match=cause) as refusal:
            linquant.encode([1.0], **settings)
        assert refusal.value.kind == "invalid-config"

    @pytest.mark.parametrize("fill", [np.int64(-(2**63) + 1), np.uint64(2**64 - 2)])
    def test_a_64_bit_fill_crosses_exactly(self, fill):
        values = np.array([int(fill), int(fill) - 1, int(fill) + 1, 5], fill.dtype)
        stream = linquant.encode(values, abs_error=1000, fill_value=fill)
        assert (linquant.decode(stream) == fill).tolist() == [True, False, False, False]
        assert str(fill) in json.dumps(linquant.info(stream)["config"])

    @pytest.mark.parametrize("fill", [-9 - 8j, [-9, -8], [-9 - 8j, 3j], np.complex64(-9 - 8j)])
    def test_a_complex_fill_is_exact(self, fill):
        values = np.array([-9 - 8j, 1000 + 1000j, 1000.5 + 1000.5j], "c8")
        np.testing.assert_array_equal(round_trip(values, bits=1, fill_value=fill), values)

    @pytest.mark.parametrize("kind", [int, np.int64, np.uint64])
    def test_an_integer_bound_is_never_rounded_up(self, kind):
        value, bound = 2**53 + 4, 2**53 + 3
        assert abs(round_trip(np.int64([value]), abs_error=kind(bound)).item() - value) <= bound

    @pytest.mark.parametrize(
        "bound", [2**70 - 1, 10**400, np.nextafter(np.longdouble(1), 0)], ids=["int", "huge", "g"]
    )
    def test_a_bound_wider_than_64_bits_is_rounded_down(self, bound):
        stored = linquant.info(linquant.encode([1.0], abs_error=bound))["details"]["error_bound"]
        assert stored <= bound < math.nextafter(stored, math.inf)

    def test_a_complex_fill_is_not_two_real_ones(self):
        with pytest.raises(linquant.Error, match="cannot hold"):
            linquant.encode([1.0], bits=8, fill_value=-9 - 8j)


class TestMasks:
    @pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "c8", ml_dtypes.bfloat16], ids=str)
    def test_masked_floats_become_nan_and_widen_no_range(self, dtype):
        masked = np.ma.array(np.array([1, 30000, 2], dtype), mask=[0, 1, 0])
        if dtype == "c8":
            masked.data.imag = masked.data.real
        decoded = round_trip(masked, bits=1)
        assert np.isnan(decoded).tolist() == [False, True, False]
        assert decoded[[0, 2]].tolist() == masked.compressed().tolist()
        assert not np.isnan(masked.data[1])

    @pytest.mark.parametrize("fill", [-9, [-9, -8], "0xc1100000"], ids=str)
    def test_the_first_fill_value_stands_in(self, fill):
        masked = np.ma.array([1, 5, 2], dtype="f4", mask=[0, 1, 0])
        assert round_trip(masked, bits=1, fill_value=fill).tolist() == [1, -9, 2]

    def test_masked_integers_become_their_own_fill_which_is_recorded(self):
        masked = np.ma.array([-98, 5, -100], dtype="i2", mask=[0, 1, 0], fill_value=-99)
        stream = linquant.encode(masked, abs_error=10)
        fill = linquant.info(stream)["config"]["fill_value"]
        assert np.isin(linquant.decode(stream), fill).tolist() == [False, True, False]

    @pytest.mark.parametrize(("dtype", "settings"), [("i2", {}), ("f4", {"fill_value": 0})])
    def test_a_fill_of_zero_marks_only_the_masked_cells(self, dtype, settings):
        masked = np.ma.array([1, 50, -2, 99], dtype=dtype, mask=[0, 1, 0, 0], fill_value=0)
        decoded = linquant.decode(linquant.encode(masked, abs_error=10, **settings))
        assert (decoded == 0).tolist() == masked.mask.tolist()

    @pytest.mark.parametrize(
        "masked",
        [
            np.ma.array([1, 2], dtype="i1", mask=[0, 1]),
            np.ma.array([7, 2], mask=[0, 1], fill_value=7),
            np.ma.array([True, False], mask=[0, 1]),
        ],
        ids=["too-large", "in-use", "bool"],
    )
    def test_a_mask_that_would_be_lost_is_refused(self, masked):
        with pytest.raises(linquant.Error, match="mask would be lost"):
            linquant.encode(masked, abs_error=3)

    def test_a_fill_that_the_dtype_lacks_is_refused(self):
        with pytest.raises(linquant.Error, match=r"int8 cannot hold.*300"):
            linquant.encode(np.ma.array([1], dtype="i1", mask=[1]), bits=8, fill_value=300)

    def test_the_masks_in_a_list_or_a_dask_array_count(self):
        masked = np.ma.array([[1.0, 5], [2, 3]], mask=[[0, 1], [0, 0]])
        for holder in (list(masked), dask.array.from_array(masked, chunks=1)):
            assert linquant.encode(holder, bits=8) == linquant.encode(masked, bits=8)

    def test_masks_count_at_any_depth(self):
        m = np.ma.array([1.0, 5], mask=[0, 1])
        lazy = dask.array.from_array(m, chunks=1)
        for holder, expected in [
            ([[m, m]], [[[1, -9], [1, -9]]]),
            ([[[2, 3]], (m,)], [[[2, 3]], [[1, -9]]]),
            ([[2, np.ma.masked]], [[2, -9]]),
            ([[lazy]], [[[1, -9]]]),
        ]:
            assert round_trip(holder, abs_error=0, fill_value=-9).tolist() == expected

    def test_an_empty_mask_changes_nothing(self):
        values = np.int8([1, 2])
        masked = np.ma.array(values, mask=False)
        assert linquant.encode(masked, bits=3) == linquant.encode(values, bits=3)


class TestRegions:
    @pytest.fixture
    def stream(self, field):
        return linquant.encode(field.reshape(8, 50, 500), abs_error=0.01)

    @pytest.mark.parametrize(
        "region",
        [
            np.s_[1:7, 10:20, 100:300], np.s_[3], np.s_[..., -1], np.s_[2, ..., 5:], (), ...,
            np.s_[1, 2, np.int64(3)], np.s_[::3, ::-1, 400:7:-9], np.s_[5:2], np.s_[-99:99, 7],
            np.s_[-1, 3::20],
        ],
        ids=str,
    )  # fmt: skip
    def test_a_region_is_what_indexing_gives(self, stream, region):
        expected = np.asarray(linquant.decode(stream)[region])
        np.testing.assert_array_equal(linquant.decode(stream, region), expected, strict=True)
        out = np.zeros(expected.shape, "f4", order="F")
        assert linquant.decode(stream, region, out) is out
        np.testing.assert_array_equal(out, expected)

    @pytest.mark.parametrize(
        "region",
        [8, -9, (0, 0, 0, 0), (..., ...), [0, 1], 1.0, True, np.s_[::0], np.s_[0.5:], (None,)],
        ids=str,
    )
    def test_a_wrong_region_is_refused(self, stream, region):
        with pytest.raises(linquant.Error, match=r"region|outside"):
            linquant.decode(stream, region)

    def test_a_region_reads_only_its_own_tiles(self, stream):
        damaged = bytearray(stream)
        damaged[len(stream) // 2] ^= 1
        assert linquant.decode(damaged, (0, 0, 0)) == linquant.decode(stream)[0, 0, 0]
        with pytest.raises(linquant.Error):
            linquant.decode(damaged)


class TestStreams:
    @pytest.fixture
    def stream(self):
        return linquant.encode(np.float32([[0, 1, 2], [3, np.nan, 5]]), abs_error=0.25)

    def test_any_buffer_is_a_stream(self, stream, tmp_path):
        (tmp_path / "a.lq").write_bytes(stream)
        with (tmp_path / "a.lq").open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        strided = np.frombuffer(stream, "u1").repeat(2)[::2]
        whole = np.array(stream, f"V{len(stream)}")
        for data in (bytearray(stream), memoryview(b"x" + stream)[1:], strided, whole, mapped):
            assert linquant.decode(data).tobytes() == linquant.decode(stream).tobytes()
            assert linquant.info(data)["encoded_bytes"] == len(stream)
        mapped.close()  # Fails if a call has kept the buffer.

    def test_a_path_is_not_a_stream(self):
        with pytest.raises(linquant.Error, match="read that first"):
            linquant.decode("a.lq")

    def test_every_prefix_and_bit_flip_is_an_error(self, stream):
        number = int.from_bytes(stream)
        flips = [(number ^ 1 << bit).to_bytes(len(stream)) for bit in range(8 * len(stream))]
        for damaged in flips + [stream[:length] for length in range(len(stream))]:
            for call in (linquant.decode, linquant.info):
                with pytest.raises(linquant.Error) as refusal:
                    call(damaged)
                assert refusal.value.kind in ("corrupt-stream", "unsupported")
        assert linquant.decode(stream).shape == (2, 3)

    @pytest.mark.parametrize(
        ("out", "cause"),
        [
            (np.zeros((2, 3), "f8"), "must fill float64"),
            (np.zeros((3, 2), "f4"), r"shape \(3, 2\)"),
            (np.broadcast_to(np.float32(0), (2, 3)), "read-only"),
            (np.ma.zeros((2, 3), "f4"), "masked"),
            ([0] * 6, "NumPy array"),
        ],
    )
    def test_a_wrong_out_is_refused(self, stream, out, cause):
        with pytest.raises(linquant.Error, match=cause):
            linquant.decode(stream, out=out)

    def test_out_may_not_overlap_the_stream(self, stream):
        memory = bytearray(stream)
        with pytest.raises(linquant.Error, match="overlaps"):
            linquant.decode(memory, out=np.frombuffer(memory, "f4", 6).reshape(2, 3))

    def test_info_describes_a_stream_well_enough_to_write_it_again(self, stream):
        info = linquant.info(stream)
        assert (info["dtype"], info["shape"]) == ("float32", (2, 3))
        assert (info["encoded_bytes"], info["bits_per_value"]) == (len(stream), len(stream) * 8 / 6)
        assert info["details"]["error_bound"] == 0.25
        assert linquant.encode(linquant.decode(stream), **info["config"]) == stream
        assert linquant.info(linquant.encode([], bits=8))["bits_per_value"] is None

    def test_an_error_is_a_value_error_that_pickles(self):
        with pytest.raises(ValueError, match=r".") as refusal:
            linquant.decode(b"")
        copy = pickle.loads(pickle.dumps(refusal.value))
        assert (type(copy), copy.kind) == (linquant.Error, "corrupt-stream")
        assert str(copy) == str(refusal.value)
