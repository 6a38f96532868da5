//! From a tile's numbers to its body.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::codes::{self, Layout, Source};
use crate::linquant::numbers::extent::Extent;
use crate::linquant::values::Quantizer;
use crate::word::Word;

impl TileCodec {
    /// Appends the body to `output`.
    pub fn encode(mut self, mut data: Vec<u8>, output: &mut Vec<u8>) -> Result<()> {
        let (scalar, start, raw_length) = (self.scalar, output.len(), data.len());
        if self.precision.is_grid() {
            self.missing.forget_zero();
        }
        let mut extent = Extent::of(scalar, &data);
        let missing = self.missing.find_missing(&data, extent).map(|mask| {
            let missing = Exceptions::extract(scalar, &mut data, mask);
            extent = Extent::of(scalar, &data);
            missing
        });
        let mut quantizer = Quantizer::fit(scalar, self.precision, self.limits, &data, extent);
        let exceptions = self.add_collisions(missing, &quantizer, &mut data);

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

        if output.len() - start > raw_length {
            let decoded = self.decode(output.split_off(start), 0)?;
            output.push(Kind::Raw.to_byte());
            output.extend(decoded);
        }
        Ok(())
    }

    /// Makes exceptions of the elements that would decode as a fill, too.
    fn add_collisions(
        &self,
        missing: Option<Exceptions>,
        quantizer: &Quantizer,
        data: &mut [u8],
    ) -> Option<Exceptions> {
        let decoded = || {
            let mut decoded = quantizer.round_trip(data);
            missing.iter().for_each(|missing| missing.restore(&mut decoded));
            decoded
        };
        let Some(mut mask) =
            self.missing.find_collisions(|bits| quantizer.may_yield(bits), decoded)
        else {
            return missing;
        };
        if let Some(missing) = missing {
            missing.restore(data);
            mask.add(&missing.mask);
        }
        Some(Exceptions::extract(self.scalar, data, mask))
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
