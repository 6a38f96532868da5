//! What `linear-quantize.rs` refuses, including what the reference gets silently wrong.

use linquant_codec::dtype::Dtype::{Float32, Float64, Int32};
use linquant_codec::error::ErrorKind::{CorruptStream, InvalidInput, Unsupported};

use crate::builds::{assert_error, decode, decode_region, encode, typed};
use crate::linear_quantize::{config, encode_values, every_config};
use crate::samples::floats;

/// A float32 stream of 8 bits, put together from its parts.
fn stream(shape: &[u8], range: [f64; 2], version: &str, codes: &[u8]) -> Vec<u8> {
    [shape, &floats(Float32, &range), &[version.len() as u8], version.as_bytes(), codes].concat()
}

#[test]
fn the_first_value_that_is_not_finite_is_named() {
    for dtype in [Float32, Float64] {
        for bad in [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            for at in (0..70).chain([40_000, 69_999]) {
                let mut values = vec![1.0; if at < 70 { 70 } else { 70_000 }];
                values[at] = bad;
                let error = encode_values(dtype, 12, &values);
                assert_error(error.clone(), InvalidInput, &format!("element {at} is"));
                assert_error(error, InvalidInput, "the `linquant` codec");
            }
        }
        let values = [1.0, f64::NAN, 3.0, f64::INFINITY, f64::NEG_INFINITY];
        assert_error(encode_values(dtype, 12, &values), InvalidInput, "element 1 is NaN");
    }
}

#[test]
fn a_range_that_overflows_is_refused() {
    assert_error(
        encode_values(Float32, 16, &[-3e38, 0.0, 3e38]),
        InvalidInput,
        "overflows float32",
    );
    assert_error(encode_values(Float64, 16, &[-1e308, 1e308]), InvalidInput, "overflows float64");
}

#[test]
fn another_dtype_is_not_cast() {
    for dtype in [Float64, Int32] {
        let array_type = typed(dtype, &[]);
        let data = vec![0; array_type.byte_len() as usize];
        assert_error(encode(&config(Float32, 8), &array_type, &data), InvalidInput, dtype.name());
    }
    let stream = encode_values(Float32, 8, &[0.0; 20]).unwrap();
    assert_error(decode(&config(Float64, 8), None, &stream), CorruptStream, "`dtype`");
}

#[test]
fn an_impossible_range_in_a_header_is_refused() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    for range in
        [[1.0, 0.0], [nan, 1.0], [0.0, nan], [-infinity, 0.0], [infinity, infinity], [-3e38, 3e38]]
    {
        let stream = stream(&[1, 2], range, "0.1.0", &[0, 255]);
        assert_error(
            decode(&config(Float32, 8), None, &stream),
            CorruptStream,
            "minimum and maximum",
        );
    }
}

#[test]
fn only_version_0_1_0_is_read() {
    let read = |version| {
        decode(&config(Float32, 8), None, &stream(&[1, 2], [0.0, 1.0], version, &[0, 255]))
    };
    for version in ["0.1.0", "0.1.0-rc.1", "0.1.0+build.5"] {
        assert_eq!(read(version).unwrap().data, floats(Float32, &[0.0, 1.0]));
    }
    for version in ["0.1.1", "0.2.0", "1.0.0", "0.1.00", "0.1.0-"] {
        assert_error(read(version), Unsupported, version);
    }
    assert_error(read("hello"), CorruptStream, "header");
}

#[test]
fn every_prefix_and_any_extra_byte_is_refused() {
    for bits in [8, 12, 32, 64] {
        let mut stream = encode_values(Float32, bits, &[0.0, 0.5, 1.0]).unwrap();
        let expected = typed(Float32, &[3]);
        let read = |stream: &[u8]| decode(&config(Float32, bits), Some(&expected), stream);
        for length in 0..stream.len() {
            assert_eq!(read(&stream[..length]).unwrap_err().kind, CorruptStream);
        }
        for _ in 0..9 {
            stream.push(0);
            assert_error(read(&stream), CorruptStream, "too long");
        }
    }
}

#[test]
fn a_header_that_claims_a_huge_shape_is_refused() {
    let (two_32, two_20) = ([0x80, 0x80, 0x80, 0x80, 0x10], [0x80, 0x80, 0x40]);
    let overflows = stream(&[&[2][..], &two_32, &two_32].concat(), [0.0, 1.0], "0.1.0", &[255]);
    assert_error(decode(&config(Float32, 8), None, &overflows), CorruptStream, "overflows");
    let terabytes = stream(&[&[2][..], &two_20, &two_20].concat(), [0.0, 1.0], "0.1.0", &[255]);
    assert_error(decode(&config(Float32, 8), None, &terabytes), CorruptStream, "cut short");
}

#[test]
fn the_wrong_bits_are_noticed_and_the_right_ones_named() {
    let values: Vec<f64> = (0..100).map(f64::from).collect();
    let words = [1..=8, 9..=16, 17..=32, 33..=64];
    for (dtype, written) in every_config() {
        let stream = encode_values(dtype, written, &values).unwrap();
        let word = words.iter().find(|word| word.contains(&written)).unwrap();
        for read in (1..=64).filter(|&read| read != written) {
            let cure = match word.contains(&read) {
                true => format!("written with `bits` {written},"),
                false => format!("`bits` of {} to {}", word.start(), word.end()),
            };
            assert_error(decode(&config(dtype, read), None, &stream), CorruptStream, &cure);
        }
    }
}

#[test]
fn a_region_notices_codes_that_are_too_wide() {
    let stream = encode_values(Float32, 12, &[0.0, 0.9, 1.0]).unwrap();
    let middle = 1..2;
    let result = decode_region(&config(Float32, 10), None, &stream, Some(&[middle]));
    assert_error(result, CorruptStream, "at least 12 bits");
}

#[test]
fn the_callers_dtype_and_shape_are_checked() {
    let stream = encode_values(Float32, 8, &[0.0, 1.0, 2.0, 3.0]).unwrap();
    for expected in [typed(Float32, &[2, 2]), typed(Float32, &[5]), typed(Float64, &[4])] {
        let result = decode(&config(Float32, 8), Some(&expected), &stream);
        assert_error(result, InvalidInput, "holds float32 of shape [4]");
    }
}
