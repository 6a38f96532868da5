//! Finding a lattice from a sample. Each search gives up after a few codes where there is none.

use alloc::vec::Vec;

use super::lattice::{Lattice, Real, value};
use super::sample::{self, RUN, Sample, cost};
use crate::simd::nearest;
use crate::word::Word;

/// A lattice's own bits, at most.
const TERMS_BITS: u64 = 8 * 34;

/// A step is told from noise if it is this many times as large.
const MARGIN: f64 = 4.0;

/// A search passes over the sample this often at most, and sees further each time.
const PASSES: usize = 6;

/// The runs that a search looks at.
const RUNS: usize = 16;

pub struct Fit {
    pub lattice: Lattice,
    /// Whether nearly all of the sample is on its points.
    pub is_exact: bool,
    /// Whether the sample uses only some of them.
    pub leaves_gaps: bool,
}

impl Lattice {
    /// The one that spares the most, if that is half a bit a code or more.
    #[inline(never)]
    pub fn find<L: Word>(sample: &Sample, fraction_bits: u32) -> Option<Fit> {
        let is_float = fraction_bits > 0;
        let mut candidates =
            Vec::from_iter(if is_float { shift(sample) } else { factor::<L>(sample) });
        if matches!((fraction_bits, L::BITS), (0 | 23, 32) | (52, 64)) {
            let runs = sample.codes.as_chunks::<RUN>().0;
            let codes = runs.iter().step_by(runs.len().div_ceil(RUNS)).flatten();
            let values: Vec<f64> = codes.map(|&code| value(is_float, L::wrap(code))).collect();
            reals(&values, fraction_bits, &mut candidates);
        }
        let mut best = None;
        if candidates.is_empty() {
            return None;
        }
        let pairs = sample::pairs(&sample.codes);
        let terms = (TERMS_BITS * u64::from(pairs) / sample.count as u64) as u32;
        let mut least = cost(&sample.codes).saturating_sub(pairs / 2 + terms);
        for lattice in candidates {
            let mut codes: Vec<L> = sample.codes.iter().map(|&code| L::wrap(code)).collect();
            lattice.to_indices(&mut codes);
            let indices: Vec<u64> = codes.iter().map(|index| index.sign_extend()).collect();
            lattice.to_points(&mut codes);
            let misses =
                codes.iter().zip(&sample.codes).map(|(point, &code)| L::wrap(code).minus(*point));
            // Beside its own bits, a correction takes some to say that it is there.
            let bits = |miss: L| if miss == L::ZERO { 0 } else { miss.zigzag().bit_length() + 2 };
            let corrections = misses.map(bits).sum::<u32>();
            if cost(&indices) + corrections < least {
                least = cost(&indices) + corrections;
                best = Some((lattice, indices, corrections < pairs / 8));
            }
        }
        let (lattice, indices, is_exact) = best?;
        Some(Fit { lattice, is_exact, leaves_gaps: sample::spacing(&indices).has_gaps })
    }
}

fn shift(sample: &Sample) -> Option<Lattice> {
    let all = sample.codes.iter().fold(0, |all, code| all | code ^ code.sign_mask());
    (all != 0 && all % 2 == 0).then(|| Lattice::Shift(all.trailing_zeros()))
}

fn factor<L: Word>(sample: &Sample) -> Option<Lattice> {
    let origin = sample.range[0];
    let factor =
        common_factor(&mut sample.codes.iter().map(|code| L::wrap(code.minus(origin)).into()));
    (factor > 1).then_some(Lattice::Factor { origin, factor })
}

fn common_factor(numbers: &mut dyn Iterator<Item = u64>) -> u64 {
    let mut factor = 0;
    while factor != 1
        && let Some(mut number) = numbers.next()
    {
        while factor != 0 && number % factor != 0 {
            (number, factor) = (factor, number % factor);
        }
        factor = if factor == 0 { number } else { factor };
    }
    factor
}

