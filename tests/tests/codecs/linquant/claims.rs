//! A short stream that claims much is refused, within tight limits on memory and time.

use std::sync::LazyLock;
use std::time::Duration;

use linquant::{COMPONENT, Hints, Limits, Sandbox};
use linquant_codec::dtype::Dtype;
use linquant_codec::error::ErrorKind::{self, CorruptStream, Unsupported};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::NO_CONFIG;
use super::bodies::{PLAIN, WIDE, bit_string, gamma, header_of, terms, varint};
use super::forging::forge;
use crate::builds::{SANDBOX, assert_error, decode};

const SMALL: u8 = 3;
const FITTED: u8 = 4;
const TABLE: u8 = 5;
const COMMON: u8 = 6;
const LATTICE: u8 = 7;
const SPLIT: u8 = 8;
const TREND: u8 = 9;
const EXCEPTIONS: u8 = 0x20;

/// A part whose codes are all 0.
const ZEROS: &[u8] = &[PLAIN, 0, 0];
/// The most numbers in a tile.
const COUNT: u64 = 1 << 16;
const LARGEST_GAMMA: u64 = (1 << 24) - 1;

/// The component as users run it, and as a plugin, which the time limit stops within a call.
static CAPPED: LazyLock<[Sandbox; 2]> = LazyLock::new(|| {
    // A tile takes up to 8 MiB, and the allocator may keep 1 MiB of small blocks from earlier calls.
    let limits = Limits::default().with_memory(10 << 20).with_timeout(Some(Duration::from_secs(1)));
    let plugin = Sandbox::loader().load_bytes(COMPONENT).unwrap();
    [SANDBOX.clone(), plugin].map(|sandbox| sandbox.with_limits(limits))
});

static HEADER: LazyLock<Vec<u8>> = LazyLock::new(|| header_of(Dtype::Float64, COUNT as usize));

/// The codec itself must refuse: reaching a limit is another kind of error.
#[track_caller]
fn assert_refused(stream: &[u8], kind: ErrorKind, words: &str) {
    assert_error(decode(NO_CONFIG, None, stream), kind, words);
    for sandbox in &*CAPPED {
        let error = sandbox.decoder(stream, &Hints::new()).and_then(|it| it.check()).unwrap_err();
        assert_eq!(format!("{:?}", error.kind()), format!("{kind:?}"), "{error}");
        assert!(error.to_string().contains(words), "no {words:?} in: {error}");
    }
}

#[track_caller]
fn assert_damaged(body: &[&[u8]], words: &str) {
    assert_refused(&forge(&HEADER, &body.concat()), CorruptStream, words);
}

#[test]
fn a_huge_array() {
    for side in [1 << 32, 1 << 20].map(varint) {
        let header =
            [b"\x89LQ\x01\x0c\x02", &*side, &side, b"\x02\x10\x80\x20\x02\x08\0\0"].concat();
        let checksum = (xxh3_64_with_seed(&header, 0) as u32).to_le_bytes();
        assert_refused(&[&header[..], &checksum, &[0; 100]].concat(), CorruptStream, "");
    }
}

#[test]
fn a_huge_mask() {
    assert_damaged(&[&[PLAIN | EXCEPTIONS], &varint(u64::MAX), ZEROS], "malformed");
    assert_damaged(&[&[COMMON, 0], &varint(u64::MAX), ZEROS], "malformed");
}

#[test]
fn a_huge_table() {
    assert_damaged(&[&[TABLE], &varint(u64::MAX), ZEROS, ZEROS], "longer than itself");
    assert_damaged(&[&[TABLE], &varint(COUNT + 1), ZEROS, ZEROS], "longer than itself");
    assert_damaged(&[&[TABLE], &varint(COUNT), &[PLAIN, 0, 32]], "ends too early");
    assert_damaged(&[&[TABLE, 0], ZEROS, ZEROS], "table is empty");
}

