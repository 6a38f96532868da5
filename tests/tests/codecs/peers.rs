//! Other projects' implementations: oracles for the tests and rivals for the benchmark.

use std::num::NonZeroU64;
use std::sync::Arc;

use numcodecs_linear_quantize::LinearQuantizeCodec;
use serde_json::{Map, Value, json};
use zarrs::array::codec::{BytesCodec, PackBitsCodec};
use zarrs::array::{ArrayBytes, ArrayToBytesCodecTraits, CodecOptions, DataType, FillValue};
use zarrs::metadata::v3::MetadataV3;

/// The reference implementation of `linear-quantize.rs`.
pub fn reference(dtype: &str, bits: u32) -> LinearQuantizeCodec {
    serde_json::from_value(json!({"dtype": dtype, "bits": bits})).unwrap()
}

/// `bytes` or `packbits` from `zarrs`, for one type of array.
pub struct Zarrs {
    codec: Arc<dyn ArrayToBytesCodecTraits>,
    data_type: DataType,
    fill: FillValue,
    shape: Vec<NonZeroU64>,
}

impl Zarrs {
    pub fn new(config: &str, dtype: &str, shape: &[u64]) -> Self {
        let mut settings: Map<String, Value> = serde_json::from_str(config).unwrap();
        let codec: Arc<dyn ArrayToBytesCodecTraits> = if settings.remove("id").unwrap() == "bytes" {
            let configuration = serde_json::from_value(settings.into()).unwrap();
            Arc::new(BytesCodec::new_with_configuration(&configuration).unwrap())
        } else {
            let configuration = serde_json::from_value(settings.into()).unwrap();
            Arc::new(PackBitsCodec::new_with_configuration(&configuration).unwrap())
        };
        let data_type = DataType::from_metadata(&MetadataV3::new(dtype)).unwrap();
        let fill = FillValue::new(vec![0; data_type.fixed_size().unwrap()]);
        let shape = shape.iter().map(|&length| NonZeroU64::new(length).unwrap()).collect();
        Self { codec, data_type, fill, shape }
    }

    pub fn encode(&self, data: &[u8]) -> Vec<u8> {
        let (data, options) = (ArrayBytes::new_flen(data), CodecOptions::default());
        let stream = self.codec.encode(data, &self.shape, &self.data_type, &self.fill, &options);
        stream.unwrap().into_owned()
    }

    pub fn decode(&self, stream: &[u8]) -> Vec<u8> {
        let (stream, options) = (stream.into(), CodecOptions::default());
        let data = self.codec.decode(stream, &self.shape, &self.data_type, &self.fill, &options);
        data.unwrap().into_fixed().unwrap().into_owned()
    }
}
