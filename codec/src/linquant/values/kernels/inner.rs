//! Kernels for the inner part of a float grid: the multiples of its step.

use super::blocks::{decode_blocks, encode_blocks};
use super::quad::Quad;
use super::stored::StoredFloat;
use crate::simd::*;
use crate::word::{Blank, Word};

/// The inner part of a float grid: a point every `step`, for magnitudes below `end`.
#[derive(Clone, Copy)]
pub struct Inner {
    /// A power of two.
    pub end: f64,
    pub step: f64,
    pub codes: u64,
}

#[inline(never)]
pub fn encode_inner<S: StoredFloat, L: Word>(
    _: S,
    inner: Inner,
    data: &[u8],
    codes: &mut [L],
) -> usize {
    let (end, step) = (S::Exact::splat(inner.end), S::Exact::splat(inner.step));
    encode_blocks(S::BYTES, data, codes, |data, codes| {
        let magnitudes = each!(QUADS, |quad| {
            let values = S::load_exact(&data[4 * quad * S::BYTES..]);
            values.div(step).store_nearest(&mut codes[4 * quad..]);
            values.abs().top_words()
        });
        !any_from(magnitudes, end.top_words())
    })
}

#[inline(never)]
pub fn decode_inner<S: StoredFloat>(
    _: S,
    inner: Inner,
    codes: &[u32],
    data: &mut [Blank],
) -> usize {
    let (step, count) = (S::Exact::splat(inner.step), u32x4_splat(inner.codes.min(1 << 31) as u32));
    decode_blocks(S::BYTES, codes, data, |codes, data| {
        let magnitudes = each!(QUADS, |quad| {
            let [codes] = load(&codes[4 * quad..]);
            let values = S::Exact::from_integers(codes).mul(step);
            S::store_exact(&mut data[4 * quad * S::BYTES..], values);
            i32x4_abs(codes)
        });
        !any_from(magnitudes, count)
    })
}

#[cfg(test)]
mod tests {
    use crate::dtype::Dtype::*;
    use crate::linquant::values::Precision::*;
    use crate::linquant::values::testing::check_kernels;
    use crate::random::cases;

    #[test]
    fn multiples_of_the_step_are_as_defined() {
        for (dtype, bound) in cases([
            (Float32, 0.01),
            (Float64, 0.01),
            (Float64, 1e-11),
            (Float16, 0.3),
            (Bfloat16, 2.0),
        ]) {
            check_kernels(dtype, Within(bound), [-20.0, 25.0]);
        }
    }
}
