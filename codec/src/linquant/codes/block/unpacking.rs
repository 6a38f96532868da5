//! From bits to codes.

use super::sizes::{BLOCK, ESCAPE, OVERRUN};
use crate::simd::*;
use crate::word::Word;

/// A value of up to this many bits lies within four bytes, wherever it starts.
const MAX_UNPACK_WIDTH: u32 = 25;

/// One of up to this many lies within two.
const MAX_WORD_WIDTH: u32 = 9;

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
    each!([(0, 0), (size / 2, 1), (size, 0), (size + size / 2, 1)], |(at, half)| {
        let lanes = i8x16_swizzle(load::<1>(&bytes[at..])[0], table[half]);
        u32x4_shr(i32x4_mul(lanes, table[2 + half]), 32 - width)
    })
}

/// For each width, and eight values in 16-bit lanes: the swizzle, the factors that then shift each
/// value to bit 7, and a mask for all of it but that lowest bit.
static WORD_UNPACKING: [[[u16; 8]; 3]; MAX_WORD_WIDTH as usize + 1] = {
    let mut table = [[[0; 8]; 3]; MAX_WORD_WIDTH as usize + 1];
    let mut width = 1;
    while width <= MAX_WORD_WIDTH as usize {
        let mut lane = 0;
        while lane < 8 {
            let bit = lane * width;
            table[width][0][lane] = 0x0100 + 0x0101 * (bit / 8) as u16;
            table[width][1][lane] = 1 << (7 - bit % 8);
            table[width][2][lane] = (1 << (width - 1)) - 1;
            lane += 1;
        }
        width += 1;
    }
    table
};

/// In 16-bit lanes. If `summed`, each four are replaced by their running sums.
#[inline(always)]
fn eight_residuals(bytes: &[u8], width: u32, summed: bool) -> v128 {
    let [order, factors, mask] = load(&WORD_UNPACKING[width as usize]);
    let raised = i16x8_mul(i8x16_swizzle(load::<1>(bytes)[0], order), factors);
    let signs = i16x8_shr(i16x8_shl(raised, 8), 15);
    let residuals = v128_xor(v128_and(u16x8_shr(raised, 8), mask), signs);
    let pairs = i16x8_add(residuals, u64x2_shl(residuals, 16));
    if summed { i16x8_add(pairs, u64x2_shl(pairs, 32)) } else { residuals }
}

#[inline(always)]
fn widen(low: v128, high: v128) -> [v128; 4] {
    let (first, second) = (i32x4_extend_low_i16x8(low), i32x4_extend_high_i16x8(low));
    [first, second, i32x4_extend_low_i16x8(high), i32x4_extend_high_i16x8(high)]
}

/// Returns how many blocks it unpacked.
#[inline(never)]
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
    let put = |block: &mut [L; BLOCK], offsets: [v128; 4]| {
        store(block, each!(offsets, |offsets| i32x4_add(offsets, base)));
    };
    if width == 16 {
        for (block, bytes) in blocks.iter_mut().zip(bytes.as_chunks::<32>().0) {
            put(block, each!([0, 8, 16, 24], |at| load_words(&bytes[at..])));
        }
    } else {
        for (index, block) in blocks.iter_mut().enumerate() {
            let bytes = &bytes[2 * index * width as usize..][..OVERRUN];
            put(block, if width <= MAX_UNPACK_WIDTH { unpack(bytes, width) } else { load(bytes) });
        }
    }
    blocks.len()
}

/// With a `total`, stores running sums that start from it. Returns the bytes read, or `None` if a
/// block is too wide.
#[inline(always)]
pub fn unpack_group(bytes: &[u8], total: Option<u32>, group: &mut [u32]) -> Option<usize> {
    let (mut widths, mut end) = (u32::read(bytes), 4);
    let mut carry = u32x4_splat(total.unwrap_or(0));
    for block in group.as_chunks_mut::<BLOCK>().0 {
        let mut width = widths & 15;
        // Each vector's own running sums come first: they are cheaper in narrow lanes.
        let vectors = if width <= MAX_WORD_WIDTH {
            let bytes = &bytes[end..][..OVERRUN];
            let low = eight_residuals(bytes, width, total.is_some());
            widen(low, eight_residuals(&bytes[width as usize..], width, total.is_some()))
        } else {
            if width == ESCAPE {
                width = Some(bytes[end].into()).filter(|&width| width <= MAX_UNPACK_WIDTH)?;
                end += 1;
            }
            each!(unpack(&bytes[end..], width), |values| match total {
                Some(_) => running_sums(unzigzag(values)),
                None => unzigzag(values),
            })
        };
        let carried = each!(vectors, |vector| {
            let sums = i32x4_add(vector, carry);
            carry = if total.is_some() { i32x4_shuffle::<3, 3, 3, 3>(sums, sums) } else { carry };
            sums
        });
        store(block, carried);
        (widths, end) = (widths >> 4, end + 2 * width as usize);
    }
    Some(end)
}
