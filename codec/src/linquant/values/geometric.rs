//! The grid of a pointwise bound: the same number of points in every binade.
//!
//! The points of a binade follow `8.75 / (3.5 − t) − 1.5`, which is within 3% as dense as `2^t`
//! would be. It needs no logarithm, its inverse has the same form, and every operation in either
//! keeps order when it is rounded.

use alloc::boxed::Box;

use super::grid::linear_grid;
use super::kernels::{Curve, Decoding, Encoding, Geometric};
use super::mapping::{Gapped, Mapping, nearest, with_sign};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;
use crate::word::Word;

/// With up to this many points to a binade, short floats are worked in `f32`.
const MAX_SINGLE_POINTS: u64 = 1 << 12;

/// With more, rounding errors in `f64` could take a point out of its own cell.
const MAX_POINTS: u64 = 1 << 45;

/// Few tiles span more.
const USUAL_BINADES: u64 = 32;

/// Binade `b` is the numbers from `2^b` to `2^(b + 1)` times the least positive one.
pub struct GeometricGrid {
    scalar: Scalar,
    /// The grid below the first binade; `None` if that holds every number.
    inner: Option<Box<dyn Mapping>>,
    first_binade: u32,
    first_code: u64,
    points: u64,
    is_single: bool,
    gap: u64,
}

/// The points to a binade that keep within `share` of a number, after rounding it to
/// `fraction_bits` and the errors of arithmetic with `working_bits`.
fn points(share: f64, fraction_bits: u32, working_bits: i32) -> u64 {
    let left =
        share - libm::scalbn(0.5, -(fraction_bits as i32)) - libm::scalbn(16.0, -working_bits);
    // Neighbours differ by a factor of at most e^(1 / 1.4n), and ln(1 + p) ≥ 2p / (2 + p).
    if left > 0.0 { libm::ceil((2.0 + left) / (5.6 * left)) as u64 } else { u64::MAX }
}

/// The exponent of the least positive number.
fn unit_exponent(scalar: Scalar) -> i32 {
    let fraction = scalar.fraction_bits() as i32;
    if scalar.is_float() {
        1 - (scalar.exponent_mask() >> (fraction + 1)) as i32 - fraction
    } else {
        0
    }
}

/// A binade holds 2 to this power numbers.
#[inline(always)]
fn fraction_bits(scalar: Scalar, binade: u32) -> u32 {
    if scalar.is_float() { binade.min(scalar.fraction_bits()) } else { binade }
}

/// The magnitude at which a binade starts.
#[inline(always)]
fn start(scalar: Scalar, binade: u32) -> u64 {
    let fraction = fraction_bits(scalar, binade);
    u64::from(binade - fraction + 1) << fraction
}

#[inline(always)]
fn binade_of(scalar: Scalar, magnitude: u64) -> u32 {
    let fraction = fraction_bits(scalar, magnitude.bit_length() - 1);
    fraction + (magnitude >> fraction) as u32 - 1
}

impl GeometricGrid {
    /// `None` if the share would spare no number that the bound does not.
    pub fn new(scalar: Scalar, share: f64, bound: f64) -> Option<Self> {
        // Where numbers are sparse, rounding a point takes much of the bound. It may take 2^-guard.
        let guard = match scalar.fraction_bits() {
            0 => 2,
            7 | 10 => 4,
            _ => 9,
        };
        let crossing = (share > 0.0).then(|| 1.5 * (bound / share)).filter(|it| it.is_finite())?;
        let dense = fraction_bits(scalar, (guard - 1 - libm::ilogb(share)) as u32);
        let crossed = libm::ilogb(crossing).saturating_sub(unit_exponent(scalar));
        let first_binade = if crossing > 0.0 { dense.max(crossed.max(0) as u32) } else { dense };
        if first_binade > binade_of(scalar, Extent::finite(scalar).max) {
            return None;
        }
        let fraction = fraction_bits(scalar, first_binade);
        let single_points = points(share, fraction, 23);
        let is_single = scalar.is_float() && scalar.bytes < 8 && single_points <= MAX_SINGLE_POINTS;
        let points = if is_single { single_points } else { points(share, fraction, 52) };
        // More would be so close that a point, once rounded, could lie in its neighbour's cell.
        if points > MAX_POINTS || 8 * points > 5 << fraction.min(60) {
            return None;
        }
        let (inner, first) = (linear_grid(scalar, bound), start(scalar, first_binade));
        let first_code = inner.as_ref().map_or(first, |inner| {
            let code = inner.encode(first);
            code + u64::from(inner.decode(code) < first)
        });
        Some(Self { scalar, inner, first_binade, first_code, points, is_single, gap: 0 })
    }

    /// Makes one operation in `f64` equal to that operation in the working precision.
    #[inline(always)]
    fn round(&self, result: f64) -> f64 {
        if self.is_single { (result as f32).into() } else { result }
    }

