"""Inputs that break codecs of this kind, sent by every route that a user's array can take."""

from fractions import Fraction

import dask.array
import numpy as np
import pytest
import xarray as xr
import zarr

import linquant

NETCDF_FILL = 9.969209968386869e36
ROUTES = ["numpy", "zarr2", "zarr2-filter", "zarr3", "zarr3-shards", "xarray2", "xarray3", "dask"]
# For the cases that have an absolute bound. `test_wavelet.py` has the rest.
WAVELET_TOO = pytest.mark.parametrize("round_trip", [*ROUTES, "wavelet"], indirect=True)


def through_the_wavelet(values, **settings):
    """Sets the values in a smooth field, since a few alone are never transformed."""
    y, x = np.ogrid[:96, :96]
    swell = 200 * settings["abs_error"] * np.sin(y / 13) * np.cos(x / 17 + y / 29)
    field = (np.sort(values, axis=None)[values.size // 2] + swell).astype(values.dtype)
    field.flat[4000 : 4000 + values.size] = values.ravel()
    decoded = linquant.decode(linquant.encode(field, transform="wavelet", **settings))
    return decoded.flat[4000 : 4000 + values.size].reshape(values.shape)


def zarr_options(route, chunks, settings):
    if route in ("zarr2", "xarray2"):
        return {"compressors": [linquant.numcodecs.Linquant(**settings)]}
    if route == "zarr2-filter":
        return {"filters": [linquant.numcodecs.Linquant(**settings)]}
    shards = {"shards": tuple(2 * n for n in chunks)} if route == "zarr3-shards" and chunks else {}
    return {"serializer": linquant.zarr.Linquant(**settings), **shards}


@pytest.fixture(params=ROUTES)
def round_trip(request, tmp_path_factory):
    route = request.param
    zarr_format = 2 if "2" in route else 3

    def run(values, **settings):
        if route == "numpy":
            return linquant.decode(linquant.encode(values, **settings))
        if route == "wavelet":
            return through_the_wavelet(values, **settings)
        path = tmp_path_factory.mktemp("store")
        chunks = tuple(max(length, 1) for length in values.shape)
        options = {"chunks": chunks, **zarr_options(route, chunks, settings)}
        if route.startswith("xarray"):
            dataset = xr.Dataset({"v": ([f"d{axis}" for axis in range(values.ndim)], values)})
            encoding = {"v": options}
            dataset.to_zarr(path, encoding=encoding, zarr_format=zarr_format, consolidated=False)
            return xr.open_zarr(path, consolidated=False, chunks=None)["v"].values
        array = zarr.create_array(
            path,
            shape=values.shape,
            dtype=values.dtype.newbyteorder("="),
            zarr_format=zarr_format,
            **options,
        )
        if route == "dask":
            client = request.getfixturevalue("cluster")
            client.submit(zarr.Array.__setitem__, array, ..., values, pure=False).result()
            return client.submit(np.asarray, zarr.open_array(path), pure=False).result()
        array[...] = values
        return np.asarray(zarr.open_array(path)[...])

    return run


def f32(*values):
    return np.array(values, "f4")


def worst_error(values, decoded):
    assert (decoded.dtype, decoded.shape) == (values.dtype, values.shape)
    pairs = zip(values.ravel().tolist(), decoded.ravel().tolist(), strict=True)
    return max(abs(Fraction(a) - Fraction(b)) for a, b in pairs)


def test_a_declared_sentinel_costs_no_precision(round_trip):
    values = f32(0, 1.5, 10, NETCDF_FILL)
    decoded = round_trip(values, bits=16, fill_value=NETCDF_FILL)
    assert decoded[3] == values[3]
    assert worst_error(values, decoded) <= 8e-5


@WAVELET_TOO
def test_an_undeclared_sentinel_does_not_break_an_absolute_bound(round_trip):
    values = f32(0, 1.5, 10, NETCDF_FILL)
    assert worst_error(values, round_trip(values, abs_error=1e-3)) <= 1e-3


@WAVELET_TOO
def test_only_the_sentinel_decodes_as_the_sentinel(round_trip):
    values = f32(-9999, -9999.001, 0, -20000)
    decoded = round_trip(values, abs_error=0.5, fill_value=-9999)
    assert (decoded == -9999).tolist() == [True, False, False, False]
    assert worst_error(values, decoded) <= 0.5


@pytest.mark.parametrize("mode", [{"abs_error": 0.1}, {"rel_error": 0.01}, {"bits": 8}], ids=str)
def test_missing_values_come_back_bit_for_bit(round_trip, mode):
    payloads = np.array([0x7FC00001, 0x3F800000, 0xFFC12345], "u4").view("f4")
    for values in (f32(1, np.nan, 3, np.inf, -np.inf), f32(np.nan, np.nan), payloads):
        decoded = round_trip(values, **mode)
        missing = ~np.isfinite(values)
        assert decoded[missing].tobytes() == values[missing].tobytes()
        np.testing.assert_allclose(decoded[~missing], values[~missing], rtol=0, atol=0.1)


@pytest.mark.parametrize(
    "values",
    [f32(-3e38, 0, 3e38), np.array([-1e308, 1e308]), np.array([-6e4, 6e4], "f2"), f32(0, 1.4e-45)],
    ids=["float32", "float64", "float16", "subnormal"],
)
def test_a_range_that_overflows_keeps_the_promise(round_trip, values):
    span = Fraction(values[-1].item()) - Fraction(values[0].item())
    assert worst_error(values, round_trip(values, rel_error=1e-3)) <= span * Fraction(1e-3)
    assert round_trip(values, bits=8)[[0, -1]].tolist() == values[[0, -1]].tolist()


@pytest.mark.parametrize("bound", [0.05, 3e-4, 1e-9])
@WAVELET_TOO
def test_rounding_never_beats_the_bound(round_trip, bound):
    edges = (290 + np.arange(200) * bound).astype("f4")
    values = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf)])
    assert worst_error(values, round_trip(values, abs_error=bound)) <= bound


