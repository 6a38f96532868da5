//! Between a tile's numbers and their integer codes: the only step that loses anything.

mod exact;
mod grid;
mod kernels;
mod levels;
mod mapping;
pub mod share;

use alloc::{boxed::Box, vec::Vec};

use serde::{Deserialize, Serialize};

use self::grid::{FloatGrid, IntegerGrid};
use self::kernels::BLOCK;
use self::levels::{FloatLevels, IntegerLevels};
use self::mapping::{Mapping, widen};
use super::numbers::extent::Extent;
use super::numbers::scalar::Scalar;
use super::numbers::scratch::Scratch;
use crate::dtype::Number;
use crate::simd;
use crate::word::{Blank, Word, with_word, words};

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
        match precision {
            Precision::Within(_) => false,
            Precision::Bits(bits) => {
                scalar.number != Number::Truth && u32::from(bits) < scalar.bits()
            }
        }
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
            (Precision::Bits(_), _) if !Self::needs_extent(scalar, precision) => None,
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
            if simd::enabled()
                && let Some(kernel) =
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
            codes[at..].iter_mut().zip(&*block).for_each(|(to, &from)| *to = L::wrap(from));
            at += block.len();
        }
    }

    /// Appends the numbers that the codes stand for.
    pub fn decode<L: Word>(&self, codes: &[L], data: &mut Vec<u8>) {
        let length = codes.len() * self.scalar.bytes;
        data.reserve(length);
        self.decode_into(codes, &mut data.spare_capacity_mut()[..length]);
        // SAFETY: `decode_into` has written a number for each code.
        unsafe { data.set_len(data.len() + length) };
    }

    /// Writes all of `data`. Clearing it first would take a tenth of the time of a decoding.
    #[inline(never)]
    fn decode_into<L: Word>(&self, codes: &[L], data: &mut [Blank]) {
        let (bytes, signed) = (self.scalar.bytes, self.has_signed_codes());
        let Some(mapping) = &self.mapping else { return exact::decode(self.scalar, codes, data) };
        let mut at = 0;
        while at < codes.len() {
            if simd::enabled()
                && let Some(kernel) = mapping.decoding_kernel(widen(signed, codes[at]), at == 0)
            {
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
                numbers.zip(&*block).for_each(|(to, &from)| W::wrap(from).put(to));
            });
            at += block.len();
        }
    }

    /// A short cut for codes of 16 bits from 0. Returns how many it did: whole blocks, or none.
    pub fn encode_to_words(&self, data: &[u8], codes: &mut [[u8; 2]]) -> usize {
        let kernel =
            self.mapping.as_ref().and_then(|it| it.encoding_kernel(self.extent.min, self.extent));
        kernel.map_or(0, |kernel| kernel.run_to_words(self.scalar, data, codes))
    }

    /// The inverse of [`Self::encode_to_words`].
    pub fn decode_from_words(&self, codes: &[[u8; 2]], data: &mut Vec<u8>) -> usize {
        data.reserve(codes.len() * self.scalar.bytes);
        let kernel = self.mapping.as_ref().and_then(|mapping| mapping.decoding_kernel(0, true));
        let room = data.spare_capacity_mut();
        let done = kernel.map_or(0, |kernel| kernel.run_from_words(self.scalar, codes, room));
        // SAFETY: the kernel has written as many numbers as it says.
        unsafe { data.set_len(data.len() + done * self.scalar.bytes) };
        done
    }

    /// What `data` will decode as.
    pub fn round_trip(&self, data: &[u8]) -> Vec<u8> {
        fn through<L: Word>(quantizer: &Quantizer, data: &[u8]) -> Vec<u8> {
            let (mut codes, mut decoded) =
                (Scratch::<L>::new(data.len() / quantizer.scalar.bytes), Vec::new());
            quantizer.encode(data, &mut codes);
            quantizer.decode(&codes, &mut decoded);
            decoded
        }
        if self.is_narrow() { through::<u32>(self, data) } else { through::<u64>(self, data) }
    }
}

/// For the unit tests of each quantiser's kernels.
#[cfg(test)]
mod testing {
    use super::*;
    use crate::dtype::Dtype;
    use crate::random::Random;
    use crate::simd::testing::agreed;

    /// Holds kernels to their definitions on numbers from `low` to `high`, and on any codes.
    pub fn check_kernels(dtype: Dtype, precision: Precision, [low, high]: [f64; 2]) {
        let (scalar, mut random, mut data) = (Scalar::of(dtype), Random(1), Vec::new());
        for _ in 0..100 {
            let value = low + (high - low) * random.share();
            let bits = if scalar.is_float() { scalar.round(value) } else { value as i128 as u64 };
            scalar.push(bits, &mut data);
        }
        let quantizer = Quantizer::new(scalar, precision, Extent::of(scalar, &data));
        match quantizer.is_narrow() {
            true => check::<u32>(&quantizer, &data, random),
            false => check::<u64>(&quantizer, &data, random),
        }
    }

    fn check<L: Word + core::fmt::Debug>(quantizer: &Quantizer, data: &[u8], mut random: Random) {
        let mut codes = agreed(|| {
            let mut codes = alloc::vec![L::ZERO; 100];
            quantizer.encode(data, &mut codes);
            codes
        });
        codes.extend(random.words::<L>(40));
        agreed(|| {
            let mut data = Vec::new();
            quantizer.decode(&codes, &mut data);
            data
        });
    }
}
