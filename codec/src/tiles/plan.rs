//! The work on one tile, with the checks that all codecs share.

use alloc::vec::Vec;

use super::partition::Partition;
use crate::array_type::Element;
use crate::codecs::{Codec, Coder};
use crate::dtype::Dtype;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::linquant::Framer;
use crate::protocol::{Tile, TileOutput, serialise};

/// Far more than 32 axes need. It bounds what parsing a false plan can allocate.
const MAX_PLAN_BYTES: usize = 64 << 10;

/// All that is needed to work on any tile of one array.
pub(crate) struct Plan {
    partition: Partition,
    coder: Coder,
}

impl Plan {
    pub fn write(codec: Codec, partition: &Partition, coder: &[u8]) -> Vec<u8> {
        let mut plan = serialise(&(codec, partition));
        plan.extend_from_slice(coder);
        plan
    }

    /// As [`Self::parse`] of what [`Self::write`] returns.
    pub fn new(codec: Codec, partition: &Partition, coder: &[u8]) -> Result<Self> {
        Ok(Self { partition: partition.clone(), coder: codec.coder(coder).ok_or_else(foreign)? })
    }

    pub fn parse(plan: &[u8]) -> Result<Self> {
        let parse = || {
            let plan = (plan.len() <= MAX_PLAN_BYTES).then_some(plan)?;
            let ((codec, partition), coder): ((Codec, Partition), _) =
                postcard::take_from_bytes(plan).ok()?;
            partition.is_valid().then_some(Self { partition, coder: codec.coder(coder)? })
        };
        parse().ok_or_else(foreign)
    }

    pub fn scan(&self, index: u64, data: &[u8]) -> Result<Vec<u8>> {
        let tile = self.partition.tile(index)?;
        self.check_elements(&tile, data)?;
        self.coder.scan(self.partition.array(), &tile, data)
    }

    pub fn encode(&self, index: u64, data: Vec<u8>) -> Result<TileOutput> {
        let tile = self.partition.tile(index)?;
        self.check_elements(&tile, &data)?;
        self.coder.encode(self.partition.array(), &tile, data)
    }

    pub fn decode(&self, index: u64, bytes: Vec<u8>) -> Result<TileOutput> {
        let tile = self.partition.tile(index)?;
        ensure!(
            self.partition.next_wanted(index) == Some(index),
            InvalidInput,
            "tile {index} lies outside the selected region"
        );
        let TileOutput { bytes, note } = self.coder.decode(self.partition.array(), &tile, bytes)?;
        self.check_decoded(&tile, &bytes)?;
        Ok(TileOutput { bytes: self.partition.crop(&tile, bytes), note })
    }

    /// For a plan whose writer or reader has a lone tile.
    pub fn into_lone_tile(self, is_encoding: bool) -> Result<LoneTile> {
        let (array, tile) = (self.partition.array(), self.partition.tile(0)?);
        let Coder::Linquant(coder) = &self.coder else { return Err(foreign()) };
        let framer = match is_encoding {
            true => coder.for_encoding(array, &tile)?,
            false => coder.for_decoding(array, &tile)?,
        };
        Ok(LoneTile { plan: self, tile, framer })
    }

    fn check_decoded(&self, tile: &Tile, data: &[u8]) -> Result<()> {
        self.check_elements(tile, data)
            .map_err(|error| Error { kind: ErrorKind::CorruptStream, ..error })
    }

    fn check_elements(&self, tile: &Tile, data: &[u8]) -> Result<()> {
        let (element, count) = (self.partition.array().element(), tile.count());
        let needed = element.byte_len(count);
        ensure!(
            data.len() as u64 == needed,
            InvalidInput,
            "tile {} has {count} {element} elements, which take {needed} bytes, not {}",
            tile.index,
            data.len()
        );
        match element {
            Element::Typed(Dtype::Bool) => {
                if let Some(at) = find_above_one(data) {
                    let (index, value) = (self.partition.position(tile.index, at as u64), data[at]);
                    return Err(error!(
                        InvalidInput,
                        "a bool is 0 or 1, but element {index} holds {value}"
                    ));
                }
            }
            Element::Typed(Dtype::Bitmask) if count % 8 != 0 => {
                ensure!(
                    data[data.len() - 1] << (count % 8) == 0,
                    InvalidInput,
                    "the {} spare low bits of a bitmask's last byte must be 0",
                    8 - count % 8
                );
            }
            _ => {}
        }
        Ok(())
    }
}

/// The work on the only tile of stream after stream, with all that does not depend on its values done.
pub(crate) struct LoneTile {
    plan: Plan,
    tile: Tile,
    framer: Framer,
}

impl LoneTile {
    /// Returns the whole stream.
    pub fn encode(&self, header: &[u8], data: Vec<u8>) -> Result<Vec<u8>> {
        self.plan.check_elements(&self.tile, &data)?;
        self.framer.encode(header, data)
    }

    pub fn decode(&self, stream: Vec<u8>, header_length: usize) -> Result<Vec<u8>> {
        let data = self.framer.decode(stream, header_length)?;
        self.plan.check_decoded(&self.tile, &data).map(|()| data)
    }
}

fn foreign() -> Error {
    error!(InvalidInput, "the plan was not made by this component")
}

fn find_above_one(data: &[u8]) -> Option<usize> {
    // A fold with no early exit is vectorised.
    let (blocks, _) = data.as_chunks::<256>();
    let clean = blocks.iter().take_while(|block| block.iter().fold(0, |all, byte| all | byte) <= 1);
    let skipped = clean.count() * 256;
    data[skipped..].iter().position(|&byte| byte > 1).map(|at| skipped + at)
}
