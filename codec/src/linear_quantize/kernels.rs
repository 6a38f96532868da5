//! SIMD128 kernels. Each does the whole blocks at the start of its input, to the same bits as the
//! scalar definitions in `range` and `scale`, which do the rest.
//!
//! WebAssembly has no fused multiply-add and its float-to-integer conversions are slow, so the
//! kernels reach the same results by other routes.

use alloc::vec::Vec;

use bytemuck::cast;

use super::range::{Float, Range};
use super::scale::Scale;
use crate::dtype::Dtype;
use crate::simd::*;

/// Added to a smaller whole number, these put it in the low bits of the significand.
const TWO_23: f32 = (1 << 23) as f32;
const TWO_52: f64 = (1u64 << 52) as f64;
const TWO_32: f64 = (1u64 << 32) as f64;

const SCAN_VECTORS: usize = 8;

/// The range of the first values, and how many they are. `None` leaves all to the scalar scan,
/// which names a value that is not finite.
pub(super) fn scan<T: Float>(data: &[u8]) -> Option<(Range<T>, usize)> {
    let blocks = groups::<SCAN_VECTORS>(data);
    let range = if T::DTYPE == Dtype::Float32 { scan_f32(blocks) } else { scan_f64(blocks) };
    let finite = !blocks.is_empty() && range.min.is_finite() && range.max.is_finite();
    finite.then(|| (range.narrow(), size_of_val(blocks) / size_of::<T>()))
}

#[inline(always)]
fn reduce(v: [v128; SCAN_VECTORS], op: impl Fn(v128, v128) -> v128) -> v128 {
    op(op(op(v[0], v[1]), op(v[2], v[3])), op(op(v[4], v[5]), op(v[6], v[7])))
}

/// Compares bits as integers, which orders the zeros and makes NaNs the extremes.
fn scan_f32(blocks: &[[[u8; 16]; SCAN_VECTORS]]) -> Range<f64> {
    let (mut least, mut most, mut signed) = (u32x4_splat(!0), u32x4_splat(0), i32x4_splat(-1));
    for block in blocks {
        least = u32x4_min(least, reduce(cast(*block), |a, b| u32x4_min(a, b)));
        most = u32x4_max(most, reduce(cast(*block), |a, b| u32x4_max(a, b)));
        signed = i32x4_max(signed, reduce(cast(*block), |a, b| i32x4_max(a, b)));
    }
    let nearest_zero = cast::<_, [u32; 4]>(least).into_iter().fold(u32::MAX, u32::min);
    let most_negative = cast::<_, [u32; 4]>(most).into_iter().fold(0, u32::max);
    let most_positive = cast::<_, [i32; 4]>(signed).into_iter().fold(-1, i32::max);
    let min = if most_negative >> 31 == 1 { most_negative } else { nearest_zero };
    let max = u32::try_from(most_positive).unwrap_or(nearest_zero);
    Range { min: f32::from_bits(min), max: f32::from_bits(max) }.widen()
}

fn scan_f64(blocks: &[[[u8; 16]; SCAN_VECTORS]]) -> Range<f64> {
    let (mut least, mut most) = (f64x2_splat(f64::INFINITY), f64x2_splat(f64::NEG_INFINITY));
    // Integer maxima of the upper halves show which signs occur, and any NaN.
    let (mut unsigned, mut signed) = (u32x4_splat(0), i32x4_splat(-1));
    for block in blocks {
        least = f64x2_pmin(least, reduce(cast(*block), |a, b| f64x2_pmin(a, b)));
        most = f64x2_pmax(most, reduce(cast(*block), |a, b| f64x2_pmax(a, b)));
        unsigned = u32x4_max(unsigned, reduce(cast(*block), |a, b| u32x4_max(a, b)));
        signed = i32x4_max(signed, reduce(cast(*block), |a, b| i32x4_max(a, b)));
    }
    let unsigned = u32x4_extract_lane::<1>(unsigned).max(u32x4_extract_lane::<3>(unsigned));
    let signed = i32x4_extract_lane::<1>(signed).max(i32x4_extract_lane::<3>(signed));
    if unsigned >= 0xfff0_0000 || signed >= 0x7ff0_0000 {
        return Range { min: f64::NEG_INFINITY, max: f64::INFINITY };
    }
    let min = f64x2_extract_lane::<0>(least).min(f64x2_extract_lane::<1>(least)).abs();
    let max = f64x2_extract_lane::<0>(most).max(f64x2_extract_lane::<1>(most)).abs();
    Range {
        min: if unsigned >> 31 == 1 { -min } else { min },
        max: if signed < 0 { -max } else { max },
    }
}

