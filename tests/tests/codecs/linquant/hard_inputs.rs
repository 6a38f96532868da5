//! Inputs that break codecs of this kind.

use linquant_codec::dtype::Dtype::{self, Complex64, Float16, Float32, Float64, Int8, Uint64};
use linquant_codec::error::ErrorKind::InvalidConfig;
use serde_json::{Value, json};

use super::inputs::Dice;
use super::numbers::Numbers;
use super::{PACKINGS, Sample, with};
use crate::builds::{assert_error, encode};

fn values(sample: &Sample) -> Vec<f64> {
    sample.numbers.iter().map(|&bits| Numbers(sample.dtype).value(bits)).collect()
}

/// The decoded values, and the largest error among those that changed.
fn round_trip(dtype: Dtype, given: &[f64], config: &Value) -> (Vec<f64>, f64) {
    let sample = Sample::of(dtype, given);
    let decoded = values(&sample.round_trip(config));
    let pairs =
        values(&sample).into_iter().zip(&decoded).filter(|(a, b)| a.to_bits() != b.to_bits());
    let error = pairs.map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap_or(0.0);
    (decoded, error)
}

#[test]
fn padding_costs_a_chunk_no_precision() {
    for (fill, spelled) in [(f64::NAN, json!("NaN")), (0.0, json!(0))] {
        let config = json!({"bits": 8, "fill_value": spelled});
        assert_eq!(round_trip(Float32, &[280.25, 280.75, fill, fill], &config).1, 0.0);
    }
}

#[test]
fn a_sentinel_costs_its_neighbours_no_precision() {
    let given = [0.0, 1.5, 10.0, 9.969e36];
    assert!(round_trip(Float32, &given, &json!({"bits": 16, "fill_value": 9.969e36})).1 <= 8e-5);
    assert!(round_trip(Float32, &given, &json!({"abs_error": 8e-5})).1 <= 8e-5);
}

#[test]
fn only_a_sentinel_decodes_as_one() {
    for mode in [json!({"abs_error": 0.5}), json!({"bits": 24})] {
        let config = with(&mode, "fill_value", -9999);
        let (decoded, error) = round_trip(Float32, &[-9999.0, -9999.001, 0.0, -20000.0], &config);
        assert!(decoded[0] == -9999.0 && !decoded[1..].contains(&-9999.0) && error <= 0.5);
    }
}

#[test]
fn missing_values_keep_their_bits_in_every_mode() {
    let mixed = [0x3f80_0000, 0x7fc0_0000, 0x4040_0000, 0x7f80_0000, 0xff80_0000];
    for numbers in [mixed.to_vec(), vec![0x7fc0_0000; 500], vec![0x7f80_0001, 0xffc1_2345]] {
        let sample = Sample { dtype: Float32, shape: vec![numbers.len() as u64], numbers };
        for config in [json!({"abs_error": 0.5}), json!({"rel_error": 0.25}), json!({"bits": 3})] {
            assert_eq!(sample.round_trip(&config), sample, "{config}");
        }
    }
}

#[test]
fn rewriting_a_chunk_moves_no_untouched_value() {
    let (mut dice, config) = (Dice::new(1), json!({"abs_error": 0.01}));
    let given: Vec<f64> = (0..100).map(|_| 280.0 + 10.0 * dice.unit()).collect();
    let first = round_trip(Float32, &given, &config).0;
    let mut chunk = first.clone();
    for round in 0..50 {
        chunk[..10].fill_with(|| 1.5f64.powi(round) * (dice.unit() - 0.5));
        chunk = round_trip(Float32, &chunk, &config).0;
        assert_eq!(chunk[10..], first[10..]);
    }
}

#[test]
fn a_range_that_overflows_or_underflows_keeps_the_promise() {
    for (dtype, given) in [
        (Float32, [-3e38, 0.0, 3e38]),
        (Float64, [-1e308, 1.0, 1e308]),
        (Float64, [f64::MIN, 1.0, f64::MAX]),
        (Float16, [-60000.0, 1.0, 60000.0]),
        (Float32, [0.0, 0.0, 1.4e-45]),
        (Float64, [0.0, 5e-324, 1e-323]),
    ] {
        let half_range = given[2] / 2.0 - given[0] / 2.0;
        assert!(round_trip(dtype, &given, &json!({"rel_error": 0.005})).1 <= half_range * 0.01);
        assert!(round_trip(dtype, &given, &json!({"bits": 8})).1 <= half_range / 254.0);
        assert!(round_trip(dtype, &given, &json!({"abs_error": 1e300})).1 <= 1e300);
    }
}

