//! Arrays and configs for the other modules.

use linquant::{Config, Dtype, Endian, Hints, Packing, Sandbox, Transform, View};
use ndarray::{ArrayD, IxDyn};

pub fn sandbox() -> Sandbox {
    Sandbox::new().unwrap()
}

/// Bytes with no pattern.
pub fn noise(len: usize) -> Vec<u8> {
    let mut state = 1_u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 56) as u8
    };
    (0..len).map(|_| next()).collect()
}

/// A rough slope in which few values repeat, so that a misplaced one shows.
pub fn field(shape: &[usize]) -> ArrayD<f32> {
    let value = |index: usize| 250.0 + (index % 100_003) as f32 / 64.0 + (index * 7 % 13) as f32;
    ArrayD::from_shape_vec(IxDyn(shape), (0..shape.iter().product()).map(value).collect()).unwrap()
}

/// Swells along the last three axes, on which the wavelet beats every packing.
pub fn swells(shape: [usize; 3]) -> ArrayD<f32> {
    let value = |(z, y, x): (usize, usize, usize)| {
        let [z, y, x] = [z, y, x].map(|at| at as f32);
        280.0 + 20.0 * (x / 23.0 + z / 9.0).sin() * (y / 17.0 - x / 61.0).cos()
    };
    ndarray::Array3::from_shape_fn(shape, value).into_dyn()
}

pub fn bytes_of(array: &ArrayD<f32>) -> Vec<u8> {
    array.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// For float32: one pass and two, tiles that are runs and tiles that are blocks.
pub fn configs() -> [Config; 7] {
    [
        Config::abs_error(0.01),
        Config::rel_error(1e-4).with_packing(Packing::Small),
        Config::bits(12),
        Config::linear_quantize(Dtype::Float32, 16),
        Config::bytes(Some(Endian::Big)),
        Config::packbits().with_bit_range(5..=31),
        Config::abs_error(8.0).with_transform(Transform::Wavelet),
    ]
}

/// Enough to decode any codec's stream of this array.
pub fn hints<'a>(config: &Config, array: impl Into<View<'a>>) -> Hints {
    Hints::new().with_config(config.clone()).with_array_type(array.into().array_type().clone())
}
