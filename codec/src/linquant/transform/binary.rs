//! A range coder of single bits, and odds that learn.

use alloc::vec::Vec;

/// A chance is counted in this many parts, and is neither none of them nor all.
pub const CERTAIN: u32 = 1 << 16;

/// Odds rest on about the last so many bits.
const MAX_WEIGHT: u32 = 128;

#[derive(Clone, Copy)]
pub struct Odds {
    /// Of a one, in parts of 2^32.
    chance: u32,
    /// How many bits that rests on.
    weight: u32,
}

impl Odds {
    pub fn new(chance: u32, weight: u32) -> Self {
        Self { chance: chance << 16, weight }
    }

    #[inline(always)]
    fn chance(self) -> u32 {
        self.chance >> 16 | 1
    }

    #[inline(always)]
    fn learn(&mut self, bit: bool) {
        let shift = (self.weight | 1).ilog2();
        let (rise, fall) = (!self.chance >> shift, self.chance >> shift);
        self.chance = self.chance.wrapping_add(if bit { rise } else { fall.wrapping_neg() });
        self.weight += u32::from(self.weight < MAX_WEIGHT);
    }
}

/// Either side, so that one walk over the codes serves both.
pub trait Coder: Sized {
    const ENCODES: bool;

    /// Returns the bit. A decoder ignores the one that it is given.
    fn with_chance(&mut self, chance: u32, bit: bool) -> bool;

    #[inline(always)]
    fn bit(&mut self, odds: &mut Odds, bit: bool) -> bool {
        let bit = self.with_chance(odds.chance(), bit);
        odds.learn(bit);
        bit
    }

    /// False if a decoder's next bit is 1.
    #[inline(always)]
    fn may_be_zero(&self, _: Odds) -> bool {
        true
    }

    /// As [`Self::bit`], for one that is known to be 0.
    #[inline(always)]
    fn zero(&mut self, odds: &mut Odds) {
        self.with_chance(odds.chance(), false);
        odds.learn(false);
    }

    /// The low `count` bits of `value`, highest first, at even odds.
    #[inline(always)]
    fn plain_bits(&mut self, value: u32, count: u32) -> u32 {
        let mut found = 0;
        for place in (0..count).rev() {
            found = found << 1 | u32::from(self.with_chance(CERTAIN / 2, value >> place & 1 == 1));
        }
        found
    }
}

pub struct Encoder<'a> {
    low: u64,
    range: u64,
    output: &'a mut Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(output: &'a mut Vec<u8>) -> Self {
        Self { low: 0, range: u64::MAX, output }
    }

    /// Writes the fewest bytes that, followed by zeros, lie in the range. `start` is where it began.
    pub fn finish(mut self, start: usize) {
        let dropped = (4..=8).rev().map(|bytes| u64::MAX >> (64 - 8 * bytes));
        let rise = dropped.map(|mask| self.low.wrapping_neg() & mask).find(|&it| it < self.range);
        self.raise(rise.unwrap_or(0));
        self.output.extend(self.low.to_be_bytes());
        while self.output.len() > start && self.output.last() == Some(&0) {
            self.output.pop();
        }
    }

    #[inline(always)]
    fn raise(&mut self, by: u64) {
        let carries;
        (self.low, carries) = self.low.overflowing_add(by);
        if carries {
            carry(self.output);
        }
    }
}

#[cold]
#[inline(never)]
fn carry(output: &mut [u8]) {
    for byte in output.iter_mut().rev() {
        *byte = byte.wrapping_add(1);
        if *byte != 0 {
            return;
        }
    }
}

#[cold]
#[inline(never)]
fn push_word(output: &mut Vec<u8>, word: u32) {
    output.extend_from_slice(&word.to_be_bytes());
}

impl Coder for Encoder<'_> {
    const ENCODES: bool = true;

    #[inline(always)]
    fn with_chance(&mut self, chance: u32, bit: bool) -> bool {
        let ones = (self.range >> 16) * u64::from(chance);
        self.raise(if bit { 0 } else { ones });
        self.range = if bit { ones } else { self.range - ones };
        if self.range >> 32 == 0 {
            push_word(self.output, (self.low >> 32) as u32);
            (self.low, self.range) = (self.low << 32, self.range << 32);
        }
        bit
    }
}

pub struct Decoder<'a> {
    /// How far the bytes lie above the low end of the range.
    offset: u64,
    range: u64,
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let mut decoder = Self { offset: 0, range: u64::MAX, rest: bytes };
        (0..2).for_each(|_| decoder.take_word());
        decoder
    }

    pub fn has_read_all(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline(always)]
    fn take_word(&mut self) {
        self.offset = self.offset << 32 | u64::from(first_word(self.rest));
        self.rest = self.rest.get(4..).unwrap_or(&[]);
    }
}

/// Zeros follow the last byte.
#[cold]
#[inline(never)]
fn first_word(bytes: &[u8]) -> u32 {
    (0..4).fold(0, |word, at| word << 8 | u32::from(bytes.get(at).copied().unwrap_or(0)))
}

impl Coder for Decoder<'_> {
    const ENCODES: bool = false;

    #[inline(always)]
    fn may_be_zero(&self, odds: Odds) -> bool {
        self.offset >= (self.range >> 16) * u64::from(odds.chance())
    }

    #[inline(always)]
    fn with_chance(&mut self, chance: u32, _: bool) -> bool {
        let ones = (self.range >> 16) * u64::from(chance);
        let bit = self.offset < ones;
        self.offset -= if bit { 0 } else { ones };
        self.range = if bit { ones } else { self.range - ones };
        if self.range >> 32 == 0 {
            self.range <<= 32;
            self.take_word();
        }
        bit
    }
}
