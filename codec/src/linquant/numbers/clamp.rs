//! Holding numbers within limits. They compare as numbers, so −0 is within a limit of 0.

use super::extent::Extent;
use super::mask::Mask;
use super::scalar::Scalar;
use crate::simd;
use crate::word::{Word, with_word};

/// The ranks of the first and last number within limits, neither of which is −0.
fn ranks(scalar: Scalar, limits: Extent) -> [u64; 2] {
    let below_zero = u64::from(scalar.is_float() && limits.min == 0);
    [scalar.rank(limits.min) - below_zero, scalar.rank(limits.max)]
}

/// Replaces each number beyond a limit with that limit. A NaN may stay as it is.
pub fn clamp(scalar: Scalar, limits: Extent, mut data: &mut [u8]) {
    if simd::enabled() {
        data = with_word!(scalar.bytes, W => kernels::clamp::<W>(scalar, limits, data));
    }
    let [first, last] = ranks(scalar, limits);
    for number in data.chunks_exact_mut(scalar.bytes) {
        let rank = scalar.rank(scalar.read(number));
        if !(first..=last).contains(&rank) {
            let limit = if rank < first { limits.min } else { limits.max };
            number.copy_from_slice(&limit.to_le_bytes()[..scalar.bytes]);
        }
    }
}

/// The numbers beyond the limits, and perhaps the NaNs; `None` if their `extent` shows none.
pub fn find_beyond(scalar: Scalar, limits: Extent, data: &[u8], extent: Extent) -> Option<Mask> {
    let [first, last] = ranks(scalar, limits);
    if first <= scalar.rank(extent.min) && scalar.rank(extent.max) <= last {
        return None;
    }
    let mut changes = data.to_vec();
    clamp(scalar, limits, &mut changes);
    changes.iter_mut().zip(data).for_each(|(clamped, byte)| *clamped ^= byte);
    Some(Mask::matching(&changes, scalar.bytes, u64::MAX, 0).inverted())
}

mod kernels {
    use super::{Extent, Scalar, Word, ranks};
    use crate::simd::*;

    /// Returns what is left to do.
    pub fn clamp<W: Word>(scalar: Scalar, limits: Extent, data: &mut [u8]) -> &mut [u8] {
        let splat = |bits: u64| repeat(W::wrap(bits));
        let (low, high) = (splat(limits.min), splat(limits.max));
        match (W::BYTES, scalar.is_float()) {
            (4, true) => return map_in_place(data, |v| f32x4_pmin(f32x4_pmax(v, low), high)),
            (8, true) => return map_in_place(data, |v| f64x2_pmin(f64x2_pmax(v, low), high)),
            _ => {}
        }
        let above = |a, b| match W::BYTES {
            1 => i8x16_gt(a, b),
            2 => i16x8_gt(a, b),
            4 => i32x4_gt(a, b),
            _ => i64x2_gt(a, b),
        };
        // Only signed comparisons exist.
        let top_bit = 1 << (W::BITS - 1);
        let [first, last] = ranks(scalar, limits).map(|rank| splat(rank ^ top_bit));
        let (flip, magnitude) =
            (splat(scalar.sign_bit() ^ top_bit), splat(scalar.magnitude_mask()));
        map_in_place(data, |numbers| {
            let mut ranks = v128_xor(numbers, flip);
            if W::BYTES == 2 {
                ranks = v128_xor(ranks, v128_and(i16x8_shr(numbers, 15), magnitude));
            }
            let raised = v128_bitselect(low, numbers, above(first, ranks));
            v128_bitselect(high, raised, above(ranks, last))
        })
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::dtype::Dtype;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn kernels_clamp_as_defined() {
        let mut random = Random(1);
        for scalar in cases(Dtype::ALL).copied().map(Scalar::of) {
            let mut data = Vec::new();
            scalar.push(scalar.sign_bit(), &mut data);
            for bits in random.words::<u64>(200).into_iter().filter(|&it| scalar.is_finite(it)) {
                scalar.push(bits, &mut data);
            }
            let Extent { min, max } = Extent::of(scalar, &data[scalar.bytes..][..3 * scalar.bytes]);
            for limits in [Extent { min, max }, Extent { min: 0, max: 9 }, Extent::default()] {
                agreed(|| {
                    let mut data = data.clone();
                    clamp(scalar, limits, &mut data);
                    data
                });
            }
        }
    }
}
