//! Four floats of either width.

use crate::simd::*;
use crate::word::Word;

macro_rules! arithmetic {
    ($($name:ident: $instruction:ident),+) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            self.zip(other, |a, b| $instruction(a, b))
        }
    )+};
}

pub trait Quad: Copy {
    fn splat(value: f64) -> Self;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    fn abs(self) -> Self;
    /// The upper 32 bits of each: the sign, the exponent and some of the fraction.
    fn top_words(self) -> v128;
    /// The low 32 bits of the nearest integers, for [`Singles`] from 0 to 2^23 and for
    /// [`Doubles`] within ±2^51.
    fn nearest(self) -> v128;
    /// Stores the nearest integers, for [`Singles`] within ±2^22 and for [`Doubles`] within ±2^51.
    fn store_nearest<L: Word>(self, codes: &mut [L]);
    fn from_integers(integers: v128) -> Self;
    /// Takes those of `other` whose 32-bit lane of `mask` is set.
    fn replace(self, mask: v128, other: Self) -> Self;
    /// From signed codes, within the range of [`Self::store_nearest`].
    fn from_codes<L: Word>(codes: &[L]) -> Self;
    fn zip(self, other: Self, combine: impl Fn(v128, v128) -> v128) -> Self;
    /// All bits set where it is less than `other`.
    fn less(self, other: Self) -> Self;
    fn at_most(self, other: Self) -> Self;
    fn equal(self, other: Self) -> Self;
    /// Whether any bit is set.
    fn any(self) -> bool;
    /// The nearest integers, within the range of [`Self::store_nearest`].
    fn round(self) -> Self;
    /// Floats whose bits are the same just if those nearest integers are.
    fn anchored(self) -> Self;
    /// The exponent's field and the significand of each positive, normal float.
    fn split(self) -> (Self, Self);
    /// The nearest integers, and the powers of two whose exponents have those fields.
    fn nearest_field(self) -> (Self, Self);

    arithmetic!(and: v128_and, and_not: v128_andnot, or: v128_or);
}

#[derive(Clone, Copy)]
pub struct Singles(pub v128);

#[derive(Clone, Copy)]
pub struct Doubles(pub [v128; 2]);

impl Singles {
    /// Adding this to a float within ±2^22 rounds it to an integer, found in the sum's low bits.
    const ROUNDER: v128 = {
        let bits = ((3 << 22) as f32).to_bits();
        u32x4(bits, bits, bits, bits)
    };

    /// Makes negative those whose lane of `signs` is.
    #[inline(always)]
    pub fn with_signs_of(self, signs: v128) -> Self {
        Self(v128_or(self.0, v128_and(signs, i32x4_splat(i32::MIN))))
    }

    #[inline(always)]
    pub fn promote(self) -> Doubles {
        Doubles(promote(self.0))
    }
}

#[inline(always)]
fn upper_half(vector: v128) -> v128 {
    i32x4_shuffle::<2, 3, 2, 3>(vector, vector)
}

#[inline(always)]
fn doubled(lanes: v128) -> Doubles {
    Doubles([i32x4_shuffle::<0, 0, 1, 1>(lanes, lanes), i32x4_shuffle::<2, 2, 3, 3>(lanes, lanes)])
}

impl Quad for Singles {
    arithmetic!(add: f32x4_add, sub: f32x4_sub, mul: f32x4_mul, div: f32x4_div, less: f32x4_lt);
    arithmetic!(at_most: f32x4_le, equal: f32x4_eq);

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(v128, v128) -> v128) -> Self {
        Self(combine(self.0, other.0))
    }
    #[inline(always)]
    fn from_codes<L: Word>(codes: &[L]) -> Self {
        debug_assert_eq!(L::BITS, 32);
        Self::from_integers(load::<1>(codes)[0])
    }
    #[inline(always)]
    fn any(self) -> bool {
        v128_any_true(self.0)
    }
    #[inline(always)]
    fn round(self) -> Self {
        Self(f32x4_sub(f32x4_add(self.0, Self::ROUNDER), Self::ROUNDER))
    }
    #[inline(always)]
    fn anchored(self) -> Self {
        Self(f32x4_add(self.0, Self::ROUNDER))
    }
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let significands = v128_or(v128_and(self.0, u32x4_splat((1 << 23) - 1)), f32x4_splat(1.0));
        (Self::from_integers(i32x4_shr(self.0, 23)), Self(significands))
    }
    #[inline(always)]
    fn nearest_field(self) -> (Self, Self) {
        let biased = f32x4_add(self.0, Self::ROUNDER);
        (Self(f32x4_sub(biased, Self::ROUNDER)), Self(u32x4_shl(biased, 23)))
    }
    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self(f32x4_splat(value as f32))
    }
    #[inline(always)]
    fn abs(self) -> Self {
        Self(v128_and(self.0, i32x4_splat(i32::MAX)))
    }
    #[inline(always)]
    fn top_words(self) -> v128 {
        self.0
    }
    #[inline(always)]
    fn nearest(self) -> v128 {
        let whole = f32x4_splat((1 << 23) as f32);
        i32x4_sub(f32x4_add(self.0, whole), whole)
    }
    #[inline(always)]
    fn store_nearest<L: Word>(self, codes: &mut [L]) {
        debug_assert_eq!(L::BITS, 32);
        store(codes, [i32x4_sub(f32x4_add(self.0, Self::ROUNDER), Self::ROUNDER)]);
    }
    #[inline(always)]
    fn replace(self, mask: v128, other: Self) -> Self {
        Self(v128_bitselect(other.0, self.0, mask))
    }
    #[inline(always)]
    fn from_integers(integers: v128) -> Self {
        Self(f32x4_convert_i32x4(integers))
    }
}

