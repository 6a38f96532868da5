//! Pointwise bounds, limits and tile shapes, through the library.

use std::io::Cursor;
use std::sync::Arc;

use linquant::{ArrayType, Config, Dtype, Endian, Hints, RawLayout, Source, View, zarrs::Linquant};
use zarrs::array::{Array, ArrayBuilder, data_type};
use zarrs::storage::store::MemoryStore;

use crate::samples::{noise, sandbox};

#[test]
fn limits_of_64_bit_integers_are_exact() {
    let (low, high) = (u64::MAX - 1001, u64::MAX - 3);
    let config = Config::abs_error(100.0).with_valid_range(Some(low), Some(high));
    let values = [low - 1, low, high, high + 1, low + 500];
    let decoded = sandbox().decode::<u64>(&sandbox().encode(&config, &values).unwrap()).unwrap();
    assert_eq!(decoded.as_slice().unwrap()[..4], values[..4]);
    assert!((1..=100).contains(&decoded[4].abs_diff(values[4])));
}

#[test]
fn every_setting_reaches_the_chunks_of_a_zarr_array() {
    let config = Config::pointwise_error(0.1)
        .with_abs_error(1e-6)
        .with_valid_range(Some(0.0), None)
        .with_keep_extremes(true)
        .with_tile_shape(&[1, 4]);
    let store = Arc::new(MemoryStore::new());
    let array = ArrayBuilder::new([2, 4], [2, 4], data_type::float32(), f32::NAN)
        .array_to_bytes_codec(Arc::new(Linquant::new(&config).unwrap()))
        .build(store.clone(), "/")
        .unwrap();
    array.store_metadata().unwrap();

    let array = Array::open(store, "/").unwrap();
    let values = vec![0.0_f32, 1e-9, 0.0123, 0.777, -1.234, 3.21, 4.321, 9.87];
    array.store_array_subset(&array.subset_all(), values.clone()).unwrap();
    let found: Vec<f32> = array.retrieve_array_subset(&array.subset_all()).unwrap();
    assert_eq!([1, 3, 4, 5, 7].map(|at| found[at]), [0.0, 0.777, -1.234, 3.21, 9.87]);
    for at in [2, 6] {
        assert!(found[at] != values[at] && (found[at] / values[at] - 1.0).abs() <= 0.1);
    }
}

#[test]
fn tiles_that_are_spread_far_stream_as_they_are_in_memory() {
    // The second has planes just short of 16 MiB, so that only some of its tiles are spread further.
    let cases: [([u64; 3], [u64; 3]); 3] = [
        ([5, 1100, 1001], [4, 50, 70]),
        ([3, 7, 270_000], [2, 4, 5000]),
        ([2, 2, 1_100_001], [2, 1, 30_000]),
    ];
    for (shape, tile) in cases {
        let array_type = ArrayType::new(Dtype::Int64, &shape).unwrap();
        let bytes = noise(array_type.byte_len() as usize);
        let config = Config::abs_error(0.0).with_tile_shape(&tile);
        let view = View::new(&bytes, array_type.clone()).unwrap().with_endian(Endian::Big);
        let stream = sandbox().encode(&config, view).unwrap();
        let layout = RawLayout::new(array_type).with_endian(Endian::Big);
        for source in [Source::seekable(Cursor::new(&bytes)), Source::pipe(&bytes[..])] {
            let mut streamed = Vec::new();
            sandbox().encode_stream(&config, source, &layout, &mut streamed).unwrap();
            assert!(streamed == stream, "{shape:?}");
        }

        let open = || sandbox().decoder(&stream, &Hints::new()).unwrap();
        let mut written = Vec::new();
        open().write_to(&mut written, Endian::Big).unwrap();
        assert!(written == bytes, "{shape:?}");
        let [planes, rows, columns] = shape;
        for region in [[0..planes, 0..rows, 7..columns], [1..planes, 1..rows, 3..columns]] {
            let part = || open().select(&region).unwrap();
            written.clear();
            part().write_to(&mut written, Endian::Little).unwrap();
            assert!(written == part().read_array().unwrap().as_bytes(), "{region:?}");
        }
    }
}
