//! The `plain` packing: every code, less a base, at one width.

use alloc::vec::Vec;

use super::block::{self, BLOCK, OVERRUN, pack_block, unpack_block};
use super::coding::STRIP;
use crate::error::Result;
use crate::linquant::numbers::scratch::grow;
use crate::linquant::wire::cursor::Cursor;
use crate::simd;
use crate::word::Word;

pub fn packed_length(count: usize, width: u32) -> usize {
    (count * width as usize).div_ceil(8)
}

/// Appends the codes less `base`, which they are within `width` bits of.
pub fn pack<L: Word>(codes: &[L], base: L, width: u32, output: &mut Vec<u8>) {
    let mut encoder = Encoder::new(codes.len(), base, width, output);
    codes.chunks(STRIP).for_each(|strip| encoder.push(strip));
}

pub struct Encoder<'a, L> {
    base: L,
    width: u32,
    output: &'a mut Vec<u8>,
}

impl<'a, L: Word> Encoder<'a, L> {
    /// Makes room for `count` codes.
    pub fn new(count: usize, base: L, width: u32, output: &'a mut Vec<u8>) -> Self {
        output.reserve_exact(packed_length(count + BLOCK, width) + OVERRUN);
        Self { base, width, output }
    }

    /// Takes whole blocks, unless they are the last.
    pub fn push(&mut self, codes: &[L]) {
        let Self { base, width, .. } = *self;
        let end = self.output.len() + packed_length(codes.len(), width);
        let packed = grow(self.output, packed_length(codes.len() + BLOCK, width) + OVERRUN);
        let done = if simd::enabled() { block::pack_plain(codes, base, width, packed) } else { 0 };
        let (blocks, rest) = codes.as_chunks::<BLOCK>();
        let mut last = [base; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        for index in done..codes.len().div_ceil(BLOCK) {
            let (block, packed) =
                (blocks.get(index).unwrap_or(&last), &mut packed[2 * index * width as usize..]);
            pack_block(block, |code| code.minus(base), width, packed);
        }
        self.output.truncate(end);
    }

    /// If the codes are stored as they are in two bytes each, lets `write` put up to `count` in
    /// their place and say how many.
    pub fn push_words(
        &mut self,
        count: usize,
        write: impl FnOnce(&mut [[u8; 2]]) -> usize,
    ) -> usize {
        if self.width != 16 || self.base != L::ZERO {
            return 0;
        }
        let start = self.output.len();
        let done = write(grow(self.output, 2 * count).as_chunks_mut().0);
        self.output.truncate(start + 2 * done);
        done
    }
}

pub struct Decoder<L> {
    base: L,
    width: u32,
}

impl<L: Word> Decoder<L> {
    pub fn new(base: L, width: u32) -> Self {
        Self { base, width }
    }

    /// The inverse of [`Encoder::push_words`].
    pub fn read_words(
        &self,
        cursor: &mut Cursor,
        count: usize,
        read: impl FnOnce(&[[u8; 2]]) -> usize,
    ) -> Result<usize> {
        let holds_words = self.width == 16 && self.base == L::ZERO && L::BITS == 32;
        let words = cursor.padded().as_chunks().0.get(..count).filter(|_| holds_words);
        let done = words.map_or(0, read);
        cursor.advance(2 * done).map(|_| done)
    }

    pub fn read(&self, cursor: &mut Cursor, count: usize, codes: &mut [L]) -> Result<()> {
        let Self { base, width } = *self;
        let packed = cursor.advance(packed_length(count, width))?;
        let blocks = &mut codes.as_chunks_mut().0[..count.div_ceil(BLOCK)];
        let done =
            if simd::enabled() { block::unpack_plain(packed, base, width, blocks) } else { 0 };
        for (index, block) in (done..).zip(&mut blocks[done..]) {
            unpack_block(
                &packed[2 * index * width as usize..],
                width,
                |bits| base.plus(bits),
                block,
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linquant::wire::bits::BitWriter;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    fn packs_and_unpacks<L: Word + core::fmt::Debug>(width: u32) -> Vec<u8> {
        let base = L::wrap(-256i64 as u64);
        let residuals =
            [Random(1).extreme_residuals::<L>(24, width), Random(1).residuals(29, width)];
        let offsets: Vec<L> = residuals.concat().into_iter().map(L::zigzag).collect();
        let codes: Vec<L> = offsets.iter().map(|offset| offset.plus(base)).collect();
        let (mut bytes, mut defined, mut decoded) = (Vec::new(), Vec::new(), [L::ZERO; 64]);
        Encoder::new(53, base, width, &mut bytes).push(&codes);
        let mut bits = BitWriter::new(&mut defined);
        offsets.iter().for_each(|&offset| bits.put(offset.into(), width));
        bits.finish();
        assert_eq!(bytes, defined);
        Decoder::new(base, width).read(&mut Cursor::new(defined), 53, &mut decoded).unwrap();
        assert_eq!(decoded[..53], codes);
        bytes
    }

    #[test]
    fn every_width_packs_and_unpacks_as_defined() {
        cases(1..=32).for_each(|width| drop(agreed(|| packs_and_unpacks::<u32>(width))));
        cases(1..=64).for_each(|width| drop(agreed(|| packs_and_unpacks::<u64>(width))));
    }
}
