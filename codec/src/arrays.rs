//! The `arrays` interface of `wit/arrays.wit`: one call for a whole array, built on [`tiles`].
//!
//! [`tiles`]: crate::tiles

use alloc::{borrow::Cow, string::String, vec::Vec};

use crate::array_type::{ArrayType, Span};
use crate::chunks::{ChunkDecoder, ChunkEncoder};
use crate::codecs::{Codec, Config};
use crate::error::{Result, ensure, error, reserve};
use crate::protocol::StreamInfo;
use crate::region::{self, Region, copy_run};
use crate::tiles::{Decoder, Encoder, Hints, Outline, Place, Step};

/// An array with its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// Its element and shape.
    pub array_type: ArrayType,
    /// The elements back to back, little-endian, in C order.
    pub data: Vec<u8>,
}

/// The JSON Schema of the config of the codec with this `id`.
pub fn config_schema(id: &str) -> Result<&'static str> {
    Codec::from_id(id).map(Codec::schema)
}

/// Checks a config and returns its canonical form.
pub fn check_config(config: &str) -> Result<String> {
    Ok(Config::parse(config)?.to_json())
}

/// The most bytes that [`encode`] can return for this config and any array of this type.
pub fn max_encoded_size(config: &str, array_type: &ArrayType) -> Result<u64> {
    Ok(Config::parse(config)?.writer(array_type)?.max_encoded_size())
}

/// Encodes the elements in `data`, which are little-endian and in C order.
pub fn encode(config: &str, array_type: &ArrayType, data: &[u8]) -> Result<Vec<u8>> {
    encode_held(config, array_type, data.into())
}

/// As [`encode`]. A lone tile that is owned is not copied.
pub(crate) fn encode_held(
    config: &str,
    array_type: &ArrayType,
    data: Cow<[u8]>,
) -> Result<Vec<u8>> {
    if data.len() as u64 == array_type.byte_len()
        && let Some(chunks) = ChunkEncoder::recall(config, array_type)
    {
        return chunks.encode(data.into_owned());
    }
    let encoder = open_encoder(config, array_type, &data)?;
    if encoder.has_lone_tile() {
        return ChunkEncoder::keep(config, array_type, encoder)?.encode(data.into_owned());
    }
    let Outline { tiles, max_encoded_size, .. } = encoder.outline();
    let mut stream = Vec::new();
    write_tiles(encoder, array_type, data, &mut |part| {
        // Tiles are much alike, so one of them tells roughly what the rest will take.
        let (held, length) = (stream.len() as u64, part.len() as u64);
        let expected = length.saturating_mul(tiles).saturating_add(held).max(2 * held);
        make_room(&mut stream, length, expected.min(max_encoded_size))?;
        stream.extend_from_slice(part);
        Ok(())
    })?;
    Ok(stream)
}

pub(crate) fn open_encoder(config: &str, array_type: &ArrayType, data: &[u8]) -> Result<Encoder> {
    let encoder = Encoder::open(config, array_type.clone())?;
    let needed = array_type.byte_len();
    ensure!(
        data.len() as u64 == needed,
        InvalidInput,
        "a {array_type} takes {needed} bytes, but {} were given",
        data.len()
    );
    Ok(encoder)
}

/// Passes each part of the stream to `write`, in order.
pub(crate) fn write_tiles(
    mut encoder: Encoder,
    array_type: &ArrayType,
    mut data: Cow<[u8]>,
    write: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let outline = encoder.outline();
    for _ in 0..outline.scans {
        let plan = encoder.parsed_plan()?;
        for index in 0..outline.tiles {
            let tile = gather(array_type, &data, encoder.place(index)?);
            encoder.absorb(&plan.scan(index, &tile)?)?;
        }
    }
    write(&encoder.start()?)?;
    let plan = encoder.parsed_plan()?;
    for index in 0..outline.tiles {
        let tile = match outline.tiles {
            1 => core::mem::take(&mut data),
            _ => gather(array_type, &data, encoder.place(index)?),
        };
        let output = plan.encode(index, tile.into_owned())?;
        encoder.absorb(&output.note)?;
        write(&output.bytes)?;
    }
    write(&encoder.finish()?)
}

/// Decodes a stream, or only a `region` of it.
pub fn decode(encoded: &[u8], hints: Hints, region: Option<Vec<Span>>) -> Result<Array> {
    let (mut decoder, info) = open_decoder(encoded, hints)?;
    let mut array_type = info.array_type;
    if let Some(region) = region {
        decoder.select(region.clone())?;
        array_type = ArrayType::new(array_type.element(), region::extents(&region))?;
    }
    Ok(Array { data: read_elements(decoder, encoded, &array_type)?, array_type })
}

/// Describes a stream and decodes its elements, unless they take more than `max_bytes`.
pub fn decode_within(
    encoded: &[u8],
    hints: Hints,
    max_bytes: u64,
) -> Result<Option<(StreamInfo, Vec<u8>)>> {
    decode_held_within(encoded.into(), hints, max_bytes)
}

