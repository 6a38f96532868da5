//! Kernels for integers that are too large for `f64` alone. They serve both ways.

use super::blocks::BLOCK;
use super::quad::{Doubles, Quad};
use crate::simd::*;
use crate::word::{Blank, Word};

/// `to + ⌊((integer − from) × numerator + offset) / denominator⌋`, for integers up to `from + span`.
#[derive(Clone, Copy)]
pub struct Rescale {
    /// Sign-extended, if the integers are signed.
    pub from: u64,
    pub span: u64,
    pub to: u64,
    pub numerator: u64,
    pub denominator: u64,
    /// Less than the denominator.
    pub offset: u64,
}

impl Rescale {
    /// From words of 32 bits to those of `O`, by a fraction of 64 bits that is rounded up. Its
    /// error is too small to reach the next multiple of `1 / denominator`.
    #[inline(never)]
    pub fn short<O: Word>(self, signed: bool, input: &[u8], output: &mut [Blank]) -> usize {
        let Self { numerator, denominator, .. } = self;
        if denominator >> 32 != 0 {
            return 0;
        }
        // Only a grid, whose ratio is whole, starts below the least word.
        let skipped =
            if signed { (i64::from(i32::MIN) - self.from as i64).max(0) as u64 } else { 0 };
        let (from, whole) = (self.from.plus(skipped), numerator / denominator);
        let span = (self.span - skipped).min(u64::from(u32::MAX >> u32::from(signed)).minus(from));
        let (from, span) = (u32x4_splat(from as u32), u32x4_splat(span as u32));
        let (to, whole) =
            (repeat(O::wrap(self.to.plus(skipped.times(whole)))), repeat(O::wrap(whole)));
        let digits = |part: u64| {
            let low = (((part << 32) % denominator) << 32).div_ceil(denominator);
            (u64x2_splat((part << 32) / denominator), u64x2_splat(low))
        };
        let (ratio, lead) = (digits(numerator % denominator), digits(self.offset));
        let mut done = 0;
        for (input, output) in
            input.as_chunks::<64>().0.iter().zip(output.chunks_exact_mut(BLOCK * O::BYTES))
        {
            let offsets @ [a, b, c, d] = each!(load(input), |words| i32x4_sub(words, from));
            if v128_any_true(u32x4_gt(u32x4_max(u32x4_max(a, b), u32x4_max(c, d)), span)) {
                break;
            }
            each!(QUADS, |quad| {
                let (wide, output) =
                    (Doubles(widen_unsigned(offsets[quad])), &mut output[4 * quad * O::BYTES..]);
                let parts = wide.map(
                    #[inline(always)]
                    |pair| {
                        let carry = u64x2_shr(i64x2_add(i64x2_mul(pair, ratio.1), lead.1), 32);
                        i64x2_add(i64x2_add(i64x2_mul(pair, ratio.0), lead.0), carry)
                    },
                );
                if O::BITS == 32 {
                    let wholes = i32x4_add(i32x4_mul(offsets[quad], whole), to);
                    put(output, [i32x4_add(wholes, parts.top_words())]);
                } else {
                    let wholes = wide.map(|pair| i64x2_add(i64x2_mul(pair, whole), to));
                    put(output, wholes.zip(parts, |a, b| i64x2_add(a, u64x2_shr(b, 32))).0);
                }
            });
            done += BLOCK;
        }
        done
    }

    /// From words of 64 bits to those of `O`, by a ratio of at most 1. All are within the span.
    #[inline(never)]
    pub fn shrink<O: Word>(self, input: &[u8], output: &mut [Blank]) -> usize {
        let fraction = Fraction::new(self, self.numerator);
        if O::BITS == 32 && self.span as f64 * fraction.ratio >= Fraction::MAX_ESTIMATE {
            return 0;
        }
        self.map::<O>(
            input,
            output,
            #[inline(always)]
            |offsets| Some(fraction.of(offsets, O::BITS == 32)),
        )
    }

    /// Between words of 64 bits, by any ratio.
    #[inline(never)]
    pub fn stretch(self, input: &[u8], output: &mut [Blank]) -> usize {
        let (whole, part) =
            (u64x2_splat(self.numerator / self.denominator), self.numerator % self.denominator);
        let (fraction, top_bit) = (Fraction::new(self, part), u64x2_splat(1 << 63));
        // Seen through, the comparison would become an unsigned one, which is far slower.
        let span = core::hint::black_box(v128_xor(u64x2_splat(self.span), top_bit));
        self.map::<u64>(
            input,
            output,
            #[inline(always)]
            |offsets| {
                if offsets.map(|pair| i64x2_gt(v128_xor(pair, top_bit), span)).any() {
                    return None;
                }
                let wholes = offsets.map(|pair| i64x2_mul(pair, whole));
                Some(if part == 0 {
                    wholes
                } else {
                    wholes.zip(fraction.of(offsets, false), |a, b| i64x2_add(a, b))
                })
            },
        )
    }

