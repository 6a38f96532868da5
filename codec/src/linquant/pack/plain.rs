//! The `plain` packing: every code, less a base, at one width.

use alloc::vec::Vec;

use super::{BLOCK, OVERRUN, checked_width, pack_block, unpack_block};
use crate::error::Result;
use crate::linquant::buffer::extend_blank;
use crate::linquant::cursor::Cursor;
use crate::linquant::word::Word;

fn packed_length(count: usize, width: u32) -> usize {
    (count * width as usize).div_ceil(8)
}

pub fn encoded_length(count: usize, width: u32) -> usize {
    1 + packed_length(count, width)
}

pub struct Encoder<'a, L> {
    base: L,
    width: u32,
    output: &'a mut Vec<u8>,
    end: usize,
}

impl<'a, L: Word> Encoder<'a, L> {
    /// Makes room for `count` codes.
    pub fn new(count: usize, base: L, width: u32, output: &'a mut Vec<u8>) -> Self {
        output.push(width as u8);
        let end = output.len();
        extend_blank(output, packed_length(count + BLOCK, width) + OVERRUN);
        Self { base, width, output, end }
    }

    /// Takes whole blocks, unless they are the last.
    pub fn push(&mut self, codes: &[L]) {
        let Self { base, width, .. } = *self;
        let (packed, done) = (&mut self.output[self.end..], 0);
        #[cfg(target_feature = "simd128")]
        let done = done + super::simd::pack_plain(codes, base, width, packed);
        for (index, codes) in (done..).zip(codes[done * BLOCK..].chunks(BLOCK)) {
            let offsets =
                core::array::from_fn(|at| codes.get(at).map_or(L::ZERO, |code| code.minus(base)));
            pack_block(&offsets, width, &mut packed[2 * index * width as usize..]);
        }
        self.end += packed_length(codes.len(), width);
    }

    /// If the codes are stored as they are in two bytes each, lets `write` put some in their place
    /// and say how many.
    #[cfg(target_feature = "simd128")]
    pub fn push_words(&mut self, write: impl FnOnce(&mut [[u8; 2]]) -> usize) -> usize {
        let holds_words = self.width == 16 && self.base == L::ZERO;
        let count = if holds_words { write(self.output[self.end..].as_chunks_mut().0) } else { 0 };
        self.end += 2 * count;
        count
    }

    pub fn finish(self) {
        self.output.truncate(self.end);
    }
}

pub struct Decoder<L> {
    base: L,
    width: u32,
}

impl<L: Word> Decoder<L> {
    pub fn new(cursor: &mut Cursor, base: L) -> Result<Self> {
        Ok(Self { base, width: checked_width::<L>(cursor.byte()?)? })
    }

    /// The inverse of [`Encoder::push_words`].
    #[cfg(target_feature = "simd128")]
    pub fn read_words(
        &self,
        cursor: &mut Cursor,
        read: impl FnOnce(&[[u8; 2]]) -> usize,
    ) -> Result<usize> {
        let holds_words = self.width == 16 && self.base == L::ZERO && L::BITS == 32;
        let count = if holds_words { read(cursor.padded().as_chunks().0) } else { 0 };
        cursor.advance(2 * count).map(|_| count)
    }

    pub(super) fn read(&self, cursor: &mut Cursor, count: usize, codes: &mut [L]) -> Result<()> {
        let Self { base, width } = *self;
        let packed = cursor.advance(packed_length(count, width))?;
        let (blocks, done) = (&mut codes.as_chunks_mut().0[..count.div_ceil(BLOCK)], 0);
        #[cfg(target_feature = "simd128")]
        let done = done + super::simd::unpack_plain(packed, base, width, blocks);
        for (index, block) in (done..).zip(&mut blocks[done..]) {
            *block = unpack_block::<L>(&packed[2 * index * width as usize..], width);
            block.iter_mut().for_each(|code| *code = code.plus(base));
        }
        Ok(())
    }
}
