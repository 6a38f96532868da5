//! The body of a wavelet tile, and the choice between it and a body with no transform.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::codes::Packing;
use crate::linquant::numbers::block::Block;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::transform::{self, Draft};
use crate::linquant::values::{Precision, Units};
use crate::linquant::wire::cursor::{Cursor, malformed};

/// Narrower planes gain nothing, and are slow.
const MIN_SIDE: usize = 8;

/// A sample is this part of a tile, in strips of about `STRIP_ROWS` rows.
const SAMPLED_PART: usize = 10;
const STRIP_ROWS: usize = 12;

/// Smaller tiles have no sample that tells much.
const FEWEST_SAMPLED: usize = 1 << 15;

impl TileCodec {
    /// Appends the shorter of the two bodies.
    pub(super) fn encode_transformed(&self, data: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let untransformed = || self.body_in(self.packing, self.block, data);
        let body = match self.guess_untransformed(data)? {
            Some(guess) => match self.wavelet_body(data, guess) {
                Some(wavelet) if wavelet.len() < guess - guess / 8 => wavelet,
                // Only a call that is too close for a sample is coded both ways.
                wavelet => shorter(untransformed()?, wavelet),
            },
            None => {
                let body = untransformed()?;
                let wavelet = self.wavelet_body(data, body.len());
                shorter(body, wavelet)
            }
        };
        output.extend_from_slice(&body);
        Ok(())
    }

    fn body_in(&self, packing: Packing, block: Block, data: &[u8]) -> Result<Vec<u8>> {
        let (codec, mut body) = (Self { packing, ..self.piece(block) }, Vec::new());
        codec.encode_untransformed(data, &mut body).map(|()| body)
    }

    /// The length in `smallest`: that in `small`, times what the one saves on the other in a sample.
    /// `None` where writing the body takes little longer.
    fn guess_untransformed(&self, data: &[u8]) -> Result<Option<usize>> {
        let block = self.block;
        let has_sample = block.count() >= FEWEST_SAMPLED && block.rows >= 4 * MIN_SIDE;
        if self.packing != Packing::Smallest || !has_sample {
            return Ok(None);
        }
        let rows = (block.rows / SAMPLED_PART).max(MIN_SIDE);
        let strips = (rows / STRIP_ROWS).clamp(1, 4);
        let strip = Block { rows: rows / strips, ..block };
        let middle = |index: usize| (2 * index + 1) * block.rows / (2 * strips);
        let first = |index: usize| (middle(index) - strip.rows / 2) * block.columns;
        let numbers = self.gather(data, &(0..strips).map(first).collect::<Vec<_>>(), strip);
        let sample = Block { rows: strips * strip.rows, ..block };
        let length =
            |packing, block, data| self.body_in(packing, block, data).map(|it| it.len() as u64);
        let scaled =
            length(Packing::Small, block, data)? * length(Packing::Smallest, sample, &numbers)?;
        Ok(Some((scaled / length(Packing::Small, sample, &numbers)?) as usize))
    }

    /// `None` if the tile does not suit one, or if it is not expected to be shorter than `rival`.
    fn wavelet_body(&self, data: &[u8], rival: usize) -> Option<Vec<u8>> {
        let (scalar, mut data) = (self.scalar, data.to_vec());
        let (extent, mut exceptions, _) = self.set_missing_aside(&mut data);
        let mut units = self.units(extent).filter(Units::suits_a_transform)?;
        if self.block.rows.min(self.block.columns) < MIN_SIDE {
            return None;
        }
        let is_limit = |end: u64, limit: Option<u64>| {
            self.limits.keep_extremes || limit == Some(scalar.without_negative_zero(end))
        };
        units.pin([is_limit(extent.min, self.limits.low), is_limit(extent.max, self.limits.high)]);
        let draft = Draft::new(&units, &data, self.block, exceptions.as_ref().map(|it| &it.mask));
        if draft.expected_length > rival - rival / 32 {
            return None;
        }
        let mut rest = Vec::new();
        [extent.min, extent.max].into_iter().for_each(|bits| scalar.push(bits, &mut rest));
        let decoded = units.numbers(&draft.write(&mut rest));

        // This alone makes the promises hold: whatever breaks one is stored as it is.
        let mut faults = units.faults(&data, &decoded);
        let collisions =
            self.missing.find_collisions(|bits| extent.reaches(scalar, bits), || decoded);
        collisions.inspect(|mask| faults.add(mask));
        exceptions.as_ref().inspect(|it| faults.remove(&it.mask));
        if !faults.is_empty() {
            self.set_aside(faults, &mut data, &mut exceptions);
        }
        let mut body =
            alloc::vec![Kind::Wavelet { has_exceptions: exceptions.is_some() }.to_byte()];
        exceptions.inspect(|it| it.write(self.geometry.row, &mut body));
        body.extend_from_slice(&rest);
        Some(body)
    }

    fn units(&self, extent: Extent) -> Option<Units> {
        let Precision::Within(bound) = self.precision else { return None };
        Units::new(self.scalar, bound, extent)
    }

    pub(super) fn decode_wavelet(
        &self,
        has_exceptions: bool,
        cursor: &mut Cursor,
    ) -> Result<Vec<u8>> {
        let read = || Exceptions::read(self.scalar, &self.geometry, cursor);
        let exceptions = has_exceptions.then(read).transpose()?;
        let units = self.units(Extent::read(self.scalar, cursor)?);
        let units = units.ok_or_else(|| malformed("its range is too wide for its bound"))?;
        let mut data = units.numbers(&transform::decode(&units, self.block, cursor)?);
        exceptions.inspect(|it| it.restore(&mut data));
        Ok(data)
    }
}

fn shorter(untransformed: Vec<u8>, wavelet: Option<Vec<u8>>) -> Vec<u8> {
    wavelet.filter(|it| it.len() < untransformed.len()).unwrap_or(untransformed)
}
