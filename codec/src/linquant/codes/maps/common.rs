//! One code that is common, and far from all the others: a float's zero, or a sentinel. Its places
//! are masked, so that no prediction has to leap to it and back.

use super::sample::Sample;
use crate::linquant::codes::coding::Layout;
use crate::linquant::numbers::mask::Mask;
use crate::word::Word;

/// Among narrower codes, a leap costs too little.
const MIN_WIDTH: u32 = 12;

/// The nearest other code is at least a sixteenth of the range away.
const NEARNESS_BITS: u32 = 4;

/// How often it must be in the sample.
const MIN_COUNT: usize = 4;

pub fn find(sample: &Sample) -> Option<u64> {
    let is_common = |&code: &u64| {
        let is_near =
            |other: u64| other.minus(code).zigzag() >> (sample.width - NEARNESS_BITS) == 0;
        sample.codes.iter().filter(|&&other| other == code).count() >= MIN_COUNT
            && sample.codes.iter().all(|&other| other == code || !is_near(other))
    };
    let candidates = [sample.range[0], sample.range[1], 0];
    candidates.into_iter().filter(|_| sample.width >= MIN_WIDTH).find(is_common)
}

/// The places of `code` that are not masked already.
pub fn mask<L: Word>(codes: &[L], code: L, layout: Layout) -> Mask {
    let mut others =
        Mask::matching(bytemuck::cast_slice(codes), L::BYTES, u64::MAX, code.into()).inverted();
    layout.mask.inspect(|mask| others.add(mask));
    others.inverted()
}
