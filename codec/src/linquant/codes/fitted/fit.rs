//! Fitting the weights to a sample of the tile. Any weights decode to the same values.

use alloc::{vec, vec::Vec};

use super::frame::{Frame, MAX_TAPS, SIDEWAYS};
use super::weights::{LIMIT, WHOLE, Weights};
use crate::linquant::codes::coding::Layout;
use crate::linquant::codes::sampling::scattered;
use crate::linquant::numbers::scratch::Scratch;
use crate::simd::{self, QUADS, each};
use crate::word::Word;

/// A sample is one cell in 16, within these limits. A larger one gains under a percent.
const CELLS_PER_SAMPLE: usize = 16;
const MIN_SAMPLES: usize = 256;
const MAX_SAMPLES: usize = 2048;

/// Flat and masked cells say nothing, so this many times more are looked at.
const TRIES: usize = 4;

/// Cells are sampled this many at a time, along a row.
const RUN: usize = 4;

/// Sums are taken in this many lanes.
const SUMS: usize = 16;

/// Differences below this are mostly rounding, so they earn a cell no more weight.
const NOISE: f32 = 2.0;

/// How many typical cells' worth of pull there is towards a weight of zero.
const RIDGE: f64 = 10.0;

/// What the diagonal is raised by, which is more than the rounding errors in the sums.
const MARGIN: f64 = 1e-6;

pub fn weights(levels: &[u32], frame: &Frame, layout: Layout) -> Weights {
    let fit = |plane: usize| {
        let mut sample = Sample::take(levels, frame, layout, plane > 0);
        // Cells weigh less where the field is rough, and then less where a first fit misses them.
        sample.discount_rough();
        let first = sample.solve((sample.length / 4).next_multiple_of(SUMS));
        sample.discount_misses(&first);
        sample.solve(sample.length)
    };
    Weights((0..frame.planes.length.min(2)).map(fit).collect())
}

/// The commonest level in flat places: dry land, open water.
pub fn usual_level(levels: &[u32], layout: Layout) -> u32 {
    let is_flat = |&at: &usize| levels[at] == levels[at + 1] && !layout.is_masked(at);
    let places = scattered(layout.geometry.count - 1).take(64.min(layout.geometry.count - 1));
    let flat: Vec<u32> = places.filter(is_flat).map(|at| levels[at]).collect();
    let count = |level: &u32| flat.iter().filter(|other| *other == level).count();
    flat.iter().copied().max_by_key(count).unwrap_or(0)
}

/// A row for each tap but the first, and one for the cells themselves, each less the first tap.
struct Sample {
    rows: Scratch<u32>,
    taps: usize,
    pitch: usize,
    /// Of each row, in whole [`SUMS`].
    length: usize,
    /// What each cell has been multiplied by.
    factors: Vec<f32>,
}

impl Sample {
    #[inline(never)]
    fn take(levels: &[u32], frame: &Frame, layout: Layout, has_behind: bool) -> Self {
        let distances: Vec<_> =
            frame.taps(has_behind).iter().map(|&it| frame.distance(it)).collect();
        // Where every tap is inside the plane.
        let (first, [planes, rows, columns]) = match frame.is_signal {
            true => (MAX_TAPS, [1, 1, frame.cells().saturating_sub(MAX_TAPS + RUN)]),
            false => (
                frame.position(has_behind.into(), SIDEWAYS, SIDEWAYS),
                [
                    if has_behind { frame.planes.length - 1 } else { 1 },
                    frame.rows.length - SIDEWAYS - usize::from(has_behind),
                    frame.columns.length - 2 * SIDEWAYS - (RUN - 1),
                ],
            ),
        };
        let (taps, cells) = (distances.len(), planes * rows * columns);
        let wanted = (cells / CELLS_PER_SAMPLE).clamp(MIN_SAMPLES, MAX_SAMPLES).min(cells);
        // With a power of two, the rows would share a few lines of the cache.
        let pitch = wanted.next_multiple_of(2 * SUMS) + SUMS;
        let (mut scratch, mut taken) = (Scratch::<u32>::new(taps * pitch), 0);
        let sample: &mut [f32] = bytemuck::cast_slice_mut(&mut scratch);
        for cell in scattered(cells).take(cells.min(TRIES * wanted) / RUN) {
            let line = cell / columns;
            let first = first + frame.position(line / rows, line % rows, cell % columns);
            let places = each!(QUADS, |column| first + column * frame.columns.stride);
            let run = |distance: usize| each!(places, |at| levels[at.wrapping_sub(distance)]);
            let (origins, own) = (run(distances[0]), run(0));
            let is_flat = own == origins && own == run(distances[1]);
            if is_flat || layout.is_masked(first.min(layout.geometry.count - 1)) {
                continue;
            }
            for (row, &distance) in distances[1..].iter().chain(&[0]).enumerate() {
                let levels = run(distance);
                let differences = each!(QUADS, |at| levels[at].minus(origins[at]) as i32 as f32);
                sample[row * pitch + taken..][..RUN].copy_from_slice(&differences);
            }
            taken += RUN;
            if taken >= wanted {
                break;
            }
        }
        let length = taken.next_multiple_of(SUMS);
        sample.chunks_mut(pitch).for_each(|row| row[taken..length].fill(0.0));
        Self { rows: scratch, taps, pitch, length, factors: vec![1.0; length] }
    }

