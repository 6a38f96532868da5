//! Taking a stream of one tile apart, and putting one together.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_64_with_seed;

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
