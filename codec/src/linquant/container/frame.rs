//! A tile's frame, and the checksums that tie it to its place.

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::array_type::ArrayType;
use crate::error::{Result, ensure};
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
    [(frame.len() as u32).to_le_bytes(), *frame.last_chunk().unwrap_or(&[0; 4])].concat()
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
    pub fn for_decoding(&self, array: &ArrayType, tile: &Tile) -> Result<Framer> {
        Ok(Framer {
            codec: TileCodec::new(&self.recipe, array, tile)?,
            index: tile.index,
            seed: self.seed.wrapping_add(tile.index),
            length_bytes: if self.indexed { LENGTH_BYTES as usize } else { 0 },
            // A lone tile that fills its whole span may have further bytes behind it.
            longest_body: if self.indexed { u64::MAX } else { 1 + array.byte_len() },
        })
    }

    pub fn for_encoding(&self, array: &ArrayType, tile: &Tile) -> Result<Framer> {
        self.for_decoding(array, tile).map(|it| Framer { codec: it.codec.for_encoding(), ..it })
    }
}

impl TileCoder for Coder {
    fn scan(&self, array: &ArrayType, tile: &Tile, data: &[u8]) -> Result<Vec<u8>> {
        Ok(serialise(&TileCodec::new(&self.recipe, array, tile)?.survey(data)))
    }

    fn encode(&self, array: &ArrayType, tile: &Tile, data: Vec<u8>) -> Result<TileOutput> {
        let frame = self.for_encoding(array, tile)?.encode(&[], data)?;
        Ok(TileOutput { note: note(&frame), bytes: frame })
    }

    fn decode(&self, array: &ArrayType, tile: &Tile, frame: Vec<u8>) -> Result<TileOutput> {
        let note = note(&frame);
        Ok(TileOutput { bytes: self.for_decoding(array, tile)?.decode(frame, 0)?, note })
    }
}

/// Writes or reads the frame of the tile at one place, in any number of streams.
pub struct Framer {
    codec: TileCodec,
    index: u64,
    seed: u64,
    length_bytes: usize,
    longest_body: u64,
}

impl Framer {
    /// Returns `prefix` and then the frame.
    pub fn encode(&self, prefix: &[u8], data: Vec<u8>) -> Result<Vec<u8>> {
        let start = prefix.len() + self.length_bytes;
        // The fields before the codes then need no more room.
        let mut bytes = Vec::with_capacity(start + 64);
        bytes.extend_from_slice(prefix);
        bytes.resize(start, 0);
        self.codec.encode(data, &mut bytes)?;
        let length = (bytes.len() - start) as u32;
        bytes[prefix.len()..start].copy_from_slice(&length.to_le_bytes()[..self.length_bytes]);
        bytes.extend(checksum(hash(&bytes[start..], self.seed)));
        Ok(bytes)
    }

    /// Decodes the frame that runs from `start` to the end of `bytes`.
    pub fn decode(&self, mut bytes: Vec<u8>, start: usize) -> Result<Vec<u8>> {
        let intact = bytes[start..].split_last_chunk().is_some_and(|(rest, stored)| {
            rest.split_at_checked(self.length_bytes).is_some_and(|(length, body)| {
                body.len() as u64 <= self.longest_body
                    && (body.len() as u32).to_le_bytes().starts_with(length)
                    && checksum(hash(body, self.seed)) == *stored
            })
        });
        ensure!(
            intact,
            CorruptStream,
            "the linquant stream is cut short or damaged: tile {} fails its checksum",
            self.index
        );
        bytes.truncate(bytes.len() - CHECKSUM_BYTES as usize);
        self.codec.decode(bytes, start + self.length_bytes)
    }
}