/// What a value less the minimum is divided by, and the most that the result can be.
fn divisor_and_limit<T: Float>(range: Range<T>) -> (f64, f64) {
    if range.min == range.max { (1.0, 0.0) } else { (range.width().into(), 1.0) }
}

/// Appends the codes of the first values; none if one of them might lie outside the range.
pub(super) fn encode<T: Float>(range: Range<T>, scale: Scale, data: &[u8], codes: &mut Vec<u8>) {
    let in_range = match T::DTYPE {
        Dtype::Float32 => encode_f32(range.widen().narrow(), scale, data, codes),
        _ => encode_f64(range.widen(), scale, data, codes),
    };
    if !in_range {
        codes.clear();
    }
}

fn encode_f32(range: Range<f32>, scale: Scale, data: &[u8], codes: &mut Vec<u8>) -> bool {
    let (divisor, limit) = divisor_and_limit(range);
    let (min, divisor) = (f32x4_splat(range.min), f32x4_splat(divisor as f32));
    let mut highest = u32x4_splat(0);
    let mut normalise = |values| {
        let t = f32x4_div(f32x4_sub(values, min), divisor);
        highest = u32x4_max(highest, t);
        t
    };
    // Up to 16 bits, no float32 `t` gets another code for rounding twice.
    let (factor, narrower) = (f32x4_splat(scale.max_code() as f32), Narrower::new());
    let mut short = |values| {
        let code = f32x4_floor(f32x4_add(f32x4_mul(normalise(values), factor), f32x4_splat(0.5)));
        v128_and(f32x4_add(code, f32x4_splat(TWO_23)), u32x4_splat(0xffff))
    };
    match scale.word_bytes() {
        1 => map_vectors::<4, 1, 2>(data, codes, |[a, b, c, d]| {
            [to_bytes(narrower, [short(a), short(b), short(c), short(d)])]
        }),
        2 => map_vectors::<2, 1, 4>(data, codes, |[a, b]| [low_words(short(a), short(b))]),
        4 => {
            let scale = Medium::new(scale);
            map_vectors::<1, 1, 4>(data, codes, |[values]| {
                [scale.codes(promote(normalise(values)))]
            });
        }
        _ => {
            let scale = Long::new(scale);
            map_vectors::<1, 2, 1>(data, codes, |[values]| {
                let [low, high] = promote(normalise(values));
                [scale.codes(low), scale.codes(high)]
            });
        }
    }
    // As integers, negative numbers and NaNs are all above the limit.
    !v128_any_true(u32x4_gt(highest, f32x4_splat(limit as f32)))
}

fn encode_f64(range: Range<f64>, scale: Scale, data: &[u8], codes: &mut Vec<u8>) -> bool {
    let (divisor, limit) = divisor_and_limit(range);
    let [min, divisor, limit] = [range.min, divisor, limit].map(|value| f64x2_splat(value));
    let mut signs = u64x2_splat(0);
    let mut normalise = |values| {
        let t = f64x2_div(f64x2_sub(values, min), divisor);
        signs = v128_or(signs, v128_or(t, i64x2_sub(limit, t)));
        t
    };
    if scale.word_bytes() == 8 {
        let scale = Long::new(scale);
        map_vectors::<1, 1, 2>(data, codes, |[values]| [scale.codes(normalise(values))]);
    } else {
        let (medium, narrower) = (Medium::new(scale), Narrower::new());
        let mut four = |a, b| medium.codes([normalise(a), normalise(b)]);
        match scale.word_bytes() {
            1 => map_vectors::<8, 1, 1>(data, codes, |[a, b, c, d, e, f, g, h]| {
                [to_bytes(narrower, [four(a, b), four(c, d), four(e, f), four(g, h)])]
            }),
            2 => map_vectors::<4, 1, 2>(data, codes, |[a, b, c, d]| {
                [low_words(four(a, b), four(c, d))]
            }),
            _ => map_vectors::<2, 1, 2>(data, codes, |[a, b]| [four(a, b)]),
        }
    }
    i64x2_bitmask(signs) == 0
}

/// Appends the values of the first codes, and returns the bitwise OR of those codes.
pub(super) fn decode<T: Float>(
    range: Range<T>,
    scale: Scale,
    codes: &[u8],
    data: &mut Vec<u8>,
) -> u64 {
    let used = match T::DTYPE {
        Dtype::Float32 => decode_f32(range.widen().narrow(), scale, codes, data),
        _ => decode_f64(range.widen(), scale, codes, data),
    };
    let mut used = u64x2_extract_lane::<0>(used) | u64x2_extract_lane::<1>(used);
    for half in [32, 16, 8].into_iter().filter(|&half| half >= 8 * scale.word_bytes()) {
        used = (used | used >> half) & ((1 << half) - 1);
    }
    used
}

