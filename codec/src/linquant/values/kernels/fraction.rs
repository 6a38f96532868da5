//! Rescaling integers of 64 bits by a ratio that is not whole.
//!
//! Floats estimate a short quotient. Of a long one they estimate what is left once the integer has
//! been multiplied by the ratio's whole part, and its upper half by the next 32 bits of the ratio.

use super::blocks::BLOCK;
use super::ratio::Rescale;
use crate::simd::*;
use crate::word::{Blank, Word};

/// Up to here, an estimate is within three of the last places of [`ANCHOR`].
const MAX_ESTIMATE: f64 = (1u64 << 33) as f64;

/// An estimate that is added to this has [`PLACES`] bits after the point.
const ANCHOR: f64 = 2.0 * MAX_ESTIMATE;
const PLACES: u32 = 18;

/// Estimates are raised by half as many last places, so that none is too low. One that is less
/// than this above an integer may be too high.
const DOUBT: u32 = 8;

/// The bits of an estimate that are clear if it is in doubt.
const SURE: u32 = (1 << PLACES) - DOUBT;

/// After a doubt this many integers are checked, in case doubts are common.
const CHECKED: usize = 4 * BLOCK;

pub struct Fraction {
    rescale: Rescale,
    whole: u64,
    part: f64,
    /// What 2^32 times `part` is made of.
    upper_whole: u64,
    upper_part: f64,
    lead: f64,
}

impl Fraction {
    pub fn new(rescale: Rescale) -> Self {
        let Rescale { numerator, denominator, offset, .. } = rescale;
        let (share, rest) = (|part: f64| part / denominator as f64, numerator % denominator);
        let upper_whole = ((u128::from(rest) << 32) / u128::from(denominator)) as u64;
        Self {
            rescale,
            whole: numerator / denominator,
            part: share(rest as f64),
            upper_whole,
            upper_part: share((rest << 32).minus(upper_whole.times(denominator)) as f64),
            // The half changes no quotient, and keeps those of a small denominator out of doubt.
            lead: share(offset as f64 + 0.5)
                + f64::from(DOUBT / 2) / f64::from(1 << PLACES)
                + ANCHOR,
        }
    }

    /// Unless it `STRETCHES`, all integers are within the span, and long quotients have a ratio
    /// below 1.
    pub fn run<O: Word, const STRETCHES: bool>(&self, input: &[u8], output: &mut [Blank]) -> usize {
        if O::BITS == 32 && self.rescale.span as f64 * self.ratio() >= MAX_ESTIMATE {
            return 0;
        }
        let (count, mut done) = ((input.len() / 8).min(output.len() / O::BYTES) / BLOCK * BLOCK, 0);
        while done < count {
            done += self.until_doubt::<O, STRETCHES>(
                &input[8 * done..8 * count],
                &mut output[O::BYTES * done..],
            );
            let end = count.min(done + CHECKED);
            done += self.checked::<O>(&input[8 * done..8 * end], &mut output[O::BYTES * done..]);
            if done < end {
                break;
            }
        }
        done / BLOCK * BLOCK
    }

    fn ratio(&self) -> f64 {
        self.whole as f64 + self.part
    }

