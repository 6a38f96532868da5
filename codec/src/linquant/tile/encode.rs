//! From a tile's numbers to its body.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::{HAS_EXCEPTIONS, RAW, STRIP, TileCodec, WIDE};
use crate::error::Result;
use crate::linquant::buffer::blank;
use crate::linquant::config::Packing;
use crate::linquant::cursor::push_varint;
use crate::linquant::extent::Extent;
use crate::linquant::mask::Mask;
use crate::linquant::pack::{fast, plain};
use crate::linquant::predict::Predictor;
use crate::linquant::quantize::{Precision, Quantizer};
use crate::linquant::word::Word;
use crate::linquant::{entropy, pack};

/// Up to this many numbers, `small` may lose to `fast`, so both are tried.
const FEW_NUMBERS: usize = 1024;

impl TileCodec {
    /// Appends the body to `output`.
    pub fn encode(mut self, mut data: Vec<u8>, output: &mut Vec<u8>) -> Result<()> {
        let (scalar, start, raw_length) = (self.scalar, output.len(), data.len());
        if let Precision::Within(_) = self.precision {
            self.fills.forget_zero();
        }
        let mut extent = Extent::of(scalar, &data);
        let missing = self.fills.find_missing(&data, extent).map(|mask| {
            let missing = Exceptions::extract(scalar, &mut data, mask);
            extent = Extent::of(scalar, &data);
            missing
        });
        let quantizer = Quantizer::new(scalar, self.precision, extent);
        let exceptions = self.add_collisions(missing, &quantizer, &mut data);

        output.push(0);
        if let Some(exceptions) = &exceptions {
            output[start] |= HAS_EXCEPTIONS;
            exceptions.write(self.geometry.row, output);
        }
        if Quantizer::needs_extent(scalar, self.precision) {
            scalar.push(extent.min, output);
            scalar.push(extent.max, output);
        }
        let mask = exceptions.as_ref().map(|exceptions| &exceptions.mask);
        let flags = match quantizer.is_narrow() {
            true => self.write_codes::<u32>(data, &quantizer, mask, output) as u8 + 1,
            false => (self.write_codes::<u64>(data, &quantizer, mask, output) as u8 + 1) | WIDE,
        };
        output[start] |= flags;

        if output.len() - start > raw_length {
            let decoded = self.decode(output.split_off(start), 0)?;
            output.push(RAW);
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
        let Some(mut mask) = self.fills.find_collisions(|bits| quantizer.may_yield(bits), decoded)
        else {
            return missing;
        };
        if let Some(missing) = missing {
            missing.restore(data);
            mask.add(&missing.mask);
        }
        Some(Exceptions::extract(self.scalar, data, mask))
    }

    /// Returns the packing that was used: `plain`, where prediction does not pay.
    #[inline(never)]
    fn write_codes<L: Word>(
        &self,
        data: Vec<u8>,
        quantizer: &Quantizer,
        mask: Option<&Mask>,
        output: &mut Vec<u8>,
    ) -> Packing {
        let [least, greatest] = quantizer.code_range().map(L::truncate);
        let (start, width) = (output.len(), greatest.minus(least).bit_length());
        let count = self.geometry.count;
        let present = count - mask.map_or(0, Mask::count);
        push_base(least, output);
        if width == 0 {
            plain::Encoder::new(present, least, width, output).finish();
            return Packing::Plain;
        }
        if self.packing == Packing::Plain && mask.is_none() {
            let mut encoder = plain::Encoder::new(count, least, width, output);
            let (mut strip, done) = (blank(STRIP.min(count)), 0);
            #[cfg(target_feature = "simd128")]
            let done = done + encoder.push_words(|words| quantizer.encode_to_words(&data, words));
            for data in data[done * self.scalar.bytes..].chunks(STRIP * self.scalar.bytes) {
                let codes = &mut strip[..data.len() / self.scalar.bytes];
                quantizer.encode(data, codes);
                encoder.push(codes);
            }
            encoder.finish();
            return Packing::Plain;
        }

        let mut codes = blank(pack::room(count));
        codes.truncate(count);
        quantizer.encode(&data, &mut codes);
        drop(data);
        if self.packing != Packing::Plain {
            let limit = output.len() + plain::encoded_length(present, width);
            let mut predicted = output[..start].to_vec();
            if let Some(packing) = self.write_predicted(&mut codes, mask, limit, &mut predicted) {
                *output = predicted;
                return packing;
            }
        }
        if let Some(mask) = mask {
            mask.squeeze(&mut codes);
        }
        let mut encoder = plain::Encoder::new(present, least, width, output);
        encoder.push(&codes);
        encoder.finish();
        Packing::Plain
    }

    /// `None`, with the codes that are not masked as they were, if `output` reaches `limit`.
    fn write_predicted<L: Word>(
        &self,
        codes: &mut [L],
        mask: Option<&Mask>,
        limit: usize,
        output: &mut Vec<u8>,
    ) -> Option<Packing> {
        let (mut predictor, mut base) =
            Predictor::choose(codes, &self.geometry, self.packing, mask);
        push_base(base, output);
        output.push(predictor.to_byte());
        let is_direct = self.packing == Packing::Fast && mask.is_none();
        let previous = is_direct.then(|| predictor.take_running_sum(&mut base)).flatten();
        predictor.subtract(codes, base, mask);
        let packing = if self.packing == Packing::Small {
            self.write_small(codes, mask, output)
        } else {
            write_fast(codes, previous, mask, output);
            Packing::Fast
        };
        if output.len() < limit {
            return Some(packing);
        }
        predictor.add(codes, base);
        None
    }

    fn write_small<L: Word>(
        &self,
        residuals: &[L],
        mask: Option<&Mask>,
        output: &mut Vec<u8>,
    ) -> Packing {
        let fast = (residuals.len() <= FEW_NUMBERS).then(|| {
            let mut fast = output.clone();
            write_fast(residuals, None, mask, &mut fast);
            fast
        });
        entropy::encode(residuals, self.geometry.row, mask, output);
        let Some(fast) = fast.filter(|fast| fast.len() <= output.len()) else {
            return Packing::Small;
        };
        *output = fast;
        Packing::Fast
    }
}

fn write_fast<L: Word>(
    values: &[L],
    previous: Option<L>,
    mask: Option<&Mask>,
    output: &mut Vec<u8>,
) {
    let Some(mask) = mask else { return fast::encode(values, previous, output) };
    let mut present = Vec::with_capacity(pack::room(values.len()));
    present.extend_from_slice(values);
    mask.squeeze(&mut present);
    fast::encode(&present, previous, output);
}

fn push_base<L: Word>(base: L, output: &mut Vec<u8>) {
    push_varint(base.sign_extend().zigzag(), output);
}
