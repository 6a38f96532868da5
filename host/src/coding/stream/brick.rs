//! Blocks of a C-ordered file that are held in memory, so that it is read and written in long runs.

use std::ops::Range;

use super::source::Source;
use crate::array::ArrayType;
use crate::array::allocation::make_room;
use crate::array::dtype::Endian;
use crate::array::layout::{Place, Strided, for_each_index};
use crate::error::{Result, ensure};

/// The most bytes of a brick. Tiles that are spread over no more than this, as are all those that
/// the codec chooses without a transform, go through a sliding window instead.
pub(super) const BRICK_BYTES: u64 = 16 << 20;

/// A tile and as many of those after it as fit.
#[derive(Default)]
pub(super) struct Brick {
    /// Empty until it is first moved.
    block: Vec<Range<u64>>,
    /// Its elements in C order, and in the file's byte order.
    bytes: Vec<u8>,
}

impl Brick {
    pub fn holds(&self, tile: &[Range<u64>]) -> bool {
        let is_within = |(tile, own): (&Range<u64>, &Range<u64>)| {
            own.start <= tile.start && tile.end <= own.end
        };
        self.block.len() == tile.len() && tile.iter().zip(&self.block).all(is_within)
    }

    /// Starts at a tile of the array, and grows in the order of tiles: it has no part of an earlier
    /// one. Its contents are then arbitrary.
    pub fn move_to(&mut self, tile: &[Range<u64>], array_type: &ArrayType) -> Result<()> {
        let mut block = tile.to_vec();
        let mut len = array_type.element().byte_len(Place::Block(block.clone()).count());
        for (axis, &axis_len) in block.iter_mut().zip(array_type.shape()).rev() {
            let side = axis.end - axis.start;
            axis.end = axis_len.min(axis.start + side * (BRICK_BYTES / len).max(1));
            len = len / side * (axis.end - axis.start);
            if *axis != (0..axis_len) {
                break;
            }
        }
        make_room(&mut self.bytes, len as usize)?;
        self.bytes.resize(len as usize, 0);
        self.block = block;
        Ok(())
    }

    /// Its memory as an array, and the place there of a tile that it holds.
    pub fn locate(
        &mut self,
        tile: &[Range<u64>],
        array_type: &ArrayType,
        endian: Endian,
    ) -> (Strided, Place) {
        let shape = self.block.iter().map(|axis| axis.end - axis.start).collect();
        let own_type = ArrayType::unchecked(array_type.element(), shape);
        let axes = tile.iter().zip(&self.block);
        let place = axes.map(|(tile, own)| tile.start - own.start..tile.end - own.start).collect();
        (Strided::contiguous(self.bytes.as_mut_ptr(), own_type, endian), Place::Block(place))
    }

    /// Visits each of its runs, with the position of that in the file.
    pub fn for_each_piece(
        &mut self,
        array_type: &ArrayType,
        mut visit: impl FnMut(u64, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        if self.block.is_empty() {
            return Ok(());
        }
        let (width, mut at) = (array_type.element().width() as u64, 0);
        for_each_run(&self.block, array_type.shape(), |run| {
            let len = ((run.end - run.start) * width) as usize;
            at += len;
            visit(run.start * width, &mut self.bytes[at - len..at])
        })
    }
}

/// Bytes of a source whose length has been checked.
pub(super) fn peek_all<'a>(source: &'a mut Source<'_>, span: Range<u64>) -> Result<&'a [u8]> {
    let piece = source.peek(span.clone())?;
    let is_whole = piece.len() as u64 == span.end - span.start;
    ensure!(is_whole, InvalidInput, "the input was cut short while it was being read");
    Ok(piece)
}

/// Visits the longest runs of consecutive elements that make up a block of a C-ordered array.
pub(super) fn for_each_run(
    block: &[Range<u64>],
    shape: &[u64],
    mut visit: impl FnMut(Range<u64>) -> Result<()>,
) -> Result<()> {
    let outer_axes = (0..shape.len()).rfind(|&axis| block[axis] != (0..shape[axis])).unwrap_or(0);
    let lens: Vec<_> = block[..outer_axes].iter().map(|axis| axis.end - axis.start).collect();
    for_each_index(&lens, |index| {
        let mut run = block.to_vec();
        for (axis, index) in run.iter_mut().zip(index) {
            *axis = axis.start + index..axis.start + index + 1;
        }
        visit(Place::Block(run).extent(shape))
    })
}
