//! The numbers that customarily mark missing data, and when one stands apart from the data.

use alloc::{borrow::Cow, vec::Vec};

use serde::{Deserialize, Serialize};

use super::extent::Extent;
use super::scalar::Scalar;
use crate::dtype::Number;
use crate::simd::{self, *};
use crate::word::{Word, with_word};

/// netCDF's default fill for floats.
pub const NETCDF_FILL: f64 = 9.969209968386869e36;

/// Those of every dtype that holds them. The last three are default fills of netCDF.
#[rustfmt::skip]
const CUSTOMARY: [f64; 26] = [
    -99.0, -999.0, -9999.0, -99999.0, -99.9, -999.9, -9999.9, 9999.0, 99999.0,
    32767.0, -32767.0, -32768.0, 65535.0,
    1e20, -1e20, 1e30, -1e30, 1e36, -1e36, -9.99e8, -9e33, -1e34, 9.999e20,
    -2147483647.0, 4294967295.0, NETCDF_FILL,
];

/// A gap of more than this share of a sentinel sets it apart, however wide the data is.
const WIDE_GAP: f64 = 1.0 / 16.0;

/// No dtype rounds a sentinel by more than this share of it.
const ROUNDING: f64 = 1.0 / 128.0;

/// The bits of netCDF's default fill.
pub fn netcdf_fill(scalar: Scalar) -> Option<u64> {
    let (all, is_long) = (Extent::finite(scalar), u64::from(scalar.bytes == 8));
    match scalar.number {
        Number::Signed => Some(all.min + 1 + is_long),
        Number::Unsigned => Some(all.max - is_long),
        Number::Float { .. } if scalar.bytes >= 4 => Some(scalar.round(NETCDF_FILL)),
        Number::Float { .. } | Number::Truth => None,
    }
}

/// The bits of a dtype's sentinels. Some may come twice.
pub fn listed(scalar: Scalar) -> Vec<u64> {
    listed_near(scalar, 0.0, f64::INFINITY)
}

/// As [`listed`], but it may leave out those that are beyond `reach` of `centre`.
fn listed_near(scalar: Scalar, centre: f64, reach: f64) -> Vec<u64> {
    let (mut listed, all) = (Vec::new(), Extent::finite(scalar));
    let mut add = |number: f64| {
        if scalar.is_float() {
            // A `float64` may have been a `float32` once.
            listed.extend([scalar.round(number), scalar.round((number as f32).into())]);
        } else {
            let bits = number as i64 as u64 & scalar.mask();
            listed.extend((value(scalar, bits) == number).then_some(bits));
        }
    };
    for &number in &CUSTOMARY {
        if (number - centre).abs() <= reach {
            add(number);
        }
    }
    if scalar.is_float() {
        if scalar.bytes == 8 {
            listed.extend([f64::from(f32::MIN).to_bits(), f64::from(f32::MAX).to_bits()]);
        }
        listed.extend([all.min, all.max]);
    } else {
        listed.extend(netcdf_fill(scalar));
    }
    listed.retain(|&bits| scalar.is_finite(bits));
    listed
}

/// Every tile asks this of its ends, so only the sentinels that are near are rounded.
fn is_listed(scalar: Scalar, bits: u64) -> bool {
    let number = value(scalar, bits);
    let (reach, all) = (number.abs() * ROUNDING, Extent::finite(scalar));
    // The others are the ends of `float32`, or within 2 of those of the dtype.
    let may_be = CUSTOMARY.iter().any(|&it| (it - number).abs() <= reach)
        || number.abs() == f64::from(f32::MAX)
        || bits.abs_diff(all.min).min(bits.abs_diff(all.max)) <= 2;
    may_be && listed_near(scalar, number, reach).contains(&bits)
}

fn value(scalar: Scalar, bits: u64) -> f64 {
    match scalar.number {
        Number::Float { .. } => scalar.to_f64(bits),
        Number::Signed => scalar.to_integer(bits) as i64 as f64,
        Number::Unsigned | Number::Truth => bits as f64,
    }
}

