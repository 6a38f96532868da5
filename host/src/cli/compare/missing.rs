//! The bits of the fill values that a comparison counts as missing.

use anyhow::{Context, Result};
use half::{bf16, f16};
use serde_json::{Value, json};

use crate::cli::config;
use crate::cli::failure::explain_plainly;
use crate::{ArrayType, Config, Dtype, Hints, Sandbox, View};

/// The bits of an element's real and imaginary parts.
pub type Bits = [u64; 2];

/// The elements that the `fill_value` of a config names.
pub fn fills(setting: &Value, dtype: Dtype) -> Result<Vec<Bits>> {
    if setting.is_null() {
        return Ok(Vec::new());
    }
    let exact = as_stored(setting, dtype).map_err(explain_plainly)?;
    let is_complex = dtype.components() == 2;
    let values = match &exact {
        Value::Null => &[],
        Value::Array(items) if !is_complex || items.iter().all(Value::is_array) => &items[..],
        value => std::slice::from_ref(value),
    };
    let element = |value: &Value| match value.as_array().map(Vec::as_slice) {
        Some([real, imaginary]) => Some([bits(real, dtype)?, bits(imaginary, dtype)?]),
        _ => Some([bits(value, dtype)?, 0]),
    };
    let elements = values.iter().map(element).collect::<Option<_>>();
    elements.with_context(|| format!("cannot read the fill value {exact}"))
}

/// Has the codec check and round the fills, so that they match the very elements that it keeps.
fn as_stored(setting: &Value, dtype: Dtype) -> crate::Result<Value> {
    let sandbox = Sandbox::new()?;
    let config = Config::from_json(json!({ "abs_error": 0, "fill_value": setting }).to_string());
    let stream = sandbox.encode(&config, View::new(&[], ArrayType::new(dtype, &[0])?)?)?;
    let decoder = sandbox.decoder(&stream, &Hints::new())?;
    Ok(config::to_value(decoder.info().config())["fill_value"].take())
}

/// The bits of a number that the dtype holds exactly.
fn bits(value: &Value, dtype: Dtype) -> Option<u64> {
    let number = match value {
        Value::Bool(truth) => return Some(u64::from(*truth)),
        Value::String(text) => match text.strip_prefix("0x") {
            Some(hex) => return u64::from_str_radix(hex, 16).ok(),
            None => text.parse().ok()?,
        },
        _ => value.as_f64()?,
    };
    Some(match dtype {
        Dtype::Float16 => f16::from_f64(number).to_bits().into(),
        Dtype::Bfloat16 => bf16::from_f64(number).to_bits().into(),
        Dtype::Float32 | Dtype::Complex64 => (number as f32).to_bits().into(),
        Dtype::Float64 | Dtype::Complex128 => number.to_bits(),
        _ => value.as_number()?.as_i128()? as u64 & u64::MAX >> (64 - dtype.bits()),
    })
}
