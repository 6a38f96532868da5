//! A tile's frame, and the checksums that tie it to its place.

use alloc::{vec, vec::Vec};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::array_type::ArrayType;
use crate::error::{Result, ensure, error};
use crate::linquant::body::{Recipe, TileCodec, Transform, most_numbers};
use crate::protocol::{Tile, TileCoder, TileOutput, serialise};
use crate::word::Word;

pub const LENGTH_BYTES: u64 = 4;
pub const CHECKSUM_BYTES: u64 = 4;

/// The most bytes between a frame's length and its checksum: a kind, and the widest raw numbers.
pub fn max_body_bytes(transform: Option<Transform>) -> u64 {
    1 + 8 * most_numbers(transform)
}

pub fn hash(bytes: &[u8], seed: u64) -> u64 {
    xxh3_64_with_seed(bytes, seed)
}

pub fn checksum(hash: u64) -> [u8; 4] {
    (hash as u32).to_le_bytes()
}

/// The bytes of one entry of the index.
pub fn offset_bytes(array: &ArrayType) -> u64 {
    if array.byte_len() < 1 << 31 { 4 } else { 8 }
}

/// What a tile reports: the length of its frame and its checksum.
pub fn parse_note(note: &[u8]) -> Result<(u64, &[u8])> {
    ensure!(note.len() == 8, InvalidInput, "the note was not made by this component");
    Ok((u32::read(note).into(), &note[4..]))
}

fn note(frame: &[u8]) -> Vec<u8> {
    [&(frame.len() as u32).to_le_bytes(), &frame[frame.len() - 4..]].concat()
}

/// The work on single tiles.
#[derive(Serialize, Deserialize)]
pub struct Coder {
    pub(super) recipe: Recipe,
    /// The hash of the header.
    pub(super) seed: u64,
    pub(super) indexed: bool,
}

impl Coder {
    fn checksum(&self, tile: &Tile, body: &[u8]) -> [u8; 4] {
        checksum(hash(body, self.seed.wrapping_add(tile.index)))
    }

    fn body_start(&self) -> usize {
        if self.indexed { LENGTH_BYTES as usize } else { 0 }
    }
}

impl TileCoder for Coder {
    fn scan(&self, array: &ArrayType, tile: &Tile, data: &[u8]) -> Result<Vec<u8>> {
        Ok(serialise(&TileCodec::new(&self.recipe, array, tile)?.survey(data)))
    }

    fn encode(&self, array: &ArrayType, tile: &Tile, data: Vec<u8>) -> Result<TileOutput> {
        let start = self.body_start();
        let mut frame = vec![0; start];
        TileCodec::new(&self.recipe, array, tile)?.for_encoding().encode(data, &mut frame)?;
        let length = (frame.len() - start) as u32;
        frame[..start].copy_from_slice(&length.to_le_bytes()[..start]);
        frame.extend(self.checksum(tile, &frame[start..]));
        Ok(TileOutput { note: note(&frame), bytes: frame })
    }

    fn decode(&self, array: &ArrayType, tile: &Tile, mut frame: Vec<u8>) -> Result<TileOutput> {
        let start = self.body_start();
        let intact = frame.split_last_chunk().is_some_and(|(rest, stored)| {
            rest.split_at_checked(start).is_some_and(|(length, body)| {
                // A lone tile that fills its whole span may have further bytes behind it.
                (self.indexed || body.len() as u64 <= 1 + array.byte_len())
                    && (body.len() as u32).to_le_bytes().starts_with(length)
                    && self.checksum(tile, body) == *stored
            })
        });
        if !intact {
            return Err(error!(
                CorruptStream,
                "the linquant stream is cut short or damaged: tile {} fails its checksum",
                tile.index
            ));
        }
        let note = note(&frame);
        frame.truncate(frame.len() - CHECKSUM_BYTES as usize);
        let bytes = TileCodec::new(&self.recipe, array, tile)?.decode(frame, start)?;
        Ok(TileOutput { bytes, note })
    }
}
