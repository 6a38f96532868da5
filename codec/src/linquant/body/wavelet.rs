//! The body of a wavelet tile, and the choice between it and a body with no transform.

use alloc::vec::Vec;

use super::exceptions::Exceptions;
use super::kind::Kind;
use super::rival::Rival;
use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::numbers::extent::Extent;
use crate::linquant::transform::{self, Draft};
use crate::linquant::values::{Precision, Units};
use crate::linquant::wire::cursor::{Cursor, malformed};

/// Narrower planes gain nothing, and are slow.
const MIN_SIDE: usize = 8;

impl TileCodec {
    /// Appends the shorter of the two bodies.
    pub(super) fn encode_transformed(&self, data: &[u8], output: &mut Vec<u8>) -> Result<()> {
        let mut rival = Rival::new(self, data);
        let body = match self.wavelet_body(data, &mut rival)? {
            Some(wavelet) if rival.is_surely_longer_than(wavelet.len())? => wavelet,
            // Only a call that is too close for a sample is coded both ways.
            wavelet => {
                let body = rival.into_body()?;
                wavelet.filter(|it| it.len() < body.len()).unwrap_or(body)
            }
        };
        output.extend_from_slice(&body);
        Ok(())
    }

    /// `None` if the tile does not suit one, or if it is not expected to be shorter than `rival`.
    fn wavelet_body(&self, data: &[u8], rival: &mut Rival) -> Result<Option<Vec<u8>>> {
        if self.block.rows.min(self.block.columns) < MIN_SIDE {
            return Ok(None);
        }
        let (scalar, mut data) = (self.scalar, data.to_vec());
        let (extent, mut exceptions, _) = self.set_missing_aside(&mut data);
        let Some(mut units) = self.units(extent).filter(Units::suits_a_transform) else {
            return Ok(None);
        };
        let is_limit = |end: u64, limit: Option<u64>| {
            self.limits.keep_extremes || limit == Some(scalar.without_negative_zero(end))
        };
        units.pin([is_limit(extent.min, self.limits.low), is_limit(extent.max, self.limits.high)]);
        let draft = Draft::new(&units, &data, self.block, exceptions.as_ref().map(|it| &it.mask));
        let mut start = self.start_wavelet(exceptions.as_ref());
        if !rival.may_be_longer_than(start.len() + draft.expected_length)? {
            return Ok(None);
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
            start = self.start_wavelet(exceptions.as_ref());
        }
        start.extend_from_slice(&rest);
        Ok(Some(start))
    }

    fn start_wavelet(&self, exceptions: Option<&Exceptions>) -> Vec<u8> {
        let mut body =
            alloc::vec![Kind::Wavelet { has_exceptions: exceptions.is_some() }.to_byte()];
        exceptions.inspect(|it| it.write(self.geometry.row, &mut body));
        body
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
