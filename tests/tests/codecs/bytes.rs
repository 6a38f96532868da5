//! The `bytes` codec.

use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::dtype::Dtype;
use linquant_codec::error::ErrorKind::{CorruptStream, InvalidConfig, InvalidInput};
use proptest::prelude::*;

use crate::builds::{assert_error, assert_same, decode, encode, typed};
use crate::peers::Zarrs;
use crate::samples::{elements, for_all, shapes};

pub const BIG: &str = r#"{"id":"bytes","endian":"big"}"#;
const LITTLE: &str = r#"{"id":"bytes","endian":"little"}"#;
const NO_ENDIAN: &str = r#"{"id":"bytes"}"#;

#[track_caller]
fn round_trip(config: &str, array_type: &ArrayType, data: &[u8]) -> Vec<u8> {
    let stream = encode(config, array_type, data).unwrap();
    assert_same(&decode(config, Some(array_type), &stream).unwrap().data, data, config);
    stream
}

#[test]
fn every_zarr_dtype_matches_zarrs() {
    for &dtype in Dtype::ALL.iter().filter(|&&dtype| dtype != Dtype::Bitmask) {
        let configs =
            if dtype.bits() == 8 { &[BIG, LITTLE, NO_ENDIAN][..] } else { &[BIG, LITTLE] };
        for_all(dtype as u64, 20, (shapes(), any::<u64>()), |(shape, seed)| {
            let array_type = typed(dtype, &shape);
            let data = elements(&array_type, seed);
            for config in configs {
                let zarrs = Zarrs::new(config, dtype.name(), &shape);
                let stream = round_trip(config, &array_type, &data);
                assert_same(&stream, &zarrs.encode(&data), config);
                assert_same(&zarrs.decode(&stream), &data, config);
            }
        });
    }
}

#[test]
fn big_endian_reverses_each_swap_unit_of_any_element() {
    let opaque = [(1, 1), (7, 1), (6, 2), (12, 4), (8, 8), (48, 16), (1 << 20, 4)];
    let opaque = opaque.map(|(width, swap_unit)| Element::Opaque { width, swap_unit });
    for element in Dtype::ALL.iter().map(|&dtype| Element::Typed(dtype)).chain(opaque) {
        let several_tiles = 3 + (3 << 20) / element.bits();
        for shape in [vec![], vec![3, 0], vec![3], vec![several_tiles]] {
            let array_type = ArrayType::new(element, shape).unwrap();
            let data = elements(&array_type, 1);
            let units = data.chunks(element.swap_unit() as usize);
            let reversed: Vec<u8> = units.flat_map(|unit| unit.iter().rev().copied()).collect();
            assert_same(&round_trip(BIG, &array_type, &data), &reversed, BIG);
            assert_same(&round_trip(LITTLE, &array_type, &data), &data, LITTLE);
        }
    }
}

#[test]
fn nan_payloads_signalling_nans_and_negative_zero_pass_untouched() {
    let singles = [0x7f80_0001u32, 0xffa1_2345, 0x7fc0_beef, 0x8000_0000].repeat(50);
    let doubles = [0x7ff0_0000_0000_0001u64, 0xfff8_dead_beef_0000, 1 << 63].repeat(50);
    for config in [BIG, LITTLE, r#"{"id":"packbits"}"#] {
        round_trip(config, &typed(Dtype::Float32, &[200]), bytemuck::cast_slice(&singles));
        round_trip(config, &typed(Dtype::Float64, &[150]), bytemuck::cast_slice(&doubles));
    }
}

#[test]
fn endian_is_needed_exactly_where_there_is_a_byte_order() {
    for &dtype in Dtype::ALL {
        let array_type = typed(dtype, &[2]);
        let data = elements(&array_type, 1);
        if dtype.bits() <= 8 {
            assert_eq!(round_trip(NO_ENDIAN, &array_type, &data), data);
        } else {
            assert_error(encode(NO_ENDIAN, &array_type, &data), InvalidConfig, "`endian`");
            assert_error(decode(NO_ENDIAN, Some(&array_type), &data), InvalidConfig, "`endian`");
        }
    }
}

#[test]
fn a_wrong_length_is_refused() {
    let array_type = typed(Dtype::Int16, &[3]);
    for data in [&[0; 0][..], &[0; 5], &[0; 7]] {
        assert_error(encode(BIG, &array_type, data), InvalidInput, "takes 6 bytes");
        assert_error(decode(BIG, Some(&array_type), data), CorruptStream, "takes 6 bytes");
    }
    assert_error(
        decode(BIG, Some(&typed(Dtype::Int16, &[0])), &[0]),
        CorruptStream,
        "takes 0 bytes",
    );
}

#[test]
fn decoding_needs_the_dtype_and_shape() {
    assert_error(decode(BIG, None, &[0; 4]), InvalidInput, "no dtype or shape");
}

#[test]
fn a_bool_above_one_is_named() {
    for at in [0, 255, 256, 1000, 199_999] {
        let (array_type, mut data) = (typed(Dtype::Bool, &[200_000]), vec![1; 200_000]);
        data[at] = 2;
        let words = format!("element {at} holds 2");
        assert_error(encode(NO_ENDIAN, &array_type, &data), InvalidInput, &words);
        assert_error(encode(r#"{"id":"packbits"}"#, &array_type, &data), InvalidInput, &words);
        assert_error(decode(NO_ENDIAN, Some(&array_type), &data), CorruptStream, &words);
    }
}

#[test]
fn spare_bits_of_a_bitmask_must_be_zero() {
    let array_type = typed(Dtype::Bitmask, &[11]);
    assert_error(encode(NO_ENDIAN, &array_type, &[0, 0x10]), InvalidInput, "5 spare");
    assert_error(decode(NO_ENDIAN, Some(&array_type), &[0, 0x01]), CorruptStream, "5 spare");
}
