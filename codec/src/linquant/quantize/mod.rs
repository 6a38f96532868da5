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

    /// Whether every number comes back bit for bit.
    pub fn is_exact(scalar: Scalar, precision: Precision) -> bool {
        Self::new(scalar, precision, Extent::default()).mapping.is_none()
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

    /// The codes of the ends of the extent.
    pub fn code_range(&self) -> [u64; 2] {
        [self.extent.min, self.extent.max].map(|bits| match &self.mapping {
            Some(mapping) => mapping.encode(bits),
            None => exact::code(self.scalar, bits),
        })
    }

    fn has_signed_codes(&self) -> bool {
        self.mapping.as_ref().map_or(self.scalar.sign_bit() != 0, |it| it.has_signed_codes())
    }

    /// Whether 32 bits hold every code of the tile.
    pub fn is_narrow(&self) -> bool {
        let fits = |code: u64| widen(self.has_signed_codes(), code as u32) == code;
        self.code_range().into_iter().all(fits)
    }

    /// False if no other number of the tile can decode as this one.
    pub fn may_yield(&self, bits: u64) -> bool {
        let Some(mapping) = &self.mapping else { return false };
        match self.precision {
            // An end at −0 comes back as +0.
            Precision::Bits(_) => bits == 0 || self.extent.contains(self.scalar, bits),
            Precision::Within(_) => {
                let code = |bits| mapping.encode(bits);
                let [least, greatest] = self.code_range();
                mapping.decode(code(bits)) == bits
                    && code(bits).minus(least) <= greatest.minus(least)
            }
        }
    }

    /// `data` holds only finite numbers within the extent.
    #[inline(never)]
    pub fn encode<L: Word>(&self, data: &[u8], codes: &mut [L]) {
        let (bytes, count) = (self.scalar.bytes, codes.len());
        let Some(mapping) = &self.mapping else { return exact::encode(self.scalar, data, codes) };
        let mut at = 0;
        while at < count {
            #[cfg(target_feature = "simd128")]
            if let Some(kernel) =
                mapping.encoding_kernel(self.scalar.read(&data[at * bytes..]), self.extent)
            {
                at += kernel.run(self.scalar, &data[at * bytes..], &mut codes[at..]);
            }
            if at == count {
                break;
            }
            let block = &mut [0; BLOCK][..BLOCK.min(count - at)];
            with_word!(bytes, W => {
                block.iter_mut().zip(words::<W>(&data[at * bytes..])).for_each(|(to, from)| *to = Into::<u64>::into(from));
            });
            mapping.encode_all(block);
            codes[at..].iter_mut().zip(&*block).for_each(|(to, &from)| *to = L::truncate(from));
            at += block.len();
        }
    }

    #[inline(never)]
    pub fn decode<L: Word>(&self, codes: &[L], data: &mut [u8]) {
        let (bytes, signed) = (self.scalar.bytes, self.has_signed_codes());
        let Some(mapping) = &self.mapping else { return exact::decode(self.scalar, codes, data) };
        let mut at = 0;
        while at < codes.len() {
            #[cfg(target_feature = "simd128")]
            if let Some(kernel) = mapping.decoding_kernel(widen(signed, codes[at]), at == 0) {
                at += kernel.run(self.scalar, signed, &codes[at..], &mut data[at * bytes..]);
            }
            if at == codes.len() {
                break;
            }
            let block = &mut [0; BLOCK][..BLOCK.min(codes.len() - at)];
            block.iter_mut().zip(&codes[at..]).for_each(|(to, &from)| *to = widen(signed, from));
            mapping.decode_all(block);
            with_word!(bytes, W => {
                let numbers = data[at * bytes..].chunks_exact_mut(W::BYTES);
                numbers.zip(&*block).for_each(|(to, &from)| W::truncate(from).write(to));
            });
            at += block.len();
        }
    }

    /// A short cut for codes of 16 bits from 0. Returns how many it did: whole blocks, or none.
    #[cfg(target_feature = "simd128")]
    pub fn encode_to_words(&self, data: &[u8], codes: &mut [[u8; 2]]) -> usize {
        let kernel =
            self.mapping.as_ref().and_then(|it| it.encoding_kernel(self.extent.min, self.extent));
        kernel.map_or(0, |kernel| kernel.run_to_words(self.scalar, data, codes))
    }

    /// The inverse of [`Self::encode_to_words`].
    #[cfg(target_feature = "simd128")]
    pub fn decode_from_words(&self, codes: &[[u8; 2]], data: &mut [u8]) -> usize {
        let kernel = self.mapping.as_ref().and_then(|mapping| mapping.decoding_kernel(0, true));
        kernel.map_or(0, |kernel| kernel.run_from_words(self.scalar, codes, data))
    }

    /// What `data` will decode as.
    pub fn round_trip(&self, data: &[u8]) -> Vec<u8> {
        fn through<L: Word>(quantizer: &Quantizer, data: &[u8]) -> Vec<u8> {
            let (mut codes, mut decoded) =
                (blank::<L>(data.len() / quantizer.scalar.bytes), blank(data.len()));
            quantizer.encode(data, &mut codes);
            quantizer.decode(&codes, &mut decoded);
            decoded
        }
        if self.is_narrow() { through::<u32>(self, data) } else { through::<u64>(self, data) }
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
