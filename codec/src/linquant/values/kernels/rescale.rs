//! Kernels for integers that are too large for `f64` alone. They serve both ways.

use super::blocks::BLOCK;
use super::fraction::Fraction;
use super::quad::{Doubles, Quad};
use super::ratio::Rescale;
use crate::simd::*;
use crate::word::{Blank, Word};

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
    pub fn shrink<O: Word>(self, input: &[u8], output: &mut [Blank]) -> usize {
        match O::BITS == 64 && self.numerator == self.denominator {
            true => self.multiply(input, output),
            false => Fraction::new(self).run::<O, false>(input, output),
        }
    }

    /// Between words of 64 bits, by any ratio.
    pub fn stretch(self, input: &[u8], output: &mut [Blank]) -> usize {
        match self.numerator.is_multiple_of(self.denominator) {
            true => self.multiply(input, output),
            false => Fraction::new(self).run::<u64, true>(input, output),
        }
    }

    /// By a whole ratio.
    #[inline(never)]
    fn multiply(self, input: &[u8], output: &mut [Blank]) -> usize {
        let [from, to, whole, top_bit] =
            each!([self.from, self.to, self.numerator / self.denominator, 1 << 63], |it| {
                u64x2_splat(it)
            });
        // Seen through, the comparison would become an unsigned one, which is far slower.
        let span = core::hint::black_box(u64x2_splat(self.span ^ 1 << 63));
        let mut done = 0;
        for (input, output) in input.as_chunks::<64>().0.iter().zip(output.as_chunks_mut::<64>().0)
        {
            let offsets = each!(load(input), |pair| i64x2_sub(pair, from));
            let [a, b, c, d] = each!(offsets, |pair| i64x2_gt(v128_xor(pair, top_bit), span));
            if Doubles([v128_or(a, b), v128_or(c, d)]).any() {
                break;
            }
            put(output, each!(offsets, |pair| i64x2_add(i64x2_mul(pair, whole), to)));
            done += 8;
        }
        done / BLOCK * BLOCK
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
                    for span in [span, u64::MAX] {
                        assert!(is_right::<u64, u64>(
                            Rescale { span, ..it },
                            integer,
                            Rescale::stretch
                        ));
                    }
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
