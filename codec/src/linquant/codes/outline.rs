//! A mask as bytes: the edges of its runs, or a bitmap where it is too ragged for that.

use alloc::vec::Vec;

use crate::error::Result;
use crate::linquant::numbers::geometry::Geometry;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::wire::bits::{BitReader, BitWriter, gamma_length};
use crate::linquant::wire::cursor::{Cursor, malformed, push_varint};
use crate::word::{Word, words};

/// An edge rarely takes fewer bits than this.
const EDGE_BITS: usize = 6;

/// Finds where the row above suggests the next edge: a coastline moves little from row to row.
struct Guide {
    row: usize,
    passed: usize,
}

impl Guide {
    /// The first position that the next edge could have, and the suggested one.
    fn next(&mut self, edges: &[usize]) -> (usize, Option<usize>) {
        let first = edges.last().map_or(0, |last| last + 1);
        while edges.get(self.passed).is_some_and(|edge| edge + self.row < first) {
            self.passed += 1;
        }
        let same_kind = self.passed + (edges.len() - self.passed) % 2;
        (first, edges.get(same_kind).map(|edge| edge + self.row))
    }
}

/// The positions that differ from the one before.
fn edges(mask: &Mask) -> Mask {
    let mut edges = mask.clone();
    let mut carry = 0;
    for word in &mut edges.words {
        (*word, carry) = (*word ^ (*word << 1 | carry), *word >> 63);
    }
    edges.clear_spare_bits();
    edges
}

pub fn write(mask: &Mask, row: usize, output: &mut Vec<u8>) {
    let (start, bitmap_bytes) = (output.len(), mask.length.div_ceil(8));
    let edges = edges(mask);
    if edges.count() * EDGE_BITS < mask.length {
        write_edges(&edges, row, output);
        if output.len() - start <= bitmap_bytes {
            return;
        }
    }
    output.truncate(start);
    push_varint(0, output);
    mask.words.iter().for_each(|word| output.extend_from_slice(&word.to_le_bytes()));
    output.truncate(start + 1 + bitmap_bytes);
}

fn write_edges(edges: &Mask, row: usize, output: &mut Vec<u8>) {
    push_varint(edges.count() as u64, output);
    let (mut bits, mut guide, mut done) =
        (BitWriter::new(output), Guide { row, passed: 0 }, Vec::new());
    edges.for_each(|edge| {
        let (first, suggested) = guide.next(&done);
        let mut number = (edge - first + 1) as u64;
        if let Some(suggested) = suggested {
            let shift = (edge as u64).minus(suggested as u64).zigzag() + 1;
            let follows = gamma_length(shift) <= gamma_length(number);
            bits.put(follows.into(), 1);
            number = if follows { shift } else { number };
        }
        bits.gamma(number);
        done.push(edge);
    });
    bits.finish();
}

pub fn read(geometry: &Geometry, cursor: &mut Cursor) -> Result<Mask> {
    let mut mask = Mask::empty(geometry.count);
    match cursor.varint()? {
        0 => {
            let bitmap = words::<u64>(cursor.advance(geometry.count.div_ceil(8))?);
            mask.words.iter_mut().zip(bitmap).for_each(|(word, stored)| *word = stored);
        }
        count => {
            for edge in BitReader::with(cursor, |bits| read_edges(count, geometry, bits))? {
                mask.words[edge / 64] ^= u64::MAX << (edge % 64);
            }
            let mut inside = 0;
            for word in &mut mask.words {
                *word ^= inside;
                inside = word.sign_mask();
            }
        }
    }
    mask.clear_spare_bits();
    Ok(mask)
}

fn read_edges(count: u64, geometry: &Geometry, bits: &mut BitReader) -> Result<Vec<usize>> {
    let (mut guide, mut edges) = (Guide { row: geometry.row, passed: 0 }, Vec::new());
    for _ in 0..count {
        let (first, suggested) = guide.next(&edges);
        let edge = match suggested {
            Some(suggested) if bits.get(1) == 1 => {
                suggested.wrapping_add((bits.gamma()? as u64 - 1).unzigzag() as usize)
            }
            _ => first + bits.gamma()? - 1,
        };
        if !(first..geometry.count).contains(&edge) {
            return Err(malformed("an edge of its mask is out of place"));
        }
        edges.push(edge);
    }
    Ok(edges)
}
