//! From codes to bits.

use super::long::Octet;
use super::sizes::{BLOCK, ESCAPE, GROUP, OVERRUN};
use crate::simd::*;
use crate::word::Word;

/// Joins the halves of each 64-bit lane, which hold `bits` bits each.
#[inline(always)]
fn join(lanes: v128, bits: u32) -> v128 {
    v128_or(v128_and(lanes, u64x2_splat(0xffff_ffff)), u64x2_shl(u64x2_shr(lanes, 32), bits))
}

/// For each width up to 7, the factors of a dot product that joins 16-bit lanes which hold two
/// values each; and what takes the gap out from between two bytes.
static JOINING: [[[u32; 4]; 2]; 8] = {
    let (mut table, mut width) = ([[[0; 4]; 2]; 8], 0);
    while width < 8 {
        table[width] = [[1 | 1 << 16 << (2 * width); 4], [(256 - (1 << width)) * 0x1_0001; 4]];
        width += 1;
    }
    table
};

/// For widths up to 14, from 16-bit lanes. A branch on the width would often be mispredicted.
#[inline(always)]
fn pack_words([low, high]: [v128; 2], width: u32, output: &mut [u8]) {
    let output = &mut output[..OVERRUN];
    let by_one = u32x4_splat(1 | 1 << 16 << width);
    let (low, high) = (
        join(i32x4_dot_i16x8(low, by_one), 2 * width),
        join(i32x4_dot_i16x8(high, by_one), 2 * width),
    );
    let (firsts, seconds) = (u64x2_shuffle::<0, 2>(low, high), u64x2_shuffle::<1, 3>(low, high));
    let (starts, ends) =
        (v128_or(firsts, u64x2_shl(seconds, 4 * width)), u64x2_shr(seconds, 64 - 4 * width));
    store(output, [u64x2_shuffle::<0, 2>(starts, ends)]);
    store(&mut output[width as usize % 16..], [u64x2_shuffle::<1, 3>(starts, ends)]);
}

#[inline(always)]
fn pack([a, b, c, d]: [v128; 4], width: u32, output: &mut [u8]) {
    let output = &mut output[..OVERRUN];
    if width <= 14 {
        pack_words([i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d)], width, output);
    } else if width == 16 {
        store(output, [low_words(a, b), low_words(c, d)]);
    } else if width == 32 {
        store(output, [a, b, c, d]);
    } else {
        Octet::new(2 * width).pack(each!([a, b, c, d], |four| join(four, width)), output);
    }
}

/// Returns how many blocks it packed.
#[inline(never)]
pub fn pack_plain<L: Word>(codes: &[L], base: L, width: u32, output: &mut [u8]) -> usize {
    let (blocks, base) = (codes.as_chunks::<BLOCK>().0, repeat(base));
    if L::BITS == 64 {
        if width < 8 {
            return 0;
        }
        Octet::new(width).pack_all(blocks.as_flattened(), |pair| i64x2_sub(pair, base), output);
        return blocks.len();
    }
    let offsets = |block: &[L; BLOCK]| each!(load(block), |codes| i32x4_sub(codes, base));
    if width == 16 {
        for (block, output) in blocks.iter().zip(output.as_chunks_mut::<32>().0) {
            let [a, b, c, d] = offsets(block);
            store(output, [low_words(a, b), low_words(c, d)]);
        }
    } else if (15..32).contains(&width) {
        let octet = Octet::new(2 * width);
        for (index, block) in blocks.iter().enumerate() {
            let pairs = each!(offsets(block), |four| join(four, width));
            octet.pack(pairs, &mut output[2 * index * width as usize..]);
        }
    } else {
        for (index, block) in blocks.iter().enumerate() {
            pack(offsets(block), width, &mut output[2 * index * width as usize..]);
        }
    }
    blocks.len()
}

/// Packs the zigzags of a block of 64-bit residuals, at a width from 8.
#[inline(always)]
pub fn pack_long_residuals<L: Word>(block: &[L; BLOCK], width: u32, output: &mut [u8]) {
    let zigzag = |pair| v128_xor(i64x2_add(pair, pair), i64x2_gt(u64x2_splat(0), pair));
    Octet::new(width).pack_all(block, zigzag, output);
}

/// Packs a group a byte to a lane, with `previous` as for `fast::encode`.
/// Returns the bytes written, or `None` if a width is above 7.
#[inline(always)]
pub fn pack_narrow_group(group: &[u32], previous: Option<u32>, output: &mut [u8]) -> Option<usize> {
    let (group, narrower) = (&group[..GROUP], Narrower::new());
    let zigzagged = each!(QUADS, |pair| {
        let first = settled(narrower.zigzags(residuals(group, 2 * pair * BLOCK, previous)));
        [first, settled(narrower.zigzags(residuals(group, (2 * pair + 1) * BLOCK, previous)))]
    });
    let widths = byte_widths(zigzagged)?;
    let pairs = (widths | widths >> 4) & 0x00ff_00ff_00ff_00ff;
    let quads = pairs | pairs >> 8;
    (quads as u32 & 0xffff | ((quads >> 32) as u32) << 16).write(output);

    let mut end = 4;
    each!(QUADS, |pair| {
        let widths = widths >> (16 * pair);
        end += pack_bytes(zigzagged[pair][0], widths as usize % 8, &mut output[end..]);
        end += pack_bytes(zigzagged[pair][1], (widths >> 8) as usize % 8, &mut output[end..]);
    });
    Some(end)
}

