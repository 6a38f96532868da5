//! Small steps that the encoder's guesses share.

use alloc::vec::Vec;

/// 2^32 over the golden ratio. Such steps spread evenly, and never fall in step with the rows.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

/// Places below `end` for a sample, however many are taken.
#[inline(always)]
pub fn scattered(end: usize) -> impl Iterator<Item = usize> {
    (1u32..).map(move |index| {
        ((u64::from(index.wrapping_mul(GOLDEN_STEP)) * end as u64) >> 32) as usize
    })
}

/// Of some signed numbers.
#[inline(never)]
pub fn median(mut numbers: Vec<u64>) -> u64 {
    numbers.iter_mut().for_each(|number| *number ^= 1 << 63);
    numbers.sort_unstable();
    numbers[numbers.len() / 2] ^ 1 << 63
}
