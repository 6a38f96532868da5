//! Tiles of the user's shape.

use linquant_codec::array_type::Span;
use linquant_codec::dtype::Dtype::{Complex64, Uint8};
use linquant_codec::tiles::{Decoder, Hints, Step};
use serde_json::json;

use super::inputs::{Dice, for_all_cases};
use super::request::Request;
use super::{NO_CONFIG, Sample, details};
use crate::builds::{assert_same, decode_region};
use crate::regions::cut;

fn any_region(shape: &[u64], dice: &mut Dice) -> Vec<Span> {
    let span = |&length: &u64| {
        let start = dice.below(length);
        start..start + 1 + dice.below(length - start)
    };
    shape.iter().map(span).collect()
}

#[test]
fn a_region_equals_that_part_of_the_whole() {
    for_all_cases(31, 30, |mut case| {
        let config = Request::any(&mut case).with_any_tiles(&mut case).config;
        let stream = case.sample.encode(&config);
        let region = any_region(&case.sample.shape, &mut case.dice);
        let part = decode_region(NO_CONFIG, None, &stream, Some(&region)).unwrap();
        let whole = Sample::decoded(&stream);
        assert_same(&part.data, &cut(&whole.array_type(), &whole.bytes(), &region), "region");
    });
}

/// The bytes of each tile that the decoder asks for.
fn tiles_read(stream: &[u8], region: &[Span]) -> Vec<Span> {
    let mut decoder = Decoder::open(Hints::default(), Some(stream.len() as u64)).unwrap();
    let mut tiles = Vec::new();
    loop {
        match decoder.next().unwrap() {
            Step::Fetch(span) => {
                decoder.supply(stream[span.start as usize..span.end as usize].to_vec()).unwrap();
            }
            Step::Opened(_) => decoder.select(region.to_vec()).unwrap(),
            Step::Tile(job) => tiles.push(job.bytes),
            _ => return tiles,
        }
    }
}

#[test]
fn a_region_reads_only_its_own_tiles() {
    let (mut dice, shape) = (Dice::new(32), [40, 30, 50]);
    let numbers = (0..60_000).map(|_| dice.below(256)).collect();
    let sample = Sample { dtype: Uint8, shape: shape.to_vec(), numbers };
    for sides in [[40, 1, 2], [1, 16, 16], [7, 7, 7], [40, 30, 1]] {
        let stream = sample.encode(&json!({"pointwise_error": 0.1, "tile_shape": sides}));
        let all = tiles_read(&stream, &shape.map(|length| 0..length));
        for _ in 0..20 {
            let region = any_region(&shape, &mut dice);
            let mut own = vec![0];
            for ((span, side), length) in region.iter().zip(sides).zip(shape) {
                let along = span.start / side..span.end.div_ceil(side);
                let inner = |outer| along.clone().map(move |at| outer * length.div_ceil(side) + at);
                own = own.into_iter().flat_map(inner).collect();
            }
            let expected: Vec<_> =
                own.into_iter().map(|at: u64| all[at as usize].clone()).collect();
            assert_eq!(tiles_read(&stream, &region), expected, "{sides:?}, {region:?}");
        }
    }
}

#[test]
fn sides_are_cut_to_the_array_before_they_are_counted() {
    for (dtype, asked, stored, tiles) in [
        (Uint8, [256, 256], [256, 256], 4),
        (Uint8, [1 << 40, 1], [300, 1], 400),
        (Uint8, [163, u64::MAX], [163, 400], 2),
        (Complex64, [128, 256], [128, 256], 6),
    ] {
        let numbers = vec![0; 300 * 400 * dtype.components() as usize];
        let sample = Sample { dtype, shape: vec![300, 400], numbers };
        let details = details(&sample.encode(&json!({"abs_error": 1, "tile_shape": asked})));
        assert_eq!((&details["tile_shape"], &details["tiles"]), (&json!(stored), &json!(tiles)));
    }
}
