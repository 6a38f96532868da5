//! Choosing a tile's predictor from a sample. Any choice decodes to the same values.

use alloc::{vec, vec::Vec};

use super::{AXES, Geometry, Predictor};
use crate::linquant::config::Packing;
use crate::linquant::mask::Mask;
use crate::linquant::word::Word;

/// Consecutive codes in a sample: as many as share a width in `fast`.
const RUN: usize = 16;

impl Predictor {
    /// The predictor that looks cheapest for this packing, and the base to use with it.
    pub fn choose<L: Word>(
        codes: &[L],
        geometry: &Geometry,
        packing: Packing,
        mask: Option<&Mask>,
    ) -> (Self, L) {
        let strides = geometry.strides;
        let widest = Self { orders: highest_orders(geometry, mask.is_some()), strides };
        if codes.len() < widest.reach() + RUN {
            return (widest, codes[0]);
        }
        let typical = median(codes);
        let candidates = widest.candidates();
        let (mut residuals, length) = sample(codes, widest, &candidates);
        residuals[..length].iter_mut().for_each(|code| *code = code.minus(typical));
        let costs =
            candidates.iter().zip(residuals.chunks(length)).map(|(candidate, residuals)| {
                let cost = if packing == Packing::Small {
                    log_sum(residuals)
                } else {
                    width_sum(residuals)
                };
                // A flat sample says nothing; the rest of such a tile most likely suits two steps.
                (cost, candidate.orders.map(|order| order.min(1)) != [1, 1, 0])
            });
        let best = costs.enumerate().min_by_key(|&(_, cost)| cost).map_or(0, |(index, _)| index);
        (candidates[best], if best == 0 { typical } else { codes[0] })
    }

    /// How far back it looks.
    fn reach(self) -> usize {
        self.steps().sum()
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
        // A short last axis holds channels, and the next two are the picture.
        2..=4 => [1, 2, 2],
        _ => [2, 2, 1],
    };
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

/// The residuals of each candidate at the same scattered places, and how many each has.
fn sample<L: Word>(codes: &[L], widest: Predictor, candidates: &[Predictor]) -> (Vec<L>, usize) {
    let runs = (codes.len() / 512).clamp(12, 96).min(codes.len() / RUN);
    let (reach, length) = (widest.reach(), runs * RUN);
    let places = (codes.len() - reach - RUN + 1) as u64;
    let mut rows = vec![L::ZERO; candidates.len() * length];
    for (candidate, row) in candidates.iter().zip(rows.chunks_mut(length)) {
        let shifted = &codes[reach - candidate.reach()..];
        for (index, run) in (1u32..).zip(row.as_chunks_mut::<RUN>().0) {
            // Steps of the golden ratio spread evenly, and never fall in step with the rows.
            let at = (u64::from(index.wrapping_mul(0x9e37_79b9)) * places) >> 32;
            run.copy_from_slice(&shifted[at as usize..][..RUN]);
        }
    }
    // Each row holds the codes at one offset. Differences of neighbouring rows raise the order.
    let mut apart = 1;
    for (axis, highest) in widest.orders.into_iter().enumerate() {
        for order in 1..=highest {
            for index in
                (0..candidates.len()).rev().filter(|&at| candidates[at].orders[axis] >= order)
            {
                let (nearer, own) = rows.split_at_mut(index * length);
                let nearer = &nearer[(index - apart) * length..];
                own[..length]
                    .iter_mut()
                    .zip(nearer)
                    .for_each(|(own, nearer)| *own = nearer.minus(*own));
            }
        }
        apart *= usize::from(highest) + 1;
    }
    (rows, length)
}

fn width_sum<L: Word>(residuals: &[L]) -> u32 {
    let width =
        |run: &[L; RUN]| run.iter().fold(L::ZERO, |all, value| all | value.zigzag()).bit_length();
    residuals.as_chunks().0.iter().map(width).sum()
}

/// Rises with the sum of `log2(1 + |residual|)`: a float's bits are close to its logarithm.
fn log_sum<L: Word>(residuals: &[L]) -> u32 {
    let value = |residual: &L| match L::BITS {
        32 => residual.sign_extend() as i32 as f32,
        _ => residual.sign_extend() as i64 as f32,
    };
    residuals.iter().map(|residual| (value(residual).abs() + 1.0).to_bits() >> 16).sum()
}
