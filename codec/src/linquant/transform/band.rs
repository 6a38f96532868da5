//! One band of signed codes, bit by bit, under odds chosen by the codes around each.

use alloc::{vec, vec::Vec};

use super::binary::{Coder, Odds};
use super::levels::Patch;
use super::lifting::copy_scaled;
use super::model::{Class, LONGEST_ESCAPE, Model, UNARY, class};
use super::neighbours::{Frame, GROUP, MAX_SIZE, from_the_left};
use crate::simd;

/// Added to a number of steps before it is rounded down. A smaller magnitude takes fewer bits.
const ROUNDING: f32 = 0.45;

/// What a quiet group adds to the threshold, for its first code costs more.
const QUIET_MARGIN: f32 = 0.06;

/// A band with no more steps than this anywhere is left out.
const LEAST_USED: f32 = 0.8;

pub struct Band<'a> {
    pub patch: Patch,
    pub frame: Frame,
    /// Which of a level's three it is.
    pub kind: usize,
    /// What other bands tell, in the frame.
    pub hints: &'a [u16],
}

/// Adds what the codes stand for to the band in `plane`, and returns their sizes in the frame, or
/// none if the band is left out. An encoder takes what is `wanted` from a plane of the same shape.
pub fn code<C: Coder>(
    mut coder: C,
    model: &mut Model,
    Band { patch, frame, kind, hints }: Band,
    plane: &mut [f32],
    wanted: &[f32],
) -> (C, Vec<u16>) {
    let wanted = |row: usize| &wanted[patch.first + row * patch.stride..][..patch.columns];
    let is_used =
        C::ENCODES && (0..patch.rows).any(|row| peak(wanted(row)) > LEAST_USED * model.step);
    if !coder.bit(&mut model.is_used, is_used) {
        return (coder, Vec::new());
    }
    let (mut sizes, mut signs) = (frame.zeros(), frame.zeros());
    let width = patch.columns.next_multiple_of(GROUP);
    let (mut sums, mut steps) = (vec![0; width], vec![0.0; width]);
    for row in 0..patch.rows {
        frame.sums(row, &sizes, hints, &mut sums);
        sums[patch.columns..].fill(0);
        if C::ENCODES {
            copy_scaled(&mut steps[..patch.columns], wanted(row), 1.0 / model.step);
        }
        let start = frame.start(row);
        let (above, signs) = signs.split_at_mut(start - 1);
        let (values, sizes) = (patch.row(plane, row), &mut sizes[start..]);
        let signs_above = &above[start - frame.stride..];
        coder = code_row(
            coder,
            model,
            Row { kind, sums: &sums, steps: &steps, signs_above, signs, sizes, values },
        );
    }
    (coder, sizes)
}

struct Row<'a> {
    kind: usize,
    /// In whole groups, with zeros after the last place.
    sums: &'a [u16],
    /// What an encoder wants, likewise.
    steps: &'a [f32],
    /// 0 for a code of 0, 1 for a positive one and 2 for a negative one.
    signs_above: &'a [u8],
    /// From the place before the first.
    signs: &'a mut [u8],
    sizes: &'a mut [u16],
    values: &'a mut [f32],
}

