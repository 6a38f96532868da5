//! The bound that `rel_error` stands for. Each step rounds down, so that it is never too large.

use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;

pub fn share_of_range(share: f64, scalar: Scalar, extent: Extent) -> f64 {
    if !scalar.is_float() {
        let range = scalar.rank(extent.max).wrapping_sub(scalar.rank(extent.min));
        return product(share, float_at_most(range));
    }
    let (min, max) = (scalar.to_f64(extent.min), scalar.to_f64(extent.max));
    if (max - min).is_finite() {
        product(share, difference(max, min))
    } else {
        (2.0 * product(share, difference(max / 2.0, min / 2.0))).min(f64::MAX)
    }
}

/// The greatest float that is not above `integer`.
pub fn float_at_most(integer: u64) -> f64 {
    let excess = (64 - integer.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    (integer >> excess << excess) as f64
}

fn difference(max: f64, min: f64) -> f64 {
    let (large, small) = if max.abs() >= min.abs() { (max, -min) } else { (-min, max) };
    let sum = large + small;
    if small - (sum - large) < 0.0 { sum.next_down() } else { sum.abs() }
}

/// Of two finite numbers that are not negative.
fn product(a: f64, b: f64) -> f64 {
    let split = |x: f64| {
        let (exponent, fraction) = ((x.to_bits() >> 52) as i32, x.to_bits() & ((1 << 52) - 1));
        (u128::from(fraction | u64::from(exponent > 0) << 52), exponent.max(1) - 1075)
    };
    let ((a, a_exponent), (b, b_exponent)) = (split(a), split(b));
    let (exact, exponent) = (a * b, a_exponent + b_exponent);
    let excess = (128 - exact.leading_zeros() as i32 - 53).max(-1074 - exponent).max(0);
    let kept = exact.checked_shr(excess as u32).unwrap_or(0) as u64;
    libm::scalbn(kept as f64, exponent + excess).min(f64::MAX)
}
