//! Kernels for a whole float grid, in which each lane finds its own binade.

use core::hint::black_box;

use super::blocks::{decode_blocks, encode_blocks};
use super::quad::{Quad, Singles};
use super::stored::StoredFloat;
use crate::linquant::numbers::scalar::Scalar;
use crate::simd::*;
use crate::word::Blank;

/// A whole float grid, for floats of up to 32 bits.
#[derive(Clone, Copy)]
pub struct Binades {
    pub step: f64,
    /// The bits of the float at which the first binade starts.
    pub inner_end: u32,
    pub count: u32,
    /// The first code of each binade, with its stride in the top byte.
    pub table: [u32; 8],
}

const CODE_MASK: u32 = (1 << 24) - 1;

/// The first code and the stride of each lane's binade.
#[inline(always)]
fn look_up([low, high]: [v128; 2], binades: v128) -> (v128, v128) {
    let bytes = i32x4_add(i32x4_mul(binades, u32x4_splat(0x0404_0404)), u32x4_splat(0x0302_0100));
    let later = u8x16_swizzle(high, v128_xor(bytes, u8x16_splat(16)));
    let entries = v128_or(u8x16_swizzle(low, bytes), later);
    (v128_and(entries, u32x4_splat(CODE_MASK)), u32x4_shr(entries, 24))
}

/// The bits of the start of the first binade, as an `f32`.
fn single_start(scalar: Scalar, grid: Binades) -> v128 {
    f32x4_splat(scalar.to_f64(grid.inner_end.into()) as f32)
}

#[inline(never)]
pub fn encode<S: StoredFloat<Exact = Singles>>(
    _: S,
    scalar: Scalar,
    grid: Binades,
    data: &[u8],
    codes: &mut [u32],
) -> usize {
    let (start, step, table) =
        (single_start(scalar, grid), Singles::splat(grid.step), load(&grid.table));
    let (last, spare_bits) = (u32x4_splat(grid.count - 1), 23 - scalar.fraction_bits());
    encode_blocks(S::BYTES, data, codes, |data, codes| {
        for (data, codes) in data.chunks_exact(4 * S::BYTES).zip(codes.as_chunks_mut::<4>().0) {
            let values = S::load_exact(data);
            let beyond = i32x4_sub(values.abs().0, start);
            let binades = u32x4_min(u32x4_shr(beyond, 23), last);
            let (first, stride) = look_up(table, binades);
            let offsets = u32x4_shr(i32x4_sub(beyond, i32x4_shl(binades, 23)), spare_bits);
            let steps =
                Singles::from_integers(offsets).div(Singles::from_integers(stride)).nearest();
            // The last binade has no end, and keeps every float.
            let outer = i32x4_add(first, v128_bitselect(offsets, steps, i32x4_eq(binades, last)));
            let inner = values.abs().div(step).nearest();
            let magnitudes = v128_bitselect(inner, outer, i32x4_gt(start, values.abs().0));
            let negative = i32x4_shr(values.0, 31);
            store(codes, [i32x4_sub(v128_xor(magnitudes, negative), negative)]);
        }
        true
    })
}

#[inline(never)]
pub fn decode<S: StoredFloat<Exact = Singles>>(
    _: S,
    scalar: Scalar,
    grid: Binades,
    codes: &[u32],
    data: &mut [Blank],
) -> usize {
    let (start, step, table) =
        (single_start(scalar, grid), Singles::splat(grid.step), load(&grid.table));
    let (last, fraction_bits) = (u32x4_splat(grid.count - 1), scalar.fraction_bits());
    let finite = u32x4_splat(scalar.exponent_mask() as u32 - 1 - grid.inner_end);
    // Knowing that these are positive, LLVM would compare them as unsigned, which is far slower.
    let firsts = black_box(grid.table.map(|entry| u32x4_splat(entry & CODE_MASK)));
    decode_blocks(S::BYTES, codes, data, |codes, data| {
        for (codes, data) in
            codes.as_chunks::<4>().0.iter().zip(data.chunks_exact_mut(4 * S::BYTES))
        {
            let [codes] = load(codes);
            let magnitudes = u32x4_min(i32x4_abs(codes), u32x4_splat(i32::MAX as u32));
            let mut binades = u32x4_splat(7);
            for &first in &firsts[1..] {
                binades = i32x4_add(binades, i32x4_gt(first, magnitudes));
            }
            let binades = u32x4_min(binades, last);
            let (first, stride) = look_up(table, binades);
            let offsets = i32x4_mul(i32x4_sub(magnitudes, first), stride);
            let beyond = u32x4_min(i32x4_add(i32x4_shl(binades, fraction_bits), offsets), finite);
            let outer = Singles(i32x4_add(start, i32x4_shl(beyond, 23 - fraction_bits)));
            let inner = Singles::from_integers(magnitudes).mul(step);
            let values = outer.replace(i32x4_gt(firsts[0], magnitudes), inner);
            S::store_exact(data, values.with_signs_of(codes));
        }
        true
    })
}

#[cfg(test)]
mod tests {
    use crate::dtype::Dtype::*;
    use crate::linquant::values::Precision::*;
    use crate::linquant::values::testing::check_kernels;
    use crate::random::cases;

    #[test]
    fn points_beyond_the_inner_part_are_as_defined() {
        for (dtype, bound) in
            cases([(Float32, 1e-4), (Float32, 1e-6), (Float16, 0.2), (Bfloat16, 0.7)])
        {
            check_kernels(dtype, Within(bound), [-300.0, 900.0]);
        }
    }
}
