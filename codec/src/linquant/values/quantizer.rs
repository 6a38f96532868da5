//! The quantiser of one tile.

use alloc::{boxed::Box, vec::Vec};

use super::exact;
use super::geometric::GeometricGrid;
use super::grid::linear_grid;
use super::kernels::BLOCK;
use super::levels::{FloatLevels, IntegerLevels};
use super::look_up::Numbers;
use super::mapping::{Mapping, widen};
use super::precision::{Limits, Precision};
use crate::dtype::Number;
use crate::error::Result;
use crate::linquant::numbers::clamp::clamp;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::numbers::scratch::Scratch;
use crate::linquant::wire::cursor::{Cursor, push_varint};
use crate::simd;
use crate::word::{Blank, Word, with_word, words};

/// A table pays for itself if each of its magnitudes stands for this many codes.
const CODES_PER_KNOWN: usize = 16;

pub struct Quantizer {
    pub(super) scalar: Scalar,
    precision: Precision,
    /// When decoding, it is known only if it is stored.
    extent: Extent,
    stores_extent: bool,
    /// `None` if nothing is lost.
    mapping: Option<Box<dyn Mapping>>,
    /// What the points of a grid are held within.
    limits: Option<Extent>,
    known: Option<Numbers>,
}

impl Quantizer {
    /// Whether every number comes back bit for bit.
    pub fn is_exact(scalar: Scalar, precision: Precision) -> bool {
        mapping(scalar, precision, Extent::default()).is_none()
    }

    /// For a tile with these numbers, which are finite and valid.
    pub fn fit(
        scalar: Scalar,
        precision: Precision,
        limits: Limits,
        data: &[u8],
        extent: Extent,
    ) -> Self {
        let mut quantizer = Self::new(scalar, precision, limits, extent);
        if let Some(grid) = quantizer.mapping.as_mut().and_then(|it| it.as_gapped()) {
            grid.close_gap_below(extent.least_magnitude(scalar, data));
        }
        quantizer
    }

    /// Appends what the decoder must know of the tile.
    pub fn write(&mut self, output: &mut Vec<u8>) {
        if self.stores_extent {
            self.scalar.push(self.extent.min, output);
            self.scalar.push(self.extent.max, output);
        }
        if let Some(grid) = self.mapping.as_mut().and_then(|it| it.as_gapped()) {
            push_varint(*grid.gap(), output);
        }
    }

    /// The inverse of [`Self::write`].
    pub fn read(
        scalar: Scalar,
        precision: Precision,
        limits: Limits,
        cursor: &mut Cursor,
    ) -> Result<Self> {
        let mut quantizer = Self::new(scalar, precision, limits, Extent::default());
        if quantizer.stores_extent {
            quantizer = Self::new(scalar, precision, limits, Extent::read(scalar, cursor)?);
        }
        if let Some(grid) = quantizer.mapping.as_mut().and_then(|it| it.as_gapped()) {
            *grid.gap() = cursor.varint()?;
        }
        Ok(quantizer)
    }

    fn new(scalar: Scalar, precision: Precision, limits: Limits, extent: Extent) -> Self {
        let mapping = mapping(scalar, precision, extent);
        let stores_extent = mapping.is_some() && (limits.keep_extremes || !precision.is_grid());
        let [min, max] = [extent.min, extent.max].map(|bits| scalar.without_negative_zero(bits));
        let limits = match limits.keep_extremes {
            // Levels lie within the extent anyway.
            _ if mapping.is_none() || !precision.is_grid() => None,
            true => Some(Extent { min, max }),
            false => limits.valid_range(scalar),
        };
        Self { scalar, precision, extent, stores_extent, mapping, limits, known: None }
    }

