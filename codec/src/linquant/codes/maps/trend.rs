//! A step that the codes take from each place to the next, as a counter's or a clock's do.

use alloc::vec::Vec;

use super::sample::{Sample, steps};
use crate::linquant::codes::sampling::median;
use crate::linquant::numbers::geometry::Geometry;
use crate::word::Word;

/// With more axes than one, prediction takes a trend away.
#[inline(never)]
pub fn find(sample: &Sample, geometry: &Geometry) -> Option<u64> {
    if geometry.strides[1] != 0 {
        return None;
    }
    let steps: Vec<u64> = steps(&sample.codes).collect();
    let bits = |usual: &u64| {
        steps.iter().map(|step| step.minus(*usual).zigzag().bit_length()).sum::<u32>()
    };
    let agreeing = steps.iter().filter(|step| step.sign_mask() == steps[0].sign_mask()).count();
    if 8 * agreeing < 7 * steps.len() {
        return None;
    }
    let usual = median(steps.clone());
    (bits(&usual) as usize + steps.len() / 2 < bits(&0) as usize).then_some(usual)
}

/// Adds `step` times its position to each code. The compiler vectorises this.
pub fn add<L: Word>(codes: &mut [L], first: usize, step: L) {
    let mut offset = L::wrap(step.into().wrapping_mul(first as u64));
    for code in codes {
        (*code, offset) = (code.plus(offset), offset.plus(step));
    }
}
