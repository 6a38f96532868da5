//! The grids of an absolute bound. They are anchored at zero and depend on no data, and every point
//! of them is a value of the dtype, so no rounding can break the bound.

use alloc::{boxed::Box, vec::Vec};

use super::kernels::{Binades, Decoding, Encoding, Inner, Line, MAX_BINADES, Rescale};
use super::mapping::{Mapping, nearest, with_sign};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;
use crate::word::Word;

/// The grid of an absolute bound; `None` if it would hold every number.
pub fn linear_grid(scalar: Scalar, bound: f64) -> Option<Box<dyn Mapping>> {
    Some(match scalar.is_float() {
        true => Box::new(FloatGrid::new(scalar, bound)?),
        false => Box::new(IntegerGrid::new(scalar, bound)?),
    })
}

/// Multiples of a step with few significant bits, as far out as floats hold them all exactly.
/// Beyond that inner part, each binade keeps every so-manyth of its floats.
struct FloatGrid {
    scalar: Scalar,
    step: f64,
    /// The step in units of the spacing of the first binade.
    multiple: u64,
    /// The bits of the float at which the inner part ends and the first binade starts.
    inner_end: u64,
    /// The code of the start of each binade, up to the first that keeps all of its floats.
    first_codes: Vec<u64>,
}

impl FloatGrid {
    /// `None` if the grid would hold every float.
    fn new(scalar: Scalar, bound: f64) -> Option<Self> {
        let fraction = scalar.fraction_bits() as i32;
        let bias = (scalar.exponent_mask() >> (fraction + 1)) as i32;
        let step_bits = ((fraction + 1) / 2).min(8);
        let exponent = libm::ilogb(bound).max(-2000) + 2 - step_bits;
        let exponent = exponent.clamp(1 - bias - fraction, bias - fraction);
        let multiple = (libm::scalbn(bound, 1 - exponent) as u64).min((2 << fraction) - 1);
        if multiple < 2 {
            return None;
        }
        let mut grid = Self {
            scalar,
            step: libm::scalbn(multiple as f64, exponent),
            multiple,
            inner_end: ((exponent + fraction + bias) as u64) << fraction,
            first_codes: Vec::new(),
        };
        let mut code = (1u64 << fraction).div_ceil(multiple);
        for binade in 0..multiple.bit_length() as usize {
            grid.first_codes.push(code);
            code += (1u64 << fraction).div_ceil(grid.stride(binade));
        }
        Some(grid)
    }

    /// How many floats apart the points of a binade are. It is odd, so there are no ties.
    #[inline(always)]
    fn stride(&self, binade: usize) -> u64 {
        self.multiple >> binade | 1
    }

    /// The binade of a magnitude past the inner part. The last one here has no end.
    #[inline(always)]
    fn binade_of(&self, magnitude: u64) -> usize {
        let binade = (magnitude - self.inner_end) >> self.scalar.fraction_bits();
        (binade as usize).min(self.first_codes.len() - 1)
    }

    #[inline(always)]
    fn binade_start(&self, binade: usize) -> u64 {
        self.inner_end + ((binade as u64) << self.scalar.fraction_bits())
    }

    #[inline(always)]
    fn encode_magnitude(&self, magnitude: u64) -> u64 {
        if magnitude < self.inner_end {
            return nearest(self.scalar.to_f64(magnitude) / self.step);
        }
        let binade = self.binade_of(magnitude);
        let (offset, stride) = (magnitude - self.binade_start(binade), self.stride(binade));
        self.first_codes[binade] + (offset + stride / 2) / stride
    }

    #[inline(always)]
    fn decode_magnitude(&self, code: u64) -> u64 {
        if code < self.first_codes[0] {
            return self.scalar.round(code as i64 as f64 * self.step);
        }
        let binade = self.first_codes.iter().filter(|&&first| first <= code).count() - 1;
        let offset = (code - self.first_codes[binade]) * self.stride(binade);
        self.binade_start(binade).saturating_add(offset).min(self.scalar.exponent_mask() - 1)
    }

    fn inner(&self, holds_all: bool) -> Inner {
        Inner {
            end: self.scalar.to_f64(self.inner_end),
            step: self.step,
            codes: self.first_codes[0],
            holds_all,
        }
    }

    /// The points of this code's binade, if that has an end and is finite.
    fn line(&self, code: i64) -> Option<Line> {
        let next = self.first_codes.iter().position(|&first| first > code.unsigned_abs())?;
        let binade = next
            .checked_sub(1)
            .filter(|_| self.binade_start(next) < self.scalar.exponent_mask())?;
        let [first, end] = [binade, next].map(|at| self.first_codes[at] as i64);
        let point =
            |steps| self.scalar.to_f64(self.binade_start(binade) + steps * self.stride(binade));
        let (origin, step) = (point(0), point(1) - point(0));
        Some(match code < 0 {
            true => Line { origin: -origin, step, zero: -first, codes: 1 - end..1 - first },
            false => Line { origin, step, zero: first, codes: first..end },
        })
    }

