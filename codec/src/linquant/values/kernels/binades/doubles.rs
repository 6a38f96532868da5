//! For `f64`. Piece 0 of the grid is the inner part, and each binade is a further one.

use core::hint::black_box;

use super::outline::Binades;
use crate::linquant::values::kernels::blocks::{decode_blocks, encode_blocks};
use crate::simd::*;
use crate::word::{Blank, Word};

/// A sum that lands above this is rounded to an integer, found in its low bits.
const WHOLE: f64 = (1u64 << 52) as f64;

const SIGN: u64 = 1 << 63;
const SIGN_AND_EXPONENT: u64 = u64::MAX << 52;

/// Two terms for each piece. Its length is a power of two, so that a mask checks an index.
type Table = [[u64; 2]; 16];

fn start(grid: &Binades, binade: usize) -> u64 {
    grid.inner_end + ((binade as u64) << 52)
}

/// The first terms of two pieces, and their second terms.
#[inline(always)]
fn look_up(table: &Table, pieces: [u32; 2]) -> (v128, v128) {
    let entry = |piece: u32| load::<1>(&table[piece as usize % 16])[0];
    let (first, second) = (entry(pieces[0]), entry(pieces[1]));
    (u64x2_shuffle::<0, 2>(first, second), u64x2_shuffle::<1, 3>(first, second))
}

/// Whether a block's numbers all have this sign and exponent.
#[inline(always)]
fn all_start_with(head: u64, data: &[u8]) -> bool {
    let [a, b, c, d] = each!(QUADS, |quad| {
        let [low, high] = load(&data[32 * quad..]);
        v128_xor(i32x4_shuffle::<1, 3, 5, 7>(low, high), u32x4_splat((head >> 32) as u32))
    });
    !v128_any_true(u32x4_shr(v128_or(v128_or(a, b), v128_or(c, d)), 20))
}

/// For such a block, which needs only one entry of the table.
#[inline(always)]
fn encode_in_binade(head: u64, [first, spacing]: [u64; 2], data: &[u8], codes: &mut [u64]) {
    let (start, spacing) = (u64x2_splat(head), u64x2_splat(spacing | head & SIGN));
    let negative = head.sign_mask();
    let (first, negative) = (u64x2_splat(first.plus(negative)), u64x2_splat(negative));
    for (data, codes) in data.as_chunks::<64>().0.iter().zip(codes.as_chunks_mut::<8>().0) {
        let coded = each!(load(data), |values| {
            let steps = f64x2_div(f64x2_sub(values, start), spacing);
            v128_xor(i64x2_add(f64x2_add(steps, f64x2_splat(WHOLE)), first), negative)
        });
        store(codes, coded);
    }
}

#[inline(never)]
pub fn encode(grid: &Binades, data: &[u8], codes: &mut [u64]) -> usize {
    let (last, mut table) =
        (grid.count - 1, [[WHOLE.to_bits().wrapping_neg(), grid.step.to_bits()]; 16]);
    for binade in 0..last {
        let spacing = f64::from_bits(start(grid, binade)) / WHOLE * f64::from(grid.strides[binade]);
        table[binade + 1] = [grid.first_codes[binade].minus(WHOLE.to_bits()), spacing.to_bits()];
    }
    let (end, last_start) = (u64x2_splat(grid.inner_end), u64x2_splat(start(grid, last)));
    let (last_first, inner_exponent) =
        (u64x2_splat(grid.first_codes[last]), u16x8_splat((grid.inner_end >> 52) as u16 - 1));
    let (inner_end, far_start) = (grid.inner_end, start(grid, last));
    encode_blocks(8, data, codes, |data, codes| {
        let head = u64::read(data) & SIGN_AND_EXPONENT;
        if (inner_end..far_start).contains(&(head & !SIGN)) && all_start_with(head, data) {
            let piece = ((head & !SIGN) - inner_end) >> 52;
            encode_in_binade(head, table[(piece as usize + 1) % 16], data, codes);
            return true;
        }
        for (data, codes) in data.as_chunks::<32>().0.iter().zip(codes.as_chunks_mut::<4>().0) {
            for (data, codes) in data.as_chunks::<16>().0.iter().zip(codes.as_chunks_mut::<2>().0) {
                let [values] = load(data);
                let magnitudes = v128_and(values, i64x2_splat(i64::MAX));
                let pieces = u16x8_sub_sat(u64x2_shr(magnitudes, 52), inner_exponent);
                let (first, spacing) = look_up(
                    &table,
                    [u32x4_extract_lane::<0>(pieces), u32x4_extract_lane::<2>(pieces)],
                );
                let starts = v128_andnot(
                    v128_and(values, f64x2_splat(f64::INFINITY)),
                    f64x2_lt(magnitudes, end),
                );
                let steps = f64x2_div(f64x2_sub(magnitudes, starts), spacing);
                let near = i64x2_add(f64x2_add(steps, f64x2_splat(WHOLE)), first);
                let far = i64x2_add(i64x2_sub(magnitudes, last_start), last_first);
                let magnitudes = v128_bitselect(near, far, i64x2_gt(last_start, magnitudes));
                let negative = i64x2_gt(u64x2_splat(0), values);
                store(codes, [i64x2_sub(v128_xor(magnitudes, negative), negative)]);
            }
        }
        true
    })
}

