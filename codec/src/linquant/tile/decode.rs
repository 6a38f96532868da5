//! From a tile's body to its numbers.

use alloc::vec::Vec;
use core::mem::replace;

use super::exceptions::Exceptions;
use super::{HAS_EXCEPTIONS, KIND, RAW, STRIP, TileCodec, WIDE};
use crate::error::Result;
use crate::linquant::buffer::blank;
use crate::linquant::config::Packing;
use crate::linquant::cursor::{Cursor, malformed, unknown};
use crate::linquant::extent::Extent;
use crate::linquant::mask::Mask;
use crate::linquant::pack::{Unpacker, fast, plain};
use crate::linquant::predict::Predictor;
use crate::linquant::quantize::Quantizer;
use crate::linquant::word::Word;
use crate::linquant::{entropy, pack};

impl TileCodec {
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
            0 => self.read_numbers::<u32>(cursor, packing, &quantizer, mask)?,
            _ => self.read_numbers::<u64>(cursor, packing, &quantizer, mask)?,
        };
        if let Some(exceptions) = exceptions {
            exceptions.restore(&mut data);
        }
        Ok(data)
    }

    #[inline(never)]
    fn read_numbers<L: Word>(
        &self,
        cursor: &mut Cursor,
        packing: Packing,
        quantizer: &Quantizer,
        mask: Option<&Mask>,
    ) -> Result<Vec<u8>> {
        let (count, bytes) = (self.geometry.count, self.scalar.bytes);
        let present = count - mask.map_or(0, Mask::count);
        let mut base = L::truncate(cursor.varint()?.unzigzag());
        let byte = if packing == Packing::Plain { 0 } else { cursor.byte()? };
        let mut predictor = Predictor::from_byte(byte, &self.geometry)?;
        let mut unpacker = match packing {
            Packing::Plain => {
                Some(Unpacker::Plain(plain::Decoder::new(cursor, replace(&mut base, L::ZERO))?))
            }
            Packing::Fast => {
                let total = mask.is_none().then(|| predictor.take_running_sum(&mut base)).flatten();
                Some(Unpacker::Fast(fast::Decoder::new(cursor, present, total)?))
            }
            Packing::Small => None,
        };

        let in_strips = unpacker.is_some() && mask.is_none() && !predictor.looks_back();
        let step = if in_strips { STRIP.min(count) } else { count };
        let (mut data, mut codes) = (blank(count * bytes), blank(pack::room(step)));
        let done = 0;
        #[cfg(target_feature = "simd128")]
        let done = match (&unpacker, mask) {
            (Some(Unpacker::Plain(plain)), None) => {
                plain.read_words(cursor, |words| quantizer.decode_from_words(words, &mut data))?
            }
            _ => done,
        };
        for data in data[done * bytes..].chunks_mut(step * bytes) {
            let length = data.len() / bytes;
            match (&mut unpacker, mask) {
                (None, _) => {
                    entropy::decode(cursor, self.geometry.row, mask, &mut codes[..length])?
                }
                (Some(unpacker), None) => unpacker.read(cursor, length, &mut codes)?,
                (Some(unpacker), Some(mask)) => {
                    unpacker.read(cursor, present, &mut codes)?;
                    mask.spread(&mut codes);
                }
            }
            predictor.add(&mut codes[..length], base);
            quantizer.decode(&codes[..length], data);
        }
        Ok(data)
    }
}