@pytest.mark.parametrize("round_trip", ["numpy", "zarr2", "zarr3"], indirect=True)
def test_end_points_are_exact_at_every_width(round_trip):
    for bits in range(1, 65):
        assert round_trip(f32(0, 0.5, 1), bits=bits)[[0, 2]].tolist() == [0, 1]


def test_no_length_loses_its_tail():
    for length in range(201):
        values = np.linspace(1, 2, length, dtype="f4")
        for packing in ("plain", "fast", "small", "smallest"):
            decoded = linquant.decode(linquant.encode(values, bits=11, packing=packing))
            np.testing.assert_allclose(decoded, values, rtol=0, atol=2.5e-4, strict=True)


@pytest.mark.parametrize("values", [f32(*[273.15] * 5), f32(7.5), f32(-0.0, 0.0)], ids=str)
def test_a_zero_range_is_kept(round_trip, values):
    assert worst_error(values, round_trip(values, bits=8)) == 0
    assert worst_error(values, round_trip(values, rel_error=0.1)) == 0
    assert worst_error(values, round_trip(values, abs_error=0.1)) <= 0.1


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2)])
def test_degenerate_shapes_are_kept(round_trip, shape):
    values = np.full(shape, 7.5, "f4")
    np.testing.assert_array_equal(round_trip(values, bits=8), values, strict=True)


def test_memory_order_changes_no_value(round_trip):
    values = np.arange(6, dtype="f4").reshape(2, 3)
    for view in (np.asfortranarray(values), values[::-1, ::-1], values[:, ::2], values.T):
        assert worst_error(view, round_trip(view, abs_error=0.01)) <= 0.01


def test_a_read_only_array_is_left_as_it_was(round_trip):
    values = f32(1.234, 5.678)
    values.flags.writeable = False
    first = round_trip(values, abs_error=0.1)
    kept = first.copy()
    round_trip(values + 9, abs_error=0.1)
    assert values.tobytes() == f32(1.234, 5.678).tobytes()
    assert first.tobytes() == kept.tobytes()


@WAVELET_TOO
def test_float64_is_not_narrowed(round_trip):
    values = np.array([1e9 + 0.01, 1e9 + 0.02])
    assert worst_error(values, round_trip(values, abs_error=1e-3)) <= 1e-3


@pytest.mark.parametrize("route", ["zarr2", "zarr2-filter", "zarr3", "zarr3-shards"])
class TestChunks:
    def create(self, path, route, shape, chunks, fill, **settings):
        if "2" in route:
            settings["fill_value"] = fill
        return zarr.create_array(
            path,
            shape=shape,
            chunks=chunks,
            dtype="f4",
            fill_value=fill,
            zarr_format=2 if "2" in route else 3,
            **zarr_options(route, chunks, settings),
        )

    @pytest.mark.parametrize("fill", [np.nan, 0, -9999, NETCDF_FILL])
    def test_padding_costs_no_precision(self, tmp_path, route, fill):
        array = self.create(tmp_path, route, (6,), (4,), fill, bits=8)
        array[:] = f32(280, 281, 282, 283, 280.25, 280.75)
        assert zarr.open_array(tmp_path)[4:].tolist() == [280.25, 280.75]

    def test_rewriting_part_of_a_chunk_moves_nothing_else(self, tmp_path, route):
        random = np.random.default_rng(2)
        array = self.create(tmp_path, route, (64,), (64,), np.nan, abs_error=0.01)
        array[:] = random.normal(280, 5, 64)
        untouched = array[8:]
        for rewrite in range(50):
            array[:8] = random.normal(280, 1 + 7 * rewrite, 8)
        assert array[8:].tobytes() == untouched.tobytes()

    def test_workers_write_and_read_chunks_without_seams(self, tmp_path, route, field, cluster):
        array = self.create(tmp_path, route, field.shape, (75, 64), np.nan, abs_error=0.01)
        source = dask.array.from_array(field, chunks=(150, 128))
        dask.array.store(source, array, lock=False, scheduler=cluster)
        decoded = dask.array.from_zarr(str(tmp_path)).compute(scheduler=cluster)
        whole = linquant.decode(linquant.encode(field, abs_error=0.01))
        assert decoded.tobytes() == whole.tobytes()
