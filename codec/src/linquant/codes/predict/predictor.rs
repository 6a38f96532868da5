//! A predictor, and how it turns codes into residuals and back.

use alloc::vec::Vec;

use super::difference;
use crate::error::Result;
use crate::linquant::numbers::geometry::{AXES, Geometry};
use crate::linquant::numbers::mask::Mask;
use crate::linquant::wire::cursor::{malformed, unknown};
use crate::word::Word;

const MAX_ORDER: u8 = 2;

/// How many times to take the difference along each axis.
#[derive(Clone, Copy)]
pub struct Predictor {
    pub(super) orders: [u8; AXES],
    pub(super) strides: [usize; AXES],
}

impl Predictor {
    pub const NONE: Self = Self { orders: [0; AXES], strides: [0; AXES] };

    pub fn to_byte(self) -> u8 {
        self.orders[0] | self.orders[1] << 2 | self.orders[2] << 4
    }

    pub fn from_byte(byte: u8, geometry: &Geometry) -> Result<Self> {
        let orders = [byte & 3, byte >> 2 & 3, byte >> 4];
        if orders.iter().any(|&order| order > MAX_ORDER) {
            return Err(unknown("predictor"));
        }
        if orders.iter().zip(geometry.strides).any(|(&order, stride)| order > 0 && stride == 0) {
            return Err(malformed("its predictor uses an axis that it lacks"));
        }
        Ok(Self { orders, strides: geometry.strides })
    }

    pub fn looks_back(self) -> bool {
        self.orders != [0; AXES]
    }

    /// The stride of each difference.
    pub fn steps(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..AXES).flat_map(move |axis| (0..self.orders[axis]).map(move |_| self.strides[axis]))
    }

    /// Turns codes into residuals. Codes before the first count as `base`, and masked ones as
    /// whatever makes their residuals zero.
    pub fn subtract<L: Word>(self, codes: &mut [L], base: L, mask: Option<&Mask>) {
        if let Some(mask) = mask {
            self.predict_masked(codes, base, mask);
        }
        let mut steps = self.steps();
        difference::subtract(codes, steps.next().unwrap_or(codes.len()), base);
        steps.for_each(|stride| difference::subtract(codes, stride, L::ZERO));
    }

    /// Leaves one step of stride 1 to the packing, if there is one. Returns the value that stands
    /// before the first in that step.
    pub fn take_running_sum<L: Word>(&mut self, base: &mut L) -> Option<L> {
        self.orders[0] = self.orders[0].checked_sub(1)?;
        Some(if self.looks_back() { L::ZERO } else { core::mem::replace(base, L::ZERO) })
    }

    /// The inverse of [`Self::subtract`].
    pub fn add<L: Word>(self, residuals: &mut [L], base: L) {
        let mut steps = self.steps();
        let last = steps.next_back().unwrap_or(residuals.len());
        steps.for_each(|stride| difference::accumulate(residuals, stride, L::ZERO));
        difference::accumulate(residuals, last, base);
    }

    /// As [`Self::add`], for a predictor of one step at most, where the codes before `start` are done.
    pub fn add_from<L: Word>(self, start: usize, codes: &mut [L], base: L) {
        let stride = self.steps().next().unwrap_or(codes.len());
        difference::offset_first(&mut codes[start..], stride.saturating_sub(start), base);
        difference::accumulate(&mut codes[start.saturating_sub(stride)..], stride, L::ZERO);
    }

    #[inline(never)]
    fn predict_masked<L: Word>(self, codes: &mut [L], base: L, mask: &Mask) {
        let steps: Vec<usize> = self.steps().collect();
        let before =
            |codes: &[L], at: usize, by: usize| *codes.get(at.wrapping_sub(by)).unwrap_or(&base);
        let plane = |codes: &[L], at: usize, a: usize, b: usize| {
            before(codes, at, a).plus(before(codes, at, b)).minus(before(codes, at, a + b))
        };
        match steps[..] {
            [] => mask.for_each(|at| codes[at] = base),
            [a] => mask.for_each(|at| codes[at] = before(codes, at, a)),
            [a, b] => mask.for_each(|at| codes[at] = plane(codes, at, a, b)),
            // With a mask, no predictor of more than three steps is chosen.
            [a, b, c, ..] => mask.for_each(|at| {
                let miss = before(codes, at, c).minus(plane(codes, at.wrapping_sub(c), a, b));
                codes[at] = plane(codes, at, a, b).plus(miss);
            }),
        }
    }
}
