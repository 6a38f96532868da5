//! Strided differences, and the prefix sums that undo them.

use crate::simd;
use crate::word::Word;

/// Takes from each code the one `stride` before it, or `base` where there is none.
pub fn subtract<L: Word>(codes: &mut [L], stride: usize, base: L) {
    let end = if simd::enabled() { kernels::subtract(codes, stride) } else { codes.len() };
    for at in (stride..end).rev() {
        codes[at] = codes[at].minus(codes[at - stride]);
    }
    offset_first(codes, stride, L::ZERO.minus(base));
}

/// The inverse of [`subtract`].
pub fn accumulate<L: Word>(codes: &mut [L], stride: usize, base: L) {
    offset_first(codes, stride, base);
    let start = if simd::enabled() { kernels::accumulate(codes, stride) } else { stride };
    for at in start..codes.len() {
        codes[at] = codes[at].plus(codes[at - stride]);
    }
}

pub fn offset_first<L: Word>(codes: &mut [L], count: usize, offset: L) {
    if offset != L::ZERO {
        let count = count.min(codes.len());
        codes[..count].iter_mut().for_each(|code| *code = code.plus(offset));
    }
}

mod kernels {

    use super::Word;
    use crate::simd::*;

    /// Works down from the end, and returns where it stopped.
    pub fn subtract<L: Word>(codes: &mut [L], stride: usize) -> usize {
        let (step, mut end) = (128 / L::BYTES, codes.len());
        while end >= stride + step {
            end -= step;
            let (own, earlier) = (load::<8>(&codes[end..]), load::<8>(&codes[end - stride..]));
            let subtract = if L::BITS == 32 { i32x4_sub } else { i64x2_sub };
            store::<8>(
                &mut codes[end..],
                core::array::from_fn(|at| subtract(own[at], earlier[at])),
            );
        }
        end
    }

    /// Works up from `stride`, and returns where it stopped.
    pub fn accumulate<L: Word>(codes: &mut [L], stride: usize) -> usize {
        let (lanes, mut at) = (16 / L::BYTES, stride);
        if stride < lanes {
            return match L::BITS {
                32 => accumulate_within(bytemuck::cast_slice_mut(codes), stride),
                _ => stride,
            };
        }
        while let Some(window) = codes.get_mut(at - stride..at + 8 * lanes) {
            let earlier = window.as_mut_ptr();
            let own = earlier.wrapping_add(stride);
            for offset in (0..8).map(|vector| vector * lanes) {
                let add = if L::BITS == 32 { i32x4_add } else { i64x2_add };
                // SAFETY: both runs of eight vectors lie in `window`, and need no alignment.
                unsafe {
                    let sum = add(
                        v128_load(own.add(offset).cast()),
                        v128_load(earlier.add(offset).cast()),
                    );
                    v128_store(own.add(offset).cast(), sum);
                }
            }
            at += 8 * lanes;
        }
        at
    }

    /// For strides of 1 to 3, which are shorter than a vector.
    fn accumulate_within(codes: &mut [u32], stride: usize) -> usize {
        let zero = i32x4_splat(0);
        let by_two = |v| i32x4_shuffle::<2, 3, 4, 5>(zero, v);
        let by_three = |v| i32x4_shuffle::<1, 2, 3, 4>(zero, v);
        match stride {
            1 => scan(codes, 1, running_sums, |v| i32x4_shuffle::<3, 3, 3, 3>(v, v)),
            2 => scan(codes, 2, |v| i32x4_add(v, by_two(v)), |v| i32x4_shuffle::<2, 3, 2, 3>(v, v)),
            _ => {
                scan(codes, 3, |v| i32x4_add(v, by_three(v)), |v| i32x4_shuffle::<1, 2, 3, 1>(v, v))
            }
        }
    }

    /// `sums` accumulates within a vector; `carried` picks what the next vector adds.
    #[inline(always)]
    fn scan(
        codes: &mut [u32],
        stride: usize,
        sums: impl Fn(v128) -> v128,
        carried: impl Fn(v128) -> v128,
    ) -> usize {
        let (blocks, _) = codes.as_chunks_mut::<16>();
        let mut carry = i32x4_splat(0);
        for block in &mut *blocks {
            let vectors = load::<4>(block);
            let totals = each!(QUADS, |index| {
                let total = i32x4_add(sums(vectors[index]), carry);
                carry = carried(total);
                total
            });
            store(block, totals);
        }
        stride.max(16 * blocks.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    fn undoes_differences<L: Word + core::fmt::Debug>() {
        let codes = Random(1).words::<L>(150);
        for stride in cases([1, 2, 3, 4, 5, 33]) {
            let (_, restored) = agreed(|| {
                let mut residuals = codes.clone();
                subtract(&mut residuals, stride, L::wrap(9));
                let mut restored = residuals.clone();
                accumulate(&mut restored, stride, L::wrap(9));
                (residuals, restored)
            });
            assert_eq!(restored, codes);
        }
    }

    #[test]
    fn kernels_subtract_and_accumulate_as_defined() {
        undoes_differences::<u32>();
        undoes_differences::<u64>();
    }
}
