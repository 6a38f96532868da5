//! From a tile's numbers to its body.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::codes::{self, Layout, Source};
use crate::linquant::numbers::clamp::find_beyond;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::values::Quantizer;
use crate::word::Word;

impl TileCodec {
    /// Appends the body to `output`.
    pub fn encode(&self, data: Vec<u8>, output: &mut Vec<u8>) -> Result<()> {
        if self.transform.is_none() {
            return self.encode_codes(data, output);
        }
        let start = output.len();
        self.encode_transformed(&data, output)?;
        self.make_raw_if_shorter(start, output)
    }

    /// For a tile of at most [`TILE_NUMBERS`](super::tile_codec::TILE_NUMBERS).
    pub(super) fn encode_codes(&self, mut data: Vec<u8>, output: &mut Vec<u8>) -> Result<()> {
        let (scalar, start) = (self.scalar, output.len());
        let (extent, mut exceptions, sentinels) = self.set_missing_aside(&mut data);
        let mut quantizer = Quantizer::fit(scalar, self.precision, self.limits, &data, extent);
        if let Some(mask) = self.find_overshoots(&sentinels, &quantizer, &data, extent) {
            self.set_aside(mask, &mut data, &mut exceptions);
        }
        if let Some(mask) = self.find_collisions(&quantizer, &data, exceptions.as_ref()) {
            self.set_aside(mask, &mut data, &mut exceptions);
        }

        output.push(0);
        if let Some(exceptions) = &exceptions {
            exceptions.write(self.geometry.row, output);
        }
        quantizer.write(output);
        let mask = exceptions.as_ref().map(|exceptions| &exceptions.mask);
        let (layout, wide) = (Layout { geometry: &self.geometry, mask }, !quantizer.is_narrow());
        let numbers = Numbers { data, bytes: scalar.bytes, quantizer: &quantizer };
        let coding = match wide {
            false => codes::encode::<u32>(numbers, self.packing, layout, output),
            true => codes::encode::<u64>(numbers, self.packing, layout, output),
        };
        output[start] = Kind::Coded { coding, wide, has_exceptions: mask.is_some() }.to_byte();
        self.make_raw_if_shorter(start, output)
    }

    fn make_raw_if_shorter(&self, start: usize, output: &mut Vec<u8>) -> Result<()> {
        if output.len() - start > self.geometry.count * self.scalar.bytes {
            let decoded = self.decode(output.split_off(start), 0)?;
            output.push(Kind::Raw.to_byte());
            output.extend(decoded);
        }
        Ok(())
    }

    /// Returns the extent of the other numbers, the exceptions, and the sentinels among those.
    pub(super) fn set_missing_aside(
        &self,
        data: &mut [u8],
    ) -> (Extent, Option<Exceptions>, Vec<u64>) {
        let (mut extent, mut exceptions) = (Extent::of(self.scalar, data), None);
        if let Some(mask) = self.missing.find_missing(data, extent) {
            self.set_aside(mask, data, &mut exceptions);
            extent = Extent::of(self.scalar, data);
        }
        let sentinels = self.set_sentinels_aside(data, &mut extent, &mut exceptions);
        (extent, exceptions, sentinels)
    }

    /// Makes exceptions of these numbers too, and covers them.
    pub(super) fn set_aside(
        &self,
        mut mask: Mask,
        data: &mut [u8],
        exceptions: &mut Option<Exceptions>,
    ) {
        if let Some(earlier) = exceptions {
            earlier.restore(data);
            mask.add(&earlier.mask);
        }
        *exceptions = Some(Exceptions::extract(self.scalar, data, mask));
    }

    /// Returns the sentinels that are kept, and narrows the extent to the other numbers.
    fn set_sentinels_aside(
        &self,
        data: &mut [u8],
        extent: &mut Extent,
        exceptions: &mut Option<Exceptions>,
    ) -> Vec<u64> {
        let scalar = self.scalar;
        if Quantizer::is_exact(scalar, self.precision) {
            return Vec::new();
        }
        let (kept, rest) = self.missing.survey_present(data, *extent).verdict(scalar);
        if !kept.is_empty() {
            let mut mask = Mask::empty(self.geometry.count);
            kept.iter().for_each(|&it| mask.add(&Mask::matching(data, scalar.bytes, u64::MAX, it)));
            self.set_aside(mask, data, exceptions);
            *extent = rest.unwrap_or_default();
        }
        kept
    }

    /// The numbers that would decode as a kept sentinel, or beyond one.
    fn find_overshoots(
        &self,
        sentinels: &[u64],
        quantizer: &Quantizer,
        data: &[u8],
        extent: Extent,
    ) -> Option<Mask> {
        if sentinels.is_empty() {
            return None;
        }
        let scalar = self.scalar;
        let finite = Extent::finite(scalar);
        let (mut first, mut last) = (scalar.rank(finite.min), scalar.rank(finite.max));
        for rank in sentinels.iter().map(|&bits| scalar.rank(bits)) {
            match rank < scalar.rank(extent.min) {
                true => first = first.max(rank + 1),
                false => last = last.min(rank - 1),
            }
        }
        let between = Extent { min: scalar.with_rank(first), max: scalar.with_rank(last) };
        let beyond = |numbers: &[u8]| {
            let decoded = quantizer.round_trip(numbers);
            find_beyond(scalar, between, &decoded, Extent::of(scalar, &decoded))
        };
        // Order is kept, so the ends tell whether any other number can.
        let mut ends = Vec::new();
        [extent.min, extent.max].into_iter().for_each(|bits| scalar.push(bits, &mut ends));
        beyond(&ends).and_then(|_| beyond(data))
    }

    /// The elements that would decode as a fill.
    fn find_collisions(
        &self,
        quantizer: &Quantizer,
        data: &[u8],
        exceptions: Option<&Exceptions>,
    ) -> Option<Mask> {
        let decoded = || {
            let mut decoded = quantizer.round_trip(data);
            exceptions.iter().for_each(|exceptions| exceptions.restore(&mut decoded));
            decoded
        };
        self.missing.find_collisions(|bits| quantizer.may_yield(bits), decoded)
    }
}

/// A tile's numbers, as a source of their codes.
struct Numbers<'a> {
    data: Vec<u8>,
    bytes: usize,
    quantizer: &'a Quantizer,
}

impl<L: Word> Source<L> for Numbers<'_> {
    fn range(&self) -> [L; 2] {
        self.quantizer.code_range().map(L::wrap)
    }

    fn fraction_bits(&self) -> u32 {
        self.quantizer.exact_fraction_bits()
    }

    fn fill(&self, first: usize, codes: &mut [L]) {
        self.quantizer.encode(&self.data[first * self.bytes..][..codes.len() * self.bytes], codes);
    }

    fn fill_words(&self, first: usize, codes: &mut [[u8; 2]]) -> usize {
        self.quantizer.encode_to_words(&self.data[first * self.bytes..], codes)
    }
}
