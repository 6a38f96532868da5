//! Which numbers of a tile must come back bit for bit.

use alloc::vec::Vec;

use crate::dtype::{Dtype, Number};
use crate::linquant::numbers::clamp::find_beyond;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;

const EVEN_POSITIONS: u64 = 0x5555_5555_5555_5555;

/// What marks a number of a stream as missing.
pub struct Missing {
    scalar: Scalar,
    valid_range: Option<Extent>,
    /// Each as the bits of its one or two parts.
    fills: Vec<Vec<u64>>,
}

impl Missing {
    pub fn new(dtype: Dtype, bytes: &[u8], valid_range: Option<Extent>) -> Self {
        let scalar = Scalar::of(dtype);
        let parts = |fill: &[u8]| fill.chunks(scalar.bytes).map(|part| scalar.read(part)).collect();
        let fills = bytes.chunks_exact(scalar.bytes * dtype.components() as usize).map(parts);
        // Truth values are exact anyway, and what is not finite is missing anyway.
        let matters = |fill: &Vec<u64>| {
            scalar.number != Number::Truth && fill.iter().any(|&part| scalar.is_finite(part))
        };
        Self { scalar, valid_range, fills: fills.filter(matters).collect() }
    }

    /// Zero is on every grid, so it needs no help to come back.
    pub fn forget_zero(&mut self) {
        self.fills.retain(|fill| fill.iter().any(|&part| part != 0));
    }

    /// The fills, NaNs, infinities and numbers beyond the valid range in `data`, whose extent is
    /// given; `None` if there are none.
    pub fn find_missing(&self, data: &[u8], extent: Extent) -> Option<Mask> {
        let (scalar, exponent) = (self.scalar, self.scalar.exponent_mask());
        let non_finite = (!extent.is_finite(scalar))
            .then(|| Mask::matching(data, scalar.bytes, exponent, exponent));
        let possible = |fill: &&Vec<u64>| fill.iter().all(|&part| extent.contains(scalar, part));
        let fills = self.fills.iter().filter(possible).map(|fill| self.find(data, fill));
        let invalid = self.valid_range.and_then(|range| find_beyond(scalar, range, data, extent));
        union(non_finite.into_iter().chain(invalid).chain(fills))
    }

    /// The elements that would decode as a fill other than zero. `decoded` is called only if
    /// `may_yield` says that some fill is at risk.
    pub fn find_collisions(
        &self,
        may_yield: impl Fn(u64) -> bool,
        decoded: impl FnOnce() -> Vec<u8>,
    ) -> Option<Mask> {
        let scalar = self.scalar;
        let is_zero = |part: u64| part == 0 || scalar.is_float() && part == scalar.sign_bit();
        let mut at_risk = self
            .fills
            .iter()
            .filter(|fill| !fill.iter().all(|&part| is_zero(part)))
            .filter(|fill| fill.iter().all(|&part| !scalar.is_finite(part) || may_yield(part)))
            .peekable();
        at_risk.peek()?;
        let decoded = decoded();
        union(at_risk.map(|fill| self.find(&decoded, fill)))
    }

    fn find(&self, data: &[u8], fill: &[u64]) -> Mask {
        let equal = |part: u64| Mask::matching(data, self.scalar.bytes, u64::MAX, part);
        let mut mask = equal(fill[0]);
        if let Some(&imaginary) = fill.get(1) {
            for (real, imaginary) in mask.words.iter_mut().zip(equal(imaginary).words) {
                let both = *real & imaginary >> 1 & EVEN_POSITIONS;
                *real = both | both << 1;
            }
        }
        mask
    }
}

fn union(masks: impl Iterator<Item = Mask>) -> Option<Mask> {
    let merge = |mut all: Mask, mask: Mask| {
        all.add(&mask);
        all
    };
    masks.reduce(merge).filter(|mask| !mask.is_empty())
}
