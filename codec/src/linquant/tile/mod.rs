//! The body of one tile: from its numbers to bytes and back.

mod exceptions;
mod missing;
mod outline;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use self::exceptions::Exceptions;
use self::missing::Fills;
use super::buffer::blank;
use super::config::Packing;
use super::cursor::{Cursor, malformed, push_varint, unknown};
use super::extent::Extent;
use super::mask::Mask;
use super::pack::{fast, plain};
use super::predict::{Geometry, Predictor};
pub use super::quantize::Precision;
use super::quantize::Quantizer;
use super::scalar::Scalar;
use super::word::Word;
use super::{entropy, pack};
use crate::array::ArrayType;
use crate::error::{Result, ensure};
use crate::protocol::Tile;

// The flags that start a body. Its low four bits are `RAW`, or 1 more than a `Packing`.
const RAW: u8 = 0;
const KIND: u8 = 0x0f;
const WIDE: u8 = 0x10;
const HAS_EXCEPTIONS: u8 = 0x20;

/// Up to this many numbers, `small` may lose to `fast`, so both are tried.
const FEW_NUMBERS: usize = 1024;

/// What all tiles of a stream share.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub precision: Precision,
    pub packing: Packing,
    pub fills: Vec<u8>,
}

pub struct TileCodec {
    precision: Precision,
    packing: Packing,
    fills: Fills,
    scalar: Scalar,
    geometry: Geometry,
}

impl TileCodec {
    pub fn new(recipe: &Recipe, array: &ArrayType, tile: &Tile) -> Result<Self> {
        let dtype = array.element().dtype()?;
        let (scalar, components) = (Scalar::of(dtype), u64::from(dtype.components()));
        let geometry = match dtype.bits() {
            1 => Geometry::new([tile.count().div_ceil(8)].into_iter()),
            _ => Geometry::new(tile.shape.iter().copied().chain([components])),
        };
        ensure!(
            recipe.precision.is_valid() && geometry.count <= 1 << 16,
            InvalidInput,
            "the plan was not made by this component"
        );
        let fills = Fills::new(dtype, &recipe.fills);
        Ok(Self { precision: recipe.precision, packing: recipe.packing, fills, scalar, geometry })
    }

    /// The extent of the numbers that are not missing, if there are any.
    pub fn extent(&self, data: &[u8]) -> Option<Extent> {
        let extent = Extent::of(self.scalar, data);
        let Some(mask) = self.fills.find_missing(data, extent) else { return Some(extent) };
        mask.first_absent()?;
        let mut data = data.to_vec();
        exceptions::cover(self.scalar, &mut data, &mask);
        Some(Extent::of(self.scalar, &data))
    }

    /// Appends the body to `output`.
    pub fn encode(mut self, mut data: Vec<u8>, output: &mut Vec<u8>) -> Result<()> {
        let (scalar, start, raw_length) = (self.scalar, output.len(), data.len());
        if let Precision::Within(_) = self.precision {
            self.fills.forget_zero();
        }
        let mut extent = Extent::of(scalar, &data);
        let exceptions = self.fills.find_missing(&data, extent).map(|mask| {
            let exceptions = Exceptions::extract(scalar, &mut data, mask);
            extent = Extent::of(scalar, &data);
            exceptions
        });
        let quantizer = Quantizer::new(scalar, self.precision, extent);
        if quantizer.is_narrow() {
            self.encode_as::<u32>(data, extent, exceptions, &quantizer, output);
        } else {
            self.encode_as::<u64>(data, extent, exceptions, &quantizer, output);
        }
        if output.len() - start > raw_length {
            let decoded = self.decode(output.split_off(start), 0)?;
            output.push(RAW);
            output.extend(decoded);
        }
        Ok(())
    }

    fn encode_as<L: Word>(
        &self,
        mut data: Vec<u8>,
        extent: Extent,
        mut exceptions: Option<Exceptions>,
        quantizer: &Quantizer,
        output: &mut Vec<u8>,
    ) {
        let codes = quantizer.encode::<L>(&data);
        let decoded = || {
            let mut decoded = quantizer.decode(&codes);
            exceptions.iter().for_each(|exceptions| exceptions.restore(&mut decoded));
            decoded
        };
        if let Some(mut mask) =
            self.fills.find_collisions(|bits| quantizer.may_yield(bits), decoded)
        {
            if let Some(earlier) = &exceptions {
                earlier.restore(&mut data);
                mask.add(&earlier.mask);
            }
            exceptions = Some(Exceptions::extract(self.scalar, &mut data, mask));
        }
        drop(data);

        let start = output.len();
        output.push(if L::BITS == 64 { WIDE } else { 0 });
        if let Some(exceptions) = &exceptions {
            output[start] |= HAS_EXCEPTIONS;
            exceptions.write(self.geometry.row, output);
        }
        if Quantizer::needs_extent(self.scalar, self.precision) {
            self.scalar.push(extent.min, output);
            self.scalar.push(extent.max, output);
        }
        let range = [extent.min, extent.max].map(|bits| L::truncate(quantizer.code(bits)));
        let mask = exceptions.as_ref().map(|exceptions| &exceptions.mask);
        let packing = self.write_codes(codes, range, mask, output);
        output[start] |= packing as u8 + 1;
    }

