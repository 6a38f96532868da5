//! Streams that are cut, altered or forged.

use linquant_codec::dtype::{Dtype, Number};
use linquant_codec::error::ErrorKind::{CorruptStream, Unsupported};
use serde_json::json;

use super::bodies::{PLAIN, WIDE, header_of, terms, varint};
use super::forging::{assert_every_later_kind, forge, split};
use super::inputs::{Dice, for_all_cases};
use super::numbers::Numbers;
use super::request::Request;
use super::{NO_CONFIG, PACKINGS, Sample, later_kinds, wavelet, with};
use crate::builds::{assert_error, decode};

/// One tile in each packing, no tile, and three tiles; then the same kinds in format version 2; then
/// those of version 3.
fn streams() -> Vec<Vec<u8>> {
    let wave = |at: u32| if at % 41 < 3 { f64::NAN } else { (f64::from(at) / 30.0).sin() };
    let mut lone = Sample::of(Dtype::Float32, &(0..1200).map(wave).collect::<Vec<_>>());
    lone.shape = vec![30, 40];
    let config = json!({"rel_error": 0.02, "fill_value": -1});
    let mut streams =
        PACKINGS.map(|packing| lone.encode(&with(&config, "packing", packing))).to_vec();
    streams.extend([Sample::of(Dtype::Int8, &[]).encode(&config), three_tiles([1, 2, 3])]);
    let few = Sample::of(Dtype::Float32, &(0..150).map(wave).collect::<Vec<_>>());
    let config =
        json!({"pointwise_error": 0.1, "valid_range": [-0.9, 0.99], "keep_extremes": true});
    streams.extend(PACKINGS.map(|packing| few.encode(&with(&config, "packing", packing))));
    streams.push(Sample::of(Dtype::Int8, &[]).encode(&config));
    streams.push(few.encode(&with(&config, "tile_shape", [60])));
    streams.extend(wavelet::small_streams());
    streams
}

fn three_tiles(values: [u64; 3]) -> Vec<u8> {
    let numbers = values.into_iter().flat_map(|value| vec![value; 50_000]).collect();
    Sample { dtype: Dtype::Uint8, shape: vec![150_000], numbers }.encode(&json!({"bits": 8}))
}

#[track_caller]
pub fn assert_refused(stream: &[u8]) {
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

#[test]
fn what_a_later_release_may_write_asks_for_a_newer_linquant() {
    let (header, body) = (*b"\x89LQ\x01\x06\x01\x64\x00\x02\x08\x01\x00", [2, 14, 1, 0]);
    assert_eq!(Sample::decoded(&forge(&header, &body)).numbers, [7; 100]);
    // The version, the dtype, the mode and the packing; then a tile's kind, flags and predictor.
    for (at, byte) in [(3, 4), (4, 16), (8, 4), (10, 4), (12, 10), (12, 0x42), (14, 3), (14, 0x40)]
    {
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
        let (header, body) = split(&stream);
        (0..20).for_each(|_| assert_decodes_alike(header, &altered(body, &mut case.dice)));
    });
}

#[test]
fn an_altered_header_or_body_of_version_2_with_a_valid_checksum_decodes_alike_everywhere() {
    for_all_cases(9, 25, |mut case| {
        cut_to_one_tile(&mut case.sample);
        let config = Request::any(&mut case).config;
        let stream = case.sample.encode(&config);
        let (header, body) = split(&stream);
        for _ in 0..12 {
            assert_decodes_alike(header, &altered(body, &mut case.dice));
            assert_decodes_alike(&altered(header, &mut case.dice), body);
        }
    });
}

#[test]
fn an_altered_body_of_each_later_kind_decodes_alike_everywhere() {
    let streams: Vec<_> = later_kinds().map(|(_, sample, config)| sample.encode(&config)).collect();
    let mut dice = Dice::new(11);
    for (header, body) in streams.iter().map(|stream| split(stream)) {
        // The terms of the maps and the weights come first.
        for bit in 0..8 * body.len().min(40) {
            let mut body = body.to_vec();
            body[bit / 8] ^= 1 << (bit % 8);
            assert_decodes_alike(header, &body);
        }
        for _ in 0..60 {
            assert_decodes_alike(header, &altered(&altered(body, &mut dice), &mut dice));
            assert_refused(&forge(header, &body[..dice.below(body.len() as u64) as usize]));
        }
    }
    assert_every_later_kind(streams);
}

