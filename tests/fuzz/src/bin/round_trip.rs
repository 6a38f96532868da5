//! The promises of the `linquant` codec, for any array and config.

#![cfg_attr(fuzzing, no_main)]

use arbitrary::{Result, Unstructured};
use half::{bf16, f16};
use linquant_codec::dtype::{Dtype, Number};
use linquant_codec::{arrays, tiles::Hints};
use linquant_fuzz::decoding;
use linquant_fuzz::sample::{PACKINGS, Sample};
use serde_json::Value;

linquant_fuzz::fuzz_target!(|bytes: &[u8]| run(&mut Unstructured::new(bytes)).unwrap_or_default());

fn run(input: &mut Unstructured) -> Result<()> {
    let sample: Sample = input.arbitrary()?;
    let mut config = sample.config(input)?;
    let corners = input.arbitrary()?;
    let round_trip = |config: &Value, data: &[u8]| {
        let config = config.to_string();
        let stream = arrays::encode(&config, &sample.array_type, data).unwrap();
        let most = arrays::max_encoded_size(&config, &sample.array_type).unwrap();
        assert!(stream.len() as u64 <= most);
        (decoding::check(&stream, &Hints::default(), corners).unwrap().data, stream)
    };
    let (decoded, stream) = round_trip(&config, &sample.data);
    // With a transform, the packing decides which tiles take it, and values drift.
    let is_steady = config["transform"].is_null();
    config["packing"] = (*input.choose(&PACKINGS)?).into();
    let repacked = round_trip(&config, &sample.data).0;
    assert!(!is_steady || repacked == decoded, "packing changed values: {config}");
    if is_steady && config["packing"] == "smallest" {
        let mut small = config.clone();
        small["packing"] = "small".into();
        let [small, smallest] = [&small, &config].map(|it| round_trip(it, &sample.data).1.len());
        assert!(smallest <= small, "larger than `small`: {config}");
    }
    let share = config["pointwise_error"].as_f64();
    let is_grid = is_steady && (config["abs_error"].is_number() || share.is_some());
    if is_grid && config["keep_extremes"] == false {
        assert!(round_trip(&config, &decoded).0 == decoded, "values drifted: {config}");
    }

    let details = arrays::inspect(&stream, Hints::default()).unwrap().details;
    let bound = serde_json::from_str::<Value>(&details).unwrap()["error_bound"].as_f64();
    let dtype = sample.dtype;
    let has_every_bit =
        config["bits"].as_u64().is_some_and(|it| it >= dtype.component_bits().into());
    if dtype.number() == Number::Truth || has_every_bit || bound == Some(0.0) {
        assert!(decoded == sample.data, "not lossless: {config}");
        return Ok(());
    }
    let is_fill = |it| config["fill_value"].as_array().unwrap().contains(&sample.spell(it));
    let (size, width) = (dtype.bits() as usize / 8, dtype.swap_unit() as usize);
    for (before, after) in sample.data.chunks(size).zip(decoded.chunks(size)) {
        if before == after {
            continue;
        }
        assert!(!is_fill(before), "the fill {before:02x?} changed: {config}");
        assert!(!is_fill(after) || after.iter().all(|&byte| byte == 0), "{after:02x?}: {config}");
        for (a, b) in before.chunks(width).zip(after.chunks(width)) {
            if a == b {
                continue;
            }
            let [x, y] = [a, b].map(|bytes| value(dtype, bytes));
            // The product is rounded up here. The seeded tests hold it in exact arithmetic.
            let part = share.map(|share| (share * x.abs().next_up()).next_up());
            let bound =
                part.map(|it| it.max(config["abs_error"].as_f64().unwrap_or(0.0))).or(bound);
            assert!(is_within(dtype, a, b, bound), "{a:02x?} to {b:02x?}: {config}");
            let [low, high] = [0, 1].map(|end| config["valid_range"][end].as_f64());
            let is_valid = |it: f64| (low.unwrap_or(it)..=high.unwrap_or(it)).contains(&it);
            assert!(is_valid(x) && is_valid(y), "{x} to {y} is beyond the limits: {config}");
        }
    }
    Ok(())
}

fn bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &it| bits << 8 | u64::from(it))
}

fn integer(dtype: Dtype, bytes: &[u8]) -> i128 {
    let spare = if dtype.number() == Number::Signed { 128 - dtype.bits() } else { 0 };
    i128::from(bits(bytes)) << spare >> spare
}

/// Exact for floats.
fn value(dtype: Dtype, bytes: &[u8]) -> f64 {
    match dtype.number() {
        Number::Float { fraction_bits: 7 } => bf16::from_bits(bits(bytes) as u16).to_f64(),
        Number::Float { fraction_bits: 10 } => f16::from_bits(bits(bytes) as u16).to_f64(),
        Number::Float { fraction_bits: 23 } => f32::from_bits(bits(bytes) as u32).into(),
        Number::Float { .. } => f64::from_bits(bits(bytes)),
        _ => integer(dtype, bytes) as f64,
    }
}

/// Whether both numbers are finite and, in exact arithmetic, within any bound of each other.
fn is_within(dtype: Dtype, a: &[u8], b: &[u8], bound: Option<f64>) -> bool {
    if !matches!(dtype.number(), Number::Float { .. }) {
        let error = integer(dtype, a).abs_diff(integer(dtype, b));
        return bound.is_none_or(|bound| error <= bound as u128);
    }
    let [a, b] = [a, b].map(|bytes| value(dtype, bytes));
    // With the larger magnitude first, `lost` is exactly what the subtraction rounded away.
    let (large, small) = if a.abs() > b.abs() { (a, b) } else { (b, a) };
    let difference = large - small;
    let lost = (large - difference) - small;
    let fits = |bound: f64| {
        difference.abs() < bound || difference.abs() == bound && lost * difference.signum() <= 0.0
    };
    a.is_finite() && b.is_finite() && bound.is_none_or(fits)
}