#[inline(never)]
fn code_row<C: Coder>(coder: C, model: &mut Model, row: Row) -> C {
    // As locals, these stay in registers.
    let (mut coder, Row { kind, sums, steps, signs_above, signs, sizes, values }) = (coder, row);
    let mut left = [0; 2];
    let sums = sums.as_chunks::<GROUP>().0;
    let (steps, mut next) = (&steps.as_chunks::<GROUP>().0[..sums.len()], 0);
    while next < sums.len() {
        if left == [0; 2] {
            next += skip_still(&mut coder, &mut model.classes[0], &sums[next..], &steps[next..]);
        }
        let Some((sums, steps)) = sums.get(next).zip(steps.get(next)) else { break };
        let (first, total) = (GROUP * next, total(sums) + from_the_left(left));
        next += 1;
        let (mut at, mut least, count) = (0, 0, GROUP.min(values.len() - first));
        if total < model.quiet {
            let class = &mut model.classes[class(total)];
            let found =
                if C::ENCODES { first_above(steps, class.threshold + QUIET_MARGIN) } else { 0 };
            if !coder.bit(&mut class.any, found < GROUP) {
                left = [0; 2];
                continue;
            }
            // Each place is the first in proportion to its sum.
            let (mut rest, mut own) = (total + count as u32, from_the_left(left));
            while at + 1 < count {
                own += u32::from(sums[at % GROUP]) + 1;
                if coder.with_chance((own << 16) / rest, at == found) {
                    break;
                }
                (rest, own, at, left) = (rest - own, 0, at + 1, [0, left[0]]);
            }
            least = 1;
        }
        for at in at..count {
            let class =
                &mut model.classes[class(u32::from(sums[at % GROUP]) + from_the_left(left))];
            let wanted = steps[at % GROUP];
            let is_worth = C::ENCODES && wanted.abs() > class.threshold;
            let magnitude = if is_worth { (wanted.abs() + ROUNDING) as u32 } else { 0 };
            let magnitude = magnitude.max(least | u32::from(is_worth));
            let magnitude = code_magnitude(&mut coder, class, &mut model.escapes, least, magnitude);
            (least, left) = (0, [magnitude.min(MAX_SIZE), left[0]]);
            if magnitude > 0 {
                let place = first + at;
                let context = usize::from(4 * signs[place] + signs_above[place]) % 16;
                let negative = coder.bit(&mut model.signs[kind][context], wanted < 0.0);
                let value = (magnitude as i32 as f32 - model.shortfall) * model.step;
                values[place] += f32::from_bits(value.to_bits() | u32::from(negative) << 31);
                (sizes[place], signs[place + 1]) = (left[0] as u16, 1 + u8::from(negative));
            }
        }
    }
    coder
}

/// A short cut through the commonest groups, which have zeros in and around them. Returns how many.
#[inline(always)]
fn skip_still<C: Coder>(
    coder: &mut C,
    class: &mut Class,
    sums: &[[u16; GROUP]],
    steps: &[[f32; GROUP]],
) -> usize {
    let (mut any, threshold, mut count) = (class.any, class.threshold + QUIET_MARGIN, 0);
    while count < sums.len().min(steps.len())
        && bytemuck::cast::<_, u128>(sums[count]) == 0
        && (!C::ENCODES || first_above(&steps[count], threshold) >= GROUP)
        && coder.may_be_zero(any)
    {
        coder.zero(&mut any);
        count += 1;
    }
    class.any = any;
    count
}

/// `least` is 1 if the magnitude is known not to be 0, which happens only where it has no low bits.
#[inline(always)]
fn code_magnitude(
    coder: &mut impl Coder,
    class: &mut Class,
    escapes: &mut [Odds; LONGEST_ESCAPE],
    least: u32,
    magnitude: u32,
) -> u32 {
    let (wanted, mut upper) = (magnitude >> class.low_bits, least);
    while coder.bit(&mut class.above[upper as usize % UNARY], wanted > upper) {
        upper += 1;
        if upper as usize == UNARY {
            let (more, mut length) = (wanted.wrapping_sub(upper - 1), 0);
            let longest = LONGEST_ESCAPE - class.low_bits as usize;
            while length < longest && coder.bit(&mut escapes[length], more >> length > 1) {
                length += 1;
            }
            upper += (1 << length | coder.plain_bits(more, length as u32)) - 1;
            break;
        }
    }
    upper << class.low_bits | coder.plain_bits(magnitude, class.low_bits)
}

/// Of a group's sums; or at least 4,096, if it is.
#[inline(always)]
fn total(sums: &[u16; GROUP]) -> u32 {
    const EACH: u64 = 0x0001_0001_0001_0001;
    let [low, high]: [u64; 2] = bytemuck::cast(*sums);
    match (low | high) & (0xf000 * EACH) {
        0 => ((low + high).wrapping_mul(EACH) >> 48) as u32,
        _ => 1 << 12,
    }
}

/// The first place whose magnitude is above the threshold, or else at least [`GROUP`].
#[inline(always)]
fn first_above(steps: &[f32; GROUP], threshold: f32) -> usize {
    if simd::enabled() {
        use simd::*;
        let places = |quad| i32x4_bitmask(f32x4_lt(f32x4_splat(threshold), f32x4_abs(quad)));
        let [low, high] = load(steps);
        return (places(low) | places(high) << 4).trailing_zeros() as usize;
    }
    steps.iter().position(|it| it.abs() > threshold).unwrap_or(GROUP)
}

#[inline(never)]
fn peak(values: &[f32]) -> f32 {
    let mut peak = 0;
    for value in values {
        peak = peak.max(value.to_bits() << 1);
    }
    f32::from_bits(peak >> 1)
}
