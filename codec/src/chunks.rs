//! Short cuts for the chunks of one array: streams that are the same header and then one tile.
//! The work before the tile is done for the first of them, and kept.

use alloc::{borrow::Cow, rc::Rc, vec::Vec};

use crate::array_type::ArrayType;
use crate::error::Result;
use crate::memo::Memo;
use crate::protocol::StreamInfo;
use crate::tiles::{Decoder, Encoder, LoneTile};

pub struct ChunkEncoder {
    array_type: ArrayType,
    header: Vec<u8>,
    tile: LoneTile,
}

/// By its config.
static LAST_ENCODER: Memo<ChunkEncoder> = Memo::new();

impl ChunkEncoder {
    pub fn recall(config: &str, array_type: &ArrayType) -> Option<Rc<Self>> {
        LAST_ENCODER
            .recall(|known| known == config.as_bytes())
            .filter(|it| it.array_type == *array_type)
    }

    /// `encoder` was opened for this config and type, and has a lone tile.
    pub fn keep(config: &str, array_type: &ArrayType, mut encoder: Encoder) -> Result<Rc<Self>> {
        let (array_type, header) = (array_type.clone(), encoder.start()?);
        let tile = encoder.parsed_plan()?.into_lone_tile(true)?;
        Ok(LAST_ENCODER.keep(config.as_bytes(), Self { array_type, header, tile }))
    }

    pub fn encode(&self, data: Vec<u8>) -> Result<Vec<u8>> {
        self.tile.encode(&self.header, data)
    }
}

pub struct ChunkDecoder {
    pub info: StreamInfo,
    header_length: usize,
    tile: LoneTile,
}

/// By its header.
static LAST_DECODER: Memo<ChunkDecoder> = Memo::new();

impl ChunkDecoder {
    pub fn recall(encoded: &[u8]) -> Option<Rc<Self>> {
        LAST_DECODER.recall(|header| encoded.starts_with(header))
    }

    /// `decoder` has read this header, and has a lone tile.
    pub fn keep(header: &[u8], info: StreamInfo, decoder: &Decoder) -> Result<Rc<Self>> {
        let tile = decoder.parsed_plan()?.into_lone_tile(false)?;
        Ok(LAST_DECODER.keep(header, Self { info, header_length: header.len(), tile }))
    }

    pub fn decode(&self, encoded: Cow<[u8]>) -> Result<(StreamInfo, Vec<u8>)> {
        Ok((self.info.clone(), self.tile.decode(encoded.into_owned(), self.header_length)?))
    }
}
