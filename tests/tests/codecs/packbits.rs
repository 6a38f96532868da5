//! The `packbits` codec.

use linquant_codec::array_type::{ArrayType, Element};
use linquant_codec::dtype::{Dtype, Number};
use linquant_codec::error::ErrorKind::{CorruptStream, InvalidConfig, InvalidInput};
use proptest::prelude::*;

use crate::builds::{assert_error, assert_same, decode, encode, typed};
use crate::peers::Zarrs;
use crate::samples::{elements, for_all, noise, shapes};

const PADDINGS: [&str; 3] = ["none", "first_byte", "last_byte"];

pub fn config(first: u32, last: u32, padding: &str) -> String {
    format!(
        r#"{{"id":"packbits","first_bit":{first},"last_bit":{last},"padding_encoding":"{padding}"}}"#
    )
}

fn top_bit(dtype: Dtype) -> u32 {
    if dtype.number() == Number::Truth { 0 } else { dtype.component_bits() - 1 }
}

/// The specification, one bit at a time: the stream, and what it decodes to.
fn model(
    dtype: Dtype,
    count: u64,
    data: &[u8],
    first: u32,
    last: u32,
    padding: &str,
) -> [Vec<u8>; 2] {
    let width = dtype.component_bits() as usize;
    let locate =
        |bit: usize| (bit / 8, if dtype == Dtype::Bitmask { 7 - bit % 8 } else { bit % 8 });
    let (mut sequence, mut decoded) = (Vec::new(), vec![0; data.len()]);
    for start in (0..count as usize * dtype.components() as usize).map(|index| index * width) {
        let mut value = 0;
        for bit in first as usize..width {
            let (byte, shift) = locate(start + bit);
            if bit <= last as usize {
                value = data[byte] >> shift & 1;
                sequence.push(value);
            } else if dtype.number() != Number::Signed {
                value = 0;
            }
            decoded[byte] |= value << shift;
        }
    }
    let to_byte = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
    let mut stream: Vec<u8> = sequence.chunks(8).map(to_byte).collect();
    let padding_bits = (8 * stream.len() - sequence.len()) as u8;
    match padding {
        "first_byte" => stream.insert(0, padding_bits),
        "last_byte" => stream.push(padding_bits),
        _ => {}
    }
    [stream, decoded]
}

fn assert_matches_model(dtype: Dtype, count: u64, first: u32, last: u32, padding: &str) {
    let (array_type, config) = (typed(dtype, &[count]), config(first, last, padding));
    let data = elements(&array_type, count);
    let [stream, decoded] = model(dtype, count, &data, first, last, padding);
    let context = format!("{array_type}, {config}");
    assert_same(&encode(&config, &array_type, &data).unwrap(), &stream, &context);
    assert_same(&decode(&config, Some(&array_type), &stream).unwrap().data, &decoded, &context);
}

#[test]
fn every_dtype_and_range_of_bits_matches_the_model() {
    let mut noise = noise(3);
    for &dtype in Dtype::ALL {
        for last in 0..=top_bit(dtype) {
            for (first, bits) in (0..=last).zip(&mut noise) {
                // Enough that the kernels do several blocks, and leave a tail.
                let count = u64::from(1500 / (last - first + 1)) + bits % 67;
                assert_matches_model(
                    dtype,
                    count,
                    first,
                    last,
                    PADDINGS[(bits >> 32) as usize % 3],
                );
            }
        }
    }
}

#[test]
fn every_length_matches_the_model() {
    let fields = [
        (Dtype::Bool, 0),
        (Dtype::Bitmask, 0),
        (Dtype::Int8, 0),
        (Dtype::Int16, 11),
        (Dtype::Uint64, 62),
    ];
    for (dtype, last) in fields {
        for count in (0..300).chain(1020..1035).chain([(3 << 20) / u64::from(dtype.bits()) + 3]) {
            for padding in PADDINGS {
                assert_matches_model(dtype, count, 0, last, padding);
            }
        }
    }
}