impl Doubles {
    /// Adding this to a float within ±2^51 rounds it to an integer, found in the sum's low bits.
    const ROUNDER: v128 = f64x2((3u64 << 51) as f64, (3u64 << 51) as f64);

    #[inline(always)]
    pub fn map(self, change: impl Fn(v128) -> v128) -> Self {
        Self([change(self.0[0]), change(self.0[1])])
    }

    #[inline(always)]
    pub fn demote(self) -> Singles {
        Singles(demote(self.0))
    }

    /// The nearest 64-bit integers, within ±2^51.
    #[inline(always)]
    pub fn nearest_wide(self) -> [v128; 2] {
        self.map(|pair| i64x2_sub(f64x2_add(pair, Self::ROUNDER), Self::ROUNDER)).0
    }

    /// From 64-bit integers within ±2^51.
    #[inline(always)]
    pub fn from_wide(integers: [v128; 2]) -> Self {
        Self(integers).map(|pair| f64x2_sub(i64x2_add(pair, Self::ROUNDER), Self::ROUNDER))
    }
}

impl Quad for Doubles {
    arithmetic!(add: f64x2_add, sub: f64x2_sub, mul: f64x2_mul, div: f64x2_div, less: f64x2_lt);
    arithmetic!(at_most: f64x2_le, equal: f64x2_eq);

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(v128, v128) -> v128) -> Self {
        Self([combine(self.0[0], other.0[0]), combine(self.0[1], other.0[1])])
    }
    #[inline(always)]
    fn from_codes<L: Word>(codes: &[L]) -> Self {
        match L::BITS {
            32 => Self::from_integers(load::<1>(codes)[0]),
            _ => Self::from_wide(load(codes)),
        }
    }
    #[inline(always)]
    fn any(self) -> bool {
        v128_any_true(v128_or(self.0[0], self.0[1]))
    }
    #[inline(always)]
    fn round(self) -> Self {
        self.map(|pair| f64x2_sub(f64x2_add(pair, Self::ROUNDER), Self::ROUNDER))
    }
    #[inline(always)]
    fn anchored(self) -> Self {
        self.map(|pair| f64x2_add(pair, Self::ROUNDER))
    }
    #[inline(always)]
    fn split(self) -> (Self, Self) {
        let fractions = self.map(|pair| v128_and(pair, u64x2_splat((1 << 52) - 1)));
        (Self::from_wide(self.map(|pair| u64x2_shr(pair, 52)).0), fractions.or(Self::splat(1.0)))
    }
    #[inline(always)]
    fn nearest_field(self) -> (Self, Self) {
        let biased = self.map(|pair| f64x2_add(pair, Self::ROUNDER));
        (biased.map(|pair| f64x2_sub(pair, Self::ROUNDER)), biased.map(|pair| u64x2_shl(pair, 52)))
    }
    #[inline(always)]
    fn splat(value: f64) -> Self {
        Self([f64x2_splat(value); 2])
    }
    #[inline(always)]
    fn abs(self) -> Self {
        self.map(|pair| v128_and(pair, i64x2_splat(i64::MAX)))
    }
    #[inline(always)]
    fn top_words(self) -> v128 {
        i32x4_shuffle::<1, 3, 5, 7>(self.0[0], self.0[1])
    }
    #[inline(always)]
    fn nearest(self) -> v128 {
        let [low, high] = self.map(|pair| f64x2_add(pair, Self::ROUNDER)).0;
        i32x4_shuffle::<0, 2, 4, 6>(low, high)
    }
    #[inline(always)]
    fn store_nearest<L: Word>(self, codes: &mut [L]) {
        match L::BITS {
            32 => store(codes, [self.nearest()]),
            _ => store(codes, self.nearest_wide()),
        }
    }
    #[inline(always)]
    fn replace(self, mask: v128, other: Self) -> Self {
        let [low, high] = doubled(mask).0;
        Self([
            v128_bitselect(other.0[0], self.0[0], low),
            v128_bitselect(other.0[1], self.0[1], high),
        ])
    }
    #[inline(always)]
    fn from_integers(integers: v128) -> Self {
        Self([integers, upper_half(integers)]).map(|low| f64x2_convert_low_i32x4(low))
    }
}
