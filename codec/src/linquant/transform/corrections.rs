//! What brings each value that the coefficients miss back within the bound.

use super::band::{self, Band};
use super::binary::Coder;
use super::levels::Patch;
use super::model::Model;
use super::neighbours::Frame;
use crate::linquant::numbers::block::Block;

/// Corrects the values. A decoder has no corrections that are `wanted`.
pub fn code<C: Coder>(mut coder: C, block: Block, values: &mut [f32], wanted: &[f32]) -> C {
    let (mut model, frame) = (Model::of_corrections(), Frame::new(block.rows, block.columns));
    let hints = frame.zeros();
    for start in (0..block.count()).step_by(block.area()) {
        let band = Band { patch: Patch::whole(block), frame, kind: 0, hints: &hints };
        let wanted = wanted.get(start..).unwrap_or_default();
        coder = band::code(coder, &mut model, band, &mut values[start..], wanted).0;
    }
    coder
}

/// What the encoder asks of the values, in units of the bound.
#[derive(Clone, Copy)]
pub struct Demands {
    /// A miss up to this needs no correction: the bound, less what rounding may add.
    pub slack: f32,
    /// Values at or below the first must reach 0, and those at or above the second must reach `top`.
    pub pinned: [f32; 2],
    pub top: f32,
}

/// About the bytes that it takes to hold values at the lower end, as in dry weather: a third of a
/// bit for each.
#[inline(never)]
pub fn pinned_length(targets: &[f32], Demands { pinned: [low, _], .. }: Demands) -> usize {
    let mut count = 0u32;
    for &target in if low < 0.0 { &[] } else { targets } {
        count += u32::from(target <= low);
    }
    count as usize / 24
}

/// Replaces each target with twice the code of its correction. The compiler makes a vector loop of it.
#[inline(never)]
pub fn choose(targets: &mut [f32], values: &[f32], demands: Demands) {
    /// Adding this to a float below it rounds that to an even integer.
    const EVEN: f32 = (1 << 24) as f32;
    let Demands { slack, pinned: [low, high], top } = demands;
    let values = &values[..targets.len()];
    for at in 0..targets.len() {
        let target = targets[at];
        // Whatever is within the bound of such an aim is at the end, or beyond it.
        let aim = if target <= low { -slack } else { target };
        let miss = if target >= high { top + slack } else { aim } - values[at];
        let length = (miss.abs() + 0.5 + EVEN) - EVEN;
        targets[at] = if miss.abs() > slack { length.copysign(miss) } else { 0.0 };
    }
}