/// [`map_vectors`] over single vectors of codes, which returns their bitwise OR.
#[inline(always)]
fn map_codes<const OUT: usize, const UNROLL: usize>(
    codes: &[u8],
    data: &mut Vec<u8>,
    map: impl Fn(v128) -> [v128; OUT],
) -> v128 {
    let mut used = u64x2_splat(0);
    map_vectors::<1, OUT, UNROLL>(codes, data, |[codes]| {
        used = v128_or(used, codes);
        map(codes)
    });
    used
}

// No `t` is negative, so the decoders need not clamp to the minimum.
fn decode_f32(range: Range<f32>, scale: Scale, codes: &[u8], data: &mut Vec<u8>) -> v128 {
    let [min, max, width] = [range.min, range.max, range.width()].map(|value| f32x4_splat(value));
    let value = |t| f32x4_pmin(f32x4_add(min, f32x4_mul(t, width)), max);
    let factor = f32x4_splat(scale.max_code() as f32);
    let short = |codes| value(f32x4_div(f32x4_convert_i32x4(codes), factor));
    match scale.word_bytes() {
        1 => map_codes::<4, 2>(codes, data, |codes| {
            let [a, b, c, d] = from_bytes(codes);
            [short(a), short(b), short(c), short(d)]
        }),
        2 => map_codes::<2, 4>(codes, data, |codes| {
            let [a, b] = from_shorts(codes);
            [short(a), short(b)]
        }),
        4 => map_codes::<1, 4>(codes, data, |codes| [value(demote(Medium::places(scale, codes)))]),
        _ => {
            let (scale, mut used) = (Long::new(scale), u64x2_splat(0));
            map_vectors::<2, 1, 1>(codes, data, |[a, b]| {
                used = v128_or(used, v128_or(a, b));
                [value(demote([scale.places(a), scale.places(b)]))]
            });
            used
        }
    }
}

fn decode_f64(range: Range<f64>, scale: Scale, codes: &[u8], data: &mut Vec<u8>) -> v128 {
    let [min, max, width] = [range.min, range.max, range.width()].map(|value| f64x2_splat(value));
    let value = |t| f64x2_pmin(f64x2_add(min, f64x2_mul(t, width)), max);
    let (reciprocal, both) =
        (Reciprocal::new(scale), |[low, high]: [v128; 2]| [value(low), value(high)]);
    match scale.word_bytes() {
        1 => map_codes::<8, 1>(codes, data, |codes| {
            cast(each!(from_bytes(codes), |codes| both(reciprocal.places(codes))))
        }),
        2 => map_codes::<4, 2>(codes, data, |codes| {
            let [a, b] = from_shorts(codes);
            cast([both(reciprocal.places(a)), both(reciprocal.places(b))])
        }),
        4 => map_codes::<2, 2>(codes, data, |codes| both(Medium::places(scale, codes))),
        _ => {
            let scale = Long::new(scale);
            map_codes::<1, 2>(codes, data, |codes| [value(scale.places(codes))])
        }
    }
}

/// `1 / S` in two parts, for codes of up to 16 bits. A product with the first is exact, and the sum
/// errs by far less than any `code / S` is away from a tie, so it rounds as that division does.
#[derive(Clone, Copy)]
struct Reciprocal(v128, v128);

impl Reciprocal {
    fn new(scale: Scale) -> Self {
        let factor = scale.max_code() as f64;
        let high = f64::from_bits((1.0 / factor).to_bits() & !0xffff);
        Self(f64x2_splat(high), f64x2_splat((1.0 - factor * high) / factor))
    }

    /// Where four codes in 32-bit lanes lie in [0, 1].
    #[inline(always)]
    fn places(self, codes: v128) -> [v128; 2] {
        let place = |two| {
            let codes = f64x2_convert_low_i32x4(two);
            f64x2_add(f64x2_mul(codes, self.0), f64x2_mul(codes, self.1))
        };
        [place(codes), place(u64x2_shuffle::<1, 1>(codes, codes))]
    }
}

/// The scale in float64, up to 32 bits.
///
/// `t·S` and `t·S + 0.5` are equally finely spaced just below a boundary between two codes, so
/// rounding twice crosses it exactly when rounding once does. The exception is the boundary
/// between codes 0 and 1, where `t·S` is below 0.5; a comparison settles that one.
#[derive(Clone, Copy)]
struct Medium {
    factor: v128,
    least_nonzero: v128,
}