    /// `scale` takes four offsets from `from` to offsets from `to`, if it covers them.
    #[inline(always)]
    fn map<O: Word>(
        self,
        input: &[u8],
        output: &mut [Blank],
        scale: impl Fn(Doubles) -> Option<Doubles>,
    ) -> usize {
        let (from, to) = (u64x2_splat(self.from), repeat(O::wrap(self.to)));
        let mut done = 0;
        for (input, output) in
            input.as_chunks::<32>().0.iter().zip(output.chunks_exact_mut(4 * O::BYTES))
        {
            let Some(offsets) = scale(Doubles(load(input)).map(|pair| i64x2_sub(pair, from)))
            else {
                break;
            };
            match O::BITS {
                32 => put(output, [i32x4_add(bottom_words(offsets), to)]),
                _ => put(output, offsets.map(|pair| i64x2_add(pair, to)).0),
            }
            done += 4;
        }
        done / BLOCK * BLOCK
    }
}

#[inline(always)]
fn bottom_words(Doubles([low, high]): Doubles) -> v128 {
    i32x4_shuffle::<0, 2, 4, 6>(low, high)
}

/// `⌊(integer × numerator + offset) / denominator⌋`, for a numerator up to the denominator.
///
/// Floats estimate a short quotient. Of a long one they estimate what is left once the integer's
/// upper half has been multiplied by the whole part of `ratio × 2^32`.
struct Fraction {
    ratio: f64,
    upper_whole: v128,
    upper_part: v128,
    lead: v128,
    numerator: v128,
    denominator: v128,
    offset: v128,
}

impl Fraction {
    /// Up to here, an estimate is within three of the last places of [`Self::ANCHOR`].
    const MAX_ESTIMATE: f64 = (1u64 << 33) as f64;

    /// An estimate that is added to this has [`Self::PLACES`] bits after the point.
    const ANCHOR: f64 = 2.0 * Self::MAX_ESTIMATE;
    const PLACES: u32 = 18;

    /// Estimates are raised by half as many last places, so that none is too low. One that is
    /// less than this above an integer may be too high.
    const DOUBT: u32 = 8;

    #[inline(always)]
    fn new(Rescale { denominator, offset, .. }: Rescale, numerator: u64) -> Self {
        let share = |part: f64| part / denominator as f64;
        let upper_whole = ((u128::from(numerator) << 32) / u128::from(denominator)) as u64;
        let upper_part = (numerator << 32).minus(upper_whole.times(denominator));
        // The half changes no quotient, and keeps those of a small denominator out of doubt.
        let lead =
            share(offset as f64 + 0.5) + f64::from(Self::DOUBT / 2) / f64::from(1 << Self::PLACES);
        Self {
            ratio: share(numerator as f64),
            upper_whole: u64x2_splat(upper_whole),
            upper_part: f64x2_splat(share(upper_part as f64)),
            lead: f64x2_splat(lead + Self::ANCHOR),
            numerator: u64x2_splat(numerator),
            denominator: u64x2_splat(denominator),
            offset: u64x2_splat(offset),
        }
    }

