//! Where each level of the transform, and each of its bands, lies in a plane.
//!
//! A split moves the high half of each row to its end, but leaves the rows where they are.

use alloc::vec::Vec;

use crate::linquant::numbers::block::Block;

/// Some evenly spaced parts of rows.
#[derive(Clone, Copy)]
pub struct Patch {
    pub first: usize,
    pub stride: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Patch {
    pub fn whole(block: Block) -> Self {
        Self { first: 0, stride: block.columns, rows: block.rows, columns: block.columns }
    }

    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.columns == 0
    }

    #[inline(always)]
    pub fn row(self, plane: &mut [f32], row: usize) -> &mut [f32] {
        &mut plane[self.first + row * self.stride..][..self.columns]
    }
}

pub struct Level {
    /// What is split. The coarsest level splits nothing.
    pub whole: Patch,
    pub low: Patch,
    /// High along the rows, high across them, and both. The coarsest level has `low` alone.
    pub bands: [Patch; 3],
    /// How often the bands are split across planes.
    pub plane_splits: u8,
}

impl Level {
    pub fn splits_columns(&self) -> bool {
        self.low.columns < self.whole.columns
    }

    pub fn splits_rows(&self) -> bool {
        self.low.rows < self.whole.rows
    }
}

/// What a body says before its codes.
pub struct Plan {
    pub block: Block,
    /// From the finest to the coarsest.
    pub levels: Vec<Level>,
    /// The step of the coefficients, in 32nds of the bound.
    pub step_parts: u8,
}

impl Plan {
    pub fn new(block: Block) -> Self {
        Self { block, levels: levels(block), step_parts: 0 }
    }

    pub fn step(&self) -> f32 {
        f32::from(self.step_parts) / 32.0
    }
}

fn levels(block: Block) -> Vec<Level> {
    let (mut levels, mut whole) = (Vec::new(), Patch::whole(block));
    loop {
        let (rows, columns) = (whole.rows.div_ceil(2), whole.columns.div_ceil(2));
        let stride = if rows < whole.rows { 2 * whole.stride } else { whole.stride };
        let low = Patch { first: 0, stride, rows, columns };
        let along = Patch { first: columns, columns: whole.columns - columns, ..low };
        let across = Patch { first: whole.stride, rows: whole.rows - rows, ..low };
        let both = Patch { first: whole.stride + columns, rows: across.rows, ..along };
        let is_coarsest = along.is_empty() && across.is_empty();
        let bands = [if is_coarsest { low } else { along }, across, both];
        levels.push(Level { whole, low, bands, plane_splits: 0 });
        if is_coarsest {
            return levels;
        }
        whole = low;
    }
}

/// The most splits that so many planes can have.
pub fn most_splits(planes: usize) -> u8 {
    planes.next_power_of_two().ilog2() as u8
}

/// The planes in the order that they are coded: the low ones, then those of each split, last first.
pub fn plane_order(planes: usize, splits: u8) -> Vec<usize> {
    let mut order: Vec<usize> = (0..planes).step_by(1 << splits).collect();
    (0..splits).rev().for_each(|split| order.extend((1 << split..planes).step_by(2 << split)));
    order
}