    fn row(&self, index: usize) -> &[f32] {
        bytemuck::cast_slice(&self.rows[index * self.pitch..][..self.length])
    }

    // The compiler vectorises the loops of these three.

    fn multiply(&mut self, factors: &[f32]) {
        let rows = bytemuck::cast_slice_mut(&mut self.rows).chunks_mut(self.pitch);
        for row in rows.chain([&mut self.factors[..]]) {
            row.iter_mut().zip(factors).for_each(|(value, factor): (&mut f32, _)| *value *= factor);
        }
    }

    fn discount_rough(&mut self) {
        let (mut sums, taps) = (vec![0.0; self.length], self.taps as f32);
        for index in 0..self.taps {
            sums.iter_mut().zip(self.row(index)).for_each(|(sum, value)| *sum += value.abs());
        }
        sums.iter_mut().for_each(|sum| *sum = taps / (*sum + NOISE * taps));
        self.multiply(&sums);
    }

    fn discount_misses(&mut self, weights: &[i32]) {
        let mut misses = self.row(self.taps - 1).to_vec();
        for (index, &weight) in weights.iter().enumerate() {
            let weight = weight as f32 / WHOLE as f32;
            misses
                .iter_mut()
                .zip(self.row(index))
                .for_each(|(miss, value)| *miss -= weight * value);
        }
        for (miss, factor) in misses.iter_mut().zip(&self.factors) {
            *miss = 1.0 / libm::sqrtf(miss.abs() + NOISE * factor);
        }
        self.multiply(&misses);
    }

    /// Least squares over the first `length` cells.
    #[inline(never)]
    fn solve(&self, length: usize) -> Vec<i32> {
        let (unknowns, factors) = (self.taps - 1, &self.factors[..length]);
        let ridge = RIDGE * dot(factors, factors) / length.max(1) as f64;
        // The upper triangle of the normal equations, with their right sides as the last column.
        let mut sums = [[0.0; MAX_TAPS]; MAX_TAPS];
        for (index, sums) in sums[..unknowns].iter_mut().enumerate() {
            for (other, sum) in (index..).zip(&mut sums[index..self.taps]) {
                *sum = dot(&self.row(index)[..length], &self.row(other)[..length]);
            }
            sums[index] += MARGIN * sums[index] + ridge;
        }
        for pivot in 0..unknowns {
            sums[pivot][pivot] = sums[pivot][pivot].max(ridge).max(f64::EPSILON);
            let above = sums[pivot];
            for index in pivot + 1..unknowns {
                let factor = above[index] / above[pivot];
                (index..self.taps).for_each(|other| sums[index][other] -= factor * above[other]);
            }
        }
        // Each weight is rounded as it is found, so that the later ones make up for it.
        let mut weights = vec![0; unknowns];
        for index in (0..unknowns).rev() {
            let known = (index + 1..unknowns).map(|at| sums[index][at] * f64::from(weights[at]));
            let rest = sums[index][unknowns] * f64::from(WHOLE) - known.sum::<f64>();
            let weight = libm::floor(rest / sums[index][index] + 0.5);
            weights[index] = (weight as i32).clamp(-LIMIT, LIMIT - 1);
        }
        weights
    }
}

/// Of whole [`SUMS`].
#[inline(never)]
fn dot(left: &[f32], right: &[f32]) -> f64 {
    let pairs = left.as_chunks::<SUMS>().0.iter().zip(right.as_chunks::<SUMS>().0);
    let mut sums = [0.0; SUMS];
    if simd::enabled() {
        use crate::simd::*;
        let mut vectors = [f32x4_splat(0.0); 4];
        for (left, right) in pairs {
            let (left, right) = (load::<4>(left), load::<4>(right));
            vectors = each!(QUADS, |at| f32x4_add(vectors[at], f32x4_mul(left[at], right[at])));
        }
        store(&mut sums, vectors);
    } else {
        for (left, right) in pairs {
            (0..SUMS).for_each(|lane| sums[lane] += left[lane] * right[lane]);
        }
    }
    sums.into_iter().map(f64::from).sum()
}
