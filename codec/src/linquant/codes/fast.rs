//! The `fast` packing: zigzagged residuals, a width for each block, and a flag for each group.

use alloc::vec::Vec;

use super::block::{self, BLOCK, ESCAPE, GROUP, OVERRUN, checked_width, pack_block, unpack_block};
use crate::error::Result;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::{Cursor, READ_AHEAD, TRAILER_BYTES};
use crate::simd;
use crate::word::Word;

/// The widths of a group, and a byte for each that escapes.
const GROUP_HEAD_BYTES: usize = 4 + GROUP / BLOCK;
const MAX_GROUP_BYTES: usize = GROUP_HEAD_BYTES + GROUP * size_of::<u64>();
const _: () = assert!(MAX_GROUP_BYTES + OVERRUN <= READ_AHEAD);

/// With a `previous` value, the residuals are the differences of `values` that start from it.
#[inline(never)]
pub fn encode<L: Word>(values: &[L], mut previous: Option<L>, output: &mut Vec<u8>) {
    let (groups, rest) = values.as_chunks::<GROUP>();
    let mut last = [previous.and(rest.last().copied()).unwrap_or(L::ZERO); GROUP];
    last[..rest.len()].copy_from_slice(rest);
    let count = values.len().div_ceil(GROUP);
    let mut end = count.div_ceil(8);
    let mut scratch =
        Scratch::<u8>::new(end + count * (GROUP_HEAD_BYTES + GROUP * L::BYTES) + READ_AHEAD);
    let packed = &mut scratch[..];
    packed[..end].fill(0);
    let mut widths = 0;
    for index in 0..count {
        let (group, room) =
            (groups.get(index).unwrap_or(&last), &mut packed[end..end + READ_AHEAD]);
        let length = encode_group(group, previous, widths, room);
        (widths, previous) = (u32::read(room), previous.map(|_| group[GROUP - 1]));
        if widths != 0 {
            packed[index / 8] |= 1 << (index % 8);
            end += length;
        }
    }
    output.reserve_exact(end + TRAILER_BYTES);
    output.extend_from_slice(&packed[..end]);
}

/// Returns the bytes written. The `earlier_widths` tell which kernel is likely to serve.
#[inline(always)]
fn encode_group<L: Word>(
    group: &[L; GROUP],
    previous: Option<L>,
    earlier_widths: u32,
    output: &mut [u8],
) -> usize {
    if simd::enabled() && L::BITS == 32 && earlier_widths & 0x8888_8888 == 0 {
        let group = bytemuck::cast_slice(group);
        // Two copies of the kernel, so that neither asks for each block.
        let length = match previous {
            Some(previous) => block::pack_narrow_group(group, Some(previous.into() as u32), output),
            None => block::pack_narrow_group(group, None, output),
        };
        if let Some(length) = length {
            return length;
        }
    }
    let Some(previous) = previous else { return encode_residuals(group, output) };
    let mut residuals = [group[0].minus(previous); GROUP];
    for at in 1..GROUP {
        residuals[at] = group[at].minus(group[at - 1]);
    }
    encode_residuals(&residuals, output)
}

#[inline(never)]
fn encode_residuals<L: Word>(group: &[L; GROUP], output: &mut [u8]) -> usize {
    if simd::enabled() && L::BITS == 32 {
        return block::pack_group(bytemuck::cast_slice(group), output);
    }
    let (mut widths, mut end) = (0, 4);
    for (index, block) in group.as_chunks::<BLOCK>().0.iter().enumerate() {
        let width = block::width(block);
        widths |= width.min(ESCAPE) << (4 * index);
        if width >= ESCAPE {
            output[end] = width as u8;
            end += 1;
        }
        match simd::enabled() && width >= 8 {
            true => block::pack_long_residuals(block, width, &mut output[end..]),
            false => pack_block(block, L::zigzag, width, &mut output[end..]),
        }
        end += 2 * width as usize;
    }
    widths.write(output);
    end
}

pub struct Decoder<L> {
    flags: Vec<u8>,
    groups_read: usize,
    total: Option<L>,
}

impl<L: Word> Decoder<L> {
    /// For `count` residuals. With a `total`, it yields their running sums from that instead.
    pub fn new(cursor: &mut Cursor, count: usize, total: Option<L>) -> Result<Self> {
        Ok(Self { flags: cursor.take(count.div_ceil(8 * GROUP))?.to_vec(), groups_read: 0, total })
    }

