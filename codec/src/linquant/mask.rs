//! A set of positions in a tile.

use alloc::{vec, vec::Vec};

use super::bit_io::low_bits;
use super::word::{Word, with_word, words};

/// One bit for each position, 64 to a word, with the spare bits clear.
#[derive(Clone)]
pub struct Mask {
    pub words: Vec<u64>,
    pub length: usize,
}

impl Mask {
    pub fn empty(length: usize) -> Self {
        Self { words: vec![0; length.div_ceil(64)], length }
    }

    /// The numbers of `bytes` bytes in `data` whose `relevant` bits equal `wanted`.
    pub fn matching(data: &[u8], bytes: usize, relevant: u64, wanted: u64) -> Self {
        let words = with_word!(bytes, W => {
            let (relevant, wanted) = (W::truncate(relevant), W::truncate(wanted));
            data.chunks(64 * W::BYTES).map(|chunk| matches(chunk, relevant, wanted)).collect()
        });
        Self { words, length: data.len() / bytes }
    }

    pub fn add(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub fn inverted(mut self) -> Self {
        self.words.iter_mut().for_each(|word| *word = !*word);
        self.clear_spare_bits();
        self
    }

    pub fn clear_spare_bits(&mut self) {
        if let Some(last) = self.words.last_mut() {
            *last &= low_bits((self.length as u32 + 63) % 64 + 1);
        }
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    pub fn first_absent(&self) -> Option<usize> {
        let index = self.words.iter().position(|&word| word != u64::MAX)?;
        Some(64 * index + self.words[index].trailing_ones() as usize).filter(|&at| at < self.length)
    }

    /// Visits the positions in order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, mut word) in self.words.iter().copied().enumerate() {
            while word != 0 {
                visit(64 * index + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    /// Drops the codes at these positions.
    pub fn squeeze<L: Word>(&self, codes: &mut Vec<L>) {
        codes.resize(64 * self.words.len(), L::ZERO);
        let mut kept = 0;
        for (index, &word) in self.words.iter().enumerate() {
            let from = 64 * index;
            match word {
                0 => codes.copy_within(from..from + 64, kept),
                u64::MAX => {}
                _ => squeeze_word(&mut codes[kept..from + 64], word),
            }
            kept += word.count_zeros() as usize;
        }
        codes.truncate(self.length - self.count());
    }

    /// The inverse of [`Self::squeeze`], which puts zeros at these positions.
    pub fn spread<L: Word>(&self, codes: &mut Vec<L>) {
        let padded = 64 * self.words.len();
        let mut kept = padded - self.count();
        codes.resize(padded, L::ZERO);
        for (index, &word) in self.words.iter().enumerate().rev() {
            let to = 64 * index;
            kept -= word.count_zeros() as usize;
            match word {
                0 => codes.copy_within(kept..kept + 64, to),
                u64::MAX => codes[to..to + 64].fill(L::ZERO),
                _ => spread_word(&mut codes[kept..to + 64], word),
            }
        }
        codes.truncate(self.length);
    }
}

#[inline(always)]
fn matches<W: Word>(chunk: &[u8], relevant: W, wanted: W) -> u64 {
    #[cfg(target_feature = "simd128")]
    if chunk.len() == 64 * W::BYTES {
        return simd::matches(chunk, relevant, wanted);
    }
    let hits = words::<W>(chunk).map(|bits| u64::from(bits & relevant == wanted));
    hits.enumerate().fold(0, |word, (index, hit)| word | hit << index)
}

/// Moves those of the last 64 codes whose bit is clear to the front.
#[inline(always)]
fn squeeze_word<L: Word>(codes: &mut [L], word: u64) {
    #[cfg(target_feature = "simd128")]
    if L::BITS == 32 {
        return simd::squeeze_word(bytemuck::cast_slice_mut(codes), word);
    }
    let (from, mut kept) = (codes.len() - 64, 0);
    for bit in 0..64 {
        codes[kept] = codes[from + bit];
        kept += (!word >> bit & 1) as usize;
    }
}

#[inline(always)]
fn spread_word<L: Word>(codes: &mut [L], word: u64) {
    #[cfg(target_feature = "simd128")]
    if L::BITS == 32 {
        return simd::spread_word(bytemuck::cast_slice_mut(codes), word);
    }
    let (to, mut kept) = (codes.len() - 64, word.count_zeros() as usize);
    for bit in (0..64).rev() {
        let present = !word >> bit & 1;
        kept -= present as usize;
        codes[to + bit] = codes[kept] & L::truncate(present.wrapping_neg());
    }
}

#[cfg(target_feature = "simd128")]
mod simd {
    use core::arch::wasm32::*;

    use super::Word;
    use crate::linquant::vector::{each, load, store};

    #[inline(always)]
    pub fn matches<W: Word>(chunk: &[u8], relevant: W, wanted: W) -> u64 {
        let repeat = |word: W| u64x2_splat(word.into() * (u64::MAX / W::truncate(!0).into()));
        let (relevant, wanted) = (repeat(relevant), repeat(wanted));
        let sixteen = |part: usize| {
            let bytes = &chunk[16 * W::BYTES * part..];
            let kept = |index: usize| v128_and(load::<1>(&bytes[16 * index..])[0], relevant);
            let halves = |index| i16x8_eq(kept(index), wanted);
            let doubles = |index| i64x2_eq(kept(index), wanted);
            let hits = match W::BYTES {
                1 => i8x16_eq(kept(0), wanted),
                2 => i8x16_narrow_i16x8(halves(0), halves(1)),
                _ => {
                    let [a, b, c, d] = each([0, 1, 2, 3], |index| match W::BYTES {
                        4 => i32x4_eq(kept(index), wanted),
                        _ => i16x8_narrow_i32x4(doubles(2 * index), doubles(2 * index + 1)),
                    });
                    i8x16_narrow_i16x8(i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d))
                }
            };
            u64::from(i8x16_bitmask(hits)) << (16 * part)
        };
        sixteen(0) | sixteen(1) | sixteen(2) | sixteen(3)
    }

    /// For each four bits of a mask, the swizzles that squeeze and that spread four codes.
    static MOVES: [[[u32; 4]; 2]; 16] = {
        let mut moves = [[[u32::MAX; 4]; 2]; 16];
        let mut nibble = 0;
        while nibble < 16 {
            let (mut lane, mut kept) = (0, 0);
            while lane < 4 {
                if nibble >> lane & 1 == 0 {
                    moves[nibble][0][kept] = 0x0302_0100 + 0x0404_0404 * lane as u32;
                    moves[nibble][1][lane] = 0x0302_0100 + 0x0404_0404 * kept as u32;
                    kept += 1;
                }
                lane += 1;
            }
            nibble += 1;
        }
        moves
    };

    #[inline(always)]
    pub fn squeeze_word(codes: &mut [u32], word: u64) {
        let (from, mut kept) = (codes.len() - 64, 0);
        for bit in (0..64).step_by(4) {
            let nibble = (word >> bit & 15) as usize;
            let ([four], [order]) = (load(&codes[from + bit..]), load(&MOVES[nibble][0]));
            store(&mut codes[kept..], [i8x16_swizzle(four, order)]);
            kept += 4 - nibble.count_ones() as usize;
        }
    }

    #[inline(always)]
    pub fn spread_word(codes: &mut [u32], word: u64) {
        let (to, mut kept) = (codes.len() - 64, word.count_zeros() as usize);
        for bit in (0..16).rev().map(|quad| 4 * quad) {
            let nibble = (word >> bit & 15) as usize;
            kept -= 4 - nibble.count_ones() as usize;
            let ([four], [order]) = (load(&codes[kept..]), load(&MOVES[nibble][1]));
            store(&mut codes[to + bit..], [i8x16_swizzle(four, order)]);
        }
    }
}
