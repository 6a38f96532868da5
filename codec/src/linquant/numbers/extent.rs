//! The least and greatest of some numbers.

use serde::{Deserialize, Serialize};

use super::scalar::Scalar;
use crate::error::Result;
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::simd;
use crate::word::{Word, with_word, words};

/// The bits of the first and last number in the order of [`Scalar::rank`].
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Extent {
    pub min: u64,
    pub max: u64,
}

impl Extent {
    /// `data` must not be empty.
    pub fn of(scalar: Scalar, data: &[u8]) -> Self {
        let (min, max) = with_word!(scalar.bytes, W => rank_range::<W>(scalar, data));
        Self { min: scalar.with_rank(min), max: scalar.with_rank(max) }
    }

    /// Reads the least number and the greatest.
    pub fn read(scalar: Scalar, cursor: &mut Cursor) -> Result<Self> {
        let min = scalar.read(cursor.take(scalar.bytes)?);
        let extent = Self { min, max: scalar.read(cursor.take(scalar.bytes)?) };
        match extent.is_finite_and_ordered(scalar) {
            true => Ok(extent),
            false => Err(malformed("its minimum and maximum are not finite and in order")),
        }
    }

    /// That of all finite numbers.
    pub fn finite(scalar: Scalar) -> Self {
        match scalar.is_float() {
            true => {
                let max = scalar.exponent_mask() - 1;
                Self { min: max | scalar.sign_bit(), max }
            }
            false => Self { min: scalar.with_rank(0), max: scalar.with_rank(scalar.mask()) },
        }
    }

    /// The least magnitude but zero in `data`, whose extent this is; zero if there is none.
    pub fn least_magnitude(self, scalar: Scalar, data: &[u8]) -> u64 {
        let [min, max] = [self.min, self.max].map(|bits| scalar.magnitude(bits));
        if min.min(max) > 0 && (self.min ^ self.max) & scalar.sign_bit() == 0 {
            return min.min(max);
        }
        with_word!(scalar.bytes, W => least_magnitude::<W>(scalar, data))
    }

    pub fn union(self, other: Self, scalar: Scalar) -> Self {
        let rank = |bits: &u64| scalar.rank(*bits);
        Self {
            min: core::cmp::min_by_key(self.min, other.min, rank),
            max: core::cmp::max_by_key(self.max, other.max, rank),
        }
    }

    pub fn contains(self, scalar: Scalar, bits: u64) -> bool {
        (scalar.rank(self.min)..=scalar.rank(self.max)).contains(&scalar.rank(bits))
    }

    /// As [`Self::contains`], but an end at −0 reaches +0.
    pub fn reaches(self, scalar: Scalar, bits: u64) -> bool {
        Self { max: scalar.without_negative_zero(self.max), ..self }.contains(scalar, bits)
    }

    pub fn is_finite_and_ordered(self, scalar: Scalar) -> bool {
        self.is_finite(scalar) && self.contains(scalar, self.min)
    }

    pub fn is_finite(self, scalar: Scalar) -> bool {
        scalar.is_finite(self.min) && scalar.is_finite(self.max)
    }
}

fn least_magnitude<W: Word>(scalar: Scalar, data: &[u8]) -> u64 {
    // Less one, a zero is the greatest.
    let (least, rest) = match simd::enabled() {
        true => kernels::least_magnitude_less_one::<W>(scalar, data),
        false => (u64::MAX, data),
    };
    let others = words::<W>(rest).map(|bits| scalar.magnitude(bits.into()).minus(1));
    others.fold(least, u64::min).plus(1) & scalar.mask()
}

fn rank_range<W: Word>(scalar: Scalar, data: &[u8]) -> (u64, u64) {
    let data = &if simd::enabled() { kernels::candidates::<W>(scalar, data) } else { data.into() };
    let (sign, magnitude) = (W::wrap(scalar.sign_bit()), W::wrap(scalar.magnitude_mask()));
    let ranks = words::<W>(data).map(|bits| bits ^ (bits.sign_mask() & magnitude) ^ sign);
    let none = (W::wrap(u64::MAX), W::ZERO);
    let (min, max) = ranks.fold(none, |(min, max), rank| (min.min(rank), max.max(rank)));
    (min.into(), max.into())
}

mod kernels {
    use alloc::borrow::Cow;

    use super::{Scalar, Word, words};
    use crate::simd::*;

    const STRIDE: usize = 128;

    /// [`reduce`] with instructions, which are not closures by themselves.
    macro_rules! reduce {
        ($blocks:expr, $($pick:ident),+) => { reduce($blocks, $(|a, b| $pick(a, b)),+) };
    }