#[inline(never)]
fn reals(values: &[f64], fraction_bits: u32, candidates: &mut Vec<Lattice>) {
    let is_float = fraction_bits > 0;
    // Of the runs, so that one wild value does not count.
    let mut sizes: Vec<u64> = values
        .chunks(RUN)
        .map(|run| run.iter().map(|it| it.abs().to_bits()).fold(0, u64::max))
        .collect();
    sizes.sort_unstable();
    let large = f64::from_bits(sizes[sizes.len().saturating_sub(2)]);
    // How far apart the numbers are there. Far from 1, products of the terms could overflow.
    let noise = if is_float {
        f64::from_bits(large.to_bits() >> 52 << 52) / (1u64 << fraction_bits) as f64
    } else {
        1.0
    };
    if !(1e-100..1e100).contains(&noise) {
        return;
    }
    let mut add = |scale: f64, offset: f64, divisor: f64| {
        let real = match fraction_bits {
            52 if divisor.to_bits() << 12 != 0 => Real { is_float, scale, offset, divisor },
            // Narrower numbers hide the error of a multiplication, which is quicker.
            _ => Real { is_float, scale: scale / divisor, offset: offset / divisor, divisor: 1.0 },
        };
        candidates.extend(real.is_valid().then_some(Lattice::Real(real)));
    };
    let mut is_found = false;
    if is_float {
        let powers = core::iter::successors(Some(1.0), |power| Some(10.0 * power)).take(23);
        let decimal = powers.take_while(|power| power * noise * 2.0 <= 1.0).last();
        for divisor in [2.0 / noise].into_iter().chain(decimal) {
            if let Some((scale, offset)) = multiples(values, divisor, fraction_bits) {
                add(scale, offset, divisor);
                is_found = true;
            }
        }
    }
    let Some((scale, offset)) = (!is_found).then(|| line(values, noise)).flatten() else { return };
    // A line that passes near zero was likely made by a multiplication or a division alone.
    let index = nearest(large / scale);
    if is_float && index > 0.0 && (large / scale - index).abs() < 0.01 {
        add(large / index, 0.0, 1.0);
        add(1.0, 0.0, nearest(index / large));
    }
    add(scale, offset, 1.0);
}

/// If nearly all values are integers over `divisor`, the step and the offset of those integers.
fn multiples(values: &[f64], divisor: f64, fraction_bits: u32) -> Option<(f64, f64)> {
    let (mut integers, mut misses) = (Vec::with_capacity(values.len()), 0);
    for &value in values {
        let integer = nearest(value * divisor);
        let point = if fraction_bits == 23 {
            f64::from((integer / divisor) as f32)
        } else {
            integer / divisor
        };
        if point == value && integer.abs() < (1u64 << 62) as f64 {
            integers.push(integer as i64);
        } else {
            misses += 1;
            if misses > 4 + integers.len() / 8 {
                return None;
            }
        }
    }
    let first = *integers.first()?;
    let step = common_factor(&mut integers.iter().map(|integer| integer.abs_diff(first))) as i64;
    // Counted from zero if the indices allow it, a zero is exactly on the lattice.
    let offset = if first.checked_div(step)?.abs() < 1 << 30 { first % step } else { first };
    (step > 2).then_some((step as f64, offset as f64))
}

/// The step and the offset of evenly spaced points that most values are within `noise` of.
fn line(values: &[f64], noise: f64) -> Option<(f64, f64)> {
    let origin = values[values.len() / 2];
    let near = values.windows(2).map(|pair| (pair[1] - pair[0]).abs());
    let least = near.clone().filter(|&it| it > 2.0 * noise).fold(f64::INFINITY, f64::min);
    let mut step = Estimate { value: least, doubt: 2.0 * noise };
    if !(MARGIN * step.doubt..1e200).contains(&least) {
        return None;
    }
    for _ in 0..PASSES {
        let before = step;
        for distance in near.clone().chain(values.iter().map(|value| (value - origin).abs())) {
            step = step.common_measure(Estimate { value: distance, doubt: 2.0 * noise })?;
        }
        if step == before {
            break;
        }
    }
    // Least squares then puts the line through the middle of the noise.
    let [mut count, mut k, mut kk, mut e, mut ke] = [0.0; 5];
    for value in values {
        let index = nearest((value - origin) / step.value);
        let error = (value - origin) - index * step.value;
        if index.abs() < 2e9
            && error.abs() <= 2.0 * noise + index.abs() * step.doubt
            && MARGIN * error.abs() < step.value
        {
            (count, k, kk) = (count + 1.0, k + index, kk + index * index);
            (e, ke) = (e + error, ke + index * error);
        }
    }
    let spread = count * kk - k * k;
    if 4.0 * count < 3.0 * values.len() as f64 || spread <= 0.0 {
        return None;
    }
    let slope = (count * ke - k * e) / spread;
    Some((step.value + slope, origin + (e - slope * k) / count))
}

#[derive(Clone, Copy, PartialEq)]
struct Estimate {
    value: f64,
    doubt: f64,
}

impl Estimate {
    /// Euclid's algorithm, which ends when a remainder could be zero, and fails when the divisor
    /// could be noise. A `distance` that is too long to judge changes nothing.
    fn common_measure(mut self, mut distance: Self) -> Option<Self> {
        if distance.value > 1e200
            || MARGIN * (distance.value / self.value * self.doubt) > self.value
        {
            return Some(self);
        }
        loop {
            let times = nearest(distance.value / self.value);
            let rest = (distance.value - times * self.value).abs();
            let doubt = distance.doubt + times * self.doubt;
            if rest <= doubt {
                let is_closer = distance.doubt < times * self.doubt;
                return Some(if is_closer {
                    Self { value: distance.value / times, doubt: distance.doubt / times }
                } else {
                    self
                });
            }
            if rest < MARGIN * doubt {
                return None;
            }
            (distance, self) = (self, Self { value: rest, doubt });
        }
    }
}