/// The block at `start` itself, or its differences if a value is `previous` to the group.
#[inline(always)]
fn residuals(group: &[u32], start: usize, previous: Option<u32>) -> [v128; 4] {
    let values = load(&group[start..]);
    let Some(previous) = previous else { return values };
    each!(QUADS, |quad| {
        let before = match start + 4 * quad {
            0 => i32x4_shuffle::<3, 4, 5, 6>(u32x4_splat(previous), values[0]),
            at => load::<1>(&group[at - 1..])[0],
        };
        i32x4_sub(values[quad], before)
    })
}

/// Returns the bytes written.
#[inline(always)]
fn pack_bytes(bytes: v128, width: usize, output: &mut [u8]) -> usize {
    let [by_two, gaps] = load(&JOINING[width]);
    let pairs = i16x8_sub(bytes, i16x8_mul(u16x8_shr(bytes, 8), gaps));
    let [first, second] = halves(join(i32x4_dot_i16x8(pairs, by_two), 4 * width as u32));
    first.write(output);
    second.write(&mut output[width..]);
    2 * width
}

/// A byte for each vector, with the width of its largest byte. `None` if any is 8.
#[inline(always)]
fn byte_widths(pairs: [[v128; 2]; 4]) -> Option<u64> {
    let [ab, cd, ef, gh] = each!(pairs, |[x, y]| {
        let low = u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(x, y);
        v128_or(
            low,
            u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(x, y),
        )
    });
    let merge = |x, y| {
        v128_or(
            u16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(x, y),
            u16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(x, y),
        )
    };
    let (first, last) = (merge(ab, cd), merge(ef, gh));
    let both =
        v128_or(u32x4_shuffle::<0, 4, 1, 5>(first, last), u32x4_shuffle::<2, 6, 3, 7>(first, last));
    let unions = v128_or(both, u64x2_shuffle::<1, 0>(both, both));
    let of_low = u8x16(0, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4);
    let of_high = u8x16(0, 5, 6, 6, 7, 7, 7, 7, 8, 8, 8, 8, 8, 8, 8, 8);
    let of_high = u8x16_swizzle(of_high, v128_and(u16x8_shr(unions, 4), u8x16_splat(15)));
    let widths = u64x2_extract_lane::<0>(u8x16_max(u8x16_swizzle(of_low, unions), of_high));
    (widths & 0x0808_0808_0808_0808 == 0).then_some(widths)
}

/// Returns the bytes written.
#[inline(always)]
pub fn pack_group(group: &[u32], output: &mut [u8]) -> usize {
    let (mut widths, mut end) = (0u32, 4);
    let mut blocks = group.as_chunks::<BLOCK>().0;
    // A call within this loop would cost every block its registers.
    while let [block, rest @ ..] = blocks {
        // What saturates here has a width of 16.
        let [a, b, c, d] = load(block);
        let zigzag = |words| v128_xor(i16x8_add(words, words), i16x8_shr(words, 15));
        let [low, high] = [zigzag(i16x8_narrow_i32x4(a, b)), zigzag(i16x8_narrow_i32x4(c, d))];
        let any = union(v128_or(low, high));
        let width = 32 - ((any | any >> 16) & 0xffff).leading_zeros();
        if width >= ESCAPE {
            break;
        }
        pack_words([low, high], width, &mut output[end..]);
        (widths, end, blocks) = (widths >> 4 | width << 28, end + 2 * width as usize, rest);
    }
    for block in blocks {
        let (width, length) = pack_any(block, &mut output[end..]);
        (widths, end) = (widths >> 4 | width << 28, end + length);
    }
    widths.write(output);
    end
}

/// Returns the four-bit width and the bytes written.
#[inline(never)]
fn pack_any(block: &[u32; BLOCK], output: &mut [u8]) -> (u32, usize) {
    let values @ [a, b, c, d] = each!(load(block), |residuals| zigzag(residuals));
    let width = union(v128_or(v128_or(a, b), v128_or(c, d))).bit_length();
    let start = usize::from(width >= ESCAPE);
    output[0] = width as u8;
    pack(values, width, &mut output[start..]);
    (width.min(ESCAPE), start + 2 * width as usize)
}

/// The highest bit of a zigzag is the highest that differs from the one below it.
#[inline(always)]
pub fn width<L: Word>(residuals: &[L; BLOCK]) -> u32 {
    let mut all = u64x2_splat(0);
    for vectors in bytemuck::cast_slice::<L, u8>(residuals).as_chunks::<64>().0 {
        let [a, b, c, d] = each!(load(vectors), |lanes| {
            v128_xor(
                lanes,
                if L::BITS == 32 { i32x4_add(lanes, lanes) } else { i64x2_add(lanes, lanes) },
            )
        });
        all = v128_or(all, v128_or(v128_or(a, b), v128_or(c, d)));
    }
    let [low, high] = halves(all);
    if L::BITS == 32 { union(all).bit_length() } else { (low | high).bit_length() }
}
