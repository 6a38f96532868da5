//! Which format version each feature needs. A stream has the least that its settings allow, so
//! that as many readers as possible can open it.

use super::body::{Recipe, Transform};
use super::codes::Packing;
use super::values::{Limits, Precision};

/// The newest version that this release reads.
pub const NEWEST: u8 = 3;

/// The first version whose header holds limits.
pub const WITH_LIMITS: u8 = 2;

/// The first whose header names a transform.
pub const WITH_TRANSFORM: u8 = 3;

pub fn needed(recipe: &Recipe) -> u8 {
    let Recipe { precision, packing, limits, transform, fills: _, zero_padding: _ } = recipe;
    let for_precision = match precision {
        Precision::Within(_) | Precision::Bits(_) => 1,
        Precision::Pointwise { .. } => 2,
    };
    let for_packing = match packing {
        // A longer header could make `smallest` larger than `small`, and 1.0.0 knows that it does
        // not know this packing.
        Packing::Plain | Packing::Fast | Packing::Small | Packing::Smallest => 1,
    };
    let for_limits = match limits {
        Limits { low: None, high: None, keep_extremes: false } => 1,
        Limits { .. } => WITH_LIMITS,
    };
    let for_transform = match transform {
        None => 1,
        Some(Transform::Wavelet) => WITH_TRANSFORM,
    };
    for_limits.max(for_precision).max(for_packing).max(for_transform)
}