    /// Sharing a loop with [`Self::checked`] would leave too few registers.
    #[inline(never)]
    fn until_doubt<O: Word, const STRETCHES: bool>(
        &self,
        input: &[u8],
        output: &mut [Blank],
    ) -> usize {
        let Rescale { from, span, to, .. } = self.rescale;
        let (from, to) = (u64x2_splat(from), repeat(O::wrap(to.minus(ANCHOR.to_bits() >> PLACES))));
        // The span of codes is all ones. Any other leaves all the work to `checked`.
        let beyond = u64x2_splat(if span & span.plus(1) == 0 { !span } else { u64::MAX });
        let (ratio, lead) = (f64x2_splat(self.ratio()), f64x2_splat(self.lead));
        let (estimate, mut done) = (self.estimator(STRETCHES), 0);
        for (input, output) in
            input.as_chunks::<32>().0.iter().zip(output.chunks_exact_mut(4 * O::BYTES))
        {
            let [a, b] = load(input);
            let (a, b) = (i64x2_sub(a, from), i64x2_sub(b, from));
            let (first, second);
            if O::BITS == 32 {
                first = f64x2_add(f64x2_mul(unsigned_to_doubles(a), ratio), lead);
                second = f64x2_add(f64x2_mul(unsigned_to_doubles(b), ratio), lead);
                let quotients = bottom_words(u64x2_shr(first, PLACES), u64x2_shr(second, PLACES));
                put(output, [i32x4_add(quotients, to)]);
            } else {
                let (low, high) = (estimate(a), estimate(b));
                put(output, [i64x2_add(low.0, to), i64x2_add(high.0, to)]);
                (first, second) = (low.1, high.1);
            }
            let places = v128_and(bottom_words(first, second), u32x4_splat(SURE));
            let mut doubts = i32x4_eq(places, u32x4_splat(0));
            if STRETCHES {
                doubts = v128_or(doubts, v128_and(v128_or(a, b), beyond));
            }
            if v128_any_true(doubts) {
                break;
            }
            done += 4;
        }
        done
    }

    /// Stops at an integer beyond the span.
    #[inline(never)]
    fn checked<O: Word>(&self, input: &[u8], output: &mut [Blank]) -> usize {
        let Rescale { from, span, to, numerator, denominator, offset } = self.rescale;
        let (estimate, mut done) = (self.estimator(true), 0);
        for (input, output) in
            input.as_chunks::<16>().0.iter().zip(output.chunks_exact_mut(2 * O::BYTES))
        {
            let pair = i64x2_sub(load::<1>(input)[0], u64x2_splat(from));
            let (quotients, estimates) = estimate(pair);
            let (integers, quotients, estimates) =
                (halves(pair), halves(quotients), halves(estimates));
            for lane in 0..2 {
                if integers[lane] > span {
                    return done;
                }
                let quotient = quotients[lane].minus(ANCHOR.to_bits() >> PLACES);
                // Where there is doubt the remainder is small, so 64 bits of it tell its sign.
                let remainder =
                    integers[lane].times(numerator).plus(offset).minus(quotient.times(denominator));
                let excess = remainder >> 63 & u64::from(estimates[lane] as u32 & SURE == 0);
                O::wrap(to.plus(quotient).minus(excess)).put(&mut output[lane * O::BYTES..]);
            }
            done += 2;
        }
        done
    }

    /// Gives two long quotients, each plus the anchor's upper bits; and the estimates in them.
    #[inline(always)]
    fn estimator(&self, has_whole: bool) -> impl Fn(v128) -> (v128, v128) {
        let (whole, upper_whole) = (u64x2_splat(self.whole), u64x2_splat(self.upper_whole));
        let [part, upper_part, lead, unit] = each!(
            [self.part, self.upper_part, self.lead, (1u64 << 52) as f64],
            |it| f64x2_splat(it)
        );
        #[inline(always)]
        move |pair| {
            let float = |half| f64x2_sub(v128_or(half, unit), unit);
            let (upper, lower) = (u64x2_shr(pair, 32), v128_and(pair, u64x2_splat(0xffff_ffff)));
            let product =
                f64x2_add(f64x2_mul(float(upper), upper_part), f64x2_mul(float(lower), part));
            let estimates = f64x2_add(product, lead);
            let sum = i64x2_add(i64x2_mul(upper, upper_whole), u64x2_shr(estimates, PLACES));
            (if has_whole { i64x2_add(sum, i64x2_mul(pair, whole)) } else { sum }, estimates)
        }
    }
}

#[inline(always)]
fn bottom_words(low: v128, high: v128) -> v128 {
    i32x4_shuffle::<0, 2, 4, 6>(low, high)
}
