//! Between a tile's numbers and their integer codes: the only step that loses anything.

mod exact;
mod grid;
mod levels;
#[cfg(target_feature = "simd128")]
mod simd;

use alloc::{boxed::Box, vec::Vec};

use serde::{Deserialize, Serialize};

use self::grid::{FloatGrid, IntegerGrid};
use self::levels::{FloatLevels, IntegerLevels};
use super::buffer::blank;
use super::extent::Extent;
use super::pack;
use super::scalar::Scalar;
use super::word::{Word, with_word, words};
use crate::dtype::Number;

/// The numbers that take the scalar path before a kernel is tried again.
const BLOCK: usize = 16;

/// How closely numbers are kept.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Precision {
    Within(f64),
    Bits(u8),
}

impl Precision {
    pub fn is_valid(self) -> bool {
        match self {
            Self::Within(bound) => bound.is_finite() && bound.is_sign_positive(),
            Self::Bits(bits) => (1..=64).contains(&bits),
        }
    }
}

/// The definition of a lossy quantiser. Codes rise with the values; signed ones are two's
/// complement. Every code decodes to a finite value, even one that no value encodes to.
trait Mapping {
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
    #[cfg(target_feature = "simd128")]
    fn encoding_kernel(&self, bits: u64, extent: Extent) -> Option<simd::Encoding>;

    /// A kernel that agrees with [`Self::decode`] on codes like this one. If it is not the first
    /// of its tile, a quicker kernel has met a code that it does not cover.
    #[cfg(target_feature = "simd128")]
    fn decoding_kernel(&self, code: u64, is_first: bool) -> Option<simd::Decoding>;
}

/// The quantiser of one tile.
pub struct Quantizer {
    scalar: Scalar,
    precision: Precision,
    extent: Extent,
    /// `None` if nothing is lost.
    mapping: Option<Box<dyn Mapping>>,
}

impl Quantizer {
    /// Whether decoding depends on the tile's extent, which must then be stored.
    pub fn needs_extent(scalar: Scalar, precision: Precision) -> bool {
        let is_lossy = |bits: u8| scalar.number != Number::Truth && u32::from(bits) < scalar.bits();
        matches!(precision, Precision::Bits(bits) if is_lossy(bits))
    }

    pub fn new(scalar: Scalar, precision: Precision, extent: Extent) -> Self {
        fn boxed(mapping: impl Mapping + 'static) -> Box<dyn Mapping> {
            Box::new(mapping)
        }
        let mapping = match (precision, scalar.is_float()) {
            _ if scalar.number == Number::Truth => None,
            (Precision::Within(bound), true) => FloatGrid::new(scalar, bound).map(boxed),
            (Precision::Within(bound), false) => IntegerGrid::new(scalar, bound).map(boxed),
            _ if !Self::needs_extent(scalar, precision) => None,
            (Precision::Bits(bits), true) => Some(boxed(FloatLevels::new(scalar, bits, extent))),
            (Precision::Bits(bits), false) => Some(boxed(IntegerLevels::new(scalar, bits, extent))),
        };
        Self { scalar, precision, extent, mapping }
    }

    pub fn code(&self, bits: u64) -> u64 {
        match &self.mapping {
            Some(mapping) => mapping.encode(bits),
            None => exact::code(self.scalar, bits),
        }
    }

    fn has_signed_codes(&self) -> bool {
        self.mapping.as_ref().map_or(self.scalar.sign_bit() != 0, |it| it.has_signed_codes())
    }

    /// Whether 32 bits hold every code of the tile.
    pub fn is_narrow(&self) -> bool {
        let fits = |code: u64| widen(self.has_signed_codes(), code as u32) == code;
        fits(self.code(self.extent.min)) && fits(self.code(self.extent.max))
    }

    /// False if no other number of the tile can decode as this one.
    pub fn may_yield(&self, bits: u64) -> bool {
        let Some(mapping) = &self.mapping else { return false };
        match self.precision {
            // An end at −0 comes back as +0.
            Precision::Bits(_) => bits == 0 || self.extent.contains(self.scalar, bits),
            Precision::Within(_) => {
                let code = |bits| mapping.encode(bits);
                let (least, greatest) = (code(self.extent.min), code(self.extent.max));
                mapping.decode(code(bits)) == bits
                    && code(bits).minus(least) <= greatest.minus(least)
            }
        }
    }

    /// `data` holds only finite numbers within the extent.
    pub fn encode<L: Word>(&self, data: &[u8]) -> Vec<L> {
        let (bytes, count) = (self.scalar.bytes, data.len() / self.scalar.bytes);
        let mut codes = blank(pack::room(count));
        codes.truncate(count);
        let Some(mapping) = &self.mapping else {
            exact::encode(self.scalar, data, &mut codes);
            return codes;
        };
        let (mut at, mut staged) = (0, [0; BLOCK]);
        while at < count {
            #[cfg(target_feature = "simd128")]
            if let Some(kernel) =
                mapping.encoding_kernel(self.scalar.read(&data[at * bytes..]), self.extent)
            {
                at += kernel.run(self.scalar, &data[at * bytes..], &mut codes[at..]);
            }
            let block = &mut staged[..BLOCK.min(count - at)];
            with_word!(bytes, W => {
                block.iter_mut().zip(words::<W>(&data[at * bytes..])).for_each(|(to, from)| *to = Into::<u64>::into(from));
            });
            mapping.encode_all(block);
            codes[at..].iter_mut().zip(&*block).for_each(|(to, &from)| *to = L::truncate(from));
            at += block.len();
        }
        codes
    }

    pub fn decode<L: Word>(&self, codes: &[L]) -> Vec<u8> {
        let (bytes, signed) = (self.scalar.bytes, self.has_signed_codes());
        let mut data = blank(codes.len() * bytes);
        let Some(mapping) = &self.mapping else {
            exact::decode(self.scalar, codes, &mut data);
            return data;
        };
        let (mut at, mut staged) = (0, [0; BLOCK]);
        while at < codes.len() {
            #[cfg(target_feature = "simd128")]
            if let Some(kernel) = mapping.decoding_kernel(widen(signed, codes[at]), at == 0) {
                at += kernel.run(self.scalar, signed, &codes[at..], &mut data[at * bytes..]);
            }
            let block = &mut staged[..BLOCK.min(codes.len() - at)];
            block.iter_mut().zip(&codes[at..]).for_each(|(to, &from)| *to = widen(signed, from));
            mapping.decode_all(block);
            with_word!(bytes, W => {
                let numbers = data[at * bytes..].chunks_exact_mut(W::BYTES);
                numbers.zip(&*block).for_each(|(to, &from)| W::truncate(from).write(to));
            });
            at += block.len();
        }
        data
    }
}

/// The code whose low bits are `lane`.
#[inline(always)]
fn widen<L: Word>(signed: bool, lane: L) -> u64 {
    if signed { lane.sign_extend() } else { lane.into() }
}

/// The integer nearest to `value`, which is not negative; the even one on a tie.
#[inline(always)]
fn nearest(value: f64) -> u64 {
    // From 2^52 up floats are integers, and a sum that lands there is rounded to one.
    const WHOLE: f64 = (1u64 << 52) as f64;
    if value < WHOLE { (value + WHOLE).to_bits() - WHOLE.to_bits() } else { value as u64 }
}
