//! What must hold for the decoding of any bytes at all.

use linquant_codec::array_type::Span;
use linquant_codec::arrays::{self, Array};
use linquant_codec::error::{ErrorKind, Result};
use linquant_codec::tiles::{self, Decoder, Hints, Step};

/// Decodes whole, as from a pipe, and in a region that `corners` choose, and holds the three to
/// each other. Returns the array if the stream is valid.
pub fn check(stream: &[u8], hints: &Hints, corners: [[u8; 2]; 4]) -> Option<Array> {
    let whole = arrays::decode(stream, hints.clone(), None);
    let mut shape = None;
    let piped = read_pipe(stream, hints, &mut shape);
    assert_eq!(whole.is_ok(), piped.is_ok(), "{:?} or {piped:?}", whole.as_ref().err());
    if let Err(error) = &whole {
        assert_ne!(error.kind, ErrorKind::LimitExceeded, "{error}");
    }

    let span = |(&length, [a, b]): (&u64, [u8; 2])| {
        let at = |share: u8| (u128::from(length) * u128::from(share) / 255) as u64;
        at(a.min(b))..at(a.max(b))
    };
    let region: Vec<Span> = shape?.iter().zip(corners.into_iter().cycle()).map(span).collect();
    let part = arrays::decode(stream, hints.clone(), Some(region.clone()));
    let whole = whole.ok()?;
    assert_eq!(whole.data.len() as u64, whole.array_type.byte_len());
    let part = part.expect("a region of a valid stream decodes");
    for index in (0..part.array_type.count()).step_by(part.data.len() / 64 + 1) {
        let (mut rest, mut stride, mut position) = (index, 1, 0);
        for (span, length) in region.iter().zip(whole.array_type.shape()).rev() {
            position += (span.start + rest % (span.end - span.start)) * stride;
            (rest, stride) = (rest / (span.end - span.start), stride * length);
        }
        assert_eq!(element(&part, index), element(&whole, position), "{region:?} at {index}");
    }
    Some(whole)
}

fn element(array: &Array, index: u64) -> Vec<u8> {
    let index = index as usize;
    match array.array_type.element().bits() as usize {
        1 => vec![array.data[index / 8] >> (7 - index % 8) & 1],
        bits => array.data[index * bits / 8..][..bits / 8].to_vec(),
    }
}

/// Decodes without knowing the stream's length, and notes the shape that its header claims.
fn read_pipe(stream: &[u8], hints: &Hints, shape: &mut Option<Vec<u64>>) -> Result<()> {
    let clip = |position: u64| position.min(stream.len() as u64) as usize;
    let fetch = |span: Span| stream[clip(span.start)..clip(span.end)].to_vec();
    let mut decoder = Decoder::open(hints.clone(), None)?;
    loop {
        match decoder.next()? {
            Step::Fetch(span) => decoder.supply(fetch(span))?,
            Step::Opened(info) => *shape = Some(info.array_type.shape().to_vec()),
            Step::Tile(job) => {
                let tile = tiles::decode_tile(&decoder.plan(), job.index, fetch(job.bytes))?;
                decoder.absorb(&tile.note)?;
            }
            Step::Done => return decoder.finish(),
        }
    }
}