impl Medium {
    fn new(scale: Scale) -> Self {
        let factor = scale.max_code() as f64;
        let mut least_nonzero = (0.5 / factor).next_up();
        while scale.to_code(least_nonzero.next_down()) > 0 {
            least_nonzero = least_nonzero.next_down();
        }
        Self { factor: f64x2_splat(factor), least_nonzero: f64x2_splat(least_nonzero) }
    }

    /// Four 32-bit codes.
    #[inline(always)]
    fn codes(self, [low, high]: [v128; 2]) -> v128 {
        let two = |t| {
            let code = f64x2_floor(f64x2_add(f64x2_mul(t, self.factor), f64x2_splat(0.5)));
            v128_and(f64x2_add(code, f64x2_splat(TWO_52)), f64x2_le(self.least_nonzero, t))
        };
        u32x4_shuffle::<0, 2, 4, 6>(two(low), two(high))
    }

    /// Where four 32-bit codes lie in [0, 1].
    #[inline(always)]
    fn places(scale: Scale, codes: v128) -> [v128; 2] {
        let (factor, upper) = (f64x2_splat(scale.max_code() as f64), u32x4_splat(0x4330_0000));
        let place = |biased| f64x2_div(f64x2_sub(biased, f64x2_splat(TWO_52)), factor);
        [
            place(u32x4_shuffle::<0, 4, 1, 5>(codes, upper)),
            place(u32x4_shuffle::<2, 6, 3, 7>(codes, upper)),
        ]
    }
}

/// The scale from 33 bits up. `S` is `2^bits − 1` or `2^bits`, so a product with it is a
/// difference of two exact terms, and its rounding error needs no fused multiply-add.
#[derive(Clone, Copy)]
struct Long {
    factor: v128,
    power: v128,
    /// All ones if `S` is `2^bits − 1`.
    less_one: v128,
}

impl Long {
    fn new(scale: Scale) -> Self {
        let factor = f64x2_splat(scale.max_code() as f64);
        let power = f64x2_splat((1u64 << (scale.bits() - 1)) as f64 * 2.0);
        Self { factor, power, less_one: f64x2_ne(factor, power) }
    }

    /// `t·S` rounded, and what the rounding lost.
    #[inline(always)]
    fn product(self, t: v128) -> (v128, v128) {
        let (large, small) = (f64x2_mul(t, self.power), v128_and(t, self.less_one));
        let rounded = f64x2_sub(large, small);
        (rounded, f64x2_sub(f64x2_sub(large, rounded), small))
    }

    #[inline(always)]
    fn codes(self, t: v128) -> v128 {
        let (product, lost) = self.product(t);
        let whole = f64x2_floor(product);
        let rounds_up = f64x2_le(f64x2_sub(f64x2_splat(0.5), f64x2_sub(product, whole)), lost);
        let high = f64x2_floor(f64x2_mul(whole, f64x2_splat(1.0 / TWO_32)));
        let low = f64x2_sub(whole, f64x2_mul(high, f64x2_splat(TWO_32)));
        let bias = f64x2_splat(TWO_52);
        let code =
            u64x2_add(u64x2_shl(f64x2_add(high, bias), 32), v128_xor(f64x2_add(low, bias), bias));
        // A true comparison is −1: this rounds up, then clamps 2^bits.
        u64x2_add(u64x2_sub(code, rounds_up), f64x2_eq(whole, self.power))
    }

    /// The steps of a double-double division by `S`.
    #[inline(always)]
    fn places(self, codes: v128) -> v128 {
        let bias = f64x2_splat(TWO_52);
        let exact = |half| f64x2_sub(v128_or(half, bias), bias);
        let high = f64x2_mul(exact(u64x2_shr(codes, 32)), f64x2_splat(TWO_32));
        let low = exact(v128_and(codes, u64x2_splat(0xffff_ffff)));
        let code = f64x2_add(high, low);
        let code_lost = f64x2_sub(low, f64x2_sub(code, high));
        let quotient = f64x2_div(code, self.factor);
        let (product, lost) = self.product(quotient);
        let remainder = f64x2_add(f64x2_sub(f64x2_sub(code, product), lost), code_lost);
        f64x2_add(quotient, f64x2_div(remainder, self.factor))
    }
}

#[inline(always)]
fn to_bytes(narrower: Narrower, [a, b, c, d]: [v128; 4]) -> v128 {
    u8x16_narrow_i16x8(narrower.words(a, b), narrower.words(c, d))
}

#[inline(always)]
fn from_shorts(codes: v128) -> [v128; 2] {
    [u32x4_extend_low_u16x8(codes), u32x4_extend_high_u16x8(codes)]
}

#[inline(always)]
fn from_bytes(codes: v128) -> [v128; 4] {
    cast([from_shorts(u16x8_extend_low_u8x16(codes)), from_shorts(u16x8_extend_high_u8x16(codes))])
}
