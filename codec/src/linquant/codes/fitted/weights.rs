//! The weights of a tile's taps.

use alloc::{vec, vec::Vec};

use super::frame::{Frame, MAX_TAPS, NEAR_TAPS};
use crate::error::Result;
use crate::linquant::wire::bits::{BitReader, BitWriter, low_bits};
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::word::Word;

/// The weights of a cell sum to this.
pub const WHOLE: i32 = 256;

/// A stored weight is from minus this up to it.
pub const LIMIT: i32 = 1 << 15;

/// The low bits of a weight that are stored as they are.
const PLAIN_BITS: u32 = 6;

/// A line's weights: those of its taps, then the shares of the near ones.
pub const PER_LINE: usize = MAX_TAPS + NEAR_TAPS.len();

/// For the first plane and any later ones: the weight of each tap but the first, which has the rest.
pub struct Weights(pub Vec<Vec<i32>>);

impl Weights {
    pub fn write(&self, output: &mut Vec<u8>) {
        let mut bits = BitWriter::new(output);
        for &weight in self.0.iter().flatten() {
            let zigzag = u64::from((weight as u32).zigzag());
            bits.gamma((zigzag >> PLAIN_BITS) + 1);
            bits.put(zigzag & low_bits(PLAIN_BITS), PLAIN_BITS);
        }
        bits.finish();
    }

    pub fn read(frame: &Frame, cursor: &mut Cursor) -> Result<Self> {
        BitReader::with(cursor, |bits| {
            let mut sets = Vec::new();
            for plane in 0..frame.planes.length.min(2) {
                let mut set = vec![0; frame.taps(plane > 0).len() - 1];
                for weight in &mut set {
                    let high = (bits.gamma()? as u32 - 1) << PLAIN_BITS;
                    *weight = (high | bits.get(PLAIN_BITS) as u32).unzigzag() as i32;
                    if !(-LIMIT..LIMIT).contains(weight) {
                        return Err(malformed("a weight is too large"));
                    }
                }
                sets.push(set);
            }
            Ok(Self(sets))
        })
    }

    /// For each of [`PER_LINE`] in turn, its value in each of `pitch` lines.
    pub fn by_line(&self, frame: &Frame, pitch: usize) -> Vec<f32> {
        let (mut table, rows) = (vec![0.0; PER_LINE * pitch], frame.rows.length);
        for (set, weights) in self.0.iter().enumerate() {
            let planes = if set == 0 { 0..1 } else { 1..frame.planes.length };
            // Within each of these, the rows are alike.
            for alike in [0..1, 1..2, 2..rows - 1, rows - 1..rows] {
                let line = of_row(frame, weights, set > 0, alike.start);
                for (by_line, weight) in table.chunks_mut(pitch).zip(line) {
                    for plane in planes.clone() {
                        by_line[plane * rows..][alike.clone()].fill(weight);
                    }
                }
            }
        }
        table
    }
}

fn of_row(frame: &Frame, weights: &[i32], has_behind: bool, row: usize) -> [f32; PER_LINE] {
    let (taps, first) = (frame.taps(has_behind), WHOLE - weights.iter().sum::<i32>());
    let mut line = [0.0; PER_LINE];
    for (&tap, &weight) in taps.iter().zip([&first].into_iter().chain(weights)) {
        let folded = frame.folded(tap, row);
        line[taps.iter().position(|&tap| tap == folded).unwrap_or(0)] +=
            weight as f32 / WHOLE as f32;
    }
    let eighths = match (frame.is_signal, has_behind, row) {
        (true, ..) => [3, 2, 2, 1],
        (_, false, 0) => [8, 0, 0, 0],
        (_, false, _) => [4, 2, 2, 0],
        (_, true, 0) => [4, 0, 0, 4],
        (_, true, _) => [3, 1, 2, 2],
    };
    line[MAX_TAPS..].copy_from_slice(&eighths.map(|share: u8| f32::from(share) / 8.0));
    line
}
