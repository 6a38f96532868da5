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
    /// Whether every number to encode is known to be below the end.
    pub holds_all: bool,
}

/// Two floats of this many bytes, with `1 / step` between them.
fn reciprocals(step: f64, bytes: usize) -> [f64; 2] {
    let (double, single) = (1.0 / step, (1.0 / step) as f32);
    if bytes == 8 {
        let is_exact = step.to_bits() << 12 == 0;
        return if is_exact { [double; 2] } else { [double.next_down(), double.next_up()] };
    }
    let low = if f64::from(single) > double { single.next_down() } else { single };
    [low, if f64::from(single) < double { single.next_up() } else { single }].map(f64::from)
}

#[inline(never)]
pub fn encode_inner<S: StoredFloat, L: Word>(
    _: S,
    inner: Inner,
    data: &[u8],
    codes: &mut [L],
) -> usize {
    let (end, step) = (S::Exact::splat(inner.end), S::Exact::splat(inner.step));
    let [low, high] = reciprocals(inner.step, S::BYTES).map(S::Exact::splat);
    encode_blocks(S::BYTES, data, codes, |data, codes| {
        // Rounding keeps order, so if both products give one code, the slower quotient does too.
        if S::BYTES >= 4 && inner.holds_all {
            let [a, b, c, d] = each!(QUADS, |quad| {
                let values = S::load_exact(&data[4 * quad * S::BYTES..]);
                values.mul(low).store_nearest(&mut codes[4 * quad..]);
                values.mul(low).anchored().zip(values.mul(high).anchored(), |a, b| v128_xor(a, b))
            });
            if !a.or(b).or(c.or(d)).any() {
                return true;
            }
        }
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
    use crate::linquant::numbers::scalar::Scalar;
    use crate::linquant::values::Precision::*;
    use crate::linquant::values::testing::{check_edges, check_kernels};
    use crate::random::{Random, cases};
    use alloc::vec::Vec;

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

    #[test]
    fn numbers_at_and_beside_a_tie_round_as_defined() {
        let mut random = Random(1);
        for scalar in [Float32, Float64].map(Scalar::of) {
            for multiple in cases(128..256) {
                let scale = [-149, -133, -9, 104][multiple as usize % 4];
                let (step, mut data) = (libm::scalbn(multiple.into(), scale), Vec::new());
                // Each is alone among zeros, so that no other puts its block in doubt.
                for at in 0..60 {
                    let tie = ((random.bits() % 30_000) >> (at / 5)) as f64 + 0.5;
                    let tie = scalar.round([tie, -tie][at as usize % 2] * step);
                    scalar.push(tie + at % 5 - 2, &mut data);
                    (0..16).for_each(|_| scalar.push(0, &mut data));
                }
                assert!(check_edges(scalar, Within(step / 2.0), &data, &mut random)[0]);
            }
        }
    }
}
