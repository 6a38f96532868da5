//! The numbers of a tile that are stored as they are, and where they belong.

use alloc::{vec, vec::Vec};

use crate::error::Result;
use crate::linquant::codes::outline;
use crate::linquant::numbers::geometry::Geometry;
use crate::linquant::numbers::mask::Mask;
use crate::linquant::numbers::scalar::Scalar;
use crate::linquant::wire::bits::{BitReader, BitWriter};
use crate::linquant::wire::cursor::{Cursor, malformed};
use crate::word::{Word, with_word};

/// How many of the first distinct values can be named again in a few bits.
const PALETTE: usize = 16;

pub struct Exceptions {
    pub mask: Mask,
    scalar: Scalar,
    /// The values in order of position, each with how often it repeats.
    runs: Vec<(u64, usize)>,
}

impl Exceptions {
    /// Takes the masked numbers out of `data`, and covers them. There must be some.
    pub fn extract(scalar: Scalar, data: &mut [u8], mask: Mask) -> Self {
        let number = |at: usize| scalar.read(&data[at * scalar.bytes..]);
        let first = mask.clone().inverted().first_absent().map_or(0, number);
        let mut runs = vec![(first, 0)];
        if Mask::matching(data, scalar.bytes, u64::MAX, first) == mask {
            runs[0].1 = mask.count();
        } else {
            mask.for_each(|at| match runs.last_mut() {
                Some((value, length)) if *value == number(at) => *length += 1,
                _ => runs.push((number(at), 1)),
            });
        }
        mask.cover(scalar.bytes, data);
        Self { mask, scalar, runs }
    }

    pub fn restore(&self, data: &mut [u8]) {
        with_word!(self.scalar.bytes, W => {
            if let [(only, _)] = self.runs[..] {
                return self.mask.overwrite(data, |_, _| W::wrap(only));
            }
            let (mut runs, mut run) = (self.runs.iter(), (0, 0));
            self.mask.for_each(|at| {
                if run.1 == 0 {
                    run = runs.next().copied().unwrap_or((0, 1));
                }
                W::wrap(run.0).write(&mut data[at * W::BYTES..]);
                run.1 -= 1;
            });
        });
    }

    pub fn write(&self, row: usize, output: &mut Vec<u8>) {
        outline::write(&self.mask, row, output);
        let (mut bits, mut palette) = (BitWriter::new(output), Vec::new());
        for &(value, length) in &self.runs {
            if let Some(index) = palette.iter().position(|&known| known == value) {
                bits.gamma(index as u64 + 2);
            } else {
                bits.gamma(1);
                bits.put(value, self.scalar.bits());
                palette.extend((palette.len() < PALETTE).then_some(value));
            }
            bits.gamma(length as u64);
        }
        bits.finish();
    }

    pub fn read(scalar: Scalar, geometry: &Geometry, cursor: &mut Cursor) -> Result<Self> {
        let mask = outline::read(geometry, cursor)?;
        let (mut runs, mut palette, mut left) = (Vec::new(), Vec::new(), mask.count());
        BitReader::with(cursor, |bits| {
            while left > 0 {
                let value = if let Some(index) = bits.gamma()?.checked_sub(2) {
                    *palette.get(index).ok_or_else(|| malformed("it names an unknown value"))?
                } else {
                    let value = bits.get(scalar.bits());
                    palette.extend((palette.len() < PALETTE).then_some(value));
                    value
                };
                let length = bits.gamma()?;
                left = left.checked_sub(length).ok_or_else(|| malformed("a run is too long"))?;
                runs.push((value, length));
            }
            Ok(())
        })?;
        Ok(Self { mask, scalar, runs })
    }
}
