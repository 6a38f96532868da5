//! The `zarrs` feature, in real arrays.

use std::sync::Arc;

use linquant::{Config, Hints, Transform, zarrs::Linquant};
use serde_json::{Value, json};
use zarrs::array::{Array, ArrayBuilder, ArrayBytes, ArraySubset};
use zarrs::storage::{ReadableStorageTraits, WritableStorageTraits, store::MemoryStore};

use crate::assert_fails;
use crate::samples::{field, noise, sandbox, swells};

fn codec(settings: Value) -> Value {
    json!({ "name": "linquant", "configuration": settings })
}

/// Opens an array from its metadata, as for a store that another program wrote.
fn open(
    data_type: &str,
    fill: Value,
    [shape, chunks]: [&[u64]; 2],
    codecs: Value,
) -> Result<Array<MemoryStore>, String> {
    linquant::zarrs::register();
    let metadata = json!({
        "zarr_format": 3, "node_type": "array", "shape": shape, "data_type": data_type,
        "chunk_grid": { "name": "regular", "configuration": { "chunk_shape": chunks } },
        "chunk_key_encoding": { "name": "default" }, "fill_value": fill, "codecs": codecs,
    });
    let store = Arc::new(MemoryStore::new());
    store.set(&"zarr.json".try_into().unwrap(), metadata.to_string().into()).unwrap();
    Array::open(store, "/").map_err(|error| error.to_string())
}

#[test]
fn padding_does_not_widen_a_chunks_range() {
    for fill in [json!("NaN"), json!(0.0), json!(-9999)] {
        let array =
            open("float32", fill, [&[6], &[4]], json!([codec(json!({ "bits": 8 }))])).unwrap();
        let values = vec![280_f32, 281., 282., 283., 280.25, 280.75];
        array.store_array_subset(&array.subset_all(), values).unwrap();
        let values: Vec<f32> = array.retrieve_array_subset(&array.subset_all()).unwrap();
        assert_eq!(values[4..], [280.25, 280.75]);
    }
}

#[test]
fn every_zarr_data_type_is_kept_exactly_with_no_error_allowed() {
    for dtype in linquant::Dtype::ALL.iter().filter(|dtype| dtype.bits() > 1) {
        let (fill, mask) = match (dtype.name(), dtype.components()) {
            ("bool", _) => (json!(false), 1),
            (_, 2) => (json!([1.5, "NaN"]), 255),
            _ => (json!(7), 255),
        };
        let codecs = json!([codec(json!({ "abs_error": 0 }))]);
        let array = open(dtype.name(), fill, [&[9, 7], &[4, 4]], codecs).unwrap();
        let bytes: Vec<_> =
            noise(63 * dtype.bits() as usize / 8).iter().map(|byte| byte & mask).collect();
        array.store_array_subset(&array.subset_all(), ArrayBytes::from(bytes.clone())).unwrap();
        let found: ArrayBytes<'_> = array.retrieve_array_subset(&array.subset_all()).unwrap();
        assert_eq!(*found.into_fixed().unwrap(), bytes, "{dtype}");
    }
}

#[test]
fn a_subset_decodes_only_its_own_tiles() {
    let codecs = json!([codec(json!({ "abs_error": 0 }))]);
    let (array, values) =
        (open("float32", json!("NaN"), [&[1000, 500]; 2], codecs).unwrap(), field(&[1000, 500]));
    array.store_chunk(&[0, 0], values.as_slice().unwrap()).unwrap();

    let key = array.chunk_key(&[0, 0]);
    let mut stream = array.storage().get(&key).unwrap().unwrap().to_vec();
    assert!(sandbox().decode::<f32>(&stream).unwrap() == values);
    let middle = stream.len() / 2;
    stream[middle] ^= 1;
    array.storage().set(&key, stream.into()).unwrap();

    let read = |rows| {
        array.retrieve_array_subset::<Vec<f32>>(&ArraySubset::new_with_ranges(&[rows, 8..9]))
    };
    assert_eq!(read(998..1000).unwrap(), [values[[998, 8]], values[[999, 8]]]);
    assert!(read(0..1000).unwrap_err().to_string().contains("damaged"));
}

