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
        for (index, codes) in (done..).zip(codes[done * BLOCK..].chunks(BLOCK)) {
            let offsets =
                core::array::from_fn(|at| codes.get(at).map_or(L::ZERO, |code| code.minus(base)));
            pack_block(&offsets, width, &mut packed[2 * index * width as usize..]);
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
            *block = unpack_block::<L>(&packed[2 * index * width as usize..], width);
            block.iter_mut().for_each(|code| *code = code.plus(base));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn every_width_packs_and_unpacks_as_defined() {
        for width in cases(1..=32) {
            let base = 0xffff_ff00;
            let codes: Vec<u32> = Random(1)
                .residuals::<u32>(53, width)
                .iter()
                .map(|it| it.zigzag().plus(base))
                .collect();
            let (_, decoded) = agreed(|| {
                let (mut bytes, mut decoded) = (Vec::new(), [0; 64]);
                Encoder::new(53, base, width, &mut bytes).push(&codes);
                let mut cursor = Cursor::new(bytes.clone());
                Decoder::new(base, width).read(&mut cursor, 53, &mut decoded).unwrap();
                (bytes, decoded[..53].to_vec())
            });
            assert_eq!(decoded, codes);
        }
    }
}
