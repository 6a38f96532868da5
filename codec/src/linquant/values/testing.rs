//! For the unit tests of each quantiser's kernels.

use alloc::vec::Vec;

use super::{Limits, Precision, Quantizer};
use crate::dtype::Dtype;
use crate::linquant::numbers::{extent::Extent, scalar::Scalar};
use crate::random::Random;
use crate::simd::testing::agreed;
use crate::word::Word;

/// Holds kernels to their definitions on numbers from `low` to `high`, and on any codes.
pub fn check_kernels(dtype: Dtype, precision: Precision, [low, high]: [f64; 2]) {
    let (scalar, mut random, mut data) = (Scalar::of(dtype), Random(1), Vec::new());
    for _ in 0..100 {
        let value = low + (high - low) * random.share();
        let bits = if scalar.is_float() { scalar.round(value) } else { value as i128 as u64 };
        scalar.push(bits, &mut data);
    }
    let quantizer =
        Quantizer::fit(scalar, precision, Limits::default(), &data, Extent::of(scalar, &data));
    match quantizer.is_narrow() {
        true => check::<u32>(&quantizer, &data, random),
        false => check::<u64>(&quantizer, &data, random),
    }
}

fn check<L: Word + core::fmt::Debug>(quantizer: &Quantizer, data: &[u8], mut random: Random) {
    let mut codes = agreed(|| {
        let mut codes = alloc::vec![L::ZERO; 100];
        quantizer.encode(data, &mut codes);
        codes
    });
    codes.extend(random.words::<L>(40));
    agreed(|| {
        let mut data = Vec::new();
        quantizer.decode(&codes, &mut data);
        data
    });
}