    /// `None` for a bound so large that few floats are beyond the inner part.
    fn binades(&self) -> Option<Binades> {
        let count = self.first_codes.len();
        let suits = match self.scalar.bytes {
            2 => count <= MAX_BINADES,
            4 => count <= 8,
            _ => count <= 8 && self.binade_start(count - 1) < self.scalar.exponent_mask(),
        };
        suits.then(|| Binades {
            step: self.step,
            inner_end: self.inner_end,
            count,
            first_codes: core::array::from_fn(|binade| self.first_codes[binade.min(count - 1)]),
            strides: core::array::from_fn(|binade| self.stride(binade) as u8),
        })
    }
}

impl Mapping for FloatGrid {
    fn has_signed_codes(&self) -> bool {
        true
    }

    #[inline]
    fn encode(&self, bits: u64) -> u64 {
        let magnitude = bits & self.scalar.magnitude_mask();
        with_sign(self.encode_magnitude(magnitude), magnitude != bits)
    }

    #[inline]
    fn decode(&self, code: u64) -> u64 {
        let magnitude = self.decode_magnitude((code as i64).unsigned_abs());
        magnitude | code.sign_mask() & self.scalar.sign_bit()
    }

    fn encoding_kernel(&self, bits: u64, extent: Extent) -> Option<Encoding> {
        let is_outer = |bits: u64| bits & self.scalar.magnitude_mask() >= self.inner_end;
        let holds_all = !is_outer(extent.min) && !is_outer(extent.max);
        let whole = if self.scalar.bytes == 2 || !holds_all { self.binades() } else { None };
        whole
            .map(Encoding::Binades)
            .or_else(|| (!is_outer(bits)).then(|| Encoding::Inner(self.inner(holds_all))))
    }

    fn decoding_kernel(&self, code: u64, is_first: bool) -> Option<Decoding> {
        if is_first
            && self.scalar.bytes == 8
            && let Some(line) = self.line(code as i64)
        {
            return Some(Decoding::Affine(line));
        }
        let is_inner = (code as i64).unsigned_abs() < self.first_codes[0];
        let whole =
            if is_first && is_inner && self.scalar.bytes > 2 { None } else { self.binades() };
        whole
            .map(Decoding::Binades)
            .or_else(|| is_inner.then(|| Decoding::Inner(self.inner(false))))
    }

    fn step_below(&self, magnitude: u64) -> Option<f64> {
        (magnitude <= self.inner_end).then_some(self.step)
    }
}

/// Multiples of an odd step, held within the dtype's range.
struct IntegerGrid {
    scalar: Scalar,
    step: u64,
}

impl IntegerGrid {
    /// `None` if the grid would hold every integer.
    fn new(scalar: Scalar, bound: f64) -> Option<Self> {
        (bound >= 1.0).then(|| Self { scalar, step: (bound as u64).saturating_mul(2) | 1 })
    }

    /// The greatest magnitude of this sign.
    #[inline(always)]
    fn limit(&self, negative: bool) -> u64 {
        if negative { self.scalar.sign_bit() } else { self.scalar.mask() ^ self.scalar.sign_bit() }
    }
}

impl Mapping for IntegerGrid {
    fn has_signed_codes(&self) -> bool {
        self.scalar.sign_bit() != 0
    }

    #[inline]
    fn encode(&self, bits: u64) -> u64 {
        let negative = bits & self.scalar.sign_bit() != 0;
        let magnitude = with_sign(bits, negative) & self.scalar.mask();
        let rounds_up = magnitude % self.step > self.step / 2;
        with_sign(magnitude / self.step + u64::from(rounds_up), negative)
    }

    #[inline]
    fn decode(&self, code: u64) -> u64 {
        let negative = self.has_signed_codes() && (code as i64) < 0;
        let magnitude = with_sign(code, negative).saturating_mul(self.step);
        with_sign(magnitude.min(self.limit(negative)), negative) & self.scalar.mask()
    }

    fn encoding_kernel(&self, _: u64, extent: Extent) -> Option<Encoding> {
        let largest = super::kernels::largest_magnitude(self.scalar, extent);
        if largest < 1 << 48 && largest / self.step < i32::MAX as u64 {
            return Some(Encoding::Affine { origin: 0.0, scale: 1.0 / self.step as f64 });
        }
        let (span, to) = (extent.max.minus(extent.min), self.encode(extent.min));
        // The step is odd, so there are no ties, and negative numbers round as the others do.
        let offset = extent.min.minus(to.times(self.step)).plus(self.step / 2);
        let rescale =
            Rescale { from: extent.min, span, to, numerator: 1, denominator: self.step, offset };
        Some(Encoding::Rescale(rescale))
    }

    fn decoding_kernel(&self, _: u64, _: bool) -> Option<Decoding> {
        let unclamped = |negative| (self.limit(negative) / self.step) as i64;
        if self.scalar.bytes == 8 {
            let (from, span) =
                (-unclamped(true) as u64, (unclamped(true) + unclamped(false)) as u64);
            let (to, numerator) = (from.times(self.step), self.step);
            return Some(Decoding::Rescale(Rescale {
                from,
                span,
                to,
                numerator,
                denominator: 1,
                offset: 0,
            }));
        }
        let codes = -unclamped(true)..unclamped(false) + 1;
        Some(Decoding::Affine(Line { origin: 0.0, step: self.step as f64, zero: 0, codes }))
    }

    fn step_below(&self, magnitude: u64) -> Option<f64> {
        (magnitude.max(self.step) < 1 << 48).then_some(self.step as f64)
    }
}
