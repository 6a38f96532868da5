//! What the cells so far say of the next ones: a prediction, and a context for the miss.

use super::frame::{MAX_TAPS, NEAR_TAPS};
use super::prior::{self, FRACTIONS, LEAST_SCALE, USUAL_SHARES};
use super::weights::PER_LINE;
use crate::simd;

/// The most cells that are worked on at once.
pub const LANES: usize = 64;

/// Kernels work on whole groups of this many cells, and what they make of the spare ones is finite.
pub const GROUP: usize = 8;

#[derive(Clone, Copy)]
pub struct Bounds {
    /// No level is greater.
    pub top: u32,
    /// A level that may be far commoner than its neighbours.
    pub usual: u32,
}

pub struct Forecast {
    pub predictions: [f32; LANES],
    /// How large a miss is expected.
    pub scales: [f32; LANES],
    /// The integers nearest to the predictions.
    pub centres: [u32; LANES],
    /// All ones where the prediction is at or above its centre.
    pub rises: [u32; LANES],
    /// Spare lanes are skipped.
    pub contexts: [u32; LANES + GROUP],
}

/// What a forecast is made from. Cells on a diagonal are next to each other in each slice.
pub struct Past<'a> {
    pub levels: &'a [f32],
    /// Each cell's miss, blended with the one that was expected.
    pub misses: &'a [f32],
    /// Where the first cell is in those two.
    pub cell: usize,
    /// How far back each tap is.
    pub distances: &'a [usize],
    pub near_distances: [usize; NEAR_TAPS.len()],
    /// From the first cell's line on, with a `pitch` from one tap to the next.
    pub weights: &'a [f32],
    pub pitch: usize,
}

impl Past<'_> {
    /// The near taps of a lane, mixed by their shares.
    #[inline(always)]
    pub fn mix(&self, lane: usize, of: impl Fn(usize) -> f32) -> f32 {
        let term = |(near, distance): (usize, &usize)| {
            self.weights[(MAX_TAPS + near) * self.pitch + lane] * of(self.cell + lane - distance)
        };
        self.near_distances.iter().enumerate().map(term).sum()
    }
}

impl Forecast {
    pub fn new() -> Self {
        let (floats, words) = ([0.0; LANES], [0; LANES]);
        Self { predictions: floats, scales: floats, centres: words, rises: words, contexts: [0; _] }
    }

    /// # Safety
    ///
    /// No distance is greater than the place of the first cell.
    #[inline(always)]
    pub unsafe fn make(&mut self, past: &Past, bounds: Bounds, lanes: usize) {
        let padded = lanes.next_multiple_of(GROUP);
        assert!(padded <= LANES && past.distances.len() <= MAX_TAPS);
        assert!(past.cell + padded <= past.levels.len().min(past.misses.len()));
        assert!((PER_LINE - 1) * past.pitch + padded <= past.weights.len());
        if simd::enabled() {
            // SAFETY: the caller vouches for the first cell that is read, and the last is checked.
            return unsafe {
                kernels::predict(&mut self.predictions, past, padded);
                kernels::choose_contexts(self, past, bounds, lanes);
            };
        }
        for lane in 0..lanes {
            let term = |(tap, distance): (usize, &usize)| {
                past.weights[tap * past.pitch + lane] * past.levels[past.cell + lane - distance]
            };
            let sum: f32 = past.distances.iter().enumerate().map(term).sum();
            let prediction = sum.clamp(0.0, bounds.top as f32);
            let (centre, scale) =
                (libm::roundevenf(prediction), past.mix(lane, |at| past.misses[at]));
            let fraction = ((prediction - centre).abs() * (2 * FRACTIONS) as f32) as u32;
            let usual = past.mix(lane, |at| f32::from(past.levels[at] == bounds.usual as f32));
            let usual_share = libm::roundevenf(usual * (USUAL_SHARES - 1) as f32) as u32;
            (self.predictions[lane], self.scales[lane]) = (prediction, scale);
            self.centres[lane] = centre as u32;
            self.rises[lane] = u32::from(prediction >= centre).wrapping_neg();
            self.contexts[lane] =
                prior::context(prior::class(scale), fraction.min(FRACTIONS - 1), usual_share);
        }
    }

    #[inline(always)]
    pub fn contexts_in_fours(&self, lanes: usize) -> &[u32] {
        &self.contexts[..lanes.next_multiple_of(4)]
    }

    /// Stores the cells' true levels, and their misses. The slices have room for whole groups.
    #[inline(always)]
    pub fn record(&self, own: &[u32; LANES], levels: &mut [f32], misses: &mut [f32]) {
        if simd::enabled() {
            return kernels::record(self, own, levels, misses);
        }
        for (lane, (level, miss)) in levels.iter_mut().zip(misses).enumerate() {
            *level = own[lane] as i32 as f32;
            *miss =
                ((*level - self.predictions[lane]).abs() + LEAST_SCALE + self.scales[lane]) * 0.5;
        }
    }
}

mod kernels {
    use super::super::prior::{FINE_CLASSES, FIRST};
    use super::*;
    use crate::simd::*;

    /// # Safety
    ///
    /// Four floats can be read at `address`.
    #[inline(always)]
    unsafe fn four(address: *const f32) -> v128 {
        // SAFETY: the caller vouches for them.
        unsafe { v128_load(address.cast()) }
    }