#[inline(never)]
pub fn decode(grid: &Binades, codes: &[u64], data: &mut [Blank]) -> usize {
    // By the number of binades that start beyond a code: a line from codes to bits.
    let mut table = [[0; 2]; 16];
    for at in 0..8 {
        let (first, stride) = (grid.first_codes[at], u64::from(grid.strides[at]));
        table[7 - at] = [start(grid, at.min(grid.count - 1)).minus(first * stride), stride];
    }
    // Knowing that these are positive, LLVM would compare them as unsigned, which is far slower.
    let firsts = black_box(grid.first_codes.map(|first| u64x2_splat(first)));
    let last_finite = f64::MAX.to_bits().minus(table[0][0]);
    let (top, step, whole) = (u64x2_splat(last_finite), f64x2_splat(grid.step), f64x2_splat(WHOLE));
    decode_blocks(8, codes, data, |codes, data| {
        let mut beyond = u64x2_splat(0);
        for (codes, data) in codes.as_chunks::<2>().0.iter().zip(data.as_chunks_mut::<16>().0) {
            let [codes] = load(codes);
            let magnitudes = i64x2_abs(codes);
            beyond = v128_or(beyond, i64x2_sub(top, magnitudes));
            let mut later = u64x2_splat(0);
            for &first in &firsts[1..] {
                later = i64x2_sub(later, i64x2_gt(first, magnitudes));
            }
            let (base, stride) =
                look_up(&table, [u32x4_extract_lane::<0>(later), u32x4_extract_lane::<2>(later)]);
            let outer = i64x2_add(i64x2_mul(magnitudes, stride), base);
            let inner = f64x2_mul(f64x2_sub(v128_or(magnitudes, whole), whole), step);
            let bits = v128_bitselect(inner, outer, i64x2_gt(firsts[0], magnitudes));
            put(data, [v128_or(bits, v128_and(codes, i64x2_splat(i64::MIN)))]);
        }
        i64x2_bitmask(beyond) == 0
    })
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::SIGN;
    use crate::dtype::Dtype::Float64;
    use crate::linquant::numbers::scalar::Scalar;
    use crate::linquant::values::Precision::Within;
    use crate::linquant::values::testing::check_edges;
    use crate::random::{Random, cases};

    #[test]
    fn blocks_within_a_binade_and_just_beyond_it_are_as_defined() {
        let (mut random, mut data) = (Random(1), Vec::<u64>::new());
        for exponent in 1018..1036 {
            for sign in [0, SIGN] {
                let head = sign | exponent << 52;
                for stray in [head, head + (1 << 52) - 1, head - 1, head + (1 << 52), head ^ SIGN] {
                    let mut block = [0; 16].map(|_| head | random.bits() >> 12);
                    block[random.bits() as usize % 16] = stray;
                    data.extend(block);
                }
            }
        }
        for bound in cases([1e-14, 3.3e-14, 7e-14]) {
            let data = bytemuck::cast_slice(&data);
            assert!(check_edges(Scalar::of(Float64), Within(bound), data, &mut random)[0]);
        }
    }
}