    /// The lanes hold integers, before and after.
    #[inline(always)]
    fn of(&self, integers: Doubles, is_short: bool) -> Doubles {
        let (ratio, whole) = (f64x2_splat(self.ratio), f64x2_splat((1u64 << 52) as f64));
        let float = |half| f64x2_sub(v128_or(half, whole), whole);
        let estimates = integers.map(
            #[inline(always)]
            |pair| {
                let product = if is_short {
                    f64x2_mul(unsigned_to_doubles(pair), ratio)
                } else {
                    let lower = f64x2_mul(float(v128_and(pair, u64x2_splat(0xffff_ffff))), ratio);
                    f64x2_add(f64x2_mul(float(u64x2_shr(pair, 32)), self.upper_part), lower)
                };
                f64x2_add(product, self.lead)
            },
        );
        let anchor = u64x2_splat(Self::ANCHOR.to_bits() >> Self::PLACES);
        let mut quotients = estimates.map(|pair| i64x2_sub(u64x2_shr(pair, Self::PLACES), anchor));
        if !is_short {
            let uppers = integers.map(|pair| i64x2_mul(u64x2_shr(pair, 32), self.upper_whole));
            quotients = quotients.zip(uppers, |a, b| i64x2_add(a, b));
        }
        let places = u32x4_splat((1 << Self::PLACES) - Self::DOUBT);
        let doubts = i32x4_eq(v128_and(bottom_words(estimates), places), u32x4_splat(0));
        if !v128_any_true(doubts) {
            return quotients;
        }
        core::hint::cold_path();
        // Where there is doubt the remainder is small, so 64 bits of it tell its sign.
        let are_short = integers.zip(
            quotients,
            #[inline(always)]
            |integers, quotients| {
                let exact = i64x2_add(i64x2_mul(integers, self.numerator), self.offset);
                u64x2_shr(i64x2_sub(exact, i64x2_mul(quotients, self.denominator)), 63)
            },
        );
        quotients.zip(are_short.and(Doubles(widen_unsigned(doubts))), |a, b| i64x2_sub(a, b))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::Dtype::*;
    use crate::linquant::values::Precision::*;
    use crate::linquant::values::testing::check_kernels;
    use crate::random::{Random, cases};

    #[test]
    fn integers_beyond_floats_are_as_defined() {
        for (dtype, range) in
            cases([(Int64, [-9e18, 9e18]), (Int64, [2e17, 3e17]), (Uint64, [1e17, 1.8e19])])
        {
            for precision in [Within(1e12), Within(1e5), Within(8e18), Bits(20), Bits(32), Bits(48)]
            {
                check_kernels(dtype, precision, range);
            }
            for precision in [Within(1.0), Within(100.0), Bits(52), Bits(56), Bits(63)] {
                check_kernels(dtype, precision, range);
            }
        }
        check_kernels(Int64, Within(1.0), [-1e13, 1e13]);
        check_kernels(Int32, Bits(29), [-2e9, 2e9]);
        check_kernels(Uint32, Bits(31), [0.0, 4e9]);
    }

    /// Whether the kernel gives the quotient of `integer`, in a block of nothing else.
    fn is_right<I: Word, O: Word>(
        rescale: Rescale,
        integer: u64,
        kernel: impl Fn(Rescale, &[u8], &mut [Blank]) -> usize,
    ) -> bool {
        let (input, mut output) = ([I::wrap(integer); BLOCK], [O::ZERO; BLOCK]);
        let done =
            kernel(rescale, bytemuck::cast_slice(&input), super::super::as_blanks(&mut output));
        let product =
            u128::from(integer) * u128::from(rescale.numerator) + u128::from(rescale.offset);
        done == BLOCK
            && output == [O::wrap((product / u128::from(rescale.denominator)) as u64); BLOCK]
    }

    #[test]
    fn quotients_next_to_an_integer_are_exact() {
        let mut random = Random(1);
        for _ in 0..if cfg!(miri) { 10 } else { 20_000 } {
            let [a, b, c] = [0; 3].map(|_| {
                let bits = [u64::MAX, random.bits()][random.bits() as usize % 2];
                (bits >> [0, 32, random.bits() % 64][random.bits() as usize % 3]).max(1)
            });
            let (small, large) = (a.min(b), a.max(b));
            for (numerator, denominator) in [(small, large), (large, small)] {
                let (integer, span) = (denominator - c % denominator, denominator);
                let rest = (u128::from(integer) * u128::from(numerator) % u128::from(span)) as u64;
                // These leave the least remainder and the greatest.
                for offset in [(span - rest) % span, span - rest - 1] {
                    let it = Rescale { from: 0, span, to: 0, numerator, denominator, offset };
                    let (shrinks, is_short) = (numerator == small, span >> 32 == 0);
                    assert!(is_right::<u64, u64>(it, integer, Rescale::stretch));
                    assert!(!shrinks || is_right::<u64, u64>(it, integer, Rescale::shrink::<u64>));
                    if shrinks && small >> 32 == 0 {
                        assert!(is_right::<u64, u32>(it, integer, Rescale::shrink::<u32>));
                    }
                    if is_short {
                        assert!(is_right::<u32, u32>(it, integer, |it, a, b| it
                            .short::<u32>(false, a, b)));
                        assert!(is_right::<u32, u64>(it, integer, |it, a, b| it
                            .short::<u64>(false, a, b)));
                    }
                }
            }
        }
    }
}
