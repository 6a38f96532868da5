//! How long a tile's body would be with no transform, found out no more closely than need be.

use alloc::vec::Vec;

use super::tile_codec::TileCodec;
use crate::error::Result;
use crate::linquant::codes::Packing;
use crate::linquant::numbers::block::Block;

/// A sample is this part of a tile, in strips of about `STRIP_ROWS` rows.
const SAMPLED_PART: usize = 10;
const STRIP_ROWS: usize = 12;
const FEWEST_SAMPLED_ROWS: usize = 8;

/// Smaller tiles have no sample that tells much.
const FEWEST_NUMBERS: usize = 1 << 15;

/// About what `smallest` spends on a sample's weights and on learning, beyond its share.
const SAMPLE_OVERHEAD: usize = 120;

pub struct Rival<'a> {
    codec: &'a TileCodec,
    data: &'a [u8],
    /// There is none where writing the body takes little longer.
    sample: Option<(Block, Vec<u8>)>,
    /// Each is worked out once: the sample's length in `small`, the guess, and the body.
    small_sample: Option<usize>,
    guess: Option<usize>,
    body: Option<Vec<u8>>,
}

impl<'a> Rival<'a> {
    pub fn new(codec: &'a TileCodec, data: &'a [u8]) -> Self {
        let block = codec.block;
        let is_large = block.count() >= FEWEST_NUMBERS && block.rows >= 4 * FEWEST_SAMPLED_ROWS;
        let sample = (is_large && codec.packing == Packing::Smallest).then(|| {
            let rows = (block.rows / SAMPLED_PART).max(FEWEST_SAMPLED_ROWS);
            let strips = (rows / STRIP_ROWS).clamp(1, 4);
            let strip = Block { rows: rows / strips, ..block };
            let middle = |index: usize| (2 * index + 1) * block.rows / (2 * strips);
            let first = |index: usize| (middle(index) - strip.rows / 2) * block.columns;
            let numbers = codec.gather(data, &(0..strips).map(first).collect::<Vec<_>>(), strip);
            (Block { rows: strips * strip.rows, ..block }, numbers)
        });
        Self { codec, data, sample, small_sample: None, guess: None, body: None }
    }

    /// Whether a wavelet that is expected to take `length` is worth coding.
    pub fn may_be_longer_than(&mut self, length: usize) -> Result<bool> {
        Ok(self.is_far_longer_than(length)? || length + length / 32 < self.guess()?)
    }

    pub fn is_surely_longer_than(&mut self, length: usize) -> Result<bool> {
        // In one thin strip most cells lack some neighbours, so the guess can be far too long.
        let is_thin = self.sample.as_ref().is_some_and(|(block, _)| block.rows < STRIP_ROWS);
        let doubt = length / if is_thin { 2 } else { 20 } + SAMPLED_PART * SAMPLE_OVERHEAD;
        Ok(self.sample.is_some()
            && (self.is_far_longer_than(length)? || length + doubt < self.guess()?))
    }

    pub fn into_body(self) -> Result<Vec<u8>> {
        self.body
            .map_or_else(|| write(self.codec, self.codec.packing, self.codec.block, self.data), Ok)
    }

    /// By `small` on the sample alone, of which `smallest` seldom saves half.
    fn is_far_longer_than(&mut self, length: usize) -> Result<bool> {
        let Some((block, numbers)) = &self.sample else { return Ok(false) };
        let small = match self.small_sample {
            Some(small) => small,
            None => write(self.codec, Packing::Small, *block, numbers)?.len(),
        };
        self.small_sample = Some(small);
        Ok(2 * length < small * (self.codec.block.rows / block.rows))
    }

    /// The length in `small`, times what `smallest` saves on that in the sample.
    fn guess(&mut self) -> Result<usize> {
        let (codec, data) = (self.codec, self.data);
        let guess = match (self.guess, self.sample.as_ref().zip(self.small_sample)) {
            (Some(guess), _) => guess,
            (None, Some(((block, numbers), small))) => {
                let smallest = write(codec, Packing::Smallest, *block, numbers)?.len() as u64;
                let whole = write(codec, Packing::Small, codec.block, data)?.len() as u64;
                (whole * smallest / small as u64) as usize
            }
            (None, None) => self.body.insert(write(codec, codec.packing, codec.block, data)?).len(),
        };
        Ok(*self.guess.insert(guess))
    }
}

fn write(codec: &TileCodec, packing: Packing, block: Block, data: &[u8]) -> Result<Vec<u8>> {
    let (codec, mut body) = (TileCodec { packing, ..codec.piece(block) }, Vec::new());
    codec.encode_untransformed(data, &mut body).map(|()| body)
}
