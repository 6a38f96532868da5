//! The CDF 9/7 wavelet, by lifting, with mirrored ends. Each operation is rounded to `f32`.

use alloc::vec;

use super::levels::{Level, Patch};
use crate::linquant::numbers::block::Block;
use crate::simd;

/// The even steps change the odd samples.
const WEIGHTS: [f32; 4] = [-1.586_134_3, -0.052_980_117, 0.882_911_1, 0.443_506_87];
const GAIN: f32 = 1.149_604_4;
const LOSS: f32 = 0.869_864_46;

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Forward,
    Inverse,
}

impl Way {
    /// Each step's weight, and whether it changes the odd samples.
    fn steps(self) -> [(f32, bool); 4] {
        let [a, b, c, d] = WEIGHTS;
        match self {
            Self::Forward => [(a, true), (b, false), (c, true), (d, false)],
            Self::Inverse => [(-d, false), (-c, true), (-b, false), (-a, true)],
        }
    }
}

/// Splits one plane at one level, or joins it.
pub fn in_plane(plane: &mut [f32], level: &Level, way: Way) {
    let whole = level.whole;
    if way == Way::Inverse && level.splits_rows() {
        across(plane, whole, way);
    }
    if level.splits_columns() {
        along(plane, whole, way);
    }
    if way == Way::Forward && level.splits_rows() {
        across(plane, whole, way);
    }
}

/// Splits or joins a level's bands across those planes that `split` earlier splits left low.
pub fn across_planes(values: &mut [f32], block: Block, level: &Level, split: u8, way: Way) {
    let (stride, rows) = (block.area() << split, block.planes.div_ceil(1 << split));
    for band in level.bands.iter().filter(|band| !band.is_empty()) {
        for row in 0..band.rows {
            let first = band.first + row * band.stride;
            across(values, Patch { first, stride, rows, columns: band.columns }, way);
        }
    }
}

/// Takes each of two or more rows as one sample.
#[inline(never)]
fn across(values: &mut [f32], patch: Patch, way: Way) {
    let weigh = |values: &mut [f32], factors: [f32; 2]| {
        (0..patch.rows).for_each(|row| scale(patch.row(values, row), factors[row % 2]));
    };
    if way == Way::Inverse {
        weigh(values, [LOSS, GAIN]);
    }
    for (weight, changes_odd) in way.steps() {
        for row in (usize::from(changes_odd)..patch.rows).step_by(2) {
            let start = patch.first + row * patch.stride;
            let (before, rest) = values.split_at_mut(start);
            let (own, after) = rest.split_at_mut(patch.columns);
            let above = || &before[start - patch.stride..];
            let below = || &after[patch.stride - patch.columns..];
            let first = if row > 0 { above() } else { below() };
            add_pairs(own, first, if row + 1 < patch.rows { below() } else { first }, weight);
        }
    }
    if way == Way::Forward {
        weigh(values, [GAIN, LOSS]);
    }
}

#[inline(never)]
fn along(values: &mut [f32], patch: Patch, way: Way) {
    let (lows, highs) = (patch.columns.div_ceil(2), patch.columns / 2);
    // Each has room for the samples that are mirrored beyond its ends.
    let (mut even, mut odd) = (vec![0.0; lows + 1], vec![0.0; highs + 2]);
    for row in 0..patch.rows {
        let row = patch.row(values, row);
        if way == Way::Forward {
            deal(row, &mut even[..lows], &mut odd[1..=highs]);
        } else {
            copy_scaled(&mut even[..lows], row, LOSS);
            copy_scaled(&mut odd[1..=highs], &row[lows..], GAIN);
        }
        for (weight, changes_odd) in way.steps() {
            if changes_odd {
                even[lows] = even[lows - 1];
                add_pairs(&mut odd[1..=highs], &even, &even[1..], weight);
            } else {
                (odd[0], odd[highs + 1]) = (odd[1], odd[highs]);
                add_pairs(&mut even[..lows], &odd, &odd[1..], weight);
            }
        }
        if way == Way::Forward {
            copy_scaled(&mut row[..lows], &even, GAIN);
            copy_scaled(&mut row[lows..], &odd[1..], LOSS);
        } else {
            merge(row, &even[..lows], &odd[1..=highs]);
        }
    }
}

#[inline(always)]
fn add_pairs(own: &mut [f32], first: &[f32], second: &[f32], weight: f32) {
    let (first, second) = (&first[..own.len()], &second[..own.len()]);
    let done = if simd::enabled() { kernels::add_pairs(own, first, second, weight) } else { 0 };
    for at in done..own.len() {
        own[at] += weight * (first[at] + second[at]);
    }
}

