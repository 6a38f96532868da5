//! A tile's floats as `f32` distances from the least, in units of the bound: what a transform takes.

use alloc::{vec, vec::Vec};

use super::kernels::{BLOCK, Ruler};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;
use crate::simd;

/// The widest range, in bounds. Beyond it, rounding to `f32` would take much of the bound.
const MAX_SPAN: f64 = (1 << 20) as f64;

/// The least share of the bound that rounding must leave, for a transform to be worth trying.
const MIN_SLACK: f32 = 0.75;

pub struct Units {
    scalar: Scalar,
    ruler: Ruler,
    /// Just far enough to decode as the greatest number, however that is rounded.
    pub top: f32,
}

impl Units {
    /// `None` if the range is too wide. The extent is finite and in order, and the bound is valid.
    pub fn new(scalar: Scalar, bound: f64, extent: Extent) -> Option<Self> {
        let value = |bits| scalar.to_f64(scalar.without_negative_zero(bits));
        let (min, max) = (value(extent.min), value(extent.max));
        let span = (bound > 0.0).then(|| (max - min) / bound).filter(|&span| span <= MAX_SPAN)?;
        let top = (span * (1.0 + 1.0 / MAX_SPAN)) as f32;
        Some(Self { scalar, ruler: Ruler { min, max, bound, exact: [0.0; 2] }, top })
    }

    /// Asks that numbers at the lower end, or at the upper, come back exactly. Zeros always must.
    pub fn pin(&mut self, [low, high]: [bool; 2]) {
        let Ruler { min, max, .. } = self.ruler;
        self.ruler.exact = [if low { min } else { 0.0 }, if high { max } else { 0.0 }];
    }

    pub fn suits_a_transform(&self) -> bool {
        let is_ordinary = (1e-300..1e300).contains(&self.ruler.bound);
        is_ordinary && self.top > 0.0 && self.slack() >= MIN_SLACK
    }

    /// How much of the bound is left when rounding has taken its share.
    pub fn slack(&self) -> f32 {
        let (scalar, Ruler { min, max, bound, .. }) = (self.scalar, self.ruler);
        let largest = scalar.round(min.abs().max(max.abs()));
        let spacing = scalar.to_f64(largest) - scalar.to_f64(largest.saturating_sub(1));
        1.0 - (0.51 * spacing / bound) as f32 - (self.top + 4.0) / (1 << 23) as f32
    }

    /// Distances at or below the first, or at or above the second, must decode as that end.
    pub fn pinned(&self) -> [f32; 2] {
        let Ruler { min, max, exact: [low, high], .. } = self.ruler;
        [
            if low == min { 0.0 } else { -1.0 },
            if high == max { self.distance(max) } else { f32::MAX },
        ]
    }

    fn distance(&self, value: f64) -> f32 {
        ((value - self.ruler.min) * (1.0 / self.ruler.bound)) as f32
    }

    /// `data` holds only numbers within the extent.
    pub fn measure(&self, data: &[u8]) -> Vec<f32> {
        let scalar = self.scalar;
        let mut distances = vec![0.0; data.len() / scalar.bytes];
        let done =
            if simd::enabled() { self.ruler.measure(scalar, data, &mut distances) } else { 0 };
        for (at, distance) in distances.iter_mut().enumerate().skip(done) {
            *distance = self.distance(scalar.to_f64(scalar.read(&data[at * scalar.bytes..])));
        }
        distances
    }

    /// The numbers at these distances, which are finite.
    pub fn numbers(&self, distances: &[f32]) -> Vec<u8> {
        let (scalar, Ruler { min, max, bound, .. }) = (self.scalar, self.ruler);
        let mut data = Vec::with_capacity(distances.len() * scalar.bytes);
        if simd::enabled() {
            self.ruler.push_numbers(scalar, distances, &mut data);
        }
        for &distance in &distances[data.len() / scalar.bytes..] {
            let value = min + f64::from(distance) * bound;
            let raised = if value < min { min } else { value };
            scalar.push(scalar.round(if max < raised { max } else { raised }), &mut data);
        }
        data
    }

    /// The numbers that are not surely within the bound, or that had to be exact and are not.
    pub fn faults(&self, data: &[u8], decoded: &[u8]) -> Mask {
        let (scalar, Ruler { bound, exact: [low, high], .. }) = (self.scalar, self.ruler);
        let (mut faults, mut at) = (Mask::empty(data.len() / scalar.bytes), 0);
        while at < faults.length {
            if simd::enabled() {
                let start = at * scalar.bytes;
                at += self.ruler.count_sound(scalar, &data[start..], &decoded[start..]);
            }
            for at in at..faults.length.min(at + BLOCK) {
                let read = |data: &[u8]| scalar.to_f64(scalar.read(&data[at * scalar.bytes..]));
                let (value, error) = (read(data), (read(data) - read(decoded)).abs());
                // Rounding keeps order, so an error above the bound cannot come out below it.
                let is_fault = error >= bound || error > 0.0 && [0.0, low, high].contains(&value);
                faults.words[at / 64] |= u64::from(is_fault) << (at % 64);
            }
            at += BLOCK;
        }
        faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::Dtype;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn kernels_agree_from_subnormal_numbers_to_the_largest() {
        let mut random = Random(1);
        for scalar in cases(Dtype::ALL).copied().map(Scalar::of).filter(|it| it.is_float()) {
            let largest = Extent::finite(scalar).max;
            for max in [40, 1 << scalar.fraction_bits(), scalar.round(1.0), largest - 9, largest] {
                let min = if max == largest { 0 } else { (max / 2) | scalar.sign_bit() };
                let bound = scalar.to_f64(max) / 30.0;
                let mut units = Units::new(scalar, bound.max(1e-300), Extent { min, max }).unwrap();
                units.pin([true; 2]);
                let near = |_| (random.share() * 70.0 - 5.0) as f32;
                let mut distances: Vec<f32> = (0..301).map(near).collect();
                distances[..3].copy_from_slice(&[3e38, -3e38, units.top]);
                let data = agreed(|| units.numbers(&distances));
                assert_eq!(scalar.read(&data), max);
                agreed(|| units.measure(&data));
                distances[200..].iter_mut().for_each(|it| *it += 1.0);
                let moved = units.numbers(&distances);
                let faults = agreed(|| units.faults(&data, &moved).words);
                assert!(faults[..3] == [0; 3] && faults[3..] != [0; 2]);
            }
        }
    }
}
