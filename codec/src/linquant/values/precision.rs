//! What is asked of the values.

use serde::{Deserialize, Serialize};

use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::scalar::Scalar;

/// How closely numbers are kept.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Precision {
    Within(f64),
    Bits(u8),
    /// Within a share of each number, or within the bound if that is larger.
    Pointwise {
        share: f64,
        bound: f64,
    },
}

impl Precision {
    pub fn is_valid(self) -> bool {
        let is_bound = |bound: f64| bound.is_finite() && bound.is_sign_positive();
        match self {
            Self::Within(bound) => is_bound(bound),
            Self::Bits(bits) => (1..=64).contains(&bits),
            Self::Pointwise { share, bound } => is_bound(share) && share < 1.0 && is_bound(bound),
        }
    }

    /// Whether numbers are rounded to points that depend on no data, of which zero is one.
    pub fn is_grid(self) -> bool {
        match self {
            Self::Within(_) | Self::Pointwise { .. } => true,
            Self::Bits(_) => false,
        }
    }
}

/// What no number may decode beyond. The order of the fields is the format's.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Limits {
    /// The bits of the ends of the valid range.
    pub low: Option<u64>,
    pub high: Option<u64>,
    pub keep_extremes: bool,
}

impl Limits {
    /// `None` if it has no end.
    pub fn valid_range(self, scalar: Scalar) -> Option<Extent> {
        let all = Extent::finite(scalar);
        let (min, max) = (self.low.unwrap_or(all.min), self.high.unwrap_or(all.max));
        self.low.or(self.high).map(|_| Extent { min, max })
    }

    /// Whether the ends are finite numbers other than −0, and in order.
    pub fn is_valid(self, scalar: Scalar) -> bool {
        let is_number = |bits: u64| bits == scalar.without_negative_zero(bits & scalar.mask());
        self.valid_range(scalar).is_none_or(|range| {
            is_number(range.min) && is_number(range.max) && range.is_finite_and_ordered(scalar)
        })
    }
}
