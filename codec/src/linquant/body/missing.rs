//! Which numbers of a tile must come back bit for bit.

use alloc::vec::Vec;

use crate::dtype::{Dtype, Number};
use crate::linquant::numbers::clamp::find_beyond;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::numbers::sentinels::Survey;
use crate::linquant::values::Limits;

const EVEN_POSITIONS: u64 = 0x5555_5555_5555_5555;

/// What marks a number of a stream as missing.
#[derive(Clone)]
pub struct Missing {
    scalar: Scalar,
    valid_range: Option<Extent>,
    /// A range with both ends declares every number within it valid.
    allows_sentinels: bool,
    /// Each as the bits of its one or two parts, with −0 as +0.
    fills: Vec<Vec<u64>>,
    /// An element of zeros. It is missing as a fill is, but other elements may decode as it.
    padding: Option<Vec<u64>>,
}

impl Missing {
    pub fn new(dtype: Dtype, bytes: &[u8], zero_padding: bool, limits: Limits) -> Self {
        let (scalar, components) = (Scalar::of(dtype), dtype.components() as usize);
        let part = |part: &[u8]| scalar.without_negative_zero(scalar.read(part));
        let parts = |fill: &[u8]| fill.chunks(scalar.bytes).map(part).collect();
        let fills = bytes.chunks_exact(scalar.bytes * components).map(parts);
        // Truth values are exact anyway, and what is not finite is missing anyway.
        let matters = |fill: &Vec<u64>| {
            scalar.number != Number::Truth && fill.iter().any(|&part| scalar.is_finite(part))
        };
        Self {
            scalar,
            valid_range: limits.valid_range(scalar),
            allows_sentinels: limits.low.is_none() || limits.high.is_none(),
            fills: fills.filter(matters).collect(),
            padding: zero_padding.then(|| [0, 0][..components].to_vec()).filter(matters),
        }
    }

    pub fn forget_padding(&mut self) {
        self.padding = None;
    }

    /// The fills, NaNs, infinities and numbers beyond the valid range in `data`, whose extent is
    /// given; `None` if there are none.
    pub fn find_missing(&self, data: &[u8], extent: Extent) -> Option<Mask> {
        let (scalar, exponent) = (self.scalar, self.scalar.exponent_mask());
        let non_finite = (!extent.is_finite(scalar))
            .then(|| Mask::matching(data, scalar.bytes, exponent, exponent));
        let possible = |fill: &&Vec<u64>| fill.iter().all(|&part| extent.reaches(scalar, part));
        let fills = self.fills.iter().chain(&self.padding).filter(possible);
        let invalid = self.valid_range.and_then(|range| find_beyond(scalar, range, data, extent));
        union(non_finite.into_iter().chain(invalid).chain(fills.map(|fill| self.find(data, fill))))
    }

    /// Of the numbers in `data` that are not missing. There must be some data.
    pub fn survey(&self, data: &[u8]) -> Survey {
        let extent = Extent::of(self.scalar, data);
        let Some(mask) = self.find_missing(data, extent) else {
            return self.survey_present(data, extent);
        };
        if mask.first_absent().is_none() {
            return Survey::default();
        }
        let mut data = data.to_vec();
        mask.cover(self.scalar.bytes, &mut data);
        self.survey_present(&data, Extent::of(self.scalar, &data))
    }

    /// Of `data` in which nothing is missing, and whose extent is given.
    pub fn survey_present(&self, data: &[u8], extent: Extent) -> Survey {
        match self.allows_sentinels {
            true => Survey::of(self.scalar, data, extent),
            false => Survey::without_sentinels(extent),
        }
    }

    /// The elements that would decode as a fill. `decoded` is called only if `may_yield` says that
    /// some fill is at risk.
    pub fn find_collisions(
        &self,
        may_yield: impl Fn(u64) -> bool,
        decoded: impl FnOnce() -> Vec<u8>,
    ) -> Option<Mask> {
        // One part is enough, since the other may be an exception.
        let is_at_risk = |&part: &u64| self.scalar.is_finite(part) && may_yield(part);
        let mut at_risk = self.fills.iter().filter(|fill| fill.iter().any(is_at_risk)).peekable();
        at_risk.peek()?;
        let decoded = decoded();
        union(at_risk.map(|fill| self.find(&decoded, fill)))
    }

    fn find(&self, data: &[u8], fill: &[u64]) -> Mask {
        let scalar = self.scalar;
        let equal = |part: u64| {
            // Readers take −0 for 0.
            let is_zero = part == 0 && scalar.is_float();
            let relevant = if is_zero { scalar.magnitude_mask() } else { u64::MAX };
            Mask::matching(data, scalar.bytes, relevant, part)
        };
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
