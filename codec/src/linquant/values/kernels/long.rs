//! Kernels for 64-bit integers that are too large for `f64` to hold exactly.

use core::ops::Range;

use super::blocks::{decode_blocks, encode_blocks};
use super::quad::{Doubles, Quad};
use crate::simd::*;
use crate::word::Blank;

const TWO_31: f64 = (1u64 << 31) as f64;

/// For codes below 2^32, rounding errors are far smaller than this.
const TIE_MARGIN: f64 = 1.0 / (1 << 16) as f64;

/// Stops at a number that is so near a tie that rounding errors could decide its code.
#[inline(never)]
pub fn encode(origin: u64, signed: bool, scale: f64, data: &[u8], codes: &mut [u32]) -> usize {
    let (origin, top_bit) = (u64x2_splat(origin), u32x4_splat(1 << 31));
    let flip = u32x4_splat(u32::from(!signed) << 31);
    let (bias, low_bias) =
        (Doubles::splat(if signed { 0.0 } else { TWO_31 }), Doubles::splat(TWO_31));
    let (shift, scale) = (Doubles::splat(2.0 * TWO_31), Doubles::splat(scale));
    let near_tie = Doubles::splat(0.5 - TIE_MARGIN).top_words();
    encode_blocks(8, data, codes, |data, codes| {
        let distances = each!(QUADS, |quad| {
            let offsets = Doubles(load(&data[32 * quad..])).map(|pair| i64x2_sub(pair, origin));
            let high = Doubles::from_integers(v128_xor(offsets.top_words(), flip)).add(bias);
            let low = i32x4_shuffle::<0, 2, 4, 6>(offsets.0[0], offsets.0[1]);
            let low = Doubles::from_integers(v128_xor(low, top_bit)).add(low_bias);
            let places = high.mul(shift).add(low).mul(scale);
            places.store_nearest(&mut codes[4 * quad..]);
            places.sub(places.map(|pair| f64x2_nearest(pair))).abs().top_words()
        });
        !any_from(distances, near_tie)
    })
}

#[inline(never)]
pub fn decode(
    origin: u64,
    (whole, fraction): (u64, f64),
    valid: Range<i32>,
    codes: &[u32],
    data: &mut [Blank],
) -> usize {
    let (origin, whole, fraction) =
        (u64x2_splat(origin), u64x2_splat(whole), Doubles::splat(fraction));
    let (first, count) = (i32x4_splat(valid.start), u32x4_splat(valid.end.abs_diff(valid.start)));
    decode_blocks(8, codes, data, |codes, data| {
        let offsets = each!(QUADS, |quad| {
            let [codes] = load(&codes[4 * quad..]);
            let [low, high] = Doubles::from_integers(codes).mul(fraction).nearest_wide();
            let number = |codes, rest| i64x2_add(i64x2_add(i64x2_mul(codes, whole), rest), origin);
            let low = number(i64x2_extend_low_i32x4(codes), low);
            put(&mut data[32 * quad..], [low, number(i64x2_extend_high_i32x4(codes), high)]);
            i32x4_sub(codes, first)
        });
        !any_from(offsets, count)
    })
}

#[cfg(test)]
mod tests {
    use crate::dtype::Dtype::*;
    use crate::linquant::values::Precision::*;
    use crate::linquant::values::testing::check_kernels;
    use crate::random::cases;

    #[test]
    fn integers_beyond_floats_are_as_defined() {
        for (dtype, low) in cases([(Int64, -4e18), (Uint64, 1e17)]) {
            check_kernels(dtype, Within(1e12), [low, 9e18]);
            check_kernels(dtype, Bits(20), [low, 9e18]);
        }
    }
}
