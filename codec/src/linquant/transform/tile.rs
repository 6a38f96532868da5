//! The steps of a wavelet tile, in each direction.

use alloc::vec::Vec;

use super::binary::{Decoder, Encoder};
use super::choice::{self, Tally};
use super::corrections::{self, Demands};
use super::levels::{Plan, most_splits};
use super::lifting::{Way, across_planes, in_plane};
use super::{coefficients, holes};
use crate::dtype::Dtype;
use crate::error::Result;
use crate::linquant::numbers::block::Block;
use crate::linquant::numbers::clamp::clamp;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::values::Units;
use crate::linquant::wire::cursor::{Cursor, malformed};

/// A tile that has been transformed, but not yet coded.
pub struct Draft<'a> {
    plan: Plan,
    demands: Demands,
    mask: Option<&'a Mask>,
    targets: Vec<f32>,
    coefficients: Vec<f32>,
    /// About the bytes that coding it will take.
    pub expected_length: usize,
}

impl<'a> Draft<'a> {
    pub fn new(units: &Units, data: &[u8], block: Block, mask: Option<&'a Mask>) -> Self {
        let (targets, mut plan, mut tally) =
            (units.measure(data), Plan::new(block), Tally::default());
        let mut coefficients = targets.clone();
        mask.inspect(|mask| holes::fill(&mut coefficients, block, mask));
        for plane in coefficients.chunks_exact_mut(block.area()) {
            plan.levels.iter().for_each(|level| in_plane(plane, level, Way::Forward));
        }
        plan.levels.iter_mut().for_each(|it| choice::split_planes(&mut coefficients, block, it));
        tally.add(&coefficients);
        plan.step_parts = tally.step();
        let demands = Demands { slack: units.slack(), pinned: units.pinned(), top: units.top };
        let expected_length = tally.length() + corrections::pinned_length(&targets, demands);
        Self { plan, demands, mask, targets, coefficients, expected_length }
    }

    /// Appends the rest of the body, and returns the values as they will decode.
    pub fn write(self, output: &mut Vec<u8>) -> Vec<f32> {
        let Self { plan, demands, mask, mut targets, coefficients, .. } = self;
        output.push(plan.step_parts);
        if plan.block.planes > 1 {
            output.extend(plan.levels.iter().map(|level| level.plane_splits));
        }
        let start = output.len();
        let (coder, mut values) = coefficients::code(Encoder::new(output), &plan, &coefficients);
        invert(&plan, &mut values, demands.top);
        corrections::choose(&mut targets, &values, demands);
        mask.inspect(|mask| mask.overwrite(bytemuck::cast_slice_mut(&mut targets), |_, _| 0u32));
        corrections::code(coder, plan.block, &mut values, &targets).finish(start);
        values
    }
}

/// Reads what [`Draft::write`] wrote, to the end of the body.
pub fn decode(units: &Units, block: Block, cursor: &mut Cursor) -> Result<Vec<f32>> {
    let mut plan = Plan { step_parts: cursor.byte()?, ..Plan::new(block) };
    for level in plan.levels.iter_mut().filter(|_| block.planes > 1) {
        level.plane_splits = cursor.byte()?;
        if level.plane_splits > most_splits(block.planes) {
            return Err(malformed("it splits its planes too often"));
        }
    }
    let (coder, mut values) = coefficients::code(Decoder::new(cursor.take_rest()), &plan, &[]);
    invert(&plan, &mut values, units.top);
    match corrections::code(coder, block, &mut values, &[]).has_read_all() {
        true => Ok(values),
        false => Err(malformed("it has bytes to spare")),
    }
}

/// From coefficients to values between 0 and `top`.
#[inline(never)]
fn invert(plan: &Plan, values: &mut [f32], top: f32) {
    for level in &plan.levels {
        for split in (0..level.plane_splits).rev() {
            across_planes(values, plan.block, level, split, Way::Inverse);
        }
    }
    for plane in values.chunks_exact_mut(plan.block.area()) {
        plan.levels.iter().rev().for_each(|level| in_plane(plane, level, Way::Inverse));
        let limits = Extent { min: 0, max: top.to_bits().into() };
        clamp(Scalar::of(Dtype::Float32), limits, bytemuck::cast_slice_mut(plane));
    }
}
