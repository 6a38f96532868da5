//! Sequences of bits that fill each byte from its least significant bit.

use alloc::vec::Vec;

use crate::error::Result;
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::word::Word;

/// A word with its `count` lowest bits set, for a count up to 64.
#[inline(always)]
pub fn low_bits(count: u32) -> u64 {
    if count == 0 { 0 } else { u64::MAX >> (64 - count) }
}

/// The `count` bits from bit `at`. Nine bytes must be there.
#[inline(always)]
pub fn bits_at(bytes: &[u8], at: usize, count: u32) -> u64 {
    let (bytes, shift) = (&bytes[at / 8..][..9], at as u32 % 8);
    (u64::read(bytes) >> shift | u64::from(bytes[8]) << 1 << (63 - shift)) & low_bits(count)
}

/// The bits that [`BitWriter::gamma`] takes.
pub fn gamma_length(value: u64) -> u32 {
    2 * value.bit_length() - 1
}

pub struct BitWriter<'a> {
    output: &'a mut Vec<u8>,
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    pub fn new(output: &'a mut Vec<u8>) -> Self {
        Self { output, pending: 0, count: 0 }
    }

    /// `value` must fit in `count` bits.
    #[inline(always)]
    pub fn put(&mut self, value: u64, count: u32) {
        self.pending |= value << self.count;
        if self.count + count >= 64 {
            self.output.extend_from_slice(&self.pending.to_le_bytes());
            self.pending = value >> 1 >> (63 - self.count);
        }
        self.count = (self.count + count) % 64;
    }

    /// Writes a number from 1 to 2^32 − 1 in fewer bits the smaller it is.
    #[inline(always)]
    pub fn gamma(&mut self, value: u64) {
        let rest = value.bit_length() - 1;
        self.put(((value & low_bits(rest)) << 1 | 1) << rest, 2 * rest + 1);
    }

    /// Pads to a whole byte.
    pub fn finish(self) {
        self.output
            .extend_from_slice(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
    }
}

#[derive(Clone)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> BitReader<'a> {
    /// Lets `read` take bits, then moves the cursor to the next whole byte.
    #[inline(always)]
    pub fn with<T>(
        cursor: &mut Cursor,
        read: impl FnOnce(&mut BitReader) -> Result<T>,
    ) -> Result<T> {
        let mut reader = BitReader { bytes: cursor.padded(), at: 0 };
        let value = read(&mut reader)?;
        cursor.advance(reader.at.div_ceil(8))?;
        Ok(value)
    }

    #[inline(always)]
    fn peek(&self, count: u32) -> u64 {
        if self.at / 8 + 9 <= self.bytes.len() { bits_at(self.bytes, self.at, count) } else { 0 }
    }

    /// Zeros past the end, which [`Self::with`] reports.
    #[inline(always)]
    pub fn get(&mut self, count: u32) -> u64 {
        let value = self.peek(count);
        self.at += count as usize;
        value
    }

    /// As [`Self::get`], for fewer than 32 bits.
    #[inline(always)]
    pub fn get_short(&mut self, count: u32) -> u32 {
        let bytes = self.bytes.get(self.at / 8..self.at / 8 + 8);
        let word = bytes.map_or(0, |bytes| u64::read(bytes) >> (self.at % 8));
        self.at += count as usize;
        word as u32 & !u32::MAX.wrapping_shl(count)
    }

    /// The next `N` bytes if there are as many, and the bits of the first that have been read.
    #[inline(always)]
    pub fn window<const N: usize>(&self) -> Option<(&'a [u8; N], u32)> {
        Some((self.bytes.get(self.at / 8..)?.first_chunk()?, self.at as u32 % 8))
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.at += count as usize;
    }

    /// One below 2^24.
    pub fn gamma(&mut self) -> Result<usize> {
        let count = self.long_gamma()?;
        if count < 1 << 24 { Ok(count as usize) } else { Err(malformed("a count is too large")) }
    }

    #[inline(always)]
    pub fn long_gamma(&mut self) -> Result<u64> {
        let bits = self.peek(64);
        let rest = bits.trailing_zeros();
        if rest >= 32 {
            return Err(malformed("a count is too large"));
        }
        self.at += 2 * rest as usize + 1;
        Ok(bits >> (rest + 1) & low_bits(rest) | 1 << rest)
    }
}