#[inline(never)]
fn scale(values: &mut [f32], factor: f32) {
    let done = if simd::enabled() { kernels::scale(values, factor) } else { 0 };
    values[done..].iter_mut().for_each(|value| *value *= factor);
}

#[inline(never)]
pub fn copy_scaled(to: &mut [f32], from: &[f32], factor: f32) {
    let from = &from[..to.len()];
    let done = if simd::enabled() { kernels::copy_scaled(to, from, factor) } else { 0 };
    to[done..].iter_mut().zip(&from[done..]).for_each(|(to, from)| *to = from * factor);
}

/// The even samples of a row, and the odd ones.
#[inline(never)]
pub fn deal(row: &[f32], even: &mut [f32], odd: &mut [f32]) {
    let done = if simd::enabled() { kernels::deal(row, even, odd) } else { 0 };
    for (at, &value) in row.iter().enumerate().skip(done) {
        *(if at % 2 == 0 { &mut even[at / 2] } else { &mut odd[at / 2] }) = value;
    }
}

#[inline(never)]
pub fn merge(row: &mut [f32], even: &[f32], odd: &[f32]) {
    let done = if simd::enabled() { kernels::merge(row, even, odd) } else { 0 };
    for (at, value) in row.iter_mut().enumerate().skip(done) {
        *value = if at % 2 == 0 { even[at / 2] } else { odd[at / 2] };
    }
}

/// Each returns how many values it did.
mod kernels {
    use crate::simd::*;

    #[inline(always)]
    pub fn add_pairs(own: &mut [f32], first: &[f32], second: &[f32], weight: f32) -> usize {
        let (own, weight) = (own.as_chunks_mut::<8>().0, f32x4_splat(weight));
        let lift = |own, first, second| f32x4_add(own, f32x4_mul(weight, f32x4_add(first, second)));
        let (first, second) = (first.as_chunks::<8>().0, second.as_chunks::<8>().0);
        for at in 0..own.len() {
            let ([a, b], [c, d], [e, f]) = (load(&own[at]), load(&first[at]), load(&second[at]));
            store(&mut own[at], [lift(a, c, e), lift(b, d, f)]);
        }
        8 * own.len()
    }

    #[inline(always)]
    pub fn scale(values: &mut [f32], factor: f32) -> usize {
        let (values, factor) = (values.as_chunks_mut::<8>().0, f32x4_splat(factor));
        for eight in values.iter_mut() {
            let [a, b] = load(eight);
            store(eight, [f32x4_mul(a, factor), f32x4_mul(b, factor)]);
        }
        8 * values.len()
    }

    #[inline(always)]
    pub fn copy_scaled(to: &mut [f32], from: &[f32], factor: f32) -> usize {
        let (to, from) = (to.as_chunks_mut::<8>().0, from.as_chunks::<8>().0);
        let factor = f32x4_splat(factor);
        for at in 0..to.len() {
            let [a, b] = load(&from[at]);
            store(&mut to[at], [f32x4_mul(a, factor), f32x4_mul(b, factor)]);
        }
        8 * to.len()
    }

    #[inline(always)]
    pub fn deal(row: &[f32], even: &mut [f32], odd: &mut [f32]) -> usize {
        let row = row.as_chunks::<8>().0;
        let even = &mut even.as_chunks_mut::<4>().0[..row.len()];
        let odd = &mut odd.as_chunks_mut::<4>().0[..row.len()];
        for at in 0..row.len() {
            let [a, b] = load(&row[at]);
            store(&mut even[at], [u32x4_shuffle::<0, 2, 4, 6>(a, b)]);
            store(&mut odd[at], [u32x4_shuffle::<1, 3, 5, 7>(a, b)]);
        }
        8 * row.len()
    }

    #[inline(always)]
    pub fn merge(row: &mut [f32], even: &[f32], odd: &[f32]) -> usize {
        let row = row.as_chunks_mut::<8>().0;
        let even = &even.as_chunks::<4>().0[..row.len()];
        let odd = &odd.as_chunks::<4>().0[..row.len()];
        for at in 0..row.len() {
            let ([a], [b]) = (load(&even[at]), load(&odd[at]));
            let low = u32x4_shuffle::<0, 4, 1, 5>(a, b);
            store(&mut row[at], [low, u32x4_shuffle::<2, 6, 3, 7>(a, b)]);
        }
        8 * row.len()
    }
}