fn replace<W: Word>(mut data: &mut [u8], old: W, new: W) {
    if simd::enabled() {
        let (old, change) = (repeat(old), repeat(old ^ new));
        data = map_in_place(
            data,
            #[inline(always)]
            |numbers| {
                let are_old = match W::BYTES {
                    1 => i8x16_eq(numbers, old),
                    2 => i16x8_eq(numbers, old),
                    4 => i32x4_eq(numbers, old),
                    _ => i64x2_eq(numbers, old),
                };
                v128_xor(numbers, v128_and(are_old, change))
            },
        );
    }
    data.chunks_exact_mut(W::BYTES).filter(|it| W::read(it) == old).for_each(|it| new.write(it));
}

/// All that decides which sentinels are kept among some finite numbers.
#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    /// Of the numbers that are not listed.
    others: Option<Extent>,
    /// Each listed number that lies beyond them, and perhaps some that do not.
    listed: Vec<u64>,
}

impl Survey {
    /// Takes every number within an extent for data.
    pub fn without_sentinels(extent: Extent) -> Self {
        Self { others: Some(extent), listed: Vec::new() }
    }

    /// `data`, whose extent is given, is read only if an end of that is listed.
    pub fn of(scalar: Scalar, data: &[u8], mut extent: Extent) -> Self {
        let (mut data, mut listed) = (Cow::Borrowed(data), Vec::new());
        while let Some(end) = [extent.min, extent.max].into_iter().find(|&it| is_listed(scalar, it))
        {
            listed.push(end);
            if extent.min == extent.max {
                return Self { others: None, listed };
            }
            let other_end = extent.min ^ extent.max ^ end;
            with_word!(scalar.bytes, W => replace(data.to_mut(), W::wrap(end), W::wrap(other_end)));
            extent = Extent::of(scalar, &data);
        }
        Self { others: Some(extent), listed }
    }

    /// Whether it could have been made of numbers of this kind.
    pub fn is_valid(&self, scalar: Scalar) -> bool {
        self.others.is_none_or(|extent| extent.is_finite(scalar))
            && self.listed.iter().all(|&bits| is_listed(scalar, bits))
    }

    pub fn add(&mut self, other: Self, scalar: Scalar) {
        if let Some(extent) = other.others {
            self.include(extent, scalar);
        }
        for bits in other.listed {
            if !self.listed.contains(&bits) {
                self.listed.push(bits);
            }
        }
    }

    fn include(&mut self, extent: Extent, scalar: Scalar) {
        self.others = Some(self.others.map_or(extent, |others| others.union(extent, scalar)));
    }

    /// The sentinels that stand apart, and the extent of all the other numbers, if there are any.
    pub fn verdict(mut self, scalar: Scalar) -> (Vec<u64>, Option<Extent>) {
        let mut kept = core::mem::take(&mut self.listed);
        if let Some(Extent { min, max }) = self.others {
            let (min, max) = (value(scalar, min), value(scalar, max));
            kept.retain(|&bits| {
                let sentinel = value(scalar, bits);
                let gap = (min - sentinel).max(sentinel - max);
                let is_apart = gap > sentinel.abs() * WIDE_GAP || gap > max - min;
                if !is_apart {
                    self.include(Extent { min: bits, max: bits }, scalar);
                }
                is_apart
            });
        }
        (kept, self.others)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::Dtype;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;

    #[test]
    fn only_whole_numbers_are_replaced() {
        let data: Vec<u8> =
            Random(1).words::<u8>(4008).iter().map(|&it| u8::from(it > 50)).collect();
        for bytes in cases([1, 2, 4, 8]) {
            let replaced = agreed(|| {
                let mut data = data.clone();
                with_word!(bytes, W => replace(&mut data, W::wrap(u64::MAX / 255), W::wrap(u64::MAX)));
                data
            });
            assert_ne!(replaced, data);
        }
    }

    #[test]
    fn the_quick_test_knows_the_whole_list_and_nothing_beside_it() {
        for scalar in cases(Dtype::ALL).copied().map(Scalar::of) {
            let listed = listed(scalar);
            for near in listed.iter().flat_map(|&bits| [bits - 1, bits, bits.wrapping_add(1)]) {
                let near = near & scalar.mask();
                if scalar.is_finite(near) {
                    assert_eq!(is_listed(scalar, near), listed.contains(&near), "{near:x}");
                }
            }
        }
    }
}
