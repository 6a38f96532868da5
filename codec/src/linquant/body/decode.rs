//! From a tile's body to its numbers.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::codes::{self, Layout, Sink};
use crate::linquant::values::Quantizer;
use crate::linquant::wire::cursor::Cursor;
use crate::word::Word;

impl TileCodec {
    /// Decodes the body that starts at `start` of `bytes`.
    pub fn decode(&self, bytes: Vec<u8>, start: usize) -> Result<Vec<u8>> {
        let (scalar, geometry, mut cursor) = (self.scalar, &self.geometry, Cursor::new(bytes));
        let length = geometry.count * scalar.bytes;
        cursor.advance(start)?;
        let Kind::Coded { coding, wide, has_exceptions } = Kind::from_byte(cursor.byte()?)? else {
            let data = cursor.take(length)?.to_vec();
            return cursor.finish().map(|()| data);
        };
        let exceptions =
            has_exceptions.then(|| Exceptions::read(scalar, geometry, &mut cursor)).transpose()?;
        let quantizer = Quantizer::read(scalar, self.precision, self.limits, &mut cursor)?;
        let layout = Layout { geometry, mask: exceptions.as_ref().map(|it| &it.mask) };
        let mut numbers = Numbers { data: Vec::with_capacity(length), quantizer };
        match wide {
            false => {
                numbers.quantizer.expect_narrow_codes(geometry.count);
                codes::decode::<u32>(&mut cursor, coding, layout, &mut numbers)?
            }
            true => codes::decode::<u64>(&mut cursor, coding, layout, &mut numbers)?,
        }
        if let Some(exceptions) = exceptions {
            exceptions.restore(&mut numbers.data);
        }
        cursor.finish().map(|()| numbers.data)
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
