//! Bit packing: `plain` at one width, and `fast` at one width for each block.

pub mod fast;
pub mod plain;
#[cfg(target_feature = "simd128")]
mod simd;

use super::bit_io::bits_at;
use super::cursor::{Cursor, malformed};
use super::word::Word;
use crate::error::Result;

/// The codes that are packed in one step; they fill whole bytes at any width.
const BLOCK: usize = 16;

/// The codes of eight blocks.
const GROUP: usize = 8 * BLOCK;

/// The bytes past a block's own that packing it may overwrite, or unpacking it may read.
const OVERRUN: usize = 80;

/// A length at which a buffer of `count` codes holds whole groups.
pub fn room(count: usize) -> usize {
    count.next_multiple_of(GROUP)
}

/// A decoder that can hand over its values a strip at a time.
pub enum Unpacker<L> {
    Plain(plain::Decoder<L>),
    Fast(fast::Decoder<L>),
}

impl<L: Word> Unpacker<L> {
    /// `output` has [`room`] for `count`, which is whole groups unless they are the last.
    pub fn read(&mut self, cursor: &mut Cursor, count: usize, output: &mut [L]) -> Result<()> {
        match self {
            Self::Plain(decoder) => decoder.read(cursor, count, output),
            Self::Fast(decoder) => decoder.read(cursor, count, output),
        }
    }
}

fn checked_width<L: Word>(width: u8) -> Result<u32> {
    let width = u32::from(width);
    if width <= L::BITS { Ok(width) } else { Err(malformed("a width is too large")) }
}

/// Writes `width` bits of each value, filling each byte from its least significant bit.
#[inline(never)]
fn pack_block<L: Word>(values: &[L; BLOCK], width: u32, output: &mut [u8]) {
    let (mut pending, mut count, mut at) = (0, 0, 0);
    for value in values.iter().map(|&value| value.into()) {
        pending |= value << count;
        if count + width >= 64 {
            u64::write(pending, &mut output[at..]);
            (pending, at) = (value >> 1 >> (63 - count), at + 8);
        }
        count = (count + width) % 64;
    }
    pending.write(&mut output[at..]);
}

/// The inverse of [`pack_block`].
#[inline(never)]
fn unpack_block<L: Word>(bytes: &[u8], width: u32) -> [L; BLOCK] {
    core::array::from_fn(|index| L::truncate(bits_at(bytes, index * width as usize, width)))
}
