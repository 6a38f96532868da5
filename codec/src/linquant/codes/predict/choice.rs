//! Choosing a tile's predictor from a sample. Any choice decodes to the same values.

use alloc::vec::Vec;

use super::cost::{self, Cost, RUN};
use super::predictor::Predictor;
use crate::linquant::codes::sampling::{self, scattered};
use crate::linquant::numbers::geometry::{AXES, Geometry};
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scratch::Scratch;
use crate::simd::{self, *};
use crate::word::Word;

/// A sample is one code in 32, which is enough to choose well and costs a few percent.
const CODES_PER_RUN: usize = 32 * RUN;
const MIN_RUNS: usize = 12;
const MAX_RUNS: usize = 96;

/// Below this cost a code, a tile's few events take a sample this much larger to find.
const SPARSE_COST: u32 = cost::BIT / 8;
const SPARSE_FACTOR: usize = 6;

/// A last axis of up to this length holds channels, and the next two are the picture.
const MAX_CHANNELS: usize = 4;

impl Predictor {
    /// The predictor that looks cheapest, the base to use with it, and its cost for each [`RUN`].
    pub fn choose<L: Word>(
        codes: &[L],
        geometry: &Geometry,
        cost: Cost,
        mask: Option<&Mask>,
    ) -> (Self, L, u32) {
        let strides = geometry.strides;
        let widest = Self { orders: highest_orders(geometry, mask.is_some()), strides };
        if codes.len() < widest.reach() + RUN {
            return (widest, codes[0], 0);
        }
        let typical = median(codes);
        let candidates = widest.candidates();
        let row_axis = strides.iter().position(|&stride| stride == geometry.row);
        let cheapest = |runs: usize| {
            let length = RUN * runs.min(codes.len() / RUN);
            let mut rows = sample(codes, widest, &candidates, length);
            rows[..length].iter_mut().for_each(|code| *code = code.minus(typical));
            let row = |index: usize| &rows[index * length..][..length];
            let costs = candidates.iter().enumerate().map(|(index, candidate)| {
                let higher = row_axis.filter(|&axis| candidate.orders[axis] < widest.orders[axis]);
                let higher = index + higher.map_or(0, |axis| widest.candidates_apart(axis));
                let cost = match cost {
                    Cost::Tokens => cost::of_tokens(row(index), row(higher)),
                    Cost::Blocks => cost::of_blocks(row(index)),
                };
                // A flat sample says nothing; the rest of such a tile most likely suits two steps.
                (cost, candidate.orders[0] == 0 || candidate.orders[1] == 0, index)
            });
            costs.min().map_or((0, 0), |(cost, _, index)| (cost, index))
        };
        let runs = (codes.len() / CODES_PER_RUN).clamp(MIN_RUNS, MAX_RUNS);
        let (least, mut best) = cheapest(runs);
        let is_sparse = match cost {
            Cost::Tokens => least < (runs * RUN) as u32 * SPARSE_COST,
            Cost::Blocks => false,
        };
        if is_sparse {
            best = cheapest(SPARSE_FACTOR * runs).1;
        }
        let base = match cost {
            _ if best > 0 => codes[0],
            Cost::Blocks => typical,
            // Large tokens lump residuals together, which costs least about the true middle.
            Cost::Tokens => {
                let offset = |at: usize| codes[at].minus(typical).sign_extend();
                let offsets = scattered(codes.len()).take(2 * runs).map(offset);
                typical.plus(L::wrap(sampling::median(offsets.collect())))
            }
        };
        (candidates[best], base, least / runs.min(codes.len() / RUN) as u32)
    }

    /// How far back it looks.
    fn reach(self) -> usize {
        self.steps().sum()
    }

    /// How far apart two candidates are whose orders differ by 1 on this axis.
    fn candidates_apart(self, axis: usize) -> usize {
        self.orders[..axis].iter().map(|&order| usize::from(order) + 1).product()
    }

    /// All predictors with no higher order than this one's, counting up with the first axis fastest.
    fn candidates(self) -> Vec<Self> {
        let [a, b, c] = self.orders.map(|order| order + 1);
        let orders = |index: u8| [index % a, index / a % b, index / a / b];
        let strides = self.strides;
        (0..a * b * c).map(|index| Self { orders: orders(index), strides }).collect()
    }
}

fn highest_orders(geometry: &Geometry, masked: bool) -> [u8; AXES] {
    let mut orders = match geometry.strides[1] {
        // Second differences would run away across a masked area.
        _ if masked => [1, 1, 1],
        2..=MAX_CHANNELS => [1, 2, 2],
        _ => [2, 2, 1],
    };
    // A quarter of the tile is left to sample from.
    let mut room = geometry.count * 3 / 4;
    for (order, stride) in orders.iter_mut().zip(geometry.strides) {
        *order = room.checked_div(stride).map_or(0, |fits| fits.min((*order).into()) as u8);
        room -= usize::from(*order) * stride;
    }
    orders
}

