//! A set of positions in a tile.

mod kernels;

use alloc::{vec, vec::Vec};

use crate::linquant::wire::bits::low_bits;
use crate::simd;
use crate::word::{Word, with_word, words};

/// One bit for each position, 64 to a word, with the spare bits clear.
#[derive(Clone, PartialEq)]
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
            let (relevant, wanted) = (W::wrap(relevant), W::wrap(wanted));
            data.chunks(64 * W::BYTES).map(|chunk| matches(chunk, relevant, wanted)).collect()
        });
        Self { words, length: data.len() / bytes }
    }

    pub fn add(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub fn remove(&mut self, other: &Self) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word &= !other);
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

    #[inline(always)]
    pub fn contains(&self, at: usize) -> bool {
        self.words[at / 64] >> (at % 64) & 1 == 1
    }

    pub fn first_absent(&self) -> Option<usize> {
        let index = self.words.iter().position(|&word| word != u64::MAX)?;
        Some(64 * index + self.words[index].trailing_ones() as usize).filter(|&at| at < self.length)
    }

    /// Visits the positions in order.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize)) {
        for (index, &word) in self.words.iter().enumerate() {
            for bit in set_bits(word) {
                visit(64 * index + bit);
            }
        }
    }

    /// Overwrites the numbers of `data` at these positions. For each 16 numbers, `value` takes
    /// their bytes and their bits of the mask.
    #[inline(always)]
    pub fn overwrite<W: Word>(&self, data: &mut [u8], mut value: impl FnMut(&[u8], u16) -> W) {
        for (&word, data) in self.words.iter().zip(data.chunks_mut(64 * W::BYTES)) {
            if word == 0 {
                continue;
            }
            for (part, data) in data.chunks_mut(16 * W::BYTES).enumerate() {
                let bits = (word >> (16 * part)) as u16;
                overwrite_sixteen(bits, value(data, bits), data);
            }
        }
    }

    /// Overwrites the numbers of `bytes` bytes here with neighbours, so that they widen no range.
    #[inline(never)]
    pub fn cover(&self, bytes: usize, data: &mut [u8]) {
        with_word!(bytes, W => {
            let mut neighbour = self.first_absent().map_or(W::ZERO, |at| W::read(&data[at * W::BYTES..]));
            self.overwrite(data, |sixteen, bits| {
                let first_kept = bits.trailing_ones() as usize * W::BYTES;
                if first_kept < sixteen.len() {
                    neighbour = W::read(&sixteen[first_kept..]);
                }
                neighbour
            });
        });
    }

    /// Returns the codes that are not at these positions. `codes` has room for whole words of them.
    pub fn squeeze<'a, L: Word>(&self, codes: &'a mut [L]) -> &'a [L] {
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
        &codes[..self.length - self.count()]
    }

    /// The inverse of [`Self::squeeze`], which puts zeros at these positions.
    #[inline(never)]
    pub fn spread<L: Word>(&self, codes: &mut [L]) {
        let padded = 64 * self.words.len();
        let mut kept = padded - self.count();
        for (index, &word) in self.words.iter().enumerate().rev() {
            let to = 64 * index;
            kept -= word.count_zeros() as usize;
            match word {
                0 => codes.copy_within(kept..kept + 64, to),
                u64::MAX => codes[to..to + 64].fill(L::ZERO),
                _ => spread_word(&mut codes[kept..to + 64], word),
            }
        }
    }
}

/// The places of the bits that are set, from the lowest.
#[inline(always)]
pub fn set_bits(word: u64) -> SetBits {
    SetBits(word)
}

pub struct SetBits(u64);

impl Iterator for SetBits {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let word = core::num::NonZero::new(self.0)?;
        self.0 &= self.0 - 1;
        Some(word.trailing_zeros() as usize)
    }
}

#[inline(always)]
fn matches<W: Word>(chunk: &[u8], relevant: W, wanted: W) -> u64 {
    if simd::enabled() && chunk.len() == 64 * W::BYTES {
        return kernels::matches(chunk, relevant, wanted);
    }
    let hits = words::<W>(chunk).map(|bits| u64::from(bits & relevant == wanted));
    hits.enumerate().fold(0, |word, (index, hit)| word | hit << index)
}

#[inline(always)]
fn overwrite_sixteen<W: Word>(mut bits: u16, value: W, data: &mut [u8]) {
    if simd::enabled() && data.len() == 16 * W::BYTES {
        return kernels::overwrite_sixteen(bits, value, data);
    }
    while bits != 0 {
        value.write(&mut data[bits.trailing_zeros() as usize * W::BYTES..]);
        bits &= bits - 1;
    }
}

/// Moves those of the last 64 codes whose bit is clear to the front.
#[inline(always)]
fn squeeze_word<L: Word>(codes: &mut [L], word: u64) {
    if simd::enabled() && L::BITS == 32 {
        return kernels::squeeze_word(bytemuck::cast_slice_mut(codes), word);
    }
    let (from, mut kept) = (codes.len() - 64, 0);
    for bit in 0..64 {
        codes[kept] = codes[from + bit];
        kept += (!word >> bit & 1) as usize;
    }
}

#[inline(always)]
fn spread_word<L: Word>(codes: &mut [L], word: u64) {
    if simd::enabled() && L::BITS == 32 {
        return kernels::spread_word(bytemuck::cast_slice_mut(codes), word);
    }
    let (to, mut kept) = (codes.len() - 64, word.count_zeros() as usize);
    for bit in (0..64).rev() {
        let present = !word >> bit & 1;
        kept -= present as usize;
        codes[to + bit] = codes[kept] & L::wrap(present.wrapping_neg());
    }
}
