//! Floats that do not follow their neighbours, such as a network's weights. Only their exponents
//! can be foretold, so those are coded apart from their signs and fractions.

use alloc::vec::Vec;

use super::sample::{self, Sample, cost, steps};
use crate::linquant::codes::coding::{Layout, Packing};
use crate::linquant::codes::predict::{self, Cost, Predictor, RUN};
use crate::linquant::wire::bits::low_bits;
use crate::word::Word;

#[inline(never)]
pub fn pays<L: Word>(
    codes: &[L],
    sample: &Sample,
    fraction_bits: u32,
    packing: Packing,
    layout: Layout,
) -> bool {
    // Subnormal doubles may be in codes that are too narrow to hold an exponent.
    if !(1..L::BITS).contains(&fraction_bits) {
        return false;
    }
    // Masked places repeat a neighbour, and cost nothing either way.
    let pairs = sample::pairs(&sample.codes);
    let changes = layout
        .mask
        .map_or(pairs, |_| steps(&sample.codes).filter(|&step| step != 0).count() as u32);
    if cost(&sample.codes) < fraction_bits * changes {
        return false;
    }
    let exponents: Vec<u64> = sample.codes.iter().map(|&code| high(code, fraction_bits)).collect();
    let has_signs = sample.range[0].sign_mask() != sample.range[1].sign_mask();
    let apart = (fraction_bits + u32::from(has_signs)) * changes + cost(&exponents);
    let by = if packing == Packing::Fast { Cost::Blocks } else { Cost::Tokens };
    let (_, _, for_run) = Predictor::choose(codes, layout.geometry, by, layout.mask);
    let predicted = match by {
        // The widest of a block of exponents has about two bits more than their mean.
        Cost::Blocks => for_run.saturating_sub(2) * changes,
        // This cost leaves out a residual's sign, and half a bit more.
        Cost::Tokens => for_run * pairs / (predict::BIT * RUN as u32) + 3 * changes / 2,
    };
    apart < predicted
}

#[inline(always)]
fn high<L: Word>(code: L, shift: u32) -> L {
    (code ^ code.sign_mask()) >> shift
}

// The compiler vectorises these two loops.

/// Leaves the upper bits of each magnitude. The sign goes above the lower ones.
pub fn split<L: Word>(codes: &mut [L], shift: u32, low: &mut [L]) {
    let (kept, sign) = (L::wrap(low_bits(shift)), L::wrap(1 << shift));
    for (code, low) in codes.iter_mut().zip(low) {
        *low = (*code ^ code.sign_mask()) & kept | code.sign_mask() & sign;
        *code = high(*code, shift);
    }
}

pub fn join<L: Word>(high: &mut [L], shift: u32, low: &[L]) {
    let kept = L::wrap(low_bits(shift));
    for (code, &low) in high.iter_mut().zip(low) {
        *code = (*code << shift | low & kept) ^ (low << (L::BITS - 1 - shift)).sign_mask();
    }
}
