//! The `tiles` interface of `wit/tiles.wit`, which documents the order of calls.

mod decoder;
mod encoder;
mod order;
mod partition;
mod plan;

use alloc::vec::Vec;

pub use self::decoder::{Decoder, Hints, Step, TileJob};
pub use self::encoder::{Encoder, Outline};
pub use self::partition::Place;
pub(crate) use self::plan::{LoneTile, Plan};
use crate::error::Result;
use crate::protocol::TileOutput;

/// Looks at a tile's elements ahead of encoding, and returns a note.
pub fn scan_tile(plan: &[u8], index: u64, data: &[u8]) -> Result<Vec<u8>> {
    Plan::parse(plan)?.scan(index, data)
}

/// Encodes a tile's elements.
pub fn encode_tile(plan: &[u8], index: u64, data: Vec<u8>) -> Result<TileOutput> {
    Plan::parse(plan)?.encode(index, data)
}

/// Decodes a tile, and returns those of its elements that are in the selected region.
pub fn decode_tile(plan: &[u8], index: u64, bytes: Vec<u8>) -> Result<TileOutput> {
    Plan::parse(plan)?.decode(index, bytes)
}
