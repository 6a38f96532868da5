//! The encoder's guesses: how often to split across planes, which step to take, and at what cost.

use super::levels::{Level, most_splits};
use super::lifting::{Way, across_planes};
use crate::linquant::numbers::block::Block;

/// The parts of a bit in which costs are counted.
const PARTS: u64 = 256;

/// Roughly, in parts.
#[inline(always)]
fn log2(value: f32) -> u32 {
    (value.to_bits() - 1f32.to_bits()) >> 15
}

/// What some coefficients are like.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    count: u64,
    /// Those that are larger than the bound.
    large: u64,
    /// The sum of `log2(1 + value²)`.
    cost: u64,
}

impl Tally {
    /// The compiler makes a vector loop of it.
    #[inline(never)]
    pub fn add(&mut self, values: &[f32]) {
        for strip in values.chunks(1 << 16) {
            let (mut large, mut cost) = (0u32, 0u32);
            for value in strip {
                let bits = log2(1.0 + value * value);
                (large, cost) = (large + u32::from(bits as i32 >= PARTS as i32), cost + bits);
            }
            (self.large, self.cost) = (self.large + u64::from(large), self.cost + u64::from(cost));
        }
        self.count += values.len() as u64;
    }

    /// In 32nds of the bound. The fewer coefficients matter, the larger a step the values can bear.
    pub fn step(self) -> u8 {
        let rarity = log2((self.count + 1) as f32 / (self.large + 1) as f32);
        (46 + rarity / 32).min(108) as u8
    }

    /// About the bytes of the coefficients and their corrections.
    pub fn length(self) -> usize {
        let bits = (self.cost * 52 / PARTS + self.large * 270) / 100;
        // Few coefficients lie close together, and so cost less.
        (if 5 * bits < 2 * self.count { bits * 3 / 32 } else { bits / 8 }) as usize
    }
}

/// Of the level's bands, in those planes that `split` earlier splits left low.
fn cost(values: &mut [f32], block: Block, level: &Level, split: u8) -> u64 {
    let mut tally = Tally::default();
    for plane in values.chunks_exact_mut(block.area()).step_by(1 << split) {
        for band in level.bands.iter().filter(|band| !band.is_empty()) {
            (0..band.rows).step_by(2).for_each(|row| tally.add(band.row(plane, row)));
        }
    }
    tally.cost
}

/// Splits a level across planes for as long as that pays, and notes how often.
pub fn split_planes(values: &mut [f32], block: Block, level: &mut Level) {
    for split in 0..most_splits(block.planes) {
        let before = cost(values, block, level, split);
        across_planes(values, block, level, split, Way::Forward);
        if cost(values, block, level, split) >= before - before / 100 {
            return across_planes(values, block, level, split, Way::Inverse);
        }
        level.plane_splits += 1;
    }
}