#[test]
fn every_zarr_dtype_matches_zarrs_where_it_follows_the_specification() {
    for &dtype in Dtype::ALL.iter().filter(|&&dtype| dtype != Dtype::Bitmask) {
        let top = top_bit(dtype);
        let bits = prop_oneof![4 => [0..=top, 0..=top], 1 => Just([0, top])];
        for_all(
            dtype as u64,
            60,
            (shapes(), bits, 0..3usize, any::<u64>()),
            |(shape, [a, b], padding, seed)| {
                let (first, last) = (a.min(b), a.max(b));
                // `zarrs` writes no padding byte when it keeps every bit.
                let keeps_all = last - first + 1 == dtype.component_bits();
                let config = config(first, last, PADDINGS[if keeps_all { 0 } else { padding }]);
                let (array_type, zarrs) =
                    (typed(dtype, &shape), Zarrs::new(&config, dtype.name(), &shape));
                let data = elements(&array_type, seed);
                let stream = encode(&config, &array_type, &data).unwrap();
                assert_same(&stream, &zarrs.encode(&data), &config);

                // `zarrs` extends a sign only to the end of its byte.
                let mut decoded = decode(&config, Some(&array_type), &stream).unwrap().data;
                if dtype.number() == Number::Signed {
                    for integer in decoded.chunks_mut(dtype.swap_unit() as usize) {
                        integer[last as usize / 8 + 1..].fill(0);
                    }
                }
                assert_same(&decoded, &zarrs.decode(&stream), &config);
            },
        );
    }
}

#[test]
fn absent_and_null_settings_keep_every_bit() {
    let array_type = typed(Dtype::Int16, &[2]);
    for config in [r#"{"id":"packbits"}"#, r#"{"id":"packbits","first_bit":null,"last_bit":null}"#]
    {
        assert_eq!(encode(config, &array_type, &[1, 2, 3, 0xf4]).unwrap(), [1, 2, 3, 0xf4]);
    }
}

#[test]
fn bits_that_the_dtype_lacks_are_refused() {
    for &dtype in Dtype::ALL.iter().filter(|&&dtype| top_bit(dtype) < 63) {
        let (array_type, above) = (typed(dtype, &[0]), top_bit(dtype) + 1);
        let words = format!("has bits 0 to {}", above - 1);
        for config in
            [config(0, above, "none"), format!(r#"{{"id":"packbits","first_bit":{above}}}"#)]
        {
            assert_error(encode(&config, &array_type, &[]), InvalidConfig, &words);
            assert_error(decode(&config, Some(&array_type), &[]), InvalidConfig, &words);
        }
    }
}

#[test]
fn a_wrong_padding_byte_or_length_is_refused() {
    let array_type = typed(Dtype::Uint8, &[3]);
    let read = |padding, stream: &[u8]| decode(&config(0, 2, padding), Some(&array_type), stream);
    assert_error(read("first_byte", &[6, 0, 0]), CorruptStream, "says 6 bits");
    assert_error(read("last_byte", &[0, 0, 0]), CorruptStream, "leave 7");
    for stream in [&[][..], &[7], &[7, 7], &[7, 7, 7, 7]] {
        assert_error(read("first_byte", stream), CorruptStream, "takes 3 bytes");
        assert_error(read("last_byte", stream), CorruptStream, "takes 3 bytes");
    }
}

#[test]
fn padding_bits_are_ignored() {
    let decoded = decode(&config(0, 0, "none"), Some(&typed(Dtype::Bitmask, &[3])), &[0xfd]);
    assert_eq!(decoded.unwrap().data, [0xa0]);
}

#[test]
fn opaque_elements_are_refused() {
    let array_type = ArrayType::new(Element::Opaque { width: 2, swap_unit: 1 }, vec![]).unwrap();
    assert_error(
        encode(&config(0, 0, "none"), &array_type, &[0, 0]),
        InvalidInput,
        "only the `bytes`",
    );
}
