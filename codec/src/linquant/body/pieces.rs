//! A tile that is too large for the codes, cut into pieces that each have a body of their own.

use alloc::{vec, vec::Vec};

use super::kind::Kind;
use super::tile_codec::{TILE_NUMBERS, TileCodec};
use super::tile_shape;
use crate::dtype::Dtype;
use crate::error::Result;
use crate::linquant::numbers::block::Block;
use crate::linquant::wire::cursor::{Cursor, malformed, push_varint};

impl TileCodec {
    /// Appends a body with no transform, in pieces if it must be.
    pub(super) fn encode_untransformed(&self, data: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let [planes, rows, columns] =
            match tile_shape::choose(Dtype::Float32, &self.block.shape(), None)[..] {
                [planes, rows, columns] => [planes, rows, columns],
                _ => return self.piece(self.block).encode_codes(data.to_vec(), output),
            };
        output.push(Kind::Pieces.to_byte());
        [planes, rows, columns].into_iter().for_each(|side| push_varint(side, output));
        for (first, piece) in pieces(self.block, [planes, rows, columns]) {
            let (numbers, mut body) = (self.gather(data, &[first], piece), Vec::new());
            self.piece(piece).encode_codes(numbers, &mut body)?;
            push_varint(body.len() as u64, output);
            output.extend_from_slice(&body);
        }
        Ok(())
    }

    pub(super) fn decode_pieces(&self, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let sides = [cursor.varint()?, cursor.varint()?, cursor.varint()?];
        let fits = |(side, length): (&u64, u64)| (1..=length).contains(side);
        if !sides.iter().zip(self.block.shape()).all(fits)
            || sides.iter().product::<u64>() > TILE_NUMBERS
        {
            return Err(malformed("its pieces do not suit its shape"));
        }
        let bytes = self.scalar.bytes;
        let mut data = vec![0; self.block.count() * bytes];
        for (first, piece) in pieces(self.block, sides) {
            let length = usize::try_from(cursor.varint()?).unwrap_or(usize::MAX);
            let numbers = self.piece(piece).decode(cursor.take(length)?.to_vec(), 0)?;
            let rows = numbers.chunks_exact(piece.columns * bytes);
            for (row, start) in rows.zip(self.block.row_starts(first, piece)) {
                data[start * bytes..][..row.len()].copy_from_slice(row);
            }
        }
        Ok(data)
    }

    /// The numbers of the parts that start at `firsts`, with those of each plane together.
    pub(super) fn gather(&self, data: &[u8], firsts: &[usize], part: Block) -> Vec<u8> {
        let bytes = self.scalar.bytes;
        let mut numbers = Vec::with_capacity(firsts.len() * part.count() * bytes);
        for rows in self.block.row_starts(0, part).chunks_exact(part.rows) {
            for first in firsts {
                for row in rows {
                    numbers
                        .extend_from_slice(&data[(first + row) * bytes..][..part.columns * bytes]);
                }
            }
        }
        numbers
    }
}

/// The first position and the shape of each piece, in C order.
fn pieces(block: Block, sides: [u64; 3]) -> impl Iterator<Item = (usize, Block)> {
    let [planes, rows, columns] = sides.map(|side| side as usize);
    let (down, along) = (block.rows.div_ceil(rows), block.columns.div_ceil(columns));
    (0..block.planes.div_ceil(planes) * down * along).map(move |index| {
        let plane = index / along / down * planes;
        let (row, column) = (index / along % down * rows, index % along * columns);
        let piece = Block {
            planes: planes.min(block.planes - plane),
            rows: rows.min(block.rows - row),
            columns: columns.min(block.columns - column),
        };
        (plane * block.area() + row * block.columns + column, piece)
    })
}