    /// The codes of the ends of the extent. One that is a limit takes the point at or beyond it.
    pub fn code_range(&self) -> [u64; 2] {
        let (scalar, Extent { min, max }) = (self.scalar, self.extent);
        let Some(mapping) = &self.mapping else {
            return [min, max].map(|it| exact::code(scalar, it));
        };
        let [mut least, mut greatest] = [min, max].map(|bits| mapping.encode(bits));
        if let Some(limits) = self.limits.filter(|limits| limits.min != limits.max) {
            let place = |code| scalar.rank(mapping.decode(code));
            least = least.minus((min == limits.min && place(least) > scalar.rank(min)).into());
            greatest =
                greatest.plus((max == limits.max && place(greatest) < scalar.rank(max)).into());
        }
        // A tile of one number has one code.
        match self.limits {
            Some(limits) if min == max && min == limits.min => [least; 2],
            Some(_) if min == max => [greatest; 2],
            _ => [least, greatest],
        }
    }

    /// If the codes are the places of floats, their fraction bits; otherwise zero.
    pub fn exact_fraction_bits(&self) -> u32 {
        if self.mapping.is_none() { self.scalar.fraction_bits() } else { 0 }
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
        if !self.precision.is_grid() {
            // An end at −0 comes back as +0.
            return self.extent.reaches(self.scalar, bits);
        }
        let (code, [least, greatest]) = (mapping.encode(bits), self.code_range());
        self.limits.is_some_and(|limits| bits == limits.min || bits == limits.max)
            || mapping.decode(code) == bits && code.minus(least) <= greatest.minus(least)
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
        if self.limits.is_some() {
            for (bits, code) in
                [self.extent.min, self.extent.max].into_iter().zip(self.code_range())
            {
                if code != mapping.encode(bits) {
                    let places = Mask::matching(data, bytes, u64::MAX, bits);
                    places.overwrite(bytemuck::cast_slice_mut(codes), |_, _| L::wrap(code));
                }
            }
        }
    }

    /// Decodes the usual codes ahead, if that is quicker for a tile of `count`.
    pub fn expect_narrow_codes(&mut self, count: usize) {
        let usual = self.mapping.as_ref().and_then(|mapping| mapping.usual_codes());
        let Some(end) = usual.filter(|&end| end <= (count / CODES_PER_KNOWN) as u64) else {
            return;
        };
        let first = if self.has_signed_codes() { -(end as i32) } else { 0 };
        let (codes, mut data) =
            ((first..end as i32).map(|code| code as u32).collect::<Vec<_>>(), Vec::new());
        self.decode(&codes, &mut data);
        self.known = Some(Numbers { first_code: first as u32, bytes: self.scalar.bytes, data });
    }

    /// Appends the numbers that the codes stand for.
    pub fn decode<L: Word>(&self, mut codes: &[L], data: &mut Vec<u8>) {
        if let Some(known) = self.known.as_ref().filter(|_| L::BITS == 32) {
            codes = &codes[known.look_up(bytemuck::cast_slice(codes), data)..];
        }
        let (start, length) = (data.len(), codes.len() * self.scalar.bytes);
        data.reserve(length);
        self.decode_into(codes, &mut data.spare_capacity_mut()[..length]);
        // SAFETY: `decode_into` has written a number for each code.
        unsafe { data.set_len(start + length) };
        if let Some(limits) = self.limits {
            clamp(self.scalar, limits, &mut data[start..]);
        }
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

/// `None` if nothing is lost.
fn mapping(scalar: Scalar, precision: Precision, extent: Extent) -> Option<Box<dyn Mapping>> {
    match precision {
        _ if scalar.number == Number::Truth => None,
        Precision::Within(bound) => linear_grid(scalar, bound),
        Precision::Pointwise { share, bound } => match GeometricGrid::new(scalar, share, bound) {
            Some(grid) => Some(Box::new(grid)),
            None => linear_grid(scalar, bound),
        },
        Precision::Bits(bits) if u32::from(bits) >= scalar.bits() => None,
        Precision::Bits(bits) if scalar.is_float() => {
            Some(Box::new(FloatLevels::new(scalar, bits, extent)))
        }
        Precision::Bits(bits) => Some(Box::new(IntegerLevels::new(scalar, bits, extent))),
    }
}
