//! Wavelets and pieces that no encoder wrote, with valid checksums.

use linquant_codec::dtype::Dtype::{self, *};
use linquant_codec::error::ErrorKind::{CorruptStream, Unsupported};
use linquant_tests::repeats;

use super::{FLOATS, field, small_streams, swell, within};
use crate::builds::{assert_error, decode};
use crate::linquant::bodies::{PLAIN, varint};
use crate::linquant::damage::{altered, assert_decodes_alike, assert_refused};
use crate::linquant::forging::{PIECES, WAVELET, forge, split};
use crate::linquant::inputs::Dice;
use crate::linquant::numbers::Numbers;
use crate::linquant::{NO_CONFIG, Sample};

fn header(dtype: Dtype, shape: &[u64], bound: f64) -> Vec<u8> {
    split(&field(dtype, shape, |_| 0.0).encode(&within(bound).config)).0.to_vec()
}

fn wavelet(dtype: Dtype, ends: [f64; 2], rest: &[u8]) -> Vec<u8> {
    [&[WAVELET][..], &Sample::of(dtype, &ends).bytes(), rest].concat()
}

#[test]
fn an_altered_header_or_body_decodes_alike_everywhere() {
    let (mut dice, [masked, _]) = (Dice::new(5), small_streams());
    let planes = FLOATS.map(|dtype| field(dtype, &[5, 17, 19], swell).encode(&within(0.7).config));
    for (header, body) in planes.iter().chain([&masked]).map(|stream| split(stream)) {
        for _ in 0..repeats(100, 2000) {
            assert_decodes_alike(header, &altered(body, &mut dice));
            assert_decodes_alike(&altered(header, &mut dice), body);
            assert_decodes_alike(header, &body[..dice.below(body.len() as u64) as usize]);
        }
    }
}

#[test]
fn any_bits_decode_alike_and_between_the_ends() {
    let mut dice = Dice::new(6);
    for dtype in FLOATS {
        let (numbers, mut decoded) = (Numbers(dtype), 0);
        let largest = numbers.value(numbers.nearest(f64::INFINITY) - 1);
        for _ in 0..repeats(100, 2000) {
            let shape = [dice.pick(&[1, 2, 3, 8]), 8 + dice.below(12), 8 + dice.below(20)];
            let (ends, bound) = dice.pick(&[
                ([-3.0, 5.0], 0.5f64.powi(17)),
                ([0.0, largest], largest / 1000.0),
                ([-largest / 2.0, largest / 2.0], f64::MAX),
                ([-0.0, numbers.value(9)], numbers.value(1)),
                ([1.0, 1.0], 0.1),
            ]);
            let levels = 1 + shape[1].max(shape[2]).next_power_of_two().ilog2();
            let most = u64::from(shape[0].next_power_of_two().ilog2());
            let mut rest = vec![dice.pick(&[0, 1, 70, 255])];
            rest.extend((0..levels).filter(|_| most > 0).map(|_| dice.below(most + 1) as u8));
            // Where the bytes end, every bit is 1, and so every code is the largest.
            let kept = dice.pick(&[0xff, 0xff, 0x0f, 0]);
            rest.extend((0..dice.below(80)).map(|_| dice.bits() as u8 & kept));
            let stream = forge(&header(dtype, &shape, bound), &wavelet(dtype, ends, &rest));
            match decode(NO_CONFIG, None, &stream) {
                Ok(array) => {
                    let found = Sample::from_bytes(&array.array_type, &array.data).numbers;
                    assert!(
                        found.iter().all(|&it| (ends[0]..=ends[1]).contains(&numbers.value(it)))
                    );
                    decoded += 1;
                }
                Err(error) => assert_eq!(error.kind, CorruptStream, "{error}"),
            }
        }
        assert!(decoded > 30, "{dtype} decoded only {decoded} times");
    }
}

#[test]
fn a_wavelet_that_breaks_a_rule_is_refused() {
    let header = header(Float32, &[2, 8, 8], 1.0);
    let decoded =
        |ends, rest: &[u8]| decode(NO_CONFIG, None, &forge(&header, &wavelet(Float32, ends, rest)));
    let valid = [64, 1, 0, 1, 0];
    decoded([0.0, 1_048_576.0], &valid).unwrap();
    for (ends, rest, words) in [
        ([0.0, 1_048_577.0], &valid[..], "too wide"),
        ([1.0, 0.0], &valid, "in order"),
        ([0.0, f64::INFINITY], &valid, "finite"),
        ([0.0, f64::NAN], &valid, "finite"),
        ([0.0, 1.0], &valid[..4], "ends too early"),
        ([0.0, 1.0], &[64, 0, 2, 0, 0], "too often"),
        ([0.0, 1.0], &[&valid[..], &[0xff; 40]].concat(), "to spare"),
    ] {
        assert_error(decoded(ends, rest), CorruptStream, words);
    }
    let (mut later, body) = (header.clone(), wavelet(Float32, [0.0, 1.0], &valid));
    *later.last_mut().unwrap() = 1;
    assert_error(decode(NO_CONFIG, None, &forge(&later, &body)), Unsupported, "newer linquant");
    let mut integers = header.clone();
    integers[4] = Int32 as u8;
    assert_error(decode(NO_CONFIG, None, &forge(&integers, &body)), CorruptStream, "transform");
}

#[test]
fn pieces_that_break_a_rule_are_refused() {
    let sample = field(Float32, &[300, 300], |[_, row, _]| (row / 150.0).floor());
    let stream = sample.encode(&within(1e-9).config);
    let (header, body) = split(&stream);
    assert_eq!(body[0], PIECES);
    let zeros = [3, PLAIN, 0, 0];
    let pieces = |sides: [u64; 3], bodies: &[u8]| {
        forge(header, &[&[PIECES][..], &sides.map(varint).concat(), bodies].concat())
    };
    let header_of_grid = self::header(Float32, &[300, 300], 1.0);
    let valid = [&[PIECES, 1, 100][..], &varint(300), &zeros.repeat(3)].concat();
    assert_eq!(Sample::decoded(&forge(&header_of_grid, &valid)).numbers, [0; 90_000]);
    for sides in [[0, 1, 1], [2, 1, 1], [1, 301, 1], [1, 300, 300], [1, 1 << 32, 1 << 32]] {
        assert_error(decode(NO_CONFIG, None, &pieces(sides, &zeros)), CorruptStream, "its pieces");
    }
    let nested = [&[8, PIECES, 1, 1, 1][..], &zeros].concat();
    for bodies in [&[][..], &varint(u64::MAX), &varint((1 << 32) + 3), &nested, &[1, WAVELET]] {
        assert_refused(&pieces([1, 1, 1], bodies));
    }
    assert_refused(&forge(&header_of_grid, &[&valid[..], &zeros].concat()));
    assert_error(decode(NO_CONFIG, None, &forge(header, &zeros[1..])), CorruptStream, "too large");
    let mut dice = Dice::new(7);
    (0..repeats(60, 600)).for_each(|_| assert_decodes_alike(header, &altered(body, &mut dice)));
}