/// As [`decode_within`]. A lone tile that is owned is not copied.
pub(crate) fn decode_held_within(
    encoded: Cow<[u8]>,
    hints: Hints,
    max_bytes: u64,
) -> Result<Option<(StreamInfo, Vec<u8>)>> {
    let fits = |info: &StreamInfo| info.array_type.byte_len() <= max_bytes;
    if let Some(chunks) = ChunkDecoder::recall(&encoded)
        && hints.expected.as_ref().is_none_or(|expected| *expected == chunks.info.array_type)
        && Config::parse_hint(hints.config.as_deref())?.is_none()
    {
        return fits(&chunks.info).then(|| chunks.decode(encoded)).transpose();
    }
    let (decoder, info) = open_decoder(&encoded, hints)?;
    if let Some(start) = decoder.lone_tile_start() {
        let chunks = ChunkDecoder::keep(&encoded[..start as usize], info, &decoder)?;
        return fits(&chunks.info).then(|| chunks.decode(encoded)).transpose();
    }
    if !fits(&info) {
        return Ok(None);
    }
    read_elements(decoder, &encoded, &info.array_type).map(|data| Some((info, data)))
}

fn read_elements(decoder: Decoder, encoded: &[u8], output_type: &ArrayType) -> Result<Vec<u8>> {
    let mut data = Vec::new();
    read_tiles(decoder, encoded, &mut |place, tile| scatter(output_type, &mut data, place, tile))?;
    Ok(data)
}

/// Describes a stream, after checking all of it.
pub fn inspect(encoded: &[u8], hints: Hints) -> Result<StreamInfo> {
    let (decoder, info) = open_decoder(encoded, hints)?;
    read_tiles(decoder, encoded, &mut |_, _| Ok(()))?;
    Ok(info)
}

/// The decoder keeps its spans within the length that it was told.
fn part(encoded: &[u8], span: Span) -> Vec<u8> {
    encoded[span.start as usize..span.end as usize].to_vec()
}

pub(crate) fn open_decoder(encoded: &[u8], hints: Hints) -> Result<(Decoder, StreamInfo)> {
    let mut decoder = Decoder::open(hints, Some(encoded.len() as u64))?;
    loop {
        match decoder.next()? {
            Step::Fetch(span) => decoder.supply(part(encoded, span))?,
            Step::Opened(info) => return Ok((decoder, info)),
            _ => return Err(error!(CorruptStream, "the stream has no header")),
        }
    }
}

/// Passes each decoded tile to `deliver`, in order.
pub(crate) fn read_tiles(
    mut decoder: Decoder,
    encoded: &[u8],
    deliver: &mut dyn FnMut(Place, Vec<u8>) -> Result<()>,
) -> Result<()> {
    let plan = decoder.parsed_plan()?;
    loop {
        match decoder.next()? {
            Step::Fetch(span) => decoder.supply(part(encoded, span))?,
            Step::Tile(job) => {
                let output = plan.decode(job.index, part(encoded, job.bytes))?;
                decoder.absorb(&output.note)?;
                deliver(job.place, output.bytes)?;
            }
            Step::Opened(_) | Step::Done => return decoder.finish(),
        }
    }
}

fn gather<'a>(array_type: &ArrayType, data: &'a [u8], place: Place) -> Cow<'a, [u8]> {
    let offset = |position| array_type.element().byte_len(position) as usize;
    let bytes = |run: Span| &data[offset(run.start)..offset(run.end)];
    match place {
        Place::Run(run) => bytes(run).into(),
        Place::Block(spans) => {
            let block = Region { shape: array_type.shape(), spans: &spans };
            let mut tile = Vec::with_capacity(offset(block.count()));
            block.rows(0..block.count()).for_each(|row| tile.extend_from_slice(bytes(row)));
            tile.into()
        }
    }
}

/// Puts a tile in its place. `data` grows as tiles prove good, never on a header's word alone.
fn scatter(array_type: &ArrayType, data: &mut Vec<u8>, place: Place, tile: Vec<u8>) -> Result<()> {
    const GROWTH: u64 = 64;
    let (element, total) = (array_type.element(), array_type.byte_len());
    if data.is_empty() && place == Place::Run(0..array_type.count()) {
        *data = tile;
        return Ok(());
    }
    let mut from = 0;
    let mut put = |run: Span| {
        let (held, end) = (data.len() as u64, element.byte_len(run.end));
        let source = from..from + (run.end - run.start);
        from = source.end;
        make_room(data, end.saturating_sub(held), end.saturating_mul(GROWTH).min(total))?;
        if element.bits() > 1 && element.byte_len(run.start) == held {
            let offset = |position| element.byte_len(position) as usize;
            data.extend_from_slice(&tile[offset(source.start)..offset(source.end)]);
        } else {
            data.resize(end.max(held) as usize, 0);
            copy_run(element, &tile, source, data, run.start);
        }
        Ok(())
    };
    match place {
        Place::Run(run) => put(run),
        Place::Block(spans) => {
            let block = Region { shape: array_type.shape(), spans: &spans };
            block.rows(0..block.count()).try_for_each(put)
        }
    }
}

/// Grows a full buffer to `expected` bytes, or by less when memory is short.
fn make_room(buffer: &mut Vec<u8>, additional: u64, expected: u64) -> Result<()> {
    let held = buffer.len() as u64;
    if additional <= buffer.capacity() as u64 - held {
        return Ok(());
    }
    for step in [expected.saturating_sub(held), held / 4, 0] {
        if usize::try_from(step.max(additional)).is_ok_and(|n| buffer.try_reserve_exact(n).is_ok())
        {
            return Ok(());
        }
    }
    reserve(buffer, additional)
}
