//! From bits to codes.

use super::long::Octet;
use super::sizes::{BLOCK, ESCAPE, GROUP, OVERRUN};
use crate::linquant::wire::cursor::READ_AHEAD;
use crate::simd::*;
use crate::word::Word;

/// A value of up to this many bits lies within four bytes, wherever it starts.
const MAX_UNPACK_WIDTH: u32 = 25;

/// One of up to this many lies within two.
const MAX_WORD_WIDTH: u32 = 9;

/// For each width and each half of eight values: the swizzle that puts each value's bytes in its
/// lane, and the factors that then shift it to the top. Those of a wider value shift it to bit 8.
static UNPACKING: [[[u32; 4]; 4]; 32] = {
    let mut table = [[[0; 4]; 4]; 32];
    let mut width = 1;
    while width < 32 {
        let mut value = 0;
        while value < 8 {
            let (half, lane) = (value as usize / 4, value as usize % 4);
            let bit = value * width - value / 4 * (width / 2 * 8);
            let place = if width <= MAX_UNPACK_WIDTH { 32 - width } else { 8 };
            table[width as usize][half][lane] = 0x0302_0100 + 0x0101_0101 * (bit / 8);
            table[width as usize][2 + half][lane] = 1 << (place - bit % 8);
            value += 1;
        }
        width += 1;
    }
    table
};

/// For values that may lie in five bytes.
#[inline(always)]
fn unpack_wide(bytes: &[u8], width: u32) -> [v128; 4] {
    let (bytes, size) = (&bytes[..OVERRUN], width as usize % 32);
    let (table, kept) = (load::<4>(&UNPACKING[size]), u32x4_splat(!(u32::MAX << size)));
    each!([(0, 0), (size / 2, 1), (size, 0), (size + size / 2, 1)], |(at, half)| {
        let from = |at: usize| {
            i32x4_mul(i8x16_swizzle(load::<1>(&bytes[at..])[0], table[half]), table[2 + half])
        };
        v128_and(v128_or(u32x4_shr(from(at), 8), from(at + 1)), kept)
    })
}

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
    sums_of_fours(v128_xor(v128_and(u16x8_shr(raised, 8), mask), signs), summed)
}

/// As [`WORD_UNPACKING`], for values that may lie in three bytes: the swizzles for the first byte
/// and for the other two, the factors that shift the lowest bit to bit 7, and the mask.
static WIDE_WORD_UNPACKING: [[[u16; 8]; 4]; 16] = {
    let mut table = [[[0; 8]; 4]; 16];
    let mut width = 1;
    while width < ESCAPE as usize {
        let mut lane = 0;
        while lane < 8 {
            let bit = lane * width;
            table[width][0][lane] = 0x8000 + (bit / 8) as u16;
            table[width][1][lane] = 0x0201 + 0x0101 * (bit / 8) as u16;
            table[width][2][lane] = 1 << (7 - bit % 8);
            table[width][3][lane] = (1 << (width - 1)) - 1;
            lane += 1;
        }
        width += 1;
    }
    table
};

/// As [`eight_residuals`], for any width that does not escape.
#[inline(always)]
fn eight_wide_residuals(bytes: &[u8], width: u32, summed: bool) -> v128 {
    let ([first, others, factors, mask], [bytes]) =
        (load(&WIDE_WORD_UNPACKING[width as usize]), load(bytes));
    let first = i16x8_mul(i8x16_swizzle(bytes, first), factors);
    let halved = v128_or(u16x8_shr(first, 8), i16x8_mul(i8x16_swizzle(bytes, others), factors));
    sums_of_fours(v128_xor(v128_and(halved, mask), i16x8_shr(i16x8_shl(first, 8), 15)), summed)
}

#[inline(always)]
fn sums_of_fours(residuals: v128, summed: bool) -> v128 {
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
    let base = repeat(base);
    if L::BITS == 64 {
        Octet::new(width).unpack_all(
            bytes,
            |pair| i64x2_add(pair, base),
            blocks.as_flattened_mut(),
        );
        return blocks.len();
    }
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
            let offsets = match width {
                ..=MAX_UNPACK_WIDTH => unpack(bytes, width),
                32 => load(bytes),
                _ => unpack_wide(bytes, width),
            };
            put(block, offsets);
        }
    }
    blocks.len()
}

