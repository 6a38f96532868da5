//! The format's mapping between [0, 1] and a code.

use serde::{Deserialize, Serialize};
use twofloat::TwoFloat;

use super::range::Float;
use crate::dtype::Dtype;
use crate::error::{Error, Result, ensure};

/// Equally spaced codes of 1 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u8")]
pub struct Scale {
    bits: u8,
}

impl Scale {
    /// Checks that `bits` is from 1 to 64.
    pub fn new(bits: u8) -> Result<Self> {
        ensure!((1..=64).contains(&bits), InvalidConfig, "`bits` must be from 1 to 64, not {bits}");
        Ok(Self { bits })
    }

    /// The bits of a code.
    pub fn bits(self) -> u8 {
        self.bits
    }

    /// The bytes of the word that holds a code: 1, 2, 4 or 8.
    pub fn word_bytes(self) -> usize {
        usize::from(self.bits).div_ceil(8).next_power_of_two()
    }

    /// The code of the maximum.
    pub fn max_code(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The code nearest to `t`, which is in [0, 1].
    pub fn to_code<T: Float>(self, t: T) -> u64 {
        let (t, scale) = (t.into(), self.max_code() as f64);
        let code = match self.bits {
            ..=16 if T::DTYPE == Dtype::Float32 => libm::fmaf(t as f32, scale as f32, 0.5) as u64,
            ..=32 => libm::fma(t, scale, 0.5) as u64,
            _ => {
                let scaled = TwoFloat::from(t) * scale + TwoFloat::from(0.5);
                if t >= 1.0 { u64::MAX } else { u64::try_from(scaled).unwrap_or(0) }
            }
        };
        code.min(self.max_code())
    }

    /// Where a code lies in [0, 1].
    pub fn from_code<T: Float>(self, code: u64) -> T {
        let scale = self.max_code() as f64;
        match self.bits {
            ..=16 => T::nearest(code as f64) / T::nearest(scale),
            17..=32 => T::nearest(code as f64 / scale),
            _ => T::nearest((TwoFloat::from(code) / scale).hi()),
        }
    }
}

impl TryFrom<u8> for Scale {
    type Error = Error;

    fn try_from(bits: u8) -> Result<Self> {
        Self::new(bits)
    }
}