    /// A few numbers of `data`, among them the least and the greatest.
    pub fn candidates<W: Word>(scalar: Scalar, data: &[u8]) -> Cow<'_, [u8]> {
        let (blocks, tail) = data.as_chunks::<STRIDE>();
        // Whatever their signs, the ends of some floats are among the unsigned minimum and the
        // signed and unsigned maxima of their bits.
        let found = match (W::BYTES, scalar.sign_bit() != 0 && !scalar.is_float()) {
            _ if blocks.is_empty() => None,
            (1, _) => Some(reduce!(blocks, u8x16_min, u8x16_max, i8x16_min, i8x16_max)),
            (2, _) => Some(reduce!(blocks, u16x8_min, u16x8_max, i16x8_min, i16x8_max)),
            (4, true) => Some(reduce!(blocks, i32x4_min, i32x4_max, first, first)),
            (4, false) => Some(reduce!(blocks, u32x4_min, u32x4_max, i32x4_max, first)),
            _ if scalar.is_float() => doubles(blocks),
            _ => close_longs(blocks, scalar.sign_bit())
                .or_else(|| Some(longs(blocks, scalar.sign_bit()))),
        };
        match found {
            Some(vectors) => [bytemuck::bytes_of(&vectors), tail].concat().into(),
            None => data.into(),
        }
    }

    /// Also returns what is left to do.
    pub fn least_magnitude_less_one<W: Word>(scalar: Scalar, data: &[u8]) -> (u64, &[u8]) {
        let (blocks, tail) = data.as_chunks::<STRIDE>();
        let (one, kept) = (repeat(W::wrap(1)), repeat(W::wrap(scalar.magnitude_mask())));
        macro_rules! least {
            ($abs:ident, $subtract:ident, $min:ident) => {
                match (scalar.is_float(), scalar.sign_bit()) {
                    (true, _) => {
                        least(blocks, |v| $subtract(v128_and(v, kept), one), |a, b| $min(a, b))
                    }
                    (_, 0) => least(blocks, |v| $subtract(v, one), |a, b| $min(a, b)),
                    _ => least(blocks, |v| $subtract($abs(v), one), |a, b| $min(a, b)),
                }
            };
        }
        let lanes = match W::BYTES {
            1 => least!(i8x16_abs, u8x16_sub, u8x16_min),
            2 => least!(i16x8_abs, u16x8_sub, u16x8_min),
            4 => least!(i32x4_abs, u32x4_sub, u32x4_min),
            _ => least!(i64x2_abs, u64x2_sub, u64x2_min),
        };
        (words::<W>(bytemuck::bytes_of(&lanes)).min().map_or(u64::MAX, W::into), tail)
    }

    #[inline(always)]
    fn u64x2_min(a: v128, b: v128) -> v128 {
        let signed = |v| v128_xor(v, u64x2_splat(1 << 63));
        v128_bitselect(b, a, i64x2_gt(signed(a), signed(b)))
    }

    #[inline(always)]
    fn least(
        blocks: &[[u8; STRIDE]],
        key: impl Fn(v128) -> v128,
        min: impl Fn(v128, v128) -> v128,
    ) -> v128 {
        let mut kept = u64x2_splat(u64::MAX);
        for half in blocks.as_flattened().as_chunks::<64>().0 {
            let [a, b, c, d] = each!(load(half), |v| key(v));
            kept = min(kept, min(min(a, b), min(c, d)));
        }
        kept
    }

    fn first(kept: v128, _: v128) -> v128 {
        kept
    }

    #[inline(always)]
    fn fold(kept: v128, v: &[v128; 8], pick: &impl Fn(v128, v128) -> v128) -> v128 {
        let low = pick(pick(v[0], v[1]), pick(v[2], v[3]));
        pick(kept, pick(low, pick(pick(v[4], v[5]), pick(v[6], v[7]))))
    }

    #[inline(always)]
    fn reduce(
        blocks: &[[u8; STRIDE]],
        a: impl Fn(v128, v128) -> v128,
        b: impl Fn(v128, v128) -> v128,
        c: impl Fn(v128, v128) -> v128,
        d: impl Fn(v128, v128) -> v128,
    ) -> [v128; 4] {
        let mut kept = [load::<1>(&blocks[0])[0]; 4];
        for block in blocks {
            let v = &load(block);
            kept = [
                fold(kept[0], v, &a),
                fold(kept[1], v, &b),
                fold(kept[2], v, &c),
                fold(kept[3], v, &d),
            ];
        }
        kept
    }

    /// For integers within some 2^61 of the first. Read as floats, their offsets keep their order.
    fn close_longs(blocks: &[[u8; STRIDE]], sign_bit: u64) -> Option<[v128; 4]> {
        let rank = (u64::read(&blocks[0]) ^ sign_bit).saturating_sub(1 << 61).min(3 << 62);
        let (origin, beyond) = (u64x2_splat(rank ^ sign_bit), u64x2_splat(3 << 62));
        let [mut min, mut max] = [i64x2_sub(load::<1>(&blocks[0])[0], origin); 2];
        for block in blocks {
            let mut offsets = load(block);
            offsets.iter_mut().for_each(|pair| *pair = i64x2_sub(*pair, origin));
            if v128_any_true(v128_and(fold(offsets[0], &offsets, &|a, b| v128_or(a, b)), beyond)) {
                return None;
            }
            min = fold(min, &offsets, &|a, b| f64x2_pmin(a, b));
            max = fold(max, &offsets, &|a, b| f64x2_pmax(a, b));
        }
        Some(each!([min, max, min, max], |pair| i64x2_add(pair, origin)))
    }

    fn longs(blocks: &[[u8; STRIDE]], sign_bit: u64) -> [v128; 4] {
        // Only signed comparisons exist.
        let flip = u64x2_splat(sign_bit ^ 1 << 63);
        let least = |a, b| v128_bitselect(b, a, i64x2_gt(a, b));
        let greatest = |a, b| v128_bitselect(a, b, i64x2_gt(a, b));
        let [mut min, mut max] = [v128_xor(load::<1>(&blocks[0])[0], flip); 2];
        for half in blocks.as_flattened().as_chunks::<64>().0 {
            let [a, b, c, d] = each!(load(half), |pair| v128_xor(pair, flip));
            min = least(min, least(least(a, b), least(c, d)));
            max = greatest(max, greatest(greatest(a, b), greatest(c, d)));
        }
        each!([min, max, min, max], |pair| v128_xor(pair, flip))
    }

    /// There is no 64-bit integer minimum, and the float one is blind to NaN and to the sign of
    /// zero. The upper halves of the numbers show when that could matter.
    fn doubles(blocks: &[[u8; STRIDE]]) -> Option<[v128; 4]> {
        let [min, max, unsigned, signed] =
            reduce!(blocks, f64x2_pmin, f64x2_pmax, u32x4_max, i32x4_max);
        let tops = |v| [u32x4_extract_lane::<1>(v), u32x4_extract_lane::<3>(v)];
        let infinite = |top: &u32| top & 0x7ff0_0000 == 0x7ff0_0000;
        let zero = f64x2_splat(0.0);
        let ends_at_zero = v128_or(f64x2_eq(min, zero), f64x2_eq(max, zero));
        let both_signs = v128_xor(i64x2_shr(unsigned, 63), i64x2_shr(signed, 63));
        let doubtful = tops(unsigned).iter().chain(&tops(signed)).any(infinite)
            || v128_any_true(v128_and(ends_at_zero, both_signs));
        (!doubtful).then_some([min, max, min, max])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::Dtype;
    use crate::random::{Random, cases};
    use crate::simd::testing::agreed;
    use alloc::vec::Vec;

    #[test]
    fn kernels_find_the_defined_extent_of_any_bits() {
        let mut random = Random(1);
        for scalar in cases(Dtype::ALL).copied().map(Scalar::of) {
            // All bits; none negative; and only zeros of both signs.
            for kept in [u64::MAX, scalar.mask() >> 2, scalar.sign_bit()] {
                let mut data = Vec::new();
                (0..301).for_each(|_| scalar.push(random.bits() & kept, &mut data));
                agreed(|| {
                    let Extent { min, max } = Extent::of(scalar, &data);
                    (min, max, Extent { min, max }.least_magnitude(scalar, &data))
                });
            }
        }
    }

    #[test]
    fn long_integers_have_the_defined_extent_however_far_apart() {
        let mut random = Random(1);
        for scalar in [Dtype::Int64, Dtype::Uint64].map(Scalar::of) {
            for eighths in cases(0..64u64) {
                let first = (eighths << 61).plus(random.bits() % 3).minus(1);
                let other = (eighths / 8) << 61;
                for other in [other.minus(2), other.minus(1), other, other + 1] {
                    let mut numbers = [first; 48];
                    numbers[1 + random.bits() as usize % 47] = other;
                    agreed(|| {
                        let Extent { min, max } =
                            Extent::of(scalar, bytemuck::cast_slice(&numbers));
                        (min, max)
                    });
                }
            }
        }
    }
}
