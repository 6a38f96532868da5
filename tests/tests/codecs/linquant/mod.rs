//! The `linquant` codec.

mod bodies;
mod chunks;
mod claims;
mod contradictions;
mod damage;
mod extreme_round_trips;
mod extremes;
#[path = "../../shared/forging.rs"]
mod forging;
mod freezing;
mod frozen;
mod hard_inputs;
mod inputs;
mod kernels;
mod limits;
mod maps;
mod numbers;
mod pointwise;
mod promises;
mod request;
#[path = "../../shared/rounded.rs"]
mod rounded;
mod sentinels;
mod sizes;
mod tile_shapes;
mod wavelet;

use linquant::Hints;
use linquant_codec::array_type::ArrayType;
use linquant_codec::dtype::Dtype;
use serde_json::{Value, json};

use self::numbers::Numbers;
use crate::builds::{SANDBOX, decode, encode, typed};

const PACKINGS: [&str; 4] = ["plain", "fast", "small", "smallest"];

/// The hint with which any `linquant` stream decodes.
const NO_CONFIG: &str = "{}";

/// An array, as the bits of its numbers: two for a complex element, and a byte for a bitmask.
#[derive(Clone, Debug, PartialEq)]
struct Sample {
    dtype: Dtype,
    shape: Vec<u64>,
    numbers: Vec<u64>,
}

impl Sample {
    fn of(dtype: Dtype, values: &[f64]) -> Self {
        let numbers = values.iter().map(|&value| Numbers(dtype).nearest(value)).collect();
        Self { dtype, shape: vec![values.len() as u64 / u64::from(dtype.components())], numbers }
    }

    fn decoded(stream: &[u8]) -> Self {
        let array = decode(NO_CONFIG, None, stream).unwrap();
        Self::from_bytes(&array.array_type, &array.data)
    }

    fn from_bytes(array_type: &ArrayType, data: &[u8]) -> Self {
        let dtype = array_type.element().dtype().unwrap();
        let number =
            |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let numbers = data.chunks(Numbers(dtype).bytes()).map(number).collect();
        Self { dtype, shape: array_type.shape().to_vec(), numbers }
    }

    fn array_type(&self) -> ArrayType {
        typed(self.dtype, &self.shape)
    }

    fn bytes(&self) -> Vec<u8> {
        let width = Numbers(self.dtype).bytes();
        self.numbers.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect()
    }

    fn elements(&self) -> impl Iterator<Item = &[u64]> {
        self.numbers.chunks(self.dtype.components() as usize)
    }

    /// A number that only the elements of one tile share.
    fn tile_of(&self, at: usize, sides: &[u64]) -> u64 {
        let (mut rest, mut tile) = (at as u64, 0);
        for (length, side) in self.shape.iter().zip(sides).rev() {
            (rest, tile) = (rest / length, tile * length + rest % length / side);
        }
        tile
    }

    fn encode(&self, config: &Value) -> Vec<u8> {
        encode(&config.to_string(), &self.array_type(), &self.bytes()).unwrap()
    }

    fn round_trip(&self, config: &Value) -> Self {
        let decoded = Self::decoded(&self.encode(config));
        assert_eq!(decoded.array_type(), self.array_type());
        decoded
    }
}

/// The name, the array and the lossless config of each of [`rounded::examples`].
fn later_kinds() -> impl Iterator<Item = (String, Sample, Value)> {
    rounded::examples().into_iter().map(
        |rounded::Example { name, dtype, shape, packing, numbers }| {
            (name, Sample { dtype, shape, numbers }, json!({"abs_error": 0, "packing": packing}))
        },
    )
}

fn details(stream: &[u8]) -> Value {
    serde_json::from_str(SANDBOX.decoder(stream, &Hints::new()).unwrap().info().details()).unwrap()
}

fn with(config: &Value, key: &str, value: impl Into<Value>) -> Value {
    let mut config = config.clone();
    config[key] = value.into();
    config
}