/// Unpacks a block of zigzagged residuals of 64 bits. With a `total`, stores their running sums.
#[inline(always)]
pub fn unpack_long_residuals<L: Word>(
    bytes: &[u8],
    width: u32,
    total: Option<L>,
    block: &mut [L; BLOCK],
) {
    let (zero, mut carry) = (u64x2_splat(0), repeat(total.unwrap_or(L::ZERO)));
    let summed = u64x2_splat(if total.is_some() { u64::MAX } else { 0 });
    Octet::new(width).unpack_all(
        bytes,
        #[inline(always)]
        |pair| {
            let own = v128_xor(u64x2_shr(pair, 1), i64x2_sub(zero, v128_and(pair, u64x2_splat(1))));
            let added = v128_and(own, summed);
            let (before, swapped) = (carry, u64x2_shuffle::<1, 0>(added, added));
            carry = i64x2_add(carry, i64x2_add(added, swapped));
            i64x2_add(i64x2_add(own, v128_and(swapped, u64x2(0, u64::MAX))), before)
        },
        block,
    );
}

/// With a `total`, stores running sums that start from it. Returns the bytes read, or `None` if a
/// block is too wide.
#[inline(always)]
pub fn unpack_group(
    bytes: &[u8; READ_AHEAD],
    total: Option<u32>,
    group: &mut [u32; GROUP],
) -> Option<usize> {
    let (widths, summed) = (u32::read(bytes), total.is_some());
    // Asked once for the group, since a block's width is hard to foretell.
    let any_above = |limit: u32| {
        ((widths & 0x7777_7777) + (15 - limit) * 0x1111_1111) & widths & 0x8888_8888 != 0
    };
    if !any_above(MAX_WORD_WIDTH) {
        unpack_blocks(
            bytes,
            total,
            group,
            #[inline(always)]
            |bytes, width| {
                let low = eight_residuals(bytes, width, summed);
                Some((
                    widen(low, eight_residuals(&bytes[width as usize..], width, summed)),
                    2 * width,
                ))
            },
        )
    } else if !any_above(ESCAPE - 1) {
        unpack_blocks(
            bytes,
            total,
            group,
            #[inline(always)]
            |bytes, width| {
                let low = eight_wide_residuals(bytes, width, summed);
                Some((
                    widen(low, eight_wide_residuals(&bytes[width as usize..], width, summed)),
                    2 * width,
                ))
            },
        )
    } else {
        unpack_blocks(
            bytes,
            total,
            group,
            #[inline(always)]
            |bytes, width| {
                let (start, width) =
                    if width == ESCAPE { (1, bytes[0].into()) } else { (0, width) };
                let values = match width {
                    ..=MAX_UNPACK_WIDTH => unpack(&bytes[start as usize..], width),
                    32.. => return None,
                    _ => unpack_wide(&bytes[start as usize..], width),
                };
                let sums = |residuals| if summed { running_sums(residuals) } else { residuals };
                Some((each!(values, |values| sums(unzigzag(values))), start + 2 * width))
            },
        )
    }
}

/// `unpack` gives a block and its length. Each vector's own running sums come first: they are
/// cheaper in narrow lanes.
#[inline(always)]
fn unpack_blocks(
    bytes: &[u8; READ_AHEAD],
    total: Option<u32>,
    group: &mut [u32; GROUP],
    unpack: impl Fn(&[u8], u32) -> Option<([v128; 4], u32)>,
) -> Option<usize> {
    let (mut widths, mut end) = (u32::read(bytes), 4);
    let mut carry = u32x4_splat(total.unwrap_or(0));
    for block in group.as_chunks_mut::<BLOCK>().0 {
        // No group that is unpacked here is longer than this mask, which spares a check.
        let (vectors, length) = unpack(&bytes[end % 512..][..1 + OVERRUN], widths & 15)?;
        let mut sums @ [a, b, c, d] = vectors;
        if total.is_some() {
            // The carry comes last, so that a block waits for only two steps of the one before.
            let last = |lanes| i32x4_shuffle::<3, 3, 3, 3>(lanes, lanes);
            let b = i32x4_add(b, last(a));
            let c = i32x4_add(c, last(b));
            sums = each!([a, b, c, i32x4_add(d, last(c))], |lanes| i32x4_add(lanes, carry));
            carry = last(sums[3]);
        }
        store(block, sums);
        (widths, end) = (widths >> 4, end + length as usize);
    }
    Some(end)
}
