//! Taking a stream apart, and putting one of a lone tile together.

use std::collections::BTreeSet;

use linquant_codec::tiles::{Decoder, Hints, Step, decode_tile};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The first bytes of the bodies that only a stream with a transform has.
pub const WAVELET: u8 = 10;
pub const WAVELET_WITH_EXCEPTIONS: u8 = 0x2a;
pub const PIECES: u8 = 11;

/// A header and a lone tile's body, with a valid checksum.
pub fn forge(header: &[u8], body: &[u8]) -> Vec<u8> {
    let checksum = xxh3_64_with_seed(body, xxh3_64_with_seed(header, 0)) as u32;
    [header, body, &checksum.to_le_bytes()].concat()
}

/// The header and the body of a lone tile.
pub fn split(stream: &[u8]) -> (&[u8], &[u8]) {
    let end = stream.len() - 4;
    let mut splits = (0..end.min(160)).map(|at| stream[..end].split_at(at));
    splits.find(|(header, body)| forge(header, body) == stream).expect("a header and a lone tile")
}

/// The first byte of each tile's body.
pub fn kinds(stream: &[u8]) -> Vec<u8> {
    let mut decoder = Decoder::open(Hints::default(), Some(stream.len() as u64)).unwrap();
    let fetch =
        |start: u64, end: u64| stream[start as usize..stream.len().min(end as usize)].to_vec();
    let mut kinds = Vec::new();
    loop {
        match decoder.next().unwrap() {
            Step::Fetch(span) => decoder.supply(fetch(span.start, span.end)).unwrap(),
            Step::Opened(_) => {}
            Step::Tile(job) => {
                let frame = fetch(job.bytes.start, job.bytes.end);
                kinds.push(frame.get(4).copied().unwrap_or_default());
                let tile = decode_tile(&decoder.plan(), job.index, frame).unwrap();
                decoder.absorb(&tile.note).unwrap();
            }
            // A lone tile has no length before its body.
            Step::Done if kinds.len() == 1 => return vec![split(stream).1[0]],
            Step::Done => return kinds,
        }
    }
}

pub fn is_wavelet(kind: &u8) -> bool {
    matches!(*kind, WAVELET | WAVELET_WITH_EXCEPTIONS)
}

/// These lone, lossless tiles have every kind that 1.0.0 lacks at both widths, and every lattice.
#[track_caller]
pub fn assert_every_later_kind(streams: impl IntoIterator<Item = Vec<u8>>) {
    let (mut kinds, mut lattices) = (BTreeSet::new(), BTreeSet::new());
    for stream in streams {
        let body = split(&stream).1;
        kinds.insert(body[0] & 0x1f);
        // Unless there are exceptions, the form comes next.
        lattices.extend(matches!(body[0], 0x07 | 0x17).then_some(body[1]));
    }
    let lacking: Vec<u8> = (4..=9).chain(0x14..=0x19).filter(|it| !kinds.contains(it)).collect();
    assert!(lacking.is_empty(), "no tile has the kinds {lacking:x?}");
    let forms: BTreeSet<u8> = lattices.iter().map(|byte| byte & 0x7f).collect();
    assert_eq!(forms, BTreeSet::from([0, 1, 2, 3]), "the forms of lattice");
    let corrected: BTreeSet<u8> = lattices.iter().map(|byte| byte >> 7).collect();
    assert_eq!(corrected.len(), 2, "lattices with corrections and without");
}
