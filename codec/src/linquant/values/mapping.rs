//! What a lossy quantiser must define.

use super::kernels::{Decoding, Encoding};
use crate::linquant::numbers::extent::Extent;
use crate::word::Word;

/// Codes rise with the values; signed ones are two's complement. Every code decodes to a finite
/// value, even one that no value encodes to.
pub trait Mapping {
    fn has_signed_codes(&self) -> bool;

    fn encode(&self, bits: u64) -> u64;

    fn decode(&self, code: u64) -> u64;

    fn encode_all(&self, numbers: &mut [u64]) {
        numbers.iter_mut().for_each(|number| *number = self.encode(*number));
    }

    fn decode_all(&self, codes: &mut [u64]) {
        codes.iter_mut().for_each(|code| *code = self.decode(*code));
    }

    /// A kernel that agrees with [`Self::encode`] on numbers like this one.
    fn encoding_kernel(&self, bits: u64, extent: Extent) -> Option<Encoding>;

    /// A kernel that agrees with [`Self::decode`] on codes like this one. If it is not the first
    /// of its strip, a quicker kernel has met a code that it does not cover.
    fn decoding_kernel(&self, code: u64, is_first: bool) -> Option<Decoding>;

    /// The step, if the points from zero up to this magnitude are its multiples.
    fn step_below(&self, _magnitude: u64) -> Option<f64> {
        None
    }

    /// If decoding takes longer than looking up: a magnitude that most codes stay below.
    fn usual_codes(&self) -> Option<u64> {
        None
    }

    fn as_gapped(&mut self) -> Option<&mut dyn Gapped> {
        None
    }
}

/// A grid with so many points near zero that each tile leaves out those that it does not use.
pub trait Gapped {
    /// How many are left out on each side.
    fn gap(&mut self) -> &mut u64;

    fn close_gap_below(&mut self, least_magnitude: u64);
}

/// `value`, negated in two's complement if `negative`.
#[inline(always)]
pub fn with_sign(value: u64, negative: bool) -> u64 {
    if negative { value.wrapping_neg() } else { value }
}

/// The code whose low bits are `lane`.
#[inline(always)]
pub fn widen<L: Word>(signed: bool, lane: L) -> u64 {
    if signed { lane.sign_extend() } else { lane.into() }
}

/// The integer nearest to `value`, which is not negative; the even one on a tie.
#[inline(always)]
pub fn nearest(value: f64) -> u64 {
    // From 2^52 up floats are integers, and a sum that lands there is rounded to one.
    const WHOLE: f64 = (1u64 << 52) as f64;
    if value < WHOLE { (value + WHOLE).to_bits() - WHOLE.to_bits() } else { value as u64 }
}