    /// # Safety
    ///
    /// Every tap and weight of the first `lanes`, which are whole groups, is within `past`.
    #[inline(never)]
    pub unsafe fn predict(sums: &mut [f32; LANES], past: &Past, lanes: usize) {
        let (mut cells, mut lines) =
            (past.levels.as_ptr().wrapping_add(past.cell), past.weights.as_ptr());
        for sums in &mut sums.as_chunks_mut::<GROUP>().0[..lanes / GROUP] {
            let (mut low, mut high, mut weights) = (f32x4_splat(0.0), f32x4_splat(0.0), lines);
            // With more than two taps at a time, the sums are pushed out of their registers.
            for [first, second] in past.distances.as_chunks::<2>().0 {
                // SAFETY: the caller vouches for these taps and weights.
                let mut add = |distance: usize| unsafe {
                    let levels = cells.sub(distance);
                    low = f32x4_add(low, f32x4_mul(four(weights), four(levels)));
                    high = f32x4_add(high, f32x4_mul(four(weights.add(4)), four(levels.add(4))));
                    weights = weights.wrapping_add(past.pitch);
                };
                add(*first);
                add(*second);
            }
            store(sums, [low, high]);
            (cells, lines) = (cells.wrapping_add(GROUP), lines.wrapping_add(GROUP));
        }
    }

    /// # Safety
    ///
    /// As for [`predict`].
    #[inline(never)]
    pub unsafe fn choose_contexts(out: &mut Forecast, past: &Past, bounds: Bounds, lanes: usize) {
        let (top, usual) = (f32x4_splat(bounds.top as f32), f32x4_splat(bounds.usual as f32));
        let (levels, misses) = (past.levels.as_ptr(), past.misses.as_ptr());
        let shares = past.weights.as_ptr().wrapping_add(MAX_TAPS * past.pitch);
        for lane in (0..lanes.min(LANES).div_ceil(4)).map(|quad| 4 * quad) {
            // SAFETY: the caller vouches for these taps and weights.
            let [a, b, c, d] = each!(QUADS, |near| unsafe {
                let at = past.cell + lane - past.near_distances[near];
                let share = four(shares.add(near * past.pitch + lane));
                let is_usual = i32x4_eq(four(levels.add(at)), usual);
                (f32x4_mul(share, four(misses.add(at))), v128_and(share, is_usual))
            });
            let scales = f32x4_add(f32x4_add(f32x4_add(a.0, b.0), c.0), d.0);
            let usual = f32x4_add(f32x4_add(a.1, b.1), f32x4_add(c.1, d.1));
            let usual_shares =
                nearest_small(f32x4_mul(usual, f32x4_splat((USUAL_SHARES - 1) as f32)));

            // Floats that are not negative are in the order of their bits.
            let [sums] = load(&out.predictions[lane..]);
            let predictions = i32x4_min(i32x4_max(sums, i32x4_splat(0)), top);
            let centres = f32x4_nearest(predictions);
            let integers = match bounds.top < 1 << 22 {
                true => nearest_small(predictions),
                false => i32x4_trunc_sat_f32x4(core::hint::black_box(centres)),
            };
            let offsets = f32x4_sub(predictions, centres);
            let sixteenths = f32x4_mul(f32x4_abs(offsets), f32x4_splat((2 * FRACTIONS) as f32));
            let fractions =
                i32x4_min(nearest_small(f32x4_floor(sixteenths)), u32x4_splat(FRACTIONS - 1));
            let classes =
                i32x4_sub(u32x4_shr(scales, 22), u32x4_splat(LEAST_SCALE.to_bits() >> 22));
            let kinds = i32x4_min(
                i32x4_add(i32x4_shl(classes, FRACTIONS.ilog2()), fractions),
                i32x4_add(
                    i32x4_max(classes, u32x4_splat(FINE_CLASSES)),
                    u32x4_splat((FRACTIONS - 1) * FINE_CLASSES),
                ),
            );
            let contexts = i32x4_add(i32x4_shl(kinds, USUAL_SHARES.ilog2()), usual_shares);
            store(&mut out.predictions[lane..], [predictions]);
            store(&mut out.scales[lane..], [scales]);
            store(&mut out.centres[lane..], [integers]);
            store(&mut out.rises[lane..], [i32x4_gt(offsets, i32x4_splat(-1))]);
            store(&mut out.contexts[lane..], [i32x4_add(contexts, u32x4_splat(FIRST))]);
        }
    }

    #[inline(always)]
    pub fn record(forecast: &Forecast, own: &[u32; LANES], levels: &mut [f32], misses: &mut [f32]) {
        let quads = levels.as_chunks_mut::<4>().0.iter_mut().zip(misses.as_chunks_mut::<4>().0);
        for (lane, (levels, misses)) in (0..LANES / 4).map(|quad| 4 * quad).zip(quads) {
            let ([own], [predictions], [scales]) = (
                load(&own[lane..]),
                load(&forecast.predictions[lane..]),
                load(&forecast.scales[lane..]),
            );
            let own = f32x4_convert_i32x4(own);
            let miss = f32x4_add(f32x4_abs(f32x4_sub(own, predictions)), f32x4_splat(LEAST_SCALE));
            store(levels, [own]);
            store(misses, [f32x4_mul(f32x4_add(miss, scales), f32x4_splat(0.5))]);
        }
    }
}
