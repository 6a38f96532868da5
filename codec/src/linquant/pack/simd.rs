//! Packing and unpacking of 32-bit codes, a block at a time.

use core::arch::wasm32::*;

use super::fast::ESCAPE;
use super::{BLOCK, OVERRUN};
use crate::linquant::vector::{each, load, store, unzigzag, zigzag};
use crate::linquant::word::Word;

/// A value of up to this many bits lies within four bytes, wherever it starts.
const MAX_UNPACK_WIDTH: u32 = 25;

/// Joins the halves of each 64-bit lane, which hold `bits` bits each.
#[inline(always)]
fn join(lanes: v128, bits: u32) -> v128 {
    v128_or(v128_and(lanes, u64x2_splat(0xffff_ffff)), u64x2_shl(u64x2_shr(lanes, 32), bits))
}

#[inline(always)]
fn halves(vector: v128) -> [u64; 2] {
    [u64x2_extract_lane::<0>(vector), u64x2_extract_lane::<1>(vector)]
}

/// Joins neighbouring 16-bit lanes, which hold up to 14 `bits` each.
#[inline(always)]
fn join_words(lanes: v128, bits: u32) -> v128 {
    i32x4_dot_i16x8(lanes, u32x4_splat(1 | 1 << 16 << bits))
}

#[inline(always)]
fn pack([a, b, c, d]: [v128; 4], width: u32, output: &mut [u8]) {
    let (output, bytes) = (&mut output[..OVERRUN], width as usize);
    let (low, high) = (u16x8_narrow_i32x4(a, b), u16x8_narrow_i32x4(c, d));
    if width <= 7 {
        let pairs = u16x8_narrow_i32x4(join_words(low, width), join_words(high, width));
        let [first, second] = halves(join(join_words(pairs, 2 * width), 4 * width));
        first.write(output);
        second.write(&mut output[bytes..]);
    } else if width < 16 {
        for (eight, at) in [(low, 0), (high, bytes)] {
            let odd = u32x4_shl(u32x4_shr(eight, 16), width);
            let pairs = v128_or(v128_and(eight, u32x4_splat(0xffff)), odd);
            let [first, second] = halves(join(pairs, 2 * width));
            (first | second << (4 * width)).write(&mut output[at..]);
            (second >> (64 - 4 * width)).write(&mut output[at + 8..]);
        }
    } else if width == 16 {
        store(output, [low, high]);
    } else if width == 32 {
        store(output, [a, b, c, d]);
    } else {
        // A pair leaves under a byte pending, and up to 62 bits follow that.
        let (mut pending, mut bit) = (0, 0);
        each([a, b, c, d], |four| {
            for pair in halves(join(four, width)) {
                let (at, shift) = (bit / 8 % 64, bit as u32 % 8);
                let (word, spill) = (pending | pair << shift, pair >> 1 >> (63 - shift));
                word.write(&mut output[at..]);
                output[at + 8] = spill as u8;
                bit += 2 * bytes;
                pending = match bit / 8 - at {
                    8 => spill,
                    whole => word >> (8 * whole),
                };
            }
        });
    }
}

/// For each width and each half of eight values: the swizzle that puts each value's bytes in its
/// lane, and the factors that then shift it to the top.
static UNPACKING: [[[u32; 4]; 4]; MAX_UNPACK_WIDTH as usize + 1] = {
    let mut table = [[[0; 4]; 4]; MAX_UNPACK_WIDTH as usize + 1];
    let mut width = 1;
    while width <= MAX_UNPACK_WIDTH {
        let mut value = 0;
        while value < 8 {
            let (half, lane) = (value as usize / 4, value as usize % 4);
            let bit = value * width - value / 4 * (width / 2 * 8);
            table[width as usize][half][lane] = 0x0302_0100 + 0x0101_0101 * (bit / 8);
            table[width as usize][2 + half][lane] = 1 << (32 - width - bit % 8);
            value += 1;
        }
        width += 1;
    }
    table
};

#[inline(always)]
fn unpack(bytes: &[u8], width: u32) -> [v128; 4] {
    let (bytes, size) = (&bytes[..OVERRUN], width as usize);
    let table = load::<4>(&UNPACKING[size]);
    each([(0, 0), (size / 2, 1), (size, 0), (size + size / 2, 1)], |(at, half)| {
        let lanes = i8x16_swizzle(load::<1>(&bytes[at..])[0], table[half]);
        u32x4_shr(i32x4_mul(lanes, table[2 + half]), 32 - width)
    })
}

/// Returns how many blocks it packed.
pub fn pack_plain<L: Word>(codes: &[L], base: L, width: u32, output: &mut [u8]) -> usize {
    if L::BITS != 32 {
        return 0;
    }
    let (blocks, base) = (codes.as_chunks::<BLOCK>().0, u32x4_splat(base.into() as u32));
    for (index, block) in blocks.iter().enumerate() {
        let offsets = each(load(block), |codes| i32x4_sub(codes, base));
        pack(offsets, width, &mut output[2 * index * width as usize..]);
    }
    blocks.len()
}

/// Returns how many blocks it unpacked.
pub fn unpack_plain<L: Word>(
    bytes: &[u8],
    base: L,
    width: u32,
    blocks: &mut [[L; BLOCK]],
) -> usize {
    if L::BITS != 32 || (MAX_UNPACK_WIDTH + 1..32).contains(&width) {
        return 0;
    }
    let base = u32x4_splat(base.into() as u32);
    for (index, block) in blocks.iter_mut().enumerate() {
        let bytes = &bytes[2 * index * width as usize..][..OVERRUN];
        let offsets = match width {
            16 => each([0, 8, 16, 24], |at| {
                u32x4_extend_low_u16x8(u64x2_splat(u64::read(&bytes[at..])))
            }),
            0..=MAX_UNPACK_WIDTH => unpack(bytes, width),
            _ => load(bytes),
        };
        store(block, each(offsets, |offsets| i32x4_add(offsets, base)));
    }
    blocks.len()
}

#[inline(always)]
pub fn pack_group(group: &[u32], output: &mut [u8]) -> Option<usize> {
    let (mut widths, mut end) = (0, 4);
    for (index, block) in group.as_chunks::<BLOCK>().0.iter().enumerate() {
        let values @ [a, b, c, d] = each(load(block), zigzag);
        let [low, high] = halves(v128_or(v128_or(a, b), v128_or(c, d)));
        let width = ((low | high) as u32 | ((low | high) >> 32) as u32).bit_length();
        widths |= width.min(ESCAPE) << (4 * index);
        if width >= ESCAPE {
            output[end] = width as u8;
            end += 1;
        }
        pack(values, width, &mut output[end..]);
        end += 2 * width as usize;
    }
    widths.write(output);
    Some(if widths == 0 { 0 } else { end })
}

/// `None` if a block is too wide.
#[inline(always)]
pub fn unpack_group(bytes: &[u8], group: &mut [u32]) -> Option<usize> {
    let (mut widths, mut end) = (u32::read(bytes), 4);
    for block in group.as_chunks_mut::<BLOCK>().0 {
        let mut width = widths & 15;
        if width == ESCAPE {
            width = Some(bytes[end].into()).filter(|&width| width <= MAX_UNPACK_WIDTH)?;
            end += 1;
        }
        store(block, each(unpack(&bytes[end..], width), unzigzag));
        (widths, end) = (widths >> 4, end + 2 * width as usize);
    }
    Some(end)
}