#[test]
fn the_bound_holds_for_every_float_around_bin_edges_and_binades() {
    for centre in [290.0f32, 256.0, -512.0, 0.015, 0.0] {
        let around = (0..60_000).map(|step| (centre.to_bits() + step).saturating_sub(30_000));
        let given: Vec<f64> = around.map(|bits| f32::from_bits(bits).into()).collect();
        for bound in [0.015, 3e-4, 3e-5, 1e-9, 1e-42] {
            assert!(round_trip(Float32, &given, &json!({"abs_error": bound})).1 <= bound);
        }
    }
}

#[test]
fn every_width_keeps_the_ends_and_every_length_its_tail() {
    for (dtype, bits) in (1..=64).flat_map(|bits| [(Float32, bits), (Float64, bits)]) {
        for length in (0..=200).filter(|length| length % 16 == bits % 16 || bits == 12) {
            let given: Vec<f64> = [1.0, 0.0, 0.5].into_iter().cycle().take(length).collect();
            let config = json!({"bits": bits, "packing": PACKINGS[length / 16 % PACKINGS.len()]});
            let (decoded, error) = round_trip(dtype, &given, &config);
            assert!(
                given.iter().zip(decoded).all(|(&given, found)| given == 0.5 || given == found)
            );
            assert!(error <= 0.5 / (2f64.powi(bits as i32) - 1.0) + 6e-7, "{config}, {length}");
        }
    }
}

#[test]
fn a_zero_range_is_exact_and_tiny() {
    for given in [&[273.15; 5][..], &[7.5], &[-0.0, 0.0], &[273.15; 60_000]] {
        for config in [json!({"rel_error": 0.1}), json!({"bits": 4})] {
            assert_eq!(round_trip(Float32, given, &config).1, 0.0);
            assert!(Sample::of(Float32, given).encode(&config).len() < 48);
        }
    }
}

#[test]
fn degenerate_shapes_are_kept() {
    for (shape, numbers) in [(vec![], vec![7]), (vec![0], vec![]), (vec![3, 0, 2], vec![])] {
        let sample = Sample { dtype: Int8, shape, numbers };
        for config in [json!({"abs_error": 0.5}), json!({"rel_error": 0.1}), json!({"bits": 3})] {
            assert_eq!(sample.round_trip(&config), sample);
        }
    }
}

#[test]
fn close_doubles_and_large_integers_stay_distinct() {
    assert_eq!(round_trip(Float64, &[1e9 + 0.01, 1e9 + 0.02], &json!({"bits": 8})).1, 0.0);
    let large = Sample { dtype: Uint64, shape: vec![3], numbers: vec![!0, !1, !2] };
    assert_eq!(large.round_trip(&json!({"bits": 2})), large);
}

#[test]
fn a_fill_is_rounded_to_the_dtype_and_a_complex_one_matches_whole() {
    let config = json!({"abs_error": 4, "fill_value": 0.1});
    assert_eq!(round_trip(Float16, &[0.1, 0.2], &config).0, [0.0999755859375, 0.0]);
    let config = json!({"abs_error": 4, "fill_value": [1, 2]});
    let given = [1.0, 2.0, 2.0, 1.0, 2.0, 2.0];
    assert_eq!(round_trip(Complex64, &given, &config).0, [1.0, 2.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_bad_config_names_its_cause() {
    for (config, words) in [
        ("{}", "exactly one"),
        (r#"{"bits":8,"abs_error":1}"#, "2 were given"),
        (r#"{"abs_error":-1}"#, "not negative"),
        (r#"{"abs_error":"0,01"}"#, "such as 0.01"),
        (r#"{"rel_error":NaN}"#, "finite"),
        (r#"{"bits":0}"#, "from 1 to 64"),
        (r#"{"bits":8,"packing":"tiny"}"#, "\"small\""),
        (r#"{"bits":8,"fill_value":[1,2,3,4,5]}"#, "at most 4"),
        (r#"{"bits":8,"fill_value":"missing"}"#, "\"NaN\""),
        (r#"{"bits":8,"fill_value":128}"#, "int8 cannot hold"),
        (r#"{"bits":8,"fill_value":0.5}"#, "int8 cannot hold"),
        (r#"{"bits":8,"fill_value":NaN}"#, "int8 cannot hold"),
    ] {
        let sample = Sample::of(Int8, &[1.0]);
        assert_error(encode(config, &sample.array_type(), &sample.bytes()), InvalidConfig, words);
    }
}