#[test]
fn the_arrays_fill_joins_the_configs_but_not_the_metadata() {
    let settings = json!({ "abs_error": 0.5, "fill_value": -1.25 });
    let array = open("float64", json!(-9999.1), [&[4], &[4]], json!([codec(settings)])).unwrap();
    array.store_chunk(&[0], &[-1.25, -9999.1, 3.0, 4.0]).unwrap();
    assert_eq!(array.retrieve_chunk::<Vec<f64>>(&[0]).unwrap()[..2], [-1.25, -9999.1]);

    let stream = array.storage().get(&array.chunk_key(&[0])).unwrap().unwrap();
    let info = sandbox().decoder(&*stream, &Hints::new()).unwrap().check().unwrap();
    assert!(info.config().as_json().contains("-9999.1"));
    let written =
        serde_json::to_string(&array.codecs().create_metadatas(&Default::default())).unwrap();
    assert!(written.contains("-1.25") && !written.contains("9999") && !written.contains("\"id\""));
}

#[test]
fn what_it_cannot_store_is_refused() {
    let refusal = open("float32", json!(0), [&[4], &[4]], json!([codec(json!({ "bits": 99 }))]));
    assert!(refusal.unwrap_err().contains("bits"));
    assert_fails(
        Linquant::new(&Config::packbits()),
        linquant::ErrorKind::InvalidConfig,
        "packbits",
    );
    let raw =
        open("r16", json!([0, 0]), [&[1], &[1]], json!([codec(json!({ "bits": 8 }))])).unwrap();
    let refusal = raw.store_chunk(&[0], ArrayBytes::from(vec![1, 2])).unwrap_err().to_string();
    assert!(refusal.contains("cannot hold the data type `r16`"), "{refusal}");
}

#[test]
fn warnings_can_be_read_for_a_data_type() {
    let codec = Linquant::new(&Config::bits(8).with_fill_value(1e20)).unwrap();
    let warnings = |data_type| codec.warnings(&data_type).unwrap();
    assert!(warnings(zarrs::array::data_type::float16())[0].contains("too large for float16"));
    assert!(warnings(zarrs::array::data_type::float32()).is_empty());
}

#[test]
fn one_codec_serves_arrays_with_different_fills() {
    let codec = Arc::new(Linquant::new(&Config::abs_error(0.5)).unwrap());
    for fill in [-9999.1_f32, 7.3, -9999.1] {
        let array = ArrayBuilder::new([2], [2], zarrs::array::data_type::float32(), fill)
            .array_to_bytes_codec(codec.clone())
            .build(Arc::new(MemoryStore::new()), "/")
            .unwrap();
        array.store_chunk(&[0], &[fill, 100.0]).unwrap();
        assert_eq!(array.retrieve_chunk::<Vec<f32>>(&[0]).unwrap()[0], fill);
    }
}

#[test]
fn wavelet_chunks_are_read_and_metadata_that_names_it_stops_only_writing() {
    let values = swells([2, 90, 100]);
    let config = Config::abs_error(0.2).with_transform(Transform::Wavelet);
    let stream = sandbox().encode(&config, &values).unwrap();
    let decoded = sandbox().decode::<f32>(&stream).unwrap();
    for transform in [json!(null), json!("wavelet")] {
        let codecs = json!([codec(json!({ "abs_error": 0.2, "transform": transform }))]);
        let array = open("float32", json!("NaN"), [&[2, 90, 100]; 2], codecs).unwrap();
        array.storage().set(&array.chunk_key(&[0; 3]), stream.clone().into()).unwrap();
        assert!(array.retrieve_chunk::<Vec<f32>>(&[0; 3]).unwrap() == decoded.as_slice().unwrap());
        let one = ArraySubset::new_with_ranges(&[1..2, 70..71, 8..9]);
        assert_eq!(array.retrieve_array_subset::<Vec<f32>>(&one).unwrap(), [decoded[[1, 70, 8]]]);

        let refusal = array.store_array_subset(&one, vec![1_f32]).err();
        assert_eq!(
            refusal.is_some_and(|it| it.to_string().contains("shrink")),
            !transform.is_null()
        );
    }
}
