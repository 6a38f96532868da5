//! Fill values: from the command line to JSON, as Zarr v3 spells them, and from JSON to bits.

use anyhow::Result;
use half::{bf16, f16};
use serde_json::{Value, json};

use super::failure::usage;
use super::spelling;
use crate::Dtype;

/// The bits of an element's real and imaginary parts.
pub type Bits = [u64; 2];

/// Reads one `--fill-value`: a number, `nan`, `-inf`, `0x7fc00001`, `true`, or `[re,im]`.
pub fn parse(text: &str) -> Result<Value, String> {
    let text = spelling::plain_signs(text).to_lowercase();
    let Some(parts) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) else {
        return parse_part(&text);
    };
    match parts.split(',').collect::<Vec<_>>()[..] {
        [real, imaginary] => Ok(json!([parse_part(real)?, parse_part(imaginary)?])),
        _ => Err("a complex value is [re,im]; for several values, repeat the option".to_owned()),
    }
}

fn parse_part(text: &str) -> Result<Value, String> {
    let text = text.trim().trim_matches('"');
    if text.starts_with("0x") {
        return Ok(text.into());
    }
    // Integers must not pass through a float, and -0 is not an integer.
    let exact = serde_json::from_str(text.trim_start_matches('+')).ok();
    if let Some(value) = exact.filter(|value: &Value| value.is_number() || value.is_boolean()) {
        return Ok(value);
    }
    Ok(match spelling::number(text)? {
        number if number.is_finite() => number.into(),
        number if number.is_nan() => "NaN".into(),
        _ if !text.contains("inf") => return Err("too large for any dtype".to_owned()),
        number if number > 0.0 => "Infinity".into(),
        _ => "-Infinity".into(),
    })
}

/// The `fill_value` of a config for these options, if there are any.
pub fn setting(values: &[Value], dtype: Option<Dtype>) -> Option<Value> {
    // Two bare numbers would be read as the parts of one complex value.
    let is_complex = dtype.is_some_and(|dtype| dtype.components() == 2);
    let whole = |value: &Value| match value {
        part if is_complex && !part.is_array() => json!([part, 0]),
        whole => whole.clone(),
    };
    match values {
        [] => None,
        [value] => Some(whole(value)),
        _ => Some(values.iter().map(whole).collect()),
    }
}

/// The elements that the `fill_value` of a config names.
pub fn elements(setting: &Value, dtype: Dtype) -> Result<Vec<Bits>> {
    let is_complex = dtype.components() == 2;
    let values = match setting {
        Value::Null => &[],
        Value::Array(items) if !is_complex || items.iter().all(Value::is_array) => &items[..],
        value => std::slice::from_ref(value),
    };
    let element = |value: &Value| match value.as_array().map(Vec::as_slice) {
        Some([real, imaginary]) if is_complex => {
            Some([bits(real, dtype)?, bits(imaginary, dtype)?])
        }
        _ => Some([bits(value, dtype)?, 0]),
    };
    let wrong = |value| usage!("{dtype} cannot hold the fill value {value}; give one that it can");
    values.iter().map(|value| element(value).ok_or_else(|| wrong(value))).collect()
}

fn bits(value: &Value, dtype: Dtype) -> Option<u64> {
    let width = dtype.bits() / dtype.components();
    let mask = u64::MAX >> (64 - width);
    let number = match value {
        Value::Bool(truth) => return Some(u64::from(*truth)),
        Value::String(text) => match text.strip_prefix("0x") {
            Some(hex) => return u64::from_str_radix(hex, 16).ok().filter(|bits| *bits <= mask),
            None => text.parse().ok()?,
        },
        _ => value.as_f64()?,
    };
    match dtype {
        Dtype::Float16 => Some(f16::from_f64(number).to_bits().into()),
        Dtype::Bfloat16 => Some(bf16::from_f64(number).to_bits().into()),
        Dtype::Float32 | Dtype::Complex64 => Some((number as f32).to_bits().into()),
        Dtype::Float64 | Dtype::Complex128 => Some(number.to_bits()),
        _ => {
            let whole = (number.fract() == 0.0).then_some(number as i128);
            let integer = value.as_number()?.as_i128().or(whole)?;
            let least = if dtype.is_signed() { -1i128 << (width - 1) } else { 0 };
            (least..=least + i128::from(mask)).contains(&integer).then_some(integer as u64 & mask)
        }
    }
}
