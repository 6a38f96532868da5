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

pub fn encode<L: Word>(codes: &[L], base: L, width: u32, output: &mut Vec<u8>) {
    output.push(width as u8);
    if width == 0 {
        return;
    }
    let (start, stride) = (output.len(), 2 * width as usize);
    let end = start + packed_length(codes.len(), width);
    extend_blank(output, end - start + stride + OVERRUN);
    let (packed, done) = (&mut output[start..], 0);
    #[cfg(target_feature = "simd128")]
    let done = done + super::simd::pack_plain(codes, base, width, packed);
    for (index, codes) in codes.chunks(BLOCK).enumerate().skip(done) {
        let offsets =
            core::array::from_fn(|at| codes.get(at).map_or(L::ZERO, |code| code.minus(base)));
        pack_block(&offsets, width, &mut packed[index * stride..]);
    }
    output.truncate(end);
}

/// `codes` has [`room`](super::room) for `count`.
pub fn decode<L: Word>(cursor: &mut Cursor, base: L, count: usize, codes: &mut [L]) -> Result<()> {
    let width = checked_width::<L>(cursor.byte()?)?;
    let packed = cursor.advance(packed_length(count, width))?;
    let (blocks, done) = (&mut codes.as_chunks_mut().0[..count.div_ceil(BLOCK)], 0);
    #[cfg(target_feature = "simd128")]
    let done = done + super::simd::unpack_plain(packed, base, width, blocks);
    for (index, block) in blocks.iter_mut().enumerate().skip(done) {
        *block = unpack_block::<L>(&packed[2 * index * width as usize..], width);
        block.iter_mut().for_each(|code| *code = code.plus(base));
    }
    Ok(())
}
