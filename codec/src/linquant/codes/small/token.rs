//! Tokens: a small zigzagged residual itself, or the two top bits and the length of a large one.

use alloc::vec::Vec;

use crate::error::Result;
use crate::linquant::numbers::mask::{Mask, set_bits};
use crate::linquant::wire::bits::{BitReader, BitWriter, low_bits};
use crate::linquant::wire::cursor::Cursor;
use crate::simd;
use crate::word::Word;

/// Values below this are their own tokens.
pub const DIRECT: u8 = 16;

/// The number of tokens for residuals of this many bits.
pub fn alphabet(bits: u32) -> usize {
    2 * bits as usize + 8
}

fn large(tokens: &[u8]) -> Mask {
    Mask::matching(tokens, 1, (!(DIRECT - 1)).into(), 0).inverted()
}

/// Returns a number of tokens that includes all that occur.
#[inline(never)]
pub fn split<L: Word>(residuals: &[L], tokens: &mut [u8], output: &mut Vec<u8>) -> usize {
    let done = if simd::enabled() { kernels::saturate(residuals, tokens) } else { 0 };
    for (token, residual) in tokens[done..].iter_mut().zip(&residuals[done..]) {
        *token = residual.zigzag().into().min(255) as u8;
    }
    let (mut bits, mut highest) = (BitWriter::new(output), DIRECT - 1);
    large(tokens).for_each(|at| {
        let value: u64 = residuals[at].zigzag().into();
        let low = value.bit_length() - 2;
        tokens[at] = (2 * low + 8) as u8 + (value >> low) as u8;
        highest = highest.max(tokens[at]);
        bits.put(value & low_bits(low), low);
    });
    bits.finish();
    usize::from(highest) + 1
}

/// The inverse of [`split`]. Each token is within the [`alphabet`] of `L`.
#[inline(never)]
pub fn join<L: Word>(tokens: &[u8], cursor: &mut Cursor, residuals: &mut [L]) -> Result<()> {
    let done = if simd::enabled() { kernels::widen(tokens, residuals) } else { 0 };
    for (residual, &token) in residuals[done..].iter_mut().zip(&tokens[done..]) {
        *residual = L::wrap(token.into()).unzigzag();
    }
    BitReader::with(cursor, |bits| {
        let large = large(tokens);
        for ((&word, tokens), residuals) in
            large.words.iter().zip(tokens.chunks(64)).zip(residuals.chunks_mut(64))
        {
            for at in set_bits(word) {
                let (top, low) = (u64::from(2 | tokens[at] & 1), u32::from(tokens[at] / 2 - 5));
                let rest = if L::BITS == 32 { bits.get_short(low).into() } else { bits.get(low) };
                residuals[at] = L::wrap(top << low | rest).unzigzag();
            }
        }
        Ok(())
    })
}

mod kernels {

    use super::Word;
    use crate::simd::*;

    /// Returns how many it did. Large values become some byte from 16 up.
    pub fn saturate<L: Word>(residuals: &[L], tokens: &mut [u8]) -> usize {
        if L::BITS != 32 {
            return 0;
        }
        let narrower = Narrower::new();
        for (block, tokens) in
            residuals.as_chunks::<16>().0.iter().zip(tokens.as_chunks_mut::<16>().0)
        {
            store(tokens, [narrower.zigzags(load(block))]);
        }
        residuals.len() / 16 * 16
    }

    /// Returns how many it did. Only direct tokens come out right.
    pub fn widen<L: Word>(tokens: &[u8], residuals: &mut [L]) -> usize {
        if L::BITS != 32 {
            return 0;
        }
        let values = i8x16(0, -1, 1, -2, 2, -3, 3, -4, 4, -5, 5, -6, 6, -7, 7, -8);
        for (tokens, block) in
            tokens.as_chunks::<16>().0.iter().zip(residuals.as_chunks_mut::<16>().0)
        {
            let bytes = i8x16_swizzle(values, load::<1>(tokens)[0]);
            let (low, high) = (i16x8_extend_low_i8x16(bytes), i16x8_extend_high_i8x16(bytes));
            let (first, last) = (i32x4_extend_low_i16x8, i32x4_extend_high_i16x8);
            store(block, [first(low), last(low), first(high), last(high)]);
        }
        tokens.len() / 16 * 16
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn kernels_split_and_join_as_defined() {
        for width in cases(1..=32) {
            let residuals = Random(1).residuals::<u32>(70, width);
            let (tokens, low_bits) = agreed(|| {
                let (mut tokens, mut low_bits) = ([0; 70], Vec::new());
                split(&residuals, &mut tokens, &mut low_bits);
                (tokens, low_bits)
            });
            let joined = agreed(|| {
                let mut joined = [0u32; 70];
                join(&tokens, &mut Cursor::new(low_bits.clone()), &mut joined).unwrap();
                joined
            });
            assert_eq!(joined[..], residuals);
        }
    }
}
