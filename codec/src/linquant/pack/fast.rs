//! The `fast` packing: zigzagged residuals, a width for each block, and a flag for each group.

use alloc::vec::Vec;

use super::{BLOCK, GROUP, OVERRUN, checked_width, pack_block, unpack_block};
use crate::error::Result;
use crate::linquant::buffer::extend_blank;
use crate::linquant::cursor::{Cursor, SLACK};
use crate::linquant::word::Word;

/// The four-bit width that says that a byte before the block holds the true one.
pub(super) const ESCAPE: u32 = 15;

const MAX_GROUP_BYTES: usize = 4 + 8 * (1 + 8 * BLOCK);
const _: () = assert!(MAX_GROUP_BYTES + OVERRUN <= SLACK);

#[inline(never)]
pub fn encode<L: Word>(residuals: &[L], output: &mut Vec<u8>) {
    let (groups, rest) = residuals.as_chunks::<GROUP>();
    let mut last = [L::ZERO; GROUP];
    last[..rest.len()].copy_from_slice(rest);
    let (flags, count) = (output.len(), residuals.len().div_ceil(GROUP));
    let mut end = flags + count.div_ceil(8);
    output.resize(end, 0);
    extend_blank(output, count * (4 + 8 + GROUP * L::BYTES) + SLACK);
    for index in 0..count {
        let length =
            encode_group(groups.get(index).unwrap_or(&last), &mut output[end..end + SLACK]);
        output[flags + index / 8] |= u8::from(length > 0) << (index % 8);
        end += length;
    }
    output.truncate(end);
}

/// Returns the bytes written: none if every residual is zero.
#[inline(always)]
fn encode_group<L: Word>(group: &[L; GROUP], output: &mut [u8]) -> usize {
    #[cfg(target_feature = "simd128")]
    if L::BITS == 32 {
        return super::simd::pack_group(bytemuck::cast_slice(group), output);
    }
    let (mut widths, mut end) = (0, 4);
    for (index, block) in group.as_chunks::<BLOCK>().0.iter().enumerate() {
        let values = block.map(L::zigzag);
        let width = values.iter().fold(L::ZERO, |all, &value| all | value).bit_length();
        widths |= width.min(ESCAPE) << (4 * index);
        if width >= ESCAPE {
            output[end] = width as u8;
            end += 1;
        }
        pack_block(&values, width, &mut output[end..]);
        end += 2 * width as usize;
    }
    widths.write(output);
    if widths == 0 { 0 } else { end }
}

/// Reads `count` residuals, for which `output` has [`room`](super::room). With a `total`, it stores
/// their running sums from that instead, which saves a pass over them.
#[inline(never)]
pub fn decode<L: Word>(
    cursor: &mut Cursor,
    count: usize,
    mut total: Option<L>,
    output: &mut [L],
) -> Result<()> {
    let groups = &mut output.as_chunks_mut::<GROUP>().0[..count.div_ceil(GROUP)];
    let flags = cursor.take(groups.len().div_ceil(8))?.to_vec();
    for (index, group) in groups.iter_mut().enumerate() {
        if flags[index / 8] >> (index % 8) & 1 == 0 {
            *group = [total.unwrap_or(L::ZERO); GROUP];
            continue;
        }
        let length = decode_group(&cursor.padded()[..SLACK], total, group)?;
        cursor.advance(length)?;
        total = total.map(|_| group[GROUP - 1]);
    }
    Ok(())
}

/// Returns the bytes read.
#[inline(always)]
fn decode_group<L: Word>(
    bytes: &[u8],
    mut total: Option<L>,
    group: &mut [L; GROUP],
) -> Result<usize> {
    #[cfg(target_feature = "simd128")]
    if let Ok(group) = bytemuck::try_cast_mut::<_, [u32; GROUP]>(group) {
        // Two copies of the kernel, so that neither asks for each block.
        let length = match total {
            Some(total) => super::simd::unpack_group(bytes, Some(total.into() as u32), group),
            None => super::simd::unpack_group(bytes, None, group),
        };
        if let Some(length) = length {
            return Ok(length);
        }
    }
    let (widths, mut end) = (u32::read(bytes), 4);
    for (index, block) in group.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        let mut width = widths >> (4 * index) & 15;
        if width == ESCAPE {
            width = checked_width::<L>(bytes[end])?;
            end += 1;
        }
        *block = unpack_block(&bytes[end..], width).map(L::unzigzag);
        end += 2 * width as usize;
    }
    if let Some(total) = &mut total {
        for value in group {
            *total = total.plus(*value);
            *value = *total;
        }
    }
    Ok(end)
}
