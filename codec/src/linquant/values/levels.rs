//! The `bits` mode: equally spaced levels from a tile's minimum to its maximum.

use core::ops::RangeInclusive;

use super::kernels::{Decoding, Encoding, Line, Rescale, largest_magnitude};
use super::mapping::{Mapping, nearest};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::wire::bits::low_bits;

const TWO_TO_THE_512: f64 = f64::from_bits((1023 + 512) << 52);

/// Up to this code, the arithmetic alone takes the ends to the first and last level and keeps the
/// other levels between them.
const WELL_SPACED: u64 = 1 << 48;

/// Ranges that are far from overflow and underflow in `f32`.
const SINGLE_RANGES: RangeInclusive<f64> = 1.0 / (1u64 << 60) as f64..=(1u64 << 60) as f64;

pub struct FloatLevels {
    scalar: Scalar,
    min: f64,
    max: f64,
    top_code: u64,
    /// Whether the arithmetic is in `f32`, which is precise enough for short codes and far faster.
    is_single: bool,
    /// A power of two that keeps the arithmetic clear of overflow and underflow.
    zoom: f64,
    scale: f64,
    step: f64,
}

impl FloatLevels {
    pub fn new(scalar: Scalar, bits: u8, extent: Extent) -> Self {
        let [min, max] = [extent.min, extent.max].map(|bits| scalar.to_f64(bits) + 0.0);
        let zoom = match min.abs().max(max.abs()) {
            TWO_TO_THE_512.. => 1.0 / TWO_TO_THE_512,
            largest if largest > 0.0 && largest < 1.0 / TWO_TO_THE_512 => TWO_TO_THE_512,
            _ => 1.0,
        };
        let range = max * zoom - min * zoom;
        let is_single = scalar.bytes < 8 && bits <= 16 && SINGLE_RANGES.contains(&range);
        let top_code = if range == 0.0 { 0 } else { low_bits(bits.into()) };
        let mut levels =
            Self { scalar, min, max, top_code, is_single, zoom, scale: 0.0, step: 0.0 };
        if top_code > 0 {
            let (top, range) = (top_code as f64, levels.round(range));
            (levels.scale, levels.step) = (levels.round(top / range), levels.round(range / top));
        }
        levels
    }

    /// Makes one operation in `f64` equal to that operation in the working precision.
    #[inline(always)]
    fn round(&self, result: f64) -> f64 {
        if self.is_single { (result as f32).into() } else { result }
    }

    #[inline(always)]
    fn level(&self, code: u64) -> f64 {
        self.round(self.min * self.zoom + self.round(code as f64 * self.step)) * (1.0 / self.zoom)
    }

    fn suits_kernels(&self) -> bool {
        self.zoom == 1.0 && self.top_code < WELL_SPACED
    }
}

impl Mapping for FloatLevels {
    fn has_signed_codes(&self) -> bool {
        false
    }

    #[inline]
    fn encode(&self, bits: u64) -> u64 {
        let value = self.scalar.to_f64(bits);
        let offset = self.round(value * self.zoom - self.min * self.zoom);
        let code = nearest(self.round(offset * self.scale));
        if value == self.max { self.top_code } else { code.min(self.top_code) }
    }

    #[inline]
    fn decode(&self, code: u64) -> u64 {
        self.scalar.round(match self.level(code) {
            level if code >= self.top_code || level > self.max => self.max,
            _ if code == 0 => self.min,
            level => level,
        })
    }

    fn encoding_kernel(&self, _: u64, _: Extent) -> Option<Encoding> {
        let Self { min, max, scale, top_code, .. } = *self;
        match self.is_single {
            true => Some(Encoding::SingleLevels { origin: min, scale }),
            false if self.suits_kernels() => Some(Encoding::Affine { origin: min, scale }),
            false => {
                (self.zoom == 1.0).then_some(Encoding::LongLevels { min, max, scale, top_code })
            }
        }
    }

