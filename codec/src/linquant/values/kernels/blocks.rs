//! The loops that every kernel runs in.

use crate::word::Blank;

/// The numbers that a kernel takes at a time, and that take the scalar path where it stops.
pub const BLOCK: usize = 16;

/// Has `encode` take blocks until it says that it does not cover one. Returns the numbers done.
#[inline(always)]
pub fn encode_blocks<L>(
    bytes: usize,
    data: &[u8],
    codes: &mut [L],
    encode: impl Fn(&[u8], &mut [L; BLOCK]) -> bool,
) -> usize {
    let count = codes.len().min(data.len() / bytes) / BLOCK * BLOCK;
    let (mut data, mut codes) = (data, &mut codes[..count]);
    while let Some((block, rest)) = codes.split_first_chunk_mut() {
        let (numbers, later) = data.split_at(BLOCK * bytes);
        if !encode(numbers, block) {
            return count - rest.len() - BLOCK;
        }
        (data, codes) = (later, rest);
    }
    count
}

/// As [`encode_blocks`], the other way. `decode` writes every byte of a block that it covers.
#[inline(always)]
pub fn decode_blocks<L>(
    bytes: usize,
    codes: &[L],
    data: &mut [Blank],
    decode: impl Fn(&[L; BLOCK], &mut [Blank]) -> bool,
) -> usize {
    let count = codes.len().min(data.len() / bytes) / BLOCK * BLOCK;
    let (mut codes, mut data) = (&codes[..count], data);
    while let Some((block, rest)) = codes.split_first_chunk() {
        let (numbers, later) = data.split_at_mut(BLOCK * bytes);
        if !decode(block, numbers) {
            return count - codes.len();
        }
        (codes, data) = (rest, later);
    }
    count
}
