//! `linear-quantize.rs` equals the reference crate.

use bytemuck::pod_collect_to_vec;
use linquant_codec::dtype::Dtype::{self, Float32, Float64};
use linquant_codec::linear_quantize::{Scale, quantize, reconstruct};
use linquant_tests::fields;
use ndarray::ArrayD;
use numcodecs::{AnyArray, Codec};
use proptest::prelude::*;

use crate::builds::{SANDBOX, assert_same, decode, encode, typed};
use crate::peers;
use crate::samples::{floats, for_all, noise, shapes};

pub fn config(dtype: Dtype, bits: u32) -> String {
    format!(r#"{{"id":"linear-quantize.rs","dtype":"{dtype}","bits":{bits}}}"#)
}

pub fn encode_values(
    dtype: Dtype,
    bits: u32,
    values: &[f64],
) -> linquant_codec::error::Result<Vec<u8>> {
    encode(&config(dtype, bits), &typed(dtype, &[values.len() as u64]), &floats(dtype, values))
}

fn round_trip(dtype: Dtype, bits: u32, values: &[f64]) -> Vec<u8> {
    decode(&config(dtype, bits), None, &encode_values(dtype, bits, values).unwrap()).unwrap().data
}

pub fn every_config() -> impl Iterator<Item = (Dtype, u32)> {
    [Float32, Float64].into_iter().flat_map(|dtype| (1..=64).map(move |bits| (dtype, bits)))
}

#[track_caller]
fn assert_matches_reference(dtype: Dtype, bits: u32, shape: &[u64], data: &[u8]) {
    let axes: Vec<usize> = shape.iter().map(|&length| length as usize).collect();
    let input = match dtype {
        Float32 => AnyArray::F32(ArrayD::from_shape_vec(axes, pod_collect_to_vec(data)).unwrap()),
        _ => AnyArray::F64(ArrayD::from_shape_vec(axes, pod_collect_to_vec(data)).unwrap()),
    };
    let (reference, config) = (peers::reference(dtype.name(), bits), config(dtype, bits));
    let words = reference.encode(input.cow()).unwrap();
    let stream = encode(&config, &typed(dtype, shape), data).unwrap();
    assert_same(&stream, &words.as_bytes(), &format!("encoding, {config}"));
    let decoded = decode(&config, None, &stream).unwrap();
    assert_eq!(decoded.array_type, typed(dtype, shape));
    let expected = reference.decode(words.cow()).unwrap();
    assert_same(&decoded.data, &expected.as_bytes(), &format!("decoding, {config}"));
}

#[test]
fn random_arrays_match_the_reference_at_every_width() {
    for (dtype, bits) in every_config() {
        // From subnormal ranges to huge ones, about zero or far from it, flat or crowded.
        let exponents = if dtype == Float32 { -145..105 } else { -1020..1000 };
        let centres = prop_oneof![Just(0.0), -2.0..2.0, -1e6..1e6];
        let cases = (shapes(), exponents, centres, 1..12, any::<u64>());
        for_all(bits.into(), 12, cases, |(shape, exponent, centre, crowding, seed)| {
            let value = |bits| (bits as f64 / u64::MAX as f64).powi(crowding) + centre;
            let count = shape.iter().product::<u64>() as usize;
            let values = noise(seed).map(|bits| value(bits) * 2f64.powi(exponent));
            // Where −0 ties with +0, the native reference follows no rule.
            let values =
                values.map(|x| if dtype == Float32 { f64::from(x as f32) } else { x } + 0.0);
            let values: Vec<f64> = values.take(count).collect();
            assert_matches_reference(dtype, bits, &shape, &floats(dtype, &values));
        });
    }
}

#[test]
fn values_beside_the_boundaries_between_codes_match_the_reference() {
    for (dtype, bits) in every_config() {
        let max_code = u64::MAX >> (64 - bits);
        let powers = (0..bits).flat_map(|bit| [(1 << bit) - 1, 1 << bit]);
        let random = noise(1).take(300).map(|code| code >> (code % 64) & max_code);
        let mut values = vec![0.0, 1.0];
        for code in powers.chain(random).chain([max_code - 1]) {
            let boundary = (code as f64 + 0.5) / max_code as f64;
            values.extend((-3..=3).map(|step| match dtype {
                Float32 => {
                    f32::from_bits((boundary as f32).to_bits().wrapping_add_signed(step)).into()
                }
                _ => f64::from_bits(boundary.to_bits().wrapping_add_signed(step.into())),
            }));
        }
        values.retain(|&value| value <= 1.0);
        assert_matches_reference(dtype, bits, &[values.len() as u64], &floats(dtype, &values));
    }
}

#[test]
fn any_codes_decode_as_in_the_reference() {
    for (dtype, bits) in every_config() {
        let reference = peers::reference(dtype.name(), bits);
        let mut values = vec![-0.3; 2000];
        values[0] = 7.1;
        let mut stream = encode_values(dtype, bits, &values).unwrap();
        let word = Scale::new(bits as u8).unwrap().word_bytes();
        for (target, code) in stream.rchunks_exact_mut(word).zip(noise(2)).take(values.len() - 1) {
            let code = code >> (64 - bits) >> (code % 4 * u64::from(bits) / 4);
            target.copy_from_slice(&code.to_le_bytes()[..word]);
        }
        let words = match word {
            1 => AnyArray::U8(ndarray::arr1(&stream).into_dyn()),
            2 => AnyArray::U16(ndarray::arr1(&pod_collect_to_vec(&stream)).into_dyn()),
            4 => AnyArray::U32(ndarray::arr1(&pod_collect_to_vec(&stream)).into_dyn()),
            _ => AnyArray::U64(ndarray::arr1(&pod_collect_to_vec(&stream)).into_dyn()),
        };
        let decoded = decode(&config(dtype, bits), None, &stream).unwrap();
        let expected = reference.decode(words.cow()).unwrap();
        assert_same(&decoded.data, &expected.as_bytes(), &config(dtype, bits));
    }
}

#[test]
fn every_short_code_decodes_as_in_the_reference() {
    for (dtype, bits) in every_config().filter(|&(_, bits)| bits <= 16) {
        let levels = f64::from((1 << bits) - 1);
        let values: Vec<f64> =
            (0..1 << 16).map(|at| f64::from(at % (1 << bits)) / levels).collect();
        assert_matches_reference(dtype, bits, &[1 << 16], &floats(dtype, &values));
    }
}

#[test]
fn arrays_of_many_tiles_match_the_reference() {
    let values: Vec<f64> = fields::generated().iter().take(301 * 333).map(|&x| x.into()).collect();
    for (dtype, bits) in every_config().filter(|(_, bits)| [7, 12, 27, 50].contains(bits)) {
        assert_matches_reference(dtype, bits, &[301, 333], &floats(dtype, &values));
    }
}

#[test]
fn degenerate_shapes_and_zero_ranges_match_the_reference() {
    for (dtype, bits) in every_config() {
        for shape in [&[][..], &[0], &[3, 0, 2], &[1], &[5], &[300], &[1; 32]] {
            let values = vec![273.15; shape.iter().product::<u64>() as usize];
            assert_matches_reference(dtype, bits, shape, &floats(dtype, &values));
        }
        assert_eq!(round_trip(dtype, bits, &[273.15; 5]), floats(dtype, &[273.15; 5]));
    }
}

#[test]
fn no_length_loses_its_tail_and_end_points_are_exact() {
    for (dtype, bits) in every_config() {
        let ends = floats(dtype, &[0.0, 1.0]);
        let decoded = round_trip(dtype, bits, &[0.0, 0.5, 1.0]);
        assert!(
            decoded.starts_with(&ends[..ends.len() / 2])
                && decoded.ends_with(&ends[ends.len() / 2..])
        );
        for length in (0..=200).filter(|length| bits % 8 == 0 || length % 8 == bits % 8) {
            let values: Vec<f64> = (0..length).map(|index| f64::from(index % 3) / 2.0).collect();
            assert_matches_reference(dtype, bits, &[length.into()], &floats(dtype, &values));
        }
    }
}

#[test]
fn integer_ramps_round_trip_exactly() {
    for (dtype, bits) in every_config() {
        let max_code = u64::MAX >> (64 - bits);
        let samples = (0..max_code).step_by(1 << bits.saturating_sub(8)).chain([max_code]);
        let values: Vec<f64> = samples.map(|code| code as f64).collect();
        assert_same(
            &round_trip(dtype, bits, &values),
            &floats(dtype, &values),
            &config(dtype, bits),
        );
    }
}

#[test]
fn negative_zero_counts_as_less_than_zero() {
    let cases: [(f64, f64, [f64; 2]); 6] = [
        (0.0, -0.0, [-0.0, 0.0]),
        (-0.0, 0.0, [-0.0, 0.0]),
        (-0.0, -0.0, [-0.0, -0.0]),
        (0.0, 0.0, [0.0, 0.0]),
        (-1.0, -0.0, [-1.0, -0.0]),
        (-0.0, 2.0, [-0.0, 2.0]),
    ];
    for dtype in [Float32, Float64] {
        for (most, one, range) in cases {
            for at in 0..100 {
                let mut values = [most; 100];
                values[at] = one;
                let stream = encode_values(dtype, 8, &values).unwrap();
                assert!(
                    stream[2..].starts_with(&floats(dtype, &range)),
                    "{most} with {one} at {at}"
                );
            }
        }
    }
}

#[test]
fn the_maximum_need_not_come_back() {
    assert_eq!(round_trip(Float32, 16, &[-1e8, 1.0]), floats(Float32, &[-1e8, 0.0]));
}

#[test]
fn close_float64_values_stay_distinct() {
    let values = [1e9 + 0.01, 1e9 + 0.02];
    assert_eq!(round_trip(Float64, 8, &values), floats(Float64, &values));
}

#[test]
fn the_generic_functions_with_the_formats_scale_are_the_codec() {
    let (values, scale) = ([3.5f32, -1.0, 0.25, 9.0, 2.0, 7.7], Scale::new(12).unwrap());
    let words = quantize(&[2, 3], &values, |t| scale.to_code(t) as u16).unwrap();
    let (config, data) = (config(Float32, 12), bytemuck::cast_slice(&values));
    let stream = encode(&config, &typed(Float32, &[2, 3]), data).unwrap();
    assert_eq!(bytemuck::cast_slice::<_, u8>(&words), stream);
    let (shape, decoded) = reconstruct(&words, |code| scale.from_code::<f32>(code.into())).unwrap();
    assert_eq!(shape, [2, 3]);
    assert_eq!(
        bytemuck::cast_slice::<_, u8>(&decoded),
        decode(&config, None, &stream).unwrap().data
    );
}

#[test]
fn forty_million_values_go_in_one_call() {
    let values: Vec<f32> = (0..40_000_000).map(|index| (index % 256) as f32).collect();
    let config = linquant::Config::from_json(config(Float32, 8));
    let stream = SANDBOX.encode(&config, &values).unwrap();
    let decoder = SANDBOX.decoder(&stream, &linquant::Hints::new().with_config(config)).unwrap();
    assert!(decoder.read::<f32>().unwrap().as_slice() == Some(&values));
}

#[test]
#[ignore = "reads the float32 .npy files in the folder that LINQUANT_ARRAYS names"]
fn real_arrays_match_the_reference() {
    let folder = std::env::var_os("LINQUANT_ARRAYS").expect("LINQUANT_ARRAYS is not set");
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut checked = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "npy")) {
        let field = fields::read(&path).unwrap();
        if !field.iter().all(|value| value.is_finite()) {
            println!("{} is not finite, so neither codec takes it", path.display());
            continue;
        }
        let shape: Vec<u64> = field.shape().iter().map(|&length| length as u64).collect();
        // Adding 0 removes −0, whose ties `negative_zero_counts_as_less_than_zero` covers.
        let values: Vec<f64> = field.iter().map(|&value| f64::from(value) + 0.0).collect();
        for (dtype, bits) in every_config() {
            assert_matches_reference(dtype, bits, &shape, &floats(dtype, &values));
        }
        let zeros = field.iter().filter(|value| value.to_bits() == 1 << 31).count();
        println!("{} matches, with {zeros} of −0 taken as +0", path.display());
        checked += 1;
    }
    assert!(checked > 0, "the folder has no finite array");
}
