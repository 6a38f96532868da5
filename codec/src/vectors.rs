//! Loops over bytes as SIMD128 vectors.
//!
//! A host may check its clock at the head of every loop, so each turn does several vectors.

use alloc::vec::Vec;
use core::arch::wasm32::v128;

use bytemuck::cast;

/// The whole groups of `N` vectors in `bytes`.
#[inline(always)]
pub(crate) fn groups<const N: usize>(bytes: &[u8]) -> &[[[u8; 16]; N]] {
    bytes.as_chunks::<16>().0.as_chunks::<N>().0
}

/// Appends `map` of each `IN` vectors of `input` to `output`. What does not fill a turn of
/// `UNROLL` such groups is left for the caller, who can tell how much from the output's length.
#[inline(always)]
pub(crate) fn map_vectors<const IN: usize, const OUT: usize, const UNROLL: usize>(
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
pub(crate) fn map_in_place(bytes: &mut [u8], map: impl Fn(v128) -> v128) -> &mut [u8] {
    let (turns, rest) = bytes.as_chunks_mut::<128>();
    for turn in turns {
        for vector in turn.as_chunks_mut::<16>().0 {
            *vector = cast(map(cast(*vector)));
        }
    }
    rest
}
