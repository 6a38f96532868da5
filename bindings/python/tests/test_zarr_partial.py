"""Reading part of a chunk gives what indexing the whole array would."""

import numpy as np
import pytest
import zarr
from zarr.codecs import Crc32cCodec, TransposeCodec

import linquant
from linquant.zarr import Linquant

SHAPE, CHUNKS = (7, 50, 45), (4, 20, 30)
CODEC = Linquant(abs_error=0.01, tile_shape=(2, 8, 8))
VALUES = np.random.default_rng(1).normal(0, 5, SHAPE).astype("f4")
LAYOUTS = {
    "alone": {},
    "fortran": {"config": {"order": "F"}},
    "shards": {"shards": (8, 40, 30)},
    "filter": {"filters": [TransposeCodec(order=(2, 0, 1))]},
    "compressor": {"compressors": [Crc32cCodec()]},
    "shards and filter": {"shards": (8, 40, 30), "filters": [TransposeCodec(order=(2, 0, 1))]},
}


def create(store, **options):
    options = {"chunks": CHUNKS, "compressors": None, "fill_value": -9, **options}
    return zarr.create_array(store, shape=SHAPE, dtype="f4", serializer=CODEC, **options)


@pytest.fixture(params=["folder", "memory"])
def store(request, tmp_path):
    return tmp_path if request.param == "folder" else {}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_kind_of_selection(store, layout):
    array = create(store, **LAYOUTS[layout])
    array[:, :20] = VALUES[:, :20]
    array[:4, 20:40] = VALUES[:4, 20:40]
    whole = np.full(SHAPE, -9, "f4")
    for written in np.s_[:, :20], np.s_[:4, 20:40]:
        whole[written] = linquant.decode(linquant.encode(VALUES[written], abs_error=0.01))

    def same(found, expected):
        np.testing.assert_array_equal(found, expected, strict=True)

    s = np.s_
    for region in s[...], s[1, 2, 3], s[-1, -1, -1], s[5], s[..., 31], s[1:6:2, 3::7, 9:40], s[2:2]:
        same(array[region], whole[region])
    rows, columns = [33, 2, 2, -1, 17], np.arange(45) % 7 == 3
    same(array.oindex[:, rows, 3:9], whole[:, rows, 3:9])
    same(array.oindex[:, :, columns], whole[:, :, columns])
    same(array.oindex[1, rows, 5], whole[1, rows, 5])
    same(array.oindex[[3, 1], rows, columns], whole[np.ix_([3, 1], rows, columns)])
    points = [0, 6, 3, 3], [19, 49, 5, 5], [44, 0, 7, 7]
    same(array.vindex[points], whole[points])
    same(array.vindex[VALUES > 12], whole[VALUES > 12])
    if "shards" not in layout:
        same(array.blocks[1, 0, 1], whole[4:, :20, 30:])


def test_only_the_tiles_that_are_needed_are_decoded(tmp_path):
    array = create(tmp_path, chunks=SHAPE)
    array[...] = VALUES
    corner, file = array[...][0, 0, 0], tmp_path / "c/0/0/0"
    damaged = bytearray(file.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    file.write_bytes(damaged)
    for store in tmp_path, zarr.storage.WrapperStore(zarr.storage.LocalStore(tmp_path)):
        array = zarr.open_array(store)
        assert array[0, 0, 0] == corner
        with pytest.raises(linquant.Error) as refusal:
            array[:, :, :-1]
        assert refusal.value.kind == "corrupt-stream"


def test_a_local_chunk_is_not_fetched_whole(tmp_path, monkeypatch):
    array = create(tmp_path)
    array[...] = VALUES
    monkeypatch.delattr(zarr.storage.LocalStore, "get")
    assert abs(array[1, 2, 3] - VALUES[1, 2, 3]) <= 0.01


@pytest.mark.parametrize("other", [np.ones((4, 20, 31), "f4"), np.ones(CHUNKS, "f8")])
def test_a_chunk_of_another_array_is_refused(tmp_path, other):
    array = create(tmp_path)
    array[...] = VALUES
    (tmp_path / "c/0/0/0").write_bytes(linquant.encode(other, abs_error=0))
    with pytest.raises(linquant.Error, match="must fill float32"):
        array[0, 0, 0]