/// The median of a few codes.
fn median<L: Word>(codes: &[L]) -> L {
    let few: [L; 9] = core::array::from_fn(|index| codes[(2 * index + 1) * codes.len() / 18]);
    let below =
        |code: L| few.iter().filter(|other| other.minus(code).sign_mask() != L::ZERO).count();
    few.into_iter()
        .filter(|&code| below(code) <= 4)
        .max_by_key(|&code| below(code))
        .unwrap_or(few[4])
}

/// The residuals of each candidate at the same scattered places: a row of `length` for each.
#[inline(never)]
fn sample<L: Word>(
    codes: &[L],
    widest: Predictor,
    candidates: &[Predictor],
    length: usize,
) -> Scratch<L> {
    let reach = widest.reach();
    let places = codes.len() - reach - RUN + 1;
    let mut rows = Scratch::new(candidates.len() * length);
    let mut axes_done = 0;
    if simd::enabled() && L::BITS == 32 && widest.orders[..2] == [2, 2] && widest.strides[0] == 1 {
        for (candidate, rows) in
            candidates.iter().skip(8).step_by(9).zip(rows.chunks_mut(9 * length))
        {
            sample_plane(&codes[reach - candidate.reach()..], widest.strides[1], places, rows);
        }
        axes_done = 2;
    } else {
        for (candidate, row) in candidates.iter().zip(rows.chunks_mut(length)) {
            let shifted = &codes[reach - candidate.reach()..];
            for (run, at) in row.as_chunks_mut::<RUN>().0.iter_mut().zip(scattered(places)) {
                run.copy_from_slice(&shifted[at..][..RUN]);
            }
        }
    }
    // Each row holds the codes at one offset. Differences of neighbouring rows raise the order.
    for (axis, highest) in widest.orders.into_iter().enumerate().skip(axes_done) {
        for order in 1..=highest {
            for index in
                (0..candidates.len()).rev().filter(|&at| candidates[at].orders[axis] >= order)
            {
                let (nearer, own) = rows.split_at_mut(index * length);
                let nearer = &nearer[(index - widest.candidates_apart(axis)) * length..];
                for (own, nearer) in own[..length]
                    .as_chunks_mut::<RUN>()
                    .0
                    .iter_mut()
                    .zip(nearer.as_chunks::<RUN>().0)
                {
                    let mut differences = *nearer;
                    for lane in 0..RUN {
                        differences[lane] = differences[lane].minus(own[lane]);
                    }
                    *own = differences;
                }
            }
        }
    }
    rows
}

/// The nine rows of [`sample`] for the orders up to 2 on the first two axes, in one pass.
#[inline(always)]
fn sample_plane<L: Word>(codes: &[L], stride: usize, places: usize, rows: &mut [L]) {
    #[inline(always)]
    fn orders(own: v128, near: v128, far: v128) -> [v128; 3] {
        let first = i32x4_sub(own, near);
        [own, first, i32x4_sub(first, i32x4_sub(near, far))]
    }
    #[inline(always)]
    fn along<L: Word>(line: &[L]) -> [v128; 3] {
        orders(load::<1>(&line[2..])[0], load::<1>(&line[1..])[0], load::<1>(line)[0])
    }
    let rows = rows.as_chunks_mut::<RUN>().0;
    let runs = rows.len() / 9;
    for (run, at) in scattered(places).take(runs).enumerate() {
        let line = |index: usize| &codes[at + index * stride..][..RUN + 2];
        let (own, near, far) = (line(2), line(1), line(0));
        each!([0, 4, 8, 12], |lane| {
            let (own, near, far) = (along(&own[lane..]), along(&near[lane..]), along(&far[lane..]));
            for first in 0..3 {
                for (second, four) in
                    orders(own[first], near[first], far[first]).into_iter().enumerate()
                {
                    store(&mut rows[(first + 3 * second) * runs + run][lane..], [four]);
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn the_kernel_samples_as_defined() {
        for (orders, spare) in
            cases([([2, 2, 0], 0), ([2, 2, 0], 300), ([2, 2, 1], 0), ([2, 2, 1], 300)])
        {
            let widest = Predictor { orders, strides: [1, 7, 70] };
            let codes = Random(1).words::<u32>(widest.reach() + RUN + spare);
            agreed(|| sample(&codes, widest, &widest.candidates(), 5 * RUN).to_vec());
        }
    }
}
