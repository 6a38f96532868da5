//! Streams that are cut, altered or forged.

use linquant_codec::dtype::Dtype;
use linquant_codec::error::ErrorKind::{CorruptStream, Unsupported};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::inputs::{Dice, for_all_cases};
use super::{NO_CONFIG, PACKINGS, Sample, with};
use crate::builds::{assert_error, decode};

/// One tile in each packing, no tile, and three tiles.
fn streams() -> Vec<Vec<u8>> {
    let wave = |at: u32| if at % 41 < 3 { f64::NAN } else { (f64::from(at) / 30.0).sin() };
    let mut lone = Sample::of(Dtype::Float32, &(0..1200).map(wave).collect::<Vec<_>>());
    lone.shape = vec![30, 40];
    let config = json!({"rel_error": 0.02, "fill_value": -1});
    let mut streams =
        PACKINGS.map(|packing| lone.encode(&with(&config, "packing", packing))).to_vec();
    streams.extend([Sample::of(Dtype::Int8, &[]).encode(&config), three_tiles([1, 2, 3])]);
    streams
}

fn three_tiles(values: [u64; 3]) -> Vec<u8> {
    let numbers = values.into_iter().flat_map(|value| vec![value; 50_000]).collect();
    Sample { dtype: Dtype::Uint8, shape: vec![150_000], numbers }.encode(&json!({"bits": 8}))
}

#[track_caller]
fn assert_refused(stream: &[u8]) {
    let kind = decode(NO_CONFIG, None, stream).map(drop).unwrap_err().kind;
    assert!(matches!(kind, CorruptStream | Unsupported), "{kind:?}");
}

#[test]
fn every_prefix_and_any_addition_is_an_error() {
    for stream in streams() {
        (0..stream.len()).for_each(|length| assert_refused(&stream[..length]));
        assert_refused(&[&stream[..], &[0]].concat());
        assert_refused(&stream.repeat(2));
    }
}

#[test]
fn every_bit_flip_is_an_error() {
    for mut stream in streams() {
        for bit in 0..8 * stream.len() {
            stream[bit / 8] ^= 1 << (bit % 8);
            assert_refused(&stream);
            stream[bit / 8] ^= 1 << (bit % 8);
        }
        Sample::decoded(&stream);
    }
}

#[test]
fn a_tile_out_of_its_place_or_from_another_array_is_an_error() {
    const FRAME: usize = 4 + 3 + 4;
    let (stream, other) = (three_tiles([1, 2, 3]), three_tiles([1, 5, 3]));
    let first = stream.len() - 3 * FRAME - 4 * 4;
    let second = first + FRAME..first + 2 * FRAME;
    let mut swapped = stream.clone();
    swapped[first..second.end].rotate_left(FRAME);
    assert_error(decode(NO_CONFIG, None, &swapped), CorruptStream, "tile 0 fails its checksum");
    let mut mixed = stream;
    mixed[second.clone()].copy_from_slice(&other[second]);
    assert_error(decode(NO_CONFIG, None, &mixed), CorruptStream, "final checksum");
}

/// A header and a lone tile's body, with a valid checksum.
fn forge(header: &[u8], body: &[u8]) -> Vec<u8> {
    let checksum = xxh3_64_with_seed(body, xxh3_64_with_seed(header, 0)) as u32;
    [header, body, &checksum.to_le_bytes()].concat()
}

#[test]
fn a_header_that_claims_a_huge_array_is_refused_at_once() {
    // Squares with sides of 2^32 and 2^20.
    for length in ["8080808010", "808040"] {
        let header = format!("894c51010c02{length}{length}0210802002080000");
        let header = hex::decode(header).unwrap();
        let checksum = (xxh3_64_with_seed(&header, 0) as u32).to_le_bytes();
        assert_refused(&[&header[..], &checksum, &[0; 100]].concat());
    }
}

#[test]
fn what_a_later_release_may_write_asks_for_a_newer_linquant() {
    let (header, body) = (*b"\x89LQ\x01\x06\x01\x64\x00\x02\x08\x01\x00", [2, 14, 1, 0]);
    assert_eq!(Sample::decoded(&forge(&header, &body)).numbers, [7; 100]);
    // The version, the dtype, the mode and the packing; then a tile's kind, flags and predictor.
    for (at, byte) in [(3, 2), (4, 16), (8, 3), (10, 3), (12, 4), (12, 0x42), (14, 3), (14, 0x40)] {
        let mut bytes = [&header[..], &body].concat();
        bytes[at] = byte;
        let stream = forge(&bytes[..header.len()], &bytes[header.len()..]);
        assert_error(decode(NO_CONFIG, None, &stream), Unsupported, "newer linquant");
    }
}

/// Decoding holds the component equal to the scalar build, whether a body is refused or not.
#[test]
fn an_altered_body_with_a_valid_checksum_decodes_alike_everywhere() {
    for_all_cases(8, 40, |mut case| {
        let mode = [("abs_error", json!(case.bound())), ("bits", json!(1 + case.dice.below(40)))];
        let (key, value) = case.dice.pick(&mode);
        cut_to_one_tile(&mut case.sample);
        let stream = case.sample.encode(&with(&case.config, key, value));
        let end = stream.len() - 4;
        let splits = |&at: &usize| forge(&stream[..at], &stream[at..end]) == stream;
        let start = (0..end.min(128)).find(splits).expect("a header and a lone tile");
        for _ in 0..20 {
            let forged = forge(&stream[..start], &altered(&stream[start..end], &mut case.dice));
            if let Err(error) = decode(NO_CONFIG, None, &forged) {
                assert!(matches!(error.kind, CorruptStream | Unsupported), "{error}");
            }
        }
    });
}

/// Only a lone tile can be forged.
fn cut_to_one_tile(sample: &mut Sample) {
    while sample.numbers.len() > 1 << 16 {
        let longest = sample.shape.iter_mut().max().unwrap();
        let per_index = sample.numbers.len() / *longest as usize;
        *longest /= 2;
        sample.numbers.truncate(per_index * *longest as usize);
    }
}

fn altered(body: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut body = body.to_vec();
    let reach = dice.pick(&[8, 40, u64::MAX]).min(body.len() as u64);
    body[dice.below(reach) as usize] ^= 1 << dice.below(8);
    body
}
