//! A region decodes to that part of the whole array.

use linquant_codec::array_type::{ArrayType, Span};
use linquant_codec::dtype::Dtype;
use linquant_codec::error::ErrorKind::InvalidInput;
use linquant_codec::tiles::{Decoder, Hints, Step};
use proptest::prelude::*;

use crate::builds::{assert_error, assert_same, decode, decode_region, encode, typed};
use crate::bytes::BIG;
use crate::samples::{elements, floats, for_all, noise};
use crate::{linear_quantize, packbits};

pub fn cut(array_type: &ArrayType, data: &[u8], region: &[Span]) -> Vec<u8> {
    let positions = region.iter().zip(array_type.shape()).fold(vec![0], |outer, (span, length)| {
        outer
            .iter()
            .flat_map(|position| span.clone().map(move |index| position * length + index))
            .collect()
    });
    match array_type.element().bits() as usize / 8 {
        0 => {
            let bit =
                |(at, &from): (usize, &u64)| (data[from as usize / 8] << (from % 8) & 0x80) >> at;
            positions.chunks(8).map(|eight| eight.iter().enumerate().map(bit).sum()).collect()
        }
        size => {
            positions.iter().flat_map(|&at| &data[at as usize * size..][..size]).copied().collect()
        }
    }
}

#[test]
fn any_region_equals_that_part_of_the_whole() {
    let values: Vec<f64> = noise(4).take(7 * 90 * 211).map(|bits| bits as f64).collect();
    for (config, dtype, shape) in [
        (BIG.into(), Dtype::Complex128, [5, 70, 101]),
        (BIG.into(), Dtype::Bitmask, [3, 701, 1003]),
        (packbits::config(0, 0, "last_byte"), Dtype::Bitmask, [701, 1003, 3]),
        (packbits::config(3, 13, "first_byte"), Dtype::Int32, [2, 1, 70_001]),
        (linear_quantize::config(Dtype::Float32, 12), Dtype::Float32, [7, 90, 211]),
    ] {
        let array_type = typed(dtype, &shape);
        let data =
            if dtype == Dtype::Float32 { floats(dtype, &values) } else { elements(&array_type, 1) };
        let stream = encode(&config, &array_type, &data).unwrap();
        let whole = decode(&config, Some(&array_type), &stream).unwrap().data;
        let spans = shape.map(|length| {
            let part = [0..=length, 0..=length].prop_map(|[a, b]| a.min(b)..a.max(b));
            prop_oneof![2 => part, 1 => Just(0..length)]
        });
        for_all(5, 40, spans, |region| {
            let part = decode_region(&config, Some(&array_type), &stream, Some(&region)).unwrap();
            assert_eq!(part.array_type.shape(), region.clone().map(|span| span.end - span.start));
            assert_same(&part.data, &cut(&array_type, &whole, &region), &config);
        });
    }
}

#[test]
fn a_region_outside_the_array_is_refused() {
    let array_type = typed(Dtype::Uint8, &[2, 3]);
    let read = |region: &[Span]| decode_region(BIG, Some(&array_type), &[0; 6], Some(region));
    assert_error(read(&[0..2, 0..4]), InvalidInput, "axis 1, of length 3");
    assert_error(read(&[Span { start: 2, end: 1 }, 0..3]), InvalidInput, "axis 0");
    assert_error(read(&[]), InvalidInput, "has 0 axes");
}

#[test]
fn a_region_of_an_exabyte_array_visits_only_its_own_tiles() {
    let hints =
        Hints { config: Some(BIG.into()), expected: Some(typed(Dtype::Uint8, &[4, 1 << 58])) };
    let mut decoder = Decoder::open(hints, Some(1 << 60)).unwrap();
    assert!(matches!(decoder.next(), Ok(Step::Opened(_))));
    decoder.select(vec![1..4, 5..6]).unwrap();
    for row in 1..4 {
        let Ok(Step::Tile(job)) = decoder.next() else { panic!("row {row} has no tile") };
        assert!(job.bytes.contains(&((row << 58) + 5)));
    }
    assert_eq!(decoder.next(), Ok(Step::Done));
}
