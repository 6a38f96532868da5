//! From a tile's body to its numbers.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::tile_codec::{TILE_NUMBERS, TileCodec};
use crate::error::Result;
use crate::linquant::codes::{self, Coding, Layout, Sink};
use crate::linquant::values::Quantizer;
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::word::Word;

impl TileCodec {
    /// Decodes the body that starts at `start` of `bytes`.
    pub fn decode(&self, bytes: Vec<u8>, start: usize) -> Result<Vec<u8>> {
        let mut cursor = Cursor::new(bytes);
        cursor.advance(start)?;
        let data = match Kind::from_byte(cursor.byte()?, self.transform.is_some())? {
            Kind::Raw => cursor.take(self.geometry.count * self.scalar.bytes)?.to_vec(),
            Kind::Coded { .. } if self.geometry.count as u64 > TILE_NUMBERS => {
                return Err(malformed("it is too large for its kind"));
            }
            Kind::Coded { coding, wide, has_exceptions } => {
                self.decode_codes(coding, wide, has_exceptions, &mut cursor)?
            }
            Kind::Wavelet { has_exceptions } => self.decode_wavelet(has_exceptions, &mut cursor)?,
            Kind::Pieces => self.decode_pieces(&mut cursor)?,
        };
        cursor.finish().map(|()| data)
    }

    fn decode_codes(
        &self,
        coding: Coding,
        wide: bool,
        has_exceptions: bool,
        cursor: &mut Cursor,
    ) -> Result<Vec<u8>> {
        let (scalar, geometry) = (self.scalar, &self.geometry);
        let length = geometry.count * scalar.bytes;
        let exceptions =
            has_exceptions.then(|| Exceptions::read(scalar, geometry, cursor)).transpose()?;
        let quantizer = Quantizer::read(scalar, self.precision, self.limits, cursor)?;
        let layout = Layout { geometry, mask: exceptions.as_ref().map(|it| &it.mask) };
        let mut numbers = Numbers { data: Vec::with_capacity(length), quantizer };
        match wide {
            false => {
                numbers.quantizer.expect_narrow_codes(geometry.count);
                codes::decode::<u32>(cursor, coding, layout, &mut numbers)?
            }
            true => codes::decode::<u64>(cursor, coding, layout, &mut numbers)?,
        }
        if let Some(exceptions) = exceptions {
            exceptions.restore(&mut numbers.data);
        }
        Ok(numbers.data)
    }
}

/// The numbers that the codes so far stand for.
struct Numbers {
    data: Vec<u8>,
    quantizer: Quantizer,
}

impl<L: Word> Sink<L> for Numbers {
    fn push_codes(&mut self, codes: &[L]) {
        self.quantizer.decode(codes, &mut self.data);
    }

    fn push_words(&mut self, codes: &[[u8; 2]]) -> usize {
        self.quantizer.decode_from_words(codes, &mut self.data)
    }
}