    #[inline(never)]
    pub fn read(&mut self, cursor: &mut Cursor, count: usize, output: &mut [L]) -> Result<()> {
        for group in &mut output.as_chunks_mut::<GROUP>().0[..count.div_ceil(GROUP)] {
            if self.flags[self.groups_read / 8] >> (self.groups_read % 8) & 1 == 0 {
                *group = [self.total.unwrap_or(L::ZERO); GROUP];
            } else {
                let length = decode_group(cursor.ahead(), self.total, group)?;
                cursor.advance(length)?;
                self.total = self.total.map(|_| group[GROUP - 1]);
            }
            self.groups_read += 1;
        }
        Ok(())
    }
}

/// Returns the bytes read.
#[inline(always)]
fn decode_group<L: Word>(
    bytes: &[u8; READ_AHEAD],
    total: Option<L>,
    group: &mut [L; GROUP],
) -> Result<usize> {
    if simd::enabled()
        && let Ok(group) = bytemuck::try_cast_mut::<_, [u32; GROUP]>(group)
    {
        // Two copies of the kernel, so that neither asks for each block.
        let length = match total {
            Some(total) => block::unpack_group(bytes, Some(total.into() as u32), group),
            None => block::unpack_group(bytes, None, group),
        };
        if let Some(length) = length {
            return Ok(length);
        }
    }
    decode_blocks(bytes, total, group)
}

#[inline(never)]
fn decode_blocks<L: Word>(
    bytes: &[u8; READ_AHEAD],
    total: Option<L>,
    group: &mut [L; GROUP],
) -> Result<usize> {
    let (widths, mut end, mut sum) = (u32::read(bytes), 4, total.unwrap_or(L::ZERO));
    for (index, block) in group.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut width = widths >> (4 * index) & 15;
        if width == ESCAPE {
            width = checked_width::<L>(bytes[end])?;
            end += 1;
        }
        let mut running = sum;
        let add = |bits: L| {
            running = running.plus(bits.unzigzag());
            running
        };
        match total {
            _ if simd::enabled() && L::BITS == 64 => {
                block::unpack_long_residuals(&bytes[end..], width, total.map(|_| sum), block);
            }
            Some(_) => unpack_block(&bytes[end..], width, add, block),
            None => unpack_block(&bytes[end..], width, L::unzigzag, block),
        }
        (sum, end) = (block[BLOCK - 1], end + 2 * width as usize);
    }
    Ok(end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    fn packs_and_unpacks<L: Word + core::fmt::Debug>(residuals: &[L]) {
        for previous in [None, Some(L::wrap(7))] {
            let (mut values, count) = (residuals.to_vec(), residuals.len());
            if let Some(mut total) = previous {
                values.iter_mut().for_each(|value| {
                    total = value.plus(total);
                    *value = total;
                });
            }
            let (_, decoded) = agreed(|| {
                let (mut bytes, mut decoded) = (Vec::new(), [L::ZERO; 384]);
                encode(&values, previous, &mut bytes);
                let mut cursor = Cursor::new(bytes.clone());
                Decoder::new(&mut cursor, count, previous)
                    .unwrap()
                    .read(&mut cursor, count, &mut decoded)
                    .unwrap();
                (bytes, decoded[..count].to_vec())
            });
            assert_eq!(decoded, values);
        }
    }

    #[test]
    fn every_width_packs_and_unpacks_as_defined() {
        every_width::<u32>();
        every_width::<u64>();
    }

    fn every_width<L: Word + core::fmt::Debug>() {
        let mut random = Random(1);
        for width in cases(0..=L::BITS) {
            let widths = [width, width / 2, width];
            packs_and_unpacks::<L>(&widths.map(|width| random.residuals(100, width)).concat());
            packs_and_unpacks::<L>(
                &widths.map(|width| random.extreme_residuals(100, width)).concat(),
            );
        }
    }

    #[test]
    fn a_lone_residual_next_to_any_power_of_two_keeps_its_width() {
        for (at, lone) in cases(Random(2).edges::<u32>(2000).into_iter().enumerate()) {
            let mut residuals = [1; GROUP];
            residuals[at % GROUP] = lone;
            packs_and_unpacks(&residuals);
        }
    }
}