    /// Returns the packing that was used: `plain`, where prediction does not pay.
    fn write_codes<L: Word>(
        &self,
        mut codes: Vec<L>,
        [least, greatest]: [L; 2],
        mask: Option<&Mask>,
        output: &mut Vec<u8>,
    ) -> Packing {
        let (start, width) = (output.len(), greatest.minus(least).bit_length());
        let present = codes.len() - mask.map_or(0, Mask::count);
        push_base(least, output);
        let plain_end = output.len() + plain::encoded_length(present, width);

        if self.packing != Packing::Plain && width > 0 {
            let (predictor, base) = Predictor::choose(&codes, &self.geometry, self.packing, mask);
            predictor.subtract(&mut codes, base, mask);
            let mut predicted = output[..start].to_vec();
            push_base(base, &mut predicted);
            predicted.push(predictor.to_byte());
            let packing = self.write_residuals(&codes, mask, &mut predicted);
            if predicted.len() < plain_end {
                *output = predicted;
                return packing;
            }
            predictor.add(&mut codes, base);
        }
        if let Some(mask) = mask {
            mask.squeeze(&mut codes);
        }
        plain::encode(&codes, least, width, output);
        Packing::Plain
    }

    fn write_residuals<L: Word>(
        &self,
        residuals: &[L],
        mask: Option<&Mask>,
        output: &mut Vec<u8>,
    ) -> Packing {
        let mut small = None;
        if self.packing == Packing::Small {
            let start = output.len();
            entropy::encode(residuals, self.geometry.row, mask, output);
            if residuals.len() > FEW_NUMBERS {
                return Packing::Small;
            }
            small = Some((start, output.split_off(start)));
        }
        match mask {
            None => fast::encode(residuals, output),
            Some(mask) => {
                let mut present = pack::with_room(residuals.len());
                present.extend_from_slice(residuals);
                mask.squeeze(&mut present);
                fast::encode(&present, output);
            }
        }
        match small {
            Some((start, small)) if start + small.len() < output.len() => {
                output.truncate(start);
                output.extend(small);
                Packing::Small
            }
            _ => Packing::Fast,
        }
    }

    /// Decodes the body that starts at `start` of `bytes`.
    pub fn decode(&self, bytes: Vec<u8>, start: usize) -> Result<Vec<u8>> {
        let mut cursor = Cursor::new(bytes);
        cursor.advance(start)?;
        let flags = cursor.byte()?;
        let packing = match flags & KIND {
            _ if flags & !(KIND | WIDE | HAS_EXCEPTIONS) != 0 => return Err(unknown("tile flag")),
            RAW if flags == RAW => None,
            1 => Some(Packing::Plain),
            2 => Some(Packing::Fast),
            3 => Some(Packing::Small),
            _ => return Err(unknown("packing")),
        };
        let data = match packing {
            None => cursor.take(self.geometry.count * self.scalar.bytes)?.to_vec(),
            Some(packing) => self.decode_coded(&mut cursor, flags, packing)?,
        };
        cursor.finish().map(|()| data)
    }

    fn decode_coded(&self, cursor: &mut Cursor, flags: u8, packing: Packing) -> Result<Vec<u8>> {
        let scalar = self.scalar;
        let exceptions = (flags & HAS_EXCEPTIONS != 0)
            .then(|| Exceptions::read(scalar, &self.geometry, cursor))
            .transpose()?;
        let mut extent = Extent::default();
        if Quantizer::needs_extent(scalar, self.precision) {
            extent.min = scalar.read(cursor.take(scalar.bytes)?);
            extent.max = scalar.read(cursor.take(scalar.bytes)?);
            if !extent.is_finite(scalar) || !extent.contains(scalar, extent.min) {
                return Err(malformed("its minimum and maximum are not finite and in order"));
            }
        }
        let quantizer = Quantizer::new(scalar, self.precision, extent);
        let mask = exceptions.as_ref().map(|exceptions| &exceptions.mask);
        let mut data = match flags & WIDE {
            0 => quantizer.decode(&self.read_codes::<u32>(cursor, packing, mask)?),
            _ => quantizer.decode(&self.read_codes::<u64>(cursor, packing, mask)?),
        };
        if let Some(exceptions) = exceptions {
            exceptions.restore(&mut data);
        }
        Ok(data)
    }

    fn read_codes<L: Word>(
        &self,
        cursor: &mut Cursor,
        packing: Packing,
        mask: Option<&Mask>,
    ) -> Result<Vec<L>> {
        let count = self.geometry.count;
        let present = count - mask.map_or(0, Mask::count);
        let mut base = L::truncate(cursor.varint()?.unzigzag());
        let mut predictor = (packing != Packing::Plain)
            .then(|| Predictor::from_byte(cursor.byte()?, &self.geometry))
            .transpose()?;
        let mut codes = blank(pack::room(count));
        match packing {
            Packing::Plain => plain::decode(cursor, base, present, &mut codes)?,
            Packing::Fast => {
                let unmasked = predictor.as_mut().filter(|_| mask.is_none());
                let total = unmasked.and_then(|predictor| predictor.take_running_sum(&mut base));
                fast::decode(cursor, present, total, &mut codes)?;
            }
            Packing::Small => {
                entropy::decode(cursor, self.geometry.row, mask, &mut codes[..count])?
            }
        }
        if let Some(mask) = mask.filter(|_| packing != Packing::Small) {
            mask.spread(&mut codes);
        }
        codes.truncate(count);
        if let Some(predictor) = predictor {
            predictor.add(&mut codes, base);
        }
        Ok(codes)
    }
}

fn push_base<L: Word>(base: L, output: &mut Vec<u8>) {
    push_varint(base.sign_extend().zigzag(), output);
}
