//! Loops over bytes as SIMD128 vectors.
//!
//! A host may check its clock at the head of every loop, so each turn does several vectors.

use alloc::vec::Vec;

use bytemuck::cast;

use super::instructions::*;

/// The whole groups of `N` vectors in `bytes`.
#[inline(always)]
pub fn groups<const N: usize>(bytes: &[u8]) -> &[[[u8; 16]; N]] {
    bytes.as_chunks::<16>().0.as_chunks::<N>().0
}

/// Appends `map` of each `IN` vectors of `input` to `output`. What does not fill a turn of
/// `UNROLL` such groups is left for the caller, who can tell how much from the output's length.
#[inline(always)]
pub fn map_vectors<const IN: usize, const OUT: usize, const UNROLL: usize>(
    input: &[u8],
    output: &mut Vec<u8>,
    mut map: impl FnMut([v128; IN]) -> [v128; OUT],
) {
    let turns = groups::<IN>(input).as_chunks::<UNROLL>().0;
    let added = turns.len() * UNROLL * OUT * 16;
    output.reserve(added);
    let mut target = output.spare_capacity_mut().as_mut_ptr().cast::<[v128; OUT]>();
    for turn in turns {
        for group in turn {
            // SAFETY: `added` bytes are reserved, and each group writes the next `OUT` vectors.
            unsafe {
                target.write_unaligned(map(cast(*group)));
                target = target.add(1);
            }
        }
    }
    // SAFETY: the loop wrote exactly `added` bytes.
    unsafe { output.set_len(output.len() + added) };
}

/// Replaces each vector of `bytes` by `map` of it, and returns what is left over at the end.
#[inline(always)]
pub fn map_in_place(bytes: &mut [u8], map: impl Fn(v128) -> v128) -> &mut [u8] {
    let (turns, rest) = bytes.as_chunks_mut::<128>();
    for turn in turns {
        for vector in turn.as_chunks_mut::<16>().0 {
            *vector = cast(map(cast(*vector)));
        }
    }
    rest
}

/// Four `f32` as `f64`.
#[inline(always)]
pub fn promote(singles: v128) -> [v128; 2] {
    let upper = u64x2_shuffle::<1, 1>(singles, singles);
    [f64x2_promote_low_f32x4(singles), f64x2_promote_low_f32x4(upper)]
}

/// Four `f64` rounded to `f32`.
#[inline(always)]
pub fn demote([low, high]: [v128; 2]) -> v128 {
    // If the zero lanes went unused, LLVM would convert the others one at a time.
    let high = f32x4_demote_f64x2_zero(high);
    v128_or(f32x4_demote_f64x2_zero(low), u64x2_shuffle::<1, 0>(high, high))
}

/// Eight 32-bit lanes below 2^16 as words. LLVM makes an unsigned narrowing take five instructions.
#[inline(always)]
pub fn low_words(first: v128, second: v128) -> v128 {
    let centred = |lanes| i32x4_sub(lanes, i32x4_splat(1 << 15));
    v128_xor(i16x8_narrow_i32x4(centred(first), centred(second)), u16x8_splat(1 << 15))
}

/// Has a vector computed here. Cranelift loads in order but computes as late as it can, so a long
/// run of loads would otherwise spill to the stack.
#[inline(always)]
pub fn settled(vector: v128) -> v128 {
    core::hint::black_box(vector);
    vector
}

/// `array::map` over four items, written out four times whatever the compiler would inline.
macro_rules! each {
    ($items:expr, |$item:pat_param| $body:expr) => {{
        let [a, b, c, d] = $items;
        [each!(@ a, $item, $body), each!(@ b, $item, $body), each!(@ c, $item, $body), each!(@ d, $item, $body)]
    }};
    (@ $value:ident, $item:pat_param, $body:expr) => {{
        let $item = $value;
        $body
    }};
}

pub(crate) use each;

/// A vector of zeros that LLVM cannot see through. Without it, two narrowings in a row become
/// clamps and shuffles, and some comparisons become shifts of bytes, which x86 lacks.
#[derive(Clone, Copy)]
pub struct Narrower(v128);

impl Narrower {
    #[inline(always)]
    pub fn new() -> Self {
        Self(core::hint::black_box(u64x2(0, 0)))
    }

    /// Eight 32-bit lanes as signed words, saturated.
    #[inline(always)]
    pub fn words(self, first: v128, second: v128) -> v128 {
        v128_xor(i16x8_narrow_i32x4(first, second), self.0)
    }

    /// Sixteen of them as signed bytes.
    #[inline(always)]
    pub fn bytes(self, [a, b, c, d]: [v128; 4]) -> v128 {
        i8x16_narrow_i16x8(self.words(a, b), self.words(c, d))
    }

    /// Their zigzags as bytes, which are at least 254 where they do not fit.
    #[inline(always)]
    pub fn zigzags(self, lanes: [v128; 4]) -> v128 {
        let bytes = self.bytes(lanes);
        let sizes = i8x16_abs(bytes);
        i8x16_add(u8x16_add_sat(sizes, sizes), i8x16_gt(self.0, bytes))
    }
}