#[test]
fn a_huge_lattice() {
    assert_damaged(&[&[LATTICE, 1, 32], ZEROS], "width is too large");
    assert_damaged(&[&[LATTICE, 0, 0], &[0xff; 10], &[1], ZEROS], "malformed");
    for given in [[f64::INFINITY, 0.0, 1.0], [1.0, f64::NAN, 1.0], [1.0, 0.0, 0.0]] {
        assert_damaged(&[&[LATTICE, 3], &terms(given), ZEROS], "lattice is out of range");
    }
    let whole = terms([1.0, 0.0, 1.0]);
    assert_damaged(&[&[LATTICE | WIDE, 2], &whole, ZEROS], "lattice is out of range");
}

#[test]
fn a_huge_model_of_tokens() {
    // Tables of the most states, one for each context.
    let model = |tables: &[(u64, u32)]| {
        [&[SMALL, 0, 0][..], &bit_string(&[&[(7, 3), (u64::MAX, 31)], tables].concat())].concat()
    };
    assert_damaged(&[&model(&[gamma(LARGEST_GAMMA)]), &[0xff; 20]], "tokens is out of range");
    assert_damaged(&[&model(&[gamma(1), gamma(LARGEST_GAMMA)])], "tokens is out of range");
    // Each has two tokens with a root of 1. All are built before the tokens are found to be missing.
    let tables = [gamma(2), gamma(3), gamma(1)].repeat(32);
    assert_damaged(&[&model(&tables), &[0xff; 8]], "ends too early");
}

#[test]
fn a_huge_fitted_model() {
    assert_damaged(&[&[FITTED, 0, 0], &varint(1 << 30), &[0]], "levels are out of range");
    let start = [FITTED, 0, 0, 9, 0];
    assert_damaged(&[&[FITTED, 0, 0, 9, 10]], "levels are out of range");
    assert_damaged(&[&start, &bit_string(&[gamma(LARGEST_GAMMA), (0, 6)])], "weight is too large");
    let weights = bit_string(&[gamma(1), (0, 6)].repeat(23));
    for (sets, words, cause) in [
        (1, u64::MAX, "ends too early"),
        (4, 0, "ends too early"),
        (255, 0, "ends too early"),
        (0, 0, "have no start"),
        (5, 0, "have no start"),
    ] {
        let states = vec![1; 16 * usize::from(sets.min(5))];
        assert_damaged(&[&start, &weights, &[sets], &states, &varint(words)], cause);
    }
}

#[test]
fn maps_within_maps_without_end() {
    assert_damaged(&[&[TABLE, 1].repeat(5000)], "cannot be where it is");
    assert_damaged(&[&[TREND, 1].repeat(5000)], "cannot be where it is");
    assert_damaged(&[&[TREND, 1, PLAIN | WIDE, 0, 0]], "cannot be where it is");
    assert_damaged(&[&[SPLIT, 32], ZEROS, ZEROS], "width is too large");
}

#[test]
fn a_part_or_lattice_of_a_later_release() {
    for body in
        [&[LATTICE, 4][..], &[TREND, 1, 10], &[TREND, 1, 0], &[TREND, 1, PLAIN | EXCEPTIONS]]
    {
        assert_refused(&forge(&HEADER, &[body, ZEROS].concat()), Unsupported, "newer linquant");
    }
}

#[test]
fn the_most_maps_that_a_tile_can_have_fit_the_limits() {
    let trend = [TREND | WIDE, 2, PLAIN | WIDE, 0, 0];
    let split = [&[SPLIT | WIDE, 1][..], &trend, &trend].concat();
    // It has corrections, and so two parts.
    let lattice = [&[LATTICE | WIDE, 0x80, 0, 1][..], &split, &split].concat();
    let common = [&[COMMON | WIDE, 0, 1][..], &bit_string(&[gamma(COUNT)]), &lattice].concat();
    let body = [&[TABLE | WIDE][..], &varint(COUNT), &common, &common].concat();
    for sandbox in &*CAPPED {
        assert_eq!(sandbox.decode::<f64>(&forge(&HEADER, &body)).unwrap().len() as u64, COUNT);
    }
    assert_damaged(&[&body[..body.len() - 1]], "ends too early");
}