#[test]
fn any_terms_and_any_indices_of_a_lattice_decode_alike() {
    let mut dice = Dice::new(12);
    for (dtype, kind, form) in
        [(Dtype::Int32, 7, 2), (Dtype::Float32, 7, 3), (Dtype::Float64, 7 | WIDE, 3)]
    {
        let header = header_of(dtype, 67);
        for _ in 0..300 {
            let [scale, offset, divisor] = [0; 3].map(|_| match dice.below(3) {
                0 => dice.pick(&[f64::MIN_POSITIVE, 1e-45, 1.0, 3e38, f64::MAX]),
                1 => 100.0 * dice.unit(),
                _ => f64::from_bits(dice.bits() >> 1 | 1 << 52).min(f64::MAX),
            });
            let given = terms([scale, dice.pick(&[offset, -offset, 0.0]), divisor]);
            let indices = (0..134).map(|_| dice.bits() as u8).collect();
            let base = dice.pick(&[0, 0xffff, u32::MAX.into()]);
            let body = [vec![kind, form], given, vec![PLAIN], varint(base), vec![16], indices];
            assert_eq!(Sample::decoded(&forge(&header, &body.concat())).numbers.len(), 67);
        }
    }
}

#[test]
fn any_gap_and_any_codes_of_a_geometric_grid_decode_alike_and_finite() {
    let mut dice = Dice::new(10);
    for &dtype in Dtype::ALL.iter().filter(|dtype| dtype.number() != Number::Truth) {
        let mut forged = 0;
        for _ in 0..300 {
            let share = dice.pick(&[0.9, 0.3, 0.01, 1e-5, 1e-12]);
            let config =
                json!({"pointwise_error": share, "abs_error": dice.pick(&[0.0, 1e-3, 2.0])});
            let stream =
                Sample::of(dtype, &[100.0; 128]).encode(&with(&config, "packing", "plain"));
            // A constant tile is its kind, any gap, its base, and a width of 0.
            let (header, body) = split(&stream);
            if body.iter().filter(|&&byte| byte < 0x80).count() < 4 {
                continue;
            }
            let [gap, base] = [0; 2].map(|_| match dice.below(4) {
                0 => (1u64 << dice.below(64)).wrapping_sub(dice.below(3)),
                1 => dice.pick(&[0, 1, u64::MAX]),
                _ => dice.bits() >> dice.below(64),
            });
            let (kind, most) = dice.pick(&[(PLAIN, 32), (PLAIN | WIDE, 64)]);
            // No body is longer than a raw one.
            let width = dice.below(most.min(u64::from(dtype.component_bits()) - 2) + 1) as u8;
            let codes = (0..16 * usize::from(width)).map(|_| dice.bits() as u8).collect();
            let body = [vec![kind], varint(gap), varint(base), vec![width], codes].concat();
            let numbers = Sample::decoded(&forge(header, &body)).numbers;
            assert!(numbers.iter().all(|&bits| Numbers(dtype).rank(bits).is_some()), "{config}");
            forged += 1;
        }
        assert!(forged > 30, "{dtype} seldom had a geometric grid");
    }
}

#[test]
fn settings_that_no_encoder_writes_are_damage() {
    let (half, one, minus_zero) = ("000000000000e03f", "000000000000f03f", "0000000000000080");
    let decoded = |version: u8, dtype: u8, mode: &str, limits: &str| {
        let header = hex::decode(format!("894c51{version:02x}{dtype:02x}010100{mode}0000{limits}"));
        let raw = if dtype == 10 { &[0, 0, 0][..] } else { &[0, 0] };
        decode(NO_CONFIG, None, &forge(&header.unwrap(), raw))
    };
    let pointwise = &format!("03{half}{one}")[..];
    decoded(2, 10, pointwise, "0101010201").unwrap();
    for (version, dtype, mode, limits, words) in [
        (1, 10, pointwise, "", "version"),
        (2, 10, "0208", "000000", "version"),
        (2, 10, &format!("03{one}{one}"), "000000", "error bound"),
        (2, 10, &format!("03{half}{minus_zero}"), "000000", "error bound"),
        // Limits that cross, are infinite, are −0, are too wide, or are on truth values.
        (2, 10, pointwise, "0102010100", "valid range"),
        (2, 10, pointwise, "000180f80100", "valid range"),
        (2, 10, pointwise, "018080020000", "valid range"),
        (2, 6, pointwise, "0180020000", "valid range"),
        (2, 0, pointwise, "01000000", "valid range"),
        (2, 10, pointwise, "000002", "damaged"),
    ] {
        assert_error(decoded(version, dtype, mode, limits), CorruptStream, words);
    }
}

#[track_caller]
pub fn assert_decodes_alike(header: &[u8], body: &[u8]) {
    if let Err(error) = decode(NO_CONFIG, None, &forge(header, body)) {
        assert!(matches!(error.kind, CorruptStream | Unsupported), "{error}");
    }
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

pub fn altered(body: &[u8], dice: &mut Dice) -> Vec<u8> {
    let mut body = body.to_vec();
    let reach = dice.pick(&[8, 40, u64::MAX]).min(body.len() as u64);
    body[dice.below(reach) as usize] ^= 1 << dice.below(8);
    body
}
