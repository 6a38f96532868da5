//! What the cells so far say of the next ones: a prediction, and a context for the miss.

use super::frame::MAX_TAPS;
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
    pub near_distances: &'a [usize],
    /// From the first cell's line on, with a `pitch` from one tap to the next.
    pub weights: &'a [f32],
    pub pitch: usize,
}

impl Past<'_> {
    /// The share and the place of each near tap of a lane.
    fn near(&self, lane: usize) -> impl Iterator<Item = (f32, usize)> {
        let share = move |near: usize| self.weights[(MAX_TAPS + near) * self.pitch + lane];
        (0..)
            .zip(self.near_distances)
            .map(move |(near, distance)| (share(near), self.cell + lane - distance))
    }

    fn mix(&self, lane: usize, of: impl Fn(usize) -> f32) -> f32 {
        self.near(lane).map(|(share, at)| share * of(at)).sum()
    }

    /// What a masked cell counts as. Unchecked, predictions would run away across a masked area.
    #[inline(always)]
    pub fn stand_in(&self, lane: usize, centre: u32) -> u32 {
        // Floats that are not negative are in the order of their bits.
        let (mut least, mut greatest) = (u32::MAX, 0);
        for (_, at) in self.near(lane).filter(|&(share, _)| share > 0.0) {
            let bits = self.levels[at].to_bits();
            (least, greatest) = (least.min(bits), greatest.max(bits));
        }
        f32::from_bits((centre as f32).to_bits().max(least).min(greatest)) as u32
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
        assert!(past.near_distances.len() <= PER_LINE - MAX_TAPS);
        assert!(past.cell + padded <= past.levels.len().min(past.misses.len()));
        assert!((PER_LINE - 1) * past.pitch + padded <= past.weights.len());
        if simd::enabled() {
            // SAFETY: the caller vouches for the first cell that is read, and the last is checked.
            unsafe {
                kernels::sum_taps(self, past, padded);
                kernels::sum_near_taps(self, past, bounds, padded);
            }
            return kernels::choose_contexts(self, bounds, lanes);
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
    /// `N` vectors can be read at `address`.
    #[inline(always)]
    unsafe fn vectors<const N: usize>(address: *const f32) -> [v128; N] {
        // SAFETY: the caller vouches for them.
        load(unsafe { core::slice::from_raw_parts(address, 4 * N) })
    }

    /// # Safety
    ///
    /// Every tap and weight of the first `lanes`, which are whole groups, is within `past`.
    #[inline(never)]
    pub unsafe fn sum_taps(out: &mut Forecast, past: &Past, lanes: usize) {
        let (pairs, rest) = out.predictions[..lanes].as_chunks_mut::<{ 2 * GROUP }>();
        // SAFETY: the caller vouches for these lanes.
        unsafe {
            for (index, sums) in pairs.iter_mut().enumerate() {
                store(sums, sum_vectors::<4>(past, 2 * GROUP * index));
            }
            if !rest.is_empty() {
                store(rest, sum_vectors::<2>(past, lanes - GROUP));
            }
        }
    }

    /// # Safety
    ///
    /// As for [`sum_taps`], of `N` vectors from `lane` on.
    #[inline(always)]
    unsafe fn sum_vectors<const N: usize>(past: &Past, lane: usize) -> [v128; N] {
        let cells = past.levels.as_ptr().wrapping_add(past.cell + lane);
        let (mut sums, mut weights) =
            ([f32x4_splat(0.0); N], past.weights.as_ptr().wrapping_add(lane));
        for &distance in past.distances {
            // SAFETY: the caller vouches for these taps and weights.
            let (levels, own) =
                unsafe { (vectors::<N>(cells.sub(distance)), vectors::<N>(weights)) };
            (0..N).for_each(|at| sums[at] = f32x4_add(sums[at], f32x4_mul(own[at], levels[at])));
            weights = weights.wrapping_add(past.pitch);
        }
        sums
    }

    /// # Safety
    ///
    /// As for [`sum_taps`].
    #[inline(never)]
    pub unsafe fn sum_near_taps(out: &mut Forecast, past: &Past, bounds: Bounds, lanes: usize) {
        let (zero, usual) = (f32x4_splat(0.0), f32x4_splat(bounds.usual as f32));
        for lane in (0..lanes.min(LANES) / GROUP).map(|group| GROUP * group) {
            let [levels, misses] =
                [past.levels, past.misses].map(|it| it.as_ptr().wrapping_add(past.cell + lane));
            let mut shares = past.weights.as_ptr().wrapping_add(MAX_TAPS * past.pitch + lane);
            let (mut scales, mut usuals) = ([zero; 2], [zero; 2]);
            for &distance in past.near_distances {
                // SAFETY: the caller vouches for these taps and shares.
                let [own, levels, misses]: [[v128; 2]; 3] = unsafe {
                    [vectors(shares), vectors(levels.sub(distance)), vectors(misses.sub(distance))]
                };
                for at in 0..2 {
                    scales[at] = f32x4_add(scales[at], f32x4_mul(own[at], misses[at]));
                    usuals[at] =
                        f32x4_add(usuals[at], v128_and(own[at], i32x4_eq(levels[at], usual)));
                }
                shares = shares.wrapping_add(past.pitch);
            }
            store(&mut out.scales[lane..], scales);
            store(&mut out.contexts[lane..], usuals);
        }
    }

    /// Finishes what the sums began. Those of the near taps left the shares of the usual level as the contexts.
    #[inline(never)]
    pub fn choose_contexts(out: &mut Forecast, bounds: Bounds, lanes: usize) {
        let top = f32x4_splat(bounds.top as f32);
        for lane in (0..lanes.min(LANES).div_ceil(4)).map(|quad| 4 * quad) {
            let ([scales], [usual]) = (load(&out.scales[lane..]), load(&out.contexts[lane..]));
            let usual_shares =
                nearest_small(f32x4_mul(usual, f32x4_splat((USUAL_SHARES - 1) as f32)));
            // Floats that are not negative are in the order of their bits.
            let [sums] = load(&out.predictions[lane..]);
            let predictions = i32x4_min(i32x4_max(sums, i32x4_splat(0)), top);
            let centres = f32x4_nearest(predictions);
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
            store(&mut out.centres[lane..], [i32x4_trunc_sat_f32x4(centres)]);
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
