//! The minimum and maximum of an array, and a value's place between them.

use core::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::dtype::Dtype;
use crate::error::{Result, ensure};

/// `f32` or `f64`.
pub trait Float:
    Pod
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Into<f64>
    + Serialize
    + DeserializeOwned
{
    /// Its dtype.
    const DTYPE: Dtype;

    /// The nearest value.
    fn nearest(value: f64) -> Self;

    /// Reads a value from exactly its number of little-endian bytes.
    fn read(bytes: &[u8]) -> Self;

    /// The little-endian bytes of a value.
    fn bytes(self) -> impl AsRef<[u8]>;
}

macro_rules! float {
    ($float:ty, $dtype:ident) => {
        impl Float for $float {
            const DTYPE: Dtype = Dtype::$dtype;

            fn nearest(value: f64) -> Self {
                value as Self
            }

            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytemuck::pod_read_unaligned(bytes))
            }

            fn bytes(self) -> impl AsRef<[u8]> {
                self.to_le_bytes()
            }
        }
    };
}

float!(f32, Float32);
float!(f64, Float64);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Range<T> {
    pub min: T,
    pub max: T,
}

impl<T: Float> Range<T> {
    /// The range of finite values, the first of which has the index `first`, and of what came
    /// before them.
    pub fn of(values: impl Iterator<Item = T>, first: u64, before: Option<Self>) -> Result<Self> {
        let mut range = before;
        for (value, index) in values.zip(first..) {
            let wide: f64 = value.into();
            ensure!(
                wide.is_finite(),
                InvalidInput,
                "element {index} is {}, which `linear-quantize.rs` cannot store; the `linquant` codec keeps such values",
                if wide.is_nan() { "NaN" } else { "infinite" }
            );
            let single = Self { min: value, max: value };
            range = Some(range.map_or(single, |range| range.join(single)));
        }
        Ok(range.unwrap_or(Self::of_nothing()))
    }

    /// What the format gives an empty array.
    pub fn of_nothing() -> Self {
        Self { min: T::nearest(0.0), max: T::nearest(1.0) }
    }

    /// The range that covers both. −0 counts as less than +0.
    pub fn join(self, other: Self) -> Self {
        let less = |a: T, b: T| f64::total_cmp(&a.into(), &b.into()).is_lt();
        Self {
            min: if less(other.min, self.min) { other.min } else { self.min },
            max: if less(self.max, other.max) { other.max } else { self.max },
        }
    }

    pub fn width(self) -> T {
        self.max - self.min
    }

    /// Whether the ends are finite, in order and a finite distance apart.
    pub fn is_usable(self) -> bool {
        self.min <= self.max && self.width().into().is_finite()
    }

    pub fn check_width(self) -> Result<()> {
        ensure!(
            self.is_usable(),
            InvalidInput,
            "the maximum minus the minimum overflows {}, which `linear-quantize.rs` cannot store; the `linquant` codec can",
            T::DTYPE
        );
        Ok(())
    }

    /// Where a value lies between the minimum, 0, and the maximum, 1.
    pub fn normalise(self, value: T) -> T {
        if self.min == self.max { T::nearest(0.0) } else { (value - self.min) / self.width() }
    }

    /// The value that lies at `t`.
    pub fn denormalise(self, t: T) -> T {
        match self.min + t * self.width() {
            value if value < self.min => self.min,
            value if value > self.max => self.max,
            value => value,
        }
    }

    pub fn widen(self) -> Range<f64> {
        Range { min: self.min.into(), max: self.max.into() }
    }
}

impl Range<f64> {
    pub fn narrow<T: Float>(self) -> Range<T> {
        Range { min: T::nearest(self.min), max: T::nearest(self.max) }
    }
}
