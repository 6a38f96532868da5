//! `transform: "wavelet"`.

mod forged;
mod promises;
mod settings;
mod tiles;

use linquant_codec::dtype::Dtype::{self, *};
use serde_json::{Value, json};

use super::forging::{is_wavelet, kinds};
use super::numbers::Numbers;
use super::request::Request;
use super::{Sample, with};

pub const FLOATS: [Dtype; 4] = [Float16, Bfloat16, Float32, Float64];

/// `height` is given the plane, the row and the column.
pub fn field(dtype: Dtype, shape: &[u64], mut height: impl FnMut([f64; 3]) -> f64) -> Sample {
    let &[.., rows, columns] = shape else { panic!("a field has two axes") };
    let place =
        |at: u64| [at / columns / rows, at / columns % rows, at % columns].map(|it| it as f64);
    let numbers = (0..shape.iter().product()).map(|at| Numbers(dtype).nearest(height(place(at))));
    Sample { dtype, shape: shape.to_vec(), numbers: numbers.collect() }
}

/// Smooth along every axis, and between −40 and 40.
pub fn swell([plane, row, column]: [f64; 3]) -> f64 {
    let (across, along) = (row / 7.0 + plane / 19.0 + 0.3, column / 6.0 + 0.2);
    30.0 * across.sin() * along.cos() + 10.0 * (0.7 * along + 0.4 * across).sin()
}

fn within(bound: f64) -> Request {
    Request::new(json!({"abs_error": bound, "transform": "wavelet"}))
}

fn untransformed(config: &Value) -> Value {
    with(config, "transform", Value::Null)
}

/// Checks every promise, and returns the kind of each tile.
fn checked_kinds(request: &Request, sample: &Sample) -> Vec<u8> {
    let stream = sample.encode(&request.config);
    request.check_stream(sample, &stream);
    kinds(&stream)
}

#[track_caller]
fn check_wavelet(request: &Request, sample: &Sample) {
    let kinds = checked_kinds(request, sample);
    assert!(kinds.iter().all(is_wavelet), "{} {kinds:?}, {}", sample.dtype, request.config);
}

/// A wavelet of planes with exceptions, and two wavelets in one stream.
pub fn small_streams() -> [Vec<u8>; 2] {
    let masked = |at: [f64; 3]| if at[1] + at[2] < 3.0 { f64::NAN } else { swell(at) };
    let config = within(2.0).config;
    let streams = [
        field(Float32, &[3, 12, 13], masked).encode(&config),
        field(Float16, &[32, 17], swell).encode(&with(&config, "tile_shape", [16, 17])),
    ];
    assert!(streams.iter().flat_map(|stream| kinds(stream)).all(|kind| is_wavelet(&kind)));
    streams
}