    /// The code before the gap is closed.
    #[inline]
    fn place(&self, magnitude: u64) -> u64 {
        if magnitude < start(self.scalar, self.first_binade) {
            return self.inner.as_ref().map_or(magnitude, |inner| inner.encode(magnitude));
        }
        let binade = binade_of(self.scalar, magnitude);
        let fraction =
            (magnitude - start(self.scalar, binade)) << (64 - fraction_bits(self.scalar, binade));
        let significand = f64::from_bits(1f64.to_bits() | fraction >> 12);
        let Curve { pole, scale, shift } = Curve::with_points(self.points);
        let point = self.round(pole - self.round(scale / self.round(significand + shift)));
        self.first_code + u64::from(binade - self.first_binade) * self.points + nearest(point)
    }

    /// The inverse of [`Self::place`], up to `limit`.
    #[inline]
    fn magnitude(&self, place: u64, limit: u64) -> u64 {
        let Some(beyond) = place.checked_sub(self.first_code) else {
            return self.inner.as_ref().map_or(place, |inner| inner.decode(place));
        };
        let binade = (beyond / self.points).saturating_add(self.first_binade.into());
        if binade > binade_of(self.scalar, limit).into() {
            return limit;
        }
        let (binade, Curve { pole, scale, shift }) =
            (binade as u32, Curve::with_points(self.points));
        let significand = self.round(scale / (pole - (beyond % self.points) as f64)) - shift;
        let numbers = (1u64 << fraction_bits(self.scalar, binade)) as f64;
        start(self.scalar, binade).saturating_add(nearest((significand - 1.0) * numbers)).min(limit)
    }

    fn code(&self, magnitude: u64) -> u64 {
        self.place(magnitude).saturating_sub(self.gap)
    }

    /// `None` if no binade is within the kernels' reach.
    fn kernel(&self) -> Option<Geometric> {
        let (scalar, unit) = (self.scalar, unit_exponent(self.scalar));
        let (bias, most_codes) = if self.is_single { (127, 1 << 22) } else { (1023, 1 << 50) };
        // The kernels take a float apart, so it must be a normal one in their precision.
        let binade = self.first_binade.max((1 - bias - unit).max(0) as u32);
        let first = start(scalar, binade);
        let last =
            Extent::finite(scalar).max.min(if scalar.is_float() { u64::MAX } else { 1 << 50 });
        let step = match &self.inner {
            _ if self.gap > 0 || binade > self.first_binade => None,
            Some(inner) => inner.step_below(first),
            None => (binade - fraction_bits(scalar, binade) <= 1).then(|| libm::scalbn(1.0, unit)),
        };
        let (exponent, end_code) = (binade as i32 + unit, self.code(last));
        let offset = i128::from(self.place(first))
            - i128::from(self.gap)
            - i128::from(exponent + bias) * i128::from(self.points);
        (first < last && offset.unsigned_abs() < u128::from(2 * most_codes)).then(|| Geometric {
            is_single: self.is_single,
            is_closed: self.gap >= self.place(first) && offset <= 0,
            points: self.points,
            offset: offset as i64 as f64,
            start: libm::scalbn(1.0, exponent),
            first_code: self.code(first).max(1) as f64,
            end_code: end_code.min(most_codes) as f64,
            step,
        })
    }
}

impl Gapped for GeometricGrid {
    fn gap(&mut self) -> &mut u64 {
        &mut self.gap
    }

    /// Otherwise every change of sign would cross them all.
    fn close_gap_below(&mut self, least_magnitude: u64) {
        if least_magnitude >= start(self.scalar, self.first_binade) {
            self.gap = self.place(least_magnitude) - 1;
        }
    }
}

impl Mapping for GeometricGrid {
    fn has_signed_codes(&self) -> bool {
        self.scalar.sign_bit() != 0
    }

    #[inline]
    fn encode(&self, bits: u64) -> u64 {
        with_sign(self.code(self.scalar.magnitude(bits)), bits & self.scalar.sign_bit() != 0)
    }

    #[inline]
    fn decode(&self, code: u64) -> u64 {
        let (scalar, all) = (self.scalar, Extent::finite(self.scalar));
        let negative = self.has_signed_codes() && (code as i64) < 0;
        let place = with_sign(code, negative).saturating_add(if code == 0 { 0 } else { self.gap });
        let magnitude =
            self.magnitude(place, scalar.magnitude(if negative { all.min } else { all.max }));
        match scalar.is_float() {
            true => magnitude | code.sign_mask() & scalar.sign_bit(),
            false => with_sign(magnitude, negative) & scalar.mask(),
        }
    }

    fn encoding_kernel(&self, _: u64, extent: Extent) -> Option<Encoding> {
        let largest = self.scalar.magnitude(extent.min).max(self.scalar.magnitude(extent.max));
        self.kernel()
            .filter(|kernel| {
                self.code(largest) as f64 <= kernel.end_code
                    && (self.scalar.is_float() || largest < 1 << 51)
            })
            .map(Encoding::Geometric)
    }

    fn decoding_kernel(&self, _: u64, _: bool) -> Option<Decoding> {
        self.kernel().map(Decoding::Geometric)
    }

    fn usual_codes(&self) -> Option<u64> {
        Some(self.first_code.saturating_sub(self.gap) + USUAL_BINADES * self.points)
    }

    fn as_gapped(&mut self) -> Option<&mut dyn Gapped> {
        Some(self)
    }
}
