//! Seeded inputs.

use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::dtype::Dtype;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `test` on `cases` values. The seed is fixed, so a failure repeats.
pub fn for_all<S: Strategy>(seed: u64, cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let rng_seed = RngSeed::Fixed(seed);
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let run = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, run).unwrap();
}

/// Shapes of 0 to 3 axes and up to a few thousand elements.
pub fn shapes() -> impl Strategy<Value = Vec<u64>> {
    prop_oneof![prop::collection::vec(1..14u64, 0..4), (1..3000u64).prop_map(|length| vec![length])]
}

/// An endless run of well-mixed bits.
pub fn noise(seed: u64) -> impl Iterator<Item = u64> {
    (0u64..).map(move |index| {
        let stir = |bits: u64| (bits ^ bits >> 29).wrapping_mul(0xd6e8_feb8_6659_fd93);
        stir(stir(stir(seed).wrapping_add(index))).rotate_left(32)
    })
}

/// Any valid elements. As floats they include NaNs of every kind.
pub fn elements(array_type: &ArrayType, seed: u64) -> Vec<u8> {
    let bytes = noise(seed).flat_map(u64::to_le_bytes);
    let mut data: Vec<u8> = bytes.take(array_type.byte_len() as usize).collect();
    match (array_type.element(), data.last_mut()) {
        (Element::Typed(Dtype::Bool), _) => data.iter_mut().for_each(|byte| *byte &= 1),
        (Element::Typed(Dtype::Bitmask), Some(last)) => {
            *last &= 0xff << (array_type.count().wrapping_neg() % 8);
        }
        _ => {}
    }
    data
}

/// The bytes of `values` as float32 or float64.
pub fn floats(dtype: Dtype, values: &[f64]) -> Vec<u8> {
    match dtype {
        Dtype::Float32 => values.iter().flat_map(|&value| (value as f32).to_le_bytes()).collect(),
        _ => values.iter().flat_map(|value| value.to_le_bytes()).collect(),
    }
}