    fn decoding_kernel(&self, _: u64, _: bool) -> Option<Decoding> {
        let Self { min, max, step, top_code, .. } = *self;
        let is_short_or_long = !(1 << 31..WELL_SPACED).contains(&top_code);
        if self.is_single || is_short_or_long && self.zoom == 1.0 && self.scalar.bytes == 8 {
            return Some(Decoding::Levels { min, max, step, top_code });
        }
        let top_is_level = self.scalar.round(self.level(top_code)) == self.decode(top_code);
        let codes = 0..top_code.min(WELL_SPACED) as i64 + i64::from(top_is_level);
        self.suits_kernels().then_some(Decoding::Affine(Line { origin: min, step, zero: 0, codes }))
    }
}

/// In exact arithmetic, so 64-bit integers lose nothing to floats.
pub struct IntegerLevels {
    scalar: Scalar,
    extent: Extent,
    range: u64,
    /// No more than the range: there is never more than one level to an integer.
    top_code: u64,
}

impl IntegerLevels {
    pub fn new(scalar: Scalar, bits: u8, extent: Extent) -> Self {
        let range = scalar.rank(extent.max) - scalar.rank(extent.min);
        Self { scalar, extent, range, top_code: low_bits(bits.into()).min(range) }
    }

    /// The minimum, if rounding errors in `f64` are too small to change a result.
    fn origin(&self) -> Option<f64> {
        // Up to 2^51, they are less than the nudge, and than any level's distance from a tie.
        let sizes = largest_magnitude(self.scalar, self.extent)
            .saturating_add(self.range.saturating_mul(3));
        let errors = sizes.saturating_mul(self.top_code.max(1));
        (errors < 1 << 50).then(|| self.scalar.to_integer(self.extent.min) as i64 as f64)
    }

    /// As [`rescale`], from the integers at `from` to those at `to`.
    fn rescaling(&self, [from, to]: [u64; 2], numerator: u64, span: u64) -> Rescale {
        let denominator = span.max(1);
        Rescale { from, span, to, numerator, denominator, offset: denominator / 2 }
    }
}

/// `value × numerator / denominator`, rounded half up.
#[inline(always)]
fn rescale(value: u64, numerator: u64, denominator: u64) -> u64 {
    if numerator == denominator {
        value
    } else if (value | numerator | denominator) >> 31 == 0 {
        (value * numerator + denominator / 2) / denominator
    } else {
        let product = u128::from(value) * u128::from(numerator);
        ((product + u128::from(denominator / 2)) / u128::from(denominator)) as u64
    }
}

impl Mapping for IntegerLevels {
    fn has_signed_codes(&self) -> bool {
        false
    }

    #[inline]
    fn encode(&self, bits: u64) -> u64 {
        rescale(bits.wrapping_sub(self.extent.min) & self.scalar.mask(), self.top_code, self.range)
    }

    #[inline]
    fn decode(&self, code: u64) -> u64 {
        let offset = rescale(code.min(self.top_code), self.range, self.top_code);
        self.extent.min.wrapping_add(offset) & self.scalar.mask()
    }

    fn encoding_kernel(&self, _: u64, _: Extent) -> Option<Encoding> {
        let (top, range) = (self.top_code.max(1) as f64, self.range.max(1) as f64);
        if let Some(min) = self.origin() {
            // A nudge too small to move anything else sends ties up.
            return Some(Encoding::Affine { origin: min - 0.25 / top, scale: top / range });
        }
        let min = self.scalar.to_integer(self.extent.min) as u64;
        Some(Encoding::Rescale(self.rescaling([min, 0], self.top_code, self.range)))
    }

    fn decoding_kernel(&self, _: u64, _: bool) -> Option<Decoding> {
        let top = self.top_code.max(1);
        if let Some(origin) = self.origin() {
            let (step, codes) = (self.range as f64 / top as f64, 0..self.top_code as i64 + 1);
            return Some(Decoding::Affine(Line { origin, step, zero: 0, codes }));
        }
        Some(Decoding::Rescale(self.rescaling([0, self.extent.min], self.range, self.top_code)))
    }
}
